"""A terminal that closes, a logoff or a shutdown ends a command as Ctrl-C does."""

import signal
import sys


def _interrupt_once(number: int, _frame: object) -> None:
    # Both the shell and the kernel send SIGHUP, and a second mustn't cut the parking short.
    signal.signal(number, signal.SIG_IGN)
    raise KeyboardInterrupt


def interrupt_on_closing() -> None:
    """For the rest of the process. A drive takes the signal over while it runs."""
    if sys.platform == "win32":
        from seatloop.cli.console.windows_closing import signal_on_closing

        signal.signal(signal.SIGTERM, _interrupt_once)
        signal_on_closing(signal.SIGTERM)
    elif signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # as it is under nohup
        signal.signal(signal.SIGHUP, _interrupt_once)
