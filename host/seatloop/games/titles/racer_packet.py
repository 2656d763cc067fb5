"""The packet of Racer's chair protocol: a time in ms, then blocks that each start with an id.

Racer writes a C struct, so two bytes of padding follow each id. Its documentation shows none.
Both are read. The axes (x left, y up, z forward) are unconfirmed.
"""

from contextlib import suppress
from struct import Struct
from typing import NamedTuple

from seatloop.games.fields import JunkError, require, unpack
from seatloop.games.motion import attitude_from, from_y_up
from seatloop.rotations import Matrix
from seatloop.samples import Vector

CLOCK_WRAP_MS = 2**32

_TIME = Struct("<I")
_ACCELERATION_ID, _ORIENTATION_ID = 1, 2
_BLOCKS = {_ACCELERATION_ID: Struct("<3f"), _ORIENTATION_ID: Struct("<9f")}
_ID_BYTES = 2
_PADDED = Struct("<I h2x 3f h2x 9f")
_GAME_AXES = (1, 2, 0)  # which of our axes is the game's x, y and z


class ChairPacket(NamedTuple):
    time_ms: int
    acceleration_mps2: Vector | None
    attitude: Matrix | None
    complete: bool
    """Whether every byte was understood."""


def parse(packet: bytes) -> ChairPacket:
    """Reads up to the first unknown id. Raises JunkError if what comes before that is unsound."""
    readings = []
    # Where nothing else tells the layouts apart, padding makes the length a multiple of 4.
    for padding in (2, 0) if len(packet) % 4 == 0 else (0, 2):
        with suppress(JunkError):
            readings.append(_parse(packet, padding))
    require(bool(readings))
    return max(readings, key=_credibility)


def encode(time_ms: int, acceleration_mps2: Vector, attitude: Matrix) -> bytes:
    """The 60 bytes that Racer sends."""
    return _PADDED.pack(
        time_ms % CLOCK_WRAP_MS,
        _ACCELERATION_ID,
        *(acceleration_mps2[axis] for axis in _GAME_AXES),
        _ORIENTATION_ID,
        *(attitude[row][column] for row in _GAME_AXES for column in _GAME_AXES),
    )


def _parse(packet: bytes, padding: int) -> ChairPacket:
    (time_ms,) = unpack(_TIME, packet)
    offset, acceleration, attitude = _TIME.size, None, None
    while layout := _BLOCKS.get(int.from_bytes(packet[offset : offset + _ID_BYTES], "little")):
        offset += _ID_BYTES + padding
        values = unpack(layout, packet, offset)
        offset += layout.size
        if layout is _BLOCKS[_ACCELERATION_ID]:
            acceleration = from_y_up(*values)
        else:
            left = from_y_up(*values[0::3])
            attitude = attitude_from(from_y_up(*values[2::3]), (-left[0], -left[1], -left[2]))
    complete = offset == len(packet)
    require(complete or offset > _TIME.size)
    return ChairPacket(time_ms, acceleration, attitude, complete)


def _credibility(reading: ChairPacket) -> tuple[bool, bool, int]:
    """Floats read two bytes off are mostly absurdly large or small."""
    ordinary = sum(a == 0 or 1e-9 < abs(a) < 1e4 for a in reading.acceleration_mps2 or ())
    return reading.complete, reading.attitude is not None, ordinary
