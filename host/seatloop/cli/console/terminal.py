"""Progress and results on the terminal."""

import contextlib
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from seatloop.cli.console.streams import unguarded
from seatloop.system.printable import printable

if TYPE_CHECKING:
    from seatloop.run.summary import RunSummary


@contextlib.contextmanager
def progress_bar(
    label: str, start: float, end: float, *, aloud: bool = False
) -> Iterator[Callable[[float], object]]:
    """Yields a function to call with the position reached, between `start` and `end`.

    Only a terminal gets a bar. With `aloud`, a file or a pipe gets a line at every 10 %.
    """
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    console = Console(file=unguarded(sys.stderr))
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(escape(printable(label)), total=1000)
        shown = -1

        def update(position: float) -> None:
            nonlocal shown
            done = int(1000 * (position - start) / ((end - start) or 1))
            if aloud and not console.is_terminal and done // 100 > shown // 100:
                click.echo(f"{label}: {done // 100 * 10} %", err=True)
            if done != shown:
                shown = done
                bar.update(task, completed=done)

        yield update


def show_summary(summary: "RunSummary", folder: Path) -> None:
    from seatloop.report import diagnosis

    firmware, errors = summary.firmware, summary.max_error
    for warning in summary.warnings:
        click.echo(f"Warning: {warning}", err=True)
    if summary.failure:
        click.secho("FAIL", fg="red", bold=True, nl=False)
        click.echo(f"  {diagnosis.failure_sentence(summary.failure)}")
        if largest_error := diagnosis.largest_error(summary):
            click.echo(largest_error)
        if summary.motion.message not in summary.failure.message:
            click.echo(summary.motion.message)
    else:
        click.secho("PASS", fg="green", bold=True, nl=False)
        click.echo(
            f"  {summary.ticks:,} ticks agree with the reference: G within "
            f"{max(errors['long_g'], errors['lat_g']):.4f} g, actuators within "
            f"{errors['actuator_pct']:.3f} % of travel. {summary.motion.message}"
        )
    if firmware_note := diagnosis.firmware_note(summary.board):
        click.echo(firmware_note)
    if summary.input.source == "telemetry":
        click.echo(summary.cue.message)
    elif summary.input.carriage:
        click.echo(summary.input.carriage)
    if summary.cue_scale:
        click.echo(str(summary.cue_scale))
    for number, need in enumerate(summary.needs or (), 1):
        rms = (
            f"{need.rms_current_a:.1f} A" if need.rms_current_a else f"{need.rms_torque_nm:.2f} N m"
        )
        heat = (
            "" if need.heat_pct is None else f", {need.heat_pct:.0f} % of its rated heat in a race"
        )
        click.echo(f"Motor {number}: {rms} RMS{heat}")
    click.echo(
        f"Peaks: braking {firmware.peak_braking_g:.2f} g, "
        f"cornering {firmware.peak_cornering_g:.2f} g"
    )
    for crash in firmware.crashes[:20]:
        click.echo(
            f"Crash at {crash.start_s:.2f} s: {crash.peak_g:.1f} g, delta-v "
            f"{'at least ' if crash.clipped else ''}{crash.delta_v_mps:.1f} m/s"
        )
    show_next_step(diagnosis.next_step(summary))
    click.echo(f"Report: {(folder / 'report.html').resolve()}")


def show_verdict(verdict: str, tone: str, message: str) -> None:
    colour = {"good": "green", "warn": "yellow", "bad": "red"}.get(tone)
    click.secho(verdict.upper(), fg=colour, bold=True, nl=False)
    click.echo(f"  {message}")


def show_next_step(next_step: str) -> None:
    click.echo(f"Next: {next_step}")


def show_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for label, *cells in rows:
        click.echo("  ".join([label.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]))


def show_end(warnings: Sequence[str], folder: Path) -> None:
    for warning in warnings:
        click.echo(f"Warning: {warning}", err=True)
    click.echo(f"Report: {(folder / 'report.html').resolve()}")
