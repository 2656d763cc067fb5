"""From an IMU's counts to which way is up, and to acceleration without gravity."""

from collections.abc import Sequence
from math import hypot

from seatloop.calibration import Calibration, ImuScales
from seatloop.profile.hardware import ImuSettings
from seatloop.reference.arbiter import Arbiter, Decision
from seatloop.reference.motion import Acceleration, clamp
from seatloop.rotations import cross, dot, rotate
from seatloop.samples import GRAVITY_MPS2, Vector

_CLIPPING_COUNTS = 32760
_STILL_COUNTS = (128, 128, 128, 16, 16, 16)
_MAX_DRIFT_RADPS = 0.1
_MAX_CORRECTION_RADPS = 1 / 1024
_MAX_FORCE_MPS2 = 8 * GRAVITY_MPS2
_MIN_GRAVITY_MPS2 = GRAVITY_MPS2 / 4


class TiltFilter:
    """A Butterworth low-pass of specific force, in a frame that the gyroscope holds still."""

    def __init__(self, time_constant_s: float = 3.0) -> None:
        self.up: Vector = (0.0, 0.0, 0.0)
        """A unit vector in the sensor's frame, once there has been a reading."""
        self._time_constant_s = time_constant_s
        self._gravity: Vector | None = None
        self._trend: Vector = (0.0, 0.0, 0.0)

    def restart(self) -> None:
        """Take the next reading for gravity."""
        self._gravity = None

    def update(self, force_mps2: Vector, rates_radps: Vector, interval_s: float) -> None:
        x, y, z = force_mps2
        x, y, z = clamp(x, _MAX_FORCE_MPS2), clamp(y, _MAX_FORCE_MPS2), clamp(z, _MAX_FORCE_MPS2)
        if self._gravity is None:
            self._gravity, self._trend = (x, y, z), (0.0, 0.0, 0.0)
        else:
            gravity = _seen_after_turning(self._gravity, rates_radps, interval_s)
            trend = _seen_after_turning(self._trend, rates_radps, interval_s)
            weight = interval_s / self._time_constant_s
            error = (
                x - gravity[0] - trend[0],
                y - gravity[1] - trend[1],
                z - gravity[2] - trend[2],
            )
            self._trend = _plus(trend, error, 2 * weight)
            self._gravity = _plus(gravity, self._trend, weight)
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
        """Brought up to the present."""
        self.force_mps2: Vector = (0.0, 0.0, 0.0)
        self.rates_radps: Vector = (0.0, 0.0, 0.0)
        self._calibration = calibration
        self._scales = scales
        self._interval_s = 1 / rate_hz
        self._rest_ticks = round(settings.rest_s * rate_hz)
        self._arbiter = arbiter
        self._tilt = TiltFilter(settings.tilt_time_s)
        self._still: list[Sequence[int]] = []
        self._drift_radps: Vector | None = None
        self._clipped = False

    def update(self, counts: Sequence[int]) -> None:
        self._clipped = max(counts[:3]) >= _CLIPPING_COUNTS or min(counts[:3]) <= -_CLIPPING_COUNTS
        self.force_mps2, rates_radps = self._calibrated(counts)
        if self._still:
            for now, first, most in zip(counts, self._still[0], _STILL_COUNTS, strict=True):
                if abs(now - first) > most:
                    self._still.clear()
                    break
        self._still.append(counts)
        if len(self._still) == self._rest_ticks:
            self._learn_from_rest()
            self._still.clear()

        self.rates_radps = _plus(rates_radps, self._drift_radps or (0, 0, 0), -1)
        self._tilt.update(self.force_mps2, self.rates_radps, self._interval_s)
        up = self._tilt.up
        self.up = _plus(up, cross(up, self.rates_radps), self._scales.age_s)

    def acceleration(self) -> Acceleration:
        x, y, z = self.force_mps2
        along = dot(self.force_mps2, self._tilt.up)
        return Acceleration(
            horizontal_mps2=_plus(self.force_mps2, self._tilt.up, -along),
            vertical_mps2=along - GRAVITY_MPS2,
            felt_mps2=(x, y, z - GRAVITY_MPS2),
            clipped=self._clipped,
        )

    def _calibrated(self, counts: Sequence[float]) -> tuple[Vector, Vector]:
        calibration, scales = self._calibration, self._scales
        ax, ay, az, gx, gy, gz = counts
        force = scales.mps2_per_count
        rate = scales.radps_per_count
        force_mps2 = rotate(calibration.accelerometer, (ax * force, ay * force, az * force))
        rates_radps = rotate(calibration.mounting, (gx * rate, gy * rate, gz * rate))
        return (
            _plus(force_mps2, calibration.accelerometer_offset_g, -GRAVITY_MPS2),
            _plus(rates_radps, calibration.gyroscope_offset_radps, -1),
        )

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


def _seen_after_turning(vector: Vector, rates_radps: Vector, interval_s: float) -> Vector:
    """A fixed direction, as a turning sensor sees it one step later (the midpoint rule)."""
    middle = _plus(vector, cross(vector, rates_radps), interval_s / 2)
    return _plus(vector, cross(middle, rates_radps), interval_s)


def _plus(a: Vector, b: Vector, scale: float) -> Vector:
    return (a[0] + b[0] * scale, a[1] + b[1] * scale, a[2] + b[2] * scale)
