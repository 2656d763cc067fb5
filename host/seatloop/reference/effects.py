"""The board's part in road effects: it smooths what the host sends, and mutes it in a crash."""

from collections.abc import Sequence
from math import expm1, tau

from seatloop.profile import Profile
from seatloop.reference.cueing import Pose


class EffectsStage:
    def __init__(self, profile: Profile) -> None:
        self._weight = -expm1(-tau * profile.effects_band_hz / profile.board.rate_hz)
        self._unit_mm = profile.rig.unit_mm
        self._is_fresh = False
        self._felt, self._wanted, self._smoothed = [0.0] * 3, [0.0] * 3, [0.0] * 3

    def feel(self, effects: Sequence[float]) -> None:
        for axis, part in enumerate(effects):
            self._felt[axis], self._is_fresh = part, True

    def add_to(self, pose: Pose, level: float) -> Pose:
        """Add one tick's effects to the pose. `level` is the crash softening's gain."""
        for axis in range(3):
            if self._is_fresh:
                self._wanted[axis] = level * self._felt[axis]
            self._smoothed[axis] += self._weight * (self._wanted[axis] - self._smoothed[axis])
        self._is_fresh = False
        (x, y, z, roll, pitch, yaw), (heave, rolled, pitched) = pose, self._smoothed
        return x, y, z + heave * self._unit_mm, roll + rolled, pitch + pitched, yaw
