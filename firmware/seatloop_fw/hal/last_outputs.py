"""An ESP32 restarts after a panic with its pins and PWM still running. This turns them off.

The pins in use are recorded in RTC memory, which survives the restart. An rp2 resets its own pins.
"""

import machine

from seatloop_fw.hal.chip import IS_ESP32

_MARK = b"seatloop"  # tells our record from another program's data


def remember(pins: "list[int]") -> None:
    if IS_ESP32:
        machine.RTC().memory(_MARK + bytes(pins))  # type: ignore[attr-defined, unused-ignore]


def drive_low() -> None:
    if IS_ESP32:
        noted = machine.RTC().memory()  # type: ignore[attr-defined, unused-ignore]
        for pin in noted[len(_MARK) :] if noted.startswith(_MARK) else b"":
            machine.Pin(pin, machine.Pin.OUT, value=0)
