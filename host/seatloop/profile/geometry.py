"""The shapes of rig that a profile can describe, each reduced to a list of legs.

An actuator's "unit" is a degree for a crank and a millimetre for anything else.
"""

from itertools import accumulate
from math import cos, dist, radians, sin, sqrt
from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from seatloop.profile.cueing import CUES
from seatloop.profile.linkage import Crank, Leg, Post
from seatloop.profile.section import Section
from seatloop.samples import Vector

Six = tuple[float, float, float, float, float, float]


class Group(Section):
    """A run of consecutive actuators that is limited separately from the others."""

    count: int = Field(ge=1, le=6)
    speed_limit: float | None = Field(default=None, gt=0)
    """In actuator units per second. It must not exceed the rig's speed limit."""


class _Rig(Section):
    leg_kind: ClassVar[Literal["post", "linear", "crank"]]
    free_axes: ClassVar[tuple[int, ...]] = (0, 1, 2, 3, 4, 5)
    """Indexes into surge, sway, heave, roll, pitch and yaw."""

    name: str
    max_rate_hz: Literal[250, 500, 1000] = 1000
    """Caps the board's rate, for a rig whose tick is long."""
    default_board: str = "pico"
    """The shipped board that is taken when none is named."""
    recovery_s: float = Field(default=2.0, ge=0.5, le=20)
    carries_a_model: bool = False
    """Whether a payload that isn't given is a model's, however large the rig."""
    imu_mm: Vector = (0.0, 0.0, 0.0)
    groups: tuple[Group, ...] = ()
    acceleration_limit: float | None = Field(default=None, gt=0)
    """In actuator units per second squared."""

    @property
    def legs(self) -> list[Leg]:
        raise NotImplementedError

    @property
    def unit(self) -> str:
        return "deg" if self.leg_kind == "crank" else "mm"

    @property
    def speed_limit(self) -> float:
        raise NotImplementedError

    @property
    def center_mm(self) -> Vector:
        """The centre of rotation, from the profile's origin."""
        return (0.0, 0.0, 0.0)

    @property
    def limited_groups(self) -> list[tuple[range, float]]:
        """Each group's actuators and speed limit. The first group carries the pose."""
        groups = self.groups or (Group(count=len(self.legs)),)
        ends = accumulate(group.count for group in groups)
        return [
            (range(end - group.count, end), group.speed_limit or self.speed_limit)
            for group, end in zip(groups, ends, strict=True)
        ]

    @property
    def cues(self) -> tuple[str, ...]:
        return (*(CUES[axis] for axis in self.free_axes), "roll_tilt", "pitch_tilt")


class CrankRig(_Rig):
    leg_kind = "crank"

    crank_mm: float = Field(gt=0)
    rod_mm: float = Field(gt=0)
    travel_deg: float = Field(ge=10, le=70)
    speed_limit_dps: float = Field(gt=0)

    @property
    def unit_mm(self) -> float:
        return self.crank_mm

    @property
    def travel(self) -> float:
        """From neutral to either end, in the actuator's unit."""
        return self.travel_deg

    @property
    def speed_limit(self) -> float:
        return self.speed_limit_dps

    def _crank(self, leg: Leg) -> Crank:
        ends = leg.joint_mm, leg.base_mm, leg.heading_rad
        return Crank(*ends, crank_mm=self.crank_mm, rod_mm=self.rod_mm)


class StrokeRig(_Rig):
    stroke_mm: float = Field(gt=0)
    speed_limit_mmps: float = Field(gt=0)

    @property
    def unit_mm(self) -> float:
        return self.stroke_mm / 2

    @property
    def travel(self) -> float:
        return self.stroke_mm / 2

    @property
    def speed_limit(self) -> float:
        return self.speed_limit_mmps


class SeatMover(CrankRig):
    """Measured from the universal joint, on the left side. The right mirrors it."""

    free_axes = (3, 4)

    geometry: Literal["seat-mover"]
    joint_mm: Vector
    shaft_mm: Vector
    crank_heading_deg: float = 0

    @property
    def legs(self) -> list[Leg]:
        legs = [
            Leg(
                (self.joint_mm[0], side * self.joint_mm[1], self.joint_mm[2]),
                (self.shaft_mm[0], side * self.shaft_mm[1], self.shaft_mm[2]),
                side * radians(self.crank_heading_deg),
            )
            for side in (1, -1)
        ]
        return list(map(self._crank, legs))


class Posts(StrokeRig):
    leg_kind = "post"
    free_axes = (2, 3, 4)

    geometry: Literal["posts"]
    posts_mm: tuple[tuple[float, float], ...] = Field(min_length=3, max_length=4)
    pivot_mm: tuple[float, float] = (0.0, 0.0)
    """The point of the frame that it rotates about."""

    @property
    def center_mm(self) -> Vector:
        return (*self.pivot_mm, 0.0)

    @property
    def legs(self) -> list[Leg]:
        corners = [(x - self.pivot_mm[0], y - self.pivot_mm[1]) for x, y in self.posts_mm]
        return [Post((x, y, 0.0), (x, y, -self.stroke_mm)) for x, y in corners]


class _Hexapod(_Rig):
    base_radius_mm: float = Field(gt=0)
    platform_radius_mm: float = Field(gt=0)
    base_bearings_deg: Six
    platform_bearings_deg: Six
    pivot_mm: Vector = (0.0, 0.0, 0.0)
    """The centre of rotation, from the middle of the platform's joints."""

    @property
    def center_mm(self) -> Vector:
        return self.pivot_mm

    def _legs(self, height_mm: float, headings_deg: Six) -> list[Leg]:
        return [
            Leg(
                self._on_circle(self.platform_radius_mm, platform_deg, 0),
                self._on_circle(self.base_radius_mm, base_deg, -height_mm),
                radians(heading_deg),
            )
            for platform_deg, base_deg, heading_deg in zip(
                self.platform_bearings_deg, self.base_bearings_deg, headings_deg, strict=True
            )
        ]

    def _on_circle(self, radius_mm: float, bearing_deg: float, z_mm: float) -> Vector:
        x, y, z = self.pivot_mm
        bearing = radians(bearing_deg)
        return (radius_mm * cos(bearing) - x, radius_mm * sin(bearing) - y, z_mm - z)


class CrankStewart(CrankRig, _Hexapod):
    geometry: Literal["stewart"]
    crank_headings_deg: Six
    height_mm: float | None = Field(default=None, gt=0)
    """Defaults to the height at which the first crank is level."""

    @model_validator(mode="after")
    def _rod_spans_the_gap(self) -> Self:
        if self._gap_mm() >= self.rod_mm:
            raise ValueError(
                f"the rig can't reach its neutral pose: rod_mm is {self.rod_mm:g}, but a crank's "
                f"tip is {self._gap_mm():.1f} mm from its joint seen from above; use a longer rod"
            )
        return self

    @property
    def legs(self) -> list[Leg]:
        height_mm = self.height_mm or sqrt(self.rod_mm**2 - self._gap_mm() ** 2)
        return list(map(self._crank, self._legs(height_mm, self.crank_headings_deg)))

    def _gap_mm(self) -> float:
        crank = self._crank(self._legs(0, self.crank_headings_deg)[0])
        return dist(crank.tip_mm(0)[:2], crank.joint_mm[:2])


class LinearStewart(StrokeRig, _Hexapod):
    leg_kind = "linear"

    geometry: Literal["stewart-linear"]
    height_mm: float = Field(gt=0)

    @property
    def legs(self) -> list[Leg]:
        return self._legs(self.height_mm, (0, 0, 0, 0, 0, 0))


Rig = Annotated[SeatMover | Posts | CrankStewart | LinearStewart, Field(discriminator="geometry")]
