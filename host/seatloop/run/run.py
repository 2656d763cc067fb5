"""Attaches the observers that check and record a session, and gives their verdict."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path

from seatloop.board.records import TickRecord
from seatloop.board.session import Session
from seatloop.errors import BoardError
from seatloop.judge.firmware.comparison import TOLERANCES, Comparison, Failure
from seatloop.judge.firmware.crash_log import DesktopCrashLog
from seatloop.judge.motion.judge import MotionJudge, MotionVerdict
from seatloop.profile import Profile
from seatloop.profile.checks import weakened_trips
from seatloop.profile.loading import with_changes
from seatloop.rig.drivetrain import drivetrain_of
from seatloop.run.cue_observer import CueObserver
from seatloop.run.folder import write_summary
from seatloop.run.heat_observer import HeatObserver
from seatloop.run.junit import write_junit
from seatloop.run.log import Log
from seatloop.run.recorder import Recorder
from seatloop.run.summary import (
    LIVE_IMU,
    BoardFacts,
    DesktopFindings,
    Findings,
    InputFacts,
    Mode,
    PlayedInput,
    RunSummary,
)
from seatloop.run.warnings import warnings_for
from seatloop.ticks.states import Source, Stop
from seatloop_fw import wire

NOT_FOLLOWING = "not-following"


def imu_profile(profile: Profile) -> Profile:
    """The profile for playing an IMU recording: that IMU is off the rig, and may not move."""
    return with_changes(profile, "imu.off_rig=true", "imu.stuck_s=0")


class Run:
    """Judges a new session. A lost tick fails it, unless the session has lost reports resent."""

    def __init__(
        self,
        session: Session,
        facts: InputFacts,
        folder: Path,
        *,
        guards: bool | None = None,
        is_endless: bool = False,
    ) -> None:
        """With `guards`, it stops a rig that doesn't follow. By default it guards any real rig.

        With `is_endless` it may last all evening, and so trace.csv is thinned.
        """
        self._guards = session.board.moves_a_real_rig if guards is None else guards
        self._had_motion = self._was_driven = False
        self.session, self._facts, self._folder = session, facts, folder
        self.start = session.start
        """The first. The session has another after each reconnection."""
        self.warnings: list[str] = []
        self.packets: dict[str, int] | None = None
        """A live source's packet counts, for the summary."""
        board, profile, start = session.board, session.profile, session.start
        kept = {"input": facts.name, "game": facts.game or "", "runtime": board.identity.runtime}
        self.recorder = Recorder(
            folder, profile, start.calibration.mounting, kept, thins=is_endless
        )
        self.comparison = Comparison(profile, start, session.time_of, strict=not session.mends)
        reference = self.comparison.reference
        self.motion = MotionJudge(profile, start, reference, has_imu=bool(board.imu["name"]))
        self._log = log = Log(session, self.recorder, reference, self.motion)
        self.stops = log.stops
        self.cue = CueObserver(session, reference, folder)
        self._desktop = DesktopCrashLog(profile)
        session.add_observer(self.comparison)
        session.watchers.append(self._watch_motion)
        session.add_observer(self.cue)
        train = drivetrain_of(profile) if start.outputs_enabled else None
        self.heat = HeatObserver(session, reference, train) if train else None
        if self.heat:
            session.add_observer(self.heat)
        session.add_observer(log)
        session.add_observer(self._desktop)
        if not session.is_clock_set:
            self.recorder.hold_rows()
        elif session.simulation:
            session.simulation.faults.begin(session.plant_zero_s)

    @property
    def unchecked_s(self) -> float:
        return self.comparison.unchecked_ticks / self.session.profile.board.rate_hz

    def close(self, *, fail_on_fault: bool = True, is_scripted: bool = False) -> RunSummary:
        """Ends the session, and writes summary.json and junit.xml.

        A script may jam the rig or send rubbish on purpose, so with `is_scripted`, failures of
        the input or the motion are only warnings.
        """
        session, comparison, counters = self.session, self.comparison, {}
        try:
            counters = session.finish()
        except BoardError as error:
            session.lose_board(error)
        self._desktop.close()
        self.recorder.close()
        self.cue.close()
        told_otherwise = ("parked",) if is_scripted else ("parked", NOT_FOLLOWING)
        faults = [stop for stop in self.stops if stop.name not in told_otherwise]
        faults.sort(key=lambda stop: stop.name == "stopped")  # the user's own Stop comes last
        if faults and (fail_on_fault or session.is_lost):
            stopped = Failure(faults[0].time_s, "stop", str(faults[0]), faults[0].name)
            if not comparison.failure or comparison.failure.channel == "ticks":
                comparison.failure = stopped  # lost ticks are only a symptom of the stop
        if session.samples_sent and not comparison.samples_taken:
            message = "The board took none of the samples."
            comparison.fail(Failure(session.time_s, "samples", message))
        comparison.conclude()
        motion = self.motion.conclude()
        mode: Mode = "script" if is_scripted else "drive" if session.mends else "check"
        needs = self.heat.needs() if self.heat else None
        for failure in self._other_failures(mode):
            if is_scripted or (mode == "drive" and failure.channel == "heat"):
                self.warnings.append(failure.message)
            else:
                comparison.fail(failure)
        summary = self._summary(mode, counters, motion)
        summary = replace(summary, needs=needs)
        summary = replace(summary, warnings=[*self.warnings, *self._other_warnings(summary)])
        write_summary(self._folder, asdict(summary))
        write_junit(self._folder / "junit.xml", summary)
        return summary

    def _watch_motion(self, record: TickRecord) -> None:
        motion, relay = self.motion, self.session.board.relay
        supervisor = self.comparison.reference.supervisor
        # A car that waits on the grid is as much an input as one that stands in the pits.
        has_car = supervisor.live or self._log.is_on_the_grid
        self._had_motion |= has_car
        self._was_driven |= has_car and supervisor.is_engaged
        motion.is_excused = bool(relay and relay.may_be_waking)
        motion.take(record, is_obeyed=not (relay and relay.is_behind))
        if motion.is_alarmed and self._guards:
            reason = "The rig wasn't following its command, and was stopped"
            self.session.halt(Stop(NOT_FOLLOWING, reason, motion.complaint))

    def _other_failures(self, mode: Mode) -> Iterator[Failure]:
        session, coverage = self.session, self.comparison.coverage
        if refusal := coverage.refusal():
            yield Failure(session.time_s, "input", refusal)
        elif coverage.is_all_paused and not session.mends:
            message = "The game was paused or in a menu throughout. Use a part where the car moves."
            yield Failure(session.time_s, "input", message)
        for lapse in self.motion.lapses:
            time_s = session.time_of(lapse.tick)
            message = f"By {time_s:.1f} s the rig wasn't following its command. {lapse.message}"
            if any(stop.name == NOT_FOLLOWING for stop in self.stops):
                message += f" It was stopped. {session.explain(wire.HOST_STOP).aftermath}"
            yield Failure(time_s, "motion", message)
        if self.heat and mode != "script" and (complaint := self.heat.complaint()):
            yield Failure(session.time_s, "heat", complaint)
        if mode == "drive" and (cause := self._why_idle()):
            yield Failure(session.time_s, "idle", f"Nothing was driven, because {cause}.")

    def _why_idle(self) -> str:
        if self._had_motion:
            is_idle = self.session.start.outputs_enabled and not self._was_driven
            return "the rig wasn't armed and ready while the motion came" if is_idle else ""
        if self.comparison.coverage.is_all_paused:
            return "the game was paused or in a menu throughout"
        return "no motion came"

    def _other_warnings(self, summary: RunSummary) -> Iterator[str]:
        yield from warnings_for(summary)
        yield from weakened_trips(self.session.profile)
        if summary.needs and summary.needs[0].heat_pct is None:
            yield "The motors' heat isn't judged, as [motor] has no rated_current_a."
        if (restarted_s := self._log.restarted_s) is not None:
            yield (
                f"The peaks of braking and cornering cover only the last race, from "
                f"{restarted_s:.1f} s, because a new race, a new game or a reset clears them."
            )
        if self.comparison.lost_events:
            yield "A crash event was lost on the link. The reference's list of crashes includes it."
        doubt = self.comparison.coverage.warning()
        if doubt and not summary.failure and self._facts.format != LIVE_IMU.format:
            yield doubt

    def _summary(self, mode: Mode, counters: dict[str, int], motion: MotionVerdict) -> RunSummary:
        session, comparison = self.session, self.comparison
        board, profile, latest = session.board, session.profile, session.latest
        estimator, source = comparison.reference.estimator, session.start.source
        is_imu = source in (Source.IMU, Source.INJECTED_IMU)
        firmware_folder = session.simulation.firmware_folder if session.simulation else None
        return RunSummary(
            mode=mode,
            verdict="fail" if comparison.failure else "pass",
            failure=comparison.failure,
            motion=motion,
            cue=self.cue.verdict(),
            cue_scale=session.fit.summary() if session.fit else None,
            input=PlayedInput(
                **asdict(self._facts),
                source=source.name.lower(),
                start_s=session.start_s,
                end_s=session.time_s,
                carried_by=(profile.imu.carried_by or "hand") if is_imu else None,
            ),
            games=self._log.games,
            board=BoardFacts(
                kind=board.kind,
                runtime=board.identity.runtime,
                rate_hz=profile.board.rate_hz,
                profile=profile.board.name,
                port=board.port.name,
                machine=board.identity.machine,
                imu=board.imu["name"],
                outputs=session.start.outputs_enabled,
                firmware_folder=str(firmware_folder) if firmware_folder else None,
            ),
            rig=profile.rig.name,
            samples=session.samples,
            lost_samples=max(0, session.samples_sent - comparison.samples_taken),
            thinned_samples=session.thinner.thinned,
            ticks=comparison.ticks,
            lost_ticks=board.order.lost_ticks,
            unchecked_s=self.unchecked_s,
            borderline_ticks=comparison.borderline_ticks,
            borderline=comparison.borderline,
            firmware=Findings(
                round(latest.peak_braking_g, 4) if latest else 0.0,
                round(latest.peak_cornering_g, 4) if latest else 0.0,
                comparison.firmware_crashes.crashes,
            ),
            reference=Findings(
                round(estimator.braking.sure_g, 4),
                round(estimator.cornering.sure_g, 4),
                comparison.reference_crashes.crashes,
            ),
            desktop=DesktopFindings(self._desktop.crashes) if source is Source.TELEMETRY else None,
            max_error={name: round(error, 5) for name, error in comparison.max_error.items()},
            tolerance=TOLERANCES,
            limited_ticks=dict(comparison.limited_ticks),
            counters=counters | {"bad_reports": board.deframer.bad_frames},
            packets=self.packets,
            faults=session.injected_faults,
            stops=self.stops,
            profile=profile.model_dump(mode="json"),
            warnings=[],
        )
