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

_COLOURS = {"good": "green", "warn": "yellow", "bad": "red"}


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
    from seatloop.report.facts import motor_name
    from seatloop.report.verdicts import three_verdicts

    firmware, failure, motion = summary.firmware, summary.failure, summary.motion
    for warning in summary.warnings:
        click.echo(f"Warning: {warning}", err=True)
    outcome = "\n".join(diagnosis.outcome(summary))
    show_verdict(summary.verdict, "bad" if failure else "good", outcome or summary.title)
    for each in three_verdicts(summary):
        click.secho(f"  {each.subject:<10}", fg=_COLOURS.get(each.tone), nl=False)
        click.echo(each.words)
    is_untold = motion.verdict == "wrong" and not (failure and motion.message in failure.message)
    for note in filter(
        None, (motion.message * is_untold, motion.blind_spot, summary.input.carriage)
    ):
        click.echo(note)
    if summary.cue_scale:
        click.echo(str(summary.cue_scale))
    named = f" ({name})" if (name := motor_name(summary.profile)) else ""
    for number, need in enumerate(summary.needs or (), 1):
        rms = (
            f"{need.rms_current_a:.1f} A" if need.rms_current_a else f"{need.rms_torque_nm:.2f} N m"
        )
        heat = (
            "" if need.heat_pct is None else f", {need.heat_pct:.0f} % of its rated heat in a race"
        )
        click.echo(f"Motor {number}{named}: {rms} RMS{heat}")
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
    click.secho(verdict.upper(), fg=_COLOURS.get(tone), bold=True, nl=False)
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
