"""Sets actuators up by hand: what every kind shares."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from math import floor
from typing import Any

from seatloop.board.settings import compile_settings
from seatloop.commission.bench import Workshop
from seatloop.profile import Profile
from seatloop.profile.geometry import CrankRig
from seatloop.profile.loading import with_changes
from seatloop.ticks.states import State

Action = Callable[[], str | None]
"""A key's action. It returns a message for the user, or None."""

_BIG_STEPS = 5
_GLIDE_S = 0.8


class Jog(ABC):
    """A jog session. The settings found so far are kept out of the profile until saved."""

    help: str
    why_off = ""
    """The opening message of a kind that must not hold neutral until the user asks."""

    def __init__(self, bench: Workshop, profile: Profile) -> None:
        self.bench = bench
        self.profile = profile
        self.selected = 0
        self.found: dict[str, Any] = profile.actuators.model_dump(mode="json")

    @property
    def is_holding(self) -> bool:
        return self.bench.state is State.RUNNING

    def actions(self) -> dict[str, Action]:
        return {
            "+": lambda: self.nudge(1),
            "=": lambda: self.nudge(1),
            "-": lambda: self.nudge(-1),
            "]": lambda: self.nudge(_BIG_STEPS),
            "[": lambda: self.nudge(-_BIG_STEPS),
            "c": self.mark_centre,
            "e": self.mark_end,
            "r": self.reverse,
            "n": self.go_to_neutral,
            "h": self.hold,
            "o": self.let_go,
        }

    def changes(self) -> dict[str, object]:
        """The changed settings, by dotted key. Tight ends shorten the whole rig's travel."""
        before, rig = self.profile.actuators.model_dump(mode="json"), self.profile.rig
        changes: dict[str, object] = {
            f"actuators.{key}": _tidy(value)
            for key, value in self.found.items()
            if value != before[key]
        }
        if (room := self.room()) < rig.travel:
            key, whole = (
                ("travel_deg", room) if isinstance(rig, CrankRig) else ("stroke_mm", 2 * room)
            )
            changes[f"rig.{key}"] = floor(10 * whole) / 10
        return changes

    def edited(self) -> Profile:
        """The profile with the changes applied. Raises ProfileError if it can't be used."""
        return changed(self.profile, self.changes())

    def go_to_neutral(self) -> None:
        if self.is_holding:
            self.bench.glide(self.neutral_axes(), _GLIDE_S)

    def let_go(self) -> None:
        self.bench.park()

    @abstractmethod
    def status(self) -> str: ...

    @abstractmethod
    def hold(self) -> str | None:
        """Power the actuators, and ease them to neutral."""

    @abstractmethod
    def nudge(self, steps: int) -> str | None:
        """Move the selected actuator. Positive is up, going by the settings found so far."""

    @abstractmethod
    def mark_centre(self) -> str: ...

    @abstractmethod
    def mark_end(self) -> str: ...

    @abstractmethod
    def reverse(self) -> str: ...

    @abstractmethod
    def neutral_axes(self) -> list[float]: ...

    @abstractmethod
    def room(self) -> float:
        """The least that any actuator can move from its centre, in the rig's units."""


def changed(profile: Profile, changes: Mapping[str, object]) -> Profile:
    """A copy of the profile with these changes, fully validated."""
    profile = with_changes(profile, *(f"{k}={json.dumps(v)}" for k, v in changes.items()))
    compile_settings(profile)
    return profile


def _tidy(value: object) -> object:
    """A copy of a list with whole floats as integers, so that 1500.0 is saved as 1500."""
    if not isinstance(value, list):
        return value
    return [int(item) if isinstance(item, float) and item.is_integer() else item for item in value]
