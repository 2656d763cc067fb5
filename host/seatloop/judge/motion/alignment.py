"""How an uncalibrated IMU sits on the rig, learnt from gravity and from motion that was sound."""

from math import cos, radians

import numpy as np

from seatloop.judge.motion.slopes import Array

# An accelerometer's offsets can fake a smaller tilt. A larger one leaves "forward" in doubt.
_LEVELLED_COSINES = (cos(radians(60)), cos(radians(8)))
_GRAVITY_WEIGHT, _SQUARE_WEIGHT = 1e-2, 1e-4  # in square degrees of motion
_KEPT = 0.95  # of the evidence, at each lesson, so that an IMU that has been knocked is relearnt


class Alignment:
    def __init__(self) -> None:
        self.rotation = np.eye(3)
        """From the IMU's axes to the rig's."""
        self.gain = 1.0
        """The rig's turn for each degree that is commanded."""
        self._prior = _SQUARE_WEIGHT * np.eye(3)
        self._products = np.zeros((3, 3))
        self._power = 0.0

    def level(self, force: Array, up: Array) -> None:
        """Take what the IMU reads at rest, and which way is up in the rig's axes."""
        felt_up = force / (np.linalg.norm(force) or 1)
        if not self._power and _LEVELLED_COSINES[0] < felt_up @ up < _LEVELLED_COSINES[1]:
            self._prior = _SQUARE_WEIGHT * np.eye(3) + _GRAVITY_WEIGHT * np.outer(up, felt_up)
            self._solve()

    def learn(self, asked_deg: Array, turned_deg: Array) -> None:
        """Take rows of turns that agree, both in the rig's axes as they are now known."""
        count = len(asked_deg)
        self._products = _KEPT * self._products + asked_deg.T @ turned_deg @ self.rotation / count
        self._power = _KEPT * self._power + float((asked_deg**2).sum()) / count
        self._solve()
        self.gain = float((self.rotation * self._products).sum()) / self._power

    def _solve(self) -> None:
        """Wahba's problem, by singular values."""
        left, _, right = np.linalg.svd(self._products + self._prior)
        self.rotation = left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right
