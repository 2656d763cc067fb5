"""A drive's terminal: the status line, sounds, keys and signals. None can hold up the loop."""

import contextlib
import shutil
import signal
import threading
import time
from collections.abc import Callable, Iterator
from math import inf
from typing import TextIO

from seatloop.drive.alarms import Alarms
from seatloop.drive.drive import Command, Drive
from seatloop.drive.status import Status
from seatloop.system.keyboard import single_keys
from seatloop.system.sound import play

KEY_HELP = "Keys: Enter arms, P parks, Space or Esc stops, Q or Ctrl-C parks and ends."

_KEYS = {
    "\n": Command.ARM,
    "p": Command.PARK,
    " ": Command.STOP,
    "\x1b": Command.STOP,
    "q": Command.QUIT,
}
_KEY_POLL_S = 0.01
_REFRESH_S = 0.1
_LOG_PERIOD_S = 2.0


@contextlib.contextmanager
def _repeating(work: Callable[[], object], period_s: float) -> Iterator[None]:
    """On a thread of its own, which ends quietly if the terminal goes away."""
    done = threading.Event()

    def repeat() -> None:
        with contextlib.suppress(OSError):
            while not done.wait(period_s):
                work()

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


class StatusLine:
    """Rewritten in place on a terminal. A file or a pipe gets a line now and then."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._in_place = stream.isatty()
        self._advice: list[str] = []
        self._logged: tuple[str, str] | None = None
        self._logged_s = -inf

    def show(self, status: Status | None) -> None:
        if status is None:
            return
        stop = f"{status.why}. {status.remedy}" if status.remedy else ""
        advice = [status.hint, stop, status.mismatch, status.motion, status.imu, status.heat]
        lines = [text for text in advice if text and text not in self._advice]
        self._advice = advice
        if self._in_place:
            width = shutil.get_terminal_size().columns - 1  # the last column wraps on Windows
            lines.append(status.line()[:width])
            self._stream.write("\r" + "\n".join(line.ljust(width) for line in lines))
        else:
            now_s, news = time.perf_counter(), (status.state, status.why)
            if news != self._logged or now_s - self._logged_s >= _LOG_PERIOD_S:
                self._logged, self._logged_s = news, now_s
                lines.append(status.line())
            self._stream.write("".join(f"{line}\n" for line in lines))
        self._stream.flush()

    def finish(self, status: Status | None) -> None:
        self.show(status)
        if self._in_place:
            self._stream.write("\n")


@contextlib.contextmanager
def showing_status(drive: Drive, stream: TextIO) -> Iterator[None]:
    line, alarms = StatusLine(stream), Alarms()
    try:
        with (
            _repeating(lambda: line.show(drive.status), _REFRESH_S),
            _repeating(lambda: play(alarms.due(drive.status)), _REFRESH_S),
        ):
            yield
    finally:
        with contextlib.suppress(OSError):
            line.finish(drive.status)


@contextlib.contextmanager
def parking_on_signals(drive: Drive) -> Iterator[None]:
    """Ctrl-C or a request to end parks the rig. Ctrl-C once more stops it at once."""
    was_asked = False

    def handle(number: int, _frame: object) -> None:
        nonlocal was_asked
        drive.tell(Command.STOP if was_asked and number == signal.SIGINT else Command.QUIT)
        was_asked = True

    names = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is signal.SIG_IGN:
        numbers.remove(signal.SIGHUP)  # under nohup
    before = {number: signal.signal(number, handle) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextlib.contextmanager
def taking_keys(drive: Drive) -> Iterator[None]:
    """Only where `is_console`. Keys typed earlier are dropped, so that none can arm the rig."""
    with single_keys() as typed:
        typed()

        def obey() -> None:
            for key in (typed() or "").lower():
                if key in _KEYS:
                    drive.tell(_KEYS[key])

        with _repeating(obey, _KEY_POLL_S):
            yield
