"""Adds up a profile's effects, and keeps them within what the rig can play."""

from math import expm1, hypot, isfinite, tau

from seatloop.effects.effect import Effect
from seatloop.profile import Profile
from seatloop.profile.effects import registered_effects
from seatloop.rig.payload import head_from_pivot_m
from seatloop.rig.reach import reach_of
from seatloop.rig.strength import strength_of
from seatloop.samples import GRAVITY_MPS2, TelemetrySample, Vector
from seatloop.ticks.readings import Reading

_MOST_TRAVEL = 0.1
_MOST_SPEED = 0.5  # of the speed limit or any lower top speed, for the largest and fastest wave
_MOST_STRENGTH = 0.15  # of the acceleration that a motor has to spare
_MOST_RAD = 0.02
_MOST_SWING_G = 0.1  # on a rig that limits the head's swing
_LOWEST_HZ = 0.5  # anything slower is the cueing's job


def mixer_for(profile: Profile) -> "Mixer | None":
    return Mixer(profile) if profile.effects.gains else None


class Mixer:
    """Computes each reading's effects. The board low-passes them again, at the same corner."""

    def __init__(self, profile: Profile) -> None:
        rig, self._band_hz = profile.rig, profile.effects_band_hz
        self._longest_s = profile.estimator.max_interval_s
        self._kinds: list[tuple[type[Effect], float]] = [
            (registered_effects()[name].load(), gain)
            for name, gain in profile.effects.gains.items()
        ]
        speed = min(rig.speed_limit, profile.plant.top_speed)
        share = min(_MOST_TRAVEL, _MOST_SPEED * speed / (tau * self._band_hz * rig.travel))
        # The band is filtered here and on the board, which halves its fastest wave.
        per_size = (tau * self._band_hz) ** 2 / 2
        if strength := strength_of(profile, 0):
            spare = strength.acceleration * (1 - strength.friction_share - abs(strength.load_share))
            share = min(share, _MOST_STRENGTH * max(0.0, spare) / (per_size * rig.travel))
        most_rad = _MOST_RAD
        if profile.cueing.direct and profile.cueing.swing_g:
            per_rad = per_size * hypot(*head_from_pivot_m(profile)) / GRAVITY_MPS2
            most_rad = _MOST_SWING_G / max(per_rad, _MOST_SWING_G / _MOST_RAD)
        heave_mm, roll_rad, pitch_rad = (share * reach for reach in reach_of(rig)[2:5])
        self._sizes = heave_mm / rig.unit_mm, min(roll_rad, most_rad), min(pitch_rad, most_rad)
        self._begin()

    def __call__(self, sample: TelemetrySample, reading: Reading) -> Vector:
        if reading.interrupted or not reading.finite or reading.interval_s > self._longest_s:
            self._begin()
        elif reading.interval_s > 0:
            self._mix(sample, reading.interval_s)
        # The axes share actuators, so their sum is limited to what one axis alone may use.
        crowding = max(1.0, sum(map(abs, self._mixed)))
        heave, roll, pitch = (
            size * part / crowding for size, part in zip(self._sizes, self._mixed, strict=True)
        )
        return heave, roll, pitch

    def _begin(self) -> None:
        self._effects = [(kind(self._band_hz), gain) for kind, gain in self._kinds]
        self._slow, self._mixed = [0.0] * 3, [0.0] * 3

    def _mix(self, sample: TelemetrySample, interval_s: float) -> None:
        shakes = [(effect.shake(sample, interval_s), gain) for effect, gain in self._effects]
        heave, roll, pitch = (sum(gain * each[axis] for each, gain in shakes) for axis in range(3))
        if not self._sizes[0]:  # a seat mover can't heave, so use pitch instead
            heave, pitch = 0.0, pitch + heave
        for axis, value in enumerate((heave, roll, pitch)):
            value = max(-2.0, min(2.0, value)) if isfinite(value) else 0.0
            self._slow[axis] -= expm1(-tau * _LOWEST_HZ * interval_s) * (value - self._slow[axis])
            error = value - self._slow[axis] - self._mixed[axis]
            self._mixed[axis] -= expm1(-tau * self._band_hz * interval_s) * error
