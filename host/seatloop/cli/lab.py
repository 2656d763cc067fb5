"""`seatloop size` and `seatloop compare`."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf, isnan
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from seatloop.choices import open_input
from seatloop.cli.options import Setup, with_setup
from seatloop.cli.terminal import progress_bar

if TYPE_CHECKING:
    from seatloop.size.summary import SizeSummary

_Three = tuple[float, float, float]
_MAX_SETTINGS_SHOWN = 12


class _Number(click.FloatRange):
    """NaN passes every comparison that a plain range makes."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if isnan(number := super().convert(value, param, ctx)):
            self.fail(f"{value} is not a number.", param, ctx)
        return number


_AMOUNT = _Number(0, 1e6, min_open=True)
_PLACE: dict[str, Any] = {"type": _Number(-1e4, 1e4), "nargs": 3, "metavar": "X Y Z"}
_TIME: dict[str, Any] = {"type": _Number(0, 86_400), "metavar": "S"}


@click.command()
@click.argument("name", metavar="INPUT")
@click.option(
    "--mass",
    type=_AMOUNT,
    metavar="KG",
    help="Of all that moves. [default: the rig's payload table, or a guess]",
)
@click.option("--center-of-mass", "center", **_PLACE, help="In mm, measured as in the profile.")
@click.option("--inertia", **_PLACE, help="In kg m2, about the centre of mass.")
@click.option("--head", **_PLACE, help="Where the driver's head is, in mm.")
@click.option(
    "--actuator",
    metavar="NAME|FILE",
    help="The candidate: a datasheet's figures, or what `measure` wrote. [default: the rig's]",
)
@click.option("--top-speed", type=_AMOUNT, metavar="N", help="In deg/s for cranks, or else mm/s.")
@click.option("--lag", type=_Number(0.002, 1), metavar="S", help="Its time constant.")
@click.option("--torque", type=_AMOUNT, metavar="NM", help="The most that it gives a crank.")
@click.option("--force", type=_AMOUNT, metavar="N", help="The most that a linear one gives.")
@click.option("--start", **_TIME, default=0.0, help="Skip to here.")
@click.option("--end", **_TIME, help="Stop here.")
@click.option("--seed", type=int, default=0, help="For the built-in car.")
@with_setup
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
    """Work out what a lap asks of each actuator, and whether a candidate will do.

    INPUT is a recording in any known format, or the built-in car: `car`, `car:slalom` and so on.
    It needs no board.
    """
    from seatloop.inputs.timing import span_of
    from seatloop.physics.payload import payload_of
    from seatloop.profile.loading import find_file, with_changes
    from seatloop.report.size import write_size_report
    from seatloop.size.actuator import with_actuator, without_motor
    from seatloop.size.lap import size_lap
    from seatloop.size.summary import Candidate

    if setup.faults or setup.firmware:
        raise click.UsageError("size runs no board, so --fault and --firmware can't act.")
    # With --actuator, a change to [motor] is meant for that file's motor and not the rig's.
    of_rig = [text for text in setup.overrides if not (actuator and _sets(text, "motor."))]
    recording, profile = open_input(replace(setup, overrides=tuple(of_rig)), name, seed)
    has_cranks = profile.rig.leg_kind == "crank"
    if force if has_cranks else torque:
        right = "cranks: give --torque, in N m" if has_cranks else "no cranks: give --force, in N"
        raise click.UsageError(f"The rig {profile.rig.name} has {right}.")
    typed = [f"plant.{k}={v}" for k, v in (("top_speed", top_speed), ("lag_s", lag)) if v]
    if actuator:
        profile = with_actuator(profile, find_file("actuator", actuator))
    elif typed or torque or force:
        profile = without_motor(profile)
    if profile.motor and (top_speed or torque or force):
        raise click.UsageError(
            f"{actuator} gives a motor's own speed and strength, so leave out --top-speed, "
            "--torque and --force."
        )
    tables = ("plant.", "motor.") if profile.motor else ("plant.",)
    changes = [text for text in setup.overrides if _sets(text, *tables)] + typed
    profile = with_changes(profile, *changes)
    given = {"mass_kg": mass, "center_mm": center, "inertia_kgm2": inertia, "head_mm": head}
    carried = profile.payload.model_copy(update={k: v for k, v in given.items() if v})
    profile = profile.model_copy(update={"payload": carried})
    payload = payload_of(profile)
    label = "the actuator given" if changes else "the profile's actuator"
    label = Path(actuator).name if actuator else label

    end = span_of(recording, start, inf if end is None else end)
    folder = setup.folder(f"size-{Path(recording.name).stem}", [Path(name)])
    with progress_bar(recording.name, start, end) as progress:
        summary, study = size_lap(
            profile, recording, payload, Candidate(label, torque or force), folder,
            start_s=start, end_s=end, progress=progress,
        )  # fmt: skip
    write_size_report(folder, summary, study)
    _show_sizes(summary)
    _show_end(summary.warnings, folder)


@click.command()
@click.argument("runs", metavar="RUN RUN...", nargs=-1, type=click.Path(path_type=Path))
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Where the comparison goes. [default: a new folder in runs]",
)
@click.option("--overwrite", is_flag=True, help="Replace results in --out; don't set them aside.")
def compare(runs: tuple[Path, ...], out: Path | None, overwrite: bool) -> None:
    """Put actuators or tunings side by side, with the settings that differ.

    Each RUN is a folder that check, drive, size or measure wrote.
    """
    from seatloop.judge.folder import write_summary
    from seatloop.report.compare import figure_rows, setting_rows, write_compare_report
    from seatloop.report.comparing import compare_results, open_results

    results = open_results(runs)
    summary = compare_results(results)
    setup = Setup(None, None, None, (), out, overwrite, None, ())
    folder = setup.folder("compare", [result.folder / "summary.json" for result in results])
    write_summary(folder, summary)
    write_compare_report(folder, summary, results)
    names = [result.name for result in results]
    settings = setting_rows(summary)
    _show_table([["", *names], *figure_rows(summary), *settings[:_MAX_SETTINGS_SHOWN]])
    if others := settings[_MAX_SETTINGS_SHOWN:]:
        click.echo(f"The report has {len(others)} more of the settings that differ.")
    _show_end(summary["warnings"], folder)


def _sets(override: str, *tables: str) -> bool:
    return override.strip().lower().startswith(tables)


def _show_sizes(summary: "SizeSummary") -> None:
    from seatloop.report.facts import rounded
    from seatloop.report.size import TONES, finding_rows, need_labels

    needs, payload = summary.needs, summary.payload
    place = ", ".join(f"{part:g}" for part in payload.center_mm)
    click.echo(f"Rig: {summary.rig}. Payload: {payload.mass_kg:g} kg, centred at {place} mm.")
    rows = [
        [f"{label}, {unit}", *(rounded(getattr(need, key)) for need in needs)]
        for key, (label, unit) in need_labels(summary).items()
    ]
    _show_table([["Actuator", *(str(index + 1) for index in range(len(needs)))], *rows])
    for subject, text in finding_rows(summary):
        click.echo(f"{subject}: {text}")
    colour = {"good": "green", "warn": "yellow", "bad": "red"}[TONES[summary.verdict]]
    click.secho(summary.verdict.upper(), fg=colour, bold=True, nl=False)
    click.echo(f"  {summary.message}")


def _show_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for label, *cells in rows:
        click.echo("  ".join([label.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]))


def _show_end(warnings: Sequence[str], folder: Path) -> None:
    for warning in warnings:
        click.echo(f"Warning: {warning}", err=True)
    click.echo(f"Report: {(folder / 'report.html').resolve()}")
