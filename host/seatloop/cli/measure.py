"""`seatloop measure`."""

import contextlib
from pathlib import Path
from typing import TYPE_CHECKING

import click

from seatloop.cli.console.prompts import open_keyboard
from seatloop.cli.console.terminal import progress_bar, show_next_step
from seatloop.cli.options import Setup, arm_option, controller_option, with_setup
from seatloop.errors import BoardError
from seatloop.system.keyboard import is_console

if TYPE_CHECKING:
    from seatloop.measure.summary import MeasureSummary

_CAUTION = (
    "The rig will move hard and fast for up to two minutes. Space or Esc stops it; Ctrl-C parks it."
)


@click.command()
@click.option(
    "--actuator", "number", type=int, default=1, metavar="N", help="Its number. [default: 1]"
)
@click.option("--save", is_flag=True, help="Save better gains in the rig's profile without asking.")
@controller_option
@arm_option
@with_setup
def measure(setup: Setup, number: int, save: bool, arm: bool) -> None:
    """Measure an actuator with the IMU on the rig.

    A minute of steps and sines gives its delay, bandwidth, top speed and dead band. The rig moves
    as fast as its profile allows, so nobody may be in the seat. For a motor, it then finds the
    gains, tries them, and offers to save them.
    """
    from seatloop.measure import measurement
    from seatloop.measure.gains import TRIAL_FOLDERS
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
        runs = (measurement.RUN_FOLDER, *TRIAL_FOLDERS)
        names = (*measurement.FILES, *(name for run in runs for name in files_of_run(run)))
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
    if summary.gains and summary.gains.is_better:
        _offer(setup, summary.gains.settings, save=save)


def _offer(setup: Setup, settings: dict[str, float], *, save: bool) -> None:
    """A script that answers nothing must not be left waiting, so only a terminal is asked."""
    from seatloop.profile.editing import overriding, save_settings

    if not save and is_console():
        with open_keyboard() as keyboard:
            save = keyboard.confirm("Save these in the rig's profile?")
    if save:
        path = save_settings("rig", setup.rig, settings)
        click.echo(f"Saved in {path}.{overriding(settings, setup.overrides)}")
    else:
        click.echo("They were not saved. Copy them into the rig's profile, or add --save.")


def _show(summary: "MeasureSummary", folder: Path) -> None:
    from seatloop.report.diagnosis import firmware_note
    from seatloop.report.measure import next_step
    from seatloop.report.measure_figures import figure_text
    from seatloop.run.injection import injection_note

    for warning in summary.warnings:
        click.echo(f"Warning: {warning}", err=True)
    if summary.faults:
        click.echo(injection_note(summary.faults))
    if summary.failure:
        click.secho("FAIL", fg="red", bold=True, nl=False)
        click.echo(f"  {summary.failure.message}")
    for figure in summary.figures.values():
        click.echo(f"{figure.label:<16}{figure_text(figure):<22}{figure.note}")
    if gains := summary.gains:
        click.echo(
            "\n".join([gains.message, *(f"  {k} = {v:g}" for k, v in gains.settings.items())])
        )
    if note := firmware_note(summary.board):
        click.echo(note)
    show_next_step(next_step(summary))
    if summary.figures:
        click.echo(f"Fitted actuator: {(folder / 'actuator.toml').resolve()}")
    click.echo(f"Report: {(folder / 'report.html').resolve()}")
