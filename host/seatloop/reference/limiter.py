"""Travel and speed limits, on positions that run from -1 to 1."""

from collections.abc import Sequence

from seatloop.profile import Profile

_MIN_SCALE = 1 / 16


class Limiter:
    def __init__(self, profile: Profile, positions: Sequence[float]) -> None:
        self.positions = list(positions)
        self.parked = list(positions)
        self.scale = 1.0
        """Of the whole pose, on the next tick."""
        self._max_step = profile.rig.speed_limit / profile.rig.travel / profile.board.rate_hz
        self._recovery = 1 / (profile.rig.recovery_s * profile.board.rate_hz)

    def rest(self, positions: Sequence[float]) -> None:
        self.positions = self.parked = list(positions)
        self.scale = 1.0

    def move(self, targets: Sequence[float], strain: float) -> None:
        """Every limit scales all actuators by one factor, so the platform keeps its shape."""
        largest = max(map(abs, targets))
        load = min(2.0, max(largest, strain))
        self.scale += min(self._recovery, (1 - load) / 4 * self.scale)
        self.scale = min(1.0, max(_MIN_SCALE, self.scale))

        fit = max(1.0, largest)
        steps = [target / fit - now for target, now in zip(targets, self.positions, strict=True)]
        haste = max(1.0, max(map(abs, steps)) / self._max_step)
        self.positions = [
            now + step / haste for now, step in zip(self.positions, steps, strict=True)
        ]
