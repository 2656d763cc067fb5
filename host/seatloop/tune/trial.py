"""Plays the laps through the reference and a model of the actuators, with one cueing."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from seatloop.inputs import Recording
from seatloop.inputs.timing import part_of
from seatloop.judge.cue.judge import CueJudge, Listener
from seatloop.judge.cue.rows import Rows
from seatloop.lap.actuator import Follower, units_of
from seatloop.lap.advice import margins_of
from seatloop.lap.demand import Demand, tidy
from seatloop.lap.playback import CHUNK_TICKS, play
from seatloop.profile import Profile
from seatloop.rig.mechanics import MARGIN, ROW_HZ
from seatloop.rig.payload import payload_of
from seatloop.system.envelope import Array
from seatloop.tune.summary import Trial

HELD_BACK = 1 / 3


@dataclass(frozen=True)
class Lap:
    recording: Recording
    start_s: float
    end_s: float

    @property
    def held_back_from_s(self) -> float:
        return self.end_s - HELD_BACK * (self.end_s - self.start_s)


def try_out(
    profile: Profile, laps: Sequence[Lap], max_load: float | None, listener: Listener | None = None
) -> tuple[Trial, Array]:
    """Score one cueing, with the board at ROW_HZ. Also returns the car's motion for the search.

    That motion leaves out the held-back part, which goes to `listener`.
    """
    searched, held_back = CueJudge(profile, "model"), CueJudge(profile, "model")
    car: list[Array] = []

    def keep_car(rows: Rows, *_: Array) -> None:
        car.append(rows.car * rows.is_counted[:, None])

    searched.listeners.append(keep_car)
    held_back.listeners += [listener] if listener else []
    demand = Demand(profile, payload_of(profile), max_load)
    ticks = limited_ticks = 0
    for lap in laps:
        samples = part_of(lap.recording.samples(), lap.start_s, lap.end_s)
        played, follower = (
            enumerate(play(profile, "telemetry", samples, lap.start_s)),
            Follower(profile),
        )
        table = np.zeros((2 * MARGIN, 6 + profile.leg_count))
        while True:
            rows = []
            for number, tick in islice(played, CHUNK_TICKS):
                time_s = lap.start_s + number / ROW_HZ
                judge = searched if time_s < lap.held_back_from_s else held_back
                if tick.board:
                    judge.take(time_s, tick.board, follower.step(tick.commanded))
                limited_ticks += tick.at_speed_limit or tick.at_travel_limit
                rows.append((*tick.pose, *tick.wanted))
            if not rows:
                break
            ticks += len(rows)
            table = np.concatenate([table[-2 * MARGIN :], rows])
            demand.add(table[:, :6], table[:, 6:])
    searched.catch_up()
    held_back.catch_up()
    trial = Trial(
        searched=searched.verdict(),
        held_back=held_back.verdict(),
        limited_pct=tidy(100 * limited_ticks / ticks),
        peak_load=demand.peak_load(),
        margins=margins_of(demand, max_load, units_of(profile.rig)["load"]),
    )
    return trial, np.concatenate(car or [np.zeros((1, 6))])
