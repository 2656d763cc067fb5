"""`seatloop measure`."""

import contextlib
from pathlib import Path
from typing import TYPE_CHECKING

import click

from seatloop.cli.console.prompts import open_keyboard
from seatloop.cli.console.terminal import progress_bar, show_next_step
from seatloop.cli.options import Setup, arm_option, controller_option, with_setup
from seatloop.errors import BoardError

if TYPE_CHECKING:
    from seatloop.measure.summary import MeasureSummary

_CAUTION = "The rig will move hard and fast for a minute. Space or Esc stops it; Ctrl-C parks it."


@click.command()
@click.option(
    "--actuator", "number", type=int, default=1, metavar="N", help="Its number. [default: 1]"
)
@controller_option
@arm_option
@with_setup
def measure(setup: Setup, number: int, arm: bool) -> None:
    """Measure an actuator with the IMU on the rig.

    A minute of steps and sines gives its delay, bandwidth, top speed and dead band. The rig moves
    as fast as its profile allows, so the seat must be empty.
    """
    from seatloop.measure import measurement
    from seatloop.report import reporting_run
    from seatloop.report.measure import write_measure_report
    from seatloop.run.folder import files_of_run

    profile = setup.profile()
    setup.require_controller(profile)
    mode = measurement.mode_of(profile, number)
    with setup.connect(profile) as board, contextlib.ExitStack() as stack:
        keyboard = stack.enter_context(open_keyboard()) if board.moves_a_real_rig else None
        if keyboard:
            click.echo(_CAUTION, err=True)
            if not arm and not keyboard.confirm("Is the seat empty, and everyone clear of it?"):
                raise BoardError("Nothing was moved or measured. Answer y, or add --arm.")
        names = (*measurement.FILES, *files_of_run(measurement.RUN_FOLDER))
        results = stack.enter_context(setup.results(f"measure-{profile.rig.name}", (), names))
        folder = results.draft
        wants_stop = keyboard.take_stop if keyboard else lambda: False
        with (
            reporting_run(folder / measurement.RUN_FOLDER),
            progress_bar(f"Actuator {number}", 0, measurement.DURATION_S) as progress,
        ):
            summary = measurement.measure_actuator(
                board, profile, mode, folder, progress, wants_stop
            )
        write_measure_report(folder / "report.html", summary)
        results.overwrite &= bool(summary.figures)  # a stop is no match for a measurement
    _show(summary, results.folder)
    if summary.failure:
        raise SystemExit(1)


def _show(summary: "MeasureSummary", folder: Path) -> None:
    from seatloop.report.diagnosis import firmware_note
    from seatloop.report.measure import next_step
    from seatloop.report.measure_figures import figure_text

    for warning in summary.warnings:
        click.echo(f"Warning: {warning}", err=True)
    if summary.failure:
        click.secho("FAIL", fg="red", bold=True, nl=False)
        click.echo(f"  {summary.failure.message}")
    for figure in summary.figures.values():
        click.echo(f"{figure.label:<16}{figure_text(figure):<22}{figure.note}")
    if note := firmware_note(summary.board):
        click.echo(note)
    show_next_step(next_step(summary))
    if summary.figures:
        click.echo(f"Fitted actuator: {(folder / 'actuator.toml').resolve()}")
    click.echo(f"Report: {(folder / 'report.html').resolve()}")
