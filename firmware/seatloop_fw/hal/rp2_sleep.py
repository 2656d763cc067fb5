"""Sleep on an rp2, by its WFE instruction.

`machine.idle()` sets a timer first, and returns at once if any interrupt has come since the last
call. After every tick one has, and the pass that this wastes costs a tenth of the CPU.
"""

import micropython
from micropython import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    data: Any  # the assembler lends it

_SEV = const(0xBF40)
_WFE = const(0xBF20)


@micropython.asm_thumb
def forget_interrupts():  # type: ignore[no-untyped-def]
    data(2, _SEV, _WFE)


@micropython.asm_thumb
def sleep():  # type: ignore[no-untyped-def]
    # Until an interrupt, unless one has come since `forget_interrupts`.
    data(2, _WFE)
