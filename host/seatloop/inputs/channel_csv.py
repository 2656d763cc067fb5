"""Any table whose columns are channels that we know, or that the user has named."""

from contextlib import suppress

from seatloop.errors import InputError
from seatloop.inputs import imu_csv, velocity_csv
from seatloop.inputs.channels import TURNING, Channels, count_in, header_named
from seatloop.inputs.recording import Recording
from seatloop.inputs.source import Source
from seatloop.inputs.table import Column, UnitError, find_table, key

_VELOCITY = ("time", *velocity_csv.REQUIRED)
_IMU = ("time", *imu_csv.FORCES)
_CAR = ("speed", "longitudinal", "lateral")
_EXTRAS = ("throttle", "brake", "handbrake", "gear", "rpm")
_ENOUGH = 3  # to know the kind of table, and so to name what it lacks
_PHYPHOX = {"times", "accelerationxmps2"}


def open_channel_csv(source: Source) -> Recording | None:
    named = source.columns
    headers = {key(header_named(channel, text)) for channel, text in named.items()}

    def counts(keys: list[str]) -> tuple[int, int, int]:
        turns = min(1, count_in(keys, TURNING, named))
        car = count_in(keys, ("time", *_CAR), named) + turns
        return count_in(keys, _VELOCITY, named), count_in(keys, _IMU, named), min(car, len(_IMU))

    table = None if source.files else find_table(source, lambda k: max(counts(k)) >= _ENOUGH)
    if table is None and named:
        if table := find_table(source, lambda keys: bool(headers & set(keys))):
            Channels(table)  # which refuses a name that isn't in it
        raise InputError(
            f"{source.name} has no row of headers with enough channels, even with those of "
            "--column. Name the time, and then ax, ay and az; or longitudinal and lateral; or vx, "
            "vy and yaw."
        )
    if table is None or (not named and _PHYPHOX.issubset(table.keys)):
        return None
    velocity, imu, car = counts(table.keys)
    if named.keys() & _CAR[1:] or car > max(velocity, imu):
        return _open_car_log(Channels(table))
    if imu > velocity or named.keys() & imu_csv.FORCES:
        return imu_csv.open_imu_csv(Channels(table))
    return velocity_csv.open_velocity_csv(Channels(table))


def _open_car_log(channels: Channels) -> Recording:
    from seatloop.inputs.car_log import car_recording  # late, since it brings in numpy

    table, named = channels.table, channels.table.source.columns
    found: dict[str, Column | None] = {name: channels.find(name) for name in _CAR}
    for name in TURNING + _EXTRAS:
        is_needed = name in TURNING and not found["lateral"]
        with suppress(*() if name in named or is_needed else [UnitError]):
            found[name] = channels.find(name)
    columns = {name: column for name, column in found.items() if column}
    return car_recording(
        table.source,
        "data logger CSV",
        {name: table.names[column.index] for name, column in columns.items()},
        table.rows([channels.time, *columns.values()]),
        knows_left=bool(named.keys() & (["lateral"] if found["lateral"] else TURNING)),
    )
