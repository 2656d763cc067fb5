"""Any table whose columns are channels that we know, or that the user has named."""

from seatloop.errors import InputError
from seatloop.inputs.car import velocity_csv
from seatloop.inputs.car.loggers import CAR, open_car_log
from seatloop.inputs.imu import imu_csv
from seatloop.inputs.recording import Recording
from seatloop.inputs.source import Source
from seatloop.inputs.tables.channels import TURNING, Channels, count_in, header_named
from seatloop.inputs.tables.table import find_table, key

_VELOCITY = ("time", *velocity_csv.REQUIRED)
_IMU = ("time", *imu_csv.FORCES)
_ENOUGH = 3  # to know the kind of table, and so to name what it lacks
_PHYPHOX = {"times", "accelerationxmps2"}


def open_channel_csv(source: Source) -> Recording | None:
    named = source.columns
    headers = {key(header_named(channel, text)) for channel, text in named.items()}

    def counts(keys: list[str]) -> tuple[int, int, int]:
        turns = min(1, count_in(keys, (*TURNING, "latitude"), named))
        car = count_in(keys, ("time", *CAR), named) + turns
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
    if named.keys() & CAR[1:] or car > max(velocity, imu):
        return open_car_log(Channels(table), "data logger CSV", {})
    if imu > velocity or named.keys() & imu_csv.FORCES:
        return imu_csv.open_imu_csv(Channels(table))
    return velocity_csv.open_velocity_csv(Channels(table))
