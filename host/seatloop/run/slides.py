"""What an IMU on the rig feels of its slides, which the cue's score leaves out.

A slide shows the car's slip, and not the force that the score is about.
"""

from collections.abc import Sequence
from math import expm1

import numpy as np

from seatloop.profile import Profile
from seatloop.rig.mechanics import ROW_HZ
from seatloop.system.envelope import Array

_LEVEL = (0.0,) * 6


class Slides:
    def __init__(self, profile: Profile, sensor_age_s: float) -> None:
        self._profile, self._travels = profile, np.array(profile.travels)
        plant, half_row_s = profile.plant, 0.5 / ROW_HZ  # by which these filters are early
        waits_s = 1 / profile.board.rate_hz + plant.delay_s  # a tick's move takes until the next
        lags_s = (plant.lag_s - plant.inertia_s, plant.inertia_s, waits_s, sensor_age_s)
        self._weights = [-expm1(-1 / ROW_HZ / (max(0, at) + half_row_s)) for at in lags_s]
        self._stages: list[Array] = []

    def follow(self, setpoints: Sequence[float]) -> tuple[float, float, float]:
        """A row of surge and sway in millimetres, and yaw, as late as the IMU has them."""
        given = np.array(setpoints)
        self._stages = self._stages or [given.copy() for _ in self._weights]
        for stage, weight in zip(self._stages, self._weights, strict=True):
            stage += weight * (given - stage)
            given = stage
        x, y, _, _, _, yaw = self._profile.on_slides(_LEVEL, (given * self._travels).tolist())
        return x, y, yaw


def felt_of(slid: Array) -> Array:
    """The specific force and the rates, for rows that `follow` gave."""
    felt = np.zeros((len(slid), 6))
    felt[1:-1, :2] = np.diff(slid[:, :2], 2, axis=0) * ROW_HZ**2 / 1000
    felt[:, 5] = np.gradient(slid[:, 2]) * ROW_HZ
    return felt
