"""From an IMU's counts to which way is up, and to acceleration without gravity."""

from collections.abc import Sequence

from seatloop.profile.hardware import ImuSettings
from seatloop.reference.arbiter import Arbiter, Decision
from seatloop.reference.car_tilt import CarTilt, along_heading
from seatloop.reference.motion import Acceleration, clamp
from seatloop.reference.tilt import TiltFilter
from seatloop.rotations import Matrix, added, cross, dot
from seatloop.samples import GRAVITY_MPS2, Vector
from seatloop.ticks.calibration import Calibration, ImuScales

_CLIPPING_COUNTS = 32760
_STILL_COUNTS = ((3, 16), (4, 16), (5, 16), (0, 128), (1, 128), (2, 128))  # axis, tolerance
_MAX_DRIFT_RADPS = 0.1
_MAX_CORRECTION_RADPS = 1 / 1024


class Inertial:
    def __init__(
        self,
        settings: ImuSettings,
        calibration: Calibration,
        scales: ImuScales,
        rate_hz: int,
        arbiter: Arbiter,
        *,
        is_source: bool,
    ) -> None:
        """An IMU that isn't the source of motion is on the rig, whatever else may carry it."""
        self.up: Vector = (0.0, 0.0, 0.0)
        """The up vector, advanced to make up for the sensor's delay."""
        self.force_mps2: Vector = (0.0, 0.0, 0.0)
        self.rates_radps: Vector = (0.0, 0.0, 0.0)
        self.measured = (self.force_mps2, self.rates_radps)
        """The force and the rates with only the calibration applied, from which a run replays."""
        offsets_mps2 = [offset_g * GRAVITY_MPS2 for offset_g in calibration.accelerometer_offset_g]
        self._to_force = _map_of(calibration.accelerometer, scales.mps2_per_count, offsets_mps2)
        self._to_rates = _map_of(
            calibration.mounting, scales.radps_per_count, calibration.gyroscope_offset_radps
        )
        self._scales = scales
        self._interval_s = 1 / rate_hz
        self._rest_ticks = round(settings.rest_s * rate_hz)
        self._arbiter = arbiter
        in_car = is_source and settings.carried_by == "car"
        self._is_level = in_car and settings.level
        self._car = CarTilt(rate_hz) if in_car and not settings.level else None
        self._tilt = TiltFilter(settings.tilt_time_s)
        self._delayed_up: Vector = (0.0, 0.0, 1.0)
        self._still: list[Sequence[int]] = []
        self._drift_radps: Vector | None = None
        self._is_clipped = False

    def update(self, counts: Sequence[int]) -> None:
        self._is_clipped = max(map(abs, counts[:3])) >= _CLIPPING_COUNTS
        self.force_mps2, rates_radps = self.measured = self._calibrated(counts)
        if self._car:
            self.rates_radps = added(rates_radps, self._car.bias_radps, -1)
            self._car.update(self.force_mps2, self.rates_radps, clipped=self._is_clipped)
            self._delayed_up = self._car.up
        elif not self._is_level:
            self._watch_for_rest(counts)
            self.rates_radps = added(rates_radps, self._drift_radps or (0, 0, 0), -1)
            self._tilt.update(self.force_mps2, self.rates_radps, self._interval_s)
            self._delayed_up = self._tilt.up
        up = self._delayed_up
        self.up = added(up, cross(up, self.rates_radps), self._scales.age_s)

    def acceleration(self) -> Acceleration:
        (x, y, z), up = self.force_mps2, self._delayed_up
        along = dot(self.force_mps2, up)
        horizontal = added(self.force_mps2, up, -along)
        return Acceleration(
            horizontal_mps2=along_heading(horizontal, up) if self._car else horizontal,
            vertical_mps2=along - GRAVITY_MPS2,
            felt_mps2=(x, y, z - GRAVITY_MPS2),
            clipped=self._is_clipped,
        )

    def _watch_for_rest(self, counts: Sequence[int]) -> None:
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
