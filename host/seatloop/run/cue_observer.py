"""Scores the cue of a run on a board."""

from pathlib import Path

from seatloop.board.records import TickRecord
from seatloop.board.session import Observer, Session
from seatloop.errors import ProfileError
from seatloop.judge.cue.judge import CueJudge
from seatloop.judge.cue.verdict import Basis, CueVerdict
from seatloop.profile import Profile
from seatloop.reference.board import ReferenceBoard
from seatloop.rig.mechanics import ROW_HZ, Mechanics
from seatloop.rig.payload import payload_of
from seatloop.run.cue_file import CueFile
from seatloop.ticks.states import Source
from seatloop_fw import wire

_BLIND_S = 0.05
_LIVE_CHUNK_S = 0.4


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
        self._read_tick: int | None = None
        self._why_not = _why_not(profile, start.source)
        self._judge = self._file = None
        if not self._why_not:
            basis: Basis = "imu" if self._is_measured else "command"
            self._judge = CueJudge(profile, basis, chunk_s=_LIVE_CHUNK_S if session.mends else 8)
            self._file = CueFile(folder)
            self._judge.listeners.append(self._file)

    def take_tick(self, record: TickRecord) -> None:
        if record.inputs.flags & wire.IMU_READ:
            self._read_tick = record.tick
        if record.tick % self._row_ticks or not self._judge or not self._session.is_clock_set:
            return
        time_s, board = self._session.time_s, self._reference
        if not self._is_measured:
            self._judge.take(time_s, board, ())
        elif self._read_tick is not None:
            felt = board.inertial.force_mps2 + board.inertial.rates_radps
            is_fresh = record.tick - self._read_tick <= self._blind_ticks
            self._judge.take(time_s, board, felt, is_heeded=is_fresh)

    def note_tuning(self, profile: Profile) -> None:
        if self._judge:
            self._judge.tune(profile)

    def verdict(self) -> CueVerdict:
        """The verdict on the run so far."""
        if not self._judge:
            return CueVerdict(message=f"The cue has no score, because {self._why_not}.")
        age_s = self._session.start.scales.age_s if self._is_measured else 0
        return self._judge.verdict(source_delay_s=self.source_delay_s, sensor_delay_s=age_s)

    def close(self) -> None:
        if self._judge and self._file:
            self._judge.catch_up()
            self._file.close()


def _why_not(profile: Profile, source: Source) -> str:
    if source is not Source.TELEMETRY:
        return "the input is not a car's telemetry"
    try:
        Mechanics(profile.rig, payload_of(profile))
    except ProfileError:
        return "the rig's legs don't fix its pose"
    return ""
