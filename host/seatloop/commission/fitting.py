"""An accelerometer's offsets and gains from poses at rest, where it must read 1 g."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import atan2, degrees

import numpy as np

from seatloop.commission.bench import Array
from seatloop.errors import InputError
from seatloop.inputs.imu.survey import as_vector
from seatloop.rotations import Matrix
from seatloop.samples import Vector
from seatloop.ticks.calibration import Calibration

MIN_POSES = 6

# Noise is under 5 mg on every supported chip, and a hand's tremor is well over these.
_MAX_SHAKE_G = 0.015
_MAX_CREEP_G = 0.008
_MAX_WOBBLE_RADPS = 0.02
_MAX_DILUTION = 4.0  # the most that the fit may amplify a pose's error
_MAX_MISFIT = 0.01
# About twice the worst that the datasheets allow.
_MAX_OFFSET_G = 0.3
_MAX_GAIN_ERROR = 0.1


@dataclass(frozen=True)
class Fit:
    """The model for each axis: reading = true value * gain + offset."""

    offset_g: Vector
    gain: Vector
    rest_g: tuple[float, ...]
    """What each pose reads once corrected."""

    @property
    def misfit(self) -> float:
        return max(abs(rest_g - 1) for rest_g in self.rest_g)

    def corrected(self, reading_g: Array) -> Array:
        return np.asarray((reading_g[:3] - self.offset_g) / self.gain)

    def calibration(self, mounting: Matrix, gyroscope_offset_radps: Vector) -> Calibration:
        """`gyroscope_offset_radps` is in the board's frame."""
        matrix = np.array(mounting) / self.gain
        offset_g = as_vector(matrix @ self.offset_g)
        return Calibration(_as_matrix(matrix), mounting, offset_g, gyroscope_offset_radps)


def is_still(readings: Array) -> bool:
    """Whether the IMU was still. Rows hold acceleration in g, then optionally rates in rad/s."""
    first, second = (half[:, :3].mean(axis=0) for half in np.array_split(readings, 2))
    spread = readings.std(axis=0)
    return bool(
        spread[:3].max() < _MAX_SHAKE_G
        and np.abs(second - first).max() < _MAX_CREEP_G
        and spread[3:].max(initial=0) < _MAX_WOBBLE_RADPS
    )


def fit_poses(poses: Sequence[Array]) -> Fit:
    """Fit to each pose's mean reading in g. The poses needn't be exact."""
    from scipy.optimize import least_squares  # late, since it is slow to import

    if len(poses) < MIN_POSES:
        raise InputError(
            f"There are {len(poses)} poses at rest, and the fit needs {MIN_POSES}. Rest the IMU on "
            "each of its six sides and on two corners, for a few seconds each."
        )
    readings = np.array(poses)[:, :3]
    _require_spread(readings)

    def misfits(values: Array) -> Array:
        return np.asarray(np.linalg.norm((readings - values[:3]) / values[3:], axis=1) - 1)

    best = least_squares(misfits, [0, 0, 0, 1, 1, 1], method="lm")
    fit = Fit(as_vector(best.x[:3]), as_vector(best.x[3:]), tuple((1 + best.fun).tolist()))
    _require_sense(fit)
    return fit


def find_mounting(up: Array, forward: Array, left: Array) -> Matrix:
    """The mounting matrix, from a corrected reading with each axis up. Only `up` must be exact."""
    from scipy.spatial.transform import Rotation

    apart_deg = degrees(atan2(np.linalg.norm(np.cross(forward, up)), forward @ up))
    if not 45 < apart_deg < 135:
        raise InputError(
            f"The pose with the front up is {apart_deg:.0f} degrees from the level one, and should "
            "be near 90. Calibrate again, with the edge that will face forward pointing up."
        )
    turn = Rotation.align_vectors([(0, 0, 1), (1, 0, 0)], [up, forward], [np.inf, 1])[0]
    if turn.apply(left)[1] < 0.7:
        raise InputError(
            "The poses disagree about which edge is the front and which the left. Mark them on "
            "the IMU, as seen by someone in the seat, and calibrate again."
        )
    return _as_matrix(turn.as_matrix())


def _as_matrix(rows: Array) -> Matrix:
    return (as_vector(rows[0]), as_vector(rows[1]), as_vector(rows[2]))


def _require_spread(readings: Array) -> None:
    ups = readings / np.maximum(np.linalg.norm(readings, axis=1), 1e-9)[:, None]
    slopes = np.hstack([ups, ups**2])
    variances = np.diag(np.linalg.inv(slopes.T @ slopes + 1e-9 * np.eye(6)))
    if variances.max() > _MAX_DILUTION**2:
        axis = "xyz"[variances.argmax() % 3]
        raise InputError(
            f"These poses don't determine the fit: they can't tell the offset of the chip's {axis} "
            f"axis from its gain. Include one with {axis} pointing up, and one with it down."
        )


def _require_sense(fit: Fit) -> None:
    if not fit.misfit <= _MAX_MISFIT:
        raise InputError(
            f"No offsets and gains fit these poses: one still reads {100 * fit.misfit:.1f} % from "
            f"1 g, and the limit is {100 * _MAX_MISFIT:g} %. Calibrate again on a steady table."
        )
    for axis, offset_g, gain in zip("xyz", fit.offset_g, fit.gain, strict=True):
        if abs(offset_g) > _MAX_OFFSET_G or abs(gain - 1) > _MAX_GAIN_ERROR:
            raise InputError(
                f"The {axis} axis has an offset of {1000 * offset_g:+.0f} mg and a gain of "
                f"{gain:.2f}. A sound chip is within {1000 * _MAX_OFFSET_G:.0f} mg and "
                f"{100 * _MAX_GAIN_ERROR:.0f} %, so try another."
            )
