"""The load on each leg, quickly enough to search with. docs/sizing.md gives its error.

The rigid-body mechanics are taken about the neutral pose, in terms of each leg's *lift*: how far it
has moved its end of the rod. Only a crank's lift differs from its position, and that stays exact.
Loads are in N, or for a crank in N m. Lifts and positions are in the rig's unit.
"""

from functools import lru_cache
from math import atan2, cos, radians, sin

import numpy as np

from seatloop.profile import Profile
from seatloop.profile.geometry import Rig
from seatloop.profile.linkage import Crank, Leg
from seatloop.rig.mechanics import MARGIN, ROW_HZ, Mechanics, acceleration_of, inner
from seatloop.rig.payload import Payload, payload_of
from seatloop.system.envelope import Array

_NUDGE = 1e-3


class Loads:
    def __init__(self, rig: Rig, payload: Payload) -> None:
        legs = rig.legs
        self.radians = radians(rig.leg_kind == "crank")
        """For each unit of position. 0 for a leg with no crank."""
        self.leans_rad = np.array([_lean_rad(leg) for leg in legs])
        # Stand still, then stand with each leg nudged, then accelerate each from rest.
        nudges, times_s = np.eye(len(legs))[:, None], np.arange(-MARGIN, MARGIN + 1) / ROW_HZ
        nudged = _NUDGE * nudges * np.ones_like(times_s)[:, None]
        probes = np.concatenate([0 * nudged[:1], nudged, nudges * times_s[:, None] ** 2 / 2])
        mechanics, positions = Mechanics(rig, payload), np.concatenate(probes)
        poses = mechanics.poses_at(positions)
        loads = mechanics.loads(poses, positions)[:: len(times_s)] / self.levers(probes[:, MARGIN])
        self.static: Array = loads[0]
        self.stiffness: Array = (loads[1 : 1 + len(legs)] - self.static) / _NUDGE
        """A row for each leg that lifts. It is negative for a seat that would topple."""
        self.inertia: Array = loads[1 + len(legs) :] - self.static
        self.poses: Array = poses[:: len(times_s)][1 : 1 + len(legs)] / _NUDGE
        """The change of pose for a lift of each leg."""

    def lifts(self, positions: Array) -> Array:
        if not self.radians:
            return positions
        sines = np.sin(self.radians * positions + self.leans_rad) - np.sin(self.leans_rad)
        return np.asarray(sines / (self.radians * np.cos(self.leans_rad)))

    def levers(self, positions: Array) -> Array | float:
        """The lift for each unit of position."""
        if not self.radians:
            return 1.0
        return np.asarray(
            np.cos(self.radians * positions + self.leans_rad) / np.cos(self.leans_rad)
        )

    def along(self, positions: Array) -> Array:
        """The loads of this motion, positive when they lift."""
        lifts = self.lifts(positions)
        loads = self.static + inner(lifts) @ self.stiffness + acceleration_of(lifts) @ self.inertia
        return loads * self.levers(inner(positions))


def loads_of(profile: Profile) -> Loads:
    return _kept(profile.rig, payload_of(profile))


_kept = lru_cache(maxsize=8)(Loads)


def _lean_rad(leg: Leg) -> float:
    """How far a crank is from square to its rod, at the neutral pose."""
    if not isinstance(leg, Crank):
        return 0.0
    x, y, z = np.subtract(leg.joint_mm, leg.tip_mm(leg.neutral))
    return radians(leg.neutral) + atan2(x * cos(leg.heading_rad) + y * sin(leg.heading_rad), z)
