"""Turns Windows' notices that a process is about to be ended into a signal.

Windows ends the process as soon as a notice is answered, or after about five seconds. So none is
answered: the main thread has that long to park the rig, write the results and exit.
"""

import _thread
import ctypes
import signal
import sys
import threading
from collections.abc import Callable
from ctypes import wintypes

assert sys.platform == "win32"

_CLOSE_LOGOFF_SHUTDOWN_EVENTS = (2, 5, 6)
_WM_CLOSE = 0x10
_WM_ENDSESSION = 0x16
_GWLP_WNDPROC = -4
_MESSAGE = (wintypes.HWND, wintypes.UINT, wintypes.WPARAM, wintypes.LPARAM)
_ConsoleHandler = ctypes.WINFUNCTYPE(wintypes.BOOL, wintypes.DWORD)
_WindowProcedure = ctypes.WINFUNCTYPE(wintypes.LPARAM, *_MESSAGE)


def signal_on_closing(number: signal.Signals) -> None:
    """It can't be undone, as removing a console's handler waits for any that is running."""

    def end() -> None:
        _thread.interrupt_main(number)
        threading.Event().wait()

    threading.Thread(target=_listen, args=(end,), daemon=True).start()


def _listen(end: Callable[[], None]) -> None:
    """Never returns, which keeps its callbacks alive."""

    def on_console_event(event: int) -> bool:
        if event in _CLOSE_LOGOFF_SHUTDOWN_EVENTS:
            end()
        return False  # Ctrl-C and Ctrl-Break go on to Python's own handler

    def on_message(window: int, message: int, first: int, second: int) -> int:
        if message == _WM_CLOSE or (message == _WM_ENDSESSION and first):
            end()
        return int(user32.DefWindowProcW(window, message, first, second))

    handler, procedure = _ConsoleHandler(on_console_event), _WindowProcedure(on_message)
    ctypes.WinDLL("kernel32").SetConsoleCtrlHandler(handler, True)

    # Python loads user32.dll, and a process that has hears of a logoff or a shutdown only through
    # a window. This one is never shown.
    user32 = ctypes.WinDLL("user32")
    user32.DefWindowProcW.argtypes, user32.DefWindowProcW.restype = _MESSAGE, wintypes.LPARAM
    user32.CreateWindowExW.restype = wintypes.HWND
    window = user32.CreateWindowExW(0, "STATIC", "seatloop", 0, 0, 0, 0, 0, None, None, None, None)
    set_value = user32["SetWindowLongPtrW" if sys.maxsize > 2**32 else "SetWindowLongW"]
    set_value(wintypes.HWND(window), _GWLP_WNDPROC, procedure)
    message = ctypes.byref(wintypes.MSG())
    while True:
        user32.GetMessageW(message, None, 0, 0)
        user32.DispatchMessageW(message)
