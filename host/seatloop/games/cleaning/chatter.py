"""Tells tyre chatter from hits, as in a game whose cars can grip at 10 g."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace
from math import dist, hypot

from seatloop.games.motion import SLOWEST_FOR_CRASHES_S, body_acceleration, step_between
from seatloop.rotations import added, between, dot
from seatloop.samples import GRAVITY_MPS2, TelemetrySample, Vector

_DRIVING_TIME_S = 0.05
_CHATTER_TIME_S = 0.25
_SMALLEST_JOLT_MPS2 = 1.75 * GRAVITY_MPS2
_PROMINENCE = 4
_HIT_S = 0.3
_SMALLEST_SWING_MPS2 = 0.75 * GRAVITY_MPS2
_TELLING_REVERSALS = 4  # a hit has one, and a glitch two
_SAMPLES_AHEAD = 1000


class Chatter:
    """At the limit, such a car's acceleration swings by several g from one step to the next.

    No fixed floor serves both it and a road car, so a jolt must stand out from the recent swings.
    One that doesn't is given a damage figure of zero, which keeps it from the crash detector.
    """

    def __init__(self) -> None:
        self.has_shown = False
        """Whether the acceleration has swung to and fro, as only chatter makes it."""
        self._before: TelemetrySample | None = None
        self._last_mps2: Vector | None = None
        self._slow_mps2: Vector = (0.0, 0.0, 0.0)
        self._last_change_mps2: Vector = (0.0, 0.0, 0.0)
        self._reversals = 0
        self._swing_mps2 = self._hit_left_s = 0.0

    def excused(self, sample: TelemetrySample) -> TelemetrySample:
        driven = replace(sample, interruption=None) if sample.step_s else sample  # in a replay too
        before, self._before = self._before, driven
        now_mps2 = body_acceleration(before, driven)
        last_mps2, self._last_mps2 = self._last_mps2, now_mps2
        if not (before and now_mps2 and last_mps2 and (step_s := step_between(before, sample)) > 0):
            self._slow_mps2 = now_mps2 or self._slow_mps2
            return sample
        slow_mps2 = self._slow_mps2
        self._slow_mps2 = between(slow_mps2, now_mps2, step_s / (_DRIVING_TIME_S + step_s))
        if step_s <= SLOWEST_FOR_CRASHES_S:  # over a longer step, the filter would hide a hit
            slow_mps2 = self._slow_mps2
            self._watch_for_chatter(added(now_mps2, last_mps2, -1))
        jolt_mps2 = dist(now_mps2[:2], slow_mps2[:2])
        is_hit = jolt_mps2 > _SMALLEST_JOLT_MPS2 + _PROMINENCE * self._swing_mps2
        self._hit_left_s = _HIT_S if is_hit else self._hit_left_s - step_s
        weight = step_s / (_CHATTER_TIME_S + step_s)
        self._swing_mps2 += weight * (dist(now_mps2, last_mps2) - self._swing_mps2)
        may_do_damage = sample.new_damage or jolt_mps2 > _SMALLEST_JOLT_MPS2 / 2
        is_chatter = may_do_damage and self._hit_left_s <= 0
        return replace(sample, new_damage=0.0) if is_chatter else sample

    def _watch_for_chatter(self, change_mps2: Vector) -> None:
        change_mps2 = (change_mps2[0], change_mps2[1], 0.0)
        is_large = hypot(*change_mps2) > _SMALLEST_SWING_MPS2
        is_reversal = is_large and dot(change_mps2, self._last_change_mps2) < 0
        self._last_change_mps2 = change_mps2
        self._reversals = self._reversals + 1 if is_reversal else 0
        self.has_shown |= self._reversals >= _TELLING_REVERSALS


def with_chatter_excused(samples: Iterable[TelemetrySample]) -> Iterator[TelemetrySample]:
    """For a log of an unknown car. Nothing changes until shortly before it is seen to chatter."""
    chatter = Chatter()
    waiting: deque[tuple[TelemetrySample, TelemetrySample]] = deque()

    def oldest() -> TelemetrySample:
        as_logged, excused = waiting.popleft()
        return excused if chatter.has_shown else as_logged

    for sample in samples:
        waiting.append((sample, chatter.excused(sample)))
        if len(waiting) > _SAMPLES_AHEAD:
            yield oldest()
    while waiting:
        yield oldest()
