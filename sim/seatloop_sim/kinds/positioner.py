"""An actuator that closes its own loop on a target. Positions are in the rig's units."""

from collections import deque

from seatloop.profile import Profile
from seatloop.rig.strength import plant_of, strength_of
from seatloop_sim.plant.actuator import Actuator
from seatloop_sim.plant.pins import STEP_S

_END_STOP = 1.6  # travels from neutral
_SLACKENING_S = 0.15  # the time constant with which the driver's body pulls a belt out; assumed


class Positioner(Actuator):
    """A delay, a dead band and a first-order lag, with a speed limit."""

    def __init__(self, profile: Profile, index: int, seed: int) -> None:
        super().__init__(profile, index, seed)
        self.strength = strength_of(profile, index)
        self.physics = plant_of(profile, self.strength)
        self.speed = 0.0
        self.highest = _END_STOP * profile.travels[index]
        self.lowest = -self.highest
        self.slack = -profile.travels[index] if index in profile.belts else None
        """Where a belt stops pulling."""
        self._delayed: deque[float | None] = deque([None] * round(self.physics.delay_s / STEP_S))

    def follow(self, heard: float | None) -> None:
        """Follow the target for one step. With none, a belt is pulled slack, and a leg stays."""
        physics = self.physics
        self._delayed.append(heard)
        target = self._delayed.popleft()
        is_driven = target is not None and not self.jammed
        wanted = 0.0
        if target is not None and is_driven:
            error = target - self.position
            slack = physics.dead_band / 2
            error = error - slack if error > slack else error + slack if error < -slack else 0.0
            wanted, most = error / physics.lag_s, physics.top_speed
            wanted = most if wanted > most else -most if wanted < -most else wanted
        elif self.slack is not None and not self.jammed:
            wanted = max(-physics.top_speed, min(0.0, self.slack - self.position) / _SLACKENING_S)
        change = (wanted - self.speed) * STEP_S / physics.inertia_s
        self.speed += self._within_strength(change) if self.strength and is_driven else change
        self.position += self.speed * STEP_S
        if self.strength:
            self.meet_end_stops()

    def forget_targets(self) -> None:
        if self._delayed and self._delayed[-1] is not None:
            self._delayed = deque([None] * len(self._delayed))

    def meet_end_stops(self) -> None:
        if not self.lowest <= self.position <= self.highest:
            self.position, self.speed = min(self.highest, max(self.lowest, self.position)), 0.0

    def _within_strength(self, change: float) -> float:
        """Limit a change of speed to the motor's torque. An overload pulls the actuator down."""
        assert self.strength
        most, load = self.strength.acceleration * STEP_S, self.strength.load_share
        usable = 1 - self.strength.friction_share
        return max(-most * (usable + load), min(most * (usable - load), change))
