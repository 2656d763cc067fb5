"""The effects that come with seatloop. Each is silent for a game that lacks its input."""

from math import hypot, inf, sin, tau

from seatloop.effects.effect import Effect, Shake
from seatloop.samples import Surface, TelemetrySample, Wheels

_FULL_SPEED_MPS = 15.0
_FULL_BUMP_MPS = 0.5
_LOOSE_RUMBLE = 0.3
_GRIP_SLIP, _FULL_SLIP = 0.15, 0.5
_SHIFT_S = 0.5  # the longest in neutral that is still one change of gear


class Kerb(Effect):
    """A rumble at the wheels that are on a kerb."""

    def shake(self, sample: TelemetrySample, interval_s: float) -> Shake:
        size = _pace(sample) * sin(tau * self.band_hz * sample.time_s)
        return _at_wheels(tuple(size * (each is Surface.KERB) for each in sample.surface or ()))


class Road(Effect):
    """Texture: each damper's speed, and a rumble on loose ground."""

    _last_m: Wheels | None = None

    def shake(self, sample: TelemetrySample, interval_s: float) -> Shake:
        last_m, self._last_m = self._last_m, sample.suspension_m
        lifts = [0.0] * 4
        if last_m and sample.suspension_m:
            bumps_m = (now - then for now, then in zip(sample.suspension_m, last_m, strict=True))
            lifts = [bump_m / interval_s / _FULL_BUMP_MPS for bump_m in bumps_m]
        for wheel, surface in enumerate(sample.surface or ()):
            if surface is Surface.LOOSE:  # a frequency per wheel, so they don't move in step
                wave = sin(tau * self.band_hz * (1 - 0.13 * wheel) * sample.time_s)
                lifts[wheel] += _LOOSE_RUMBLE * _pace(sample) * wave
        return _at_wheels(tuple(lifts))


class GearChange(Effect):
    """One pitch cycle, as the drive is cut and comes back. It is larger at high revs."""

    _gear = 0
    _in_gear_s = _shifted_s = -inf
    _top_rpm = _revs = _size = 1.0

    def shake(self, sample: TelemetrySample, interval_s: float) -> Shake:
        if sample.gear:
            if sample.gear != self._gear and sample.time_s - self._in_gear_s < _SHIFT_S:
                self._shifted_s, self._size = sample.time_s, self._revs
            self._top_rpm = max(self._top_rpm, sample.rpm or 0)
            self._revs = sample.rpm / self._top_rpm if sample.rpm else 1.0
            self._gear, self._in_gear_s = sample.gear, sample.time_s
        cycles = (sample.time_s - self._shifted_s) * self.band_hz * 2 / 3
        return Shake(pitch=self._size * sin(tau * cycles)) if 0 <= cycles < 1 else Shake()


class LockUp(Effect):
    """A judder in pitch, while a wheel turns slower than the road."""

    def shake(self, sample: TelemetrySample, interval_s: float) -> Shake:
        size = _past_grip(-min(sample.slip or (0,))) * _pace(sample)
        return Shake(pitch=size * sin(tau * self.band_hz * sample.time_s))


class Wheelspin(Effect):
    """A shimmy in roll, while a wheel turns faster than the road."""

    def shake(self, sample: TelemetrySample, interval_s: float) -> Shake:
        size = _past_grip(max(sample.slip or (0,)))
        return Shake(roll=size * sin(tau * self.band_hz * sample.time_s))


def _pace(sample: TelemetrySample) -> float:
    """The car's speed, scaled from 0 at rest to 1 at `_FULL_SPEED_MPS` and above."""
    speed_mps = hypot(*(sample.velocity_mps or (sample.forward_speed_mps or 0,)))
    return min(1.0, speed_mps / _FULL_SPEED_MPS)


def _past_grip(slip: float) -> float:
    return max(0.0, min(1.0, (slip - _GRIP_SLIP) / (_FULL_SLIP - _GRIP_SLIP)))


def _at_wheels(lifts: Wheels) -> Shake:
    front_left, front_right, rear_left, rear_right = lifts or (0, 0, 0, 0)
    return Shake(
        heave=(front_left + front_right + rear_left + rear_right) / 4,
        roll=(front_left + rear_left - front_right - rear_right) / 2,
        pitch=(rear_left + rear_right - front_left - front_right) / 2,
    )
