"""Finds the poses in a recording of an IMU that was rested in one orientation after another."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from math import log2
from pathlib import Path

import numpy as np

from seatloop.commission.bench import Array
from seatloop.commission.fitting import is_still
from seatloop.errors import InputError
from seatloop.inputs import open_recording
from seatloop.inputs.source import Source
from seatloop.inputs.tables.table import Table, find_table
from seatloop.inputs.tables.units import PLAIN
from seatloop.samples import GRAVITY_MPS2, ImuSample

MAX_SAMPLES = 2_000_000

_AXES = ("ax", "ay", "az")
_COUNTS_PER_G = (2048, 4096, 8192, 16384)  # the ranges of every supported chip, within 0.1 %
_WINDOW_S = 0.5
_WINDOW_ROWS = 50  # for a file with no timestamps
_FEWEST_WINDOW_ROWS = 10
_MIN_WINDOWS = 2
_MAX_POSES = 100
_SAME_REST_G = 0.02
_NEW_POSE_G = 0.1


@dataclass(frozen=True)
class PoseFile:
    poses: list[Array]
    """The mean reading of each, in g."""
    warnings: list[str]


def read_poses(path: Path) -> PoseFile:
    """From any IMU recording, or a table of raw counts under the plain names ax, ay and az."""
    source = Source(path)
    table = find_table(source, lambda keys: all(axis in keys for axis in _AXES))
    if table and not any(table.units):
        return PoseFile(_poses(_from_counts(table), _WINDOW_ROWS), source.warnings)
    recording = open_recording(path)
    if recording.kind != "imu":
        raise InputError(f"{path} is {recording.format}, not an IMU's. Record the IMU's readings.")
    samples = (sample for sample in recording.samples() if isinstance(sample, ImuSample))
    rows = _gather(((each.time_s, *each.specific_force_mps2) for each in samples), 4, source)
    interval_s = np.median(np.diff(rows[:, 0])) if len(rows) > 1 else _WINDOW_S
    window = max(_FEWEST_WINDOW_ROWS, round(_WINDOW_S / interval_s))
    return PoseFile(_poses(rows[:, 1:] / GRAVITY_MPS2, window), recording.warnings)


def _from_counts(table: Table) -> Array:
    counts = _gather(table.whole_rows([table.require(a, PLAIN) for a in _AXES]), 3, table.source)
    # Guess the range from the size of gravity. Ranges are a factor of two apart, and no working
    # chip is 25 % off.
    typical = float(np.median(np.linalg.norm(counts, axis=1)))
    for per_g in _COUNTS_PER_G:
        if typical and abs(log2(typical / per_g)) < log2(1.25):
            table.source.warn(f"The columns have no unit, and were read as {per_g} counts per g.")
            return counts / per_g
    raise InputError(
        f"{table.source.name}: ax, ay and az have no unit, and at about {typical:.5g} for 1 g they "
        f"are not a chip's counts ({', '.join(map(str, _COUNTS_PER_G))}). Name them ax_g or "
        "ax_mps2 and so on, and add a time_s column."
    )


def _gather(rows: Iterable[Sequence[float]], width: int, source: Source) -> Array:
    readings: Array = np.fromiter(islice(rows, MAX_SAMPLES + 1), np.dtype((float, width)))
    if len(readings) > MAX_SAMPLES:
        raise InputError(
            f"{source.name} has over {MAX_SAMPLES:,} readings, the limit for a calibration. "
            "Keep only the part with the poses."
        )
    if not len(readings):
        raise InputError(f"{source.name} holds no readings. Record it again.")
    return readings


def _poses(readings_g: Array, window: int) -> list[Array]:
    """The distinct poses. Rests that differ only slightly are one pose, and the longest is used."""
    poses: list[Array] = []
    for means in sorted(_rests(readings_g, window), key=len, reverse=True):
        if len(means) < _MIN_WINDOWS or len(poses) == _MAX_POSES:
            break
        pose = np.mean(means, axis=0)
        if all(np.linalg.norm(pose - known) > _NEW_POSE_G for known in poses):
            poses.append(pose)
    return poses


def _rests(readings_g: Array, window: int) -> Iterator[list[Array]]:
    """For each run of still windows in one orientation, yield the windows' mean readings."""
    means: list[Array] = []
    for start in range(0, len(readings_g) - window + 1, window):
        readings = readings_g[start : start + window]
        still, mean = is_still(readings), readings.mean(axis=0)
        if means and not (still and np.linalg.norm(mean - means[0]) < _SAME_REST_G):
            yield means
            means = []
        if still:
            means.append(mean)
    yield means
