"""Text files as editors and spreadsheets save them, whatever the encoding and line ending."""

import codecs
from collections.abc import Iterable, Iterator
from io import IncrementalNewlineDecoder
from itertools import chain
from pathlib import Path

from seatloop.errors import InputError

MAX_SETTINGS_BYTES = 1 << 20
MAX_LINE_CHARACTERS = 1 << 16

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
_END_OF_FILE_MARK = "\x1a"  # appended by DOS-era tools, such as `copy a+b`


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
    import chardet  # late, since it is slow to import

    rest = iter(chunks)
    first = next(rest, b"")
    # A binary file has no encoding, and its readers refuse it by what it holds.
    encoding = chardet.detect(first, include_encodings=_ENCODINGS)["encoding"] or "ascii"
    decoder = codecs.getincrementaldecoder(encoding)("replace")
    newlines = IncrementalNewlineDecoder(decoder, translate=True)
    for chunk in chain([first], rest):
        # Joined files keep their marks in the middle, so those go wherever they are.
        yield newlines.decode(chunk).replace("\ufeff", "").replace(_END_OF_FILE_MARK, "")
    yield newlines.decode(b"", True)
