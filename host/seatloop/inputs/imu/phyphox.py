"""phyphox's CSV export, as a zip, a folder or one file.

File and column names vary with the experiment, so sensors are told apart by their units.
"""

from collections.abc import Iterator

from seatloop.errors import InputError
from seatloop.inputs.imu.imu_log import imu_recording
from seatloop.inputs.imu.phone import imu_samples, readings, typical_size
from seatloop.inputs.imu.spikes import Reading
from seatloop.inputs.recording import Recording
from seatloop.inputs.source import Source
from seatloop.inputs.tables.table import Column, Table, find_table
from seatloop.samples import GRAVITY_MPS2, ImuSample

_FORCE, _RATE = "mps2", "radps"
_MOST_FILES = 32


def open_phyphox(source: Source) -> Recording | None:
    # The gravity sensor reads 1 g too, but has the driving filtered out.
    names = [name for name in source.files if name.endswith(".csv") and "gravity" not in name]
    files = [source.files[name] for name in names[:_MOST_FILES]] or [source]
    accelerometers = _tables(files, _FORCE)
    if not accelerometers:
        return None
    force = next(filter(_has_gravity, accelerometers), None)
    if force is None:
        raise InputError(
            f"{source.name} has only acceleration without gravity. "
            'Record again with "Acceleration with g".'
        )
    gyroscope = next(iter(_tables(files, _RATE)), None)

    def samples() -> Iterator[ImuSample]:
        return imu_samples(
            source, _read(force, _FORCE), _read(gyroscope, _RATE) if gyroscope else ()
        )

    return imu_recording(source, "phyphox export", samples, "phone")


def _tables(files: list[Source], unit: str) -> list[Table]:
    found = (find_table(file, lambda keys: bool(_columns(keys, unit))) for file in files)
    return [table for table in found if table]


def _columns(keys: list[str], unit: str) -> list[Column]:
    """Time and the three axes, or nothing."""
    times = [index for index, key in enumerate(keys) if key in ("times", "ts")]
    axes = [[i for i, key in enumerate(keys) if key.endswith(axis + unit)] for axis in "xyz"]
    return [Column(found[0]) for found in (times, *axes)] if times and all(axes) else []


def _read(table: Table, unit: str) -> Iterator[Reading]:
    return readings(table, _columns(table.keys, unit))


def _has_gravity(table: Table) -> bool:
    size = typical_size(_read(table, _FORCE))
    return size is None or size > GRAVITY_MPS2 / 2
