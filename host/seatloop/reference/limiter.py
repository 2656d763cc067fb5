"""Travel, speed and acceleration limits, on positions that run from -1 to 1."""

from collections.abc import Sequence
from math import sqrt

from seatloop.profile import Profile
from seatloop.reference.motion import clamp

_MIN_SCALE = 1 / 16
_CLOSING_SHARE = 1 / 4  # of the following error, in one tick
_AT_THE_END = 0.995  # a scaled-down pose settles just inside the travel


class Limiter:
    def __init__(self, profile: Profile, positions: Sequence[float]) -> None:
        self.positions = list(positions)
        self._parked = list(positions)
        self.is_at_travel_limit = self.is_at_speed_limit = False
        self.scale = 1.0
        """The factor that scales the whole pose on the next tick."""
        tick_s = 1 / profile.board.rate_hz
        self._groups = [
            (members, speed / travel * tick_s, (acceleration or 0) / travel * tick_s**2)
            for _, members, travel, speed, acceleration in profile.limits
        ]
        self._last_steps = [0.0] * len(positions)
        self._park = profile.park_positions
        self._recovery = 1 / (profile.rig.recovery_s * profile.board.rate_hz)

    def rest(self, positions: Sequence[float]) -> None:
        self.positions = self._parked = list(positions)
        self._last_steps = [0.0] * len(positions)
        self.scale = 1.0

    def move(self, targets: Sequence[float], strain: float, offset: float, parking: float) -> None:
        """Every limit scales all of a group by one factor, so the platform keeps its shape.

        `offset` is the remaining weight of the position at arming, which may be outside the travel.
        `parking` is the progress towards the park position.
        """
        if offset:
            targets = [t + offset * clamp(p, 1) for t, p in zip(targets, self._parked, strict=True)]
        if parking:
            targets = [t + parking * p for t, p in zip(targets, self._park, strict=True)]
        self.is_at_travel_limit, self.is_at_speed_limit = strain > _AT_THE_END, False
        positions = self.positions = self.positions.copy()
        for members, max_step, max_change in self._groups:
            largest = _largest(targets[members.start : members.stop])
            self.is_at_travel_limit |= largest > _AT_THE_END
            if not members.start:
                self._rescale(strain if strain > largest else largest)
            fit = largest if largest > 1 else 1.0
            steps = [targets[index] / fit - positions[index] for index in members]
            if offset:
                beyond = [self._parked[index] - clamp(self._parked[index], 1) for index in members]
                steps = [step + offset * part for step, part in zip(steps, beyond, strict=True)]
            furthest = _largest(steps)
            # Approach slowly enough to stop at the target with half the acceleration limit.
            allowed = max_step
            if max_change:
                allowed = min(max_step, sqrt(furthest * max_change), _CLOSING_SHARE * furthest)
            if furthest > allowed:
                self.is_at_speed_limit |= allowed == max_step
                steps = [step * allowed / furthest for step in steps]
            if max_change:
                steps = self._ease(steps, members, max_change)
            for index, step in enumerate(steps, members.start):
                positions[index] += step

    def _ease(self, steps: list[float], members: range, max_change: float) -> list[float]:
        """Keep each step within `max_change` of the last, and never coast past the travel."""
        last, eased = self._last_steps, []
        changes = [step - last[index] for index, step in zip(members, steps, strict=True)]
        haste = max(1.0, _largest(changes) / max_change)
        for index, change in zip(members, changes, strict=True):
            last[index] += change / haste
            outward = self.positions[index] if last[index] > 0 else -self.positions[index]
            eased.append(clamp(last[index], max(0.0, 1 - outward)))
        return eased

    def _rescale(self, load: float) -> None:
        if load > 1 or self.scale < 1:
            self.scale += min(self._recovery, (1 - min(2.0, load)) / 4 * self.scale)
            self.scale = min(1.0, max(_MIN_SCALE, self.scale))


def _largest(values: Sequence[float]) -> float:
    """The largest magnitude. For so few values, this is twice as fast as `max`."""
    largest = 0.0
    for value in values:
        if abs(value) > largest:
            largest = abs(value)
    return largest
