"""How late a motion follows the car's, by cross-correlation."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from seatloop.system.envelope import Array

_MOST_LEAD_S, _MOST_LAG_S = 0.2, 0.8  # a high-passed cue can lead
_LEAST_CORRELATION = 0.5
_WRONG_S, _LEAST_LOSS = 0.1, 0.08  # a lag this wrong must add this share to what is unexplained


class Correlator:
    """Compares each column of a follower with that column of the car.

    The car's must be scaled so that a change of 1 is the least that counts.
    """

    def __init__(self, rate_hz: float, columns: int) -> None:
        self._row_s = 1 / rate_hz
        self._lead_rows = round(_MOST_LEAD_S * rate_hz)
        self._wrong_rows = round(_WRONG_S * rate_hz)
        self._shifts = self._lead_rows + round(_MOST_LAG_S * rate_hz) + 1
        self._car = np.zeros((self._shifts - 1, columns))
        self._waiting = np.zeros((self._lead_rows, 2, columns))
        self._sums = np.zeros((6, columns, self._shifts))

    def add(self, car: Array, follower: Array, is_counted: NDArray[np.bool_]) -> None:
        count, weights = len(car), is_counted[:, None] * np.ones_like(follower)
        car = np.concatenate([self._car, car])
        waiting = np.concatenate([self._waiting, np.stack([weights * follower, weights], axis=1)])
        self._car, self._waiting = car[count:], waiting[count:]
        follower, weights = waiting[:count, 0], waiting[:count, 1]
        self._sums[:3] += [
            _correlated(*at) for at in ((car, follower), (car, weights), (car**2, weights))
        ]
        self._sums[3:] += np.sum([weights, follower, follower**2], axis=1)[..., None]

    def lag_s(self, columns: Sequence[int], *, if_clear: bool = True) -> float | None:
        """The lag of these columns together. None unless the input can show it."""
        both, car, car_squared, count, follower, follower_squared = self._sums[:, columns]
        count = np.maximum(count, 1)
        # About their means, since a steady force shows no lag.
        car_spreads = np.abs(car_squared - car**2 / count)
        spreads = car_spreads * np.abs(follower_squared - follower**2 / count)
        each = (both - car * follower / count) / np.sqrt(spreads + 1e-30)
        weights = (car_spreads / count)[:, self._lead_rows]
        if weights.sum() < 1:
            return None
        fits = weights @ each / weights.sum()
        best = int(np.clip(fits.argmax(), 1, self._shifts - 2))
        apart = np.abs(np.arange(self._shifts) - best) / self._wrong_rows
        # A washout's shove and its tilt can give two peaks, or a plateau between them.
        rival = max(fits[apart <= 1].min(), fits[apart >= 2].max())
        is_sharp = fits[best] - rival > _LEAST_LOSS * (1 - fits[best]) and fits[best] == fits.max()
        if if_clear and not (is_sharp and fits[best] > _LEAST_CORRELATION):
            return None
        before, at, after = fits[best - 1 : best + 2]
        between = (after - before) / (2 * max(2 * at - before - after, 1e-12))  # by a parabola
        return float(best + np.clip(between, -1, 1) - self._lead_rows) * self._row_s


def _correlated(car: Array, follower: Array) -> Array:
    """For each column and each shift. `car` starts earlier, by all the shifts."""
    pairs = zip(car.T.copy(), follower.T.copy(), strict=True)
    return np.array([np.correlate(*pair)[::-1] for pair in pairs])
