"""A chip's low-pass filter, rebuilt from the two figures that its datasheet gives.

Datasheets state a bandwidth and a delay but no shape. The shape here is a two-pole Butterworth,
followed by a pure delay where the stated delay is longer than the poles' own, and given a zero
where it is shorter.
"""

from dataclasses import dataclass
from functools import lru_cache
from math import pi, sqrt, tau

import numpy as np
from numpy.typing import NDArray

LONGEST_KERNEL_S = 2.0

# Times in units of 1 / corner.
_POLE_DELAY = sqrt(2)
_LONGEST_LEAD = 1.1  # a stronger zero would lift the pass band by more than about 1 dB
_RESPONSE_EDGES = np.linspace(0.0, 14.0, 1401)


@dataclass(frozen=True, slots=True)
class LowPass:
    bandwidth_hz: float
    delay_ms: float | None = None
    """None where the datasheet gives none. The poles' own delay then stands."""

    @property
    def noise_bandwidth_hz(self) -> float:
        return self.bandwidth_hz * pi / sqrt(8)


@lru_cache(maxsize=64)
def kernel(low_pass: LowPass, step_s: float) -> NDArray[np.float64]:
    """Weights for rows that are `step_s` apart, oldest first. They sum to one."""
    bandwidth_radps = tau * low_pass.bandwidth_hz
    delay_s = (
        _POLE_DELAY / bandwidth_radps if low_pass.delay_ms is None else low_pass.delay_ms / 1000
    )
    taps = _taps(bandwidth_radps, delay_s, step_s)
    if bandwidth_radps * step_s < pi:
        # The zero and the grid both move the -3 dB point, so find the corner that restores it.
        low, high = bandwidth_radps / 4, bandwidth_radps * 4
        for _ in range(14):
            corner_radps = sqrt(low * high)
            taps = _taps(corner_radps, delay_s, step_s)
            gain = abs(taps @ np.exp(1j * bandwidth_radps * step_s * np.arange(len(taps))))
            low, high = (corner_radps, high) if gain < sqrt(0.5) else (low, corner_radps)
    return taps[::-1].copy()


@lru_cache(maxsize=256)
def kernels(low_pass: LowPass, step_s: float, starts: tuple[int, ...]) -> NDArray[np.float64]:
    """A row of weights for each of several samples, whose kernels begin at these rows."""
    taps = kernel(low_pass, step_s)
    return np.array([np.pad(taps, (start, starts[-1] - start)) for start in starts])


def _taps(corner_radps: float, delay_s: float, step_s: float) -> NDArray[np.float64]:
    """The impulse response, newest first."""
    spare_delay = delay_s * corner_radps - _POLE_DELAY
    lead = min(max(-spare_delay, 0.0), _LONGEST_LEAD)
    phase = _RESPONSE_EDGES / sqrt(2)
    step_response = 1 - np.exp(-phase) * (np.cos(phase) + (1 - sqrt(2) * lead) * np.sin(phase))
    step_response[-1] = 1.0
    weights = np.diff(step_response)
    ages = (_RESPONSE_EDGES[1:] + _RESPONSE_EDGES[:-1]) / 2 + max(spare_delay, 0.0)
    ages_s = np.minimum(ages / corner_radps, LONGEST_KERNEL_S)
    # Sharing each weight between the two rows around it keeps the mean delay on any grid.
    fractions, whole_steps = np.modf(ages_s / step_s)
    rows = whole_steps.astype(np.intp)
    taps = np.zeros(rows[-1] + 2)
    np.add.at(taps, rows, weights * (1 - fractions))
    np.add.at(taps, rows + 1, weights * fractions)
    return taps
