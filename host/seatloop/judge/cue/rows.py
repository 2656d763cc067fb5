"""What the judge of the cue keeps of a tick."""

from typing import NamedTuple

from seatloop.reference.board import ReferenceBoard
from seatloop.samples import GRAVITY_MPS2
from seatloop.system.envelope import Array
from seatloop.ticks.states import State

_HIT_MPS2 = 8 * GRAVITY_MPS2
_STILL = (0.0,) * 6


class Rows(NamedTuple):
    """At ROW_HZ, and an even number. The first and last `2 * MARGIN` serve only derivatives."""

    time_s: Array
    is_counted: Array
    age_s: Array
    """How old the car's motion is, on average, while its sample is the latest."""
    car: Array
    is_limited: Array
    cued: Array
    limited: Array
    """The pose that the cueing asks for, and that which the board's limits let through."""
    seat: Array
    """The pose, or else what the IMU reads, less what it read at rest."""


class CarWatch:
    """Gives the first four of `Rows`, flat. It must be asked at a steady rate."""

    def __init__(self, rate_hz: int) -> None:
        self.upset_rows = 0
        """Not 0 in a crash, or in the second after one, which a rig should soften."""
        self._rate_hz = rate_hz

    def row_of(self, time_s: float, board: ReferenceBoard, *, is_heeded: bool) -> tuple[float, ...]:
        self.upset_rows -= self.upset_rows > 0
        if not (board.car and board.car.acceleration):
            return (time_s, False, 0.0, *_STILL)
        force, reading = board.car.acceleration.felt_mps2, board.car.reading
        if board.detector.in_impact or max(force) > _HIT_MPS2 or min(force) < -_HIT_MPS2:
            self.upset_rows = self._rate_hz
        is_running = board.supervisor.state is State.RUNNING and board.supervisor.blend == 1
        is_counted = is_heeded and is_running and not self.upset_rows
        # A held sample is half an interval old on average. Differencing velocity adds another half.
        age_s = reading.interval_s * (1 if reading.is_velocity else 0.5)
        return (time_s, is_counted, age_s, *force, *reading.rates_radps)
