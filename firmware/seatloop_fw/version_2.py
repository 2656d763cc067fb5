"""Migrates settings that were flashed under an earlier layout of protocol 2.

Later layouts have only added sections, or appended words to sections. In most new words, 0 selects
the old behaviour. Where that was unsafe, the kind's new words are worked out from its old ones.
"""

from seatloop_fw import wire
from seatloop_fw.kinds.motor.settings import MotorSettings
from seatloop_fw.kinds.rp2_step_dir.settings import StepSettings
from seatloop_fw.kinds.servo.settings import ServoSettings
from seatloop_fw.settings import (
    BoardSettings,
    Extra,
    ExtrasSettings,
    KindSettings,
    LegsSettings,
    LimiterSettings,
    SafetySettings,
    Settings,
)

# The layouts from before the sections were stored, by their hashes. This table is complete.
_NAMES = "BOARD RECORD SENSOR TILT MOTION CRASH ESTIMATOR SHAPING WASHOUT LEGS LIMITER SAFETY"
_NAMES += " EXTRAS EFFECTS KIND"
_SIZES = {
    3446328: (18, 42, 25, 3, 3, 12, 10, 20, 74, 140, 20, 5, 0, 0, 109),
    11169551: (19, 42, 25, 3, 3, 12, 10, 20, 79, 140, 26, 6, 22, 1, 109),
    1777648: (19, 42, 25, 5, 3, 12, 10, 20, 79, 140, 26, 7, 22, 1, 109),
}
_MOTOR_HASH, _STEP_HASH = 136611, 9547834  # before a rig was let down
_LET_DOWN_S = 40


def migrated(
    layout: int, sections: "list[tuple[str, int, int]] | None", old: "list[int]"
) -> "list[int] | None":
    """The settings in today's layout. The record section is empty, until a host sends its own.

    `sections` has the name, size and hash of each. If one has changed other than by growing at its
    end, its words would be misread, so the result is None.
    """
    sections = sections or [(name, size, 0) for name, size in zip(_NAMES.split(), _SIZES[layout])]
    new, taken, places = [0] * Settings.WORDS, 0, Settings.SECTIONS
    for name, size, stored_hash in sections:
        start, room, hashes = places[name]
        if start != Settings.RECORD:
            if size > room or (stored_hash and stored_hash not in hashes):
                return None
            new[start : start + size] = old[taken : taken + size]
        taken += size
    if taken != len(old):
        return None
    kind_hash = new[Settings.KIND + KindSettings.KIND_HASH]
    for hashes in (MotorSettings.HASHES, ServoSettings.HASHES, StepSettings.HASHES):
        if kind_hash in hashes[len(KindSettings.HASHES) :]:
            new[Settings.KIND + KindSettings.KIND_HASH] = hashes[-1]
    if kind_hash == _MOTOR_HASH:
        update_motors(new)
    elif kind_hash == _STEP_HASH:
        _update_drives(new)
    return new


def update_motors(settings: "list[int]") -> None:
    """Let the rig down at an eighth of its half-travel a second, as its tilt isn't known here."""
    kind, rate_hz = Settings.KIND, settings[BoardSettings.RATE_HZ]
    settings[Settings.SAFETY + SafetySettings.LET_DOWN_TICKS] = _LET_DOWN_S * rate_hz
    settings[kind + MotorSettings.FADE_Q26] = (1 << 24) // rate_hz
    settings[kind + MotorSettings.STILL_TICKS] = 2 * rate_hz // 5
    for index in range(settings[kind + KindSettings.COUNT]):
        span = (1 << 25) // abs(settings[kind + MotorSettings.POT_SCALE_Q25 + index])
        settings[kind + MotorSettings.SINK_STEP_Q12 + index] = (span << 9) // rate_hz


def _update_drives(settings: "list[int]") -> None:
    """They keep their one enable pin. With a belt the legs now hold, and it is driven slack."""
    kind, leg_count = Settings.KIND, settings[Settings.LEGS + LegsSettings.LEG_COUNT]
    let_down_ticks = _LET_DOWN_S * settings[BoardSettings.RATE_HZ]
    settings[Settings.SAFETY + SafetySettings.LET_DOWN_TICKS] = let_down_ticks
    settings[kind + StepSettings.LEGS] = (1 << leg_count) - 1
    if settings[kind + StepSettings.HOME_LEVEL]:
        settings[kind + StepSettings.SURE_LEGS] = (1 << leg_count) - 1
    else:
        relief_ticks = settings[kind + StepSettings.TWIST_TICKS] // 8
        settings[kind + StepSettings.RELIEF_TICKS] = max(1, relief_ticks)
    follows_down = int(any(settings[kind + StepSettings.TWIST_Q8 + n] for n in range(leg_count)))
    settings[kind + StepSettings.FOLLOWS_DOWN] = follows_down

    # A whole stroke, at the lowest speed limit of any axis
    first = Settings.LIMITER + LimiterSettings.MAX_STEP_Q22
    ticks = (3 << 22) // min(step for step in settings[first : first + wire.MAX_ACTUATORS] if step)
    for index in range(settings[kind + KindSettings.COUNT]):
        extra = Settings.EXTRAS + ExtrasSettings.EXTRAS + (index - leg_count) * Extra.WORDS
        is_belt = index >= leg_count and settings[extra + Extra.GAIN_Q16] < 0  # braking pulls it
        if is_belt:
            settings[kind + StepSettings.HOLDS] = 1
        if is_belt or (follows_down and index < leg_count):
            settings[kind + StepSettings.LOWERING_TICKS + index] = ticks
