"""One PIO state machine per axis, which generates a tick's step pulses from one FIFO word.

From its lowest bit, a word holds the direction, a 9-bit pulse count, and the delay in each half of
a pulse. So the direction changes only between pulse trains, and an empty FIFO stops the pulses.
"""

import rp2  # type: ignore[import-not-found, unused-ignore]
from machine import Pin

from seatloop_fw.kinds.rp2_step_dir.settings import PIO_HZ

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    # `asm_pio` provides these names to the function that it assembles.
    block: Any
    pins: Any
    x: Any
    y: Any
    x_dec: Any
    y_dec: Any
    osr: Any
    label: Any
    pull: Any
    out: Any
    mov: Any
    jmp: Any


@rp2.asm_pio(  # type: ignore[untyped-decorator, unused-ignore]
    sideset_init=rp2.PIO.OUT_LOW, out_init=rp2.PIO.OUT_LOW, out_shiftdir=rp2.PIO.SHIFT_RIGHT
)
def _train() -> None:
    pull(block).side(0)[7]  # direction hold time after the last pulse
    out(pins, 1).side(0)[15]  # direction setup time before the first pulse
    out(x, 9).side(0)
    jmp("count").side(0)
    label("pulse")
    mov(y, osr).side(0)
    label("low")
    jmp(y_dec, "low").side(0)
    mov(y, osr).side(1)
    label("high")
    jmp(y_dec, "high").side(1)
    label("count")
    jmp(x_dec, "pulse").side(0)


def start(number: int, step_pin: int, direction_pin: int) -> "Any":
    machine = rp2.StateMachine(
        number, _train, freq=PIO_HZ, sideset_base=Pin(step_pin), out_base=Pin(direction_pin)
    )
    machine.active(1)
    return machine
