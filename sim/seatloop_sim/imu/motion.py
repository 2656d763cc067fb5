"""What a chip feels: the recent past of its specific force and rates, on an even grid."""

from collections.abc import Iterator, Sequence
from math import ceil
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from seatloop.samples import GRAVITY_MPS2, ImuSample

Rows = NDArray[np.float64]

HISTORY_S = 3.0
"""How far back a `Motion` remembers: the longest filter, plus the slowest output period."""

_MOST_UNFILED = 6 * 32  # rows are batched, since NumPy takes as long over one as over many
_AT_REST = (0.0, 0.0, GRAVITY_MPS2, 0.0, 0.0, 0.0)


class Motion(Protocol):
    step_s: float

    def history(self, time_s: float, count: int) -> Rows:
        """`count` rows, oldest first, the last of them at the grid point nearest `time_s`.

        The columns are specific force in m/s² and then rates in rad/s, in the sensor's frame.
        The rows may be a view, which is good until the next call of any method.
        """


class _Window:
    """The newest rows of an endless table. They stay contiguous, so reading copies nothing."""

    def __init__(self, step_s: float, first_row: Sequence[float], lead_rows: int = 0) -> None:
        self.step_s = step_s
        self._kept = ceil(HISTORY_S / step_s) + lead_rows
        self._rows = np.empty((2 * self._kept, 6))
        self._rows[: self._kept] = first_row
        self._end = self._kept
        self._newest = 0  # the grid index of the row before `_end`

    def _claim(self, count: int) -> int:
        """Makes room for more rows, and returns where they go."""
        if self._end + count > len(self._rows):
            self._rows[: self._kept] = self._rows[self._end - self._kept : self._end]
            self._end = self._kept
        self._end += count
        self._newest += count
        return self._end - count

    def history(self, time_s: float, count: int) -> Rows:
        age = self._newest - round(time_s / self.step_s)
        end = self._end - age if age > 0 else self._end
        if end >= count:
            return self._rows[end - count : end]
        # Rows older than the window read as its oldest row.
        return self._rows.take(np.arange(end - count, end), axis=0, mode="clip")


class MotionLog(_Window):
    """Motion that a plant writes as it goes.

    It is at rest with z up until time zero, and the first row appended is for one step later. A
    time past the newest row gives the newest rows.
    """

    def __init__(self, step_s: float) -> None:
        super().__init__(step_s, _AT_REST)
        self._unfiled: list[float] = []

    def append(self, row: Sequence[float]) -> None:
        """Adds one step: three specific forces, then three rates."""
        self._unfiled += row
        if len(self._unfiled) >= _MOST_UNFILED:
            self._file()

    def history(self, time_s: float, count: int) -> Rows:
        if self._unfiled:
            self._file()
        return _Window.history(self, time_s, count)

    def _file(self) -> None:
        start = self._claim(len(self._unfiled) // 6)
        self._rows[start : self._end].flat[:] = self._unfiled
        self._unfiled = []


class Playback(_Window):
    """A recording, interpolated linearly, whose own time zero falls at `start_s`.

    The first sample holds before the recording and the last one after it.
    """

    _STEP_S = 1e-4
    _BLOCK_ROWS = 2000

    def __init__(self, samples: Iterator[ImuSample], start_s: float) -> None:
        self._points = (
            (start_s + sample.time_s, *sample.specific_force_mps2, *sample.rates_radps)
            for sample in samples
        )
        self._pending = [next(self._points, (start_s, *_AT_REST))]
        super().__init__(self._STEP_S, self._pending[0][1:], lead_rows=self._BLOCK_ROWS)
        # Nothing changes before the first sample, so that part needs no interpolating.
        self._newest = int(self._pending[0][0] // self._STEP_S)

    def history(self, time_s: float, count: int) -> Rows:
        while time_s > self._newest * self._STEP_S:
            self._interpolate_block()
        return _Window.history(self, time_s, count)

    def _interpolate_block(self) -> None:
        grid_s = (self._newest + 1 + np.arange(self._BLOCK_ROWS)) * self._STEP_S
        end_s = float(grid_s[-1])
        pending = self._pending
        while pending[-1][0] < end_s and (point := next(self._points, None)):
            pending.append(point)
        times_s, *columns = np.array(pending).T
        start = self._claim(self._BLOCK_ROWS)
        for axis, column in enumerate(columns):
            self._rows[start : self._end, axis] = np.interp(grid_s, times_s, column)
        # The next block starts between the last two samples, or after both.
        del pending[:-2]
