"""`seatloop tune`."""

import contextlib
import json
from dataclasses import replace
from math import inf
from pathlib import Path

import click

from seatloop.cli import candidate
from seatloop.cli.console.terminal import (
    progress_bar,
    show_end,
    show_next_step,
    show_table,
    show_verdict,
)
from seatloop.cli.options import Setup, column_option, with_setup
from seatloop.errors import SeatloopError
from seatloop.run.choices import open_input


@click.command()
@click.argument("names", metavar="LAP...", nargs=-1, required=True)
@candidate.actuator_option
@candidate.torque_option
@candidate.force_option
@column_option
@candidate.start_option
@candidate.end_option
@click.option("--seed", type=int, default=0, help="Random seed of the search and the built-in car.")
@with_setup
def tune(
    setup: Setup,
    names: tuple[str, ...],
    actuator: str | None,
    torque: float | None,
    force: float | None,
    start: float,
    end: float | None,
    seed: int,
) -> None:
    """Find the cueing that scores best within the rig's travel, speed and strength.

    Each LAP is a recording of a car's telemetry. The result is a new rig.toml in --out, and your
    own profile is left as it is. It needs no board.
    """
    from seatloop.inputs.timing import span_of
    from seatloop.lap.actuator import within_top_speed
    from seatloop.profile.loading import find_file
    from seatloop.report import write_run_report
    from seatloop.report.tune import TONES, figure_rows, next_step, write_tune_report
    from seatloop.run.folder import files_of_run
    from seatloop.tune.job import CHECK_FOLDER, RIG_FILE, Tuner
    from seatloop.tune.trial import Lap

    of_rig, rig_file = candidate.for_the_rig(setup, actuator), find_file("rig", setup.rig)
    recordings, profiles = zip(*(open_input(of_rig, name, seed) for name in names), strict=True)
    profile, _ = candidate.with_candidate(
        profiles[0], setup.overrides, actuator, torque=torque, force=force
    )
    if profile.rig.name != (written := replace(setup, overrides=()).profile()).rig.name:
        raise click.UsageError(f"{names[0]} was made with the rig {profile.rig.name}. Give --rig.")
    tuner = Tuner(
        profile=profile.model_copy(update={"rig": within_top_speed(profile).rig}),
        rig_file=rig_file,
        # A game's limits come from its own profile, and don't belong in the rig's.
        as_written=written.model_copy(update={"estimator": profile.estimator}),
        laps=[Lap(each, start, span_of(each, start, end or inf)) for each in recordings],
        max_load=torque or force,
        seed=seed,
    )
    _spare_profile_in(setup.out, RIG_FILE, rig_file)
    files = (RIG_FILE, *files_of_run(CHECK_FOLDER))
    with setup.results(f"tune-{profile.rig.name}", map(Path, names), files) as results:
        with progress_bar("Tuning", 0, 1, aloud=True) as progress:
            summary = tuner.tune(results.draft, progress)
        write_run_report(results.draft / CHECK_FOLDER)
        write_tune_report(results.draft, summary)
    show_table(figure_rows(summary))
    show_verdict(summary.verdict, TONES[summary.verdict], summary.message)
    show_next_step(next_step(summary))
    click.echo(f"Profile: {(results.folder / RIG_FILE).resolve()}")
    show_end(summary.warnings, results.folder)
    if TONES[summary.verdict] == "bad":
        raise SystemExit(1)


def _spare_profile_in(out: Path | None, name: str, rig_file: Path) -> None:
    """Refuses to replace a rig.toml, unless an earlier tune wrote it and it isn't the input."""
    if out is None or not (out / name).exists():
        return
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
        is_ours = json.loads((out / "summary.json").read_bytes())["kind"] == "tune"
        if is_ours and not rig_file.samefile(out / name):
            return
    raise SeatloopError(
        f"{out / name} is a profile of yours, and tune never replaces one. Nothing was changed. "
        "Name another folder with --out."
    )
