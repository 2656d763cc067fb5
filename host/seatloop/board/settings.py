"""Compiles a profile into the firmware's settings words, and refuses values that don't fit."""

from collections.abc import Sequence
from math import ceil, expm1, floor, hypot, radians, sin, tau

from seatloop.board.bandwidth import plan_link
from seatloop.board.extra_settings import extra_settings
from seatloop.board.leg_settings import leg_settings
from seatloop.board.records import record_fields
from seatloop.board.words import Words, floating, lay_out, q
from seatloop.errors import ProfileError
from seatloop.profile import Profile
from seatloop.profile.cueing import (
    CUES,
    EASE_S,
    EASED_TILT_DPS,
    Rotation,
    Tilt,
    Tracking,
    Translation,
)
from seatloop.profile.installation import Limits
from seatloop.rig.payload import head_from_pivot_m
from seatloop.samples import GRAVITY_MPS2
from seatloop.system.words import listed
from seatloop.ticks.calibration import Calibration
from seatloop_fw import settings

_TINY = 1e-6  # so that a limit which is a whole number of steps stays one
# Step per tick, and its change per tick, that the limiter holds finely enough to match the
# reference
_STEP_RANGE = (0.0003, 0.1)
_CHANGE_RANGE = (0.000016, 0.0078)
_MOST_ERROR_RAD = 1.9  # more than the tracker can ever have
_FOR_THE_GAME = ("MOTION", "CRASH", "ESTIMATOR", "SHAPING", "WASHOUT", "EFFECTS", "EXTRAS")


def compile_settings(profile: Profile, calibration: Calibration | None = None) -> list[int]:
    rest_ticks = profile.ticks(profile.imu.rest_s)
    legs, *belts = map(_kind, profile.banks)
    sections: dict[str, Sequence[int]] = {
        "board": lay_out(settings.BoardSettings, _board(profile)),
        "record": lay_out(settings.RecordSettings, _record(profile)),
        "sensor": [*(calibration or Calibration()).to_words(), rest_ticks],
        **stage_settings(profile),
        "limiter": lay_out(settings.LimiterSettings, _limiter(profile)),
        "belts": belts[0] if belts else [],
        "kind": legs,
    }
    return lay_out(settings.Settings, sections)


def stage_settings(profile: Profile) -> dict[str, Sequence[int]]:
    """The sections that would be the same on any board, however many actuators it drives."""
    rate_hz = profile.board.rate_hz
    for group in profile.limits:
        _require_within(group, "speed", group.speed, _STEP_RANGE, group.travel * rate_hz)
        if group.acceleration:
            scale = group.travel * rate_hz**2
            _require_within(group, "acceleration", group.acceleration, _CHANGE_RANGE, scale)
    return {
        "tilt": lay_out(settings.TiltSettings, _tilt(profile)),
        "motion": lay_out(settings.MotionSettings, _motion(profile)),
        "crash": lay_out(settings.CrashSettings, _crash(profile)),
        "estimator": lay_out(settings.EstimatorSettings, _estimator(profile)),
        "shaping": lay_out(settings.ShapingSettings, _shaping(profile)),
        "washout": lay_out(settings.WashoutSettings, _washout(profile)),
        "legs": leg_settings(profile),
        "safety": lay_out(settings.SafetySettings, _safety(profile)),
        "extras": extra_settings(profile),
        "effects": lay_out(settings.EffectsSettings, _effects(profile)),
    }


def require_switchable(old: Profile, new: Profile, game: str) -> None:
    """Raises unless they differ only in what a board takes up in mid-run, at a SWITCH."""
    was, now = compile_settings(old), compile_settings(new)
    if old.extras.fitted().keys() != new.extras.fitted().keys() or any(
        was[start : start + size] != now[start : start + size]
        for name, (start, size, _) in settings.Settings.SECTIONS.items()
        if name not in _FOR_THE_GAME
    ):
        tables = [name for name, table in new if table != getattr(old, name)]
        tables = [f"[{name}]" for name in tables if name.upper() not in (*_FOR_THE_GAME, "CUEING")]
        raise ProfileError(
            f"The profile of {game} changes {listed(tables or ['[extras] or [effects]'])}, which "
            "a running board can't take up. Move those settings to the rig's profile, or start a "
            f"drive with --from {game}."
        )


def _micros(seconds: float) -> int:
    return round(seconds * 1e6)


def _pin(number: int | None) -> int:
    return -1 if number is None else number


def _board(profile: Profile) -> Words:
    plan, pins = plan_link(profile), profile.pins
    is_rp2 = profile.chip.port == "rp2"
    return {
        "rate_hz": profile.board.rate_hz,
        "timer_id": -1 if is_rp2 else 0,
        "watchdog_ms": profile.board.watchdog_ms,
        "stop_pin": _pin(pins.emergency_stop),
        "button_pin": _pin(pins.button),
        "standalone": profile.board.standalone,
        "link_timeout_ticks": profile.ticks(profile.link.timeout_s),
        "report_ticks": plan.report_ticks,
        "output_ticks": plan.output_ticks,
        # What the host's serial driver can buffer while the program isn't reading.
        "credit_bytes": 4000,
        "bytes_per_second": (plan.baud or 0) // 10,
        "i2c_bus": (pins.sda or 0) >> 1 & 1 if is_rp2 else 0,
        "sda_pin": _pin(pins.sda),
        "scl_pin": _pin(pins.scl),
        "i2c_hz": profile.imu.i2c_hz,
        "background_read": profile.imu.background_read,
        "imu_off_rig": profile.imu.off_rig,
        "imu_stuck_ticks": round(profile.imu.stuck_s * profile.board.rate_hz),
        "clock_mhz": profile.board.clock_mhz or 0,
    }


def _record(profile: Profile) -> Words:
    fields, input_count = record_fields(profile)
    entries = [signal << 16 | dropped << 8 | width for signal, dropped, width in fields]
    return {"entry_count": len(entries), "input_count": input_count, "entries": entries}


def _kind(profile: Profile) -> list[int]:
    actuators = profile.actuators
    layout, own = actuators.words(profile)
    name = actuators.firmware.encode("ascii") + bytes(2)
    pins = [use.pin for use in actuators.pins(profile) if use.is_output]
    shared: Words = {
        "package": [int.from_bytes(name[at : at + 3]) for at in range(0, len(name) - 2, 3)],
        "kind_hash": layout.HASH,
        "count": profile.actuator_count,
        "rate_hz": profile.board.rate_hz,
        "output_pins": pins + [-1] * (layout.FIELDS["OUTPUT_PINS"] - len(pins)),
    }
    return lay_out(layout, {**shared, **own})


def _tilt(profile: Profile) -> Words:
    return {
        "rate_hz": profile.board.rate_hz,
        "weight_q22": q(1 / profile.board.rate_hz / profile.imu.tilt_time_s, 22),
        "advance_q22": 0,  # the board knows its own IMU's delay
        "in_car": profile.imu.carried_by == "car",
        "level": profile.imu.level,
    }


def _motion(profile: Profile) -> Words:
    return {
        "period_us": 1_000_000 // profile.board.rate_hz,
        "gap_us": _micros(profile.estimator.max_interval_s),
        "stale_ticks": profile.ticks(profile.safety.stale_s),
    }


def _crash(profile: Profile) -> Words:
    crash = profile.crash
    return {
        "floor_q16": q(crash.floor_g, 16),
        "slow_us": _micros(crash.driving_time_s),
        "fast_us": _micros(crash.jerk_smoothing_s),
        "vertical_weight_q15": q(crash.vertical_weight, 15),
        "damage_per_mps": crash.damage_per_mps,
        "max_damage_q8": q(crash.max_damage, 8),
        "min_damage_q8": q(crash.min_damage, 8),
        "full_jerk_q8": q(crash.full_jerk_mps3 / GRAVITY_MPS2, 8),
        "group_distance_um": round(crash.group_distance_m * 1e6),
        "quiet_us": _micros(crash.quiet_s),
        "crash_timeout_us": _micros(crash.timeout_s),
        "still_mmps": ceil(crash.still_mps * 1000 - _TINY),
    }


def _estimator(profile: Profile) -> Words:
    estimator = profile.estimator
    return {
        "min_interval_us": _micros(estimator.min_interval_s),
        "max_interval_us": _micros(estimator.max_interval_s),
        "max_speed_mmps": floor(estimator.max_speed_kmh / 3.6 * 1000 + _TINY),
        # A value on the limit passes, whichever way the integer square root rounds it.
        "max_acceleration_q16": q(estimator.max_acceleration_g * 1.0002, 16),
        "smoothing_us": _micros(estimator.smoothing_s),
        "braking_q16": q(estimator.braking_g, 16),
        "braking_speed_mmps": ceil(estimator.braking_speed_mps * 1000 - _TINY),
        "cornering_speed_mmps": ceil(estimator.cornering_speed_mps * 1000 - _TINY),
        "onset_us": _micros(estimator.onset_s),
        "ringing_us": _micros(estimator.ringing_s),
    }


def _shaping(profile: Profile) -> Words:
    gains, limits = [0] * len(CUES), [0] * len(CUES)
    for name, axis in profile.cueing.axes().items():
        if isinstance(axis, Translation):
            unit_mm = profile.rig.unit_mm
            if axis.limit_mm > unit_mm:
                raise ProfileError(
                    f"cueing.{name}.limit_mm is {axis.limit_mm:g}, and the most for this rig is "
                    f"{unit_mm:g} (its crank, or half its stroke). Lower it."
                )
            limit = axis.limit_mm / unit_mm
            per_input = axis.gain * GRAVITY_MPS2 * 1000 / axis.corner_radps**2 / unit_mm
        elif isinstance(axis, Rotation):
            limit, per_input = radians(axis.limit_deg), axis.gain / axis.corner_radps
        else:
            limit = sin(radians(axis.limit_deg))
            per_input = -axis.gain if name == "pitch_tilt" else axis.gain
        if abs(per_input) > 256 * limit:
            raise ProfileError(
                f"[cueing.{name}] would reach its limit at an input of {limit / abs(per_input):.2g}"
                " g or rad/s, and the least is 0.004. Lower its gain, or raise its corner or limit."
            )
        gains[CUES.index(name)], limits[CUES.index(name)] = q(per_input / limit, 16), q(limit, 20)
    return {
        "gate_q16": q(profile.cueing.crash_gate_g, 16),
        "jolt_ticks": profile.ticks(profile.cueing.crash_jolt_s),
        "hold_ticks": profile.ticks(profile.cueing.crash_hold_s),
        "recover_ticks": profile.ticks(profile.cueing.crash_recover_s),
        "gain_q16": gains,
        "limit_q20": limits,
    }


def _washout(profile: Profile) -> Words:
    rate_hz, cueing, axes = profile.board.rate_hz, profile.cueing, profile.cueing.axes()
    filters: list[int] = []
    for name, axis in axes.items():
        corner = axis.corner_radps
        high_pass = corner * axis.return_ratio if isinstance(axis, Translation) else 0
        second = corner if isinstance(axis, Translation | Tilt) else 0
        if isinstance(axis, Tilt) and cueing.direct:
            corner, second = axis.direct_corner_radps, 0
        smoothing = tau * (axis.smoothing_hz or 0)
        for corner_radps in (corner if name == "yaw" else high_pass, corner, second, smoothing):
            filters += floating(corner_radps / (2 * rate_hz + corner_radps), 16)
    words: Words = {
        "tilt_step_q26": q(radians(cueing.tilt_rate_dps) / rate_hz, 26),
        "channel_count": len(axes),
        "channels": [CUES.index(name) for name in axes],
        "filters": filters,
    }
    direct = _direct_tilt(profile)
    return {**words, **(direct if cueing.direct else dict.fromkeys(direct, 0))}


def _direct_tilt(profile: Profile) -> Words:
    rate_hz, cueing = profile.board.rate_hz, profile.cueing
    tilts = (cueing.roll_tilt, cueing.pitch_tilt)
    tracking = cueing.tracking(hypot(*head_from_pivot_m(profile)), rate_hz)
    lead_ticks = round(cueing.lead_s * rate_hz)
    return {
        "eased_step_q26": q(radians(min(cueing.tilt_rate_dps, EASED_TILT_DPS)) / rate_hz, 26),
        "ease_ticks": profile.ticks(EASE_S),
        "lead_ticks": 0 if tracking else lead_ticks,
        "tracker_lead_ticks": lead_ticks if tracking else 0,
        **_tracker(tracking, rate_hz),
        "most_sine_q22": [q(sin(radians(tilt.limit_deg)), 22) if tilt else 0 for tilt in tilts],
    }


def _tracker(tracking: Tracking | None, rate_hz: int) -> Words:
    corner_radps, most_radps, most_radps2 = tracking or (0, 0, 0)
    speeds_radps = (most_radps, min(most_radps, radians(EASED_TILT_DPS))) if tracking else ()
    return {
        "corner": floating(corner_radps / rate_hz, 15),
        "most_speed_q34": q(most_radps / rate_hz, 34),
        "most_change_q34": q(most_radps2 / rate_hz**2, 34),
        "reach_q30": [q(min(2 * s / corner_radps, _MOST_ERROR_RAD), 30) for s in speeds_radps],
    }


def _effects(profile: Profile) -> Words:
    weight = -expm1(-tau * profile.effects_band_hz / profile.board.rate_hz)
    return {"weight_q16": q(weight, 16) if profile.effects.gains else 0}


def _limiter(profile: Profile) -> Words:
    rate_hz, groups = profile.board.rate_hz, profile.limits
    return {
        "actuator_count": profile.actuator_count,
        "recovery_q22": q(1 / profile.rig.recovery_s / rate_hz, 22),
        "group_ends": [group.members.stop for group in groups],
        "max_step_q22": [floor(g.speed / g.travel / rate_hz * (1 << 22)) for g in groups],
        "park_q14": [q(position, 14) for position in profile.park_positions],
        "max_change_q26": [q((g.acceleration or 0) / g.travel / rate_hz**2, 26) for g in groups],
    }


def _require_within(
    group: Limits, name: str, limit: float, bounds: tuple[float, float], scale: float
) -> None:
    least, most = (bound * scale for bound in bounds)
    if not least <= limit <= most:
        raise ProfileError(
            f"The rig's {name} limit is {limit:g}, and at this rate with this travel it must be "
            f"from {least:.4g} to {most:.0f}. Change it in [{group.table}]."
        )


def _safety(profile: Profile) -> Words:
    return {
        "ramp_ticks": profile.ticks(profile.safety.ramp_s),
        "settle_ticks": profile.ticks(profile.safety.settle_s),
        "imu_timeout_ticks": profile.ticks(profile.imu.timeout_s),
        "button_ticks": profile.button_ticks,
        "park_ticks": round(profile.park_ramp_s * profile.board.rate_hz),
        "homes": profile.actuators.homes,
        "let_down_ticks": round(profile.let_down_s * profile.board.rate_hz),
    }
