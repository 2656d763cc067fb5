"""A table of an IMU's readings, under our names or another logger's."""

from collections.abc import Iterator
from itertools import tee
from math import isfinite

from seatloop.errors import InputError
from seatloop.inputs.imu.imu_log import Axes, imu_recording
from seatloop.inputs.imu.phone import from_phone
from seatloop.inputs.imu.spikes import ACCELEROMETER, GYROSCOPE, without_spikes
from seatloop.inputs.recording import Recording, from_zero
from seatloop.inputs.tables import units
from seatloop.inputs.tables.channels import Channels
from seatloop.inputs.tables.table import Column, UnitError, or_nan
from seatloop.samples import GRAVITY_MPS2, ImuSample

FORCES = ("ax", "ay", "az")
_RATES = ("gx", "gy", "gz")


def open_imu_csv(channels: Channels) -> Recording:
    source = channels.table.source
    columns = [*_forces(channels), *map(channels.find, _RATES)]
    channels.warn_of_unused(columns)
    if any(columns[len(FORCES) :]) and not all(columns):
        source.warn("The gyroscope lacks an axis, which is taken to read zero.")
    axes: Axes = "car" if channels.is_ours("ax") else "sensor"
    if channels.is_physics_toolbox:
        axes = "phone"
    description = "Physics Toolbox CSV" if channels.is_physics_toolbox else "IMU CSV"
    return imu_recording(source, description, lambda: _samples(channels, columns), axes)


def _forces(channels: Channels) -> list[Column]:
    """Where the header has no unit, gravity shows it."""
    from seatloop.inputs.imu.survey import Survey  # late, since it brings in numpy

    try:
        return [channels.require(name) for name in FORCES]
    except UnitError as error:
        refusal = error
    bare = [channels.without_unit(name) for name in FORCES]
    columns = [column for column in bare if column]
    if len(columns) < len(FORCES):
        raise refusal
    rest = Survey(_samples(channels, [*columns, None, None, None], mends=False)).rest_size
    for size in units.ACCELERATION.values():
        if 0.85 < rest * size / GRAVITY_MPS2 < 1.15:
            return [Column(column.index, column.scale * size) for column in columns]
    if rest < 0.85:
        raise InputError(
            f"{channels.table.source.name} has no gravity in its acceleration, which reads "
            f"{rest:.2g} at its calmest, and no unit. Record with gravity: in Physics Toolbox, "
            "that is the g-force meter. If this is a car's log, name its axes with their unit, g "
            "or m/s2, as in --column longitudinal=NAME:g --column lateral=NAME:g."
        )
    raise refusal


def _samples(
    channels: Channels, columns: list[Column | None], *, mends: bool = True
) -> Iterator[ImuSample]:
    turn = from_phone if channels.is_physics_toolbox else lambda x, y, z: (x, y, z)
    first, second = tee(from_zero(_readings(channels, columns)))
    forces = ((time_s, turn(*values[:3])) for time_s, values in first)
    rates = ((time_s, turn(*values[3:])) for time_s, values in second)
    source = channels.table.source
    for (time_s, force), (_, rate) in zip(
        without_spikes(forces, ACCELEROMETER, source) if mends else forces,
        without_spikes(rates, GYROSCOPE, source),
        strict=True,
    ):
        yield ImuSample(time_s=time_s, specific_force_mps2=force, rates_radps=rate)


def _readings(
    channels: Channels, columns: list[Column | None]
) -> Iterator[tuple[float, list[float]]]:
    unfilled = {place: column for place, column in enumerate(columns) if column}
    row = None
    for time_s, row in channels.timed_rows(columns):
        values = [
            or_nan(value) if column else 0.0 for value, column in zip(row, columns, strict=True)
        ]
        unfilled = {place: c for place, c in unfilled.items() if not isfinite(values[place])}
        if isfinite(sum(values)):
            yield time_s, values
        else:
            channels.table.source.warn("Rows with an empty or non-finite reading were skipped.")
    if row and unfilled:
        raise _never_filled(channels, unfilled)


def _never_filled(channels: Channels, unfilled: dict[int, Column]) -> InputError:
    """The keys are places in a row that starts with the accelerometer's three axes."""
    table = channels.table
    names = ", ".join(table.names[column.index] for column in unfilled.values())
    sensor, advice = "accelerometer", "Record again with it switched on."
    if min(unfilled) >= len(FORCES):
        sensor, advice = "gyroscope", "Fill them in, or remove them to do without."
    return InputError(
        f"{table.source.name} has {sensor} columns with no number in any row: {names}. {advice}"
    )
