"""Scores the cue of a run on a board."""

from collections import deque
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import scipy.signal  # noqa: F401 - the judge needs it, and a board in real time won't wait for it

from seatloop.board.records import TickRecord
from seatloop.board.session import Observer, Session
from seatloop.errors import ProfileError
from seatloop.judge.cue.judge import CueJudge
from seatloop.judge.cue.rows import CarWatch, Rows
from seatloop.judge.cue.verdict import CueVerdict
from seatloop.profile import Profile
from seatloop.reference.board import ReferenceBoard
from seatloop.rig.mechanics import MARGIN, ROW_HZ, Mechanics, motion_of
from seatloop.rig.payload import payload_of
from seatloop.run.cue_file import CueFile
from seatloop.run.slides import Slides, felt_of
from seatloop.system.envelope import Array
from seatloop.ticks.states import Source
from seatloop_fw import wire

_BLIND_S = 0.05


def rows_a_chunk(session: Session) -> int:
    """A live run must keep each piece of work short."""
    return round(ROW_HZ * (0.4 if session.mends else 8))


class CueObserver(Observer):
    """Feeds the cue's judge. It must get each tick after the reference does."""

    def __init__(self, session: Session, reference: ReferenceBoard, folder: Path) -> None:
        profile, start = session.profile, session.start
        self.source_delay_s = 0.0
        """The delay that a live game's decoder adds to its samples."""
        self._session, self._reference = session, reference
        self._is_measured = bool(session.board.imu["name"]) and not profile.imu.off_rig
        self._is_measured &= start.outputs_enabled
        self._row_ticks, self._blind_ticks = profile.ticks(1 / ROW_HZ), profile.ticks(_BLIND_S)
        self._chunk_rows, self._legs = rows_a_chunk(session) + 4 * MARGIN, profile.leg_count
        self._read_tick: int | None = None
        self._car = CarWatch(ROW_HZ)
        self._table: list[tuple[float, ...]] = []
        self._work: Iterator[None] = iter(())
        self._rest: Array | None = None
        self._slides: Slides | None = None
        if self._is_measured and len(profile.extras.fitted()) > len(profile.belts):
            self._slides = Slides(profile, start.scales.age_s)
        self._why_not = _why_not(profile, start.source)
        if not self._why_not:
            self._mechanics = Mechanics(profile.rig, payload_of(profile))
            self._judge = CueJudge(profile, "imu" if self._is_measured else "command")
            self._file = CueFile(folder)
            self._judge.listeners.append(self._file)

    def take_tick(self, record: TickRecord) -> None:
        if record.inputs.flags & wire.IMU_READ:
            self._read_tick = record.tick
        if record.tick % self._row_ticks or self._why_not or not self._session.is_clock_set:
            return
        board, is_heeded = self._reference, True
        felt: tuple[float, ...] = ()
        if self._is_measured:
            if self._read_tick is None:
                return
            felt = board.inertial.force_mps2 + board.inertial.rates_radps
            if self._slides:
                felt += self._slides.follow(board.limiter.positions)
            is_heeded = record.tick - self._read_tick <= self._blind_ticks
        car, limiter = (
            self._car.row_of(self._session.time_s, board, is_heeded=is_heeded),
            board.limiter,
        )
        is_limited = limiter.is_at_speed_limit or limiter.is_at_travel_limit
        self._table.append((*car, is_limited, *board.pose, *limiter.positions[: self._legs], *felt))
        if len(self._table) >= self._chunk_rows:
            self._begin_chunk()
        next(self._work, None)

    def note_tuning(self, profile: Profile) -> None:
        if not self._why_not:
            self._judge.tune(profile)

    def note_game(self, game: str, profile: Profile, *, is_change: bool) -> None:
        self.note_tuning(profile)

    def verdict(self) -> CueVerdict:
        """The verdict on the run so far."""
        if self._why_not:
            return CueVerdict(message=f"The cue has no score, because {self._why_not}.")
        age_s = self._session.start.scales.age_s if self._is_measured else 0
        return self._judge.verdict(source_delay_s=self.source_delay_s, sensor_delay_s=age_s)

    def close(self) -> None:
        if not self._why_not:
            self._begin_chunk()
            deque(self._work, maxlen=0)
            self._file.close()

    def _begin_chunk(self) -> None:
        count = (len(self._table) - 4 * MARGIN) // 2 * 2
        if count > 0:
            deque(self._work, maxlen=0)
            self._work = self._judged(self._table[: count + 4 * MARGIN])
            del self._table[:count]

    def _judged(self, table: list[tuple[float, ...]]) -> Iterator[None]:
        columns = np.hsplit(np.array(table), [3, 9, 10, 16, 16 + self._legs])
        singles, car, is_limited, cued, commanded, felt = columns
        yield
        # Newton's method is slow, and one step is enough when only the limiter's lag is needed.
        commanded = commanded * self._session.profile.rig.travel
        seat = limited = self._mechanics.poses_at(commanded, 1 if self._is_measured else None)
        if self._is_measured:
            if self._slides:
                felt = felt[:, :6] - felt_of(felt[:, 6:])
            if self._rest is None:
                self._rest = self._offset_of(felt[: 4 * MARGIN], commanded[: 4 * MARGIN])
            seat = felt - self._rest
        yield
        time_s, is_counted, age_s = singles.T
        rows = Rows(time_s, is_counted, age_s, car, is_limited[:, 0], cued, limited, seat)
        yield from self._judge.steps(rows)

    def _offset_of(self, felt: Array, positions: Array) -> Array:
        """The IMU's error at rest. The seat may not be level then, if it is parked or has sunk."""
        still = np.broadcast_to(positions.mean(axis=0), positions.shape)
        leaning = motion_of(self._mechanics.poses_at(still))[0]
        return np.append((felt.mean(axis=0) - leaning)[:3], [0, 0, 0])


def _why_not(profile: Profile, source: Source) -> str:
    if source is not Source.TELEMETRY:
        return "the input is not a car's telemetry"
    try:
        Mechanics(profile.rig, payload_of(profile))
    except ProfileError:
        return "the rig's legs don't fix its pose"
    return ""
