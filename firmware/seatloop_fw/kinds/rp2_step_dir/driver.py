"""Reads the drives' status lines, enables the drives, and sends each its step pulses."""

import time

import micropython
from machine import Pin
from micropython import const

from seatloop_fw import wire
from seatloop_fw.actuators import Actuators
from seatloop_fw.fixed import ONE_Q14, clear
from seatloop_fw.kinds.rp2_step_dir import pulses
from seatloop_fw.kinds.rp2_step_dir.homing import Slot, listen, new_state, step
from seatloop_fw.kinds.rp2_step_dir.settings import PULSE_CYCLES, StepSettings
from seatloop_fw.signals import Signal

_TWO_TRAINS_MS = const(9)

# Enable pins left on to hold a rig up after a stop. A new profile or Ctrl-C must not release them.
_holding: "set[int]" = set()


class Driver(Actuators):
    layout_hash = StepSettings.HASH
    senses = True

    def __init__(self, settings: ptr32) -> None:
        count = settings[StepSettings.COUNT]
        *self._pins, self._enable_pin = (
            settings[StepSettings.OUTPUT_PINS + index] for index in range(2 * count + 1)
        )
        self._is_enabled = self._would_drop = self._enable_pin in _holding
        self._enable = Pin(self._enable_pin, Pin.OUT, value=self._is_enabled)
        self._state = new_state(settings)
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
        clear(self._state, Slot.PHASE, Slot.WORDS)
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
        if not signals[Signal.DRIVING]:
            self.stop()
            return None
        self._would_drop = signals[Signal.PARKING_Q14] != ONE_Q14
        if not self._is_enabled:
            self._is_enabled = True
            self._enable(1)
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
        if self._is_enabled and not (self._would_drop and self._state[Slot.HOLDS]):
            self._is_enabled = False
            self._enable(0)

    def close(self) -> None:
        self.stop()
        time.sleep_ms(_TWO_TRAINS_MS)
        for machine in self._machines:
            machine.active(0)
        for pin in self._pins:
            Pin(pin, Pin.OUT, value=0)
        (_holding.add if self._is_enabled else _holding.discard)(self._enable_pin)
