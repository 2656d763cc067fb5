"""Takes numbers out of packets that may hold anything."""

from math import hypot
from struct import Struct
from typing import Any

# No game's clock, position or motion comes near this, and arithmetic on it can't overflow.
LARGEST_VALUE = 1e10


class JunkError(Exception):
    """Raised inside a decoder, before it changes any state, to have a packet counted as junk."""


def unpack(layout: Struct, packet: bytes, offset: int = 0) -> tuple[Any, ...]:
    """The numbers at an offset. Raises JunkError unless all are there, finite and of sane size."""
    if len(packet) < offset + layout.size:
        raise JunkError
    values = layout.unpack_from(packet, offset)
    if not hypot(*values) < LARGEST_VALUE:
        raise JunkError
    return values


def require(condition: bool) -> None:
    if not condition:
        raise JunkError
