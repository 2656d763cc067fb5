"""A Forza logger's CSV: Data Out packets, decoded into columns under the game's own names."""

from collections.abc import Iterator
from math import hypot, isfinite, remainder

from seatloop.games.chassis import Chassis
from seatloop.games.fields import LARGEST_VALUE
from seatloop.inputs.recording import Recording, recording
from seatloop.inputs.source import Source
from seatloop.inputs.table import Column, Table, find_table
from seatloop.inputs.units import PLAIN
from seatloop.samples import TelemetrySample

_VECTORS = ("acceleration", "velocity", "angularvelocity")
_SLED = (
    *("israceon", "timestampms"),
    *(vector + axis for vector in _VECTORS for axis in "xyz"),
    *("yaw", "pitch", "roll"),
)
# Loggers differ in what they call the last four.
_DASH = (
    *(("position" + axis,) for axis in "xyz"),
    ("currentracetime", "curracetime"),
    ("accelerator", "accel", "throttle"),
    ("brake",),
    ("handbrake",),
)
_CHASSIS = (
    "currentenginerpm",
    *(
        stem + wheel
        for stem in (
            "tireslipratio",
            "wheelonrumblestrip",
            "surfacerumble",
            "suspensiontravelmeters",
        )
        for wheel in ("frontleft", "frontright", "rearleft", "rearright")
    ),
)
_FRAME_S = 1 / 60


def open_forza_csv(source: Source) -> Recording | None:
    table = find_table(source, lambda keys: "israceon" in keys and "timestampms" in keys)
    if table is None:
        return None
    columns = [table.require(name, PLAIN) for name in _SLED]
    dash = [column for names in _DASH if (column := table.first(names))]
    if len(dash) == len(_DASH):
        columns += dash
    return recording(
        source, "Forza logger CSV", "telemetry", lambda: _samples(table, columns), "forza"
    )


def _samples(table: Table, columns: list[Column]) -> Iterator[TelemetrySample]:
    # Late, since they bring in pydantic.
    from seatloop.games.forza import (
        CLOCK_WRAP_S,
        Dash,
        ForzaDecoder,
        chassis_from,
        frame_from,
        gear_from,
    )
    from seatloop.games.settings import shipped_settings

    decoder = ForzaDecoder(shipped_settings("forza"))
    optional = [table.first([name]) for name in _CHASSIS]
    clock_s, arrival_s = None, 0.0
    for gear, *row in table.rows([table.first(["gear"]), *columns, *optional]):
        values = [value for value in row[: len(columns)] if value is not None]
        if len(values) < len(columns) or not hypot(*values) < LARGEST_VALUE:
            table.source.warn("Rows with an empty or non-finite value were skipped.")
            continue
        race_on, timestamp_ms, *motion = values[: len(_SLED)]
        dash = Dash(*values[len(_SLED) :]) if len(values) > len(_SLED) else None
        frame = frame_from(race_on, timestamp_ms, motion, dash)
        if clock_s is not None:  # a log has no arrival times, so its clock stands in for them
            step_s = remainder(frame.clock_s - clock_s, CLOCK_WRAP_S)
            arrival_s += step_s if step_s >= 0 else _FRAME_S
        clock_s = frame.clock_s
        extras = [value for value in row[len(columns) :] if value is not None and isfinite(value)]
        chassis = chassis_from(*extras) if len(extras) == len(_CHASSIS) else Chassis()
        chassis["gear"] = gear_from(gear) if gear is not None and isfinite(gear) else None
        yield from decoder.convert(frame, arrival_s, chassis)
    if decoder.counts.duplicate or decoder.counts.late:
        table.source.warn("Rows that repeat an earlier time were skipped.")
