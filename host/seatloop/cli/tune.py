"""`seatloop tune`."""

import contextlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from seatloop.cli import candidate
from seatloop.cli.console.terminal import (
    progress_bar,
    show_end,
    show_next_step,
    show_table,
    show_verdict,
)
from seatloop.cli.options import Setup, column_option, refuse, with_setup_but
from seatloop.errors import SeatloopError
from seatloop.run.choices import is_car, open_input

if TYPE_CHECKING:
    from seatloop.lap.summary import TuneSummary
    from seatloop.lap.tuning import Tuning

_SHARED = (
    click.argument("names", metavar="LAP...", nargs=-1, required=True),
    candidate.torque_option,
    candidate.force_option,
    click.option(
        "--max-lag-ms",
        type=candidate.Number(1, 800),
        default=150,
        metavar="MS",
        help="The most lag from game to seat. [default: 150]",
    ),
    column_option,
    candidate.start_option,
    candidate.end_option,
    click.option("--seed", default=0, help="Random seed of the search and the built-in car."),
)


def tuning_options(command: Any) -> Any:
    """Those that `tuning_of` takes."""
    for option in reversed(_SHARED):
        command = option(command)
    return command


@click.command()
@candidate.actuator_option
@tuning_options
@with_setup_but("port", "firmware", "faults")
def tune(setup: Setup, actuator: str | None, **options: Any) -> None:
    """Find the cueing that scores best at the head, within a lag and the rig's limits.

    Each LAP is a recording of a car's telemetry. The result is a new rig.toml in --out, and your
    own profile is left as it is. It needs no board.
    """
    from seatloop.report.tune import write_tune_report
    from seatloop.tune import job

    tuning = tuning_of(setup, actuator, **options)
    with tuned_results(setup, tuning, "tune", options["names"]) as results:
        with progress_bar("Tuning", 0, 1, aloud=True) as progress:
            summary = job.tune(tuning, results.draft, progress)
        write_tune_report(results.draft, summary)
    show_tuned(summary, results.folder)


def tuning_of(
    setup: Setup,
    actuator: str | None,
    names: Sequence[str],
    torque: float | None,
    force: float | None,
    start: float,
    end: float | None,
    seed: int,
    max_lag_ms: float,
) -> "Tuning":
    from seatloop.inputs.timing import span_of
    from seatloop.lap.tape import Lap
    from seatloop.lap.tuning import Tuning
    from seatloop.profile.loading import find_file

    if all(map(is_car, names)):
        refuse("columns", because="the built-in car has no columns")
    of_rig = candidate.for_the_rig(setup, actuator)
    recordings, profiles = zip(*(open_input(of_rig, name, seed) for name in names), strict=True)
    profile, _ = candidate.with_candidate(
        profiles[0], setup.overrides, actuator, torque=torque, force=force
    )
    if profile.rig.name != (written := replace(of_rig, overrides=()).profile()).rig.name:
        raise click.UsageError(f"{names[0]} was made with the rig {profile.rig.name}. Give --rig.")
    return Tuning(
        profile=profile,
        rig_file=find_file("rig", setup.rig),
        # A game's limits come from its own profile, and don't belong in the rig's.
        as_written=written.model_copy(update={"estimator": profile.estimator}),
        laps=[Lap(each, start, span_of(each, start, end or inf)) for each in recordings],
        max_load=torque or force,
        max_lag_ms=max_lag_ms,
        seed=seed,
    )


@contextlib.contextmanager
def tuned_results(
    setup: Setup, tuning: "Tuning", command: str, names: Sequence[str]
) -> Iterator[Any]:
    from seatloop.lap.before import BEFORE_FOLDER
    from seatloop.lap.tuning import CHECK_FOLDER, RIG_FILE
    from seatloop.report import write_run_report
    from seatloop.run.cue_file import CUE_FILE
    from seatloop.run.folder import files_of_run

    _spare_profile_in(setup.out, RIG_FILE, tuning.rig_file)
    files = (RIG_FILE, f"{BEFORE_FOLDER}/{CUE_FILE}", *files_of_run(CHECK_FOLDER))
    with setup.results(f"{command}-{tuning.profile.rig.name}", map(Path, names), files) as results:
        yield results
        if (results.draft / CHECK_FOLDER).exists():
            write_run_report(results.draft / CHECK_FOLDER)


def show_tuned(summary: "TuneSummary", folder: Path) -> None:
    from seatloop.lap.tuning import RIG_FILE
    from seatloop.report.tune import figure_rows, next_step, tune_headline, tune_sentence

    verdict, tone = tune_headline(summary)
    show_table(figure_rows(summary))
    show_verdict(verdict, tone, tune_sentence(summary))
    show_next_step(next_step(summary))
    click.echo(f"Profile: {(folder / RIG_FILE).resolve()}")
    show_end(summary.warnings, folder)
    if tone == "bad":
        raise SystemExit(1)


def _spare_profile_in(out: Path | None, name: str, rig_file: Path) -> None:
    """Refuses to replace a rig.toml, unless an earlier tune wrote it and it isn't the input."""
    if out is None or not (out / name).exists():
        return
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
        is_ours = json.loads((out / "summary.json").read_bytes())["kind"] in ("tune", "design")
        if is_ours and not rig_file.samefile(out / name):
            return
    raise SeatloopError(
        f"{out / name} is yours, and seatloop never replaces a profile. Nothing was changed. "
        "Name another folder with --out."
    )
