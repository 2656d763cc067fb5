"""IMU counts to acceleration and rates in the board's frame, learning the gyroscope's offset."""

import micropython
from micropython import const

# Settings. By now the matrices include the chip's scales.
_ACCELEROMETER_MATRIX_Q14 = const(0)  # to 1/2048 g
_GYROSCOPE_MATRIX_Q14 = const(9)  # to 1/1024 rad/s
_OFFSETS_Q16 = const(18)
_REST_TICKS = const(24)
# State
_STILL_TICKS = const(25)
_LEVELLED = const(26)
_RESTED = const(27)
_DRIFT_Q16 = const(28)  # 3 words, on top of the calibrated offsets
_ANCHOR_COUNTS = const(31)  # 6 words: the reading when the stillness began
_ANCHOR_Q16 = const(37)  # 6
_DEPARTURE_SUM_Q16 = const(43)  # 6
WORDS = const(49)
# Signals
_DECISIONS = const(3)
_COUNTS = const(4)
_MOTION = const(11)
_ACCELERATION_Q16 = const(12)
_RATES_Q16 = const(15)
# Flags
_AT_REST = const(32)
_CLIPPED = const(1024)
_LEVEL_NOW = const(2048)

_CLIPPING_COUNTS = const(32760)
# At rest, readings stay this close to the first: 0.06 g and 1 deg/s.
_STILL_ACCELEROMETER_COUNTS = const(128)
_STILL_GYROSCOPE_COUNTS = const(16)
_MAX_DRIFT_Q16 = const(6554)  # 0.1 rad/s; anything faster is a steady turn
_MAX_CORRECTION_Q16 = const(64)  # so that a slow, smooth tilt teaches it little


@micropython.viper
def step(state: ptr32, signals: ptr32) -> object:
    for kind in range(2):
        first = _COUNTS + 3 * kind
        x = signals[first]
        y = signals[first + 1]
        z = signals[first + 2]
        shift = 9 - kind
        for axis in range(3 * kind, 3 * kind + 3):
            row = 3 * axis
            turned = state[row] * x + state[row + 1] * y + state[row + 2] * z
            turned = ((turned >> (shift - 1)) + 1) >> 1
            signals[_ACCELERATION_Q16 + axis] = turned - state[_OFFSETS_Q16 + axis]

    still_ticks = state[_STILL_TICKS]
    for axis in range(3):
        counts = signals[_COUNTS + axis]
        if counts >= _CLIPPING_COUNTS or counts <= -_CLIPPING_COUNTS:
            signals[_MOTION] |= _CLIPPED
        moved = counts - state[_ANCHOR_COUNTS + axis]
        if moved > _STILL_ACCELEROMETER_COUNTS or moved < -_STILL_ACCELEROMETER_COUNTS:
            still_ticks = 0
        moved = signals[_COUNTS + 3 + axis] - state[_ANCHOR_COUNTS + 3 + axis]
        if moved > _STILL_GYROSCOPE_COUNTS or moved < -_STILL_GYROSCOPE_COUNTS:
            still_ticks = 0

    for axis in range(6):
        reading = signals[_ACCELERATION_Q16 + axis]
        if still_ticks:
            state[_DEPARTURE_SUM_Q16 + axis] += reading - state[_ANCHOR_Q16 + axis]
        else:
            state[_ANCHOR_COUNTS + axis] = signals[_COUNTS + axis]
            state[_ANCHOR_Q16 + axis] = reading
            state[_DEPARTURE_SUM_Q16 + axis] = 0
    still_ticks += 1
    if still_ticks == state[_REST_TICKS]:
        _learn_from_rest(state, signals)
        still_ticks = 0
    state[_STILL_TICKS] = still_ticks

    for axis in range(3):
        signals[_RATES_Q16 + axis] -= state[_DRIFT_Q16 + axis]
    if not state[_LEVELLED]:
        state[_LEVELLED] = 1
        signals[_MOTION] |= _LEVEL_NOW


@micropython.viper
def _learn_from_rest(state: ptr32, signals: ptr32) -> object:
    count = state[_REST_TICKS]
    for axis in range(6):
        state[_ANCHOR_Q16 + axis] += (state[_DEPARTURE_SUM_Q16 + axis] + (count >> 1)) // count
    for axis in range(3):
        mean = state[_ANCHOR_Q16 + 3 + axis]
        if mean > _MAX_DRIFT_Q16 or mean < -_MAX_DRIFT_Q16:
            return None
    signals[_DECISIONS] |= _AT_REST

    for axis in range(3):
        correction = state[_ANCHOR_Q16 + 3 + axis] - state[_DRIFT_Q16 + axis]
        if state[_RESTED]:
            correction = (correction + 2) >> 2
            if correction > _MAX_CORRECTION_Q16:
                correction = _MAX_CORRECTION_Q16
            elif correction < -_MAX_CORRECTION_Q16:
                correction = -_MAX_CORRECTION_Q16
        else:
            # Until now the offset has been turning the tilt filter, so start that afresh.
            signals[_ACCELERATION_Q16 + axis] = state[_ANCHOR_Q16 + axis]
            state[_LEVELLED] = 0
        state[_DRIFT_Q16 + axis] += correction
    state[_RESTED] = 1
