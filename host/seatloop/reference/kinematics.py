"""Inverse kinematics: where each actuator must be for a pose."""

from seatloop import rotations
from seatloop.profile.geometry import Rig
from seatloop.reference.cueing import Pose


class Kinematics:
    def __init__(self, rig: Rig) -> None:
        self._legs = rig.legs
        self._joints_mm = [leg.joint_mm for leg in self._legs]

    def solve(self, pose: Pose) -> tuple[list[float], float]:
        """Each actuator from neutral, in degrees for cranks and otherwise millimetres.

        Also the strain: above 1, a crank is at or near dead centre and can't reach the pose.
        """
        rotation = rotations.from_angles(pose[3], pose[4], pose[5])
        joints_mm = rotations.placed(rotation, pose, self._joints_mm)
        positions, most_strain = [], 0.0
        for index, leg in enumerate(self._legs):
            position, strain = leg.position_for(joints_mm[index])
            positions.append(position)
            if strain > most_strain:
                most_strain = strain
        return positions, most_strain
