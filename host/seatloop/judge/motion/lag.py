"""The lag between two signals, and the RMS difference that remains once it is removed."""

import numpy as np

from seatloop.judge.motion.slopes import Array

MOST_LAG_ROWS = 50


class LagMeter:
    def __init__(self) -> None:
        self.rows = 0
        self._squares = np.zeros(MOST_LAG_ROWS + 1)

    def add(self, asked: Array, felt: Array, count: int) -> None:
        """Take the last `count` rows, less any steady drift between the two."""
        rows = np.arange(len(felt) - count, len(felt))
        misses = felt[rows] - asked[rows - np.arange(MOST_LAG_ROWS + 1)[:, None]]
        trend, _ = np.linalg.qr(np.vander(np.arange(count), 2))
        self._squares += ((misses - trend @ (trend.T @ misses)) ** 2).sum(axis=(1, 2))
        self.rows += count

    def best(self) -> tuple[float, float]:
        """The lag in rows, from a parabola through the best three, and the RMS that remains."""
        lag = int(np.clip(self._squares.argmin(), 1, MOST_LAG_ROWS - 1))
        before, at, after = self._squares[lag - 1 : lag + 2]
        slope, bend = (after - before) / 2, max(before - 2 * at + after, 1e-12)
        shift = float(np.clip(-slope / bend, -1, 1))
        least = max(0.0, at + slope * shift + bend * shift**2 / 2)
        return lag + shift, float(np.sqrt(least / self.rows))
