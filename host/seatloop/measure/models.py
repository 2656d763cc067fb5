"""What an actuator with given parameters would do. Many candidates are worked out at once.

Commands are shaped (sizes, time), in steps of `STEP_S`. Each parameter is an array with one entry
for each candidate, and positions come back as (candidates, sizes, time).
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from seatloop.errors import ProfileError
from seatloop.measure.mode import Array
from seatloop.profile import Profile

STEP_S = 0.001

Candidates = Mapping[str, Array]


@dataclass(frozen=True)
class Parameter:
    low: float
    high: float
    likely: tuple[float, float]
    """Where the search begins."""

    @property
    def spread(self) -> float:
        return self.likely[1] - self.likely[0]


@dataclass(frozen=True)
class Model:
    parameters: dict[str, Parameter]
    """`delay_s` leaves out the wait for a servo's frame."""
    simulate: Callable[[Candidates, Array, float], Array]
    """Its last argument multiplies the limit on the actuator's speed or duty."""
    cycles: int = 2
    """The up-and-down cycles to simulate, so the model reaches the rig's steady state."""
    starts: int = 1
    """How many starting guesses the fit follows, to avoid a local minimum."""


class Measuring:
    """What `measure` asks of a kind of actuator. Found in the kind's `measuring` module."""

    frame_s = 0.0
    """The interval at which the actuator accepts a new setpoint. 0 means at once."""
    resolution = 0.0
    """The smallest change of setpoint, in the actuator's unit."""
    slack_name = "Dead band"
    delay_note = bandwidth_note = ""

    def __init__(self, profile: Profile) -> None:
        self.profile = profile

    def model(self, speed: float) -> Model:
        """`speed` is the highest that was seen. The profile's [plant] plays no part."""
        raise NotImplementedError

    def amend(self, plant: dict[str, float], least_speed: float | None) -> None:
        """Adjust the fit for [plant]. `least_speed` is set if top speed is only a lower bound."""

    def comments(self, is_lower_bound: bool) -> dict[str, str]:
        """Comments for actuator.toml's settings. The one for `top_speed` comes after its unit."""
        return {}

    def shared_parameters(self) -> dict[str, Parameter]:
        travel = self.profile.rig.travel
        return {
            "lag_s": Parameter(0.002, 1, (0.01, 0.1)),
            "dead_band": Parameter(0, travel / 4, (0, travel / 30)),
            "scale": Parameter(0.05, 20, (0.95, 1.05)),
        }


def measuring_of(profile: Profile) -> Measuring:
    measuring = profile.actuators.part(Measuring, ".measuring")
    if measuring is Measuring:
        raise ProfileError(f"The kind {profile.actuators.kind!r} has no model to be measured by.")
    return measuring(profile)


def scaled(by_time: Array, candidates: Candidates) -> Array:
    return np.moveaxis(by_time, 0, -1) * candidates["scale"][:, None, None]


def within(values: Array, limit: Array | float) -> Array:
    """np.clip is several times slower on arrays this small."""
    return np.minimum(np.maximum(values, -limit), limit)
