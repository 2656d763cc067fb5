"""The board's part in road effects: it smooths what the host sends, and mutes it in a crash."""

from collections.abc import Sequence
from math import expm1, tau

from seatloop.profile import Profile
from seatloop.reference.cueing import Pose


class EffectsStage:
    def __init__(self, profile: Profile) -> None:
        self._weight = -expm1(-tau * profile.effects_band_hz / profile.board.rate_hz)
        self._unit_mm = profile.rig.unit_mm
        self._fresh: Sequence[float] = ()
        self._wanted, self._smoothed = [0.0] * 3, [0.0] * 3

    def feel(self, effects: Sequence[float]) -> None:
        self._fresh = effects

    def add_to(self, pose: Pose, level: float) -> Pose:
        """Add one tick's effects to the pose. `level` is the crash softening's gain."""
        if self._fresh:
            self._wanted, self._fresh = [level * part for part in self._fresh], ()
        heave, roll, pitch = self._smoothed = [
            now + self._weight * (wanted - now)
            for now, wanted in zip(self._smoothed, self._wanted, strict=True)
        ]
        return *pose[:2], pose[2] + heave * self._unit_mm, pose[3] + roll, pose[4] + pitch, pose[5]
