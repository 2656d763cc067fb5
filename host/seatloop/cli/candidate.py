"""The options by which `size` and `tune` are told of an actuator and of a part of a lap."""

from collections.abc import Sequence
from dataclasses import replace
from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from seatloop.cli.options import Setup

if TYPE_CHECKING:
    from seatloop.profile import Profile


class Number(click.FloatRange):
    """NaN passes every comparison that a plain range makes."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if isnan(number := super().convert(value, param, ctx)):
            self.fail(f"{value} is not a number.", param, ctx)
        return number


AMOUNT = Number(0, 1e6, min_open=True)
_TIME: dict[str, Any] = {"type": Number(0, 86_400), "metavar": "S"}

actuator_option = click.option(
    "--actuator",
    metavar="NAME|FILE",
    help="A datasheet's figures, or what `measure` wrote. [default: the rig's]",
)
torque_option = click.option(
    "--torque", type=AMOUNT, metavar="NM", help="The most that it gives a crank."
)
force_option = click.option(
    "--force", type=AMOUNT, metavar="N", help="The most that a linear one gives."
)
start_option = click.option("--start", **_TIME, default=0.0, help="Skip to here.")
end_option = click.option("--end", **_TIME, help="Stop here.")


def for_the_rig(setup: Setup, actuator: str | None) -> Setup:
    """No board is needed. With --actuator, a change to [motor] is meant for that file's motor."""
    kept = [text for text in setup.overrides if not (actuator and _sets(text, "motor."))]
    return replace(setup, overrides=tuple(kept), needs_board=False)


def with_candidate(
    profile: "Profile",
    overrides: Sequence[str],
    actuator: str | None,
    *,
    torque: float | None,
    force: float | None,
    top_speed: float | None = None,
    lag: float | None = None,
) -> tuple["Profile", str]:
    """The profile with that actuator in it, and what to call the actuator."""
    from seatloop.lap.candidate import with_actuator, within_top_speed, without_motor
    from seatloop.lap.model import model_of
    from seatloop.profile.loading import find_file, with_changes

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
    changes = [text for text in overrides if _sets(text, *tables)] + typed
    profile = with_changes(profile, *changes)
    profile = within_top_speed(profile) if actuator or top_speed else profile
    if actuator or top_speed or lag:  # with the gains that `measure` would find for it
        suited = [f"{key}={value}" for key, value in model_of(profile).suited(profile).items()]
        own = [text for text in overrides if _sets(text, "actuators.", "cueing.lead_s")]
        profile = with_changes(profile, *suited, *own)
    label = "the actuator given" if changes else "the profile's actuator"
    return profile, Path(actuator).name if actuator else label


def _sets(override: str, *tables: str) -> bool:
    return override.strip().lower().startswith(tables)
