"""Learns the gyroscope's offset while the IMU lies still, and takes it off the rates."""

import micropython
from micropython import const

from seatloop_fw import wire
from seatloop_fw.signals import Signal
from seatloop_fw.stages.sensor import Slot

# The IMU is at rest while its readings stay within 0.06 g and 1 deg/s of the first one.
_STILL_ACCELEROMETER_COUNTS = const(128)
_STILL_GYROSCOPE_COUNTS = const(16)
_MAX_DRIFT_Q16 = const(6554)  # 0.1 rad/s; anything faster is a steady turn
_MAX_CORRECTION_Q16 = const(64)  # per update, so that a slow, smooth tilt isn't learned as bias


@micropython.viper
def step(state: ptr32, signals: ptr32) -> object:
    still_ticks = state[Slot.STILL_TICKS]
    for axis in range(3):
        moved = signals[Signal.COUNTS + axis] - state[Slot.ANCHOR_COUNTS + axis]
        if moved > _STILL_ACCELEROMETER_COUNTS or moved < -_STILL_ACCELEROMETER_COUNTS:
            still_ticks = 0
        moved = signals[Signal.COUNTS + 3 + axis] - state[Slot.ANCHOR_COUNTS + 3 + axis]
        if moved > _STILL_GYROSCOPE_COUNTS or moved < -_STILL_GYROSCOPE_COUNTS:
            still_ticks = 0

    for axis in range(6):
        reading = signals[Signal.ACCELERATION_Q16 + axis]
        if still_ticks:
            state[Slot.DEPARTURE_SUM_Q16 + axis] += reading - state[Slot.ANCHOR_Q16 + axis]
        else:
            state[Slot.ANCHOR_COUNTS + axis] = signals[Signal.COUNTS + axis]
            state[Slot.ANCHOR_Q16 + axis] = reading
            state[Slot.DEPARTURE_SUM_Q16 + axis] = 0
    still_ticks += 1
    if still_ticks == state[Slot.REST_TICKS]:
        _learn_from_rest(state, signals)
        still_ticks = 0
    state[Slot.STILL_TICKS] = still_ticks

    for axis in range(3):
        signals[Signal.RATES_Q16 + axis] -= state[Slot.DRIFT_Q16 + axis]
    if not state[Slot.LEVELLED]:
        state[Slot.LEVELLED] = 1
        signals[Signal.MOTION] |= wire.LEVEL_NOW


@micropython.viper
def _learn_from_rest(state: ptr32, signals: ptr32) -> object:
    count = state[Slot.REST_TICKS]
    for axis in range(6):
        state[Slot.ANCHOR_Q16 + axis] += (
            state[Slot.DEPARTURE_SUM_Q16 + axis] + (count >> 1)
        ) // count
    for axis in range(3):
        mean = state[Slot.ANCHOR_Q16 + 3 + axis]
        if mean > _MAX_DRIFT_Q16 or mean < -_MAX_DRIFT_Q16:
            return None
    signals[Signal.DECISIONS] |= wire.AT_REST

    for axis in range(3):
        correction = state[Slot.ANCHOR_Q16 + 3 + axis] - state[Slot.DRIFT_Q16 + axis]
        if state[Slot.RESTED]:
            correction = (correction + 2) >> 2
            if correction > _MAX_CORRECTION_Q16:
                correction = _MAX_CORRECTION_Q16
            elif correction < -_MAX_CORRECTION_Q16:
                correction = -_MAX_CORRECTION_Q16
        else:
            # Gyroscope bias has been skewing the tilt filter until now, so reinitialise it.
            signals[Signal.ACCELERATION_Q16 + axis] = state[Slot.ANCHOR_Q16 + axis]
            state[Slot.LEVELLED] = 0
        state[Slot.DRIFT_Q16 + axis] += correction
    state[Slot.RESTED] = 1
