"""Takes single wrong samples out of a car's motion."""

from dataclasses import replace
from math import atan2, dist, hypot, remainder, tau

from seatloop.rotations import added, between, scaled
from seatloop.samples import GRAVITY_MPS2, Interruption, TelemetrySample, Vector

_SUSPECT_MPS2 = 1.5 * GRAVITY_MPS2  # just under what the crash detector counts as damage
_SMALLEST_GLITCH_MPS = 0.1
_DRIVING_TIME_S = 0.05
_VERTICAL_WEIGHT = 0.3  # kerbs and landings are abrupt, and real
_RETURN = 0.25
"""A glitch leaves less than this share of itself behind."""


class GlitchFilter:
    """A hit changes the car's velocity for good, and a glitch doesn't.

    Only the next sample shows which it was, so a sample that jumps is held until that comes. No
    other sample is delayed. Set `checks_lone_peaks` for accelerations that nobody has checked
    against a velocity; they are checked here against the speed and the path.
    """

    def __init__(self, *, checks_lone_peaks: bool = False) -> None:
        self.warning: str | None = None
        """About the first glitch."""
        self._checks_lone_peaks = checks_lone_peaks
        self._older: TelemetrySample | None = None
        self._last: TelemetrySample | None = None
        self._held: TelemetrySample | None = None
        self._usual_mps2: Vector | None = None

    def feed(self, sample: TelemetrySample) -> list[TelemetrySample]:
        is_motion = sample.velocity_mps or sample.acceleration_mps2
        if not is_motion or sample.interruption not in (None, Interruption.REPLAY):
            return [*self.flush(), sample]
        passed = []
        if self._held and self._last and self._usual_mps2:
            held, sample = self._judged(self._last, self._held, sample, self._usual_mps2)
            self._held = None
            self._pass(held, _acceleration(self._last, held))
            passed.append(held)
        now_mps2 = _acceleration(self._last, sample)
        if self._last and self._usual_mps2 and now_mps2:
            jump_mps2 = _size(added(now_mps2, self._usual_mps2, -1))
            is_large = jump_mps2 * _step_s(self._last, sample) > _SMALLEST_GLITCH_MPS
            if jump_mps2 > _SUSPECT_MPS2 and is_large and not passed:
                self._held = sample
                return passed
        self._pass(sample, now_mps2)
        return [*passed, sample]

    def flush(self) -> list[TelemetrySample]:
        """The sample that is being held, if any, when no other will follow it."""
        held = self._held
        self._older = self._last = self._held = self._usual_mps2 = None
        return [held] if held else []

    def _pass(self, sample: TelemetrySample, acceleration_mps2: Vector | None) -> None:
        self._older, self._last, self._usual_mps2 = self._last, sample, acceleration_mps2

    def _judged(
        self,
        before: TelemetrySample,
        suspect: TelemetrySample,
        after: TelemetrySample,
        usual_mps2: Vector,
    ) -> tuple[TelemetrySample, TelemetrySample]:
        """The suspect and its successor, mended if need be."""
        first_mps2, second_mps2 = _acceleration(before, suspect), _acceleration(suspect, after)
        if first_mps2 is None or second_mps2 is None:
            return suspect, after
        first_s, second_s = _step_s(before, suspect), _step_s(suspect, after)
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
        # In a slow log, a kerb or a twitch of the wheel is a single row too.
        is_sudden = _size(push_mps) > _SUSPECT_MPS2 * first_s * (1 + first_s / _DRIVING_TIME_S)
        is_lone = self._checks_lone_peaks and is_sudden and _size(next_push_mps) < little_mps
        if is_lone and self._seen_mps(before, suspect, after, usual_mps2) < little_mps:
            self._note(suspect)
            mean_mps2 = between(usual_mps2, second_mps2, 0.5)
            return replace(
                suspect, acceleration_mps2=mean_mps2, rates_radps=before.rates_radps
            ), after
        return suspect, after

    def _seen_mps(
        self,
        before: TelemetrySample,
        suspect: TelemetrySample,
        after: TelemetrySample,
        usual_mps2: Vector,
    ) -> float:
        """The change of velocity that the speed and the path show, beyond the usual."""
        span_s, speed_mps = after.time_s - before.time_s, before.forward_speed_mps or 0.0
        turn_rad = after.yaw_rad - before.yaw_rad
        if self._older and before.position_m:
            turn_rad = _course_rad(suspect, after) - _course_rad(self._older, before)
        return dist(
            ((after.forward_speed_mps or 0.0) - speed_mps, speed_mps * remainder(turn_rad, tau)),
            (usual_mps2[0] * span_s, usual_mps2[1] * span_s * bool(turn_rad)),
        )

    def _note(self, glitch: TelemetrySample) -> None:
        self.warning = self.warning or glitch_warning(glitch.time_s)


def glitch_warning(time_s: float) -> str:
    return (
        f"A single sample at {time_s:.2f} s jumps and comes straight back. That spike was taken "
        "for a glitch and smoothed over, as were any later ones."
    )


def _step_s(before: TelemetrySample, after: TelemetrySample) -> float:
    return after.step_s or after.time_s - before.time_s


def _acceleration(before: TelemetrySample | None, after: TelemetrySample) -> Vector | None:
    """In whichever frame the samples' motion is."""
    if after.velocity_mps is None:
        return after.acceleration_mps2
    if before is None or before.velocity_mps is None or (step_s := _step_s(before, after)) <= 0:
        return None
    return scaled(added(after.velocity_mps, before.velocity_mps, -1), 1 / step_s)


def _course_rad(start: TelemetrySample, end: TelemetrySample) -> float:
    x, y, _ = added(end.position_m or (0, 0, 0), start.position_m or (0, 0, 0), -1)
    return atan2(y, x)


def _size(vector: Vector) -> float:
    return hypot(vector[0], vector[1], _VERTICAL_WEIGHT * vector[2])
