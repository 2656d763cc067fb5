"""Le Mans Ultimate's own map, from version 1.2, which holds rFactor 2's records."""

from struct import Struct

from seatloop.games.maps import Map
from seatloop.games.memory import bytes_in, numbers_in
from seatloop.games.titles.rf2 import NO_PLAYER, RECORD_BYTES, RFactorDecoder, player_in

_SESSION_AT, _STANDINGS_AT = 1632, 2192
_PLAYER, _PLAYER_AT, _RECORDS_AT = Struct("<2B"), 128_465, 128_468
_CLOCK_AT, _CLOCK_BYTES = 12, 8


class LeMansDecoder(RFactorDecoder):
    """The game's lock can stall it, so it is not taken."""

    map_names = ("LMU_Data",)

    def counter(self, maps: list[Map]) -> bytes:
        offset = _record_at(maps[0])
        return bytes_in(maps[0], offset + _CLOCK_AT, _CLOCK_BYTES) if offset else b""

    def copy(self, maps: list[Map]) -> list[bytes]:
        if not (offset := _record_at(maps[0])):
            return [NO_PLAYER]
        _, flags = player_in(maps[0], _SESSION_AT, _STANDINGS_AT)
        return [bytes_in(maps[0], offset, RECORD_BYTES) + flags]


def _record_at(memory: Map) -> int | None:
    index, has_car = numbers_in(memory, _PLAYER, _PLAYER_AT)
    return int(_RECORDS_AT + index * RECORD_BYTES) if has_car else None


DECODER = LeMansDecoder
