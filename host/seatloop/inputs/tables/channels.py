"""Which column of a table is which channel, by loggers' names or the user's own."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice, pairwise
from statistics import median
from typing import NamedTuple

from seatloop.errors import InputError
from seatloop.inputs.recording import in_time_order
from seatloop.inputs.tables import units
from seatloop.inputs.tables.table import Column, Table, UnitError, Values, key, or_nan, spellings
from seatloop.samples import GRAVITY_MPS2


class Channel(NamedTuple):
    units: Mapping[str, float]
    other_names: str = ""
    """As `key` gives them, without a unit, and the most trusted first."""
    names_in_g: str = ""
    """More of them, which need no unit since they say it themselves."""


_LONGEST_BARE_STEP_S = 0.25
_ACCELEROMETER = (
    "acc{0} accel{0} accelerometer{0} acceleration{0} {0}acc {0}accel linearacceleration{0}"
)
_GYROSCOPE = "w{0} gyr{0} gyro{0} gyroscope{0} {0}gyro angularvelocity{0}"

CHANNELS = {
    "time": Channel(units.TIME, "elapsedtime sessiontime timestamp t datetime utctime"),
    # A car, in the world frame
    **dict.fromkeys(("vx", "vy", "vz"), Channel(units.SPEED)),
    **dict.fromkeys(("roll", "pitch", "yaw"), Channel(units.ANGLE)),
    **dict.fromkeys(("x", "y", "z"), Channel(units.LENGTH)),
    **dict.fromkeys(("damage", "paused"), Channel(units.PLAIN)),
    # A car, as a data logger sees it
    "speed": Channel(units.SPEED, "groundspeed gpsspeed vehiclespeed corrspeed speedgps"),
    "longitudinal": Channel(
        units.ACCELERATION,
        "lonacc longacc longaccel inlineacc cgaccellongitudinal longitudinalacc longitudinalaccel "
        "longitudinalacceleration gpslonacc",
        "gforcelong glon glong longg",
    ),
    "lateral": Channel(
        units.ACCELERATION,
        "latacc lataccel cgaccellateral lateralacc lateralaccel lateralacceleration gpslatacc",
        "gforcelat glat latg",
    ),
    "yaw_rate": Channel(units.RATE, "yawvel chassisyawrate gpsgyro"),
    "bearing": Channel(units.ANGLE, "gpsheading gpsbearing course"),
    "latitude": Channel(units.DEGREES, "gpslatitude"),
    "longitude": Channel(units.DEGREES, "gpslongitude"),
    "throttle": Channel(units.FRACTION, "throttlepos throttleposition"),
    "brake": Channel(units.FRACTION, "brakepos brakeposition"),
    "handbrake": Channel(units.FRACTION),
    "gear": Channel(units.PLAIN),
    "rpm": Channel(units.ENGINE_SPEED, "enginerpm engine enginespeed rpms"),
    # An IMU
    **{f"a{a}": Channel(units.ACCELERATION, _ACCELEROMETER.format(a)) for a in "xyz"},
    **{f"g{a}": Channel(units.RATE, _GYROSCOPE.format(a)) for a in "xyz"},
}

TURNING = ("bearing", "yaw_rate", "yaw")
"""With the speed, any of these gives the lateral acceleration."""

# Physics Toolbox leaves its units out. Its g-force has gravity in it, where its `ax` doesn't.
_PHYSICS_TOOLBOX = {
    **{f"a{axis}": (f"gf{axis}", units.ACCELERATION["g"]) for axis in "xyz"},
    **{f"g{axis}": (f"w{axis}", units.RATE["radps"]) for axis in "xyz"},
}


class Channels:
    """A table's columns, by channel."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.is_physics_toolbox = "gfx" in table.keys and "ax" not in table.source.columns
        self._named = {
            channel: _named_column(table, channel, text)
            for channel, text in table.source.columns.items()
        }

    def require(self, channel: str) -> Column:
        if column := self.find(channel):
            return column
        raise InputError(
            f"{self.table.source.name} has no {channel} column. Add one named "
            f"{spellings(channel, CHANNELS[channel].units)}, or say which it is with "
            f"--column {channel}=NAME:UNIT."
        )

    def is_ours(self, channel: str) -> bool:
        """Whether it has our name or the user's, so that its axes and signs are known."""
        ours = {key(channel) + unit for unit in ("", *CHANNELS[channel].units)}
        is_named_so = not self.is_physics_toolbox and bool(ours & set(self.table.keys))
        return channel in self._named or is_named_so

    def without_unit(self, channel: str) -> Column | None:
        """Its column, with only its sign for a scale, if that has no unit that is known."""
        try:
            self.find(channel)
        except UnitError as error:
            return Column(error.index, self._named[channel][1] if channel in self._named else 1)
        return None

    @cached_property
    def time(self) -> Column:
        """With no unit, it is a clock, or in seconds if its steps are too small for others."""
        if bare := self.without_unit("time"):
            column = Column(bare.index, is_time=True)
            if self.table.holds_clock_times(column):
                return column
            times = sorted({row[0] or 0 for row in islice(self.table.rows([column]), 200)})
            if len(times) > 1 and median(b - a for a, b in pairwise(times)) < _LONGEST_BARE_STEP_S:
                return column
        return replace(self.require("time"), is_time=True)

    def timed_rows(self, columns: Sequence[Column | None]) -> Iterator[tuple[float, Values]]:
        rows = self.table.rows([self.time, *columns])
        timed = ((or_nan(row[0]), row[1:]) for row in rows)
        return in_time_order(timed, self.table.source)

    def warn_of_unused(self, columns: Iterable[Column | None]) -> None:
        used = {column.index for column in (self.time, *columns) if column}
        if unused := [name for at, name in enumerate(self.table.names) if name and at not in used]:
            self.table.source.warn(f"These columns were not used: {', '.join(unused)[:200]}.")

    def find(self, channel: str) -> Column | None:
        """Raises UnitError if it is there, but its unit isn't."""
        sizes = CHANNELS[channel].units
        try:
            if channel in self._named:
                return _with_unit(self.table, sizes, *self._named[channel])
            if self.is_physics_toolbox and channel in _PHYSICS_TOOLBOX:
                name, size = _PHYSICS_TOOLBOX[channel]
                return self.table.find(name, {"": size, **sizes})
            in_g, or_g = CHANNELS[channel].names_in_g.split(), {"": GRAVITY_MPS2, **sizes}
            found = (self.table.find(n, or_g if n in in_g else sizes) for n in _names(channel))
            return next(filter(None, found), None)
        except UnitError as error:
            name = self.table.names[error.index]
            raise UnitError(
                f"{self.table.source.name}: the column {name!r} has no unit that is known here. "
                f"Name it {spellings(channel, sizes)}, or give its unit with "
                f'--column "{channel}={name}:{next(filter(None, sizes))}".',
                error.index,
            ) from None


def count_in(keys: list[str], channels: Iterable[str], named: Mapping[str, str]) -> int:
    """How many of these channels a header seems to have, whatever their units."""

    def is_there(channel: str) -> bool:
        if channel in named:
            return key(_parts(channel, named[channel])[1]) in keys
        names = [*_names(channel), _PHYSICS_TOOLBOX.get(channel, (channel,))[0]]
        stems = tuple(key(name) for name in names if len(name) > 1)
        return any(
            name.startswith(stems) or (name in ("t", "ts") and "t" in names) for name in keys
        )

    return sum(map(is_there, channels))


def header_named(channel: str, text: str) -> str:
    """The header in what the user gave for a channel. Raises InputError for an unknown channel."""
    return _parts(channel, text)[1]


def _names(channel: str) -> list[str]:
    _, others, in_g = CHANNELS[channel]
    return [channel, *in_g.split(), *others.split()]


def _parts(channel: str, text: str) -> tuple[int, str, float | None]:
    """The sign, the header and the size of the unit in `[-]HEADER[:UNIT]`."""
    if channel not in CHANNELS:
        raise InputError(f"There is no channel {channel!r}. Choose from {', '.join(CHANNELS)}.")
    sign, text = -1 if text.startswith("-") else 1, text.removeprefix("-")
    header, colon, unit = text.rpartition(":")
    if not colon:
        return sign, text, None
    sizes = CHANNELS[channel].units
    if key(unit) not in sizes:
        known = ", ".join(filter(None, sizes)) or "none"
        raise InputError(f"{unit!r} is not a unit of {channel}. Its units are: {known}.")
    return sign, header, sizes[key(unit)]


def _named_column(table: Table, channel: str, text: str) -> tuple[int, int, float | None]:
    sign, header, size = _parts(channel, text)
    if header in table.names:
        return table.names.index(header), sign, size
    if key(header) in table.keys:
        return table.keys.index(key(header)), sign, size
    raise InputError(
        f"{table.source.name} has no column {header!r}. It has: {', '.join(table.names)[:400]}."
    )


def _with_unit(
    table: Table, sizes: Mapping[str, float], index: int, sign: int, size: float | None
) -> Column:
    """Without a unit from the user, it takes the one below the header or at the header's end."""
    last_word = re.split(r"[ _(\[]+", table.names[index])[-1]
    written = (sizes.get(unit) for unit in (table.units[index] or key(last_word), ""))
    if size := size or next(filter(None, written), None):
        return Column(index, sign * size)
    raise UnitError("", index)
