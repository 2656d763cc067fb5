"""The actuator's motion, worked out from the gyroscope and nothing else."""

from dataclasses import dataclass
from math import acos, degrees, tau

import numpy as np

from seatloop.errors import BoardError
from seatloop.measure.mode import Mode
from seatloop.system.envelope import Array

SPEED_WINDOW_S = 0.06
"""A speed counts once it has been kept up for this long: three frames of a 50 Hz servo."""

_MIN_SIGNAL_TO_NOISE = 5
_MIN_SHARE_MOVED = 0.05


@dataclass(frozen=True)
class Capture:
    """All that the analysis is given, a row for each tick."""

    rate_hz: int
    commanded: Array
    """After the board's limits, in the actuator's unit."""
    rates_radps: Array
    imu_age_s: float
    """How old a reading is when its tick takes it."""


@dataclass(frozen=True)
class Probe:
    axis: Array
    """The axis that the IMU rotated about as the actuator rose, measured for any mounting."""
    misalignment_deg: float
    """The angle between `axis` and the axis that the rig's dimensions predict."""
    speed: float


def read_probe(capture: Capture, mode: Mode, rest: slice, probe: slice) -> Probe:
    at_rest = capture.rates_radps[rest]
    rates = capture.rates_radps[probe] - at_rest.mean(axis=0)
    window = round(SPEED_WINDOW_S * capture.rate_hz)
    angles = np.cumsum(rates, axis=0) / capture.rate_hz
    turns = angles[window:] - angles[:-window]
    axis = np.linalg.svd(turns, full_matrices=False)[2][0]
    asked = mode.angles_rad(capture.commanded[probe])
    axis *= np.sign((angles @ axis) @ (asked - asked.mean())) or 1

    still = np.cumsum((at_rest - at_rest.mean(axis=0)) @ axis) / capture.rate_hz
    noise = np.std(still[window:] - still[:-window])
    is_clear = np.abs(turns @ axis).max() > _MIN_SIGNAL_TO_NOISE * noise
    if not is_clear or np.ptp(angles @ axis) < _MIN_SHARE_MOVED * np.ptp(asked):
        raise BoardError(
            f"The rig should have turned by {degrees(np.ptp(asked)):.1f} degrees, but the IMU felt "
            "nothing like that. Fix the IMU to the moving part, keep it still otherwise, and check "
            "the actuators' supply with `seatloop jog`."
        )
    positions = mode.positions(angles @ axis)
    speed = np.abs(positions[window:] - positions[:-window]).max() * capture.rate_hz / window
    return Probe(axis, degrees(acos(np.clip(axis @ mode.axis, -1, 1))), float(speed))


@dataclass(frozen=True)
class Witness:
    capture: Capture
    mode: Mode
    axis: Array

    def positions(self, ticks: slice, per_tick: int = 1) -> Array:
        """The measured positions. `ticks` must span whole cycles, so gyroscope bias cancels.

        Whole cycles also let an FFT integrate and interpolate without smoothing, which the fit
        would mistake for the actuator's own lag.
        """
        rates = self.capture.rates_radps[ticks] @ self.axis
        radps = tau * np.fft.rfftfreq(len(rates), 1 / self.capture.rate_hz)
        spectrum = np.append(0, np.fft.rfft(rates)[1:] / (1j * radps[1:]))
        angles = np.fft.irfft(spectrum, len(rates) * per_tick) * per_tick
        asked = self.mode.angles_rad(self.capture.commanded[ticks])
        return self.mode.positions(angles + asked.mean())
