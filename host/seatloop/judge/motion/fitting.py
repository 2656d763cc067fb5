"""How well each fault hypothesis (a `Story`) explains the IMU, for any plausible actuator speed.

It compares changes over a short span, so the gyroscope's drift has no time to build up.

While a rig turns about one axis only, a jam looks just like a weak rig whose IMU is askew. So a
story may have an unusual gain or an unusual heading of the IMU, but not both at once.
"""

from collections.abc import Sequence
from math import cos, radians, sin

import numpy as np

from seatloop.judge.motion.alignment import Alignment
from seatloop.judge.motion.slopes import Array, pose_slopes
from seatloop.judge.motion.stories import Story
from seatloop.profile import Profile
from seatloop.profile.geometry import CrankRig

ROW_S = 0.02
SPAN_ROWS = 20
DELAY_ROWS = np.array([0, 1, 2, 3, 4, 6, 8, 11, 15, 20, 25])
GAINS = (0.6, 1.5)  # as from a wrong us_per_unit, or a length that was badly measured
_SPEED_SHARES = (1, 1 / 2, 1 / 3, 1 / 5, 1 / 8, 1 / 14)  # of the rig's speed limit
_LAGS_S = (1e-3, 0.02, 0.05, 0.1, 0.2, 0.4)
SLUGGISH = _SPEED_SHARES.index(1 / 3) * len(_LAGS_S) + _LAGS_S.index(0.1)
_USUAL_GAIN = 1.12  # either way from the gain that has been learnt
_USUAL_SKEW_RAD, _MOST_SKEW_RAD = radians(4), radians(30)
_MOST_LEARNT_SKEW_RAD = radians(60)  # turns about two axes show it, as no fault looks like that
_ODDNESS = 0.2  # the share of the motion that a radian of skew, or a gain of e, counts as a miss
_MOST_ROWS = 36


class Fitter:
    def __init__(self, profile: Profile, stories: Sequence[Story]) -> None:
        rig = profile.rig
        slopes = pose_slopes(rig)
        # A traction-loss slide also yaws the IMU, and no story models that.
        self._heeded = np.array([1, 1, 5 in rig.free_axes and not profile.extras.traction_loss])
        self.turns_deg = np.degrees(slopes[:, 3:]) * self._heeded
        x_mm, y_mm, _ = rig.imu_mm
        self.rises_m = (slopes[:, 2] + slopes[:, 3] * y_mm - slopes[:, 4] * x_mm) / 1000
        self.mixings = np.array([story.mixing for story in stories])
        self.alignment = Alignment()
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

    def aligned(self, felt_deg: Array) -> Array:
        """Rows of the IMU's angles, about those of the rig's axes that are judged."""
        return np.asarray(felt_deg @ self.alignment.rotation.T * self._heeded)


class Fit:
    """The last `count` rows, fitted. Its figures are RMS, and an array has one for each story."""

    def __init__(self, fitter: Fitter, lifts: Array, felt: Array, count: int) -> None:
        """`lifts` is by row, model and leg. `felt` has angles in degrees, then rising speed."""
        self._fitter, self._lifts, self._felt = fitter, lifts, felt
        rows = self._rows = np.arange(len(felt) - count, len(felt))[:: -(1 + count // _MOST_ROWS)]
        # By model, actuator, delay and row, since the sums run over rows.
        spans = (lifts[SPAN_ROWS:] - lifts[:-SPAN_ROWS]).transpose(1, 2, 0)
        spans = np.ascontiguousarray(spans).take(rows - DELAY_ROWS[:, None] - SPAN_ROWS, axis=2)
        spans -= (spans @ np.full(len(rows), 1 / len(rows)))[..., None]
        across = spans.swapaxes(1, 2).reshape(-1, lifts.shape[2], len(rows))
        self._asked, sluggish = across.swapaxes(1, 2), spans[SLUGGISH, :, 0].T
        turned = self._turned = fitter.aligned(_centred(felt[rows] - felt[rows - SPAN_ROWS])[:, :3])

        # Least squares for every model and story at once, from their products alone.
        maps, products = fitter.mixings @ fitter.turns_deg, _flat(across @ turned)
        self._along = products @ _flat(maps * (1, 1, 0)).T
        self._aside = products @ _flat(np.cross((0, 0, 1), maps)).T
        self._upright = products @ _flat(maps * (0, 0, 1)).T
        self._power = _flat(across @ self._asked) @ _flat(maps @ maps.swapaxes(1, 2)).T + 1e-12
        self._total = float((turned**2).sum())
        askew, gain = self._shared(_MOST_SKEW_RAD), fitter.alignment.gain
        usual_gains = np.clip([gain / _USUAL_GAIN, gain * _USUAL_GAIN], *GAINS)
        usual = self._squares(askew, self._power, *usual_gains)
        straight = self._squares(self._shared(_USUAL_SKEW_RAD), self._power, *GAINS)
        squares = np.minimum(usual, straight)
        self._best = squares.argmin(axis=0)
        sound, power = self._shared(_MOST_LEARNT_SKEW_RAD, 0), self._power[:, 0]
        lenient = self._squares(askew[:, 0], power, *GAINS)
        scaled = self._squares(sound, power, 0, np.inf)
        self._soundest = scaled.argmin()

        self.felt_deg = float(self._miss_deg(self._total))
        self.asked_deg = float(np.linalg.norm(_rms(sluggish @ fitter.turns_deg)))
        self.asked_travel = float(_rms(sluggish).max())
        """The busiest actuator's commanded motion, where neutral to an end is 1."""
        self.stakes = _rms(sluggish @ (fitter.mixings - fitter.mixings[0])).max(axis=1)
        """How far each story moves an actuator from its fault-free position, in the same unit."""
        self.misses_deg = self._miss_deg(squares.min(axis=0))
        self.usual_misses_deg = self._miss_deg(usual.min(axis=0))
        """Those at the rig's usual gain."""
        self.lenient_miss_deg = float(self._miss_deg(lenient.min()))
        """That of a sound rig that has both an unusual gain and an IMU that is askew."""
        self.scaled_miss_deg = float(self._miss_deg(scaled.min()))
        """That of a rig that is sound but for its IMU's heading and its gain, which is `share`."""
        self.share = float((sound / power)[self._soundest])

    def teach(self) -> None:
        """Learn the IMU's alignment from these rows, which must be those of a sound rig."""
        asked_deg = self._asked[self._soundest] @ self._fitter.turns_deg
        self._fitter.alignment.learn(asked_deg, self._turned)

    def doubts_deg(self) -> Array:
        """The misses, raised for each story that needs an unusual gain or skew to fit."""
        best = self._best, np.arange(len(self._best))
        along, aside = self._along[best], self._aside[best]
        gains = (np.hypot(along, aside) + self._upright[best]) / self._power[best]
        odd_gains = np.log(np.clip(gains, *GAINS) / self._fitter.alignment.gain)
        oddness = np.hypot(odd_gains, np.arctan2(aside, along)) * self._fitter.mixings.any((1, 2))
        return np.asarray(np.hypot(self.misses_deg, _ODDNESS * self.felt_deg * oddness))

    def share_of(self, leg: int, story: int) -> float:
        """How much of its command one leg moved, by the model and the skew that suit a story."""
        model, turns_deg = self._best[story], self._fitter.turns_deg
        skew_rad = np.arctan2(self._aside[model, story], self._along[model, story])
        c, s = cos(skew_rad), sin(skew_rad)
        turns_deg = turns_deg @ np.array([[c, s, 0], [-s, c, 0], [0, 0, 1]])
        own = np.outer(self._asked[model][:, leg], turns_deg[leg]).ravel()
        others = (self._asked[model] @ turns_deg).ravel() - own
        return float(np.linalg.lstsq(np.column_stack([own, others]), self._turned.ravel())[0][0])

    def heave_misses(self) -> Array:
        """The heave residuals. Opposite posts tilt a frame alike, so only heave separates them."""
        fitter, felt, rows = self._fitter, self._felt, self._rows
        models, delays = np.divmod(self._best, len(DELAY_ROWS))
        delayed = rows - DELAY_ROWS[delays, None]

        def rise_m(back: int) -> Array:
            moved = self._lifts[delayed - back, models[:, None]] @ fitter.mixings
            return np.asarray(moved @ fitter.rises_m)

        expected = (rise_m(0) - rise_m(1) - rise_m(SPAN_ROWS) + rise_m(SPAN_ROWS + 1)) / ROW_S
        misses = felt[rows, 3] - felt[rows - SPAN_ROWS, 3] - expected
        # An accelerometer's offsets turn tilt into false heave.
        tilts = felt[rows, :2] + 4 * felt[rows - SPAN_ROWS // 2, :2] + felt[rows - SPAN_ROWS, :2]
        nuisance = np.column_stack([np.ones(len(rows)), _centred(tilts)])
        return _rms(misses.T - nuisance @ np.linalg.lstsq(nuisance, misses.T, rcond=None)[0]) + 1e-9

    def _shared(self, skew_rad: float, story: int | slice = slice(None)) -> Array:
        """The product of asked and felt, at the IMU's best heading within this much."""
        along, aside = self._along[:, story], np.abs(self._aside[:, story])
        c, s = cos(skew_rad), sin(skew_rad)
        at_best = np.sqrt(along * along + aside * aside)
        level = np.where(aside * c <= along * s, at_best, along * c + aside * s)
        return np.asarray(level + self._upright[:, story])

    def _squares(self, shared: Array, power: Array, least_gain: float, most_gain: float) -> Array:
        gains = np.clip(shared / power, least_gain, most_gain)
        return np.asarray(self._total - gains * (2 * shared - gains * power))

    def _miss_deg(self, squares: Array | float) -> Array:
        return np.asarray(np.sqrt(np.maximum(squares, 1e-12) / len(self._rows)))


def _centred(rows: Array) -> Array:
    return np.asarray(rows - rows.sum(axis=-2, keepdims=True) / rows.shape[-2])


def _rms(rows: Array) -> Array:
    return np.asarray(np.sqrt((rows * rows).sum(axis=-2) / rows.shape[-2]))


def _flat(matrices: Array) -> Array:
    return matrices.reshape(len(matrices), -1)
