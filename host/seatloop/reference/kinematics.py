"""Inverse kinematics: where each actuator must be for a pose."""

from math import asin, atan2, cos, degrees, dist, hypot, sin

from seatloop import rotations
from seatloop.profile.geometry import CrankRig, Leg, Rig
from seatloop.reference.cueing import Pose
from seatloop.reference.motion import clamp

_DEAD_CENTRE = 0.96  # the sine of the nearest that a crank may come to being in line with its rod


class Kinematics:
    def __init__(self, rig: Rig) -> None:
        self._rig = rig
        self._legs = rig.legs
        self._neutral = [0.0] * len(self._legs)
        self._neutral, _ = self.solve((0, 0, 0, 0, 0, 0))

    def solve(self, pose: Pose) -> tuple[list[float], float]:
        """Each actuator from neutral, in degrees for cranks and otherwise millimetres.

        Also the strain: above 1, a crank is at or near dead centre and can't reach the pose.
        """
        rig = self._rig
        rotation = rotations.from_angles(pose[3], pose[4], pose[5])
        positions = []
        strain = 0.0
        for leg, neutral in zip(self._legs, self._neutral, strict=True):
            x, y, z = rotations.rotate(rotation, leg.joint_mm)
            joint = (x + pose[0], y + pose[1], z + pose[2])
            if isinstance(rig, CrankRig):
                position, nearness = _crank_deg(rig, leg, joint)
                strain = max(strain, nearness)
            else:
                position = joint[2] if rig.leg_kind == "post" else dist(joint, leg.base_mm)
            positions.append(position - neutral)
        return positions, strain


def _crank_deg(rig: CrankRig, leg: Leg, joint: tuple[float, ...]) -> tuple[float, float]:
    x, y, z = joint[0] - leg.base_mm[0], joint[1] - leg.base_mm[1], joint[2] - leg.base_mm[2]
    along = x * cos(leg.heading_rad) + y * sin(leg.heading_rad)
    wanted = (x * x + y * y + z * z + rig.crank_mm**2 - rig.rod_mm**2) / (2 * rig.crank_mm)
    sine = wanted / (hypot(z, along) or 1e-9)
    return degrees(asin(clamp(sine, _DEAD_CENTRE)) - atan2(along, z)), abs(sine) / _DEAD_CENTRE
