"""The processor's clock. PWM, I2C and PIO divide it, so they must be opened after it is set."""

import time

import machine
from micropython import const

from seatloop_fw.hal.chip import IS_RP2040

# An RP2040 is rated past 133 MHz only with its core at 1.15 V (datasheet, section 2.15.3).
_USUAL_MOST_MHZ = const(133)
_REGULATOR = 0x40064000
_VOLTAGE_BITS = const(0xF0)
_1_15_VOLTS = const(0xC0)
_SETTLING_MS = const(2)


def run_at(clock_mhz: int) -> None:
    """Set the CPU clock. 0 leaves it unchanged."""
    if clock_mhz in (0, clock_now_mhz()):
        return
    if clock_mhz > _USUAL_MOST_MHZ and IS_RP2040:
        machine.mem32[_REGULATOR] = machine.mem32[_REGULATOR] & ~_VOLTAGE_BITS | _1_15_VOLTS
        time.sleep_ms(_SETTLING_MS)
    machine.freq(clock_mhz * 1_000_000)


def clock_now_mhz() -> int:
    return machine.freq() // 1_000_000  # type: ignore[operator, unused-ignore]
