"""Single keys, from a terminal on any system or from a pipe, without ever blocking the link."""

import contextlib
import os
import queue
import threading
import time
from collections.abc import Callable, Iterator

import click

from seatloop.system.keyboard import Typed, is_console, keys_in, single_keys

_ESCAPE = "\x1b"


class Keyboard:
    """The up and down arrows read as + and -, and Enter as a newline."""

    def __init__(self, typed: Typed | None) -> None:
        """With no terminal, it reads a pipe."""
        self._typed = typed
        self.is_terminal = typed is not None
        self.has_ended = False
        """The pipe has no more to give."""
        self._stop_pressed = False
        self._keys: queue.SimpleQueue[str | None] = queue.SimpleQueue()
        if not typed:
            # Windows can't poll a pipe.
            threading.Thread(target=self._read_until_the_end, daemon=True).start()

    def take_stop(self) -> bool:
        """Whether Space or Esc has been pressed at a terminal. It overtakes keys that wait."""
        self._look()
        if not self._stop_pressed:
            return False
        self._stop_pressed = False
        self.forget()
        return True

    def wait(self, meanwhile: Callable[[], object] = lambda: time.sleep(0.02)) -> str | None:
        """The next key, or None at the end of the input."""
        while not self.has_ended:
            self._look()
            with contextlib.suppress(queue.Empty):
                key = self._keys.get_nowait()
                self.has_ended = key is None
                return key
            meanwhile()
        return None

    def confirm(self, question: str) -> bool:
        """Only y is yes, and at a terminal only a y typed after the question."""
        self.forget()
        click.echo(f"{question} [y/N] ", nl=False, err=True)
        key = self.wait()
        while key in (" ", "\n") and not self.is_terminal:
            key = self.wait()
        click.echo("yes" if key in ("y", "Y") else "no", err=True)
        self._stop_pressed = False
        return key in ("y", "Y")

    def forget(self) -> None:
        """Drop what was typed ahead at a terminal. A script's keys are all meant."""
        self._look()
        while self.is_terminal and not self._keys.empty():
            self.has_ended |= self._keys.get() is None

    def _look(self) -> None:
        """Notice what has been typed, taking nothing."""
        if self._typed:
            typed = self._typed()
            if typed is None:
                self._typed = None
                self._keys.put(None)
            self._offer(typed or "")

    def _read_until_the_end(self) -> None:
        # Not through sys.stdin, whose lock this thread would still hold when Python exits.
        with contextlib.suppress(OSError):
            while data := os.read(0, 256):
                self._offer(keys_in(data))
        self._keys.put(None)

    def _offer(self, typed: str) -> None:
        if self.is_terminal and (" " in typed or _ESCAPE in typed):
            self._stop_pressed = True
        # The rest of an unknown escape sequence would read as letters.
        for key in typed.partition(_ESCAPE)[0] if self.is_terminal else typed:
            if key == "\n" or key.isprintable():
                self._keys.put(key)


@contextlib.contextmanager
def open_keyboard() -> Iterator[Keyboard]:
    with single_keys() if is_console() else contextlib.nullcontext() as typed:
        yield Keyboard(typed)
