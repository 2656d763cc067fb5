"""The car's motion, from whichever source drives this run, in the form the later stages read."""

import micropython
from micropython import const

from seatloop_fw.fixed import divide_q16, multiply, turn

# Settings
_PERIOD_US = const(0)
_GAP_US = const(1)
_STALE_TICKS = const(2)
# State
_SILENT_TICKS = const(3)
_HAS_BASELINE = const(4)
_LAST_SEQUENCE = const(5)
_VELOCITY = const(6)  # 3 words
WORDS = const(9)
# Signals
_MOTION = const(11)
_ACCELERATION_Q16 = const(12)
_RATES_Q16 = const(15)
_INTERVAL_US = const(32)
_HORIZONTAL_Q16 = const(33)
_VERTICAL_Q16 = const(36)
_SPEED_MMPS = const(37)
_FORWARD_MMPS = const(38)
_NEW_DAMAGE_Q4 = const(39)
_FELT_Q16 = const(44)  # specific force less 1 g upward, then body rates
_AXES_Q14 = const(64)
# A decoded frame
_FRAME_SEQUENCE = const(0)
_FRAME_FLAGS = const(2)
_FRAME_AXES_Q14 = const(2)
_FRAME_INTERVAL_US = const(3)
_FRAME_VECTOR = const(4)
_FRAME_SPEED_MMPS = const(7)
_FRAME_FORWARD_MMPS = const(8)
_FRAME_NEW_DAMAGE_Q4 = const(9)
_FRAME_ATTITUDE_Q15 = const(10)
_FRAME_RATES_Q10 = const(16)
# Flags
_INTERRUPTED = const(1)
_NOT_FINITE = const(4)
_IS_VELOCITY = const(8)
_ARRIVED = const(128)
_FRESH = const(256)
_BROKEN = const(512)
_SEQUENCE_MASK = const(0x3FF)
_MAX_ACTUATORS = const(6)
_TILT_DELAYED_UP_Q14 = const(15)

_ONE_G_Q16 = const(1 << 16)
_G_Q16_PER_UNIT = const(668281)  # in 0.1 mm/s per microsecond
_MAX_CHANGE_PER_US = const(25)  # 2500 m/s^2 on each axis
_MIN_INTERVAL_US = const(100)
# An acceleration in mm/s^2 is the change of velocity, in 0.1 mm/s, over this long.
_ACCELERATION_SPAN_US = const(100_000)


@micropython.viper
def from_telemetry(state: ptr32, signals: ptr32, frame: ptr32) -> object:
    motion = signals[_MOTION] | frame[_FRAME_FLAGS] | _ARRIVED
    interval_us = frame[_FRAME_INTERVAL_US]
    signals[_INTERVAL_US] = interval_us
    signals[_SPEED_MMPS] = frame[_FRAME_SPEED_MMPS]
    signals[_FORWARD_MMPS] = frame[_FRAME_FORWARD_MMPS]
    signals[_NEW_DAMAGE_Q4] = frame[_FRAME_NEW_DAMAGE_Q4]
    state[_SILENT_TICKS] = 0

    # After a lost frame the interval no longer spans the change of velocity.
    has_baseline = state[_HAS_BASELINE]
    if (frame[_FRAME_SEQUENCE] - state[_LAST_SEQUENCE]) & _SEQUENCE_MASK != 1:
        has_baseline = 0
    state[_LAST_SEQUENCE] = frame[_FRAME_SEQUENCE]
    if motion & (_INTERRUPTED | _NOT_FINITE):
        state[_HAS_BASELINE] = 0
        signals[_MOTION] = motion | _BROKEN
        return None
    state[_HAS_BASELINE] = motion & _IS_VELOCITY

    x = frame[_FRAME_VECTOR]
    y = frame[_FRAME_VECTOR + 1]
    z = frame[_FRAME_VECTOR + 2]
    span_us = _ACCELERATION_SPAN_US
    if motion & _IS_VELOCITY:
        span_us = interval_us
        x -= state[_VELOCITY]
        y -= state[_VELOCITY + 1]
        z -= state[_VELOCITY + 2]
        for axis in range(3):
            state[_VELOCITY + axis] = frame[_FRAME_VECTOR + axis]
    if interval_us > state[_GAP_US]:
        motion |= _BROKEN
    elif interval_us >= _MIN_INTERVAL_US and (has_baseline or not motion & _IS_VELOCITY):
        motion |= _FRESH
        signals[_HORIZONTAL_Q16] = x
        signals[_HORIZONTAL_Q16 + 1] = y
        signals[_HORIZONTAL_Q16 + 2] = z
        _project(signals, frame, span_us)
    signals[_MOTION] = motion


@micropython.viper
def _project(signals: ptr32, frame: ptr32, span_us: int) -> object:
    """Turn the change of world velocity in the horizontal signals into the car's own axes."""
    limit = _MAX_CHANGE_PER_US * span_us
    factor_q16 = int(divide_q16(_G_Q16_PER_UNIT, span_us))
    for slot in range(_HORIZONTAL_Q16, _HORIZONTAL_Q16 + 3):
        change = signals[slot]
        if change > limit:
            change = limit
        elif change < -limit:
            change = -limit
        signals[slot] = int(multiply(change, factor_q16, 16))

    slot = _FRAME_ATTITUDE_Q15
    turn(signals, _HORIZONTAL_Q16, _HORIZONTAL_Q16 + 1, frame[slot], frame[slot + 1])
    signals[_VERTICAL_Q16] = signals[_HORIZONTAL_Q16 + 2]
    signals[_HORIZONTAL_Q16 + 2] = 0

    signals[_FELT_Q16] = signals[_HORIZONTAL_Q16]
    signals[_FELT_Q16 + 1] = signals[_HORIZONTAL_Q16 + 1]
    signals[_FELT_Q16 + 2] = signals[_VERTICAL_Q16] + _ONE_G_Q16
    turn(signals, _FELT_Q16 + 2, _FELT_Q16, frame[slot + 2], frame[slot + 3])
    turn(signals, _FELT_Q16 + 1, _FELT_Q16 + 2, frame[slot + 4], frame[slot + 5])
    signals[_FELT_Q16 + 2] -= _ONE_G_Q16
    for axis in range(3):
        signals[_FELT_Q16 + 3 + axis] = frame[_FRAME_RATES_Q10 + axis] << 6


@micropython.viper
def from_imu(state: ptr32, signals: ptr32, tilt: ptr32) -> object:
    """Gravity goes out with everything else along "up", so a gain error leaves none behind."""
    high = 0
    low = 0
    for axis in range(3):
        up_q14 = tilt[_TILT_DELAYED_UP_Q14 + axis]
        high += (signals[_ACCELERATION_Q16 + axis] >> 14) * up_q14
        low += (signals[_ACCELERATION_Q16 + axis] & 0x3FFF) * up_q14
    along = high + ((low + 0x2000) >> 14)
    for axis in range(3):
        reading = signals[_ACCELERATION_Q16 + axis]
        up_q14 = tilt[_TILT_DELAYED_UP_Q14 + axis]
        vertical = (along >> 14) * up_q14 + (((along & 0x3FFF) * up_q14 + 0x2000) >> 14)
        signals[_HORIZONTAL_Q16 + axis] = reading - vertical
        signals[_FELT_Q16 + axis] = reading
        signals[_FELT_Q16 + 3 + axis] = signals[_RATES_Q16 + axis]
    signals[_FELT_Q16 + 2] -= _ONE_G_Q16
    signals[_VERTICAL_Q16] = along - _ONE_G_Q16
    signals[_INTERVAL_US] = state[_PERIOD_US]
    signals[_MOTION] |= _ARRIVED | _FRESH
    state[_SILENT_TICKS] = 0


@micropython.viper
def from_axes(state: ptr32, signals: ptr32, frame: ptr32) -> object:
    """Actuator positions that someone else has cued. They bypass all but the limits."""
    for index in range(_MAX_ACTUATORS):
        signals[_AXES_Q14 + index] = frame[_FRAME_AXES_Q14 + index]
    signals[_MOTION] |= _FRESH
    state[_SILENT_TICKS] = 0


@micropython.viper
def wait(state: ptr32, signals: ptr32) -> object:
    """A tick with no sample. Enough of them in a row are an interruption."""
    if state[_SILENT_TICKS] < state[_STALE_TICKS]:
        state[_SILENT_TICKS] += 1
        if state[_SILENT_TICKS] == state[_STALE_TICKS]:
            state[_HAS_BASELINE] = 0
            signals[_MOTION] |= _INTERRUPTED | _BROKEN
