"""One test's connection to a board."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from math import inf
from os import PathLike, fspath
from typing import cast

import pytest

from seatloop.board.records import TickRecord
from seatloop.board.session import Session
from seatloop.board.thinning import most_samples_hz
from seatloop.errors import BoardError, InputError
from seatloop.judge.firmware.comparison import Failure
from seatloop.report import write_run_report
from seatloop.run.choices import Choices, open_input
from seatloop.run.folder import results_folder
from seatloop.run.run import Run
from seatloop.run.summary import InputFacts
from seatloop.samples import Interruption, TelemetrySample
from seatloop.testing.policing import unasked_faults
from seatloop.testing.snapshot import Snapshot, take_snapshot
from seatloop.ticks.states import Source, State
from seatloop_fw import wire
from seatloop_sim import parse_faults

_SNAPSHOT_S = 0.01
_AXES_S = 0.01
_PLAY_LEAD_S = 0.1  # for the first sample to reach the board before its tick


class Bench:
    """Tests get one from the `seatloop_bench` fixture. Its times are the board's own."""

    def __init__(self, choices: Choices, name: str, source: str, *, may_move: bool) -> None:
        self.profile = profile = choices.profile()
        self._choices = choices
        self._follows_axes = source == "axes"
        self._held = [0.0] * profile.actuator_count
        self._axes_sent_s = -inf
        self._snapshots: list[Snapshot] = []
        self._stop_was_sent = self._is_finished = False
        self._injected = False

        board = choices.open_board(profile)
        with contextlib.ExitStack() as on_error:
            on_error.callback(board.close)
            self._holding_folder = on_error.enter_context(contextlib.ExitStack())
            results = self._holding_folder.enter_context(results_folder(choices.out, name))
            self._draft = results.draft
            self.folder = results.folder
            """This test's log, once it has ended."""
            outputs = may_move or board.kind != "physical"
            self._session = session = Session(
                board, profile, Source[source.upper()], outputs=outputs, mends=True
            )
            self._run = run = Run(session, InputFacts(name, "pytest"), results.draft)
            on_error.callback(run.recorder.close)
            on_error.callback(run.cue.close)
            session.watchers.append(self._watch)
            # The rig stands still first, for long enough that the gyroscope's offset is learnt.
            while session.time_s < profile.imu.rest_s + 0.05:
                session.pump()
            on_error.pop_all()
        self.identity = {
            "port": board.port.name,
            "kind": board.kind,
            "board": profile.board.name,
            "machine": board.identity.machine,
            "serial": board.identity.serial,
            "runtime": board.identity.runtime,
            "imu": board.imu["name"] or "none",
            "rig": profile.rig.name,
        }

    @property
    def latest(self) -> Snapshot:
        if self._session.is_lost:
            return replace(self._latest, state="fault", stop=self._run.stops[-1].name, imu=None)
        return self._latest

    def arm(self) -> None:
        """Clear any fault, and return once the rig is live. Skips the test if it may not move."""
        __tracebackhide__ = True
        run, session = self._run, self._session
        if not session.start.outputs_enabled:
            pytest.skip("This test moves the rig. Clear the seat and add --seatloop-arm.")
        if session.state is State.PARKING:
            self.park()
        self._held = [0.0] * len(self._held)
        stops = len(run.stops)
        with self._link():
            session.arm()
        self._until(
            lambda: session.state in (State.RUNNING, State.HOLDING) or len(run.stops) > stops, "arm"
        )

    def park(self) -> None:
        """Park the rig, and return once it is disarmed."""
        if not self._is_finished:  # a fixture's teardown may ask again
            with self._link():
                self._session.begin_parking()
            self._session.wait_until_parked(self._step)

    def stop(self) -> None:
        """Stop at once. The board stays in its fault state until `arm`."""
        if not self._is_finished:
            self._stop_was_sent = True
            with self._link():
                self._session.stop()
            self._until(lambda: self._session.state is State.FAULT, "stop")

    def play(
        self, telemetry: Iterable[TelemetrySample] | str | PathLike[str], *, end_s: float = inf
    ) -> list[Snapshot]:
        """Play samples, a file or a manoeuvre such as "car:slalom". A stop cuts it short."""
        self._require_source("play", axes=False)
        session = self._session
        if isinstance(telemetry, str | PathLike):
            telemetry = self._read(fspath(telemetry))
        samples = _from_time(session.time_s + _PLAY_LEAD_S, iter(telemetry), end_s)
        self._snapshots = []
        with self._link():
            if session.samples:  # so that the jump between two drives isn't seen as a crash
                session.send_telemetry(
                    TelemetrySample(time_s=session.time_s, interruption=Interruption.GAP)
                )
            session.send_on_time(samples, session.send_telemetry)
        self._until(lambda: session.tick > session.last_due_tick or session.state is State.FAULT)
        return list(self._snapshots)

    def move(self, positions: Sequence[float], *, over_s: float = 0.5) -> list[Snapshot]:
        """Ramp the actuators to positions from -1 to 1. They are held there afterwards."""
        self._require_source("move", axes=True)
        if len(positions) != len(self._held) or not all(-1 <= p <= 1 for p in positions):
            raise ValueError(
                f"move() takes {len(self._held)} positions from -1 to 1, not {list(positions)}."
            )
        start_s, starts = self._session.time_s, self._held

        def has_arrived() -> bool:
            share = min(1.0, (self._session.time_s - start_s) / over_s) if over_s > 0 else 1.0
            self._held = [a + (b - a) * share for a, b in zip(starts, positions, strict=True)]
            return share == 1

        self._snapshots = []
        self._until(has_arrived)
        return list(self._snapshots)

    def wait(self, seconds: float) -> list[Snapshot]:
        """Use this, never `time.sleep`: a board that doesn't hear from the computer parks."""
        end_s = self._session.time_s + seconds
        self._snapshots = []
        self._until(lambda: self._session.time_s >= end_s)
        return list(self._snapshots)

    def inject(self, fault: str, *, after_s: float = 0.0) -> None:
        """Make a simulated board suffer a fault. On any other, the test is skipped."""
        __tracebackhide__ = True
        session = self._session
        (parsed,) = parse_faults([f"{fault}@{after_s}"])
        if not session.simulation:
            pytest.skip(f"Injecting {fault} takes --seatloop-port sim:// or emu://.")
        parsed.time_s += session.simulation.now_s() - session.plant_zero_s
        session.simulation.faults.add(parsed)
        self._injected = self._run.comparison.expects_gaps = True

    def _finish(self) -> list[str]:
        """Park, write the log and let go of the board. Returns what should fail the test."""
        if self._is_finished:
            return []
        run, session, problems, counters = self._run, self._session, [], {}
        with self._holding_folder, session.board:
            try:
                self.park()
                with self._link():
                    counters = session.board.counters()
            except BoardError as error:
                problems.append(str(error))
            finally:
                self._is_finished = True
            if disagreement := run.comparison.failure:
                problems.append(f"The board and the reference disagree. {disagreement.message}")
            if session.simulation and self._injected:
                problems += [
                    f"The fault {fault.name} never took effect. Wait for longer, or choose one "
                    "that this board and rig can suffer."
                    for fault in session.simulation.faults.faults
                    if not fault.took_effect
                ]
            else:
                problems += unasked_faults(run, counters, stop_was_sent=self._stop_was_sent)
            if problems:
                run.comparison.fail(Failure(session.time_s, "bench", problems[0]))
            failure = run.close(fail_on_fault=False, is_scripted=True).failure
            write_run_report(self._draft)
        if failure and not problems and not (self._injected and session.is_lost):
            problems.append(failure.message)
        return problems

    def _read(self, name: str) -> Iterator[TelemetrySample]:
        recording, _ = open_input(self._choices, name)
        if recording.kind != "telemetry":
            raise InputError(f"{name} is an IMU's recording. Give it to `seatloop check`.")
        return cast(Iterator[TelemetrySample], recording.samples())

    def _require_source(self, action: str, *, axes: bool) -> None:
        if axes != self._follows_axes:
            source = "axes" if axes else "telemetry"
            raise ValueError(f'{action}() needs @pytest.mark.seatloop(source="{source}").')

    def _until(self, is_done: Callable[[], bool], command: str | None = None) -> None:
        """Keep the link alive until `is_done`. If `command` is named, the wait has a timeout."""
        self._session.until(is_done, command, self._step)

    def _step(self) -> None:
        session = self._session
        axes_s = max(_AXES_S, 1 / most_samples_hz(self.profile))
        with self._link():
            if self._follows_axes and session.time_s >= self._axes_sent_s + axes_s:
                self._axes_sent_s = session.time_s
                session.send_axes(self._held)
            session.pump()

    @contextlib.contextmanager
    def _link(self) -> Iterator[None]:
        """Treat a lost board as a stop like any other, since the test may be waiting for it."""
        if self._is_finished:
            raise BoardError("The test is over, and its bench is parked and closed.")
        try:
            yield
        except BoardError as error:
            if not self._session.is_lost:
                self._session.lose_board(error)

    def _watch(self, record: TickRecord) -> None:
        if not record.outputs:
            return
        session = self._session
        inertial = (
            self._run.comparison.reference.inertial if record.inputs.flags & wire.IMU_READ else None
        )
        self._latest: Snapshot = take_snapshot(session.time_s, record.outputs, inertial)
        if not self._snapshots or session.time_s - self._snapshots[-1].time_s > 0.99 * _SNAPSHOT_S:
            self._snapshots.append(self._latest)


def _from_time(
    start_s: float, samples: Iterator[TelemetrySample], end_s: float
) -> Iterator[TelemetrySample]:
    first_s = None
    for sample in samples:
        first_s = sample.time_s if first_s is None else first_s
        if sample.time_s - first_s > end_s:
            return
        yield replace(sample, time_s=start_s + sample.time_s - first_s)
