"""Finds the hits in a data logger's log, whether its acceleration shows them or only its speed.

A row's acceleration is one instant's, so it can miss a hit or catch only its peak. The speed shows
the whole of it, but may be late, held between fixes, or a locked wheel's. So a *jolt* in the
acceleration and a *step* in the speed are each found against the plain driving around them, and
then matched.
"""

from math import cos, hypot, sin
from typing import NamedTuple

import numpy as np

from seatloop.games.cleaning.damage import PER_MPS
from seatloop.games.cleaning.glitches import HALTING_MPS, glitch_warning
from seatloop.games.motion import SLOWEST_FOR_CRASHES_S, STANDSTILL_MPS, overshot
from seatloop.inputs.car.speed_steps import (
    DRIFT_MPS2,
    SMALLEST_STEP_MPS,
    SpeedSteps,
    fix_period_s,
    longest_hold_s,
)
from seatloop.inputs.car.traces import (
    LONGEST_HOLD_S,
    SLOPE_SPAN_S,
    Log,
    Rows,
    Values,
    running_median,
    runs,
    slope,
)
from seatloop.inputs.source import Source
from seatloop.samples import GRAVITY_MPS2

_AXES = ("longitudinal", "lateral")
_LONGEST_HIT_S = 0.3
_INSTANT_S = 0.02
"""The most that one row's acceleration stands for in a hit, and the least that a hit lasts."""
_JOLT_MPS2, _DRIVING_TIME_S = 1.5 * GRAVITY_MPS2, 0.05
_SLOWEST_COURSE_MPS = 3.0
_SLOWEST_FIX_S = 0.15  # a slower receiver is a phone's, whose errors look like hits
_AGREEMENT = 0.25


class Hit(NamedTuple):
    start_s: float
    end_s: float
    forward_mps: float
    left_mps: float
    traced_mps: float = 0.0
    """The size of a pulse that is left in the rows, to which the others only add."""


def take_out_hits(part: Log, step_s: float, measured: set[str], source: Source) -> list[Hit]:
    """The hits that the accelerations don't give as they stand. Changes those to plain driving.

    `measured` names the accelerations that weren't derived. A `course` runs anticlockwise.
    """
    return _Search(part, step_s, measured, source).hits() if len(part["time"]) > 4 else []


def put_in_hits(part: Log, hits: list[Hit]) -> None:
    """Each as one impact, with its damage, which a slow row's acceleration wouldn't give it."""
    times_s = part["time"]
    damage = part["damage"] = np.full(len(times_s), np.nan)
    for hit in hits:
        end = int(np.searchsorted(times_s, max(hit.end_s, hit.start_s + _INSTANT_S) - 1e-6)) + 1
        first = min(max(1, int(np.searchsorted(times_s, hit.start_s, "right"))), len(times_s) - 1)
        end = min(max(end, first + 1), len(times_s))
        if times_s[first] - times_s[first - 1] > 1.25 * _INSTANT_S and not hit.traced_mps:
            end = first + 1  # or the car would be too far from each row's damage by the next
            damage[end : end + 1] = 0
        span_s, change_mps = times_s[end - 1] - times_s[first - 1], (hit.forward_mps, hit.left_mps)
        for name, each_mps in zip(_AXES, change_mps, strict=True):
            part[name][first:end] += each_mps / span_s
        damage[first:end] = PER_MPS * (hypot(*change_mps) + hit.traced_mps) / (end - first)


class _Search:
    def __init__(self, part: Log, step_s: float, measured: set[str], source: Source) -> None:
        self._part, self._step_s, self._measured, self._source = part, step_s, measured, source
        self._glitch: str | None = None
        times_s = self._times_s = part["time"]
        self._steps_s = np.diff(times_s, prepend=times_s[0] - step_s)
        self._speeds_mps = abs(part.get("speed", 0 * times_s))
        self._fix_s = fix_period_s(times_s, self._speeds_mps, step_s)

        self._driving_mps2 = np.array([self._driving(name) for name in _AXES])
        self._extra_mps2 = np.array(
            [(part[n] - self._driving_mps2[at]) * (n in measured) for at, n in enumerate(_AXES)]
        )
        forward_mps, left_mps = self._driving_mps2 * self._steps_s
        self._driven_left_mps = np.cumsum(left_mps)
        driven_mps = np.cumsum(forward_mps * np.copysign(1, part.get("speed", 1)))
        self._speed = SpeedSteps(
            times_s, self._speeds_mps, driven_mps, self._fix_s, is_aided="longitudinal" in measured
        )

    def hits(self) -> list[Hit]:
        # In a slow log, a kerb or a twitch of the wheel is a single row too.
        least_mps2 = _JOLT_MPS2 * (1 + self._is_slow * self._step_s / _DRIVING_TIME_S)
        jolted = np.flatnonzero(np.hypot(*self._extra_mps2) > least_mps2)
        jolts = runs(jolted, self._times_s, max(_DRIVING_TIME_S, 1.5 * self._step_s))
        starts_s = self._times_s[[jolt[0] for jolt in jolts]]
        is_free = np.ones(len(jolts), bool)
        hits = []
        for row in self._speed.regained:
            self._calm_what_is_derived(row - 1, row)
        for before, after in self._speed.find(np.hypot(*self._driving_mps2)):
            change_mps = self._speed.change_mps(before, after)
            if self._is_reset(before, after, jolted):
                is_free[self._near(starts_s, before, after, 0)] = False
                self._calm(np.arange(before, min(after + 2, len(self._times_s))))
                hit = None
            elif self._speed.lasts(before, after):
                near = self._near(starts_s, before, after, LONGEST_HOLD_S)
                near = [n for n in near if is_free[n] and self._fits(jolts[n], before, change_mps)]
                is_free[near] = False
                hit = self._stepped(before, after, [jolts[n] for n in near])
            else:
                hit = None
            self._calm_what_is_derived(before, after)
            hits.append(hit)
        hits += [self._jolted(jolts[n]) for n in np.flatnonzero(is_free)]
        return [hit for hit in hits if hit]

    @property
    def _is_slow(self) -> bool:
        return self._step_s > SLOWEST_FOR_CRASHES_S

    def _driving(self, name: str) -> Values:
        values, reach_s = self._part[name], _LONGEST_HIT_S
        if name == "longitudinal" and name not in self._measured:
            values = slope(
                self._times_s, self._part["speed"], self._fix_s, longest_hold_s(self._fix_s)
            )
            reach_s = max(reach_s, 3 * self._fix_s)
        return running_median(self._times_s, values, self._step_s, reach_s)

    def _is_reset(self, before: int, after: int, jolted: Rows) -> bool:
        """By the position. Without one, a car that is put at rest, or under way, with no jolt."""
        if self._part.keys() >= {"x", "y"}:
            first, last = max(0, before - 1), min(after + 1, len(self._times_s) - 1)
            x, y = self._part["x"], self._part["y"]
            span_s = self._times_s[last] - self._times_s[first] + self._fix_s
            speed_mps = self._speeds_mps[first : last + 1].max()
            return overshot((x[first], y[first], 0), (x[last], y[last], 0), speed_mps, span_s)
        speeds_mps = self._speeds_mps[before : after + 1]
        rises_mps = abs(np.diff(speeds_mps))
        is_one_step = rises_mps.max() > 0.9 * rises_mps.sum()
        near = self._near(self._times_s[jolted], before, after, LONGEST_HOLD_S)
        if not is_one_step or speeds_mps[[0, -1]].min() > STANDSTILL_MPS or len(near):
            return False
        self._source.warn(
            f"At {self._times_s[after]:.0f} s the speed jumps to or from zero, with no jolt. That "
            "was taken for a reset or a lost GPS fix, and not for a crash."
        )
        return True

    def _near(self, times_s: Values, before: int, after: int, lag_s: float) -> list[int]:
        early_s = self._times_s[before] - self._fix_s - lag_s
        late_s = self._times_s[after] + max(_DRIVING_TIME_S, 1.5 * self._step_s)
        return list(range(*np.searchsorted(times_s, (early_s, late_s))))

    def _fits(self, jolt: Rows, before: int, change_mps: float) -> bool:
        """Whether a jolt caused a step: at the same time, or before it and the same way."""
        is_then = self._times_s[jolt[-1]] >= self._times_s[before] - self._fix_s
        return bool(is_then or self._felt_mps(jolt)[0] * self._forward(before) * change_mps > 0)

    def _forward(self, row: int) -> float:
        return -1.0 if "speed" in self._part and self._part["speed"][row] < 0 else 1.0

    def _felt_mps(self, rows: Rows) -> Values:
        """The change of velocity in those rows, beyond the driving's."""
        steps_s = self._steps_s[rows]
        if self._is_slow:
            steps_s = np.minimum(steps_s, _INSTANT_S)
        return np.asarray(self._extra_mps2[:, rows] @ steps_s)

    def _is_resolved(self, rows: Rows) -> bool:
        """Whether there are enough rows to trace the hit's shape."""
        return not self._is_slow and len(rows) > 2

    def _seen_mps(self, before: int, after: int) -> tuple[float, float | None]:
        """What the speed and the heading show of a hit: forward, and left if there is a heading."""
        forward_mps = self._forward(before) * self._speed.change_mps(before, after)
        speed_mps = self._speeds_mps[after]
        course = self._part.get("course")
        if course is None or speed_mps < _SLOWEST_COURSE_MPS or self._fix_s > _SLOWEST_FIX_S:
            return forward_mps, None
        first, last = max(0, before - 1), min(after + 1, len(self._times_s) - 1)
        driven_mps = self._driven_left_mps[last] - self._driven_left_mps[first]
        turn_rad = course[last] - course[first] - driven_mps / speed_mps
        return forward_mps - speed_mps * (1 - cos(turn_rad)), speed_mps * sin(turn_rad)

    def _stepped(self, before: int, after: int, jolts: list[Rows]) -> Hit | None:
        forward_mps, left_mps = self._seen_mps(before, after)
        if not jolts:
            self._calm(np.arange(before, after + 1))
            return Hit(self._times_s[before], self._times_s[after], forward_mps, left_mps or 0.0)
        rows = np.concatenate(jolts)
        felt_mps = self._felt_mps(rows)
        if self._is_resolved(rows):  # it can only have missed some, as when the sensor clips
            forward_mps = self._forward(before) * self._speed.change_mps(before, after)
            is_short = felt_mps[0] / forward_mps < 1 - _AGREEMENT / 2
            strongest = max(jolts, key=lambda jolt: hypot(*self._felt_mps(jolt)))
            hit = self._hit(strongest, is_short * (forward_mps - felt_mps[0]), 0.0)
            return hit._replace(traced_mps=hypot(*self._felt_mps(strongest)))
        self._calm(np.r_[rows, before : after + 1])
        return self._hit(jolts[0], forward_mps, self._sideways_mps(felt_mps, forward_mps, left_mps))

    def _jolted(self, rows: Rows) -> Hit | None:
        """A jolt with no clear step in the speed."""
        if self._is_resolved(rows) or np.ptp(self._times_s[rows]) > _LONGEST_HIT_S:
            return None
        before, last = max(0, rows[0] - 1), len(self._times_s) - 1
        after = min(last, np.searchsorted(self._times_s, self._times_s[rows[-1]] + self._fix_s))
        felt_mps, (forward_mps, left_mps) = self._felt_mps(rows), self._seen_mps(before, after)
        seen_mps = hypot(forward_mps, left_mps or 0.0)
        is_seen = felt_mps @ (forward_mps, left_mps or 0.0) > 0
        if is_seen and not self._is_slow and abs(hypot(*felt_mps) / seen_mps - 1) < _AGREEMENT:
            return None
        span_s = self._times_s[after] - self._times_s[before]
        if self._fix_s > _SLOWEST_FIX_S:
            is_seen &= self._speed.lasts(before, after)
        if is_seen and seen_mps > HALTING_MPS + DRIFT_MPS2 * span_s:
            self._calm(rows)
            return self._hit(rows, forward_mps, self._sideways_mps(felt_mps, forward_mps, left_mps))
        if len(rows) > 1 and not self._is_slow:
            return None
        self._calm(rows)
        if len(rows) > 1 or (self._is_slow and "speed" not in self._part):  # nothing refutes it
            return self._hit(rows, *felt_mps)
        if not self._speeds_mps[after] < STANDSTILL_MPS < self._speeds_mps[before]:  # or a halt
            self._glitch = self._glitch or glitch_warning(self._times_s[rows[0]])
            self._source.warn(self._glitch)
        return None

    @staticmethod
    def _sideways_mps(felt_mps: Values, forward_mps: float, left_mps: float | None) -> float:
        """Without a heading that turned, in the jolt's proportion, and no more than it gave."""
        if left_mps and abs(left_mps) > SMALLEST_STEP_MPS:
            return left_mps
        return float(felt_mps[1] * min(1, abs(forward_mps) / max(abs(felt_mps[0]), 1e-9)))

    def _hit(self, rows: Rows, forward_mps: float, left_mps: float) -> Hit:
        return Hit(
            self._times_s[max(0, rows[0] - 1)], self._times_s[rows[-1]], forward_mps, left_mps
        )

    def _calm(self, rows: Rows) -> None:
        for name, driving_mps2 in zip(_AXES, self._driving_mps2, strict=True):
            self._part[name][rows] = driving_mps2[rows]

    def _calm_what_is_derived(self, before: int, after: int) -> None:
        """The slope of the speed has spread the step out."""
        if "longitudinal" not in self._measured:
            reach_s = SLOPE_SPAN_S / 2 + self._fix_s
            start_s = max(self._speed.fix_before_s(before), self._times_s[before] - LONGEST_HOLD_S)
            span_s = start_s - reach_s, self._times_s[after] + reach_s
            rows = slice(*np.searchsorted(self._times_s, span_s))
            self._part["longitudinal"][rows] = self._driving_mps2[0, rows]
