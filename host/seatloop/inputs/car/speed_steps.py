"""The steps in a logged speed that driving doesn't explain."""

import numpy as np

from seatloop.games.motion import least_slow_hit_mps2
from seatloop.inputs.car.traces import LONGEST_HOLD_S, SLOPE_SPAN_S, Rows, Values, fixes, runs
from seatloop.samples import GRAVITY_MPS2

SMALLEST_STEP_MPS = 1.0
DRIFT_MPS2 = 0.3 * GRAVITY_MPS2
"""By how much a speed and an acceleration differ in plain driving, as on a hill."""

_STEP_MPS2 = 1.75 * GRAVITY_MPS2
_NOISE_MPS = 0.5
_SHORTEST_WINDOW_S = 0.04
_HOLD_FIXES = 2.5
"""A speed that stays for longer than so many fixes is steady, or has lost its fix."""
_NEAR_FIXES = 8
_LASTING_S, _LASTING_SHARE = 1.5, 0.4  # longer than a wheel stays locked


def fix_period_s(times_s: Values, speeds_mps: Values, step_s: float) -> float:
    """How often the speed is new. A GPS receiver's is held between its fixes."""
    holds_s = np.diff(times_s[fixes(speeds_mps)[1:]])
    holds_s = holds_s[holds_s < 2 * LONGEST_HOLD_S]
    return max(step_s, float(np.median(holds_s)) if len(holds_s) > 1 else 0.0)


def longest_hold_s(fix_s: float) -> float:
    return _HOLD_FIXES * fix_s


class SpeedSteps:
    """`driven_mps` is the running total of plain driving's changes of speed.

    Clear `is_aided` if that comes from the speed itself, and not from an accelerometer.
    """

    def __init__(
        self,
        times_s: Values,
        speeds_mps: Values,
        driven_mps: Values,
        fix_s: float,
        *,
        is_aided: bool,
    ) -> None:
        self._times_s, self._fix_s, self._is_aided = times_s, fix_s, is_aided
        rows = self._fixes = fixes(speeds_mps)
        changes_mps, expected_mps = np.diff(speeds_mps[rows]), np.diff(driven_mps[rows])
        # After a long hold, the speed may have been steady, or may be catching up.
        is_long = np.diff(times_s[rows]) > longest_hold_s(fix_s)
        most_mps = 1.5 * expected_mps
        caught_up_mps = np.clip(changes_mps, np.minimum(0, most_mps), np.maximum(0, most_mps))
        # A speed that changes at most fixes on either side wasn't steady.
        near = np.convolve(np.pad(~is_long, _NEAR_FIXES + 1), np.ones(2 * _NEAR_FIXES + 1), "valid")
        is_moving = np.minimum(speeds_mps[rows[:-1]], speeds_mps[rows[1:]]) > 0
        is_lost = is_long & is_moving & (near[1:-1] > 1.5 * _NEAR_FIXES) & (not is_aided)
        explained_mps = np.select([is_lost, is_long], [changes_mps, caught_up_mps], expected_mps)
        self._totals_mps = np.cumsum(np.r_[0, changes_mps - explained_mps])
        self.regained: Rows = rows[1:][is_lost & (abs(changes_mps) > SMALLEST_STEP_MPS)]
        """The rows in which it catches up after a lost fix."""

    def find(self, hard_mps2: Values) -> list[tuple[int, int]]:
        """The last row before each step, and the first that has all of it.

        A speed that lags differs from the acceleration by as much as the driving is hard.
        """
        rows, totals_mps = self._fixes, self._totals_mps
        times_s, window_s = self._times_s[rows], max(_SHORTEST_WINDOW_S, self._fix_s)
        hold_s = longest_hold_s(window_s)
        earlier = np.maximum(0, np.searchsorted(times_s, times_s - 0.99 * window_s, "right") - 1)
        spans_s = np.maximum(times_s - times_s[earlier], window_s)
        spans_s[spans_s > hold_s] = window_s
        lagged_mps2 = np.interp(times_s - self._fix_s - SLOPE_SPAN_S / 2, self._times_s, hard_mps2)
        least_mps2 = _STEP_MPS2 if self._is_aided else least_slow_hit_mps2(hard_mps2.max())
        limits_mps2 = np.maximum(least_mps2, 1.25 * np.maximum(hard_mps2[rows], lagged_mps2))
        changes_mps = totals_mps - totals_mps[earlier]
        is_step = abs(changes_mps) > limits_mps2 * spans_s + _NOISE_MPS
        steps = []
        for run in runs(np.flatnonzero(is_step), times_s, hold_s):
            # The fixes at either end may hold a little of it, or none.
            span = np.arange(max(1, earlier[run[0]]), min(run[-1] + 2, len(rows)))
            span = span[times_s[span] > times_s[run[0]] - hold_s]
            span = span[times_s[span] < times_s[run[-1]] + 1.5 * window_s]
            shares_mps = np.sign(changes_mps[run[0]]) * (totals_mps[span] - totals_mps[span - 1])
            shares_mps = np.where(np.isin(span, run), abs(shares_mps), shares_mps)
            is_part = shares_mps > DRIFT_MPS2 * self._fix_s
            span = span[is_part] if is_part.any() else run
            steps.append((int(rows[span[0]]) - 1, int(rows[span[-1]])))
        return steps

    def change_mps(self, before: int, after: int) -> float:
        """Between two rows, beyond the driving's."""
        return float(self._total_mps(after) - self._total_mps(before))

    def lasts(self, before: int, after: int) -> bool:
        """A wheel that locks or spins, or a bad fix, comes back."""
        change_mps, reach_s = self.change_mps(before, after), max(_LASTING_S, 3 * self._fix_s)
        span_s = self._times_s[before] - reach_s, self._times_s[after] + reach_s
        first, end = np.searchsorted(self._times_s, span_s)
        earlier, later = (
            np.sign(change_mps) * self._total_mps(np.arange(*span))
            for span in ((first, before + 1), (after, end))
        )
        kept_mps = min(later.min() - earlier[-1], later[0] - earlier.max())
        return abs(change_mps) > SMALLEST_STEP_MPS and kept_mps > _LASTING_SHARE * abs(change_mps)

    def fix_before_s(self, row: int) -> float:
        return float(self._times_s[self._fixes[self._fix_of(row)]])

    def _fix_of(self, rows: Rows | int) -> Rows:
        return np.asarray(np.searchsorted(self._fixes, rows, "right") - 1)

    def _total_mps(self, rows: Rows | int) -> Values:
        return self._totals_mps[self._fix_of(rows)]
