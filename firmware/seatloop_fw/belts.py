"""Joins two drivers, for a rig whose belts are of another kind than its legs.

The belts are the last actuators. Their driver gets signals of its own, in which they are the first.
Many servos hold their place once their pulses end, so belts are driven slack and then let go.
"""

import time

import micropython
from micropython import const

from seatloop_fw.actuators import Actuators
from seatloop_fw.fixed import ONE_Q14, words
from seatloop_fw.layout import word
from seatloop_fw.settings import BoardSettings, ExtrasSettings, KindSettings, Settings
from seatloop_fw.signals import Signal

_SLACK_Q22 = const(-(1 << 22))


class Slot(Signal):
    FIRST = word()
    COUNT = word()
    SLACKEN_TICKS = word()
    TICKS_LEFT = word()  # until the belts are surely slack


class WithBelts(Actuators):
    senses = True

    def __init__(self, others: Actuators, belts: Actuators, settings: ptr32) -> None:
        self._others, self._belts = others, belts
        self._own = own = words(Slot.WORDS)
        own[Slot.FIRST] = settings[Settings.KIND + KindSettings.COUNT]
        own[Slot.COUNT] = settings[Settings.BELTS + KindSettings.COUNT]
        own[Slot.SLACKEN_TICKS] = settings[Settings.EXTRAS + ExtrasSettings.SLACKEN_TICKS]
        self._tick_ms = 1000 // settings[BoardSettings.RATE_HZ]
        self._to_sense = (own, others.senses and others.sense, belts.senses and belts.sense)
        self._to_drive = (own, others.drive, belts.drive)

    def restart(self, signals: ptr32) -> None:
        self._others.restart(signals)
        self._belts.restart(self._own)
        self._own[Signal.MODE] = signals[Signal.MODE]
        for index in range(self._own[Slot.COUNT]):
            signals[Signal.FOUND_Q22 + self._own[Slot.FIRST] + index] = _SLACK_Q22

    @micropython.viper
    def sense(self, signals: ptr32) -> object:
        state, sense_others, sense_belts = self._to_sense
        own = ptr32(state)
        if sense_others:
            sense_others(signals)
        if sense_belts:
            own[Signal.INPUTS] = 0
            sense_belts(state)
            signals[Signal.INPUTS] |= own[Signal.INPUTS]
        for index in range(own[Slot.COUNT]):
            signals[Signal.FOUND_Q22 + own[Slot.FIRST] + index] = _SLACK_Q22

    @micropython.viper
    def drive(self, signals: ptr32) -> object:
        state, drive_others, drive_belts = self._to_drive
        own = ptr32(state)
        drive_others(signals)
        ticks_left = own[Slot.TICKS_LEFT] - 1 if own[Slot.TICKS_LEFT] else 0
        for index in range(own[Slot.COUNT]):
            position = signals[Signal.POSITION_Q14 + own[Slot.FIRST] + index]
            own[Signal.POSITION_Q14 + index] = position
            if position > -ONE_Q14 and signals[Signal.DRIVING]:
                ticks_left = own[Slot.SLACKEN_TICKS]
        own[Slot.TICKS_LEFT] = ticks_left
        own[Signal.DRIVING] = signals[Signal.DRIVING] | ticks_left
        own[Signal.ENGAGED] = signals[Signal.ENGAGED] | ticks_left
        drive_belts(state)

    def confirm(self) -> None:
        self._others.confirm()
        self._belts.confirm()

    def stop(self) -> None:
        """The belts stay as they are for a moment, as `close` always follows."""
        self._others.stop()

    def close(self) -> None:
        self.stop()
        own = self._own
        for index in range(own[Slot.COUNT]):
            own[Signal.POSITION_Q14 + index] = -ONE_Q14
        try:
            for _ in range(own[Slot.TICKS_LEFT]):
                self._belts.drive(own)
                time.sleep_ms(self._tick_ms)
        finally:
            self._belts.close()
            self._others.close()
