"""Sensor Logger's CSV export, as a zip, a folder or one file of it.

Unless the app was told to standardise them, an iPhone's accelerations have the opposite sign to
Android's, and its uncalibrated ones are in g.
"""

from collections.abc import Callable, Iterator

from seatloop.errors import InputError
from seatloop.inputs.imu.imu_log import imu_recording
from seatloop.inputs.imu.phone import imu_samples, paired, readings, typical_size
from seatloop.inputs.imu.spikes import Reading
from seatloop.inputs.recording import Recording
from seatloop.inputs.source import Source
from seatloop.inputs.tables.table import Table, find_table, key
from seatloop.rotations import added
from seatloop.samples import GRAVITY_MPS2

_COLUMNS = ("secondselapsed", "x", "y", "z")
_WITH_GRAVITY = ("totalacceleration", "accelerometeruncalibrated")
_GYROSCOPES = ("gyroscope", "gyroscopeuncalibrated")
_SENSORS = (*_WITH_GRAVITY, *_GYROSCOPES, "accelerometer", "gravity")


def open_sensor_logger(source: Source) -> Recording | None:
    files = source.files or {f"{_lone_sensor(source)}.csv": source}
    tables = {
        sensor: table
        for sensor in _SENSORS
        if (file := files.get(f"{sensor}.csv")) and (table := find_table(file, _is_header))
    }
    if not tables:
        return None
    force = _force(source, tables)
    gyroscope = next((tables[sensor] for sensor in _GYROSCOPES if sensor in tables), None)
    return imu_recording(
        source,
        "Sensor Logger export",
        lambda: imu_samples(source, force(), _read(gyroscope) if gyroscope else ()),
        "phone",
    )


def _lone_sensor(source: Source) -> str:
    """A file that has been renamed is taken for an accelerometer if it reads about 1 g."""
    table = find_table(source, _is_header)
    size = (table and typical_size(_read(table))) or 0.0
    feels_gravity = any(0.7 < size / unit < 1.5 for unit in (1, GRAVITY_MPS2))
    name = source.path.name.lower().partition(".")[0]
    return name if name in _SENSORS else _WITH_GRAVITY[0] if feels_gravity else "accelerometer"


def _is_header(keys: list[str]) -> bool:
    return set(_COLUMNS) <= set(keys)


def _read(table: Table, scale: float = 1.0) -> Iterator[Reading]:
    return readings(table, [table.first([name]) for name in _COLUMNS], scale)


def _force(source: Source, tables: dict[str, Table]) -> Callable[[], Iterator[Reading]]:
    """The reader of specific force, from whichever sensors were recorded."""
    if table := next((tables[sensor] for sensor in _WITH_GRAVITY if sensor in tables), None):
        in_g = (typical_size(_read(table)) or 0.0) < GRAVITY_MPS2**0.5  # nearer 1 than 9.8
        return lambda: _read(table, -GRAVITY_MPS2 if in_g else 1.0)
    if not {"accelerometer", "gravity"} <= tables.keys():
        raise InputError(
            f"{source.name} has no acceleration with gravity in it. Give the whole Sensor Logger "
            "export, recorded with both Accelerometer and Gravity switched on."
        )
    sign = _platform_sign(source)

    def summed() -> Iterator[Reading]:
        parts = paired(_read(tables["accelerometer"], sign), _read(tables["gravity"], sign))
        for time_s, (motion, gravity) in parts:
            if any(gravity):
                yield time_s, added(motion, gravity)

    return summed


def _platform_sign(source: Source) -> float:
    file = source.files.get("metadata.csv")
    table = file and find_table(file, lambda keys: "platform" in keys)
    if not table:
        raise InputError(
            f"{source.name} lacks Metadata.csv, which tells an iPhone's signs from Android's. "
            "Give the whole Sensor Logger export."
        )
    below = table.source.head_text.split("\n")[table.header_line :]
    words = {key(cell) for line in below[:1] for cell in line.split(table.delimiter)}
    standardised = "standardisation" in table.keys and "true" in words
    return -1.0 if "ios" in words and not standardised else 1.0
