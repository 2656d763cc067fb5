"""Takes single wrong samples out of a car's motion."""

from collections.abc import Sequence
from dataclasses import replace
from math import hypot

from seatloop.games.cleaning.slow_hits import SlowHits
from seatloop.games.motion import WATCHED, acceleration_between, step_between
from seatloop.rotations import added, between, scaled
from seatloop.samples import GRAVITY_MPS2, TelemetrySample, Vector

HALTING_MPS = 0.7
"""Assetto Corsa stops a car dead from about 0.5 m/s. Walking pace is twice this."""

_SUSPECT_MPS2 = 1.5 * GRAVITY_MPS2  # just under what the crash detector counts as damage
_SMALLEST_GLITCH_MPS = 0.1
_AT_REST_MPS = 0.02
_HALT_S = 0.2
_VERTICAL_WEIGHT = 0.3  # kerbs and landings are abrupt, and real
_RETURN = 0.25
"""A glitch leaves less than this share of itself behind."""


class GlitchFilter:
    """A hit changes the car's velocity for good, and a glitch doesn't.

    Only the next sample shows which it was, so a sample that jumps is held until that comes. No
    other sample is delayed. Clear `finds_slow_hits` for a source whose hits are already found.
    """

    def __init__(
        self, preview: Sequence[TelemetrySample] = (), *, finds_slow_hits: bool = True
    ) -> None:
        self.warning: str | None = None
        """About the first glitch."""
        self._slow_hits = SlowHits(preview) if finds_slow_hits else None
        self._last: TelemetrySample | None = None
        self._held: TelemetrySample | None = None
        self._usual_mps2: Vector | None = None

    def feed(self, sample: TelemetrySample) -> list[TelemetrySample]:
        return self._with_slow_hits(self._filtered(sample))

    def flush(self) -> list[TelemetrySample]:
        """The samples that are being held, when no other will follow them."""
        passed = self._with_slow_hits(self._released())
        return passed + self._slow_hits.flush() if self._slow_hits else passed

    def _with_slow_hits(self, samples: list[TelemetrySample]) -> list[TelemetrySample]:
        if self._slow_hits is None:
            return samples
        return [out for sample in samples for out in self._slow_hits.feed(sample)]

    def _filtered(self, sample: TelemetrySample) -> list[TelemetrySample]:
        is_motion = sample.velocity_mps or sample.acceleration_mps2
        if not is_motion or sample.interruption not in WATCHED:
            return [*self._released(), sample]
        passed = []
        if self._held and self._last and self._usual_mps2:
            held, sample = self._judged(self._last, self._held, sample, self._usual_mps2)
            self._held = None
            self._pass(held, acceleration_between(self._last, held))
            passed.append(held)
        now_mps2 = acceleration_between(self._last, sample)
        if self._last and self._usual_mps2 and now_mps2:
            jump_mps2 = _size(added(now_mps2, self._usual_mps2, -1))
            is_large = jump_mps2 * step_between(self._last, sample) > _SMALLEST_GLITCH_MPS
            is_jolt = jump_mps2 > _SUSPECT_MPS2
            if is_jolt and (halted := _halted(self._last, sample, self._usual_mps2)):
                sample, now_mps2 = halted, (0.0, 0.0, 0.0)
            elif is_jolt and is_large and not passed:
                self._held = sample
                return passed
        self._pass(sample, now_mps2)
        return [*passed, sample]

    def _released(self) -> list[TelemetrySample]:
        held = self._held
        self._last = self._held = self._usual_mps2 = None
        return [held] if held else []

    def _pass(self, sample: TelemetrySample, acceleration_mps2: Vector | None) -> None:
        self._last, self._usual_mps2 = sample, acceleration_mps2

    def _judged(
        self,
        before: TelemetrySample,
        suspect: TelemetrySample,
        after: TelemetrySample,
        usual_mps2: Vector,
    ) -> tuple[TelemetrySample, TelemetrySample]:
        """The suspect and its successor, mended if need be."""
        first_mps2, second_mps2 = (
            acceleration_between(before, suspect),
            acceleration_between(suspect, after),
        )
        if first_mps2 is None or second_mps2 is None:
            return suspect, after
        first_s, second_s = step_between(before, suspect), step_between(suspect, after)
        push_mps = scaled(added(first_mps2, usual_mps2, -1), first_s)
        next_push_mps = scaled(added(second_mps2, usual_mps2, -1), second_s)
        little_mps = _RETURN * _size(push_mps)
        if _size(added(push_mps, next_push_mps)) < little_mps:  # it was taken back at once
            self._note(suspect)
            if before.velocity_mps and after.velocity_mps:
                share = first_s / (first_s + second_s)
                velocity_mps = between(before.velocity_mps, after.velocity_mps, share)
                return replace(suspect, velocity_mps=velocity_mps), after
            speed_mps = before.forward_speed_mps
            return (
                replace(suspect, acceleration_mps2=usual_mps2, forward_speed_mps=speed_mps),
                replace(after, acceleration_mps2=usual_mps2),
            )
        return suspect, after

    def _note(self, glitch: TelemetrySample) -> None:
        self.warning = self.warning or glitch_warning(glitch.time_s)


def glitch_warning(time_s: float) -> str:
    return (
        f"A single sample at {time_s:.2f} s jumps and comes straight back. That spike was taken "
        "for a glitch and smoothed over, as were any later ones."
    )


def _halted(
    before: TelemetrySample, sample: TelemetrySample, usual_mps2: Vector
) -> TelemetrySample | None:
    """The sample without its jolt, if that only stopped a car that had all but stopped."""
    before_mps, after_mps = _speed_mps(before), _speed_mps(sample)
    rolling_mps = before_mps - hypot(*usual_mps2[:2]) * step_between(before, sample)
    is_halt = after_mps < _AT_REST_MPS <= before_mps and rolling_mps < HALTING_MPS
    if not is_halt or _size(usual_mps2) > _SUSPECT_MPS2:  # or it is the end of a hit
        return None
    if sample.velocity_mps:
        return replace(sample, step_s=max(_HALT_S, step_between(before, sample)))
    return replace(sample, acceleration_mps2=(0.0, 0.0, 0.0))


def _speed_mps(sample: TelemetrySample) -> float:
    if sample.velocity_mps:
        return hypot(*sample.velocity_mps[:2])
    return abs(sample.forward_speed_mps or 0.0)


def _size(vector: Vector) -> float:
    return hypot(vector[0], vector[1], _VERTICAL_WEIGHT * vector[2])
