"""The host's one model of a kind of actuator, which `measure` fits and `size` and `tune` play."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from seatloop.errors import ProfileError
from seatloop.profile import Profile
from seatloop.system.envelope import Array

STEP_S = 0.001

_DELAY_STEPS = 512


@dataclass(frozen=True)
class Parameter:
    """A setting of `[plant]` that `measure` fits."""

    low: float
    high: float
    likely: tuple[float, float]
    """Where the search begins."""


class Followed(NamedTuple):
    """A row for each instant, and a column for each leg."""

    positions: Array
    """At the start of the row's time. The others are means over that time."""
    shafts: Array
    """Ahead of any backlash."""
    duties: Array
    usages: Array
    """What its loop asks for, as a share of its top speed or of its full duty."""


class Model:
    """Some legs, in the rig's unit. A kind has a subclass in its `model` module.

    `step` is compiled, so it must keep to what `lap.compiling` allows.
    """

    frame_s = 0.0
    """The interval at which the actuator accepts a new setpoint. 0 means at once."""
    resolution = 0.0
    """The smallest change of setpoint."""
    slack_name = "Dead band"
    delay_note = bandwidth_note = ""
    cycles = 2
    """The up-and-down steps after which it is in a steady state."""
    guesses = 1
    """How many starting points a fit follows, to avoid a local minimum."""

    def __init__(self, profile: Profile, starts: Sequence[float], headroom: float = 1.0) -> None:
        """A leg for each of `starts`. `headroom` multiplies the limit on its speed or duty."""
        self.positions, self.shafts = list(starts), list(starts)
        self.duties, self.usages = [0.0] * len(starts), [0.0] * len(starts)
        self.phases = [0.0] * len(starts)
        """How far each leg's next frame is, as a share of `frame_s`."""
        self.steps, self.tick_steps = 0, round(1 / profile.board.rate_hz / STEP_S)

    def step(self, commanded: Sequence[float]) -> None:
        """Let `STEP_S` pass."""
        raise NotImplementedError

    def parameters(self, speed: float) -> dict[str, Parameter]:
        """Besides the lag and the dead band. `speed` is the highest that was seen."""
        raise NotImplementedError

    @staticmethod
    def suited(profile: Profile, *, roughly: bool = False) -> dict[str, float]:
        """The settings that suit the profile's actuator, by dotted key. `roughly` is quicker."""
        raise NotImplementedError

    def amend(self, plant: dict[str, float], least_speed: float | None) -> None:
        """Adjust the fit for [plant]. `least_speed` is set if top speed is only a lower bound."""

    def comments(self, is_lower_bound: bool) -> dict[str, str]:
        """Comments for actuator.toml's settings. The one for `top_speed` comes after its unit."""
        return {}


class Delay:
    """It need not be whole steps, so that a fit can vary it smoothly."""

    def __init__(self, delay_s: float, value: float) -> None:
        self._whole, self._part = int(delay_s / STEP_S), delay_s / STEP_S % 1
        self._values, self._at = np.full(_DELAY_STEPS, value, float), 0

    def passed_on(self, value: float) -> float:
        self._at += 1
        self._values[self._at % _DELAY_STEPS] = value
        newer = self._values[(self._at - self._whole) % _DELAY_STEPS]
        older = self._values[(self._at - self._whole - 1) % _DELAY_STEPS]
        return float(newer + self._part * (older - newer))


def model_of(profile: Profile, starts: Sequence[float] = (), headroom: float = 1.0) -> Model:
    """By default, all the rig's legs at neutral."""
    kind = profile.actuators.part(Model, ".model")
    if kind is Model:
        raise ProfileError(
            f"The kind {profile.actuators.kind!r} has no model to be sized or measured by. "
            "docs/development.md says how to add one."
        )
    return kind(profile, starts or [0.0] * profile.leg_count, headroom)
