"""Recordings and the built-in car's manoeuvres, played by the board's own clock."""

import time
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import cast

from seatloop.board.client import Board
from seatloop.board.session import MAX_WAITING, Session
from seatloop.drive.feed import HEAD_START_S, Feed
from seatloop.inputs import Recording
from seatloop.inputs.timing import one_per_tick, span_of
from seatloop.profile import Profile
from seatloop.run.run import imu_profile
from seatloop.run.summary import InputFacts
from seatloop.samples import ImuSample, Sample
from seatloop.ticks.calibration import Calibration
from seatloop.ticks.states import Source, State
from seatloop_sim import SimulatedPort

# Samples go ahead of their tick, so a coarse sleep can't move them.
_LEAD_S = 0.1
_NEVER_S = 1e6


def playback_of(recording: Recording, profile: Profile) -> "Playback":
    return (ImuPlayback if recording.kind == "imu" else Playback)(recording, profile)


class Playback(Feed):
    is_endless = False

    def __init__(self, recording: Recording, profile: Profile) -> None:
        """It reads the recording through, so that bad input is found before anything moves."""
        super().__init__(profile, InputFacts(recording.name, recording.format, recording.game))
        self.warnings, self.games = recording.warnings, recording.profiles
        self._recording = recording
        self._end_s = span_of(recording)
        self._stream: Iterator[Sample] | None = None
        self._next: Sample | None = None
        self._waiting: deque[tuple[int, Sample]] = deque()
        self._due_tick = -1

    def advance(self, session: Session, timeout_s: float) -> None:
        if self._stream is None and not self._must_wait(session):
            offset_s = max(0.0, session.time_s + _LEAD_S)
            self._end_s += offset_s
            samples = (replace(s, time_s=s.time_s + offset_s) for s in self._recording.samples())
            self._stream = self._begin(session, samples, offset_s)
            self._next = next(self._stream, None)
        if self._stream is not None:
            self._send_ahead(session, self._stream)
            while self._waiting and self._waiting[0][0] <= session.tick:
                self._note(self._waiting.popleft()[1])
            self.is_finished = not (self._next or self._waiting) and session.time_s >= self._end_s
        if timeout_s:
            time.sleep(timeout_s)

    def _must_wait(self, session: Session) -> bool:
        if session.is_lost:
            return False
        if session.homes and session.state in (State.DISARMED, State.HOMING):
            return True
        return self.waits_for_arming and session.is_at_rest

    def _begin(
        self, session: Session, samples: Iterator[Sample], start_s: float
    ) -> Iterator[Sample]:
        """Returns what is to go over the link."""
        return samples

    def _send_ahead(self, session: Session, stream: Iterator[Sample]) -> None:
        while (sample := self._next) and len(self._waiting) < MAX_WAITING:
            tick = max(self._due_tick + 1, session.tick_of(sample.time_s))
            if tick > session.tick + self.profile.ticks(_LEAD_S):
                return
            if isinstance(sample, ImuSample):
                session.send_imu(sample, tick)
            elif not session.take_up(sample.game):
                return
            if isinstance(sample, ImuSample) or session.send_telemetry(sample, tick):
                self._due_tick = tick
                self._waiting.append((tick, sample))
            self._next = next(stream, None)


class ImuPlayback(Playback):
    """A simulated chip is moved as the recording says. A real board is sent the counts."""

    source = Source.INJECTED_IMU

    def __init__(self, recording: Recording, profile: Profile) -> None:
        super().__init__(recording, imu_profile(profile))

    def open_session(self, board: Board, *, outputs: bool) -> Session:
        if isinstance(board.port, SimulatedPort):
            self.source = Source.IMU
            first = cast(ImuSample, next(self._recording.samples()))
            board.port.play_imu(iter([first]), _NEVER_S)
        return Session(
            board, self.profile, self.source,
            outputs=outputs, mends=True, lead_in_s=HEAD_START_S, calibration=Calibration(),
        )  # fmt: skip

    def _begin(
        self, session: Session, samples: Iterator[Sample], start_s: float
    ) -> Iterator[Sample]:
        chip = session.simulation if self.source is Source.IMU else None

        def recorded() -> Iterator[ImuSample]:
            for sample in cast(Iterator[ImuSample], samples):
                session.note_sample(sample)
                if chip:
                    self._note()
                yield sample

        if chip:
            chip.play_imu(recorded(), session.plant_zero_s)
            return iter(())
        return one_per_tick(recorded(), start_s, 1 / self.profile.board.rate_hz)
