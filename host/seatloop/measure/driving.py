"""Runs the measurement plan on a board, and captures the data for the analysis."""

from array import array
from collections.abc import Callable
from dataclasses import dataclass
from math import sqrt

import numpy as np

from seatloop.board.records import TickRecord
from seatloop.board.session import Progress
from seatloop.errors import BoardError
from seatloop.judge.motion.feedback import FeedbackWatch
from seatloop.lap.following import Following, judged
from seatloop.measure.mode import Mode
from seatloop.measure.plan import Plan
from seatloop.measure.witness import Capture, Probe, read_probe
from seatloop.run.run import Run
from seatloop_fw import wire

WantsStop = Callable[[], bool]

_FIRST_SEND_S = 0.2
_MAX_MISSING_S = 0.02


@dataclass(frozen=True)
class Observations:
    plan: Plan
    probe: Probe
    capture: Capture


@dataclass(frozen=True, slots=True)
class _SetPoint:
    time_s: float
    position: float


class Driver:
    def __init__(self, run: Run, mode: Mode, progress: Progress, wants_stop: WantsStop) -> None:
        self.noise = 0.0
        """Of its own sensor, as a share of the travel, once it has driven the course."""
        self._run, self._mode = run, mode
        self._progress, self._wants_stop = progress, wants_stop
        self._leader = int(np.abs(mode.shares).argmax())
        self._commanded, self._counts = array("d"), array("d")
        self._missing_ticks = 0
        run.session.watchers.append(self._watch)

    def drive(self) -> Observations | None:
        """None if the run failed on the way. Raises BoardError if the IMU is of no use."""
        session, plan = self._run.session, self._begin()
        rest, moving = plan.add_probe()
        if not self._follow(plan):
            return None
        try:
            probe = read_probe(self._capture(), self._mode, rest, moving)
        except BoardError as error:  # it may be jammed, and a park would drive against that
            session.stop()
            raise BoardError(f"{error} {session.explain(wire.HOST_STOP).aftermath}") from error
        plan.add_steps_and_tones(min(probe.speed, session.profile.rig.speed_limit))
        return Observations(plan, probe, self._capture()) if self._follow(plan) else None

    def drive_course(self, watch: FeedbackWatch) -> Following | None:
        """How well its loop follows, by its own sensor. None if the run failed on the way."""
        session, reached = self._run.session, array("d")
        session.watchers.append(lambda at: reached.append(watch.drive_of(at.inputs)[self._leader]))
        plan = self._begin()
        ticks = plan.add_course()
        if not self._follow(plan):
            return None
        # From one tick to the next at rest, a reading changes by noise alone.
        self.noise = float(np.std(np.diff(reached[ticks.start // 2 : ticks.start]))) / sqrt(2)
        return judged(
            session.profile, *(np.array(at)[ticks, None] for at in (self._commanded, reached))
        )

    def park(self) -> None:
        session = self._run.session
        session.watchers.remove(self._watch)
        if not session.is_lost:
            try:
                session.park()
            except BoardError as error:
                session.lose_board(error)

    @property
    def _is_sound(self) -> bool:
        return not self._run.stops and not self._run.comparison.failure

    def _begin(self) -> Plan:
        session = self._run.session
        session.arm()
        session.home()
        idle_ticks = (session.tick + 1) * session.homes
        if relay := session.board.relay:
            idle_ticks += round(relay.waking_s * session.profile.board.rate_hz)
        return Plan(session.profile, self._mode.reach, [0.0] * idle_ticks)

    def _follow(self, plan: Plan) -> bool:
        """Send what is left of the plan."""
        session = self._run.session
        shares = (self._mode.shares / session.profile.rig.travel).tolist()
        shares += [0.0] * len(session.profile.extras.fitted())
        sends = plan.sends(
            max(session.last_due_tick + 1, session.tick + session.profile.ticks(_FIRST_SEND_S))
        )
        points = (_SetPoint(session.time_of(tick), at) for tick, at in sends if self._is_sound)

        def send(point: _SetPoint, tick: int) -> None:
            session.send_axes([point.position * share for share in shares], tick)

        def meanwhile(time_s: float) -> None:
            if self._wants_stop():
                session.stop()
            self._progress(time_s)

        try:
            session.send_on_time(points, send, meanwhile)
        except _BlindError:
            raise
        except BoardError as error:
            session.lose_board(error)
        return self._is_sound

    def _watch(self, record: TickRecord) -> None:
        session = self._run.session
        # Use the reference's positions, because a slow link decimates the board's. The run checks
        # that the two agree.
        self._commanded.append(self._run.comparison.reference.limiter.positions[self._leader])
        # Use raw counts, because the board's bias estimator mistakes slow motion for bias.
        if record.inputs.flags & wire.IMU_READ:
            self._counts.extend(record.inputs.counts[3:])
            return
        self._counts.extend(self._counts[-3:] or (0, 0, 0))
        self._missing_ticks += 1
        if self._missing_ticks > session.profile.ticks(_MAX_MISSING_S):
            raise _BlindError(
                f"At {session.time_s:.1f} s the IMU had missed {self._missing_ticks} readings, so "
                "nothing can be measured. Check its wires and supply with `seatloop doctor`."
            )

    def _capture(self) -> Capture:
        session = self._run.session
        profile, scales = session.profile, session.start.scales
        rates_radps = np.reshape(self._counts, (-1, 3)) * scales.radps_per_count
        # An rp2's background read returns the previous tick's reading. A virtual board's doesn't.
        is_a_tick_late = profile.imu.background_read and "RP2" in session.board.identity.machine
        return Capture(
            rate_hz=profile.board.rate_hz,
            commanded=np.array(self._commanded)
            * profile.rig.travel
            / self._mode.shares[self._leader],
            rates_radps=rates_radps @ np.transpose(session.start.calibration.mounting),
            imu_age_s=scales.age_s + is_a_tick_late / profile.board.rate_hz,
        )


class _BlindError(BoardError):
    """The IMU has failed, and the link has not."""
