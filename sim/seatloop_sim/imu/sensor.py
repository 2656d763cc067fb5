"""One three-axis sensor inside a chip: from motion to counts."""

from dataclasses import dataclass
from math import degrees, inf, radians, sqrt
from typing import Self

import numpy as np

from seatloop.samples import GRAVITY_MPS2, Vector
from seatloop_sim.imu.filters import LowPass, kernel
from seatloop_sim.imu.motion import Motion

ROUNDING_S = 1e-9
"""Times this close are the same instant, so that waiting exactly long enough is enough."""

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
    """Takes a sample at each multiple of its output period, but works out only those looked at."""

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
        self._block: list[list[float]] = []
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
        if number // _NOISE_BLOCK != self._block_number:
            self._block_number = number // _NOISE_BLOCK
            self._block = self._draw_errors(setting, self._block_number)

        weights = self._kernel
        x, y, z = weights.dot(motion.history(number / rate_hz, len(weights))).tolist()[
            self._columns
        ]
        gain_x, gain_y, gain_z = self._gain
        error_x, error_y, error_z = self._block[number % _NOISE_BLOCK]
        x = round((x * gain_x + error_x) * scale)
        y = round((y * gain_y + error_y) * scale)
        z = round((z * gain_z + error_z) * scale)
        low, high = self._lowest_count, _HIGHEST_COUNT
        if not (low <= x <= high and low <= y <= high and low <= z <= high):
            x, y, z = (min(max(count, low), high) for count in (x, y, z))
        return (x, y, z)

    def _draw_errors(self, setting: Setting, block_number: int) -> list[list[float]]:
        """Offset plus noise for a block of samples. How often the chip is read changes nothing."""
        if not self._noisy:
            return [list(self._offset)] * _NOISE_BLOCK
        white = np.random.default_rng((*self._seed, block_number)).normal(size=(3, _NOISE_BLOCK))
        # The noise passes the filter too, so samples closer than its time constant are alike.
        frequencies_hz = np.abs(np.fft.fftfreq(_NOISE_BLOCK, 1 / setting.rate_hz))
        power = 1 / (1 + (frequencies_hz / setting.low_pass.bandwidth_hz) ** 4)
        shape = np.sqrt(power / power.mean())[: _NOISE_BLOCK // 2 + 1]
        unit_noise = np.fft.irfft(np.fft.rfft(white) * shape).T
        rms = np.array(setting.noise_per_root_hz) * sqrt(setting.low_pass.noise_bandwidth_hz)
        errors: list[list[float]] = (unit_noise * rms + self._offset).tolist()
        return errors
