"""A board, its pins and a rig: what actuators are fitted to."""

from collections.abc import Sequence
from math import atan, cos, radians, sin
from typing import NamedTuple

from seatloop.profile.chips import CHIPS, Chip
from seatloop.profile.extras import Belt, ExtrasSettings, SurgeSlide, TractionLoss
from seatloop.profile.geometry import Rig
from seatloop.profile.hardware import BoardSettings, PinSettings
from seatloop.profile.section import Section


class Limits(NamedTuple):
    """The limits that a group of actuators shares, in the rig's unit."""

    table: str
    members: range
    travel: float
    speed: float
    acceleration: float | None


class Installation(Section):
    board: BoardSettings
    pins: PinSettings
    rig: Rig
    extras: ExtrasSettings = ExtrasSettings()

    @property
    def chip(self) -> Chip:
        return CHIPS[self.board.chip]

    @property
    def leg_count(self) -> int:
        return len(self.rig.legs)

    @property
    def actuator_count(self) -> int:
        """The legs, and then the extra axes."""
        return self.leg_count + len(self.extras.fitted())

    @property
    def belts(self) -> list[int]:
        """The indexes of the actuators that pull belts."""
        extras = enumerate(self.extras.fitted().values(), self.leg_count)
        return [index for index, extra in extras if isinstance(extra, Belt)]

    @property
    def travels(self) -> list[float]:
        """Each actuator's travel, from neutral to either end."""
        extras = self.extras.fitted().values()
        return [self.rig.travel] * self.leg_count + [extra.travel for extra in extras]

    @property
    def limits(self) -> list[Limits]:
        """The first group carries the pose. Each extra axis is a group of its own."""
        rig = self.rig
        groups = [
            Limits("rig", members, rig.travel, speed, rig.acceleration_limit)
            for members, speed in rig.limited_groups
        ]
        for index, (name, extra) in enumerate(self.extras.fitted().items(), self.leg_count):
            figures = extra.travel, extra.speed_limit, extra.acceleration_limit
            groups.append(Limits(f"extras.{name}", range(index, index + 1), *figures))
        return groups

    @property
    def longest_stride(self) -> float:
        """The largest step per tick that any speed limit allows, where neutral to an end is 1."""
        extras = (e.speed_limit / e.travel for e in self.extras.fitted().values())
        return max([self.rig.speed_limit / self.rig.travel, *extras]) / self.board.rate_hz

    @property
    def button_ticks(self) -> int:
        """How long the button's contacts take to settle."""
        return self.ticks(0.04)

    def on_slides(self, pose: Sequence[float], positions: Sequence[float]) -> Sequence[float]:
        """The pose on the legs, as it is once the slides under them are at these positions.

        On a rig with cranks, a slide is taken to be worked by a crank like the legs'.
        """
        if not (self.extras.traction_loss or self.extras.surge_slide):
            return pose
        x, y, z, roll, pitch, yaw = pose
        for extra, at in zip(
            self.extras.fitted().values(), positions[self.leg_count :], strict=False
        ):
            slid_mm = self.rig.unit_mm * sin(radians(at)) if self.rig.leg_kind == "crank" else at
            if isinstance(extra, TractionLoss):
                turn, behind = -atan(slid_mm / extra.arm_mm), x - extra.pivot_ahead_mm
                x = extra.pivot_ahead_mm + behind * cos(turn) - y * sin(turn)
                y, yaw = behind * sin(turn) + y * cos(turn), yaw + turn
            elif isinstance(extra, SurgeSlide):
                x += slid_mm
        return x, y, z, roll, pitch, yaw

    def ticks(self, seconds: float) -> int:
        """A duration in whole ticks, and at least one."""
        return max(1, round(seconds * self.board.rate_hz))

    def stride(self, speed: float) -> float:
        """Convert a leg's speed in rig units per second to a normalised step per tick."""
        return speed / self.rig.travel / self.board.rate_hz
