"""Starts a virtual board's process, isolated from the terminal's signals."""

import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

if sys.platform == "win32":
    import ctypes
    import functools
    from ctypes import wintypes

    _OWN_CONSOLE = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
    _EXTENDED_LIMITS = 9
    _EXTENDED_LIMITS_BYTES = 144 if sys.maxsize > 2**32 else 112
    _LIMIT_FLAGS_WORD = 4
    _KILL_ON_JOB_CLOSE = 0x2000
    _kernel32 = ctypes.WinDLL("kernel32")
    _kernel32.CreateJobObjectW.restype = wintypes.HANDLE

    @functools.cache
    def _job() -> wintypes.HANDLE:
        """A job object, so that Windows kills the children when this process exits."""
        job = wintypes.HANDLE(_kernel32.CreateJobObjectW(None, None))
        limits = (wintypes.DWORD * (_EXTENDED_LIMITS_BYTES // 4))()
        limits[_LIMIT_FLAGS_WORD] = _KILL_ON_JOB_CLOSE
        _kernel32.SetInformationJobObject(job, _EXTENDED_LIMITS, limits, _EXTENDED_LIMITS_BYTES)
        return job

else:
    _OWN_CONSOLE = 0


def start_child(
    command: Sequence[str], folder: Path, log: Path, descriptors: Sequence[int] = ()
) -> "subprocess.Popen[bytes]":
    """Detach the child, so that Ctrl-C or a closed terminal can't kill it before it parks."""
    with log.open("wb") as file:
        process = subprocess.Popen(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=file,
            stderr=file,
            pass_fds=descriptors,
            start_new_session=True,
            creationflags=_OWN_CONSOLE,
        )
    if sys.platform == "win32":
        _kernel32.AssignProcessToJobObject(_job(), wintypes.HANDLE(process._handle))  # type: ignore[attr-defined]
    return process
