"""How a simulated board is told from a real one, even through an ordinary serial port."""

from typing import Literal

VIRTUAL_MACHINE = "seatloop virtual board"
EMULATED_SERIAL = b"EMULATED"


def kind_of(machine: str, serial_hex: str) -> Literal["virtual", "emulated", "physical"]:
    if machine.startswith(VIRTUAL_MACHINE):
        return "virtual"
    return "emulated" if serial_hex == EMULATED_SERIAL.hex() else "physical"
