"""The inner ear, as linear filters. docs/sizing.md gives their sources, and what is unconfirmed."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from seatloop.system.envelope import Array

MODEL = "Telban and Cardullo's otolith and reduced semicircular canal"

# Each is a product of factors (a s + b) / (c s + 1), given as a, b and c.
Factors = Sequence[tuple[float, float, float]]
OTOLITH: Factors = ((0.4 * 10, 0.4, 5), (0, 1, 0.016))
CANAL: Factors = ((80, 0, 80), (5.73, 0, 5.73))

_BLOCK_ROWS = 64


class Sense:
    """Filters each column of the rows that it is given, from rest."""

    def __init__(self, factors: Factors, rate_hz: float) -> None:
        self._factors, self._rate_hz = factors, rate_hz
        self._memory: dict[int, Array] = {}

    def __call__(self, rows: Array) -> Array:
        for index, (slope_s, gain, lag_s) in enumerate(self._factors):
            low = self._low_pass(index, rows, lag_s)
            rows = gain * low + slope_s / lag_s * (rows - low)
        return rows

    def _low_pass(self, index: int, rows: Array, lag_s: float) -> Array:
        weight = 1 / (1 + 2 * lag_s * self._rate_hz)  # the bilinear transform
        from_rows, from_memory = _responses(weight)
        memory = self._memory.get(index, np.zeros(rows.shape[1]))
        low = np.empty_like(rows)
        for start in range(0, len(rows), _BLOCK_ROWS):
            block = rows[start : start + _BLOCK_ROWS]
            count = len(block)
            memories = from_rows[: count + 1, :count] @ block + from_memory[: count + 1] * memory
            low[start : start + count] = (memories[:-1] + memories[1:]) / 2
            memory = memories[-1]
        self._memory[index] = memory
        return low


def response(factors: Factors, frequencies_radps: Array) -> NDArray[np.complex128]:
    s = 1j * frequencies_radps
    return np.asarray(np.prod([(a * s + b) / (c * s + 1) for a, b, c in factors], axis=0))


@cache
def _responses(weight: float) -> tuple[Array, Array]:
    """`memory += 2 * weight * (row - memory)`, unrolled over a block so that NumPy runs it."""
    decays = (1 - 2 * weight) ** np.arange(_BLOCK_ROWS + 1)
    ages = np.subtract.outer(np.arange(_BLOCK_ROWS + 1), np.arange(_BLOCK_ROWS)) - 1
    return 2 * weight * np.where(ages >= 0, decays[ages], 0), np.asarray(decays[:, None], float)
