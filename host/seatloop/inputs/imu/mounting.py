"""How a phone or an IMU lay in the car, from gravity and the motion."""

from math import acos, degrees, hypot
from typing import NamedTuple

import numpy as np

from seatloop.inputs.imu.survey import FEWEST_BLOCKS, TURNING_RADPS, Flags, Rows, Survey, as_vector
from seatloop.rotations import IDENTITY, Matrix, across, cross, dot, unit
from seatloop.samples import GRAVITY_MPS2, Vector

_LEVEL_DEG, _EXACTLY_LEVEL_DEG, _STEEP_DEG, _STRAIGHT_DEG = 10, 0.5, 35, 20
_STRAIGHT_RADPS = 0.02
_PUSH_MPS2 = 0.15 * GRAVITY_MPS2
_CLEAR_CORRELATION = 0.7


class Mounting(NamedTuple):
    to_car: Matrix = IDENTITY
    """Its rows are the car's forward, left and up, in the sensor's axes."""
    tilt_deg: float = 0.0
    is_from_corners: bool = False
    """Whether forward was found from the motion. Otherwise it is a guess."""
    doubt: str | None = None


def mounting_of(survey: Survey) -> Mounting:
    gravity = survey.gravity_mps2
    if survey.was_handled or not 0.7 < hypot(*gravity) / GRAVITY_MPS2 < 1.4:
        return Mounting()
    up = unit(gravity)
    tilt_deg = _angle_deg(up, (0, 0, 1))
    # With a gyroscope the board finds a small tilt for itself, and with no rest none can be seen.
    is_fine = survey.resting_mps2 and not survey.has_gyroscope
    if tilt_deg < (_EXACTLY_LEVEL_DEG if is_fine else _LEVEL_DEG):
        up, tilt_deg = (0.0, 0.0, 1.0), 0.0
    # A phone that stands up has its screen to the driver.
    is_standing = _STEEP_DEG < tilt_deg < 180 - _STEEP_DEG
    forward = unit(across((0, 0, -1) if is_standing else (1, 0, 0), up))
    pushes = survey.forces - gravity
    pushes -= np.outer(pushes @ up, up)
    turning_radps = survey.rates @ up
    left, doubt = _left_in_corners(pushes, turning_radps), None
    if left is None and _slides_sideways(pushes, turning_radps, cross(up, forward)):
        doubt = "it is pushed sideways while it doesn't turn, so it may not have faced forward"
    if left and _angle_deg(left, cross(up, forward)) > _STRAIGHT_DEG:
        forward = cross(left, up)
    return Mounting((forward, cross(up, forward), up), tilt_deg, left is not None, doubt)


def _left_in_corners(pushes: Rows, turning_radps: Rows) -> Vector | None:
    """A car that turns left is pushed to its left."""
    is_corner = (abs(turning_radps) > TURNING_RADPS) & _is_push(pushes)
    if is_corner.sum() < FEWEST_BLOCKS:
        return None
    leftward = pushes[is_corner] * np.sign(turning_radps[is_corner])[:, None]
    mean = leftward.mean(axis=0)
    agreement = np.linalg.norm(mean) / np.linalg.norm(leftward, axis=1).mean()
    return unit(as_vector(mean)) if agreement > _CLEAR_CORRELATION else None


def _slides_sideways(pushes: Rows, turning_radps: Rows, left: Vector) -> bool:
    if not turning_radps.any():  # there is no gyroscope
        return False
    sideways = pushes @ left
    if sideways @ turning_radps > np.linalg.norm(sideways) * np.linalg.norm(turning_radps) / 2:
        return False  # it does lean on its corners, as a rally car does between its slides
    straight = pushes[(abs(turning_radps) < _STRAIGHT_RADPS) & _is_push(pushes)]
    is_sideways = abs(straight @ left) > np.sin(np.radians(_STRAIGHT_DEG)) * np.linalg.norm(
        straight, axis=1
    )
    return bool(is_sideways.sum() >= max(FEWEST_BLOCKS, len(straight) / 2))


def _is_push(pushes: Rows) -> Flags:
    return np.asarray(np.linalg.norm(pushes, axis=1) > _PUSH_MPS2)


def _angle_deg(a: Vector, b: Vector) -> float:
    return degrees(acos(max(-1.0, min(1.0, dot(a, b)))))
