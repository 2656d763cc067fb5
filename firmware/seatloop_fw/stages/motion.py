"""What every source of motion shares: its state, and what happens when it falls silent."""

import micropython

from seatloop_fw import wire
from seatloop_fw.layout import word
from seatloop_fw.settings import MotionSettings
from seatloop_fw.signals import Signal


class Slot(MotionSettings):
    SILENT_TICKS = word()
    HAS_BASELINE = word()
    LAST_SEQUENCE = word()
    VELOCITY = word(3)


@micropython.viper
def wait(state: ptr32, signals: ptr32) -> object:
    """Handle a tick with no sample. After `STALE_TICKS` in a row, the input is interrupted."""
    if state[Slot.SILENT_TICKS] < state[Slot.STALE_TICKS]:
        state[Slot.SILENT_TICKS] += 1
        if state[Slot.SILENT_TICKS] == state[Slot.STALE_TICKS]:
            state[Slot.HAS_BASELINE] = 0
            signals[Signal.MOTION] |= wire.INTERRUPTED | wire.BROKEN
