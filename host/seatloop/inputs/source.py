"""The bytes of a recording, wherever they are kept: a file, a gzip file, a zip or a folder."""

import gzip
import lzma
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import cached_property
from io import BufferedIOBase, BufferedReader
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, cast

from seatloop.errors import InputError
from seatloop.system.printable import printable
from seatloop.system.text import decode, unreadable

if TYPE_CHECKING:
    from seatloop.games.settings import GameSettings

MAX_UNPACKED_BYTES = 4 << 30
MAX_EXPANSION = 500

_CHUNK_BYTES = 1 << 16
_HEAD_BYTES = 1 << 17
_GRACE_BYTES = 1 << 20
_MOST_WARNINGS = 20
# zipfile raises RuntimeError for a password or an unknown method, ValueError for a bad offset.
_DAMAGE = (
    zipfile.BadZipFile,
    gzip.BadGzipFile,
    zlib.error,
    lzma.LZMAError,
    RuntimeError,
    ValueError,
)


@dataclass(frozen=True)
class Source:
    path: Path
    member: str | None = None
    """A file inside the zip at `path`."""
    warnings: list[str] = field(default_factory=list)
    game_settings: Mapping[str, "GameSettings"] = field(default_factory=dict)
    """The user's own profiles by game, for the packets in a capture."""
    columns: Mapping[str, str] = field(default_factory=dict)
    """The columns that the user has named, by channel."""

    @property
    def name(self) -> str:
        name = self.path.name or self.path.resolve().name
        return printable(name if self.member is None else f"{name}/{self.member}")

    def warn(self, message: str | None) -> None:
        if message and message not in self.warnings and len(self.warnings) < _MOST_WARNINGS:
            self.warnings.append(message)

    def warn_of_cut(self) -> None:
        self.warn(f"{self.name} is cut short, and was read up to the cut.")

    @cached_property
    def head(self) -> bytes:
        """The first bytes, unpacked: enough to tell the format by. A folder has none."""
        return b"" if self.path.is_dir() else ByteReader(self).take(_HEAD_BYTES)

    @cached_property
    def head_text(self) -> str:
        return decode(self.head)

    @cached_property
    def files(self) -> dict[str, "Source"]:
        """What a folder or a zip holds, by lower-case file name."""
        if self.path.is_dir():
            try:
                paths = sorted(path for path in self.path.iterdir() if path.is_file())
            except OSError as error:
                raise unreadable(self.path, error) from error
            return {path.name.lower(): replace(self, path=path) for path in paths}
        if self.member is not None or not self.head.startswith(b"PK"):
            return {}
        try:
            with zipfile.ZipFile(self.path) as archive:
                names = [name for name in archive.namelist() if not name.endswith("/")]
        except (*_DAMAGE, OSError) as error:
            raise self._damaged(error) from error
        return {
            PurePosixPath(name).name.lower(): replace(self, member=name)
            for name in names
            if not name.startswith("__MACOSX/")
        }

    def chunks(self) -> Iterator[bytes]:
        try:
            with ExitStack() as stack:
                file = stack.enter_context(self.path.open("rb"))
                stream = self._unpacked(file, stack)
                total = 0
                while chunk := stream.read1(_CHUNK_BYTES):
                    total += len(chunk)
                    if total > min(file.tell() * MAX_EXPANSION + _GRACE_BYTES, MAX_UNPACKED_BYTES):
                        raise self._too_large()
                    yield chunk
        except EOFError:
            self.warn_of_cut()
        except _DAMAGE as error:
            raise self._damaged(error) from error
        except OSError as error:
            raise unreadable(self.path, error) from error

    def _unpacked(self, file: BufferedReader, stack: ExitStack) -> BufferedIOBase:
        stream: BufferedReader | zipfile.ZipExtFile = file
        size = self.path.stat().st_size
        if self.member is not None:
            archive = stack.enter_context(zipfile.ZipFile(file))
            size = archive.getinfo(self.member).file_size
            stream = cast(zipfile.ZipExtFile, stack.enter_context(archive.open(self.member)))
        if size > MAX_UNPACKED_BYTES:
            raise self._too_large()
        if stream.peek(2).startswith(b"\x1f\x8b"):
            return stack.enter_context(gzip.GzipFile(fileobj=stream))
        return stream

    def _damaged(self, error: Exception) -> InputError:
        return InputError(f"{self.name} can't be unpacked: {error}. Export or copy it again.")

    def _too_large(self) -> InputError:
        return InputError(
            f"{self.name} is too large. The limit is {MAX_UNPACKED_BYTES >> 30} GiB unpacked, and "
            f"{MAX_EXPANSION} times the packed size. Unpack it, and split it if need be."
        )


class ByteReader:
    """Reads a source in pieces of a chosen length."""

    def __init__(self, source: Source) -> None:
        self._chunks = source.chunks()
        self._buffer = bytearray()

    def take(self, count: int) -> bytes:
        """Fewer bytes come back only at the end."""
        while len(self._buffer) < count and (chunk := next(self._chunks, b"")):
            self._buffer += chunk
        taken = bytes(self._buffer[:count])
        del self._buffer[:count]
        return taken
