"""Finds the hits in telemetry that is too slow for the crash detector."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from math import dist, hypot, inf

from seatloop.games.cleaning.damage import PER_MPS
from seatloop.games.motion import (
    SLOWEST_FOR_CRASHES_S,
    acceleration_between,
    least_slow_hit_mps2,
    step_between,
)
from seatloop.rotations import added, scaled
from seatloop.samples import GRAVITY_MPS2, TelemetrySample, Vector

_PART_OF_HIT_MPS2 = 1.25 * GRAVITY_MPS2
_SMALLEST_HIT_MPS = 8 / 3.6  # what triggers an event data recorder, under 49 CFR 563
_LONGEST_HIT_S = 0.12
_DRIVING_S = 0.45
_RACING_MPS2 = 2 * GRAVITY_MPS2  # assumed of a car that hasn't been seen yet
_HARDEST_BRAKING_MPS2 = 6 * GRAVITY_MPS2
_PEDAL_MOVE = 0.1


class _Driving:
    """The hardest acceleration that a car has kept up for longer than any hit lasts."""

    def __init__(self, hardest_mps2: float) -> None:
        self.hardest_mps2 = hardest_mps2
        self._kept_mps2, self._kept_s = inf, 0.0

    def note(self, acceleration_mps2: Vector | None, step_s: float) -> None:
        size_mps2 = hypot(*acceleration_mps2[:2]) if acceleration_mps2 else 0.0
        self._kept_s += min(step_s, _DRIVING_S / 2)  # a hit can span two steps of any length
        self._kept_mps2 = min(self._kept_mps2, size_mps2)
        if self._kept_s > _DRIVING_S:
            self.hardest_mps2 = max(self.hardest_mps2, self._kept_mps2)
            self._kept_mps2, self._kept_s = inf, 0.0


class SlowHits:
    """Over a long step, a hit reads like hard braking. But braking goes on, and a hit doesn't.

    So samples that jump are held for as long as a hit can last. If the acceleration then comes
    back, the whole hit is put into the last of them, which is given its damage. The accelerations
    must already have been checked against a velocity.
    """

    def __init__(self, preview: Sequence[TelemetrySample] = ()) -> None:
        """A recording's first samples show how hard its car is driven."""
        self._driving = _Driving(0.0 if preview else _RACING_MPS2)
        for before, after in pairwise(preview):
            self._driving.note(acceleration_between(before, after), step_between(before, after))
        self._last: TelemetrySample | None = None
        self._usual_mps2: Vector | None = None
        self._brakes = (0.0, 0.0)
        self._held: list[tuple[TelemetrySample, Vector, float]] = []

    def feed(self, sample: TelemetrySample) -> list[TelemetrySample]:
        last, usual_mps2 = self._last, self._usual_mps2
        step_s = step_between(last, sample) if last else 0.0
        now_mps2 = acceleration_between(last, sample)
        is_pressing = (sample.brake or 0.0) > min(self._brakes) + _PEDAL_MOVE
        self._last, self._brakes = sample, (self._brakes[1], sample.brake or 0.0)
        self._driving.note(now_mps2, step_s)
        if step_s <= SLOWEST_FOR_CRASHES_S:
            now_mps2 = None
        may_do_damage = sample.new_damage != 0
        if now_mps2 is None or usual_mps2 is None:
            passed = self.flush()
        elif may_do_damage and self._may_be_a_hit(now_mps2, usual_mps2, is_pressing=is_pressing):
            if len(self._held) < 2 or sum(s for *_, s in self._held[1:]) < _LONGEST_HIT_S:
                self._held.append((sample, now_mps2, step_s))
                return []
            passed = self.flush()
        elif self._is_a_hit(usual_mps2, now_mps2):
            passed, sample = self._gathered(usual_mps2), replace(sample, new_damage=0.0)
        else:
            passed = self.flush()
        self._usual_mps2 = now_mps2
        return [*passed, sample]

    def flush(self) -> list[TelemetrySample]:
        held, self._held = self._held, []
        return [sample for sample, _, _ in held]

    def _may_be_a_hit(self, now_mps2: Vector, usual_mps2: Vector, *, is_pressing: bool) -> bool:
        size_mps2, jump_mps2 = hypot(*now_mps2[:2]), dist(now_mps2[:2], usual_mps2[:2])
        is_braking = is_pressing and size_mps2 < _HARDEST_BRAKING_MPS2 and not self._held
        is_easing = size_mps2 < hypot(*usual_mps2[:2])
        return jump_mps2 > _PART_OF_HIT_MPS2 and not is_braking and not is_easing

    def _is_a_hit(self, before_mps2: Vector, after_mps2: Vector) -> bool:
        least_mps2 = least_slow_hit_mps2(self._driving.hardest_mps2)
        return bool(self._held) and all(
            max(dist(each[:2], usual[:2]) for _, each, _ in self._held) > least_mps2
            and hypot(*self._push_mps(usual)) > _SMALLEST_HIT_MPS
            for usual in (before_mps2, after_mps2)
        )

    def _push_mps(self, usual_mps2: Vector) -> Vector:
        """The horizontal change of velocity in the held samples, beyond the usual."""
        x, y = (sum((each[n] - usual_mps2[n]) * s for _, each, s in self._held) for n in (0, 1))
        return (x, y, 0.0)

    def _gathered(self, usual_mps2: Vector) -> list[TelemetrySample]:
        gathered, moved_mps = [], (0.0, 0.0, 0.0)
        *early, (last, last_mps2, last_s) = self._held
        for sample, each_mps2, step_s in early:
            extra_mps2 = (each_mps2[0] - usual_mps2[0], each_mps2[1] - usual_mps2[1], 0.0)
            moved_mps = added(moved_mps, extra_mps2, step_s)
            if sample.velocity_mps:
                sample = replace(sample, velocity_mps=added(sample.velocity_mps, moved_mps, -1))
            else:
                sample = replace(sample, acceleration_mps2=added(each_mps2, extra_mps2, -1))
            gathered.append(sample)
        if not last.velocity_mps:
            last = replace(last, acceleration_mps2=added(last_mps2, scaled(moved_mps, 1 / last_s)))
        gathered.append(replace(last, new_damage=PER_MPS * hypot(*self._push_mps(usual_mps2))))
        self._held = []
        return gathered
