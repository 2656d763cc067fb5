"""How well each fault hypothesis (a `Story`) explains the IMU, for any plausible actuator speed.

It compares changes over a short span, so the gyroscope's drift has no time to build up.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import radians

import numpy as np

from seatloop.judge.slopes import Array, pose_slopes
from seatloop.judge.stories import Story
from seatloop.profile.geometry import CrankRig, Rig

ROW_S = 0.02
SPAN_ROWS = 20
DELAY_ROWS = np.array([0, 1, 2, 3, 4, 6, 8, 11, 15, 20, 25])
_SPEED_SHARES = (1, 1 / 2, 1 / 3, 1 / 5, 1 / 8, 1 / 14)  # of the rig's speed limit
_LAGS_S = (1e-3, 0.02, 0.05, 0.1, 0.2, 0.4)
_SLUGGISH = _SPEED_SHARES.index(1 / 3) * len(_LAGS_S) + _LAGS_S.index(0.1)
_GAINS = (0.6, 1.5)  # as from a wrong us_per_unit, or a length that was badly measured
_MOST_ROWS = 36


@dataclass(frozen=True)
class Fit:
    """All are RMS. An array has an entry for each story."""

    felt_deg: float
    asked_deg: float
    asked_travel: float
    """The busiest actuator's commanded motion, where neutral to an end is 1."""
    misses_deg: Array
    stakes: Array
    """How far each story moves an actuator from its fault-free position, in the same unit."""
    heave_misses: Callable[[], Array]
    """Each story's heave residual. It is computed only when there is a fault to locate."""


class Fitter:
    def __init__(self, rig: Rig, stories: Sequence[Story]) -> None:
        slopes = pose_slopes(rig)
        self.turns_deg = np.degrees(slopes[:, 3:])
        x_mm, y_mm, _ = rig.imu_mm
        self._rises_m = (slopes[:, 2] + slopes[:, 3] * y_mm - slopes[:, 4] * x_mm) / 1000
        self._mixings = np.array([story.mixing for story in stories])
        self._crank_rad = radians(rig.travel) if isinstance(rig, CrankRig) else 0
        shares, lags_s = np.meshgrid(_SPEED_SHARES, _LAGS_S, indexing="ij")
        self._strides = shares.reshape(-1, 1) * rig.speed_limit / rig.travel * ROW_S
        self._weights = -np.expm1(-ROW_S / lags_s.reshape(-1, 1))

    def follow(self, models: Array | None, commanded: Array) -> Array:
        """Advance the actuator models, of every speed and lag, by a row. None starts them."""
        if models is None:
            return np.tile(commanded, (len(self._strides), 1))
        steps = (commanded - models) * self._weights
        return np.asarray(models + np.minimum(np.maximum(steps, -self._strides), self._strides))

    def lifts(self, positions: Array) -> Array:
        """Positions as lifts. A crank's lift is a sine, and the platform is nearly linear in it."""
        return (
            np.sin(positions * self._crank_rad) / self._crank_rad if self._crank_rad else positions
        )

    def fit(self, lifts: Array, felt: Array, count: int) -> Fit:
        """Fit the last `count` rows. `felt` has three angles in degrees, and vertical speed."""
        rows = np.arange(len(felt) - count, len(felt))[:: -(1 + count // _MOST_ROWS)]
        delayed = rows - DELAY_ROWS[:, None]
        # By model, actuator, delay and row, since the sums run over rows.
        spans = (lifts[SPAN_ROWS:] - lifts[:-SPAN_ROWS]).transpose(1, 2, 0)
        spans = np.ascontiguousarray(spans).take(delayed - SPAN_ROWS, axis=2)
        spans -= (spans @ np.full(len(rows), 1 / len(rows)))[..., None]
        across = spans.swapaxes(1, 2).reshape(-1, lifts.shape[2], len(rows))
        asked, sluggish = across.swapaxes(1, 2), spans[_SLUGGISH, :, 0].T
        changes = _centred(felt[rows] - felt[rows - SPAN_ROWS])
        turned = changes[:, :3]

        # Least squares for every model and story at once, from their products alone.
        maps = self._mixings @ self.turns_deg
        shared = _flat(across @ turned) @ _flat(maps).T
        power = _flat(across @ asked) @ _flat(maps @ np.swapaxes(maps, 1, 2)).T
        gains = np.clip(shared / (power + 1e-12), *_GAINS)
        squares = (turned**2).sum() - 2 * gains * shared + gains**2 * power

        models, delays = np.divmod(squares.argmin(axis=0), len(DELAY_ROWS))
        departures = sluggish @ (self._mixings - self._mixings[0])
        return Fit(
            felt_deg=float(np.linalg.norm(_rms(turned))),
            asked_deg=float(np.linalg.norm(_rms(sluggish @ self.turns_deg))),
            misses_deg=np.sqrt(np.maximum(squares.min(axis=0), 1e-12) / len(rows)),
            asked_travel=float(_rms(sluggish).max()),
            stakes=_rms(departures).max(axis=1),
            heave_misses=partial(self._heave_misses, lifts, felt, rows, models, delayed[delays]),
        )

    def _heave_misses(
        self, lifts: Array, felt: Array, rows: Array, models: Array, delayed: Array
    ) -> Array:
        """The heave residuals. Opposite posts tilt a frame alike, so only heave separates them."""

        def rise_m(back: int) -> Array:
            moved = lifts[delayed - back, models[:, None]] @ self._mixings
            return np.asarray(moved @ self._rises_m)

        expected = (rise_m(0) - rise_m(1) - rise_m(SPAN_ROWS) + rise_m(SPAN_ROWS + 1)) / ROW_S
        misses = felt[rows, 3] - felt[rows - SPAN_ROWS, 3] - expected
        # An accelerometer's offsets turn tilt into false heave.
        tilts = felt[rows, :2] + 4 * felt[rows - SPAN_ROWS // 2, :2] + felt[rows - SPAN_ROWS, :2]
        nuisance = np.column_stack([np.ones(len(rows)), _centred(tilts)])
        return _rms(misses.T - nuisance @ np.linalg.lstsq(nuisance, misses.T, rcond=None)[0]) + 1e-9


def _centred(rows: Array) -> Array:
    return np.asarray(rows - rows.sum(axis=-2, keepdims=True) / rows.shape[-2])


def _rms(rows: Array) -> Array:
    return np.asarray(np.sqrt((rows * rows).sum(axis=-2) / rows.shape[-2]))


def _flat(matrices: Array) -> Array:
    return matrices.reshape(len(matrices), -1)
