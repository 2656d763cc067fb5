"""Checks the signs of a car's accelerations against its speed and its heading."""

from collections import deque
from dataclasses import replace
from math import copysign, cos, hypot, remainder, sin, sqrt, tau
from typing import TYPE_CHECKING, NamedTuple

from seatloop.games.motion import body_acceleration, step_between
from seatloop.samples import GRAVITY_MPS2, Interruption, TelemetrySample

if TYPE_CHECKING:
    from seatloop.games.settings import GameSettings

HARDEST_MPS2 = 2 * GRAVITY_MPS2
"""Accelerations are clipped to this before they are compared, so that no hit decides a sign."""
LEAST_SPREAD_MPS2 = 0.5

_CLEAR_CORRELATION = 0.5
_SPAN_S = 0.25
_CLEAR_MPS2 = 1.0
_FEWEST_SPANS, _ENOUGH_SPANS = 4, 40
_ROLLING_MPS, _FASTEST_REVERSE_MPS = 3.0, 15.0
_SLOWEST_TURN_RADPS = 0.05
_CONTRADICTIONS = (
    "says that the car brakes as its speed rises, or the reverse",
    "says that the car turns left as its heading turns right, or the reverse",
)


class Means(NamedTuple):
    """Of a reported acceleration, and of the one that the speed or the heading gives."""

    reported: float
    derived: float
    reported_squared: float
    derived_squared: float
    product: float


def agreement(means: Means) -> int:
    """1 if the two have the same sign, -1 if one is reversed, and 0 if that is unclear."""
    reported, derived, reported_squared, derived_squared, product = means
    sizes = sqrt(reported_squared), sqrt(derived_squared)
    if min(sizes) < LEAST_SPREAD_MPS2:
        return 0
    as_they_are = _clear(product / sizes[0] / sizes[1])
    variances = reported_squared - reported**2, derived_squared - derived**2
    if min(variances) > LEAST_SPREAD_MPS2**2:
        # Without their means, since a tilted sensor or a hill adds a constant.
        changes = _clear((product - reported * derived) / sqrt(variances[0] * variances[1]))
        return changes if changes != -as_they_are else 0
    # One long corner has no changes to compare.
    return as_they_are if min(sizes) > max(_CLEAR_MPS2, max(sizes) / 2) else 0


def _clear(correlation: float) -> int:
    return (correlation > _CLEAR_CORRELATION) - (correlation < -_CLEAR_CORRELATION)


class _Axis:
    def __init__(self, *, is_settled: bool) -> None:
        self.is_settled = is_settled
        self.is_reversed = False
        self._spans: deque[tuple[float, ...]] = deque(maxlen=_ENOUGH_SPANS)

    def take(self, *pair_mps2: float) -> None:
        if self.is_settled or not min(map(abs, pair_mps2)) > _CLEAR_MPS2:
            return
        a, b = (max(-HARDEST_MPS2, min(HARDEST_MPS2, each)) for each in pair_mps2)
        self._spans.append((a, b, a * a, b * b, a * b))
        count = len(self._spans)
        sign = agreement(Means(*(sum(each) / count for each in zip(*self._spans, strict=True))))
        if sign and count >= _FEWEST_SPANS:
            self.is_reversed = sign < 0
            self.is_settled = sign > 0 and count == _ENOUGH_SPANS


class SignCheck:
    """Interrupts a game whose accelerations contradict its own speed or heading.

    It stops looking once they have agreed for long enough, so that no spin can hold the rig.
    """

    def __init__(self, settings: "GameSettings") -> None:
        self.warning: str | None = None
        self._title = settings.title
        # A correction of the axes turns the heading too, which then proves nothing.
        is_corrected = (settings.axes.forward, settings.axes.left) != ("+x", "+y")
        self._surge = _Axis(is_settled=not settings.check_signs)
        self._sway = _Axis(is_settled=not settings.check_signs or is_corrected)
        self._first: TelemetrySample | None = None
        self._last: TelemetrySample | None = None
        self._span_s = self._forward_mps = self._left_mps = 0.0

    @property
    def is_holding(self) -> bool:
        return self._surge.is_reversed or self._sway.is_reversed

    def feed(self, sample: TelemetrySample) -> TelemetrySample:
        if self._surge.is_settled and self._sway.is_settled:
            return sample
        self._watch(sample)
        if sample.interruption or not self.is_holding:
            return sample
        self.warning = self.warning or (
            f"The rig is held, since a sign is reversed: the acceleration from {self._title} "
            f"{_CONTRADICTIONS[not self._surge.is_reversed]}. Run `seatloop doctor --from` with "
            "the game's name, which finds and saves the right signs."
        )
        return replace(sample, interruption=Interruption.REVERSED_SIGN)

    def _watch(self, sample: TelemetrySample) -> None:
        first, last, self._last = self._first, self._last, sample
        now_mps2 = body_acceleration(last, sample)
        if first and last and now_mps2 and not first.interruption:
            step_s = step_between(last, sample)
            self._span_s += step_s
            self._forward_mps += now_mps2[0] * step_s
            self._left_mps += now_mps2[1] * step_s
            if self._span_s < _SPAN_S:
                return
            self._compare(first, sample)
        self._first = sample
        self._span_s = self._forward_mps = self._left_mps = 0.0

    def _compare(self, first: TelemetrySample, last: TelemetrySample) -> None:
        forward_mps2, left_mps2 = self._forward_mps / self._span_s, self._left_mps / self._span_s
        turn_radps = remainder(last.yaw_rad - first.yaw_rad, tau) / self._span_s
        before_mps, after_mps = self._speed_mps(first), self._speed_mps(last)
        if before_mps is None or after_mps is None:
            if abs(turn_radps) > _SLOWEST_TURN_RADPS:
                self._sway.take(left_mps2, copysign(left_mps2, turn_radps))
        elif min(before_mps, after_mps) > _ROLLING_MPS:
            self._surge.take(forward_mps2, (after_mps - before_mps) / self._span_s)
            self._sway.take(left_mps2, turn_radps * (before_mps + after_mps) / 2)

    def _speed_mps(self, sample: TelemetrySample) -> float | None:
        """Forward. Nobody reverses fast for long, so such a speed has the wrong sign itself."""
        speed_mps = sample.forward_speed_mps
        if sample.velocity_mps:
            x, y, _ = sample.velocity_mps
            speed_mps = copysign(hypot(x, y), x * cos(sample.yaw_rad) + y * sin(sample.yaw_rad))
        if speed_mps is None or speed_mps > -_FASTEST_REVERSE_MPS:
            return speed_mps
        return -speed_mps
