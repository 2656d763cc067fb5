"""Racelogic's VBOX text file, `.vbo`, which RaceBox and RaceChrono also write."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from math import isfinite, radians

from seatloop.errors import InputError
from seatloop.inputs.car.loggers import open_car_log
from seatloop.inputs.recording import Recording
from seatloop.inputs.source import Source
from seatloop.inputs.tables import units
from seatloop.inputs.tables.channels import Channels
from seatloop.inputs.tables.numbers import Days
from seatloop.inputs.tables.table import MAX_COLUMNS, Column, Table, Values, key

_SECTION = re.compile(r"\s*\[([a-z ]+)\]\s*", re.IGNORECASE)
_MINUTE_RAD = radians(1 / 60)


def open_vbox(source: Source) -> Recording | None:
    sections, data_line = _sections(source)
    if not sections.keys() & {"header", "column names"}:
        return None
    names = " ".join(sections.get("column names", [])).split()
    keys = list(map(key, names))
    if not data_line or "time" not in keys or len(names) > MAX_COLUMNS:
        raise InputError(
            f"{source.name} looks like a VBOX file, but lacks a [column names] section with the "
            "time in it, or a [data] section after that. Export it again."
        )
    blanks = [""] * len(names)
    table = Table(source, " ", data_line, names, keys, blanks, blanks)
    headings = sections.get("header", [])
    speed_size = _size(source, headings, "velocity", units.SPEED, "kmh")
    usual = {
        "speed": table.first(["velocity"], speed_size),
        "bearing": table.first(["heading"], radians(1)),
        "latitude": table.first(["lat", "latitude"], _MINUTE_RAD),
        "longitude": table.first(["long", "lng", "longitude"], -_MINUTE_RAD),  # west is positive
        # The others' units are given in a way that no two writers share.
        **dict.fromkeys(("throttle", "brake", "handbrake", "yaw", "yaw_rate")),
    }
    for channel, stem in (("longitudinal", "longacc"), ("lateral", "latacc")):
        # RaceChrono leaves the plain ones at zero.
        column = table.first([f"{stem}calc"]) or table.first([stem, f"{stem}el"])
        size = _size(source, headings, stem, units.ACCELERATION, "g")
        usual[channel] = column and replace(column, scale=size)
    return open_car_log(
        Channels(table),
        "VBOX file",
        usual,
        doubts=("longitudinal", "lateral"),
        read=lambda columns: _rows(table, columns),
    )


def _sections(source: Source) -> tuple[dict[str, list[str]], int | None]:
    """The lines of each section above the data, and the number of the line that starts the data."""
    sections: dict[str, list[str]] = {}
    lines: list[str] = []
    for number, line in enumerate(source.head_text.split("\n"), 1):
        if found := _SECTION.fullmatch(line):
            if found[1].lower() == "data":
                return sections, number
            lines = sections.setdefault(found[1].lower(), [])
        elif line.strip():
            lines.append(line.strip())
    return sections, None


def _size(
    source: Source, headings: list[str], stem: str, sizes: Mapping[str, float], usual: str
) -> float:
    """Of the unit that ends a channel's line in the header, as in `velocity kmh`."""
    for heading in headings:
        *name, last = heading.split()
        if key("".join(name)).startswith(stem) and key(last) in sizes:
            return sizes[key(last)]
        is_speed = stem == "velocity" == key("".join(name)) and key(last) != "quality"
        if is_speed and "speed" not in source.columns:
            raise InputError(
                f"{source.name}: {heading[:40]!r} has no unit that is known here. Give it with "
                f"--column speed=velocity:UNIT, where UNIT is one of {', '.join(sizes)}."
            )
    return sizes[usual]


def _rows(table: Table, columns: list[Column]) -> Iterator[Values]:
    """The time is written as HHMMSS.ss."""
    days = Days()
    for clock, *values in table.rows([table.first(["time"]), *columns]):
        if clock is not None and isfinite(clock):
            hours, minutes, seconds = clock // 10_000, clock // 100 % 100, clock % 100
            if not (0 <= hours < 24 and minutes < 60 and seconds <= 60):
                raise InputError(
                    f"{table.source.name} has the time {clock:.9g}, which is no time of day "
                    "written as HHMMSS.ss. Export it again."
                )
            yield [days.running_s(3600 * hours + 60 * minutes + seconds), *values]
        else:
            yield [None, *values]
