"""The car's motion, from a reading of the IMU."""

import micropython

from seatloop_fw import wire
from seatloop_fw.fixed import ONE_Q16
from seatloop_fw.signals import Signal
from seatloop_fw.stages.motion import Slot
from seatloop_fw.stages.tilt import Slot as TiltSlot


@micropython.viper
def step(state: ptr32, signals: ptr32, tilt: ptr32) -> object:
    """Remove the whole component along "up", so that a gain error leaves no gravity behind."""
    high = 0
    low = 0
    for axis in range(3):
        up_q14 = tilt[TiltSlot.DELAYED_UP_Q14 + axis]
        high += (signals[Signal.ACCELERATION_Q16 + axis] >> 14) * up_q14
        low += (signals[Signal.ACCELERATION_Q16 + axis] & 0x3FFF) * up_q14
    along = high + ((low + 0x2000) >> 14)
    for axis in range(3):
        reading = signals[Signal.ACCELERATION_Q16 + axis]
        up_q14 = tilt[TiltSlot.DELAYED_UP_Q14 + axis]
        vertical = (along >> 14) * up_q14 + (((along & 0x3FFF) * up_q14 + 0x2000) >> 14)
        signals[Signal.HORIZONTAL_Q16 + axis] = reading - vertical
        signals[Signal.FELT_Q16 + axis] = reading
        signals[Signal.FELT_Q16 + 3 + axis] = signals[Signal.RATES_Q16 + axis]
    signals[Signal.FELT_Q16 + 2] -= ONE_Q16
    signals[Signal.VERTICAL_Q16] = along - ONE_Q16
    signals[Signal.INTERVAL_US] = state[Slot.PERIOD_US]
    signals[Signal.MOTION] |= wire.ARRIVED | wire.FRESH
    state[Slot.SILENT_TICKS] = 0
