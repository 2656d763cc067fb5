"""Gathers what a lap demands of each actuator, and how well a candidate follows it."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from seatloop.judge.cue import perception
from seatloop.judge.cue.judge import CueJudge
from seatloop.judge.cue.verdict import AXES
from seatloop.lap.actuator import Follower
from seatloop.lap.demand import Demand, Extent, tidy
from seatloop.lap.playback import Tick
from seatloop.lap.summary import Feeling, Shares
from seatloop.profile import Profile
from seatloop.rig.mechanics import MARGIN, ROW_HZ, inner
from seatloop.rig.payload import Payload
from seatloop.system.envelope import Array, Envelope

SPEED_STEPS = np.geomspace(0.1, 1e5, 361)


class Study:
    """`signals` has wanted_N, reached_N, speed_N and load_N for each actuator, and ideal_AXIS
    and felt_AXIS for each of surge, sway, heave, roll, pitch and yaw."""

    def __init__(
        self, profile: Profile, payload: Payload, max_load: float | None, start_s: float = 0.0
    ) -> None:
        self.ticks = 0
        self.limited_ticks: Counter[str] = Counter()
        self.signals = Envelope()
        self.demand = Demand(profile, payload, max_load)
        self.cue = CueJudge(profile, "model")
        self._count = count = profile.leg_count
        self._start_s, self._rate_hz = start_s, profile.board.rate_hz
        self._follower = Follower(profile)
        self._otolith = perception.Sense(perception.OTOLITH, ROW_HZ)
        self._canal = perception.Sense(perception.CANAL, ROW_HZ)
        self._ideal, self._error = Extent(), Extent()
        self._rows_by_speed = np.zeros(len(SPEED_STEPS) + 1)
        self._rows = 0
        self._limited_rows: Counter[str] = Counter()
        # Before the lap, the rig stands at neutral.
        self._carried = np.zeros((2 * MARGIN, 6 + 2 * count + 1))

    @property
    def time_s(self) -> float:
        return self._start_s + self.ticks / self._rate_hz

    def take(self, ticks: Iterable[Tick]) -> bool:
        """The next part of the lap. False if there was none."""
        rows, limited = [], self.limited_ticks
        for tick in ticks:
            reached = self._follower.step(tick.commanded)
            limited["travel"] += tick.at_travel_limit
            limited["speed"] += tick.at_speed_limit
            limited["reach"] += tick.out_of_reach
            is_limited = tick.at_travel_limit or tick.at_speed_limit
            limited["board"] += is_limited
            if self.ticks % (self._rate_hz // ROW_HZ) == 0:
                rows.append((*tick.pose, *tick.wanted, *reached, is_limited))
                if tick.board:
                    self.cue.take(self.time_s, tick.board, reached)
            self.ticks += 1
        if rows:
            table = np.concatenate([self._carried, rows])
            self._carried = table[-2 * MARGIN :]
            self._analyse(*np.split(table, [6, 6 + self._count, 6 + 2 * self._count], axis=1))
        return bool(rows)

    def limited_pct(self) -> Shares:
        ticks, rows = self.limited_ticks, self._limited_rows
        return Shares(
            travel=tidy(100 * (ticks["travel"] / self.ticks)),
            speed=tidy(100 * (ticks["speed"] / self.ticks)),
            load=tidy(100 * (rows["load"] / self._rows)) if self.demand.is_judged else None,
            any=tidy(100 * min(1, ticks["board"] / self.ticks + rows["load alone"] / self._rows)),
        )

    def felt(self) -> Feeling:
        def error_of(axes: slice) -> tuple[float, float | None]:
            ideal, error = (np.linalg.norm(each.rms[axes]) for each in (self._ideal, self._error))
            return tidy(error), tidy(100 * error / ideal) if ideal > 1e-6 else None

        return Feeling(perception.MODEL, *error_of(slice(3)), *error_of(slice(3, 6)))

    def shares_faster(self) -> Array:
        """For each of SPEED_STEPS, the share of the lap in which some actuator needs more."""
        return np.asarray(1 - np.cumsum(self._rows_by_speed)[:-1] / self._rows)

    def _analyse(self, poses: Array, wanted: Array, reached: Array, limited: Array) -> None:
        mechanics = self.demand.mechanics
        speeds, loads, overloaded = self.demand.add(poses, wanted)
        reached_poses = mechanics.poses_at(reached)
        forces, rates = zip(mechanics.at_head(poses), mechanics.at_head(reached_poses), strict=True)
        ideal_force, felt_force = np.hsplit(self._otolith(np.hstack(forces)), 2)
        ideal_rate, felt_rate = np.hsplit(self._canal(np.hstack(rates)), 2)
        ideal, felt = np.hstack([ideal_force, ideal_rate]), np.hstack([felt_force, felt_rate])

        self._ideal.add(ideal)
        self._error.add(felt - ideal)
        np.add.at(self._rows_by_speed, np.searchsorted(SPEED_STEPS, np.abs(speeds).max(axis=1)), 1)
        self._limited_rows["load"] += int(overloaded.sum())
        self._limited_rows["load alone"] += int(overloaded[inner(limited)[:, 0] == 0].sum())

        signals: dict[str, Array] = {}
        each = {"wanted": inner(wanted), "reached": inner(reached), "speed": speeds, "load": loads}
        for name, rows in each.items():
            signals |= {f"{name}_{number}": column for number, column in enumerate(rows.T, 1)}
        for name, rows in (("ideal", ideal), ("felt", felt)):
            signals |= {f"{name}_{axis}": rows[:, index] for index, axis in enumerate(AXES)}
        numbers = self._rows - MARGIN + np.arange(len(speeds), dtype=float)
        self.signals.add(self._start_s + numbers / ROW_HZ, signals)
        self._rows += len(speeds)
