"""Sleep on an rp2, by its WFE instruction.

`machine.idle()` sets a timer first, and returns at once if any interrupt has fired since the last
call. That is so after every tick, and the wasted pass of the main loop costs 10 % of the CPU.
"""

import micropython
from micropython import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    data: Any  # provided by the inline assembler

_SEV = const(0xBF40)
_WFE = const(0xBF20)


@micropython.asm_thumb
def forget_interrupts():  # type: ignore[no-untyped-def]
    data(2, _SEV, _WFE)


@micropython.asm_thumb
def sleep():  # type: ignore[no-untyped-def]
    # Sleep until an interrupt. Return at once if one has fired since `forget_interrupts`.
    data(2, _WFE)
