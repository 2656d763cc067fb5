"""Plays a recording through a board, paced by the ticks that the board reports."""

from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import cast

from seatloop.board.client import Board
from seatloop.board.session import LEAD_S, Progress, Session, Step
from seatloop.errors import BoardError
from seatloop.inputs import Recording
from seatloop.inputs.imu.survey import Survey
from seatloop.inputs.timing import one_per_tick, part_of
from seatloop.profile import Profile
from seatloop.run.run import Run, imu_profile
from seatloop.run.summary import LIVE_IMU, InputFacts, RunSummary
from seatloop.samples import ImuSample, TelemetrySample
from seatloop.ticks.calibration import Calibration
from seatloop.ticks.states import Source
from seatloop_sim import SimulatedPort

_FOREVER_S = 1e6
_SURVEYED_SAMPLES = 60_000


def check_recording(
    board: Board,
    profile: Profile,
    recording: Recording,
    folder: Path,
    *,
    outputs: bool,
    start_s: float = 0,
    end_s: float,
    progress: Progress = lambda _: None,
) -> RunSummary:
    """Plays the recording up to `end_s`, which must come from `span_of`."""
    facts = InputFacts(recording.name, recording.format, recording.game)
    begin = partial(Session, board, outputs=outputs, start_s=start_s, homes_first=True)
    samples = part_of(recording.samples(), start_s, end_s)
    # A board in real time won't wait while the start is skipped.
    samples = chain(list(islice(samples, 1)), samples)
    motion = cast(Iterator[ImuSample], samples)
    feed: Step | None = None
    if recording.kind == "telemetry":
        # The rig stands still first, for long enough that the gyroscope's offset is learnt.
        lead_in_s = profile.imu.rest_s + 0.05
        session = begin(profile, Source.TELEMETRY, lead_in_s=lead_in_s, games=recording.profiles)
        run = Run(session, facts, folder)
        telemetry = cast(Iterator[TelemetrySample], samples)
        feed = partial(session.send_on_time, telemetry, partial(_send, session), progress)
    elif isinstance(board.port, SimulatedPort):  # the simulated IMU follows the recording
        first = next(motion)
        board.port.play_imu(iter([first]), _FOREVER_S)
        session = begin(imu_profile(profile), Source.IMU, calibration=Calibration())
        run = Run(session, facts, folder)
        feed = partial(_move_the_chip, board.port, session, chain([first], motion))
    else:  # a real board is sent the recording as raw IMU counts
        session = begin(
            imu_profile(profile), Source.INJECTED_IMU, calibration=Calibration(), lead_in_s=LEAD_S
        )
        run = Run(session, facts, folder)
        ticks = one_per_tick(map(session.note_sample, motion), start_s, 1 / profile.board.rate_hz)
        feed = partial(session.send_on_time, ticks, session.send_imu, progress)
    return _see_through(run, feed, end_s, progress, recording.warnings)


def check_live_imu(
    board: Board,
    profile: Profile,
    folder: Path,
    seconds: float,
    *,
    outputs: bool,
    progress: Progress,
) -> RunSummary:
    session = Session(board, profile, Source.IMU, outputs=outputs, homes_first=True)
    run = Run(session, LIVE_IMU, folder)
    inertial = run.comparison.reference.inertial
    latest: deque[ImuSample] = deque(maxlen=_SURVEYED_SAMPLES)

    def record(_: object) -> None:
        force, rates = inertial.measured
        latest.append(
            ImuSample(time_s=session.time_s, specific_force_mps2=force, rates_radps=rates)
        )
        session.note_sample(latest[-1])

    session.watchers.append(record)
    return _see_through(run, None, seconds, progress, _doubts_of_the_hand(profile, latest))


def _doubts_of_the_hand(profile: Profile, samples: Iterable[ImuSample]) -> Iterator[str]:
    """It looks at the samples only once it is read, at the end of the run."""
    if profile.imu.carried_by != "car" and Survey(samples).driven_s:
        yield (
            "The IMU was pushed as only a car pushes it, so its G read low. Set imu.carried_by = "
            '"car", or replay this run.mcap with --set imu.carried_by=car.'
        )


def _send(session: Session, sample: TelemetrySample, due_tick: int) -> bool:
    while not session.take_up(sample.game):
        session.pump()
    return session.send_telemetry(sample, due_tick)


def _move_the_chip(port: SimulatedPort, session: Session, motion: Iterator[ImuSample]) -> None:
    port.play_imu(map(session.note_sample, motion), session.plant_zero_s)


def _see_through(
    run: Run, feed: Step | None, end_s: float, progress: Progress, warnings: Iterable[str]
) -> RunSummary:
    session = run.session
    try:
        session.arm(due_tick=max(session.zero_tick, session.profile.ticks(0.02)))
        session.home()
        if feed:
            feed()
        session.end_input(end_s, progress)
    except BoardError as error:
        session.lose_board(error)
    except BaseException:
        run.close()
        raise
    run.warnings += warnings
    summary = run.close()
    if session.simulation:
        session.simulation.faults.require_effect()
    return summary
