"""Migrates settings that were flashed under an earlier layout of protocol 2.

Those that name no sections had room for six actuators. Apart from that, later layouts have only
added sections, or appended words to sections. In most new words, 0 selects the old behaviour. Where
that was unsafe, the kind's new words are worked out from its old ones.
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
# The kinds' hashes in those layouts. The first of each pair is from before a rig was let down.
_BARE_HASH, _SERVO_HASH = 12284125, 10553260
_MOTOR_HASHES, _STEP_HASHES = (136611, 9656412), (9547834, 15853963)
_PIN_WORDS = KindSettings.WORDS - KindSettings.OUTPUT_PINS
_LET_DOWN_S = 40


def migrated(
    layout: int, sections: "list[tuple[str, int, int]] | None", old: "list[int]"
) -> "list[int] | None":
    """The settings in today's layout. The record section is empty, until a host sends its own.

    `sections` has the name, size and hash of each. If one has changed other than by growing at its
    end, its words would be misread, so the result is None.
    """
    had_six = not sections
    sections = sections or [(name, size, 0) for name, size in zip(_NAMES.split(), _SIZES[layout])]
    new, taken, places = [0] * Settings.WORDS, 0, Settings.SECTIONS
    for name, size, stored_hash in sections:
        start, room, hashes = places[name]
        words, taken = old[taken : taken + size], taken + size
        if had_six and start == Settings.LIMITER:
            words = _widened(words, LimiterSettings.SIZES)
        if start != Settings.RECORD:
            if size > room or (stored_hash and stored_hash not in hashes):
                return None
            new[start : start + len(words)] = words
    if taken != len(old):
        return None
    kind_hash = new[Settings.KIND + KindSettings.KIND_HASH]
    if had_six:
        _widen_kind(new, kind_hash)
    for slot in (Settings.KIND + KindSettings.KIND_HASH, Settings.BELTS + KindSettings.KIND_HASH):
        for hashes in (MotorSettings.HASHES, ServoSettings.HASHES, StepSettings.HASHES):
            if new[slot] in hashes[len(KindSettings.HASHES) :]:
                new[slot] = hashes[-1]
    return new


def _widened(old: "list[int]", sizes: "tuple[int, ...]") -> "list[int]":
    """A section with room for six actuators, as one with today's sizes of field."""
    new: list[int] = []
    for size in sizes:
        old_size = {wire.MAX_ACTUATORS: 6, _PIN_WORDS: 20}.get(size, size)
        field, old = old[:old_size], old[old_size:]
        new += field + [-1 if size == _PIN_WORDS else 0] * (size - len(field))
    return new


def _widen_kind(settings: "list[int]", kind_hash: int) -> None:
    """A builder's own kind keeps its stale hash, and so is refused until it is flashed again."""
    for old_hashes, sizes, new_hash in (
        ((_BARE_HASH,), KindSettings.SIZES, KindSettings.HASH),
        ((_SERVO_HASH,), ServoSettings.SIZES, ServoSettings.HASH),
        (_MOTOR_HASHES, MotorSettings.SIZES, MotorSettings.HASH),
        (_STEP_HASHES, StepSettings.SIZES, StepSettings.HASH),
    ):
        if kind_hash in old_hashes:
            words = _widened(settings[Settings.KIND :], sizes)
            settings[Settings.KIND : Settings.KIND + len(words)] = words
            settings[Settings.KIND + KindSettings.KIND_HASH] = new_hash
    if kind_hash == _MOTOR_HASHES[0]:
        update_motors(settings)
    elif kind_hash == _STEP_HASHES[0]:
        _update_drives(settings)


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
