"""Encodes samples as frames, and decodes them to exactly what the board reads."""

from collections.abc import Sequence
from math import atan2, cos, sin

from seatloop.samples import ImuSample
from seatloop.ticks.calibration import ImuScales
from seatloop.ticks.readings import Reading
from seatloop_fw import wire

ONE_Q14 = 1 << 14
_VELOCITY_STEPS = 10_000  # in one m/s
_ACCELERATION_STEPS = 1000  # in one m/s^2
_SCALE_STEPS = 256


def _steps(value: float, per_unit: float, bits: int) -> int:
    """A value in integer steps, clamped to `bits` bits plus a sign."""
    most = (1 << bits) - 1
    return max(-most, min(most, round(value * per_unit)))


def telemetry_fields(reading: Reading) -> list[int]:
    """A telemetry frame after its header. It is longer if the reading has effects."""
    flags = (
        wire.INTERRUPTED * reading.interrupted
        | wire.RESTARTED * reading.restarted
        | wire.NOT_FINITE * (not reading.finite)
        | wire.IS_VELOCITY * reading.is_velocity
        | wire.HAS_SPEED * (reading.speed_mps is not None)
        | wire.BRAKE_RELEASED * reading.brake_released
        | wire.HAS_DAMAGE * (reading.new_damage is not None)
    )
    per_unit = _VELOCITY_STEPS if reading.is_velocity else _ACCELERATION_STEPS
    return [
        flags,
        max(0, _steps(reading.interval_s, 1e6, 20)),
        *[_steps(part, per_unit, 23) for part in reading.vector],
        _steps(reading.speed_mps or 0, 1000, 19),
        _steps(reading.forward_speed_mps, 1000, 19),
        _steps(reading.new_damage or 0, 16, 24),
        *[
            round(part(angle) * 32768)
            for angle in reading.attitude_rad[::-1]
            for part in (cos, sin)
        ],
        *[_steps(rate, 1024, 14) for rate in reading.rates_radps],
        _steps(reading.cue_scale - 1, _SCALE_STEPS, 8),
        *[_steps(part, ONE_Q14, 12) for part in reading.effects],
    ]


def telemetry_kind(reading: Reading) -> int:
    return wire.EFFECTS_FRAME if reading.effects else wire.TELEMETRY_FRAME


def as_sent(fields: Sequence[int]) -> Reading:
    """Decode the fields again, so that the reference gets exactly the board's input."""
    flags, interval_us, x, y, z, speed, forward, damage, *rest = fields
    yaw, pitch, roll = (atan2(rest[index + 1], rest[index]) for index in (0, 2, 4))
    per_unit = _VELOCITY_STEPS if flags & wire.IS_VELOCITY else _ACCELERATION_STEPS
    return Reading(
        time_s=0.0,
        interval_s=interval_us / 1e6,
        interrupted=bool(flags & wire.INTERRUPTED),
        restarted=bool(flags & wire.RESTARTED),
        finite=not flags & wire.NOT_FINITE,
        is_velocity=bool(flags & wire.IS_VELOCITY),
        vector=(x / per_unit, y / per_unit, z / per_unit),
        attitude_rad=(roll, pitch, yaw),
        rates_radps=(rest[6] / 1024, rest[7] / 1024, rest[8] / 1024),
        speed_mps=speed / 1000 if flags & wire.HAS_SPEED else None,
        forward_speed_mps=forward / 1000,
        brake_released=bool(flags & wire.BRAKE_RELEASED),
        new_damage=damage / 16 if flags & wire.HAS_DAMAGE else None,
        cue_scale=1 + rest[9] / _SCALE_STEPS,
        effects=[part / ONE_Q14 for part in rest[10:]],
    )


def imu_fields(sample: ImuSample) -> list[int]:
    """The counts that a perfect chip would give, clipped as it would clip them."""
    scales = ImuScales()
    forces = [_steps(part, 1 / scales.mps2_per_count, 15) for part in sample.specific_force_mps2]
    return forces + [_steps(part, 1 / scales.radps_per_count, 15) for part in sample.rates_radps]


def axes_fields(positions: Sequence[float]) -> list[int]:
    fields = [_steps(position, ONE_Q14, 15) for position in positions]
    return fields + [0] * (wire.MAX_ACTUATORS - len(fields))
