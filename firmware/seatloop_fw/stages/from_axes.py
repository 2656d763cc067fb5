"""Takes actuator positions cued by other software. Only the limits are applied to them."""

import micropython

from seatloop_fw import wire
from seatloop_fw.signals import Signal
from seatloop_fw.stages.motion import Slot


@micropython.viper
def step(state: ptr32, signals: ptr32, frame: ptr32) -> object:
    for index in range(wire.MAX_ACTUATORS):
        signals[Signal.AXES_Q14 + index] = frame[wire.Axes.AXES_Q14 + index]
    signals[Signal.MOTION] |= wire.FRESH
    state[Slot.SILENT_TICKS] = 0
