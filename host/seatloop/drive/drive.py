"""The loop between a feed and a board.

It runs on one thread and never waits for another. Others hand it commands with `tell`, and read
what it last published.
"""

import gc
from collections import deque
from collections.abc import Callable
from dataclasses import asdict
from enum import StrEnum
from math import inf
from pathlib import Path
from time import perf_counter

from seatloop.board.client import Board, BoardStoppedError
from seatloop.board.session import Session
from seatloop.drive.button import Button
from seatloop.drive.feed import HEAD_START_S, Feed
from seatloop.drive.finding import Search
from seatloop.drive.pose import TruePose
from seatloop.drive.status import Status, StatusMaker, listed, packet_drops
from seatloop.drive.vr import Block
from seatloop.errors import BoardError
from seatloop.profile import Profile
from seatloop.run.run import NOT_FOLLOWING, Run
from seatloop.run.summary import RunSummary
from seatloop.ticks.states import State
from seatloop_fw import wire

_POLL_S, _AWAY_POLL_S = 0.001, 0.005
_PUBLISH_S = 1 / 40
_VR_S = 0.002
_RUN_OUT_S = 0.15  # for samples and commands that are still on their way to show
_SLOWEST_PACE = 0.9
_OWN_STOPS = ("parked", "stopped", NOT_FOLLOWING)  # the last fails the run as a motion verdict


class Command(StrEnum):
    ARM = "arm"
    PARK = "park"
    STOP = "stop"
    QUIT = "quit"
    BUTTON = "button"
    """Arms a rig that is parked, parks one that is armed, and clears a stop."""


class Drive:
    def __init__(
        self,
        board: Board,
        feed: Feed,
        folder: Path,
        *,
        outputs: bool = True,
        how_to_arm: str = "",
        seconds: float = inf,
        vr: Block | None = None,
    ) -> None:
        """It starts disarmed, and nothing but ARM or the rig's button ever arms it."""
        self.board = board
        self.feed = feed
        self.run: Run | None = None
        self.status: Status | None = None
        self.is_ending = False
        self.observers: list[Callable[[], object]] = []
        """Called on the loop's thread with each new `status`, so they must be quick."""
        self._folder, self._outputs, self._seconds = folder, outputs, seconds
        self._statuses = StatusMaker(feed, how_to_arm)
        self._commands: deque[Command] = deque()
        self._tunings: deque[Profile] = deque(maxlen=1)
        self._tuning: Profile | None = None
        self._is_busy = False
        self._vr = vr
        self._pose: TruePose | None = None
        self._search: Search | None = None
        self._publish_s = self._vr_s = -inf

    def tell(self, command: Command) -> None:
        """Safe from any thread, and from a signal's handler."""
        self._commands.append(command)

    def tune(self, profile: Profile) -> None:
        """Safe from any thread. Of several that come in a rush, the last counts."""
        self._tunings.append(profile)

    def true_pose(self) -> TruePose:
        """The estimate that VR and the dashboard share. Until it is asked for, it costs nothing."""
        if not self._pose:
            self._pose = TruePose(self.feed.profile)
            if self.run:
                self._pose.watch(self.run.session, self.run.comparison.reference)
        return self._pose

    def see_through(self) -> RunSummary:
        """Drives, parks, and writes the results however it ends. Returns the summary."""
        run = self.open()
        try:
            self.warm_up(run)
            self._keep_real_time(run)
            self.park(run)
        except BoardError as error:
            run.session.lose_board(error)
        finally:
            summary = self.close(run)
        if run.session.simulation:
            run.session.simulation.faults.require_effect()
        return summary

    def open(self) -> Run:
        """Waits until the feed knows its profile, and starts the board with it."""
        started_s, will_arm = perf_counter(), False
        while not self.is_ending and not self.feed.prepare(_PUBLISH_S):
            while self._commands:
                command = self._commands.popleft()
                will_arm = command is Command.ARM
                self.is_ending |= command is Command.QUIT
            self.is_ending |= perf_counter() - started_s >= self._seconds
            self._publish(self._statuses.before_run(will_arm=will_arm))
            self._write_pose()
        if will_arm:
            self._commands.appendleft(Command.ARM)
        session = self.feed.open_session(self.board, outputs=self._outputs)
        self.run = Run(
            session, self.feed.facts, self._folder, guards=True, is_endless=self.feed.is_endless
        )
        button = Button(session.profile, lambda: self.tell(Command.BUTTON))
        session.watchers += [self._statuses.take_tick, button.take_tick]
        self._pose, self._vr_s = None, -inf  # the game's profile may have changed the rig
        self._write_pose()
        return self.run

    def warm_up(self, run: Run) -> None:
        while run.session.time_s < -HEAD_START_S:
            run.session.pump()
        self.feed.skip_backlog()

    def step(self, run: Run) -> None:
        """At most one tick is checked between two looks at the feed, which bounds its latency."""
        try:
            if self._search:
                self._await_board(run.session, self._search)
            else:
                self.feed.advance(run.session, 0.0 if self._is_busy else _POLL_S)
                self._obey(run)
                self._is_busy = run.session.pump(wait=False, most=1)
        except BoardError as error:
            if isinstance(error, BoardStoppedError) and error.reason == wire.TICK_ERROR:
                raise  # its firmware has ended, and won't be back
            if not run.session.is_lost:
                run.session.lose_board(error)
            self._search = Search(run.session)
        self.is_ending |= self.feed.is_finished or run.session.time_s >= self._seconds
        self._publish_when_due(run)

    def park(self, run: Run) -> None:
        """Returns once the rig is at rest. One that has been stopped stays where it is."""
        self.is_ending = True
        session = run.session
        if session.is_lost:
            return
        session.begin_parking()
        self.board.command(wire.END_INPUT)
        session.pump()

        def step() -> None:
            self._obey(run)
            session.pump()
            self._publish_when_due(run)

        session.wait_until_parked(step, linger_s=_RUN_OUT_S)

    def close(self, run: Run) -> RunSummary:
        self.is_ending = True
        if self._search:
            self._search.give_up()
        self._publish(self._statuses.of(run, is_ending=self.is_ending))
        feed = self.feed
        feed.finish(run.session)
        run.cue.source_delay_s = feed.delay_s
        run.warnings += feed.warnings
        if feed.counts:
            run.packets = asdict(feed.counts)
            if drops := packet_drops(feed):
                run.warnings.append(f"Packets that never reached the rig: {listed(drops)}.")
        return run.close(fail_on_fault=any(stop.name not in _OWN_STOPS for stop in run.stops))

    def _keep_real_time(self, run: Run) -> None:
        gc.freeze()  # or a full collection walks every imported module, for tens of milliseconds
        if run.session.simulation:
            run.session.simulation.keep_real_time()
        wall_start_s, start_s = perf_counter(), run.session.time_s
        try:
            while not self.is_ending:
                self.step(run)
        finally:
            gc.unfreeze()
        wall_s = perf_counter() - wall_start_s
        if wall_s > 1 and (pace := (run.session.time_s - start_s) / wall_s) < _SLOWEST_PACE:
            run.warnings.append(
                f"The board ran at {pace:.0%} of real time. Close programs that keep this computer "
                "busy, or lower board.rate_hz."
            )

    def _await_board(self, session: Session, search: Search) -> None:
        """The input is still recorded. What is asked of the rig meanwhile is forgotten."""
        session.tick = search.tick
        self.feed.advance(session, _AWAY_POLL_S)
        while self._commands:
            self.is_ending |= self._commands.popleft() is Command.QUIT
        if search.is_found:
            self._search = None
            session.resume()

    def _obey(self, run: Run) -> None:
        while self._commands:
            match self._commands.popleft():
                case Command.BUTTON if run.session.state is State.FAULT:
                    run.session.clear()
                case Command.BUTTON if run.session.state is not State.DISARMED:
                    run.session.begin_parking()
                case Command.ARM | Command.BUTTON if not self.is_ending:
                    run.session.arm()
                case Command.PARK:
                    run.session.begin_parking()
                case Command.STOP:
                    run.session.stop()
                case Command.QUIT:
                    self.is_ending = True
        if self._tunings:
            self._tuning = self._tunings.pop()
        if self._tuning and not run.comparison.pending_tunes:  # one at a time
            run.session.tune(self._tuning)
            self._tuning = None

    def _write_pose(self) -> None:
        if self._vr and self.board.port.now_s() >= self._vr_s + _VR_S:
            self._vr_s = self.board.port.now_s()
            self._vr.write(self.true_pose().at(self._vr.ahead_s + _VR_S / 2))  # it stands that long

    def _publish_when_due(self, run: Run) -> None:
        self._write_pose()
        if perf_counter() >= self._publish_s:
            self._publish(self._statuses.of(run, is_ending=self.is_ending))

    def _publish(self, status: Status) -> None:
        self.status = status
        self._publish_s = perf_counter() + _PUBLISH_S
        for observer in self.observers:
            observer()
