"""Reads the drives' status lines, enables the drives, and sends each its step pulses."""

import time

import micropython
from machine import Pin
from micropython import const

from seatloop_fw import wire
from seatloop_fw.actuators import Actuators
from seatloop_fw.fixed import words
from seatloop_fw.kinds.rp2_step_dir import pulses
from seatloop_fw.kinds.rp2_step_dir.goals import listen, step
from seatloop_fw.kinds.rp2_step_dir.settings import PULSE_CYCLES, StepSettings
from seatloop_fw.kinds.rp2_step_dir.state import Slot, new_state
from seatloop_fw.signals import Signal

_TWO_TRAINS_MS = const(9)

# The last state of the drives on each enable or release pin. Every command sends a new profile,
# which must neither release a rig that is held nor forget where its bottom is.
_left: "dict[int, ptr32]" = {}


class Driver(Actuators):
    layout_hash = StepSettings.HASH
    senses = True

    def __init__(self, settings: ptr32) -> None:
        count = settings[StepSettings.COUNT]
        *self._pins, drives_pin, belts_pin = (
            settings[StepSettings.OUTPUT_PINS + index] for index in range(2 * count + 2)
        )
        self._state = state = new_state(settings)
        if drives_pin in _left:
            _recall(state, _left[drives_pin])
        _left[drives_pin] = state
        self._level = state[Slot.IS_HOLDING] ^ state[Slot.RELEASE_LEVEL]
        self._set_drives = Pin(drives_pin, Pin.OUT, value=self._level)
        self._set_belts = Pin(belts_pin, Pin.OUT, value=0) if belts_pin >= 0 else _no_pin
        self._was_driving = 0
        self._machines = [pulses.start(n, *self._pins[2 * n : 2 * n + 2]) for n in range(count)]
        inputs = [
            tuple(
                Pin(settings[first + index], Pin.IN, Pin.PULL_UP)
                for first in (StepSettings.HOME_PINS, StepSettings.READY_PINS)
            )
            for index in range(count)
        ]
        self._to_sense = (self._state, inputs)
        self._to_drive = (self._state, [(each.tx_fifo, each.put) for each in self._machines])

    def restart(self, signals: ptr32) -> None:
        listen(self._state, signals, 0)

    @micropython.viper
    def sense(self, signals: ptr32) -> object:
        own, inputs = self._to_sense
        state = ptr32(own)
        lines = 0
        bit = 1
        for home, not_ready in inputs:  # a drive that is ready pulls its line to ground
            if int(home()) == state[Slot.HOME_LEVEL]:
                lines |= bit
            if int(not_ready()):
                lines |= bit << wire.MAX_ACTUATORS
            bit <<= 1
        listen(state, signals, lines)

    @micropython.viper
    def drive(self, signals: ptr32) -> object:
        own, machines = self._to_drive
        state = ptr32(own)
        step(state, signals)
        level = state[Slot.IS_HOLDING] ^ state[Slot.RELEASE_LEVEL]
        if level != int(self._level):
            self._level = level
            self._set_drives(level)
        if signals[Signal.DRIVING] != int(self._was_driving):
            self._was_driving = signals[Signal.DRIVING]
            self._set_belts(signals[Signal.DRIVING])
        index = 0
        for waiting_words, put in machines:
            count = state[Slot.GOAL + index] - state[Slot.SENT + index]
            # Queue a word only if the FIFO is empty, so at most two pulse trains run after a hang.
            if count and not int(waiting_words()):
                is_up = 1 if count > 0 else 0
                count = count if is_up else -count
                if count > state[Slot.MOST_PULSES]:
                    count = state[Slot.MOST_PULSES]
                wait = (state[Slot.TRAIN_CYCLES] // count - PULSE_CYCLES) >> 1
                put((wait << 10) | (count << 1) | (is_up ^ state[Slot.REVERSED + index]))
                state[Slot.SENT + index] += count if is_up else -count
            index += 1  # noqa: SIM113 - `enumerate` would allocate

    def stop(self) -> None:
        self._set_belts(0)
        if self._was_driving and not self._state[Slot.HOLDS]:
            self._set_drives(self._state[Slot.RELEASE_LEVEL])

    def close(self) -> None:
        """The ticks have ended, so a belt that shares the legs' enable is slackened from here."""
        self.stop()
        stopped = words(Signal.WORDS)
        stopped[Signal.COMMAND] = wire.STOP
        self.drive(stopped)
        while self._state[Slot.PHASE]:
            time.sleep_ms(1000 // self._state[Slot.RATE_HZ])
            self.drive(stopped)
        time.sleep_ms(_TWO_TRAINS_MS)
        for machine in self._machines:
            machine.active(0)
        for pin in self._pins:
            Pin(pin, Pin.OUT, value=0)


def _no_pin(_level: int) -> None:
    pass


def _recall(state: ptr32, last: ptr32) -> None:
    """Take over whether the drives hold and, unless they are wired anew, where they are."""
    wiring = list(range(Slot.OUTPUT_PINS, Slot.HOME_LEVEL + 1))
    wiring += range(Slot.REVERSED, Slot.REVERSED + wire.MAX_ACTUATORS)
    is_same = all(state[slot] == last[slot] for slot in wiring)
    for slot in range(Slot.IS_HOLDING, Slot.PHASE if is_same else Slot.HAS_HOMED):
        state[slot] = last[slot]
