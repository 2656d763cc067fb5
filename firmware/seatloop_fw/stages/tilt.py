"""The tilt filter, which estimates the direction of gravity.

It is a second-order low-pass of the accelerometer, whose two state vectors are rotated by the
gyroscope's rates on every tick. So it filters in a non-rotating frame, where everything but gravity
averages out.
"""

import micropython
from micropython import const

from seatloop_fw import wire
from seatloop_fw.fixed import root
from seatloop_fw.layout import word
from seatloop_fw.settings import TiltSettings
from seatloop_fw.signals import Signal

_MAX_INPUT_Q16 = const(8 << 16)
_MIN_NORM_Q14 = const(4096)  # in a long free fall the gravity estimate tends to zero


class Slot(TiltSettings):
    GRAVITY_Q26 = word(3)  # within +-16 g
    TREND_Q26 = word(3)
    TURN_REMAINDER = word(3)
    TURN_Q16 = word(3)  # radians this tick, within +-0.25
    DELAYED_UP_Q14 = word(3)  # "up" at the time of the accelerometer's delayed reading
    NORM = word()


@micropython.viper
def step(state: ptr32, signals: ptr32) -> object:
    # Each tick's rotation is rounded so that its products fit 32 bits. The remainder is carried to
    # the next tick, so no rotation is lost.
    rate_hz = state[Slot.RATE_HZ]
    for axis in range(3):
        total = signals[Signal.RATES_Q16 + axis] + state[Slot.TURN_REMAINDER + axis]
        turn = (total + (rate_hz >> 1)) // rate_hz
        state[Slot.TURN_Q16 + axis] = turn
        state[Slot.TURN_REMAINDER + axis] = total - turn * rate_hz
    roll = state[Slot.TURN_Q16]
    pitch = state[Slot.TURN_Q16 + 1]
    yaw = state[Slot.TURN_Q16 + 2]

    # The midpoint rule: a plain Euler step would make the vectors grow in a fast spin.
    for slot in range(Slot.GRAVITY_Q26, Slot.TREND_Q26 + 3, 3):
        fine_x = state[slot]
        fine_y = state[slot + 1]
        fine_z = state[slot + 2]
        x = (fine_x + 0x2000) >> 14
        y = (fine_y + 0x2000) >> 14
        z = (fine_z + 0x2000) >> 14
        middle_x = (fine_x + ((y * yaw - z * pitch) >> 3) + 0x2000) >> 14
        middle_y = (fine_y + ((z * roll - x * yaw) >> 3) + 0x2000) >> 14
        middle_z = (fine_z + ((x * pitch - y * roll) >> 3) + 0x2000) >> 14
        state[slot] = fine_x + ((middle_y * yaw - middle_z * pitch + 2) >> 2)
        state[slot + 1] = fine_y + ((middle_z * roll - middle_x * yaw + 2) >> 2)
        state[slot + 2] = fine_z + ((middle_x * pitch - middle_y * roll + 2) >> 2)

    weight = state[Slot.WEIGHT_Q22]
    for axis in range(3):
        reading = signals[Signal.ACCELERATION_Q16 + axis]
        if reading > _MAX_INPUT_Q16:
            reading = _MAX_INPUT_Q16
        elif reading < -_MAX_INPUT_Q16:
            reading = -_MAX_INPUT_Q16
        gravity = state[Slot.GRAVITY_Q26 + axis]
        trend = state[Slot.TREND_Q26 + axis]
        if signals[Signal.MOTION] & wire.LEVEL_NOW:
            gravity = reading << 10
            trend = 0
        error_q12 = ((reading << 8) - (gravity >> 2) - (trend >> 2) + 0x800) >> 12
        trend += (error_q12 * weight + 64) >> 7
        state[Slot.TREND_Q26 + axis] = trend
        state[Slot.GRAVITY_Q26 + axis] = gravity + ((((trend + 0x1000) >> 13) * weight + 256) >> 9)

    x = (state[Slot.GRAVITY_Q26] + 0x800) >> 12
    y = (state[Slot.GRAVITY_Q26 + 1] + 0x800) >> 12
    z = (state[Slot.GRAVITY_Q26 + 2] + 0x800) >> 12
    while (x >> 5) * (x >> 5) + (y >> 5) * (y >> 5) + (z >> 5) * (z >> 5) >= 0xF0000:
        x >>= 1  # until the sum of squares fits
        y >>= 1
        z >>= 1
    norm = int(root(x * x + y * y + z * z, state[Slot.NORM] | 1))
    state[Slot.NORM] = norm
    if norm < _MIN_NORM_Q14:
        norm = _MIN_NORM_Q14
    x = ((x << 14) + (norm >> 1)) // norm
    y = ((y << 14) + (norm >> 1)) // norm
    z = ((z << 14) + (norm >> 1)) // norm
    state[Slot.DELAYED_UP_Q14] = x
    state[Slot.DELAYED_UP_Q14 + 1] = y
    state[Slot.DELAYED_UP_Q14 + 2] = z

    advance = state[Slot.ADVANCE_Q22]
    roll = ((signals[Signal.RATES_Q16] >> 6) * advance) >> 17
    pitch = ((signals[Signal.RATES_Q16 + 1] >> 6) * advance) >> 17
    yaw = ((signals[Signal.RATES_Q16 + 2] >> 6) * advance) >> 17
    signals[Signal.UP_Q14] = x + ((y * yaw - z * pitch + 0x4000) >> 15)
    signals[Signal.UP_Q14 + 1] = y + ((z * roll - x * yaw + 0x4000) >> 15)
    signals[Signal.UP_Q14 + 2] = z + ((x * pitch - y * roll + 0x4000) >> 15)
