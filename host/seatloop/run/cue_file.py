"""Writes cue.csv: the car's motion and the seat's, as they were scored."""

import io
from pathlib import Path

import numpy as np

from seatloop.judge.cue.rows import Rows
from seatloop.judge.cue.verdict import AXES
from seatloop.system.disk import open_stream
from seatloop.system.envelope import Array

CUE_FILE = "cue.csv"

_STRIDE = 5
_NAMES = ["time_s", *(f"{part}_{axis}" for part in ("car", "seat", "flaw") for axis in AXES)]
_ROW = "%.3f" + ",%.4f" * 12 + ",%d" * 6 + "\n"


class CueFile:
    """A listener for the judge. Rows that weren't scored are left out."""

    def __init__(self, folder: Path) -> None:
        self._file = io.TextIOWrapper(open_stream(folder / CUE_FILE), "ascii", newline="")
        self._file.write(",".join(_NAMES) + "\n")
        self._rows = 0

    def __call__(self, rows: Rows, car: Array, seat: Array, flaws: Array) -> None:
        table = np.column_stack([rows.time_s, car, seat, flaws])[rows.is_counted > 0]
        kept = table[-self._rows % _STRIDE :: _STRIDE].tolist()
        self._file.writelines(_ROW % tuple(row) for row in kept)
        self._rows += len(table)

    def close(self) -> None:
        self._file.close()
