"""Laps on the host's model: made-up ones, and motions that no cueing would give."""

from dataclasses import replace

import numpy as np

from seatloop.inputs import Recording
from seatloop.judge.cue.judge import CueJudge
from seatloop.judge.cue.rows import Rows
from seatloop.lap.candidate import without_motor
from seatloop.lap.compiling import frozen
from seatloop.lap.model import model_of
from seatloop.lap.player import Motion, Player, follow
from seatloop.lap.tape import Lap
from seatloop.profile import load_profile
from seatloop.reference.kinematics import Kinematics
from seatloop.rig.mechanics import MARGIN, ROW_HZ, Mechanics
from seatloop.rig.payload import payload_of
from seatloop.run.choices import Choices, open_input
from seatloop.size.study import Study
from support.checks import bends


def lap_of(samples):
    samples = list(samples)
    recording = Recording("made-up", "test", "telemetry", None, lambda: iter(samples), [])
    return Lap(recording, 0, samples[-1].time_s)


def motor(rpm, torque_nm, stall_a, rated_a=None):
    """The settings of a geared 24 V motor."""
    figures = {"voltage_v": 24, "no_load_rpm": rpm, "no_load_current_a": stall_a / 25}
    figures |= {"stall_torque_nm": torque_nm, "stall_current_a": stall_a, "thermal_time_s": 900}
    figures |= {"rated_current_a": rated_a or "none", "gear_ratio": 40, "rotor_inertia_kgm2": 1e-4}
    return tuple(f"motor.{key}={value}" for key, value in figures.items())


def bumpy(seconds):
    """Gentle bends, with one wheel on a rough surface."""
    return [
        replace(sample, forward_speed_mps=20, suspension_m=(0.02 * np.sin(0.7 * number), 0, 0, 0))
        for number, sample in enumerate(bends(seconds))
    ]


def manoeuvre(name=None):
    choices = Choices(None, None, None, (), None, True, None, ())
    return open_input(choices, f"car:{name}" if name else "car")[0].samples()


def played(profile, lap):
    """The verdict on the cue."""
    player, judge = Player(profile), CueJudge(profile, "model")
    for motion in filter(None, map(player.play, lap.tapes(profile))):
        judge.add(motion.rows)
    return judge.verdict()


def study_of(rig, pose_at, seconds, *overrides, max_load=None, **payload):
    """The board commands these poses, with no limit. The rig's own motor is left out."""
    carried = [f"payload.{key}={np.array(value).tolist()}" for key, value in payload.items()]
    profile = load_profile(rig=rig, overrides=("board.rate_hz=250", *overrides, *carried))
    if not any(each.startswith("motor.") for each in overrides):
        profile = without_motor(profile)
    times_s = np.arange(-2 * MARGIN, seconds * ROW_HZ // 2 * 2 + 2 * MARGIN) / ROW_HZ
    poses = np.array([pose_at(max(0, time_s)) for time_s in times_s], float)
    kinematics = Kinematics(profile.rig)
    wanted = np.array([kinematics.solve(pose)[0] for pose in poses])
    legs = follow(frozen(model_of(profile)), wanted, 4)
    seat = Mechanics(profile.rig, payload_of(profile)).poses_at(legs.positions)
    none = 0 * times_s
    rows = Rows(times_s, none, none, 0 * poses, none, poses, poses, seat)
    study = Study(profile, max_load)
    study.add(Motion(rows, none, 0 * poses[:, :3], poses, wanted, wanted, legs))
    return study
