"""Drives a board during commissioning: only moves and readings, with no recording or reference."""

from collections.abc import Callable, Sequence
from math import inf

import numpy as np
from numpy.typing import NDArray

from seatloop.board.client import Board
from seatloop.board.records import TickRecord
from seatloop.board.session import Session
from seatloop.errors import BoardError
from seatloop.profile import Profile
from seatloop.samples import GRAVITY_MPS2
from seatloop.ticks.calibration import Calibration
from seatloop.ticks.states import Source, State
from seatloop_fw import wire
from seatloop_sim import SimulatedPort

Array = NDArray[np.float64]

_SEND_S = 0.01
_AT_REST = (State.DISARMED, State.FAULT)


class RigStoppedError(BoardError):
    """The board has stopped, but is still connected and can be armed again."""


def begin_faults(board: Board) -> None:
    """On a simulated board, `--fault` times count from now."""
    if isinstance(board.port, SimulatedPort):
        board.port.faults.begin(board.port.now_s())
        board.port.read()  # applies a fault at time 0 before anything is checked


def require_faults_took_effect(board: Board) -> None:
    if isinstance(board.port, SimulatedPort):
        board.port.faults.require_effect()


class Workshop:
    """Moves and reads a rig. Waits count the board's ticks, so a slow emulated board works too."""

    def __init__(self, board: Board, should_stop: Callable[[], bool] = lambda: False) -> None:
        self.board = board
        self.axes: list[float] = []
        """What each actuator is asked for while armed: a position or a duty, from -1 to 1."""
        self.state = State.DISARMED
        self._should_stop = should_stop
        self._configured: tuple[Profile, Calibration | None] | None = None
        self._is_started = self._is_armed = False
        self._arrived: list[TickRecord] = []

    def start(
        self,
        profile: Profile,
        source: Source = Source.AXES,
        *,
        outputs: bool = False,
        calibration: Calibration | None = None,
    ) -> None:
        """Park if need be, then begin again from tick 0, disarmed."""
        self.finish()
        self._session = session = Session(
            self.board, profile, source, outputs=outputs, calibration=calibration,
            is_configured=self._configured == (profile, calibration),
        )  # fmt: skip
        session.watchers.append(self._arrived.append)
        self._configured = (profile, calibration)
        self.profile, self.run = profile, session.start
        self.axes = [0.0] * profile.actuator_count
        self.state, self._is_started = session.state, True
        self._sent_tick = 0
        while not (records := self._records()):
            pass
        self.latest = records[-1]

    def finish(self) -> dict[str, int]:
        """Park if need be, and end the reports. Returns the board's counters."""
        if not self._is_started:
            return {}
        self.park()
        self._is_started = False
        return self._session.finish()

    def arm(self) -> None:
        """Returns once the rig has eased to `axes`."""
        if self.state is State.FAULT:
            self.board.command(wire.CLEAR)
            self._session.until(lambda: self.state is not State.FAULT, "clear its fault", self.poll)
        self._session.arm()
        self._is_armed = True
        # With no deadline, since a kind may take as long as it needs to get ready.
        self._session.until(lambda: self.state is State.RUNNING, step=self.poll)
        self.watch(0.05)

    def park(self) -> None:
        if self._is_armed:
            self._session.park(self.poll)
            self._is_armed = False

    def poll(self) -> list[TickRecord]:
        """Read reports and resend the setpoints. Raises RigStoppedError if an armed rig stops."""
        if self._should_stop():
            if not self._is_armed:  # a stop between two moves must prevent the next
                raise RigStoppedError(str(self.profile.explain(wire.HOST_STOP)))
            self._session.stop()
        records = self._records()
        for record in records:
            self.latest = record
            if record.outputs:
                self._follow(record.outputs.state, record.outputs.reason)
        if self._is_armed and self.latest.tick - self._sent_tick >= self.profile.ticks(_SEND_S):
            self._sent_tick = self.latest.tick
            self._session.send_axes(self.axes)
        return records

    def watch(self, seconds: float) -> list[TickRecord]:
        end_tick = self.latest.tick + self.profile.ticks(seconds)
        records: list[TickRecord] = []
        while self.latest.tick < end_tick:
            records += self.poll()
        return records

    def glide(self, axes: Sequence[float], seconds: float) -> list[TickRecord]:
        """Ramp the setpoints smoothly from `self.axes` to `axes`."""
        start, first_tick = list(self.axes), self.latest.tick
        records: list[TickRecord] = []
        share = 0.0
        while share < 1:
            records += self.poll()
            share = min(1.0, (self.latest.tick - first_tick) / self.profile.ticks(seconds))
            eased = share * share * (3 - 2 * share)
            self.axes = [old + eased * (new - old) for old, new in zip(start, axes, strict=True)]
        return records

    def readings(self, records: Sequence[TickRecord]) -> Array:
        """A row for each tick that read the IMU, as the chip gave it: g, then rad/s."""
        counts = [r.inputs.counts for r in records if r.inputs.flags & wire.IMU_READ]
        scales = self.run.scales
        per_count = [scales.mps2_per_count / GRAVITY_MPS2] * 3 + [scales.radps_per_count] * 3
        return np.asarray(np.reshape(counts, (-1, 6)) * per_count)

    def _records(self) -> list[TickRecord]:
        self._session.pump(most=inf)
        records = self._arrived.copy()
        self._arrived.clear()
        return records

    def _follow(self, state: State, reason: int) -> None:
        before, self.state = self.state, state
        has_stopped = state is State.FAULT or (state in _AT_REST and before not in _AT_REST)
        if self._is_armed and has_stopped:
            self._is_armed = False
            if state is State.FAULT:
                raise RigStoppedError(str(self.profile.explain(reason)))
