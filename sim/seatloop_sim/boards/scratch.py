"""A virtual board's temporary folder. The next board removes any that a killed command left."""

import contextlib
import shutil
import tempfile
from pathlib import Path

from filelock import FileLock

_PREFIX = "seatloop-board-"
_LOCK = "lock"
_CLAIMED = "claimed"  # made once the lock is held, so that a new folder never looks abandoned


class Scratch:
    def __init__(self) -> None:
        _remove_abandoned()
        self.path = Path(tempfile.mkdtemp(prefix=_PREFIX))
        self._lock = FileLock(self.path / _LOCK, thread_local=False)
        self._lock.acquire()
        (self.path / _CLAIMED).touch()

    def remove(self) -> None:
        self._lock.release()
        shutil.rmtree(self.path, ignore_errors=True)


def _remove_abandoned() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with contextlib.suppress(OSError):  # it is in use, or is another user's
            if not folder.is_symlink() and (folder / _CLAIMED).exists():
                with FileLock(folder / _LOCK, timeout=0):
                    pass
                shutil.rmtree(folder, ignore_errors=True)
