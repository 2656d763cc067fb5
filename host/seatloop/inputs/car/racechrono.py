"""RaceChrono's CSV, version 3, and the GPS channels of its own `.rcz` file."""

import re
from collections.abc import Iterator
from math import radians
from struct import Struct

from seatloop.errors import InputError
from seatloop.inputs.recording import Recording
from seatloop.inputs.source import ByteReader, Source
from seatloop.inputs.tables import units
from seatloop.inputs.tables.table import Column, Table, find_table, key

_MEASURED = {
    "longitudinal": ("longitudinal_acc", units.ACCELERATION),
    "lateral": ("lateral_acc", units.ACCELERATION),
    "speed": ("speed", units.SPEED),
}
_OTHERS = {"bearing": ("bearing", radians(1)), "fragment": ("fragmentid", 1), "rpm": ("rpm", 1)}

_GPS_TIMES = re.compile(r"(channel_1_\d+_0_)1_1")
_GPS_CHANNELS = {
    "1_1": (Struct("<q"), 0.001),
    "4_0": (Struct("<i"), 0.001),
    "6_0": (Struct("<i"), radians(0.001)),
}
"""The time, the speed and the bearing, each with its size in SI."""


def open_racechrono(source: Source) -> Recording | None:
    table = find_table(source, lambda keys: {"timestamp", "fragmentid", "lapnumber"} <= set(keys))
    if table is None:
        return None
    from seatloop.inputs.car.car_log import car_recording  # late, since it brings in numpy

    found = {channel: _measured(table, *what) for channel, what in _MEASURED.items()}
    for channel, (name, size) in _OTHERS.items():
        found[channel] = Column(table.keys.index(name), size) if name in table.keys else None
    for channel, (name, _) in _MEASURED.items():
        if not found[channel] and not (found["speed"] and found["bearing"]):
            raise InputError(
                f"{source.name} has no {name} column with a known unit below it. Export it from "
                "RaceChrono as CSV v3, with the calculated channels."
            )
    columns = {channel: column for channel, column in found.items() if column}
    names = {channel: table.names[column.index] for channel, column in columns.items()}
    rows = table.rows([table.first(["timestamp"]), *columns.values()])
    return car_recording(source, "RaceChrono CSV", names, rows, knows_left=True)


def open_rcz(source: Source) -> Recording | None:
    device = next(filter(None, map(_GPS_TIMES.fullmatch, source.files)), None)
    files = [source.files.get(device[1] + ending) for ending in _GPS_CHANNELS] if device else []
    if not files and not any(name.startswith("channel_") for name in source.files):
        return None
    if not files or None in files:
        raise InputError(
            f"{source.name} looks like a RaceChrono session, but lacks the GPS time, speed or "
            "bearing. Export it from RaceChrono as CSV v3."
        )
    from seatloop.inputs.car.car_log import car_recording  # late, since it brings in numpy

    channels = map(_numbers, filter(None, files), *zip(*_GPS_CHANNELS.values(), strict=True))
    names = {"speed": "the GPS speed", "bearing": "bearing"}
    return car_recording(
        source, "RaceChrono session", names, zip(*channels, strict=False), knows_left=True
    )


def _measured(table: Table, name: str, sizes: dict[str, float]) -> Column | None:
    """Names repeat, once for each device. A second row below the header says which."""
    found = [
        index
        for index, column in enumerate(table.keys)
        if column == key(name) and table.units[index] in sizes
    ]
    if not found:
        return None
    index = min(found, key=lambda i: ("gps" not in table.notes[i], "calc" not in table.notes[i]))
    return Column(index, sizes[table.units[index]])


def _numbers(file: Source, layout: Struct, size: float) -> Iterator[float]:
    reader = ByteReader(file)
    while len(content := reader.take(layout.size)) == layout.size:
        yield layout.unpack(content)[0] * size
