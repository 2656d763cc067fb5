"""Telemetry samples as the firmware and the reference both take them.

A reading stands alone: what a sample leaves to be worked out from the one before (its interval,
new damage, body rates) is filled in.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import cos, dist, hypot, isfinite, sin

from seatloop import rotations
from seatloop.samples import GRAVITY_MPS2, Interruption, TelemetrySample, Vector

_ZERO: Vector = (0.0, 0.0, 0.0)
_BRAKE_HELD = 0.02  # above a pedal's noise at rest
_STEEP_COSINE = 0.7  # of the pitch
_SMOOTH_MPS2 = 1.5 * GRAVITY_MPS2
_SMOOTHING_S = 0.05


@dataclass(slots=True, kw_only=True)
class Reading:
    time_s: float
    interval_s: float
    interrupted: bool = False
    restarted: bool = False
    finite: bool = True
    is_velocity: bool = False
    vector: Vector = _ZERO
    """World velocity if `is_velocity`, and otherwise world acceleration without gravity."""
    attitude_rad: Vector = _ZERO
    """Roll, pitch and yaw."""
    rates_radps: Vector = _ZERO
    speed_mps: float | None = None
    forward_speed_mps: float = 0.0
    brake_released: bool = False
    new_damage: float | None = None
    """None leaves it to be derived from the motion."""
    position_m: Vector | None = None
    touching: tuple[str, ...] = ()
    effects: Sequence[float] = ()
    """Heave in the rig's unit of length, and roll and pitch in radians. Empty if all are off."""
    cue_scale: float = 1.0
    """Multiplies the forces that are cued, to fit the cue to the car. From 1/8 to 2."""


Effects = Callable[[TelemetrySample, Reading], Vector]


class _Loops:
    """Keeps a vertical loop from being taken for a crash.

    The crash detector looks for sudden changes along and across the heading. As the nose passes
    the vertical the heading swings round, so a steady acceleration seems to reverse. There, a
    change counts only if it is sudden in the world frame too.
    """

    def __init__(self) -> None:
        self._vector: Vector | None = None
        self._slow_mps2: Vector | None = None

    def is_smooth_and_steep(self, reading: Reading) -> bool:
        if abs(cos(reading.attitude_rad[1])) > _STEEP_COSINE or reading.interval_s <= 0:
            self._vector = self._slow_mps2 = None
            return False
        before, self._vector = self._vector, reading.vector
        if before is None:
            return False
        now_mps2 = reading.vector
        if reading.is_velocity:
            change_mps = rotations.added(reading.vector, before, -1)
            now_mps2 = rotations.scaled(change_mps, 1 / reading.interval_s)
        if self._slow_mps2 is None:
            self._slow_mps2 = now_mps2
            return False
        weight = reading.interval_s / (_SMOOTHING_S + reading.interval_s)
        self._slow_mps2 = rotations.between(self._slow_mps2, now_mps2, weight)
        return dist(now_mps2[:2], self._slow_mps2[:2]) < _SMOOTH_MPS2


class Reader:
    def __init__(self, effects: Effects | None = None) -> None:
        self._effects = effects
        self._last_time_s: float | None = None
        self._attitude: rotations.Matrix | None = None
        self._damage: float | None = None
        self._loops = _Loops()

    def read(self, sample: TelemetrySample) -> Reading:
        step_s = 0.0
        if self._last_time_s is not None:
            step_s = sample.time_s - self._last_time_s if sample.step_s is None else sample.step_s
        self._last_time_s = sample.time_s
        # Whole microseconds, so that 0.003 - 0.002 is on a limit of 0.001 and not just below it.
        interval_s = round(step_s, 6) if isfinite(step_s) else 0.0
        reading = Reading(time_s=sample.time_s, interval_s=interval_s)
        if sample.interruption or not _is_finite(sample):
            reading.interrupted = sample.interruption is not None
            reading.restarted = sample.interruption is Interruption.RESTART
            reading.finite = reading.interrupted
            self._attitude = self._damage = None
        else:
            self._fill(reading, sample)
        if self._effects:
            reading.effects = self._effects(sample, reading)
        return reading

    def _fill(self, reading: Reading, sample: TelemetrySample) -> None:
        reading.attitude_rad = (sample.roll_rad, sample.pitch_rad, sample.yaw_rad)
        attitude = rotations.from_angles(*reading.attitude_rad)
        if sample.velocity_mps is not None:
            x, y, _ = reading.vector = sample.velocity_mps
            reading.is_velocity = True
            reading.speed_mps = hypot(x, y)
            reading.forward_speed_mps = x * cos(sample.yaw_rad) + y * sin(sample.yaw_rad)
        else:
            reading.vector = rotations.rotate(attitude, sample.acceleration_mps2 or _ZERO)
            if sample.forward_speed_mps is not None:
                reading.speed_mps = abs(sample.forward_speed_mps)
                reading.forward_speed_mps = sample.forward_speed_mps
        if sample.rates_radps is not None:
            reading.rates_radps = sample.rates_radps
        elif self._attitude and reading.interval_s > 0:
            reading.rates_radps = rotations.body_rates(self._attitude, attitude, reading.interval_s)
        if sample.damage is not None:
            before = sample.damage if self._damage is None else self._damage
            reading.new_damage = max(0.0, sample.damage - before)
            if sample.damage_is_partial and not reading.new_damage:
                reading.new_damage = None
        if sample.new_damage is not None:
            reading.new_damage = reading.new_damage or sample.new_damage
        if self._loops.is_smooth_and_steep(reading) and reading.new_damage is None:
            reading.new_damage = 0.0
        reading.brake_released = sample.brake is not None and sample.brake < _BRAKE_HELD
        reading.position_m = sample.position_m
        reading.touching = sample.touching
        self._attitude = attitude
        self._damage = sample.damage


def _is_finite(sample: TelemetrySample) -> bool:
    total = sample.roll_rad + sample.pitch_rad + sample.yaw_rad
    for vector in (sample.velocity_mps, sample.acceleration_mps2, sample.rates_radps):
        total += sum(vector or ())
    for value in (sample.step_s, sample.forward_speed_mps, sample.brake, sample.damage):
        total += value or 0.0
    total += sample.new_damage or 0.0
    return isfinite(total) and abs(total) < 1e30
