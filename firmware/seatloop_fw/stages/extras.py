"""Belts and slides. Each follows a signal of its own, and takes no part in the pose."""

import micropython
from micropython import const

from seatloop_fw import wire
from seatloop_fw.fixed import ONE_Q16, divide_q16, multiply
from seatloop_fw.layout import word
from seatloop_fw.settings import Extra, ExtrasSettings
from seatloop_fw.signals import Signal

_REAR_AXLE_Q6 = const(875)  # 1.4 m behind the middle: 0.1 mm/s for each 1/1024 rad/s
_CREEPING_MMPS = const(2000)
_SLOW_MMPS = const(5000)  # below it, a slip angle is mostly noise and is faded out
_FASTEST_MMPS = const(400_000)


class Slot(ExtrasSettings):
    INPUTS_Q16 = word(3)  # forward and left force, and the tangent of the rear's slip angle
    WANTED_Q22 = word(wire.MAX_EXTRAS)
    SMOOTHED_Q22 = word(wire.MAX_EXTRAS)
    SUSTAINED_Q22 = word(wire.MAX_EXTRAS)


@micropython.viper
def step(state: ptr32, signals: ptr32, frame: ptr32) -> object:
    if signals[Signal.MOTION] & wire.FRESH:
        _feel(state, signals, frame)
    for index in range(state[Slot.COUNT]):
        extra = Slot.EXTRAS + index * Extra.WORDS
        value = state[Slot.SMOOTHED_Q22 + index]
        error = state[Slot.WANTED_Q22 + index] - value
        value += int(multiply(error, state[extra + Extra.SMOOTHING_Q24], 24))
        state[Slot.SMOOTHED_Q22 + index] = value
        if state[extra + Extra.RETURN_Q24]:
            error = value - state[Slot.SUSTAINED_Q22 + index]
            change = int(multiply(error, state[extra + Extra.RETURN_Q24], 24))
            state[Slot.SUSTAINED_Q22 + index] += change
            value = error - change
        value = ((value + 128) >> 8) * signals[Signal.BLEND_Q14]
        signals[Signal.TARGET_Q14 + state[Slot.FIRST] + index] = (value + 0x2000) >> 14


@micropython.viper
def _feel(state: ptr32, signals: ptr32, frame: ptr32) -> object:
    state[Slot.INPUTS_Q16] = signals[Signal.FELT_Q16]
    state[Slot.INPUTS_Q16 + 1] = signals[Signal.FELT_Q16 + 1]
    state[Slot.INPUTS_Q16 + 2] = 0
    forward = signals[Signal.FORWARD_MMPS]
    if signals[Signal.MOTION] & wire.IS_VELOCITY and forward >= _CREEPING_MMPS:
        forward = _SLOW_MMPS if forward < _SLOW_MMPS else forward
        forward = 10 * (_FASTEST_MMPS if forward > _FASTEST_MMPS else forward)
        heading = wire.Telemetry.ATTITUDE_Q15
        left = int(multiply(frame[wire.Telemetry.VECTOR + 1], frame[heading] << 1, 16))
        left -= int(multiply(frame[wire.Telemetry.VECTOR], frame[heading + 1] << 1, 16))
        left -= (frame[wire.Telemetry.RATES_Q10 + 2] * _REAR_AXLE_Q6) >> 6
        size = -left if left < 0 else left
        size = int(divide_q16(size, forward)) if size < forward else ONE_Q16
        state[Slot.INPUTS_Q16 + 2] = -size if left < 0 else size

    for index in range(state[Slot.COUNT]):
        wanted = 0
        for source in range(3):
            gain = state[Slot.EXTRAS + index * Extra.WORDS + Extra.GAIN_Q16 + source]
            if gain:
                wanted += int(multiply(state[Slot.INPUTS_Q16 + source], gain, 16))
        wanted = ONE_Q16 if wanted > ONE_Q16 else -ONE_Q16 if wanted < -ONE_Q16 else wanted
        level_q14 = (ONE_Q16 - signals[Signal.MUTED_Q16]) >> 2
        state[Slot.WANTED_Q22 + index] = (wanted * level_q14) >> 8
