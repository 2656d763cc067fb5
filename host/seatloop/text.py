"""Text files as editors and spreadsheets save them, whatever the encoding and line ending."""

import codecs
from collections.abc import Iterable, Iterator
from io import IncrementalNewlineDecoder
from itertools import chain
from pathlib import Path

from seatloop.errors import InputError

MAX_SETTINGS_BYTES = 1 << 20
MAX_LINE_CHARACTERS = 1 << 16

_CP1252_FALLBACK = "seatloop.cp1252"
_END_OF_FILE_MARK = "\x1a"  # appended by DOS-era tools, such as `copy a+b`
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # ahead of UTF-16, whose mark it starts with
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_text(path: Path) -> str:
    """A small settings file, with "\\n" for every line ending. Raises InputError."""
    try:
        with path.open("rb") as file:
            content = file.read(MAX_SETTINGS_BYTES + 1)
    except OSError as error:
        raise unreadable(path, error) from error
    if len(content) > MAX_SETTINGS_BYTES:
        raise InputError(
            f"{path} is over {MAX_SETTINGS_BYTES >> 20} MiB, the limit for a settings file. "
            "Check that it is the file you meant."
        )
    return decode(content)


def decode(content: bytes) -> str:
    return "".join(_decode_chunks([content]))


def lines(chunks: Iterable[bytes], name: str) -> Iterator[str]:
    """Each line with its "\\n", which only the last line can lack."""
    pending = ""
    count = 0
    for text in _decode_chunks(chunks):
        *complete, pending = (pending + text).split("\n")
        for line in complete:
            count += 1
            if len(line) > MAX_LINE_CHARACTERS:
                raise _too_long(name, count)
            yield line + "\n"
        if len(pending) > MAX_LINE_CHARACTERS:
            raise _too_long(name, count + 1)
    if pending:
        yield pending


def unreadable(path: Path, error: OSError) -> InputError:
    """Puts the system's refusal into words."""
    if isinstance(error, FileNotFoundError):
        return InputError(f"{path} does not exist. Check the name and the current folder.")
    if path.is_dir():
        return InputError(f"{path} is a folder. Name a file in it.")
    return InputError(
        f"{path} can't be read: {error.strerror or error}. "
        "Close any program that has it open, and check its permissions."
    )


def _too_long(name: str, line_number: int) -> InputError:
    return InputError(
        f"{name}, line {line_number}: longer than the limit of {MAX_LINE_CHARACTERS:,} characters. "
        "Check that this is a text file with one sample to a line."
    )


def _decode_chunks(chunks: Iterable[bytes]) -> Iterator[str]:
    rest = iter(chunks)
    first = next(rest, b"")
    encoding = _encoding(first)
    errors = _CP1252_FALLBACK if encoding == "utf-8" else "replace"
    decoder = IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(errors), True)
    for chunk in chain([first], rest):
        # Joined files keep their marks in the middle, so those go wherever they are.
        yield decoder.decode(chunk).replace("\ufeff", "").replace(_END_OF_FILE_MARK, "")
    yield decoder.decode(b"", True)


def _encoding(start: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if start.startswith(mark):
            return encoding
    # With no mark, UTF-16 shows by the zero half of each Latin character.
    even, odd = start[0:256:2], start[1:256:2]
    if odd.count(0) > len(odd) / 2 and 0 not in even:
        return "utf-16-le"
    if even.count(0) > len(even) / 2 and 0 not in odd:
        return "utf-16-be"
    return "utf-8"


def _as_cp1252(error: UnicodeError) -> tuple[str, int]:
    """What isn't UTF-8 was almost surely saved by Windows in its Western code page."""
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_CP1252_FALLBACK, _as_cp1252)
