"""Takes a gyroscope's own errors out of its rates, by what the actuators say in the long run."""

from math import radians

import numpy as np

from seatloop.rig.mechanics import ROW_HZ
from seatloop.system.envelope import Array

_MOST_GAIN_ERROR = 0.04  # the datasheets allow 3 %, so any more is the rig's doing
_SMOOTHING_S, _MEMORY_S, _OFFSET_S = 0.1, 20.0, 5.0
_LEAST_POWER = radians(0.1) ** 2


class Trim:
    """Arrays are the rates of roll, pitch and yaw, a row of the mechanics at a time."""

    def __init__(self, has_pots: bool) -> None:
        # With no pots the rig's motion is a model's, whose error would be taken for the gain's.
        self._most_error = _MOST_GAIN_ERROR * has_pots
        self._smoothed, self._powers = np.zeros((2, 3)), np.zeros((2, 3))
        self._gains, self._offsets = np.ones(3), np.zeros(3)

    def applied(self, felt: Array) -> Array:
        return (felt - self._offsets) / self._gains

    def learn(self, felt: Array, known: Array) -> None:
        """The gain goes by their powers, which a lag between the two doesn't change."""
        self._offsets += (self.applied(felt) - known) / (ROW_HZ * _OFFSET_S)
        self._smoothed += (np.array([felt, known]) - self._smoothed) / (ROW_HZ * _SMOOTHING_S)
        self._powers += (self._smoothed**2 - self._powers) / (ROW_HZ * _MEMORY_S)
        felt_power, known_power = self._powers + _LEAST_POWER
        self._gains = np.sqrt(felt_power / known_power).clip(
            1 - self._most_error, 1 + self._most_error
        )
