"""Writes an rp2's PWM registers directly, which is quicker than a call for each output."""

import micropython
from micropython import const

from seatloop_fw.fixed import table
from seatloop_fw.hal.chip import IS_RP2350

# The rp2's PWM registers (RP2040 datasheet, section 4.5.3). The address is given in 4096-byte
# pages, because a viper literal must be below 2^30.
_PAGE = 0x400A8 if IS_RP2350 else 0x40050
_SLICE_WORDS = const(5)
_COMPARE = const(3)
_TOP = const(4)


class Registers:
    def __init__(self, pins: "list[int]") -> None:
        self._pins = table(*pins)

    @micropython.viper
    def write(self, duties: ptr32, count: int) -> object:
        registers = ptr32(int(_PAGE) << 12)
        pins = ptr32(self._pins)
        for index in range(count):
            first = (pins[index] >> 1 & 7) * _SLICE_WORDS
            period = registers[first + _TOP] + 1
            duty = duties[index] + (duties[index] >> 15)  # so that 65535 is always high
            level = (duty * (period >> 8) + (duty * (period & 0xFF) >> 8) + 128) >> 8
            shift = (pins[index] & 1) << 4  # the two pins of a slice share the register
            others = registers[first + _COMPARE] & (0xFFFF << (16 - shift))
            registers[first + _COMPARE] = others | (level << shift)
