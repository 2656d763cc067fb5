"""The car, its gear, revs and wheels: the fields of a sample that its motion doesn't rest on."""

from collections.abc import Callable, Container, Iterable, Sequence
from struct import Struct
from typing import TypedDict

from seatloop.games.fields import JunkError, unpack
from seatloop.samples import Surface, Wheels

_SLOWEST_MPS = 3.0  # a slip ratio means nothing at rest


class Chassis(TypedDict, total=False):
    car: str | None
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


def car_numbered(number: int) -> Chassis:
    return Chassis(car=str(number) if number > 0 else None)


def car_by_engine(top_rpm: float, gears: float, idle_rpm: float = 0) -> Chassis:
    """For a game that doesn't say which car it is. Cars that share these are much alike."""
    revs = f"{idle_rpm:.0f} to {top_rpm:.0f}" if idle_rpm else f"{top_rpm:.0f}"
    return Chassis(car=f"{revs} rpm, {gears:.0f} gears" if top_rpm > 0 else None)


def car_named(field: bytes, encoding: str = "latin-1") -> Chassis:
    return Chassis(car=field.decode(encoding, "replace").partition("\0")[0] or None)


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
