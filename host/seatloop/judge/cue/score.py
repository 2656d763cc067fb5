"""The score: how closely the seat's felt motion matches the car's.

A motion has one row for each instant: three forces in m/s^2, and three rates in rad/s.
"""

import numpy as np

from seatloop.system.envelope import Array
from seatloop.system.filters import Factors, Filter

SHARE = 0.1
"""The fraction of the car's motion in a perfect cue: 5.7 degrees of tilt for each g."""
RATE_WEIGHT_M = 0.5  # scales a rate to a force that is about as noticeable

# docs/cueing.md gives their sources, and what is unconfirmed.
INNER_EAR = "Telban and Cardullo's otolith and reduced semicircular canal"
OTOLITH: Factors = ((0.4 * 10, 0.4, 5), (0, 1, 0.016))
CANAL: Factors = ((80, 0, 80), (5.73, 0, 5.73))
_DRIFT = (20.0, 0.0, 20.0)  # a slow high-pass, since an IMU's offset is not felt
_FORCE_SENSE, _RATE_SENSE = (*OTOLITH, _DRIFT), (*CANAL, (0, RATE_WEIGHT_M, 0.016))


class Feeling:
    """Filters several motions at once through the model of the inner ear."""

    def __init__(
        self, rate_hz: float, forces: Factors = _FORCE_SENSE, rates: Factors = _RATE_SENSE
    ) -> None:
        self._forces, self._rates = Filter(forces, rate_hz), Filter(rates, rate_hz)

    def __call__(self, *motions: Array) -> list[Array]:
        forces = self._forces(np.hstack([motion[:, :3] for motion in motions]))
        rates = self._rates(np.hstack([motion[:, 3:] for motion in motions]))
        pairs = zip(np.hsplit(forces, len(motions)), np.hsplit(rates, len(motions)), strict=True)
        return [np.hstack(pair) for pair in pairs]


class Tally:
    """Accumulates the score's sums from felt motions. The car's must be scaled by SHARE."""

    def __init__(self) -> None:
        self._sums = np.zeros((3, 6))

    def add(self, car: Array, seat: Array) -> None:
        self._sums += [
            np.einsum("ra,ra->a", *pair) for pair in ((car, seat), (car, car), (seat, seat))
        ]

    def score(self, axis: int | None = None) -> float | None:
        """The score of one axis, or of all. None if the car didn't move on it."""
        both, car, seat = self._sums.sum(axis=1) if axis is None else self._sums[:, axis]
        return round(float(200 * both / (car + seat)), 2) + 0.0 if car > 1e-9 else None
