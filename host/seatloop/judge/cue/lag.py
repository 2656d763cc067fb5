"""How late a motion follows the car's, by cross-correlation."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from seatloop.system.envelope import Array

_MOST_LEAD_S, _MOST_LAG_S = 0.2, 0.8  # a high-passed cue can lead
_LEAST_CORRELATION = 0.5


class Correlator:
    """Compares each column of a follower with that column of the car."""

    def __init__(self, rate_hz: float, columns: int) -> None:
        self._row_s = 1 / rate_hz
        self._lead_rows = round(_MOST_LEAD_S * rate_hz)
        self._shifts = self._lead_rows + round(_MOST_LAG_S * rate_hz) + 1
        self._car = np.zeros((self._shifts - 1, columns))
        self._waiting = np.zeros((self._lead_rows, 2, columns))
        self._sums = np.zeros((3, columns, self._shifts))

    def add(self, car: Array, follower: Array, is_counted: NDArray[np.bool_]) -> None:
        count, weights = len(car), np.broadcast_to(is_counted[:, None], follower.shape)
        car = np.concatenate([self._car, car])
        waiting = np.concatenate([self._waiting, np.stack([weights * follower, weights], axis=1)])
        self._car, self._waiting = car[count:], waiting[count:]
        follower, weights = waiting[:count, 0], waiting[:count, 1]
        self._sums[0] += np.einsum("rc,rcs->cs", follower, self._earlier(car))
        self._sums[1] += np.einsum("rc,rcs->cs", weights, self._earlier(car**2))
        self._sums[2] += np.sum(follower**2, axis=0)[:, None]

    def lag_s(self, columns: Sequence[int]) -> float | None:
        """The lag of these columns together. None if they correlate too poorly to have one."""
        both, car, follower = self._sums[:, columns].sum(axis=1)
        correlations = both / np.sqrt(car * follower + 1e-30)
        best = int(correlations.argmax())
        if correlations[best] < _LEAST_CORRELATION or best in (0, self._shifts - 1):
            return None
        before, at, after = correlations[best - 1 : best + 2]
        between = (after - before) / (2 * (2 * at - before - after))  # parabolic interpolation
        return float(best + between - self._lead_rows) * self._row_s

    def _earlier(self, car: Array) -> Array:
        return sliding_window_view(car, self._shifts, axis=0)[..., ::-1]
