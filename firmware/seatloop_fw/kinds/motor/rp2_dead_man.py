"""The dead-man output on a PIO state machine, which keeps running even if the CPU hangs."""

import rp2  # type: ignore[import-not-found, unused-ignore]
from machine import Pin
from micropython import const

from seatloop_fw.kinds.motor.dead_man import DeadMan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    # `asm_pio` provides these names to the function that it assembles.
    block: Any
    noblock: Any
    x: Any
    x_dec: Any
    osr: Any
    label: Any
    pull: Any
    mov: Any
    jmp: Any

_PIO_HZ = const(15_000)
_PASS_US = const(200)  # the loop's three instructions
_SHORTEST_US = const(4000)


@rp2.asm_pio(sideset_init=rp2.PIO.OUT_LOW)  # type: ignore[untyped-decorator, unused-ignore]
def _count_down() -> None:
    """Hold the pin high until a count runs out. Each new count restarts the countdown."""
    pull(block).side(0)
    jmp("load").side(1)
    label("again")
    pull(noblock).side(1)  # from an empty FIFO, this takes x
    label("load")
    mov(x, osr).side(1)
    jmp(x_dec, "again").side(1)


class Countdown(DeadMan):
    """The timeout is longer than two tick periods, so one late tick doesn't cut the drive."""

    def __init__(self, pin: int, rate_hz: int) -> None:
        self._pin = pin
        self._passes = max(_SHORTEST_US, 2_000_000 // rate_hz) // _PASS_US + 1
        self._machine = rp2.StateMachine(0, _count_down, freq=_PIO_HZ, sideset_base=Pin(pin))
        self._machine.active(1)
        self._put = self._machine.put

    def feed(self) -> None:
        self._put(self._passes)

    def close(self) -> None:
        self._machine.active(0)
        Pin(self._pin, Pin.OUT, value=0)
