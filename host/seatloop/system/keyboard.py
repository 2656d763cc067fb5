"""Single keys from a terminal, on any system, without waiting for them."""

import contextlib
import os
import re
import select
import sys
from collections.abc import Callable, Iterator

Typed = Callable[[], str | None]
"""The keys since the last call, or None once the terminal has gone.

Enter is a newline, the up and down arrows are + and -, and other special keys are left out.
"""

_ARROWS = {"A": "+", "B": "-"}
_WINDOWS_ARROWS = {"H": "+", "P": "-"}
_SEQUENCE = re.compile(r"\x1b[\[O][\d;]*([A-Za-z~])")


def is_console() -> bool:
    """Whether a person could be typing at standard input."""
    if sys.stdin is None or not sys.stdin.isatty():
        return False
    if sys.platform == "win32":  # which calls NUL a terminal
        import ctypes
        import msvcrt

        handle = ctypes.c_void_p(msvcrt.get_osfhandle(0))
        return bool(ctypes.windll.kernel32.GetConsoleMode(handle, ctypes.byref(ctypes.c_ulong())))
    with contextlib.suppress(OSError):
        return os.tcgetpgrp(0) == os.getpgrp()  # a job in the background may not read it
    return True


def keys_in(data: bytes) -> str:
    return _SEQUENCE.sub(lambda key: _ARROWS.get(key[1], ""), data.decode("ascii", "ignore"))


@contextlib.contextmanager
def single_keys() -> Iterator[Typed]:
    """Only where `is_console`. It gives each key as it is pressed, unechoed, until this ends."""
    if sys.platform == "win32":
        import msvcrt

        def typed() -> str:
            keys = ""
            while msvcrt.kbhit():
                key = msvcrt.getwch()
                # A special key's second half looks like a letter.
                keys += _WINDOWS_ARROWS.get(msvcrt.getwch(), "") if key in "\x00\xe0" else key
            return keys.replace("\r", "\n")

        yield typed
    else:
        import termios
        import tty

        before = termios.tcgetattr(0)
        tty.setcbreak(0, termios.TCSANOW)
        termios.tcflush(0, termios.TCIFLUSH)
        try:
            yield _read_terminal
        finally:
            with contextlib.suppress(termios.error):
                termios.tcsetattr(0, termios.TCSANOW, before)


def _read_terminal() -> str | None:
    if not select.select([0], [], [], 0)[0]:
        return ""
    with contextlib.suppress(OSError):
        if data := os.read(0, 256):
            return keys_in(data).replace("\r", "\n")
    return None
