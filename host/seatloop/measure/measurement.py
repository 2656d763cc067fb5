"""One measurement, from an open board to a folder of results."""

from dataclasses import replace
from pathlib import Path
from typing import get_args

import tomlkit

from seatloop.board.client import Board
from seatloop.board.session import Progress, Session
from seatloop.errors import BoardError, ProfileError
from seatloop.lap.model import model_of
from seatloop.measure.analysis import analyse
from seatloop.measure.driving import Driver, WantsStop
from seatloop.measure.figures import Figure
from seatloop.measure.gains import gains_of
from seatloop.measure.mode import Mode
from seatloop.measure.summary import MeasuredActuator, MeasureSummary, StepTrace
from seatloop.measure.sweep import Point
from seatloop.profile import Profile
from seatloop.profile.actuators import MotorFigure
from seatloop.profile.loading import PROFILE_VERSION
from seatloop.run.folder import RESULT_FILES, write_summary
from seatloop.run.run import Run
from seatloop.run.summary import InputFacts
from seatloop.system.disk import write_file
from seatloop.ticks.states import Source

RUN_FOLDER = "run"
FILES = (*RESULT_FILES, "actuator.toml")
DURATION_S = 58
"""Roughly, for a progress bar."""


def mode_of(profile: Profile, number: int) -> Mode:
    """The motion for this actuator, counted from 1. Makes the checks that need no board."""
    if not 1 <= number <= profile.leg_count:
        raise ProfileError(
            f"--actuator is {number}, but the {profile.rig.name} rig has actuators 1 to "
            f"{profile.leg_count} that tilt it. Name one of those."
        )
    model_of(profile)
    if profile.imu.off_rig:
        raise ProfileError(
            "imu.off_rig is true, but measuring takes an IMU that moves with the rig. Fix it to "
            "the moving part, and set that to false."
        )
    return Mode(profile.rig, number - 1)


def measure_actuator(
    board: Board,
    profile: Profile,
    mode: Mode,
    folder: Path,
    progress: Progress,
    wants_stop: WantsStop,
) -> MeasureSummary:
    """It moves the rig. Returns the summary, which has no figures if the run failed."""
    (folder / RUN_FOLDER).mkdir(exist_ok=True)
    facts = InputFacts(f"actuator {mode.index + 1}", "steps and a sweep")
    session = Session(board, profile, Source.AXES, outputs=True)
    # The rig may be far from its profile, and the IMU any way up, so the probe is the only guard.
    run = Run(session, facts, folder / RUN_FOLDER, guards=False)
    driver = Driver(run, mode, progress, wants_stop)
    try:
        if not board.imu["name"]:
            raise BoardError(
                "No IMU answered, and it is what measures the rig. Check its wires with "
                "`seatloop doctor`."
            )
        observations = driver.drive()
    finally:
        driver.park()
        ran = run.close(is_scripted=True)
    if session.simulation:
        session.simulation.faults.require_effect()
    if not observations and not ran.failure:
        raise BoardError("The rig was parked before the measurement ended. Start again.")

    moved = [index + 1 for index, share in enumerate(mode.shares) if share]
    summary = MeasureSummary(
        failure=ran.failure,
        rig=ran.rig,
        board=ran.board,
        actuator=MeasuredActuator(mode.index + 1, moved, profile.actuators.kind, profile.rig.unit),
        faults=ran.faults,
        warnings=ran.warnings,
        profile=ran.profile,
    )
    if observations and not ran.failure:
        found = analyse(profile, mode, observations)
        summary = replace(
            summary,
            figures={name: Figure(**figure) for name, figure in found["figures"].items()},
            warnings=found["warnings"] + ran.warnings,
            response=[Point(**point) for point in found["response"]],
            steps=[StepTrace(**step) for step in found["steps"]],
            misfit_pct=found["misfit_pct"],
            plant=found["plant"],
        )
        write_file(folder / "actuator.toml", _actuator_toml(summary, profile).encode())
        gains = gains_of(board, profile, summary.plant, mode, folder, wants_stop)
        summary = replace(summary, gains=gains)
    write_summary(folder, summary.as_json())
    return summary


def _actuator_toml(summary: MeasureSummary, profile: Profile) -> str:
    actuator, speed = summary.actuator, summary.figures["top_speed"]
    notes = model_of(profile).comments(speed.status == "lower_bound")
    notes |= {"top_speed": speed.unit + notes.get("top_speed", ""), "dead_band": actuator.unit}
    plant = tomlkit.table()
    for name, value in summary.plant.items():
        item = tomlkit.item(value)
        plant.add(name, item.comment(notes[name]) if name in notes else item)
    if profile.actuators.closes_loop:
        plant.add("measured", tomlkit.item(get_args(MotorFigure)).comment("so [motor] gives way"))
    document = tomlkit.document()
    origin = f"A {actuator.kind} on the {summary.board.kind} board"
    document.add(tomlkit.comment(f"{origin}, fitted by `seatloop measure`."))
    document.add(tomlkit.comment("Use [plant] in a rig profile, or `seatloop size --actuator`."))
    document.update(version=PROFILE_VERSION, plant=plant)
    return tomlkit.dumps(document)
