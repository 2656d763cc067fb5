"""What the judge of the cue keeps of a tick."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seatloop.reference.board import ReferenceBoard
from seatloop.rig.mechanics import ROW_HZ
from seatloop.samples import GRAVITY_MPS2
from seatloop.system.envelope import Array
from seatloop.ticks.states import State

_HARDEST_MPS2 = 6 * GRAVITY_MPS2
_HIT_MPS2 = 8 * GRAVITY_MPS2
_AFTER_A_HIT_ROWS = ROW_HZ  # unscored time after a hit, since a rig should soften crashes
_STILL = (0.0,) * 6


class Rows(NamedTuple):
    time_s: Array
    is_counted: Array
    is_limited: Array
    age_s: Array
    """How old the car's motion is, on average, while its sample is the latest."""
    car: Array
    poses: Array
    commanded: Array
    seat: Array


class RowTaker:
    def __init__(self, leg_count: int, travel: float) -> None:
        self._leg_count, self._travel = leg_count, travel
        self._upset_rows = 0

    def row_of(
        self, time_s: float, board: ReferenceBoard, seat: Sequence[float], *, is_heeded: bool
    ) -> tuple[float, ...]:
        car, age_s, limiter = _STILL, 0.0, board.limiter
        self._upset_rows = max(0, self._upset_rows - 1)
        if board.car and board.car.acceleration:
            force, reading = board.car.acceleration.felt_mps2, board.car.reading
            # A held sample is half an interval old on average. Differencing velocity adds another
            # half.
            age_s = reading.interval_s * (1 if reading.is_velocity else 0.5)
            if board.detector.in_impact or max(force) > _HIT_MPS2 or min(force) < -_HIT_MPS2:
                self._upset_rows = _AFTER_A_HIT_ROWS
            car = (*force, *reading.rates_radps)
        is_running = board.supervisor.state is State.RUNNING
        return (
            time_s,
            is_heeded and is_running and bool(board.car) and not self._upset_rows,
            limiter.is_at_speed_limit or limiter.is_at_travel_limit,
            age_s,
            *car,
            *board.pose,
            *limiter.positions[: self._leg_count],
            *seat,
        )

    def unpack(self, table: Array) -> Rows:
        singles, car, poses, commanded, seat = np.hsplit(table, [4, 10, 16, 16 + self._leg_count])
        time_s, is_counted, is_limited, age_s = singles.T
        car = car.clip(-_HARDEST_MPS2, _HARDEST_MPS2)
        return Rows(
            time_s, is_counted, is_limited, age_s, car, poses, commanded * self._travel, seat
        )
