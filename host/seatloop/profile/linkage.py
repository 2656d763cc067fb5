"""A leg: how one actuator is joined to the platform.

Points are in millimetres from the centre of rotation. A position is from neutral, in the actuator's
unit: a degree for a crank and a millimetre for anything else.
"""

from dataclasses import dataclass
from functools import cached_property
from math import asin, atan2, cos, degrees, dist, hypot, radians, sin

from seatloop.samples import Vector

_DEAD_CENTRE = 0.96  # the sine of the angle at which a crank counts as at dead centre


@dataclass(frozen=True)
class Leg:
    """A linear actuator, from its base to its joint at the neutral pose."""

    joint_mm: Vector
    base_mm: Vector
    heading_rad: float = 0.0
    """Where a crank points when it is level."""

    @cached_property
    def neutral(self) -> float:
        """The leg's length, or a crank's angle from level, at the neutral pose."""
        return self._reach(self.joint_mm)[0]

    def position_for(self, joint_mm: Vector) -> tuple[float, float]:
        """The position that reaches this joint, and the strain: above 1, near dead centre."""
        reach, strain = self._reach(joint_mm)
        return reach - self.neutral, strain

    def misfit_mm(self, joint_mm: Vector, position: float) -> float:
        """How far the leg, at this position, is from meeting the joint."""
        return self._reach(joint_mm)[0] - self.neutral - position

    def _reach(self, joint_mm: Vector) -> tuple[float, float]:
        return dist(joint_mm, self.base_mm), 0.0


@dataclass(frozen=True)
class Post(Leg):
    """A vertical actuator, which stays upright while its foot slides."""

    def _reach(self, joint_mm: Vector) -> tuple[float, float]:
        return joint_mm[2] - self.base_mm[2], 0.0


@dataclass(frozen=True, kw_only=True)
class Crank(Leg):
    """A crank on a horizontal shaft at the base, with a rod to the joint."""

    crank_mm: float
    rod_mm: float

    @cached_property
    def _heading(self) -> tuple[float, float]:
        return cos(self.heading_rad), sin(self.heading_rad)

    def tip_mm(self, angle_deg: float) -> Vector:
        (x, y, z), (forward, left), angle = self.base_mm, self._heading, radians(angle_deg)
        level_mm = self.crank_mm * cos(angle)
        return x + level_mm * forward, y + level_mm * left, z + self.crank_mm * sin(angle)

    def misfit_mm(self, joint_mm: Vector, position: float) -> float:
        return dist(joint_mm, self.tip_mm(self.neutral + position)) - self.rod_mm

    def _reach(self, joint_mm: Vector) -> tuple[float, float]:
        base, (forward, left) = self.base_mm, self._heading
        crank_mm, rod_mm = self.crank_mm, self.rod_mm
        x, y, z = joint_mm[0] - base[0], joint_mm[1] - base[1], joint_mm[2] - base[2]
        along = x * forward + y * left
        wanted = (x * x + y * y + z * z + crank_mm * crank_mm - rod_mm * rod_mm) / (2 * crank_mm)
        sine = wanted / (hypot(z, along) or 1e-9)
        strain = abs(sine) / _DEAD_CENTRE
        return degrees(asin(sine / strain if strain > 1 else sine) - atan2(along, z)), strain
