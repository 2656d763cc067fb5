"""The observer that records a run, and keeps its stops."""

from dataclasses import asdict

from seatloop.board.client import BoardStoppedError
from seatloop.board.records import EventRecord, TickRecord
from seatloop.board.session import Observer, Session
from seatloop.errors import BoardError
from seatloop.judge.motion.judge import MotionJudge
from seatloop.profile import Profile
from seatloop.reference.board import ReferenceBoard
from seatloop.run.recorder import Recorder
from seatloop.run.summary import Stint, Stop
from seatloop.samples import Interruption, Sample, TelemetrySample
from seatloop.ticks import RunStart
from seatloop_fw import wire

_MAX_STOPS = 1000


class Log(Observer):
    """Records a run. It must get each tick after the reference and the motion judge do."""

    def __init__(
        self, session: Session, recorder: Recorder, reference: ReferenceBoard, motion: MotionJudge
    ) -> None:
        self.stops: list[Stop] = []
        self.games: list[Stint] = []
        self.restarted_s: float | None = None
        """When the game, the race or the board last started again, after some driving."""
        self.is_on_the_grid = False
        """Whether the latest sample was of a countdown."""
        self._has_driven = False
        self._session, self._recorder = session, recorder
        self._reference, self._motion = reference, motion
        self._reason = session.start.reason

    def take_sample(self, sample: Sample) -> None:
        self._recorder.sample(sample)
        if isinstance(sample, TelemetrySample):
            self.is_on_the_grid = sample.interruption is Interruption.COUNTDOWN
            self._has_driven |= sample.interruption is None
            if self._has_driven and sample.interruption is Interruption.RESTART:
                self.restarted_s = sample.time_s

    def take_tick(self, record: TickRecord) -> None:
        session = self._session
        if outputs := record.outputs:
            reason_before, self._reason = self._reason, outputs.reason
            if outputs.reason and outputs.reason != reason_before:
                stop = session.explain(outputs.reason)
                self._note_stop(stop.name, self._motion.explain_trip(outputs.reason) or str(stop))
            if record.tick % session.row_ticks == 0 and record.tick >= session.zero_tick:
                self._recorder.row(session.time_s, record.inputs, outputs, self._reference)

    def take_event(self, event: EventRecord) -> None:
        self._recorder.event(self._session.time_of(event.tick), "crash", {"event": asdict(event)})

    def note_clock_set(self, back_s: float) -> None:
        self._recorder.release_rows(back_s)

    def note_tuning(self, profile: Profile) -> None:
        self._recorder.event(
            self._session.time_s, "tuned", profile.cueing.model_dump(exclude_none=True)
        )

    def note_game(self, game: str, profile: Profile, *, is_change: bool) -> None:
        self._recorder.game(self._session.time_s, game, profile)
        self.games += [Stint(self._session.time_s, game)] * (len(self.games) < _MAX_STOPS)
        self._note_restart()

    def note_return(self, profile: Profile, start: RunStart, first_tick: int) -> None:
        self._recorder.event(self._session.time_s, "reconnected", {})
        self._reason = start.reason
        self._note_restart()

    def _note_restart(self) -> None:
        if self._has_driven:
            self.restarted_s = self._session.time_s

    def note_loss(self, error: BoardError) -> None:
        code = error.reason if isinstance(error, BoardStoppedError) else wire.LINK_LOST
        self._note_stop(self._session.explain(code).name, str(error))

    def _note_stop(self, name: str, message: str) -> None:
        stop = Stop(self._session.time_s, name, message)
        self._recorder.event(stop.time_s, "stop", {"name": stop.name, "message": message})
        if len(self.stops) < _MAX_STOPS:
            self.stops.append(stop)
