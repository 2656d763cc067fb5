"""One three-axis sensor inside a chip: from motion to counts."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import degrees, inf, radians, sqrt
from typing import Self

import numpy as np

from seatloop.samples import GRAVITY_MPS2, Vector
from seatloop_sim.imu.filters import LowPass, kernel, kernels
from seatloop_sim.imu.motion import Motion, Rows

ROUNDING_S = 1e-9
"""Times this close count as equal, so that a wait of exactly the required time succeeds."""

_NOISE_BLOCK = 2048
_HIGHEST_COUNT = 32767


@dataclass(frozen=True, slots=True)
class Setting:
    """What the registers ask of a running sensor. The unit is m/s² or rad/s."""

    rate_hz: float
    low_pass: LowPass
    counts_per_unit: float
    noise_per_root_hz: Vector

    @classmethod
    def accelerometer(
        cls, rate_hz: float, low_pass: LowPass, counts_per_g: float, noise_ug: Vector
    ) -> Self:
        x, y, z = (density * 1e-6 * GRAVITY_MPS2 for density in noise_ug)
        return cls(rate_hz, low_pass, counts_per_g / GRAVITY_MPS2, (x, y, z))

    @classmethod
    def gyroscope(
        cls, rate_hz: float, low_pass: LowPass, counts_per_dps: float, noise_dps: float
    ) -> Self:
        return cls(rate_hz, low_pass, degrees(counts_per_dps), (radians(noise_dps),) * 3)


class Sensor:
    """Samples at each multiple of its output period, but computes only those that are read."""

    def __init__(self, first_column: int, start_up_s: float, lowest_count: int, seed: int) -> None:
        self.setting: Setting | None = None
        self.due_s = inf
        """When the next sample will be there."""
        self._columns = slice(first_column, first_column + 3)
        self._start_up_s = start_up_s
        self._lowest_count = lowest_count
        self._seed = (abs(seed), first_column)
        self._started_s = inf
        self._step_s = 0.0
        self._kernel = np.ones(1)
        self._block_number: int | None = None
        self._block = np.zeros(0)
        self.set_errors((0.0, 0.0, 0.0), (1.0, 1.0, 1.0), noisy=False)

    def set_errors(self, offset: Vector, gain: Vector, *, noisy: bool) -> None:
        self._offset, self._gain, self._noisy = offset, gain, noisy
        self._block_number = None

    def configure(self, setting: Setting | None, time_s: float) -> None:
        """Starts, changes or (with None) stops the sensor."""
        if setting == self.setting:
            return
        if self.setting is None:
            self._started_s = time_s + self._start_up_s
        self.setting = setting
        self._step_s = 0.0
        self._block_number = None
        if setting is None:
            self.due_s = inf
        else:
            after_s = max(time_s + ROUNDING_S, self._started_s - ROUNDING_S)
            self.due_s = (int(after_s * setting.rate_hz) + 1) / setting.rate_hz - ROUNDING_S

    def sample(self, motion: Motion, time_s: float) -> tuple[int, int, int]:
        """The newest sample. Call it only once `due_s` has come."""
        setting = self.setting
        assert setting is not None
        rate_hz, scale = setting.rate_hz, setting.counts_per_unit
        number = int((time_s + 2 * ROUNDING_S) * rate_hz)
        self.due_s = (number + 1) / rate_hz - ROUNDING_S

        if motion.step_s != self._step_s:
            self._step_s = motion.step_s
            self._kernel = kernel(setting.low_pass, motion.step_s)
        weights = self._kernel
        x, y, z = weights.dot(motion.history(number / rate_hz, len(weights))).tolist()[
            self._columns
        ]
        gain_x, gain_y, gain_z = self._gain
        error_x, error_y, error_z = self._errors(setting, number)[number % _NOISE_BLOCK].tolist()
        x = round((x * gain_x + error_x) * scale)
        y = round((y * gain_y + error_y) * scale)
        z = round((z * gain_z + error_z) * scale)
        low, high = self._lowest_count, _HIGHEST_COUNT
        if not (low <= x <= high and low <= y <= high and low <= z <= high):
            x, y, z = (min(max(count, low), high) for count in (x, y, z))
        return (x, y, z)

    def samples(self, motion: Motion, times_s: Sequence[float]) -> Rows:
        """What `sample` would give at each of these times, a row for each."""
        setting = self.setting
        assert setting is not None
        rate_hz = setting.rate_hz
        numbers = [int((time_s + 2 * ROUNDING_S) * rate_hz) for time_s in times_s]
        ends = [round(number / rate_hz / motion.step_s) for number in numbers]
        weights = kernels(setting.low_pass, motion.step_s, tuple([end - ends[0] for end in ends]))
        rows = motion.history(numbers[-1] / rate_hz, weights.shape[1])
        if numbers[0] // _NOISE_BLOCK == numbers[-1] // _NOISE_BLOCK:
            errors = self._errors(setting, numbers[0])[[n % _NOISE_BLOCK for n in numbers]]
        else:
            errors = np.array([self._errors(setting, n)[n % _NOISE_BLOCK] for n in numbers])
        readings = weights.dot(rows)[:, self._columns] * self._gain + errors
        counts = np.rint(readings * setting.counts_per_unit)
        return np.asarray(np.minimum(np.maximum(counts, self._lowest_count), _HIGHEST_COUNT))

    def _errors(self, setting: Setting, number: int) -> Rows:
        """The block of errors that includes sample `number`."""
        if number // _NOISE_BLOCK != self._block_number:
            self._block_number = number // _NOISE_BLOCK
            self._block = self._draw_errors(setting, self._block_number)
        return self._block

    def _draw_errors(self, setting: Setting, block_number: int) -> Rows:
        """Offset plus noise for a block of samples. How often the chip is read changes nothing."""
        if not self._noisy:
            return np.tile(self._offset, (_NOISE_BLOCK, 1))
        white = np.random.default_rng((*self._seed, block_number)).normal(size=(3, _NOISE_BLOCK))
        # The noise passes the filter too, so samples closer than its time constant are alike.
        frequencies_hz = np.abs(np.fft.fftfreq(_NOISE_BLOCK, 1 / setting.rate_hz))
        power = 1 / (1 + (frequencies_hz / setting.low_pass.bandwidth_hz) ** 4)
        shape = np.sqrt(power / power.mean())[: _NOISE_BLOCK // 2 + 1]
        unit_noise = np.fft.irfft(np.fft.rfft(white) * shape).T
        rms = np.array(setting.noise_per_root_hz) * sqrt(setting.low_pass.noise_bandwidth_hz)
        return np.asarray(unit_noise * rms + self._offset)
