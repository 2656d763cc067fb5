"""Travel, speed and acceleration limits, on positions that run from -1 to 1."""

from collections.abc import Sequence
from math import sqrt
from typing import NamedTuple

from seatloop.profile import Profile
from seatloop.reference.motion import clamp

_MIN_SCALE = 1 / 16
_CLOSING_SHARE = 1 / 4  # of the following error, in one tick
_AT_THE_END = 0.995  # a scaled-down pose settles just inside the travel


class _Group(NamedTuple):
    first: int
    end: int
    max_step: float
    max_change: float


class Limiter:
    def __init__(self, profile: Profile, positions: Sequence[float]) -> None:
        self.is_at_travel_limit = self.is_at_speed_limit = False
        tick_s = 1 / profile.board.rate_hz
        self._groups = [
            _Group(at.start, at.stop, speed / travel * tick_s, (most or 0) / travel * tick_s**2)
            for _, at, travel, speed, most in profile.limits
        ]
        self._park = profile.park_positions
        self._recovery = 1 / (profile.rig.recovery_s * profile.board.rate_hz)
        self.rest(positions)

    def rest(self, positions: Sequence[float]) -> None:
        self.positions, self._parked = list(positions), list(positions)
        self._steps, self._last_steps = [0.0] * len(positions), [0.0] * len(positions)
        self.scale = 1.0
        """The factor that scales the whole pose on the next tick."""

    def move(self, targets: Sequence[float], strain: float, offset: float, parking: float) -> None:
        """Every limit scales all of a group by one factor, so the platform keeps its shape.

        `offset` is the remaining weight of the position at arming, which may be outside the travel.
        `parking` is the progress towards the park position.
        """
        self.is_at_travel_limit, self.is_at_speed_limit = strain > _AT_THE_END, False
        positions, steps, parked = self.positions, self._steps, self._parked
        for group in self._groups:
            members, largest, furthest = range(group.first, group.end), 0.0, 0.0
            for index in members:
                steps[index] = targets[index] + parking * self._park[index]
                if offset:
                    steps[index] += offset * clamp(parked[index], 1.0)
                if abs(steps[index]) > largest:
                    largest = abs(steps[index])
            self.is_at_travel_limit |= largest > _AT_THE_END
            if not group.first:
                self._rescale(strain if strain > largest else largest)
            fit = largest if largest > 1 else 1.0
            for index in members:
                steps[index] = steps[index] / fit - positions[index]
                if offset:
                    steps[index] += offset * (parked[index] - clamp(parked[index], 1.0))
                if abs(steps[index]) > furthest:
                    furthest = abs(steps[index])
            # Approach slowly enough to stop at the target with half the acceleration limit.
            allowed = group.max_step
            if group.max_change:
                allowed = min(allowed, sqrt(furthest * group.max_change), _CLOSING_SHARE * furthest)
            if furthest > allowed:
                self.is_at_speed_limit |= allowed == group.max_step
                for index in members:
                    steps[index] *= allowed / furthest
            if group.max_change:
                self._ease(group)
            for index in members:
                positions[index] += steps[index]

    def _ease(self, group: _Group) -> None:
        """Keep each step within `max_change` of the last, and never coast past the travel."""
        steps, last, haste = self._steps, self._last_steps, 1.0
        for index in range(group.first, group.end):
            haste = max(haste, abs(steps[index] - last[index]) / group.max_change)
        for index in range(group.first, group.end):
            last[index] += (steps[index] - last[index]) / haste
            outward = self.positions[index] if last[index] > 0 else -self.positions[index]
            steps[index] = clamp(last[index], max(0.0, 1 - outward))

    def _rescale(self, load: float) -> None:
        if load > 1 or self.scale < 1:
            self.scale += min(self._recovery, (1 - min(2.0, load)) / 4 * self.scale)
            self.scale = min(1.0, max(_MIN_SCALE, self.scale))
