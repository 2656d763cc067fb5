"""A Forza logger's CSV: Data Out packets, decoded into columns."""

from collections.abc import Iterator
from math import hypot, isfinite, remainder

from seatloop.errors import InputError
from seatloop.games.chassis import Chassis
from seatloop.games.fields import LARGEST_VALUE
from seatloop.inputs.recording import Recording, recording, without_glitches
from seatloop.inputs.source import Source
from seatloop.inputs.tables.table import Column, Table, find_table
from seatloop.samples import TelemetrySample


def _vector(*stems: str) -> list[tuple[str, ...]]:
    return [tuple(stem + axis for stem in stems) for axis in "xyz"]


# Each field, by the names that loggers give it.
_MOTION = [
    ("israceon",),
    ("timestampms",),
    *_vector("acceleration", "accel", "acc"),
    *_vector("velocity", "vel"),
]
_TURNING = [*_vector("angularvelocity", "angvel", "angularvel"), ("yaw",), ("pitch",), ("roll",)]
_DASH = [
    *_vector("position", "pos"),
    ("currentracetime", "curracetime", "racetime"),
    ("accelerator", "accel", "throttle"),
    ("brake",),
    ("handbrake",),
]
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
_SLED_FIELDS = len(_MOTION + _TURNING)
_FRAME_S = 1 / 60


def open_forza_csv(source: Source) -> Recording | None:
    table = find_table(source, lambda keys: "israceon" in keys and "timestampms" in keys)
    if table is None:
        return None
    columns = [table.first(names) for names in _MOTION + _TURNING]
    for names, column in zip(_MOTION, columns, strict=False):
        if column is None:
            raise InputError(
                f"{source.name} looks like a Forza log, but has no {' or '.join(names)} column. "
                "Log that field too."
            )
    dash = [table.first(names) for names in _DASH]
    if not all(columns[-3:]):  # the position can't be followed without the angles
        source.warn(
            "The log has no angles, so the car is taken to be level, and resets can't show."
        )
    elif all(dash):
        columns += dash
    table.refuse_empty(columns)

    def samples() -> Iterator[TelemetrySample]:
        return without_glitches(_samples(table, columns), source)

    return recording(source, "Forza logger CSV", "telemetry", samples, "forza")


def _samples(table: Table, columns: list[Column | None]) -> Iterator[TelemetrySample]:
    # Late, since they bring in pydantic.
    from seatloop.games.settings import shipped_settings
    from seatloop.games.titles.forza import (
        CLOCK_WRAP_S,
        Dash,
        ForzaDecoder,
        chassis_from,
        frame_from,
        gear_from,
    )

    decoder = ForzaDecoder(shipped_settings("forza"))
    optional = [table.first([name]) for name in _CHASSIS]
    clock_s, arrival_s = None, 0.0
    for gear, *row in table.rows([table.first(["gear"]), *columns, *optional]):
        cells = (value if column else 0.0 for value, column in zip(row, columns, strict=False))
        values = [value for value in cells if value is not None]
        if len(values) < len(columns) or not hypot(*values) < LARGEST_VALUE:
            table.source.warn("Rows with an empty or non-finite value were skipped.")
            continue
        race_on, timestamp_ms, *motion = values[:_SLED_FIELDS]
        dash = Dash(*values[_SLED_FIELDS:]) if len(values) > _SLED_FIELDS else None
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
