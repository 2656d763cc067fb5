"""How a phone or an IMU lay in the car, from gravity and the motion."""

from collections.abc import Iterable
from itertools import islice, takewhile
from math import acos, degrees, hypot
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from seatloop.rotations import IDENTITY, Matrix, across, cross, dot, unit
from seatloop.samples import GRAVITY_MPS2, ImuSample, Vector

_BLOCK_S = 0.25
_LONGEST_S, _MOST_SAMPLES = 300, 300_000
_FEWEST_BLOCKS = 4
_CALM_SHARE = 0.01  # a push of 0.14 g adds this much to the size of gravity
_LEVEL_DEG, _STEEP_DEG, _STRAIGHT_DEG, _LOOSE_DEG = 10, 35, 20, 25
_TURNING_RADPS, _STRAIGHT_RADPS = 0.08, 0.02
_PUSH_MPS2 = 0.15 * GRAVITY_MPS2
_CLEAR_CORRELATION = 0.7

Rows = NDArray[np.float64]


class Mounting(NamedTuple):
    to_car: Matrix = IDENTITY
    """Its rows are the car's forward, left and up, in the sensor's axes."""
    tilt_deg: float = 0.0
    is_from_corners: bool = False
    """Whether forward was found from the motion. Otherwise it is a guess."""
    doubt: str | None = None


class Survey:
    """The start of a log, as means over quarters of a second."""

    def __init__(self, samples: Iterable[ImuSample]) -> None:
        early = takewhile(lambda sample: sample.time_s < _LONGEST_S, islice(samples, _MOST_SAMPLES))
        rows = np.fromiter(
            ((s.time_s, *s.specific_force_mps2, *s.rates_radps) for s in early),
            np.dtype((float, 7)),
        ).clip(-1e9, 1e9)
        self.times_s: list[float] = rows[:, 0].tolist()
        _, starts, counts = np.unique(rows[:, 0] // _BLOCK_S, return_index=True, return_counts=True)
        means = np.add.reduceat(rows, starts) / counts[:, None] if len(rows) else rows
        self._forces, self._rates = means[:, 1:4], means[:, 4:]
        sizes = np.linalg.norm(self._forces, axis=1)
        self.is_long_enough = len(sizes) >= _FEWEST_BLOCKS
        self.rest_size = float(np.quantile(sizes, 0.1, method="lower")) if len(sizes) else 0.0
        """What it reads at its calmest. Driving can only add to gravity, being at right angles."""
        self._calm = self._forces[abs(sizes - self.rest_size) <= _CALM_SHARE * self.rest_size]

    @property
    def gravity_mps2(self) -> Vector:
        return _vector(np.median(self._calm, axis=0))

    def mounting(self) -> Mounting:
        gravity = self.gravity_mps2
        if not 0.85 < hypot(*gravity) / GRAVITY_MPS2 < 1.15:
            return Mounting()
        up = unit(gravity)
        tilt_deg = _angle_deg(up, (0, 0, 1))
        strays = self._calm @ up < self.rest_size * np.cos(np.radians(_LOOSE_DEG))
        if strays.mean() > 0.25:
            return Mounting(doubt="it turned over during the log, so it was not fixed to a car")
        if tilt_deg < _LEVEL_DEG:
            up, tilt_deg = (0.0, 0.0, 1.0), 0.0
        # A phone that stands up has its screen to the driver.
        is_standing = _STEEP_DEG < tilt_deg < 180 - _STEEP_DEG
        forward = unit(across((0, 0, -1) if is_standing else (1, 0, 0), up))
        pushes = self._forces - gravity
        pushes -= np.outer(pushes @ up, up)
        turning_radps = self._rates @ up
        left, doubt = _left_in_corners(pushes, turning_radps), None
        if left is None and _slides_sideways(pushes, turning_radps, cross(up, forward)):
            doubt = "it is pushed sideways while it doesn't turn, so it may not have faced forward"
        if left and _angle_deg(left, cross(up, forward)) > _STRAIGHT_DEG:
            forward = cross(left, up)
        return Mounting((forward, cross(up, forward), up), tilt_deg, left is not None, doubt)


def _left_in_corners(pushes: Rows, turning_radps: Rows) -> Vector | None:
    """A car that turns left is pushed to its left."""
    is_corner = (abs(turning_radps) > _TURNING_RADPS) & _is_push(pushes)
    if is_corner.sum() < _FEWEST_BLOCKS:
        return None
    leftward = pushes[is_corner] * np.sign(turning_radps[is_corner])[:, None]
    mean = leftward.mean(axis=0)
    agreement = np.linalg.norm(mean) / np.linalg.norm(leftward, axis=1).mean()
    return unit(_vector(mean)) if agreement > _CLEAR_CORRELATION else None


def _slides_sideways(pushes: Rows, turning_radps: Rows, left: Vector) -> bool:
    if not turning_radps.any():  # there is no gyroscope
        return False
    straight = pushes[(abs(turning_radps) < _STRAIGHT_RADPS) & _is_push(pushes)]
    is_sideways = abs(straight @ left) > np.sin(np.radians(_STRAIGHT_DEG)) * np.linalg.norm(
        straight, axis=1
    )
    return bool(is_sideways.sum() >= max(_FEWEST_BLOCKS, len(straight) / 2))


def _is_push(pushes: Rows) -> NDArray[np.bool_]:
    return np.asarray(np.linalg.norm(pushes, axis=1) > _PUSH_MPS2)


def _angle_deg(a: Vector, b: Vector) -> float:
    return degrees(acos(max(-1.0, min(1.0, dot(a, b)))))


def _vector(values: Rows) -> Vector:
    x, y, z = values.tolist()
    return (x, y, z)
