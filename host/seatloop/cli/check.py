"""`seatloop check` and `seatloop demo`."""

from math import inf
from pathlib import Path
from typing import TYPE_CHECKING

import click

from seatloop.cli.console.terminal import progress_bar, show_summary
from seatloop.cli.options import Setup, arm_option, column_option, refuse, with_setup
from seatloop.run.choices import is_car, open_input

if TYPE_CHECKING:
    from seatloop.run.summary import RunSummary

_seed_option = click.option("--seed", type=int, default=0, help="Random seed of the built-in car.")
_SECONDS = click.FloatRange(min=0, max=86_400)


@click.command()
@click.argument("recording", metavar="INPUT", required=False)
@click.option("--start", "start_s", type=_SECONDS, default=0.0, metavar="S", help="Start time.")
@click.option("--end", "end_s", type=_SECONDS, metavar="S", help="End time.")
@click.option(
    "--imu-live",
    "live_s",
    type=click.FloatRange(min=0.1, max=86_400),
    metavar="SECONDS",
    help="In place of INPUT, use the board's own IMU while someone moves it.",
)
@column_option
@_seed_option
@arm_option
@with_setup
def check(
    setup: Setup,
    recording: str | None,
    start_s: float,
    end_s: float | None,
    live_s: float | None,
    seed: int,
    arm: bool,
) -> None:
    """Check a board's outputs against the reference, tick by tick.

    INPUT is a recording in any known format, or the built-in car: `car`, `car:slalom` and so on.
    """
    if recording is not None and live_s is None:
        if is_car(recording):
            refuse("columns", because="the built-in car has no columns")
        else:
            refuse("seed", because="a recording has nothing random in it")
        _check_input(setup, recording, start_s, inf if end_s is None else end_s, seed, arm)
    elif recording is None and live_s is not None:
        refuse("start_s", "end_s", "columns", "seed", because="--imu-live plays no INPUT")
        _check_live(setup, live_s, arm)
    else:
        raise click.UsageError("Give either an INPUT to check, or --imu-live SECONDS.")


@click.command()
@_seed_option
@arm_option
@with_setup
def demo(setup: Setup, seed: int, arm: bool) -> None:
    """Check a short lap of the built-in car. It needs no hardware."""
    _check_input(setup, "car", 0, inf, seed, arm)


def _check_input(
    setup: Setup, name: str, start_s: float, end_s: float, seed: int, arm: bool
) -> None:
    from seatloop.inputs.timing import span_of
    from seatloop.report import reporting_run
    from seatloop.run.playing import check_recording

    recording, profile = open_input(setup, name, seed)
    end_s = span_of(recording, start_s, end_s)
    label = Path(recording.name).stem
    with setup.connect(profile) as board, setup.results(label, [Path(name)]) as results:
        folder = results.draft
        with reporting_run(folder), progress_bar(recording.name, start_s, end_s) as progress:
            summary = check_recording(
                board,
                profile,
                recording,
                folder,
                outputs=_may_move(board.kind, arm),
                start_s=start_s,
                end_s=end_s,
                progress=progress,
            )
    _finish(summary, results.folder)


def _check_live(setup: Setup, seconds: float, arm: bool) -> None:
    from seatloop.report import reporting_run
    from seatloop.run.playing import check_live_imu

    profile = setup.profile()
    with setup.connect(profile) as board, setup.results("imu-live") as results:
        folder = results.draft
        with reporting_run(folder), progress_bar("Move the IMU", 0, seconds) as progress:
            outputs = _may_move(board.kind, arm)
            summary = check_live_imu(
                board, profile, folder, seconds, outputs=outputs, progress=progress
            )
    _finish(summary, results.folder)


def _may_move(kind: str, arm: bool) -> bool:
    if kind == "physical" and not arm:
        click.echo("The outputs stay off. Add --arm to let the rig move.", err=True)
    return arm or kind != "physical"


def _finish(summary: "RunSummary", folder: Path) -> None:
    show_summary(summary, folder)
    if summary.failure:
        raise SystemExit(1)
