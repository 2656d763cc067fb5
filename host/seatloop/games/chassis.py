"""The gear, the revs and the wheels: the fields of a sample that only road effects use."""

from collections.abc import Callable, Container, Iterable, Sequence
from struct import Struct
from typing import TypedDict

from seatloop.games.fields import JunkError, unpack
from seatloop.samples import Surface, Wheels

_SLOWEST_MPS = 3.0  # a slip ratio means nothing at rest


class Chassis(TypedDict, total=False):
    gear: int | None
    rpm: float | None
    suspension_m: Wheels | None
    slip: Wheels | None
    surface: tuple[Surface, ...] | None


def chassis_in(
    packet: bytes, layout: Struct, read: Callable[..., Chassis], offset: int = 0
) -> Chassis:
    """What `read` makes of those numbers. A bad one costs the effects, and never the motion."""
    try:
        return read(*unpack(layout, packet, offset))
    except JunkError:
        return {}


def fronts_first(rears_first: Sequence[float], scale: float = 1) -> Wheels:
    return tuple(scale * value for value in (*rears_first[2:], *rears_first[:2]))


def slip_of(tread_speeds_mps: Iterable[float], speed_mps: float) -> Wheels:
    speed_mps = abs(speed_mps)
    return tuple(
        (abs(each) - speed_mps) / max(speed_mps, _SLOWEST_MPS) for each in tread_speeds_mps
    )


def surfaces(
    codes: Iterable[float], kerbs: Container[int], loose: Container[int]
) -> tuple[Surface, ...]:
    return tuple(
        Surface.KERB if code in kerbs else Surface.LOOSE if code in loose else Surface.ROAD
        for code in map(int, codes)
    )
