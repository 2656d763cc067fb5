"""Standard output and error, through which no file's text can command the terminal."""

import io
import os
import re
import sys
from collections.abc import Callable
from typing import TextIO, cast

from seatloop.system.disk import is_full
from seatloop.system.printable import printable

# The commands' own controls frame a whole write: `click.secho`'s colour, which may ring the bell,
# or the return with which a status line is rewritten or wiped.
_FRAMES = re.compile(
    r"((?:\x1b\[(?:1|3\d)m)+\a?)(.*)(\x1b\[0m\n?)|(\r(?: +\r)?)(.*)()", flags=re.DOTALL
)


class GuardedStream(io.TextIOBase):
    """It has no `buffer`, because click would write to that in its place."""

    def __init__(self, stream: TextIO) -> None:
        self.unguarded = stream

    def write(self, text: str) -> int:
        opening, inside, closing = "", text, ""
        if self.isatty() and (framed := _FRAMES.fullmatch(text)):
            opening, inside, closing = (part for part in framed.groups() if part is not None)
        shown = opening + "\n".join(map(printable, inside.split("\n"))) + closing
        if shown:  # click probes a stream with an empty write, and would swallow the error
            self._attempt(lambda: self.unguarded.write(shown))
        return len(text)

    def flush(self) -> None:
        self._attempt(self.unguarded.flush)

    def isatty(self) -> bool:
        return self.unguarded.isatty()

    def fileno(self) -> int:
        return self.unguarded.fileno()

    @property
    def encoding(self) -> str:  # type: ignore[override]
        return self.unguarded.encoding

    def _attempt(self, action: Callable[[], object]) -> None:
        try:
            action()
        except OSError as error:
            if is_full(error):  # or Python meets the same error as it exits, and prints a trace
                os.dup2(os.open(os.devnull, os.O_WRONLY), self.fileno())
            raise


def guard_standard_streams() -> None:
    for name in ("stdout", "stderr"):
        if stream := getattr(sys, name):  # a Windows program with no console has none
            setattr(sys, name, GuardedStream(stream))


def unguarded(stream: TextIO) -> TextIO:
    """For what draws on the terminal. Any text that it shows must be `printable` already."""
    return cast(TextIO, getattr(stream, "unguarded", stream))
