"""A game's shared memory, opened only to read: a named map on Windows, or a file like it."""

import ctypes
import sys
from abc import ABC, abstractmethod
from functools import cache
from pathlib import Path
from typing import Any

MIRRORS = Path("/dev/shm")
"""Where bridges put the maps of a game that runs under Proton."""

_FILE_MAP_READ = 4


class Map(ABC):
    @abstractmethod
    def read(self, offset: int, count: int) -> bytes:
        """A copy, which is short where the map ends."""

    @abstractmethod
    def close(self) -> None: ...


class FileMap(Map):
    """Read and not mapped, since a bridge that cuts a mapped file short would crash the reader."""

    def __init__(self, path: Path) -> None:
        self._file = path.open("rb", buffering=0)

    def read(self, offset: int, count: int) -> bytes:
        self._file.seek(offset)
        return self._file.read(count)

    def close(self) -> None:
        self._file.close()


class NamedMap(Map):
    """Python's `mmap` would create a map that is missing, and then read zeros for ever."""

    def __init__(self, name: str) -> None:
        kernel = _kernel()
        handle = kernel.OpenFileMappingW(_FILE_MAP_READ, False, name)
        if not handle:
            raise FileNotFoundError(name)
        self._address = kernel.MapViewOfFile(handle, _FILE_MAP_READ, 0, 0, 0)
        kernel.CloseHandle(handle)  # the view keeps the map alive
        if not self._address:
            raise PermissionError(name)
        region = (ctypes.c_size_t * 7)()  # MEMORY_BASIC_INFORMATION, whose fourth word is the size
        kernel.VirtualQuery(self._address, region, ctypes.sizeof(region))
        self._size = region[3]

    def read(self, offset: int, count: int) -> bytes:
        count = min(count, self._size - offset)
        return ctypes.string_at(self._address + offset, count) if count > 0 else b""

    def close(self) -> None:
        _kernel().UnmapViewOfFile(self._address)


def default_place(name: str) -> str | Path:
    """The map's own name on Windows, and elsewhere the file that mirrors it."""
    return name if sys.platform == "win32" else MIRRORS / name


def open_map(place: str | Path) -> Map:
    """Raises OSError if it isn't there."""
    return FileMap(place) if isinstance(place, Path) else NamedMap(place)


@cache
def _kernel() -> Any:
    from ctypes.wintypes import BOOL, DWORD, HANDLE, LPCWSTR, LPVOID

    kernel = ctypes.WinDLL("kernel32")  # type: ignore[attr-defined]
    size = ctypes.c_size_t
    for function, result, arguments in (
        (kernel.OpenFileMappingW, HANDLE, (DWORD, BOOL, LPCWSTR)),
        (kernel.MapViewOfFile, LPVOID, (HANDLE, DWORD, DWORD, DWORD, size)),
        (kernel.VirtualQuery, size, (LPVOID, LPVOID, size)),
        (kernel.UnmapViewOfFile, BOOL, (LPVOID,)),
        (kernel.CloseHandle, BOOL, (HANDLE,)),
    ):
        function.restype, function.argtypes = result, arguments
    return kernel
