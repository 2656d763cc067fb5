"""A candidate actuator, and how it follows the board's commands."""

from collections import deque
from collections.abc import Sequence
from math import expm1
from pathlib import Path

from seatloop.errors import ProfileError
from seatloop.profile import Profile
from seatloop.profile.geometry import CrankRig, Rig
from seatloop.profile.loading import read_tables, with_tables
from seatloop.reference.motion import clamp
from seatloop.rig.drivetrain import drivetrain_of
from seatloop.rig.strength import plant_of, strength_of


def units_of(rig: Rig) -> dict[str, str]:
    if isinstance(rig, CrankRig):
        return {"position": "deg", "load": "N m"}
    return {"position": "mm", "load": "N"}


def speed_limit_key(rig: Rig) -> str:
    return "speed_limit_dps" if isinstance(rig, CrankRig) else "speed_limit_mmps"


def without_motor(profile: Profile) -> Profile:
    """A copy with no `[motor]`, for a candidate that isn't the rig's own motor."""
    return profile.model_copy(update={"motor": None})


def with_actuator(profile: Profile, path: Path) -> Profile:
    """A copy with the file's `[plant]` laid over the rig's, and its `[motor]` in place."""
    written = read_tables(path)
    tables = {name: written[name] for name in ("plant", "motor") if written.get(name)}
    if not tables or not all(isinstance(table, dict) for table in tables.values()):
        raise ProfileError(
            f"{path} has no [plant] or [motor] table with settings in it. Name a file that "
            "`seatloop measure` wrote, or one like the examples in docs/sizing.md."
        )
    profile = with_tables(without_motor(profile), tables, path)
    if (train := drivetrain_of(profile)) and "top_speed" not in tables.get("plant", {}):
        plant = profile.plant.model_copy(update={"top_speed": train.top_speed})
        return profile.model_copy(update={"plant": plant})
    return profile


def within_top_speed(profile: Profile) -> Profile:
    """A copy with the motor's `[plant]`, and the speed limit capped at its top speed."""
    plant = plant_of(profile, strength_of(profile, 0))
    limit = min(profile.rig.speed_limit, plant.top_speed)
    rig = profile.rig.model_copy(update={speed_limit_key(profile.rig): limit})
    return profile.model_copy(update={"rig": rig, "plant": plant})


class Candidate:
    """One actuator, as `[plant]` describes it. Found in the kind's `sizing` module."""

    def __init__(self, profile: Profile) -> None:
        raise ProfileError(f"The kind {profile.actuators.kind!r} has no model to be sized by.")

    def step(self, commanded: float) -> float:
        """Where it is after one more tick."""
        raise NotImplementedError


class CandidatePositioner(Candidate):
    """A model of a positioner: a delay, then a dead band, a lag and a speed limit."""

    def __init__(self, profile: Profile, wait_s: float = 0.0) -> None:
        plant, rate_hz = profile.plant, profile.board.rate_hz
        self._waiting = deque([0.0] * round((plant.delay_s + wait_s) * rate_hz))
        self._weight = -expm1(-1 / (plant.lag_s * rate_hz))
        self._slack, self._max_step = plant.dead_band / 2, plant.top_speed / rate_hz
        self._position = 0.0

    def step(self, commanded: float) -> float:
        self._waiting.append(commanded)
        error = self._waiting.popleft() - self._position
        self._position += clamp((error - clamp(error, self._slack)) * self._weight, self._max_step)
        return self._position


class Follower:
    """All of a rig's legs, as the profile's `[plant]` describes them."""

    def __init__(self, profile: Profile) -> None:
        candidate = profile.actuators.part(Candidate, ".sizing")
        self._actuators = [candidate(profile) for _ in range(profile.leg_count)]

    def step(self, commanded: Sequence[float]) -> list[float]:
        """Where they are after one more tick."""
        return [each.step(to) for each, to in zip(self._actuators, commanded, strict=True)]
