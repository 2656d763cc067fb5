"""`seatloop size`."""

from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from seatloop.cli import candidate
from seatloop.cli.candidate import AMOUNT, Number
from seatloop.cli.console.terminal import (
    progress_bar,
    show_end,
    show_next_step,
    show_table,
    show_verdict,
)
from seatloop.cli.options import Setup, column_option, refuse, with_setup_but
from seatloop.run.choices import is_car, open_input

if TYPE_CHECKING:
    from seatloop.size.summary import SizeSummary

_Three = tuple[float, float, float]


_PLACE: dict[str, Any] = {"type": Number(-1e4, 1e4), "nargs": 3, "metavar": "X Y Z"}


@click.command()
@click.argument("name", metavar="INPUT")
@click.option(
    "--mass",
    type=AMOUNT,
    metavar="KG",
    help="The total moving mass. [default: the rig's payload table, or a guess]",
)
@click.option("--center-of-mass", "center", **_PLACE, help="In mm, on the profile's axes.")
@click.option("--inertia", **_PLACE, help="In kg m2, about the centre of mass.")
@click.option("--head", **_PLACE, help="Where the driver's head is, in mm.")
@candidate.actuator_option
@click.option("--top-speed", type=AMOUNT, metavar="N", help="In deg/s for cranks, otherwise mm/s.")
@click.option("--lag", type=Number(0.002, 1), metavar="S", help="The actuator's time constant.")
@candidate.torque_option
@candidate.force_option
@column_option
@candidate.start_option
@candidate.end_option
@click.option("--seed", type=int, default=0, help="Random seed of the built-in car.")
@with_setup_but("port", "firmware", "faults")
def size(
    setup: Setup,
    name: str,
    mass: float | None,
    center: _Three | None,
    inertia: _Three | None,
    head: _Three | None,
    actuator: str | None,
    top_speed: float | None,
    lag: float | None,
    torque: float | None,
    force: float | None,
    start: float,
    end: float | None,
    seed: int,
) -> None:
    """Work out the stroke, speed and load that a lap needs, and test an actuator against them.

    INPUT is a recording in any known format, or the built-in car: `car`, `car:slalom` and so on.
    It needs no board.
    """
    from seatloop.inputs.timing import span_of
    from seatloop.lap.tape import Lap
    from seatloop.report.size import write_size_report
    from seatloop.rig.payload import payload_of
    from seatloop.size.job import size_lap

    refuse("columns" if is_car(name) else "seed", because=f"{name} doesn't use it")
    recording, own = open_input(candidate.for_the_rig(setup, actuator), name, seed)
    profile, label = candidate.with_candidate(
        own, setup.overrides, actuator, torque=torque, force=force, top_speed=top_speed, lag=lag
    )
    given = {"mass_kg": mass, "center_mm": center, "inertia_kgm2": inertia, "head_mm": head}
    carried = profile.payload.model_copy(update={k: v for k, v in given.items() if v})
    profile = profile.model_copy(update={"payload": carried})
    payload_of(profile)  # refuses an impossible one before any folder is made

    lap = Lap(recording, start, span_of(recording, start, inf if end is None else end))
    with setup.results(f"size-{Path(recording.name).stem}", [Path(name)]) as results:
        with progress_bar(recording.name, start, lap.end_s) as progress:
            summary, study = size_lap(profile, lap, label, torque or force, results.draft, progress)
        write_size_report(results.draft, summary, study)
    _show_sizes(summary)
    if (limit := profile.rig.speed_limit) < own.rig.speed_limit:
        click.echo(f"The speed limit was taken as {limit:g}, this actuator's top speed.")
    show_end(summary.warnings, results.folder)


def _show_sizes(summary: "SizeSummary") -> None:
    from seatloop.report.facts import motor_name
    from seatloop.report.size import finding_rows, need_labels, need_rows, next_step, size_headline

    payload = summary.payload
    place = ", ".join(f"{part:g}" for part in payload.center_mm)
    click.echo(f"Rig: {summary.rig}. Payload: {payload.mass_kg:g} kg, centred at {place} mm.")
    if name := motor_name(summary.profile):
        click.echo(f"Motor: {name}.")
    show_table(need_rows(summary, need_labels(summary)))
    for subject, text in finding_rows(summary):
        click.echo(f"{subject}: {text}")
    click.echo(summary.cue.message)
    show_verdict(*size_headline(summary), summary.message)
    show_next_step(next_step(summary))
