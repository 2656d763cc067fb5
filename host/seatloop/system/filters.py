"""Filters and percentiles of signals that come a part at a time, in constant memory."""

from collections.abc import Sequence

import numpy as np

from seatloop.system.envelope import Array

Factors = Sequence[tuple[float, float, float]]
"""A product of factors (a s + b) / (c s + 1), given as a, b and c."""

_LEAST, _BINS, _BINS_AN_E = 1e-4, 2100, 100  # so a bin is 1 % wide, up to 1e5


class Filter:
    """Filters each column of the rows that it is given, from rest, by the bilinear transform."""

    def __init__(self, factors: Factors, rate_hz: float) -> None:
        from scipy.signal import sosfilt  # late, since it is slow to import

        (a, b, c), k, self._sosfilt = np.transpose(factors), 2 * rate_hz, sosfilt
        sections = np.column_stack([b + k * a, b - k * a, 0 * a, 1 + k * c, 1 - k * c, 0 * a])
        self._sections = sections / sections[:, 3:4]
        self._memory: Array | None = None

    def __call__(self, rows: Array) -> Array:
        if self._memory is None:
            self._memory = np.zeros((len(self._sections), 2, rows.shape[1]))
        filtered, self._memory = self._sosfilt(self._sections, rows, axis=0, zi=self._memory)
        return np.asarray(filtered)


class Spread:
    """How the sizes of a signal are distributed."""

    SIZES = _LEAST * np.exp(np.arange(1, _BINS + 1) / _BINS_AN_E)

    def __init__(self) -> None:
        self._counts = np.zeros(_BINS)
        self._squares = 0.0

    @property
    def rms(self) -> float:
        return float(np.sqrt(self._squares / max(1, self._counts.sum())))

    def add(self, sizes: Array) -> None:
        bins = _BINS_AN_E * np.log(np.maximum(sizes / _LEAST, 1))
        self._counts += np.bincount(np.minimum(bins, _BINS - 1).astype(int), minlength=_BINS)
        self._squares += float(sizes @ sizes)

    def shares_over(self) -> Array:
        """For each of SIZES."""
        return np.asarray(1 - np.cumsum(self._counts) / max(1, self._counts.sum()))

    def exceeded_for(self, share: float) -> float:
        """The size that only this share of the signal is over."""
        if not self._counts[1:].any():
            return 0.0
        return float(np.interp(-share, -self.shares_over(), self.SIZES))
