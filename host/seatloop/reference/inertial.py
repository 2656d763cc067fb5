"""From an IMU's counts to which way is up, and to acceleration without gravity."""

from collections.abc import Sequence
from math import hypot

from seatloop.calibration import Calibration, ImuScales
from seatloop.profile.hardware import ImuSettings
from seatloop.reference.arbiter import Arbiter, Decision
from seatloop.reference.motion import Acceleration, clamp
from seatloop.rotations import Matrix, added, cross, dot
from seatloop.samples import GRAVITY_MPS2, Vector

_CLIPPING_COUNTS = 32760
_STILL_COUNTS = ((3, 16), (4, 16), (5, 16), (0, 128), (1, 128), (2, 128))  # axis, tolerance
_MAX_DRIFT_RADPS = 0.1
_MAX_CORRECTION_RADPS = 1 / 1024
_MAX_FORCE_MPS2 = 8 * GRAVITY_MPS2
_MIN_GRAVITY_MPS2 = GRAVITY_MPS2 / 4


class TiltFilter:
    """A Butterworth low-pass of specific force, in a frame stabilised by the gyroscope."""

    def __init__(self, time_constant_s: float = 3.0) -> None:
        self.up: Vector = (0.0, 0.0, 0.0)
        """A unit vector in the sensor's frame, once there has been a reading."""
        self._time_constant_s = time_constant_s
        self._gravity: Vector | None = None
        self._trend: Vector = (0.0, 0.0, 0.0)

    def restart(self) -> None:
        """Reinitialise the gravity estimate from the next reading."""
        self._gravity = None

    def update(self, force_mps2: Vector, rates_radps: Vector, interval_s: float) -> None:
        x, y, z = force_mps2
        x, y, z = clamp(x, _MAX_FORCE_MPS2), clamp(y, _MAX_FORCE_MPS2), clamp(z, _MAX_FORCE_MPS2)
        if self._gravity is None:
            self._gravity, self._trend = (x, y, z), (0.0, 0.0, 0.0)
        else:
            gx, gy, gz = _seen_after_turning(self._gravity, rates_radps, interval_s)
            tx, ty, tz = _seen_after_turning(self._trend, rates_radps, interval_s)
            weight = interval_s / self._time_constant_s
            tx += 2 * weight * (x - gx - tx)
            ty += 2 * weight * (y - gy - ty)
            tz += 2 * weight * (z - gz - tz)
            self._trend = (tx, ty, tz)
            self._gravity = (gx + weight * tx, gy + weight * ty, gz + weight * tz)
        x, y, z = self._gravity
        size = max(hypot(x, y, z), _MIN_GRAVITY_MPS2)
        self.up = (x / size, y / size, z / size)


class Inertial:
    def __init__(
        self,
        settings: ImuSettings,
        calibration: Calibration,
        scales: ImuScales,
        rate_hz: int,
        arbiter: Arbiter,
    ) -> None:
        self.up: Vector = (0.0, 0.0, 0.0)
        """The up vector, advanced to make up for the sensor's delay."""
        self.force_mps2: Vector = (0.0, 0.0, 0.0)
        self.rates_radps: Vector = (0.0, 0.0, 0.0)
        offsets_mps2 = [offset_g * GRAVITY_MPS2 for offset_g in calibration.accelerometer_offset_g]
        self._to_force = _map_of(calibration.accelerometer, scales.mps2_per_count, offsets_mps2)
        self._to_rates = _map_of(
            calibration.mounting, scales.radps_per_count, calibration.gyroscope_offset_radps
        )
        self._scales = scales
        self._interval_s = 1 / rate_hz
        self._rest_ticks = round(settings.rest_s * rate_hz)
        self._arbiter = arbiter
        self._tilt = TiltFilter(settings.tilt_time_s)
        self._still: list[Sequence[int]] = []
        self._drift_radps: Vector | None = None
        self._counts: Sequence[int] = [0] * 6

    def update(self, counts: Sequence[int]) -> None:
        self._counts = counts
        self.force_mps2, rates_radps = self._calibrated(counts)
        if self._still:
            first = self._still[0]
            for axis, most in _STILL_COUNTS:
                if abs(counts[axis] - first[axis]) > most:
                    self._still.clear()
                    break
        self._still.append(counts)
        if len(self._still) == self._rest_ticks:
            self._learn_from_rest()
            self._still.clear()

        self.rates_radps = added(rates_radps, self._drift_radps or (0, 0, 0), -1)
        self._tilt.update(self.force_mps2, self.rates_radps, self._interval_s)
        up = self._tilt.up
        self.up = added(up, cross(up, self.rates_radps), self._scales.age_s)

    def acceleration(self) -> Acceleration:
        x, y, z = self.force_mps2
        along = dot(self.force_mps2, self._tilt.up)
        return Acceleration(
            horizontal_mps2=added(self.force_mps2, self._tilt.up, -along),
            vertical_mps2=along - GRAVITY_MPS2,
            felt_mps2=(x, y, z - GRAVITY_MPS2),
            clipped=max(map(abs, self._counts[:3])) >= _CLIPPING_COUNTS,
        )

    def _calibrated(self, counts: Sequence[float]) -> tuple[Vector, Vector]:
        ax, ay, az, gx, gy, gz = counts
        return _mapped(self._to_force, ax, ay, az), _mapped(self._to_rates, gx, gy, gz)

    def _learn_from_rest(self) -> None:
        means = [sum(axis) / len(self._still) for axis in zip(*self._still, strict=True)]
        force_mps2, rates_radps = self._calibrated(means)
        margin = _MAX_DRIFT_RADPS - max(map(abs, rates_radps))
        if not self._arbiter.decide(Decision.AT_REST, margin, on_limit=True):
            return
        if self._drift_radps is None:
            self._drift_radps, self.force_mps2 = rates_radps, force_mps2
            self._tilt.restart()
        else:
            x, y, z = (
                old + clamp((new - old) / 4, _MAX_CORRECTION_RADPS)
                for new, old in zip(rates_radps, self._drift_radps, strict=True)
            )
            self._drift_radps = (x, y, z)


def _map_of(matrix: Matrix, per_count: float, offsets: Sequence[float]) -> tuple[float, ...]:
    return (*(part * per_count for row in matrix for part in row), *offsets)


def _mapped(terms: tuple[float, ...], x: float, y: float, z: float) -> Vector:
    a, b, c, d, e, f, g, h, i, u, v, w = terms
    return (a * x + b * y + c * z - u, d * x + e * y + f * z - v, g * x + h * y + i * z - w)


def _seen_after_turning(vector: Vector, rates_radps: Vector, interval_s: float) -> Vector:
    """A fixed direction, as a turning sensor sees it one step later (the midpoint rule)."""
    (x, y, z), (roll, pitch, yaw) = vector, rates_radps
    roll, pitch, yaw = roll * interval_s, pitch * interval_s, yaw * interval_s
    middle_x = x + (y * yaw - z * pitch) / 2
    middle_y = y + (z * roll - x * yaw) / 2
    middle_z = z + (x * pitch - y * roll) / 2
    return (
        x + middle_y * yaw - middle_z * pitch,
        y + middle_z * roll - middle_x * yaw,
        z + middle_x * pitch - middle_y * roll,
    )
