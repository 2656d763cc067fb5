"""The last limiter before another maker's controller, which follows any step at full power."""

from collections.abc import Sequence
from math import dist

from seatloop.profile import Profile

_SAVED_FRAMES = 2  # one is for a frame that comes early, since a computer's timing is rough
_BEHIND_FRAMES = 3
_ARRIVED = 1e-6


class Glide:
    """Positions that never move faster than the speed limits, by the frame or by the clock."""

    def __init__(self, profile: Profile, frame_s: float) -> None:
        self.positions = profile.park_positions
        self.is_behind = False
        """Whether the last step fell well short of its goal."""
        self._groups = [(limit.members, limit.speed / limit.travel) for limit in profile.limits]
        self._frame_s, self._ramp_s = frame_s, profile.safety.ramp_s
        self._offsets: list[float] | None = None
        self._eased_s = self._stepped_s = 0.0
        self._saved_s = [0.0] * len(self._groups)

    def ease(self) -> None:
        """The next goal may be far away, so close that distance over a whole ramp."""
        self._offsets = None

    def hurry(self) -> None:
        """End any easing, and go to the goal at the speed limit."""
        self._offsets = [0.0] * len(self.positions)

    def is_at(self, goals: Sequence[float]) -> bool:
        return dist(self.positions, goals) < _ARRIVED

    def step(self, goals: Sequence[float], now_s: float) -> None:
        passed_s, self._stepped_s = now_s - self._stepped_s, now_s
        positions = self.positions = list(self.positions)
        if self._offsets is None:
            self._offsets = [at - goal for at, goal in zip(positions, goals, strict=True)]
            # No time is saved over a gap, as a target that was read back may be 2 counts out.
            self._eased_s, self._saved_s = 0.0, [0.0] * len(self._groups)
            passed_s = min(passed_s, self._frame_s)
        self._eased_s += self._frame_s
        left = _left_after(self._eased_s / self._ramp_s)
        steps = []
        for at, goal, offset in zip(positions, goals, self._offsets, strict=True):
            end = max(1.0, abs(at))  # it may have been found outside the travel
            steps.append(max(-end, min(end, goal + left * offset)) - at)
        for group, (members, speed) in enumerate(self._groups):
            saved_s = min(self._saved_s[group] + passed_s, _SAVED_FRAMES * self._frame_s)
            needed_s = max(abs(steps[index]) for index in members) / speed
            spent_s = min(needed_s, saved_s, self._frame_s)
            self._saved_s[group] = saved_s - spent_s
            for index in members:  # one factor for all, so that the platform keeps its shape
                positions[index] += steps[index] * (spent_s / needed_s if needed_s else 0)
        members, speed = self._groups[0]
        short = max(abs(goals[index] - positions[index]) for index in members)
        self.is_behind = short > _BEHIND_FRAMES * self._frame_s * speed


def _left_after(share: float) -> float:
    """A smoothstep from 1 down to 0, as `share` goes from 0 to 1."""
    return 1 - share * share * (3 - 2 * share) if share < 1 else 0.0
