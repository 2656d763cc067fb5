"""The hardware watchdog, which resets the board if ticks stop completing."""

import sys

import machine

CHIP: str = sys.implementation._machine

_RP2040_CONTROL = 0x40058000
_RP2350_CONTROL = 0x400D8000
_RP2_CLEAR_ALIAS = 0x3000
_RP2_ENABLE = 1 << 30
_A_DAY_MS = 86_400_000


def _nothing() -> None:
    pass


class Watchdog:
    def __init__(self, timeout_ms: int) -> None:
        self._timeout_ms = timeout_ms
        self.feed = _nothing

    def start(self) -> None:
        self.feed = machine.WDT(timeout=self._timeout_ms).feed

    def release(self) -> None:
        """Stand down, or it would reset the board in the middle of the next file copy.

        MicroPython can't stop a watchdog, but rp2 has a register for it and esp32 a long timeout.
        """
        if self.feed is _nothing:
            return
        self.feed = _nothing
        if sys.platform == "rp2":
            control = _RP2350_CONTROL if "RP2350" in CHIP else _RP2040_CONTROL
            machine.mem32[control + _RP2_CLEAR_ALIAS] = _RP2_ENABLE
        else:
            machine.WDT(timeout=_A_DAY_MS)
