"""The REPL's serial port, as bytes."""

import select
import sys
import time

import machine

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

BOOT_BAUD = 115_200

# The text streams would turn carriage returns into newlines. MicroPython's streams take a count,
# which saves slicing a buffer; the stubs don't know that.
read: "Callable[[ptr8, int], object]" = sys.stdin.buffer.readinto  # type: ignore[assignment]
write: "Callable[[ptr8, int], object]" = sys.stdout.buffer.write  # type: ignore[assignment]

_poller = select.poll()
_poller.register(sys.stdin, select.POLLIN)


def has_input() -> bool:
    # Unlike poll(), ipoll() allocates nothing.
    for _ in _poller.ipoll(0):
        return True
    return False


def set_baud(baud: int) -> None:
    """Set the baud rate of an ESP32's UART. It survives a soft reset, so it must be restored."""
    time.sleep_ms(15)  # lets a full FIFO drain at the boot baud rate
    try:
        machine.UART(0, baudrate=baud)
    except OSError:
        pass  # the rate is set before the call fails; the console's UART has no driver installed
