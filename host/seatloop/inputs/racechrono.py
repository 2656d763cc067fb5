"""RaceChrono's CSV, version 3, with the accelerations that the app calculates from GPS."""

from collections.abc import Iterator
from math import isfinite, nan, radians, remainder, tau

from seatloop.errors import InputError
from seatloop.games.motion import LONGEST_STEP_S, turning_rates
from seatloop.inputs import units
from seatloop.inputs.recording import (
    Recording,
    from_zero,
    in_time_order,
    recording,
)
from seatloop.inputs.source import Source
from seatloop.inputs.table import Column, Table, find_table, key
from seatloop.samples import Interruption, TelemetrySample

_SPEED = units.SPEED | {"mph": 0.44704}

_Row = tuple[float, float, float, float, float | None, float | None]


def open_racechrono(source: Source) -> Recording | None:
    table = find_table(source, lambda keys: {"timestamp", "fragmentid", "lapnumber"} <= set(keys))
    if table is None:
        return None
    columns = [
        table.first(["timestamp"]),
        _measured(table, "longitudinal_acc", units.ACCELERATION),
        _measured(table, "lateral_acc", units.ACCELERATION),
        _measured(table, "speed", _SPEED),
        table.first(["bearing"]),
        table.first(["fragmentid"]),
        table.first(["rpm"]),
    ]
    return recording(source, "RaceChrono CSV", "telemetry", lambda: _samples(table, columns))


def _measured(table: Table, name: str, sizes: dict[str, float]) -> Column:
    """Names repeat, once for each device. A second row below the header says which."""
    found = [
        index
        for index, column in enumerate(table.keys)
        if column == key(name) and table.units[index] in sizes
    ]
    if not found:
        raise InputError(
            f"{table.source.name} has no {name} column with a known unit below it. Export it "
            "from RaceChrono as CSV v3, with the calculated channels."
        )
    index = min(found, key=lambda i: ("gps" not in table.notes[i], "calc" not in table.notes[i]))
    return Column(index, sizes[table.units[index]])


def _samples(table: Table, columns: list[Column | None]) -> Iterator[TelemetrySample]:
    def readings() -> Iterator[tuple[float, _Row]]:
        for time_s, forward, left, speed, bearing, fragment, rpm in table.rows(columns):
            if forward is None or left is None or speed is None:
                continue  # a row of another device
            if not isfinite(forward + left + speed + (bearing or 0.0)):
                table.source.warn("Rows with a non-finite value were skipped.")
                continue
            yaw = remainder(-radians(bearing or 0.0), tau)  # bearings run clockwise from north
            yield nan if time_s is None else time_s, (forward, left, speed, yaw, fragment, rpm)

    previous: tuple[float, float | None] | None = None
    for time_s, reading in from_zero(in_time_order(readings(), table.source)):
        forward, left, speed, yaw, fragment, rpm = reading
        gap = previous and (time_s - previous[0] > LONGEST_STEP_S or fragment != previous[1])
        previous = (time_s, fragment)
        yield TelemetrySample(
            time_s=time_s,
            acceleration_mps2=(forward, left, 0.0),
            forward_speed_mps=speed,
            yaw_rad=yaw,
            # The bearing is held between fixes and then jumps, so it can't be differentiated.
            rates_radps=turning_rates(left, speed),
            rpm=rpm if rpm and isfinite(rpm) else None,
            interruption=Interruption.GAP if gap else None,
        )
