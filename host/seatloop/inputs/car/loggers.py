"""Data loggers' tables: any with channels that we know, and the apps that leave their units out."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from math import radians

from seatloop.errors import InputError
from seatloop.inputs.recording import Recording
from seatloop.inputs.source import Source
from seatloop.inputs.tables import units
from seatloop.inputs.tables.channels import TURNING, Channels
from seatloop.inputs.tables.table import Column, Table, UnitError, find_table
from seatloop.samples import GRAVITY_MPS2

CAR = ("speed", "longitudinal", "lateral")
_EXTRAS = ("throttle", "brake", "handbrake", "gear", "rpm")
_PLACE = ("latitude", "longitude", "x", "y")
_NOT_A_LOGGERS = {"vx", "vy", "ax", "ay", "az"}

Usual = Mapping[str, Column | None]
"""A format's own columns, by channel. None keeps a channel from being looked for by name."""


def open_trackaddict(source: Source) -> Recording | None:
    table = _table_with(source, {"time", "accelx", "accely", "gpsupdate"})
    if table is None:
        return None
    usual = {
        "time": None if "time" in source.columns else table.first(["time"]),
        "longitudinal": table.first(["accely"], GRAVITY_MPS2),
        "lateral": table.first(["accelx"], GRAVITY_MPS2),
        "bearing": table.first(["heading"], radians(1)),
        "brake": None,  # it is calculated from the acceleration
    }
    return open_car_log(Channels(table), "TrackAddict CSV", usual, knows_left=True)


def open_racebox(source: Source) -> Recording | None:
    """Its axes follow its mounting, and the unit of its speed the app's setting."""
    table = _table_with(source, {"time", "gforcex", "gforcez", "latitude", "longitude"})
    if table is None:
        return None
    speed = None if "speed" in source.columns else table.first(["speed"], units.SPEED["kmh"])
    usual = {
        "longitudinal": table.first(["gforcex"], GRAVITY_MPS2),
        "lateral": table.first(["gforcey"], GRAVITY_MPS2),
        **({"speed": speed} if speed else {}),
    }
    doubts = {*CAR} if speed else {*CAR[1:]}
    return open_car_log(Channels(table), "RaceBox CSV", usual, doubts=doubts)


def _table_with(source: Source, keys: set[str]) -> Table | None:
    if source.files or source.columns.keys() & _NOT_A_LOGGERS:
        return None
    return find_table(source, keys.issubset)


def _car_columns(channels: Channels, usual: Usual) -> dict[str, Column]:
    """The user's columns come first, then the format's, and then any with a known name."""
    named = channels.table.source.columns
    found: dict[str, Column | None] = {}
    for name in CAR + TURNING + _EXTRAS + _PLACE:
        is_needed = name in CAR or (name in TURNING and not found["lateral"])
        if name in named:
            found[name] = _named(channels, name, usual)
        elif name in usual:
            found[name] = usual[name]
        elif name in _PLACE:  # it only checks the others, so no way of writing it stops a log
            with suppress(InputError):
                column = channels.find(name)
                found[name] = column and replace(column, may_hold_text=True)
        else:
            with suppress(*() if is_needed else [UnitError]):
                found[name] = channels.find(name)
    return {name: column for name, column in found.items() if column}


def _named(channels: Channels, name: str, usual: Usual) -> Column | None:
    """Where the user gives no unit, the format's own serves."""
    bare = channels.without_unit(name)
    for column in filter(None, usual.values()):
        if bare and bare.index == column.index:
            return Column(column.index, bare.scale * column.scale)
    return channels.find(name)


def open_car_log(
    channels: Channels,
    description: str,
    usual: Usual,
    *,
    knows_left: bool = False,
    doubts: Iterable[str] = (),
    read: Callable[[list[Column]], Iterable[Sequence[float | None]]] | None = None,
) -> Recording:
    """`doubts` names channels that may not be what they say. `read` replaces the table's rows."""
    from seatloop.inputs.car.car_log import car_recording  # late, since it brings in numpy

    table, named = channels.table, channels.table.source.columns
    columns = _car_columns(channels, usual)
    wanted = list(columns.values())
    turning = ["lateral"] if "lateral" in columns else TURNING
    return car_recording(
        table.source,
        description,
        {name: table.names[column.index] for name, column in columns.items()},
        read(wanted) if read else table.rows([usual.get("time") or channels.time, *wanted]),
        knows_left=knows_left or bool(named.keys() & turning),
        doubts=set(doubts) - named.keys(),
    )
