"""The car's motion, from a sample of telemetry."""

import micropython
from micropython import const

from seatloop_fw import wire
from seatloop_fw.fixed import ONE_Q16, divide_q16, multiply
from seatloop_fw.signals import Signal
from seatloop_fw.stages.motion import Slot

_G_Q16_PER_UNIT = const(668281)  # 1 (0.1 mm/s)/us, in g
_MAX_CHANGE_PER_US = const(25)  # 2500 m/s^2 on each axis
_MIN_INTERVAL_US = const(100)
# An acceleration in mm/s^2 equals the change of velocity, in 0.1 mm/s, over this interval.
_ACCELERATION_SPAN_US = const(100_000)


@micropython.viper
def step(state: ptr32, signals: ptr32, frame: ptr32) -> object:
    motion = signals[Signal.MOTION] | frame[wire.Telemetry.FLAGS] | wire.ARRIVED
    interval_us = frame[wire.Telemetry.INTERVAL_US]
    signals[Signal.INTERVAL_US] = interval_us
    signals[Signal.SPEED_MMPS] = frame[wire.Telemetry.SPEED_MMPS]
    signals[Signal.FORWARD_MMPS] = frame[wire.Telemetry.FORWARD_MMPS]
    signals[Signal.NEW_DAMAGE_Q4] = frame[wire.Telemetry.NEW_DAMAGE_Q4]
    signals[Signal.CUE_BOOST_Q8] = frame[wire.Telemetry.CUE_BOOST_Q8]
    state[Slot.SILENT_TICKS] = 0

    # After a lost frame the interval no longer spans the change of velocity.
    has_baseline = state[Slot.HAS_BASELINE]
    if (frame[wire.Telemetry.SEQUENCE] - state[Slot.LAST_SEQUENCE]) & wire.SEQUENCE_MASK != 1:
        has_baseline = 0
    state[Slot.LAST_SEQUENCE] = frame[wire.Telemetry.SEQUENCE]
    if motion & (wire.INTERRUPTED | wire.NOT_FINITE):
        state[Slot.HAS_BASELINE] = 0
        signals[Signal.MOTION] = motion | wire.BROKEN
        return None
    state[Slot.HAS_BASELINE] = motion & wire.IS_VELOCITY

    x = frame[wire.Telemetry.VECTOR]
    y = frame[wire.Telemetry.VECTOR + 1]
    z = frame[wire.Telemetry.VECTOR + 2]
    span_us = _ACCELERATION_SPAN_US
    if motion & wire.IS_VELOCITY:
        span_us = interval_us
        x -= state[Slot.VELOCITY]
        y -= state[Slot.VELOCITY + 1]
        z -= state[Slot.VELOCITY + 2]
        for axis in range(3):
            state[Slot.VELOCITY + axis] = frame[wire.Telemetry.VECTOR + axis]
    if interval_us > state[Slot.GAP_US]:
        motion |= wire.BROKEN
    elif interval_us >= _MIN_INTERVAL_US and (has_baseline or not motion & wire.IS_VELOCITY):
        motion |= wire.FRESH
        signals[Signal.HORIZONTAL_Q16] = x
        signals[Signal.HORIZONTAL_Q16 + 1] = y
        signals[Signal.HORIZONTAL_Q16 + 2] = z
        _project(signals, frame, span_us)
    signals[Signal.MOTION] = motion


@micropython.viper
def _project(signals: ptr32, frame: ptr32, span_us: int) -> object:
    """Convert the world velocity change in `HORIZONTAL_Q16` to acceleration in the car's axes."""
    limit = _MAX_CHANGE_PER_US * span_us
    factor_q16 = int(divide_q16(_G_Q16_PER_UNIT, span_us))
    for slot in range(Signal.HORIZONTAL_Q16, Signal.HORIZONTAL_Q16 + 3):
        change = signals[slot]
        if change > limit:
            change = limit
        elif change < -limit:
            change = -limit
        signals[slot] = int(multiply(change, factor_q16, 16))

    slot = wire.Telemetry.ATTITUDE_Q15
    turn(signals, Signal.HORIZONTAL_Q16, Signal.HORIZONTAL_Q16 + 1, frame[slot], frame[slot + 1])
    signals[Signal.VERTICAL_Q16] = signals[Signal.HORIZONTAL_Q16 + 2]
    signals[Signal.HORIZONTAL_Q16 + 2] = 0

    signals[Signal.FELT_Q16] = signals[Signal.HORIZONTAL_Q16]
    signals[Signal.FELT_Q16 + 1] = signals[Signal.HORIZONTAL_Q16 + 1]
    signals[Signal.FELT_Q16 + 2] = signals[Signal.VERTICAL_Q16] + ONE_Q16
    turn(signals, Signal.FELT_Q16 + 2, Signal.FELT_Q16, frame[slot + 2], frame[slot + 3])
    turn(signals, Signal.FELT_Q16 + 1, Signal.FELT_Q16 + 2, frame[slot + 4], frame[slot + 5])
    signals[Signal.FELT_Q16 + 2] -= ONE_Q16
    for axis in range(3):
        signals[Signal.FELT_Q16 + 3 + axis] = frame[wire.Telemetry.RATES_Q10 + axis] << 6


@micropython.viper
def turn(values: ptr32, x_slot: int, y_slot: int, cosine_q15: int, sine_q15: int) -> object:
    """Express a 2D vector, within +-2^28, in axes that are rotated by the given angle."""
    x_high = values[x_slot] >> 14
    y_high = values[y_slot] >> 14
    x_low = values[x_slot] & 0x3FFF
    y_low = values[y_slot] & 0x3FFF
    low = (x_low * cosine_q15 + y_low * sine_q15) >> 14
    values[x_slot] = (x_high * cosine_q15 + y_high * sine_q15 + low + 1) >> 1
    low = (y_low * cosine_q15 - x_low * sine_q15) >> 14
    values[y_slot] = (y_high * cosine_q15 - x_high * sine_q15 + low + 1) >> 1
