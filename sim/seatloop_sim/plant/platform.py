"""The moving part of a rig: where its actuators put it, and what an IMU on it feels."""

from collections.abc import Sequence
from math import cos, sin
from operator import mul

import numpy as np

from seatloop import rotations
from seatloop.profile import Installation
from seatloop.samples import GRAVITY_MPS2, Vector
from seatloop_sim.plant.pins import STEP_S

_MPS2_PER_MM = 0.001 / STEP_S**2


class Platform:
    """Forward kinematics by one Newton step a millisecond, on the neutral pose's Jacobian."""

    def __init__(self, installation: Installation) -> None:
        rig, self._on_slides = installation.rig, installation.on_slides
        self._on_legs = [0.0] * 6
        self.pose: Sequence[float] = self._on_legs
        """Surge, sway and heave in millimetres; roll, pitch and yaw in radians."""
        self._legs = rig.legs
        self._misfit_mm = type(self._legs[0]).misfit_mm
        self._points_mm = [*(leg.joint_mm for leg in self._legs), rig.imu_mm]
        self._placed_mm, self._imu_mm = self._points_mm, (rig.imu_mm, rig.imu_mm)

        at_rest = [0.0] * len(self._legs)
        columns = []
        for axis in rig.free_axes:
            nudged = [1e-6 if index == axis else 0.0 for index in range(6)]
            joints_mm = rotations.placed(
                rotations.from_angles(*nudged[3:]), nudged, self._points_mm
            )
            columns.append(np.array(self._misfits(joints_mm, at_rest)) / 1e-6)
        inverse = np.linalg.pinv(np.array(columns).T).tolist()
        self._corrections = list(zip(rig.free_axes, inverse, strict=True))

    def step(self, positions: Sequence[float]) -> tuple[float, ...]:
        """Follow the actuators. Returns the IMU's specific force and rates."""
        pose, (_, _, _, roll, pitch, yaw) = self._on_legs, self.pose
        misfits = self._misfits(self._placed_mm, positions)
        for axis, row in self._corrections:
            pose[axis] -= sum(map(mul, row, misfits))
        attitude = rotations.from_angles(pose[3], pose[4], pose[5])
        self._placed_mm = rotations.placed(attitude, pose, self._points_mm)
        now, self.pose = self._placed_mm[-1], self._on_slides(pose, positions)
        if self.pose is not pose:
            pose = list(self.pose)
            attitude = rotations.from_angles(pose[3], pose[4], pose[5])
            (now,) = rotations.placed(attitude, pose, self._points_mm[-1:])

        (before, last), scale = self._imu_mm, _MPS2_PER_MM
        self._imu_mm = (last, now)
        x = (now[0] - 2 * last[0] + before[0]) * scale
        y = (now[1] - 2 * last[1] + before[1]) * scale
        z = (now[2] - 2 * last[2] + before[2]) * scale + GRAVITY_MPS2
        pitch_rate, yaw_rate = (pose[4] - pitch) / STEP_S, (pose[5] - yaw) / STEP_S
        (a, b, c), (d, e, f), (up_x, up_y, up_z) = attitude
        return (
            a * x + d * y + up_x * z,
            b * x + e * y + up_y * z,
            c * x + f * y + up_z * z,
            (pose[3] - roll) / STEP_S + yaw_rate * up_x,
            pitch_rate * cos(roll) + yaw_rate * up_y,
            yaw_rate * up_z - pitch_rate * sin(roll),
        )

    def _misfits(self, joints_mm: Sequence[Vector], positions: Sequence[float]) -> list[float]:
        """Each leg's distance from meeting its joint, in millimetres."""
        return list(map(self._misfit_mm, self._legs, joints_mm, positions))
