"""Inverse kinematics: where each actuator must be for a pose."""

from seatloop.profile.geometry import Rig
from seatloop.reference.cueing import Pose
from seatloop.rotations import from_angles, rotate


class Kinematics:
    def __init__(self, rig: Rig) -> None:
        self._legs = rig.legs

    def solve(self, pose: Pose) -> tuple[list[float], float]:
        """Each actuator from neutral, in degrees for cranks and otherwise millimetres.

        Also the strain: above 1, a crank is at or near dead centre and can't reach the pose.
        """
        positions = [0.0] * len(self._legs)
        return positions, self.place(pose, positions, 1.0)

    def place(self, pose: Pose, positions: list[float], unit: float) -> float:
        """The same, into `positions` and in multiples of `unit`. Returns the strain."""
        rotation, most_strain = from_angles(pose[3], pose[4], pose[5]), 0.0
        for index, leg in enumerate(self._legs):
            x, y, z = rotate(rotation, leg.joint_mm)
            position, strain = leg.position_for((x + pose[0], y + pose[1], z + pose[2]))
            positions[index] = position / unit
            if strain > most_strain:
                most_strain = strain
        return most_strain
