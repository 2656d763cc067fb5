"""Migrates settings that were flashed under protocol 1.

The bare numbers are that layout's offsets, which will never change.
"""

from seatloop_fw.kinds.motor.settings import MotorSettings
from seatloop_fw.kinds.servo.settings import ServoSettings
from seatloop_fw.settings import (
    CrashSettings,
    EstimatorSettings,
    KindSettings,
    LimiterSettings,
    Settings,
    ShapingSettings,
)
from seatloop_fw.version_2 import update_motors


def migrated(old: "list[int]") -> "list[int] | None":
    """The settings in today's layout. The record section is empty, until a host sends its own."""
    if len(old) != 412:
        return None
    new = [0] * Settings.WORDS

    def put(slot: int, values: "list[int]", more_bits: int = 0) -> None:
        new[slot : slot + len(values)] = [value << more_bits for value in values]

    count, wiring, pwm_hz = old[18:21]
    put(Settings.BOARD, old[:18])
    put(Settings.SENSOR, old[69:94])
    put(Settings.TILT, old[94:97])
    put(Settings.MOTION, old[97:100])
    put(Settings.CRASH, old[100:112])
    put(Settings.CRASH + CrashSettings.MAX_DAMAGE_Q8, old[105:107], 4)
    put(Settings.ESTIMATOR, old[112:120])
    put(Settings.ESTIMATOR + EstimatorSettings.ONSET_US, [150_000, 300_000])
    put(Settings.SHAPING, old[120:132])
    put(Settings.SHAPING + ShapingSettings.LIMIT_Q20, old[132:140], 4)
    put(Settings.WASHOUT, old[140:214])
    put(Settings.LEGS, old[214:354])
    put(Settings.LIMITER, [count, old[357], count])
    put(Settings.LIMITER + LimiterSettings.MAX_STEP_Q22, [old[356]])
    put(Settings.SAFETY, old[370:374])

    def column(first: int) -> "list[int]":
        return old[first : first + 4 * count : 4]

    kind, package = Settings.KIND, b"seatloop_fw.kinds." + (b"motor" if wiring else b"servo")
    put(kind, [int.from_bytes((package + b"\0")[at : at + 3], "big") for at in range(0, 24, 3)])
    put(kind + KindSettings.KIND_HASH, [MotorSettings.HASH if wiring else ServoSettings.HASH])
    put(kind + KindSettings.COUNT, [count, old[0]])
    pins = [pin for n in range(count) for pin in old[21 + 4 * n : 24 + 4 * n] if pin >= 0]
    put(
        kind + KindSettings.OUTPUT_PINS,
        pins + [-1] * (KindSettings.WORDS - KindSettings.OUTPUT_PINS - len(pins)),
    )
    if wiring:
        put(kind + MotorSettings.PWM_HZ, [pwm_hz, wiring == 2, -1] + column(24))
        put(kind + MotorSettings.PROPORTIONAL_Q8, old[375:400])
        put(kind + MotorSettings.POT_SCALE_Q25, old[400:406], 3)
        put(kind + MotorSettings.POLARITY, old[406:412])
        update_motors(new)
    else:
        put(kind + ServoSettings.PWM_HZ, [pwm_hz])
        put(kind + ServoSettings.CENTER_U16, column(45))
        put(kind + ServoSettings.SPAN_U16, column(46))
        put(kind + ServoSettings.LOWEST_U16, column(47))
        put(kind + ServoSettings.HIGHEST_U16, column(48))
    return new
