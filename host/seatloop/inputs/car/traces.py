"""Arithmetic on a logger's channels, which may be held between a GPS receiver's fixes."""

from math import pi, radians

import numpy as np
from numpy.typing import NDArray

SLOPE_SPAN_S = 0.5
LONGEST_HOLD_S = 1.1  # a GPS receiver's slowest update

_SHORTEST_SPAN_S = 0.1
_MEDIAN_STEP_S = 0.02
_EARTH_RADIUS_M = 6_371_000
_SLOWEST_BEARING_MPS = 2.0
_FASTEST_BEARING_RADPS = radians(200)

Values = NDArray[np.float64]
Rows = NDArray[np.intp]
Log = dict[str, Values]


def fixes(values: Values) -> Rows:
    """The first row, and those in which the value changes."""
    return np.flatnonzero(np.r_[True, np.diff(values) != 0])


def slope(
    times_s: Values, values: Values, span_s: float = SLOPE_SPAN_S, hold_s: float = LONGEST_HOLD_S
) -> Values:
    """Only the changes of a held channel count, unless it stays for over `hold_s`."""
    changes = fixes(values)
    ends = np.r_[changes[1:] - 1, len(values) - 1]
    knots = np.union1d(changes, ends[times_s[ends] - times_s[changes] > hold_s])
    early_s, late_s = (
        np.clip(times_s + side * span_s / 2, times_s[0], times_s[-1]) for side in (-1, 1)
    )
    early, late = (np.interp(at_s, times_s[knots], values[knots]) for at_s in (early_s, late_s))
    return np.asarray((late - early) / np.maximum(late_s - early_s, min(span_s, _SHORTEST_SPAN_S)))


def running_median(times_s: Values, values: Values, step_s: float, reach_s: float) -> Values:
    """It follows a step, and ignores whatever lasts for less than `reach_s`."""
    from scipy.ndimage import median_filter  # late, since it is slow to import

    stride = max(1, round(_MEDIAN_STEP_S / step_s))
    reach = min(100, max(2, round(reach_s / step_s / stride)))
    padded = np.pad(values[::stride], reach, "reflect")  # SciPy's own mirror errs on two rows
    medians = median_filter(padded, 2 * reach + 1)[reach:-reach]
    return np.asarray(np.interp(times_s, times_s[::stride], medians))


def runs(rows: Rows, times_s: Values, gap_s: float) -> list[Rows]:
    """Those rows in groups, which are further apart than `gap_s`."""
    return np.split(rows, np.flatnonzero(np.diff(times_s[rows]) > gap_s) + 1) if len(rows) else []


def without_false_sweeps(times_s: Values, bearings_rad: Values) -> Values:
    """Blanks the rows that a resampler drew straight across the wrap, as in 178°, -44°, -178°."""
    known = np.flatnonzero(~np.isnan(bearings_rad))
    times_s, turns_rad = times_s[known], np.diff(bearings_rad[known])
    mended = bearings_rad.copy()
    for side in (-1, 1):
        steps = np.flatnonzero(side * turns_rad > _FASTEST_BEARING_RADPS * np.diff(times_s))
        for sweep in runs(steps, np.arange(len(known), dtype=float), 1):
            if len(sweep) > 1 and side * turns_rad[sweep].sum() > 1.4 * pi:
                mended[known[sweep[0] : sweep[-1] + 2]] = np.nan  # its ends may be part way too
    return mended


def ground_velocity(part: Log) -> tuple[Values, Values]:
    """Eastward and northward, from the latitude and the longitude."""
    latitudes = part["latitude"]
    north, east = (slope(part["time"], each) for each in (latitudes, np.unwrap(part["longitude"])))
    return _EARTH_RADIUS_M * east * np.cos(latitudes), _EARTH_RADIUS_M * north


def bearings(part: Log) -> Values:
    """Of the path. Blank while the car is too slow to have one."""
    east_mps, north_mps = ground_velocity(part)
    is_moving = np.hypot(east_mps, north_mps) > _SLOWEST_BEARING_MPS
    return np.where(is_moving, np.arctan2(east_mps, north_mps), np.nan)
