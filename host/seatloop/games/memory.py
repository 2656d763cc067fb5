"""The one reader of games that publish their telemetry in shared memory."""

from abc import abstractmethod
from contextlib import ExitStack, closing
from math import inf
from pathlib import Path
from struct import Struct
from typing import Any, ClassVar

from seatloop.games.decoder import Decoder
from seatloop.games.fields import JunkError, require, unpack
from seatloop.games.maps import Map, default_place, open_map
from seatloop.system.printable import printable

_RETRY_S = 0.5
_LONGEST_SILENCE_S = 2.0


class MemoryDecoder(Decoder):
    """Its packets are copies of parts of the game's maps."""

    map_names: ClassVar[tuple[str, ...]]

    @abstractmethod
    def counter(self, maps: list[Map]) -> bytes:
        """A few bytes that change with every write. Raises JunkError where it can't tell."""

    @abstractmethod
    def copy(self, maps: list[Map]) -> list[bytes]:
        """The latest packets, oldest first. Raises JunkError if they are being written."""


def numbers_in(memory: Map, layout: Struct, offset: int = 0) -> tuple[Any, ...]:
    return unpack(layout, bytes_in(memory, offset, layout.size))


def bytes_in(memory: Map, offset: int, count: int) -> bytes:
    require(offset >= 0 and count >= 0)
    content = memory.read(offset, count)
    require(len(content) == count)
    return content


class MapReader:
    """Copies what the game has written since the last look.

    A map outlives its game for as long as anyone holds it, so only a counter that moves shows that
    the game is there. After a silence the maps are let go, and looked for again.
    """

    def __init__(self, decoder: MemoryDecoder, path: Path | None = None) -> None:
        """`path` is a folder of files named like the maps, or the first map's file.

        Without one it takes the profile's, and failing that the usual place.
        """
        from_profile = Path(decoder.settings.map).expanduser() if decoder.settings.map else None
        self.decoder = decoder
        self.is_open = False
        self._path = path or from_profile
        self._maps: list[Map] = []
        self._holding = ExitStack()
        self._counter: bytes | None = None
        self._packets: list[bytes] = []
        self._changed_s = self._tried_s = -inf

    @property
    def whereabouts(self) -> str:
        place = printable(str(self._place_of(self.decoder.map_names[0])))
        if self.is_open:
            return f"Found {place}, and waiting for the game to write to it."
        return f"Waiting for {place} to appear."

    def packets(self, now_s: float) -> list[bytes]:
        if self.is_open and now_s - self._changed_s > _LONGEST_SILENCE_S:
            self.close()
        if not self.is_open and not self._open(now_s):
            return []
        try:
            counter = self.decoder.counter(self._maps)
            if counter == self._counter:
                return []
            packets = self.decoder.copy(self._maps)
            # No game offers a lock that a reader may take, so two copies must agree.
            require(packets == self.decoder.copy(self._maps))
            require(counter == self.decoder.counter(self._maps))
        except (JunkError, OSError):  # it is being written, so the next look will have it
            return []
        is_alive = self._counter is not None
        fresh = [packet for packet in packets if packet not in self._packets]
        self._counter, self._packets, self._changed_s = counter, packets, now_s
        return fresh if is_alive else []

    def close(self) -> None:
        self._holding.close()
        self._counter, self.is_open = None, False

    def _open(self, now_s: float) -> bool:
        if now_s - self._tried_s < _RETRY_S:
            return False
        self._tried_s = self._changed_s = now_s
        try:
            self._maps = [
                self._holding.enter_context(closing(open_map(self._place_of(name))))
                for name in self.decoder.map_names
            ]
        except OSError:
            self.close()
        else:
            self.is_open = True
        return self.is_open

    def _place_of(self, name: str) -> str | Path:
        if self._path is None:
            return default_place(name)
        if self._path.is_dir():
            return self._path / name
        return self._path if name == self.decoder.map_names[0] else self._path.with_name(name)
