"""The dimensions of a rig that a design may change, and all that must change with them."""

from collections.abc import Mapping
from math import cos, dist, radians, sin, sqrt
from typing import Any, NamedTuple

import numpy as np

from seatloop.errors import ProfileError
from seatloop.lap.candidate import within_top_speed
from seatloop.lap.model import model_of
from seatloop.lap.space import Space, changed
from seatloop.profile import Profile
from seatloop.profile.geometry import CrankRig, CrankStewart, LinearStewart, Posts, SeatMover
from seatloop.profile.loading import validated
from seatloop.rig.payload import payload_of
from seatloop.system.envelope import Array

Ranges = Mapping[str, tuple[float, float]]

_SHORTER, _LONGER = 0.7, 1.4
_SHORTEST_CRANK = 0.25
_LEAST_ROD_CRANKS = 3  # a shorter rod swings too far for its joints
_SHIFT_SHARE = 0.1  # of the head's height


class Dimension(NamedTuple):
    label: str
    own: float
    least: float
    most: float


def dimensions_of(profile: Profile, ranges: Ranges) -> dict[str, Dimension]:
    """With `ranges` in place of the defaults."""
    rig, payload, found = profile.rig, payload_of(profile), {}

    def length(label: str, own_mm: float) -> Dimension:
        return Dimension(
            label, own_mm, *sorted((round(_SHORTER * own_mm), round(_LONGER * own_mm)))
        )

    if isinstance(rig, CrankRig):
        longest_mm = max(rig.crank_mm, min(_LONGER * rig.crank_mm, rig.rod_mm / _LEAST_ROD_CRANKS))
        shortest_mm = round(_SHORTEST_CRANK * rig.crank_mm)
        found["crank_mm"] = Dimension("Crank", rig.crank_mm, shortest_mm, round(longest_mm))
    if isinstance(rig, SeatMover):
        found["rods_x_mm"] = length("Rods, ahead of the pivot", rig.joint_mm[0])
        found["rods_apart_mm"] = length("Rods, apart", 2 * rig.joint_mm[1])
    elif isinstance(rig, Posts):
        xs, ys = zip(*rig.posts_mm, strict=True)
        found["posts_length_mm"] = length("Posts, front to back", max(xs) - min(xs))
        found["posts_width_mm"] = length("Posts, side to side", max(ys) - min(ys))
    else:
        found["base_radius_mm"] = length("Base ring's radius", rig.base_radius_mm)
        found["platform_radius_mm"] = length("Platform ring's radius", rig.platform_radius_mm)
    ahead_mm, shift_mm = payload.center_mm[0], round(_SHIFT_SHARE * payload.head_mm[2])
    if profile.motor:  # or nothing would tell one balance from another
        label = "Payload, ahead of the pivot" if isinstance(rig, SeatMover) else "Payload, forward"
        found["payload_x_mm"] = Dimension(label, ahead_mm, ahead_mm - shift_mm, ahead_mm + shift_mm)
        ratio = profile.motor.reduction  # gears are added only on request
        found["reduction"] = Dimension(
            "Reduction", ratio, *((ratio / 2, 2 * ratio) if ratio != 1 else (1, 1))
        )
    for name, (least, most) in ranges.items():
        if name not in found:
            raise ProfileError(f"This rig has no {name} for --range. It has {', '.join(found)}.")
        found[name] = found[name]._replace(least=least, most=most)
    return found


def built(profile: Profile, values: Mapping[str, float]) -> Profile:
    """A copy with these dimensions. Rods, linear legs and the neutral angles stay as they are."""
    rig, payload = profile.rig, payload_of(profile)
    changes: dict[str, Any] = {f"rig.{key}": at for key, at in values.items() if hasattr(rig, key)}
    if isinstance(rig, SeatMover):
        joint_mm = (values["rods_x_mm"], values["rods_apart_mm"] / 2, rig.joint_mm[2])
        heading, angle = radians(rig.crank_heading_deg), radians(rig.legs[0].neutral)
        crank = (cos(angle) * cos(heading), cos(angle) * sin(heading), sin(angle))
        longer_mm = values["crank_mm"] - rig.crank_mm
        places = zip(rig.shaft_mm, joint_mm, rig.joint_mm, crank, strict=True)
        shaft_mm = tuple(round(at + new - old - longer_mm * way, 1) for at, new, old, way in places)
        changes |= {"rig.joint_mm": joint_mm, "rig.shaft_mm": shaft_mm}
    elif isinstance(rig, Posts):
        sides = zip(zip(*rig.posts_mm, strict=True), ("length", "width"), strict=True)
        x, y = (values[f"posts_{side}_mm"] / (max(at) - min(at)) for at, side in sides)
        changes["rig.posts_mm"] = tuple((round(x * a, 1), round(y * b, 1)) for a, b in rig.posts_mm)
    elif isinstance(rig, CrankStewart):
        changes["rig.height_mm"] = None
    elif isinstance(rig, LinearStewart):
        leg = changed(profile, changes).rig.legs[0]
        across_mm = dist(leg.joint_mm[:2], leg.base_mm[:2])
        changes["rig.height_mm"] = round(sqrt(max(0, rig.legs[0].neutral ** 2 - across_mm**2)), 1)
    if shift_mm := values.get("payload_x_mm", payload.center_mm[0]) - payload.center_mm[0]:
        for name, (x, y, z) in (("center", payload.center_mm), ("head", payload.head_mm)):
            changes[f"payload.{name}_mm"] = (round(x + shift_mm, 1), y, z)
    if profile.motor:
        changes["motor.reduction"] = values["reduction"]
    rebuilt = within_top_speed(
        validated(changed(profile, changes).model_dump(), model=type(profile))
    )
    if not (rebuilt.motor and rebuilt.actuators.closes_loop):
        return rebuilt
    return changed(rebuilt, model_of(rebuilt).suited(rebuilt, roughly=True))  # its load has changed


class DesignSpace(Space):
    """The cueing's knobs, and then one for each dimension that is free, on a linear scale."""

    def __init__(self, profile: Profile, ranges: Ranges) -> None:
        super().__init__(profile)
        self.dimensions = dimensions_of(profile, ranges)
        self.free = [name for name, at in self.dimensions.items() if at.least < at.most]

    @property
    def start(self) -> Array:
        sizes = map(self.dimensions.__getitem__, self.free)
        return np.append(super().start, [(own - low) / (high - low) for _, own, low, high in sizes])

    def sizes_at(self, point: Array) -> dict[str, float]:
        """To the millimetre, and a ratio to a twentieth."""
        shares, sizes = dict(zip(self.free, point[len(self.knobs) :], strict=True)), {}
        for name, (_, _, least, most) in self.dimensions.items():
            size, steps = least + shares.get(name, 0) * (most - least), 20 ** (name == "reduction")
            sizes[name] = float(min(most, max(least, round(size * steps) / steps)))
        return sizes

    def profile_at(self, point: Array) -> Profile:
        return built(super().profile_at(point), self.sizes_at(point))
