"""Writing files, and explaining the writes that fail, as they do on a full disk."""

import errno
import io
import os
import secrets
from pathlib import Path
from typing import Any

from seatloop.errors import SeatloopError


def is_full(error: OSError) -> bool:
    return error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def explain(error: OSError) -> str:
    """For a refusal by the system that nothing nearer to it has put into words."""
    if not is_full(error):
        return f"{error}. Check the path, its permissions and the disk."
    return (
        f"{error.filename or 'The output'} can't be written: {error.strerror}. The disk is full, "
        "or limits the size of a file. Free some space, or use another disk."
    )


def write_file(path: Path, content: bytes) -> None:
    """All or nothing: a full disk, a kill or a power cut leaves the file that was there."""
    import safer

    # Named, because a nameless draft would be readable by its owner alone.
    draft = path.resolve().with_name(f".seatloop-{secrets.token_hex(4)}")
    try:
        with safer.open(path, "wb", temp_file=draft) as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())  # type: ignore[attr-defined]
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from error


def open_stream(path: Path) -> io.BufferedWriter:
    """For a file that grows while the rig moves.

    The first failed write raises SeatloopError, and later ones are dropped, so that the rig can
    still be seen through its parking. Closing raises it again, lest the file pass for whole.
    """
    return io.BufferedWriter(_Stream(path, "w"))


class _Stream(io.FileIO):
    _failure: str | None = None

    def write(self, content: Any) -> int:
        if self._failure:
            return len(content)
        try:
            return super().write(content)
        except OSError as error:
            error.filename = str(self.name)
            self._failure = f"The run was ended early. {explain(error)}"
            raise SeatloopError(self._failure) from error

    def close(self) -> None:
        was_open = not self.closed
        try:
            if was_open:  # earlier results may be deleted next
                os.fsync(self.fileno())
        finally:
            super().close()
        if was_open and self._failure:
            raise SeatloopError(self._failure)
