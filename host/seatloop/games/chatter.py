"""Tells tyre chatter from hits, for a game whose cars can grip at 10 g."""

from dataclasses import replace
from math import dist

from seatloop.games.motion import body_acceleration
from seatloop.rotations import between
from seatloop.samples import GRAVITY_MPS2, TelemetrySample, Vector

_DRIVING_TIME_S = 0.05
_CHATTER_TIME_S = 0.25
_SMALLEST_JOLT_MPS2 = 1.75 * GRAVITY_MPS2
_PROMINENCE = 4
_HIT_S = 0.3


class Chatter:
    """At the limit, such a car's acceleration swings by several g from one step to the next.

    No fixed floor serves both it and a road car, so a jolt must stand out from the recent swings.
    One that doesn't is given a damage figure of zero, which keeps it from the crash detector.
    """

    def __init__(self) -> None:
        self._before: TelemetrySample | None = None
        self._last_mps2: Vector | None = None
        self._slow_mps2: Vector = (0.0, 0.0, 0.0)
        self._swing_mps2 = self._hit_left_s = 0.0

    def excused(self, sample: TelemetrySample) -> TelemetrySample:
        driven = replace(sample, interruption=None) if sample.step_s else sample  # in a replay too
        now_mps2, self._before = body_acceleration(self._before, driven), driven
        last_mps2, self._last_mps2 = self._last_mps2, now_mps2
        if not (now_mps2 and last_mps2 and (step_s := sample.step_s)):
            self._slow_mps2 = now_mps2 or self._slow_mps2
            return sample
        self._slow_mps2 = between(self._slow_mps2, now_mps2, step_s / (_DRIVING_TIME_S + step_s))
        jolt_mps2 = dist(now_mps2[:2], self._slow_mps2[:2])
        is_hit = jolt_mps2 > _SMALLEST_JOLT_MPS2 + _PROMINENCE * self._swing_mps2
        self._hit_left_s = _HIT_S if is_hit else self._hit_left_s - step_s
        weight = step_s / (_CHATTER_TIME_S + step_s)
        self._swing_mps2 += weight * (dist(now_mps2, last_mps2) - self._swing_mps2)
        is_chatter = self._hit_left_s <= 0 and jolt_mps2 > _SMALLEST_JOLT_MPS2 / 2
        return replace(sample, damage=0.0) if is_chatter else sample
