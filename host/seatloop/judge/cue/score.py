"""The score: how closely the seat's felt motion matches the car's.

A motion has one row for each instant: three forces in m/s^2, and three rates in rad/s.
"""

from math import sin

import numpy as np

from seatloop.judge.cue.perception import CANAL, OTOLITH, Factors, Sense
from seatloop.profile.geometry import Rig
from seatloop.rig.reach import reach_of
from seatloop.system.envelope import Array

_FULL_TILT_G = 1.5  # the force for which a perfect cue uses all of the rig's tilt
RATE_WEIGHT_M = 0.5  # scales a rate to a force that is about as noticeable
_DRIFT = (20.0, 0.0, 20.0)  # a slow high-pass, since an IMU's offset is not felt

FORCE_SENSE: Factors = (*OTOLITH, _DRIFT)
RATE_SENSE: Factors = (*CANAL, (0, RATE_WEIGHT_M, 0.016))


def share_of(rig: Rig) -> float:
    """The fraction of the car's motion in a perfect cue. It depends only on the rig's reach."""
    return sin(min(reach_of(rig)[3:5])) / _FULL_TILT_G


def score_of(both: float, car: float, seat: float) -> float:
    """From the sums of car x seat, car squared and seat squared."""
    return float(200 * both / (car + seat))


class Feeling:
    """Filters several motions at once through the model of the inner ear."""

    def __init__(self, rate_hz: float) -> None:
        self._forces, self._rates = Sense(FORCE_SENSE, rate_hz), Sense(RATE_SENSE, rate_hz)

    def __call__(self, *motions: Array) -> list[Array]:
        forces = self._forces(np.hstack([motion[:, :3] for motion in motions]))
        rates = self._rates(np.hstack([motion[:, 3:] for motion in motions]))
        pairs = zip(np.hsplit(forces, len(motions)), np.hsplit(rates, len(motions)), strict=True)
        return [np.hstack(pair) for pair in pairs]


class Tally:
    """Accumulates the score's sums from felt motions. The car's must be scaled by `share_of`."""

    def __init__(self) -> None:
        self._sums = np.zeros((3, 6))

    def add(self, car: Array, seat: Array) -> None:
        self._sums += np.sum([car * seat, car**2, seat**2], axis=1)

    def score(self, axis: int | None = None) -> float | None:
        """The score of one axis, or of all. None if the car didn't move on it."""
        sums = self._sums.sum(axis=1) if axis is None else self._sums[:, axis]
        return round(score_of(*sums), 1) + 0.0 if sums[1] > 1e-9 else None
