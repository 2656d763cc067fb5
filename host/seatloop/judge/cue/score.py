"""The score: how like the car's motion the seat's feels.

A motion has one row for each instant: three forces in m/s^2, and three rates in rad/s.
"""

from math import sin

import numpy as np

from seatloop.envelope import Array
from seatloop.physics.perception import CANAL, OTOLITH, Factors, Sense
from seatloop.physics.reach import reach_of
from seatloop.profile.geometry import Rig

_FULL_TILT_G = 1.5  # the force for which a perfect cue uses all of the rig's tilt
RATE_WEIGHT_M = 0.5  # makes a rate about as noticeable as a force of that size
_DRIFT = (20.0, 0.0, 20.0)  # a slow high-pass, since an IMU's offset is not felt

FORCE_SENSE: Factors = (*OTOLITH, _DRIFT)
RATE_SENSE: Factors = (*CANAL, (0, RATE_WEIGHT_M, 0.016))


def share_of(rig: Rig) -> float:
    """Of the car's motion, what a perfect cue has. Only the rig's shape and travel count."""
    return sin(min(reach_of(rig)[3:5])) / _FULL_TILT_G


def score_of(both: float, car: float, seat: float) -> float:
    """From the sums of car x seat, car squared and seat squared."""
    return float(200 * both / (car + seat))


class Feeling:
    """Takes several motions side by side, and gives each as it is felt."""

    def __init__(self, rate_hz: float) -> None:
        self._forces, self._rates = Sense(FORCE_SENSE, rate_hz), Sense(RATE_SENSE, rate_hz)

    def __call__(self, *motions: Array) -> list[Array]:
        forces = self._forces(np.hstack([motion[:, :3] for motion in motions]))
        rates = self._rates(np.hstack([motion[:, 3:] for motion in motions]))
        pairs = zip(np.hsplit(forces, len(motions)), np.hsplit(rates, len(motions)), strict=True)
        return [np.hstack(pair) for pair in pairs]


class Tally:
    """Of felt motions, the car's already scaled by the share."""

    def __init__(self) -> None:
        self._sums = np.zeros((3, 6))

    def add(self, car: Array, seat: Array) -> None:
        self._sums += np.sum([car * seat, car**2, seat**2], axis=1)

    def score(self, axis: int | None = None) -> float | None:
        """None if the car didn't move that way."""
        sums = self._sums.sum(axis=1) if axis is None else self._sums[:, axis]
        return round(score_of(*sums), 1) + 0.0 if sums[1] > 1e-9 else None
