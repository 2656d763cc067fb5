"""The hardware watchdog, which resets the board and its pins if ticks stop completing."""

import machine

from seatloop_fw.hal.chip import IS_CLASSIC_ESP32, IS_ESP32, IS_ESP32_C3, IS_RP2350

_RP2_CONTROL = 0x400D8000 if IS_RP2350 else 0x40058000
_RP2_CLEAR_ALIAS = 0x3000
_RP2_ENABLE = 1 << 30
# `machine.WDT` runs on an ESP32's timer group 0.
_GROUP = 0x3FF5F000 if IS_CLASSIC_ESP32 else 0x6001F000
_CONFIG = _GROUP + 0x48
_PROTECT = _GROUP + 0x64
_KEY = 0x50D83AA1
_ENABLE = 1 << 31
_FIRST_STAGE_RESETS_SYSTEM = 3 << 29
_TAKE_EFFECT = 1 << 22 if IS_ESP32_C3 else 0


def _nothing() -> None:
    pass


class Watchdog:
    def __init__(self, timeout_ms: int) -> None:
        self._timeout_ms = timeout_ms
        self.feed = _nothing

    def start(self) -> None:
        self.feed = machine.WDT(timeout=self._timeout_ms).feed
        if IS_ESP32:
            # By default a timeout causes a panic, which leaves the outputs running. Make it reset
            # the whole system instead.
            _configure_esp32(machine.mem32[_CONFIG] | _FIRST_STAGE_RESETS_SYSTEM)

    def release(self) -> None:
        """Disable the watchdog, or it would reset the board during the next file copy.

        MicroPython has no call for this.
        """
        if self.feed is _nothing:
            return
        self.feed = _nothing
        if IS_ESP32:
            _configure_esp32(machine.mem32[_CONFIG] & (_ENABLE - 1))
        else:
            machine.mem32[_RP2_CONTROL + _RP2_CLEAR_ALIAS] = _RP2_ENABLE


def _configure_esp32(config: int) -> None:
    machine.mem32[_PROTECT] = _KEY
    machine.mem32[_CONFIG] = config | _TAKE_EFFECT
    machine.mem32[_PROTECT] = 0
