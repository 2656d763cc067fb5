"""Runs the emulated Pico's core and its PIO, with the flash (XIP) cache that rp2040py leaves out.

The cache's size and shape are the datasheet's (section 2.6.3). That the least recently used way is
the one replaced, and the cost of a miss, are assumptions.
"""

from math import ceil
from typing import Any

import numpy as np

from seatloop_sim.boards import thumb
from seatloop_sim.boards.emulated_clock import CYCLE_NS

CACHE_LINES = 2 * 1024
# The image's boot stage reads on four lines with no command byte: 8 flash clocks for the address
# and mode, 4 to wait and 16 for the line. Any time lost in the controller, or saved by passing the
# first word on early, is unknown and left out.
MISS_FLASH_CLOCKS = 8 + 4 + 16

_CONTROL_PAGE, _FLUSH_REGISTER = 0x14000, 4
_PIO_FRACTION_BITS = 8


class Processor:
    def __init__(self, mcu: Any) -> None:
        self.miss_cycles = 0
        """The cycles that a cache miss costs. 0 turns the cache model off."""
        self._mcu = mcu
        self._is_running = False
        self._lines = np.zeros(CACHE_LINES, np.uint32)
        rom, flash, ram = (np.frombuffer(m, np.uint8) for m in (mcu.bootrom, mcu.flash, mcu.sram))
        status = np.zeros(thumb.STATUS_WORDS, np.uint32)
        self._arrays = (np.asarray(mcu.core.registers), status, rom, flash, ram, self._lines)

        control = mcu.peripherals[_CONTROL_PAGE]
        write = control.write_uint32

        def write_control(offset: int, value: int) -> None:
            write(offset, value)
            if offset == _FLUSH_REGISTER and value & 1:
                self._lines[:] = 0

        control.write_uint32 = write_control

    def run(self) -> None:
        """Until an alarm calls `stop`, so one must be scheduled."""
        mcu, core, clock, arrays = self._mcu, self._mcu.core, self._mcu.clock, self._arrays
        self._is_running = True
        while self._is_running:
            until_alarm = ceil(clock.nanos_to_next_alarm / CYCLE_NS) or 1
            if core.waiting:
                self._pass(until_alarm)
                continue
            if core.interrupts_updated:
                core.check_for_interrupts()
            timing = (self.miss_cycles, mcu.timer._micros(), mcu.clk_sys / 1e6)
            flags = (core.n, core.z, core.c, core.v, core.pm, core.event_registered)
            cycles, flags = thumb.run(*arrays, *timing, flags, until_alarm)
            core.n, core.z, core.c, core.v, core.pm, core.event_registered = flags
            self._pass(cycles)
            if cycles < until_alarm:
                self._pass(core.execute_instruction())

    def stop(self) -> None:
        self._is_running = False

    def _pass(self, cycles: int) -> None:
        """Advance time in slices, because rp2040py runs only one PIO instruction per call."""
        first, second = self._mcu.pio
        tick = self._mcu.clock.tick
        if first.stopped and second.stopped:
            tick(cycles * CYCLE_NS)
            return
        while cycles:
            due = min(first.next_due_fp - first.cycle_fp, second.next_due_fp - second.cycle_fp)
            part = max(1, min(cycles, -(-due >> _PIO_FRACTION_BITS)))
            tick(part * CYCLE_NS)
            first.advance(part)
            second.advance(part)
            cycles -= part
