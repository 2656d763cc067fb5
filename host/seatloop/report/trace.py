"""Reads a run's trace.csv, of any length, and reduces it to what a page can draw."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from seatloop.errors import InputError
from seatloop.report.gaps import BrokenEnvelope
from seatloop.system.envelope import Array

Rows = NDArray[Any]
"""Indexed by a column's name."""

_CHUNK_ROWS = 16_384
_MAX_CLOUD_POINTS = 3000
_MAX_STATE_CHANGES = 2000
_SECTORS = 72
_CLOSE_UP_S = 1.0
_STILL_DEG = 0.02
_TILTS = ("roll_deg", "pitch_deg")


def read_chunks(path: Path, needs: Sequence[str] = ("time_s", "state")) -> Iterator[Rows]:
    with path.open(encoding="ascii", errors="replace") as file:
        names = file.readline().strip().split(",")
        columns = [(name, "U12" if name == "state" else "f8") for name in names]
        # A run that was killed can end in half a row.
        while lines := [line for line in islice(file, _CHUNK_ROWS) if line.endswith("\n")]:
            try:
                rows = np.loadtxt(lines, delimiter=",", dtype=columns, ndmin=1)
                rows[list(needs)]
            except (ValueError, KeyError) as error:
                raise InputError(
                    f"{path} is not as seatloop wrote it: {error}. If a spreadsheet has saved it, "
                    "make it again with `seatloop check run.mcap`."
                ) from error
            yield rows


class GgCloud:
    """An even sample of a run's G, and the furthest that it went in each direction."""

    def __init__(self) -> None:
        self.points = np.empty((0, 2))
        """Lateral, then longitudinal."""
        self.outline = np.zeros((_SECTORS, 2))
        self._stride = 1

    def add(self, lateral_g: Array, long_g: Array) -> None:
        points = np.column_stack([lateral_g, long_g])
        self.points = np.concatenate([self.points, points[:: self._stride]])
        while len(self.points) > _MAX_CLOUD_POINTS:
            self.points, self._stride = self.points[::2], self._stride * 2

        points = np.concatenate([self.outline, points])
        points = points[np.argsort(-np.hypot(*points.T))]
        turns = np.arctan2(points[:, 1], points[:, 0]) / (2 * np.pi)
        sectors, first = np.unique(np.rint(turns * _SECTORS) % _SECTORS, return_index=True)
        self.outline[sectors.astype(int)] = points[first]


class Trace:
    """For each column with a reference, `signals` has NAME, ref_NAME and error_NAME.

    It also has measured_roll_deg and measured_pitch_deg, relative to the attitude at rest, and
    each pot_N.
    """

    def __init__(self, path: Path, close_up_s: float | None = None) -> None:
        self.rows = 0
        self.start_s = self.end_s = 0.0
        self.signals = BrokenEnvelope()
        self.cloud = GgCloud()
        self.states: list[tuple[float, str]] = []
        """The time at which each state began, and its name."""
        self.close_up: Rows | None = None
        """Every row around `close_up_s`."""
        self.rest_deg = _attitude_at_rest(path)
        self._squared_misses = dict.fromkeys(_TILTS, 0.0)
        self._armed_rows = 0
        self._states_end_s: float | None = None
        for rows in read_chunks(path):
            self._take(rows)
            if close_up_s is not None:
                near = rows[np.abs(rows["time_s"] - close_up_s) <= _CLOSE_UP_S]
                self.close_up = near if self.close_up is None else np.append(self.close_up, near)

    def state_spans(self) -> list[tuple[str, float, float]]:
        ends_s = [time_s for time_s, _ in self.states[1:]] + [self._states_end_s or self.end_s]
        return [(name, start, end) for (start, name), end in zip(self.states, ends_s, strict=False)]

    def rms_miss_deg(self, tilt: str) -> float:
        """The RMS of measured minus commanded while the rig was armed, with its lag left in."""
        return float(np.sqrt(self._squared_misses[tilt] / max(1, self._armed_rows)))

    def _take(self, rows: Rows) -> None:
        times_s, names = rows["time_s"], rows.dtype.names or ()
        if not self.rows:
            self.start_s = float(times_s[0])
        self.end_s = float(times_s[-1])
        self.rows += len(rows)

        signals: dict[str, Array] = {}
        for name in names:
            if (reference := f"ref_{name}") in names:
                signals |= {name: rows[name], reference: rows[reference]}
                signals[f"error_{name}"] = rows[name] - rows[reference]
            elif name.startswith("pot_"):
                signals[name] = rows[name]
        armed = ~np.isin(rows["state"], ("disarmed", "fault"))
        self._armed_rows += int(armed.sum())
        for tilt, rest_deg in self.rest_deg.items():
            measured = (rows[f"imu_{tilt}"] - rest_deg + 180) % 360 - 180
            signals[f"measured_{tilt}"] = np.where(_has_imu(rows), measured, 0)
            misses = signals[f"measured_{tilt}"] - rows[tilt]
            self._squared_misses[tilt] += np.sum(misses[armed] ** 2)
        self.signals.add(times_s, signals)
        self.cloud.add(rows["lat_g"], rows["long_g"])

        states = rows["state"]
        before = np.append(self.states[-1][1] if self.states else "", states[:-1])
        for index in np.flatnonzero(states != before):
            if len(self.states) == _MAX_STATE_CHANGES:
                self._states_end_s = self._states_end_s or float(times_s[index])
                break
            self.states.append((float(times_s[index]), str(states[index])))


def _has_imu(rows: Rows) -> NDArray[np.bool_]:
    return np.asarray((rows["up_x"] != 0) | (rows["up_y"] != 0) | (rows["up_z"] != 0))


def _attitude_at_rest(path: Path) -> dict[str, float]:
    """The IMU's last reading before the rig is first asked to tilt. Empty if it gave none."""
    rest: dict[str, float] = {}
    for rows in read_chunks(path):
        has_moved = np.logical_or.accumulate(np.hypot(*(rows[t] for t in _TILTS)) > _STILL_DEG)
        if len(still := rows[~has_moved & _has_imu(rows)]):
            rest = {tilt: float(still[f"imu_{tilt}"][-1]) for tilt in _TILTS}
        if has_moved[-1]:
            break
    return rest
