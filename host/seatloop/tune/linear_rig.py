"""A rig and its actuators, linearised about neutral so that a lap takes milliseconds."""

import numpy as np
from numpy.typing import NDArray

from seatloop.judge.cue.judge import FELT_HZ
from seatloop.lap.actuator import Follower
from seatloop.lap.advice import for_a_race
from seatloop.profile import Profile
from seatloop.reference.kinematics import Kinematics
from seatloop.rig.drivetrain import DcDrivetrain, Drivetrain, drivetrain_of
from seatloop.rig.mechanics import MARGIN, ROW_HZ, Mechanics
from seatloop.rig.payload import payload_of
from seatloop.samples import GRAVITY_MPS2
from seatloop.system.envelope import Array

Spectra = NDArray[np.complex128]

_PROBES = np.diag([0.1, 0.1, 0.1, 0.001, 0.001, 0.001])  # small poses, in millimetres and radians
_STEP_TRAVEL = 0.1
_STEP_S = 2
_SPAN = MARGIN * FELT_HZ // ROW_HZ  # of a derivative, as `size` takes it
_RARELY = 0.005  # the fraction of rows that may hit the board's limits
_STRENGTH_USED = 0.9


class LinearRig:
    """Poses have a row for each axis and a column for each instant, at FELT_HZ."""

    def __init__(self, profile: Profile, max_load: float | None, length: int) -> None:
        """The profile's board must run at ROW_HZ."""
        self._rig, self._max_load, self._train = profile.rig, max_load, drivetrain_of(profile)
        self._kinematics = Kinematics(profile.rig)
        self._mechanics = Mechanics(profile.rig, payload_of(profile))
        probes = _PROBES * np.isin(range(6), profile.rig.free_axes)
        sizes = _PROBES.diagonal()
        self._legs = self._positions(probes).T / sizes
        self._static = self._mechanics.static_loads()[:, None]
        times_s = np.arange(-MARGIN, MARGIN + 1) / ROW_HZ
        self._stiffness = self._added_loads(probes, np.ones_like(times_s)) / sizes
        self._inertia = self._added_loads(probes, times_s**2 / 2) / sizes
        self._s = 2j * np.pi * np.fft.rfftfreq(length, 1 / FELT_HZ)
        self._follows = _response_of(profile, length)

    def at_head(self, poses: Spectra) -> Spectra:
        """The forces and rates at the head that result from these commanded poses."""
        poses = poses * self._follows
        swing_mm = np.cross(poses[3:], self._rig.head_offset_mm, axis=0)
        forces = self._s**2 * (poses[:3] + swing_mm) / 1000
        forces[0] -= GRAVITY_MPS2 * poses[4]
        forces[1] += GRAVITY_MPS2 * poses[3]
        return np.concatenate([forces, self._s * poses[3:]])

    def excess(self, poses: Array) -> float:
        """The total fraction by which these poses exceed the rig's travel, speed and strength."""
        rig, positions = self._rig, self._legs @ poses
        reach = np.abs(positions).max(axis=0) / rig.travel
        if rig.leg_kind == "crank":  # the pose is linear in the sine of the crank's angle
            positions = np.degrees(np.arcsin(np.radians(positions).clip(-0.95, 0.95)))
            reach *= np.radians(rig.travel) / np.sin(np.radians(rig.travel))
        speeds = _rate_of(positions)
        haste = np.abs(speeds).max(axis=0) / rig.speed_limit
        usages = [np.quantile(np.maximum(reach, haste), 1 - _RARELY)]
        if self._train or self._max_load:
            loads = self._static + self._stiffness @ poses + self._inertia @ _second_rate_of(poses)
            if self._train:
                torques_nm = self._train.torques_nm(loads, _second_rate_of(positions))
                strains = _strains(self._train, torques_nm, speeds)
            else:
                strains = [np.abs(loads).max() / self._max_load]
            usages += [strain / _STRENGTH_USED for strain in strains]
        return float(sum(max(0.0, usage - 1) for usage in usages))

    def _positions(self, poses: Array) -> Array:
        return np.array([self._kinematics.solve(tuple(pose))[0] for pose in poses])

    def _added_loads(self, probes: Array, course: Array) -> Array:
        courses = (np.outer(course, probe) for probe in probes)
        loads = [self._mechanics.loads(poses, self._positions(poses))[0] for poses in courses]
        return np.asarray(np.transpose(loads) - self._static)


def _response_of(profile: Profile, length: int) -> Spectra:
    """The actuator model's frequency response, from its response to a small step."""
    follower, step = Follower(profile), _STEP_TRAVEL * profile.rig.travel
    answer = [follower.step([step] * profile.leg_count)[0] for _ in range(_STEP_S * ROW_HZ)]
    impulse = np.diff(answer, prepend=0) / step
    return np.fft.rfft(impulse, length * ROW_HZ // FELT_HZ)[: length // 2 + 1]


def _strains(train: Drivetrain, torques_nm: Array, speeds: Array) -> list[float]:
    """The fraction used of the torque-speed line, and of the thermal rating if there is one."""
    strains = [train.usage(torques_nm, speeds).max()]
    if isinstance(train, DcDrivetrain):
        heating, rated = train.currents_a(torques_nm, speeds), train.motor.rated_current_a
    else:
        heating, rated = torques_nm, getattr(train.motor, "rated_torque_nm", None)
    if rated:
        strains.append(np.sqrt(np.mean(heating**2, axis=1)).max() / for_a_race(rated, train))
    return strains


def _rate_of(rows: Array) -> Array:
    return (rows - np.roll(rows, 1, axis=1)) * FELT_HZ


def _second_rate_of(rows: Array) -> Array:
    neighbours = np.roll(rows, _SPAN, axis=1) + np.roll(rows, -_SPAN, axis=1)
    return (neighbours - 2 * rows) * (FELT_HZ / _SPAN) ** 2
