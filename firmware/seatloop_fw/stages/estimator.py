"""Live G readings and the run's peaks. docs/estimator.md has the rules."""

import micropython
from micropython import const

from seatloop_fw import wire
from seatloop_fw.fixed import follow, length
from seatloop_fw.layout import word
from seatloop_fw.settings import EstimatorSettings
from seatloop_fw.signals import Signal

_BAD_INTERVAL = const(0)
_BAD_NUMBER = const(1)
_TOO_FAST = const(2)
_TOO_HARD = const(3)
_GOOD = const(4)


class Slot(EstimatorSettings):
    ARMED = word()
    FORWARD_Q19 = word()
    LEFT_Q19 = word()
    RINGING_LEFT_US = word()
    WAITED_US = word()
    # Candidate peaks, braking then cornering. They are held back in case a collision is starting.
    NEWER_Q16 = word(2)
    OLDER_Q16 = word(2)
    REJECTIONS = word(4)  # 4 counts, in the order of the reasons above


@micropython.viper
def step(state: ptr32, signals: ptr32) -> object:
    motion = signals[Signal.MOTION]
    if motion & wire.RESTARTED:
        signals[Signal.PEAK_BRAKING_Q16] = 0
        signals[Signal.PEAK_CORNERING_Q16] = 0
        for slot in range(Slot.NEWER_Q16, Slot.WORDS):
            state[slot] = 0
    if motion & wire.INTERRUPTED:  # no collision can follow, so accept the candidate peaks
        _promote(state, signals)
        _promote(state, signals)
        state[Slot.RINGING_LEFT_US] = 0
    else:
        if not motion & wire.ARRIVED:
            return None
        if signals[Signal.DECISIONS] & wire.DAMAGED:
            for slot in range(Slot.WAITED_US, Slot.REJECTIONS):
                state[slot] = 0
            state[Slot.RINGING_LEFT_US] = state[Slot.RINGING_US]
        elif state[Slot.RINGING_LEFT_US] > 0:
            state[Slot.RINGING_LEFT_US] -= signals[Signal.INTERVAL_US]
        else:
            state[Slot.WAITED_US] += signals[Signal.INTERVAL_US]
            if state[Slot.WAITED_US] >= state[Slot.ONSET_US]:
                _promote(state, signals)
        verdict = int(_judge(state, signals))
        if verdict == _GOOD:
            if state[Slot.ARMED] and motion & wire.FRESH:
                _accept(state, signals)
            state[Slot.ARMED] = 1
            return None
        state[Slot.REJECTIONS + verdict] = (state[Slot.REJECTIONS + verdict] + 1) & 0x7FFFFF
    state[Slot.ARMED] = 0
    state[Slot.FORWARD_Q19] = 0
    state[Slot.LEFT_Q19] = 0
    signals[Signal.LONG_Q16] = 0
    signals[Signal.LATERAL_Q16] = 0


@micropython.viper
def _promote(state: ptr32, signals: ptr32) -> object:
    for kind in range(2):
        if state[Slot.OLDER_Q16 + kind] > signals[Signal.PEAK_BRAKING_Q16 + kind]:
            signals[Signal.PEAK_BRAKING_Q16 + kind] = state[Slot.OLDER_Q16 + kind]
        state[Slot.OLDER_Q16 + kind] = state[Slot.NEWER_Q16 + kind]
        state[Slot.NEWER_Q16 + kind] = 0
    state[Slot.WAITED_US] = 0


@micropython.viper
def _judge(state: ptr32, signals: ptr32) -> int:
    motion = signals[Signal.MOTION]
    if motion & wire.NOT_FINITE:
        return _BAD_NUMBER
    if motion & wire.HAS_SPEED and signals[Signal.SPEED_MMPS] > state[Slot.MAX_SPEED_MMPS]:
        return _TOO_FAST
    if state[Slot.ARMED]:
        interval_us = signals[Signal.INTERVAL_US]
        if interval_us < state[Slot.MIN_INTERVAL_US] or interval_us > state[Slot.MAX_INTERVAL_US]:
            return _BAD_INTERVAL
    elif motion & wire.IS_VELOCITY:
        return _GOOD  # with no previous velocity, there is no acceleration to check
    if motion & wire.FRESH:
        x = signals[Signal.HORIZONTAL_Q16]
        y = signals[Signal.HORIZONTAL_Q16 + 1]
        z = signals[Signal.HORIZONTAL_Q16 + 2]
        limit = state[Slot.MAX_ACCELERATION_Q16]
        # |x| + |y| + |z| is an upper bound on the length, and nearly always saves a square root.
        bound = (x ^ (x >> 31)) + (y ^ (y >> 31)) + (z ^ (z >> 31))
        if bound > limit and int(length(x, y, z)) > limit:
            signals[Signal.DECISIONS] |= wire.OVER_G
            return _TOO_HARD
    return _GOOD


@micropython.viper
def _accept(state: ptr32, signals: ptr32) -> object:
    long_q16 = signals[Signal.HORIZONTAL_Q16]
    lateral_q16 = signals[Signal.HORIZONTAL_Q16 + 1]
    interval_us = signals[Signal.INTERVAL_US]
    follow(
        state,
        Slot.FORWARD_Q19,
        signals,
        Signal.HORIZONTAL_Q16,
        2,
        interval_us,
        state[Slot.SMOOTHING_US],
    )
    signals[Signal.LONG_Q16] = state[Slot.FORWARD_Q19] >> 3
    signals[Signal.LATERAL_Q16] = -(state[Slot.LEFT_Q19] >> 3)  # reported positive to the right

    if state[Slot.RINGING_LEFT_US] > 0:
        return None
    motion = signals[Signal.MOTION]
    if -long_q16 > state[Slot.BRAKING_Q16]:
        signals[Signal.DECISIONS] |= wire.SLOWING
        if (
            -long_q16 > state[Slot.NEWER_Q16]
            and not motion & wire.BRAKE_RELEASED
            and (
                signals[Signal.FORWARD_MMPS] >= state[Slot.BRAKING_SPEED_MMPS]
                or not motion & wire.HAS_SPEED
            )
        ):
            state[Slot.NEWER_Q16] = -long_q16
    if lateral_q16 < 0:
        lateral_q16 = -lateral_q16
    if lateral_q16 > state[Slot.NEWER_Q16 + 1] and (
        signals[Signal.SPEED_MMPS] >= state[Slot.CORNERING_SPEED_MMPS]
        or not motion & wire.HAS_SPEED
    ):
        state[Slot.NEWER_Q16 + 1] = lateral_q16
