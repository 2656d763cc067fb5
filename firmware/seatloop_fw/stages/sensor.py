"""IMU counts to acceleration and rates in the board's frame."""

import micropython
from micropython import const

from seatloop_fw import wire
from seatloop_fw.layout import word
from seatloop_fw.settings import SensorSettings
from seatloop_fw.signals import Signal

_CLIPPING_COUNTS = const(32760)


class Slot(SensorSettings):
    """The state is the `rest` stage's."""

    STILL_TICKS = word()
    LEVELLED = word()
    RESTED = word()
    DRIFT_Q16 = word(3)  # on top of the calibrated offsets
    ANCHOR_COUNTS = word(6)  # the reading when the stillness began
    ANCHOR_Q16 = word(6)
    DEPARTURE_SUM_Q16 = word(6)


@micropython.viper
def step(state: ptr32, signals: ptr32) -> object:
    for kind in range(2):
        first = Signal.COUNTS + 3 * kind
        x = signals[first]
        y = signals[first + 1]
        z = signals[first + 2]
        shift = 9 - kind
        for axis in range(3 * kind, 3 * kind + 3):
            row = 3 * axis
            turned = state[row] * x + state[row + 1] * y + state[row + 2] * z
            turned = ((turned >> (shift - 1)) + 1) >> 1
            signals[Signal.ACCELERATION_Q16 + axis] = turned - state[Slot.OFFSETS_Q16 + axis]

    for slot in range(Signal.COUNTS, Signal.COUNTS + 3):
        if signals[slot] >= _CLIPPING_COUNTS or signals[slot] <= -_CLIPPING_COUNTS:
            signals[Signal.MOTION] |= wire.CLIPPED
