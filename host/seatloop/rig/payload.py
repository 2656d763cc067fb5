"""What a rig carries."""

from dataclasses import dataclass
from math import dist, isfinite

from seatloop.errors import SeatloopError
from seatloop.profile import Profile
from seatloop.profile.geometry import Rig
from seatloop.rotations import added, scaled
from seatloop.samples import Vector

_LIGHTEST_DRIVER_KG = 15
_DESK_SIZE_MM = 300  # no one sits on a rig whose joints are all closer together than this


@dataclass(frozen=True)
class Payload:
    """Everything that moves, as one rigid body.

    Points use the profile's origin: the universal joint, the origin of `posts_mm`, or the middle of
    a platform's joints.
    """

    mass_kg: float
    center_mm: Vector
    inertia_kgm2: Vector
    """For roll, pitch and yaw, about the centre of mass."""
    head_mm: Vector

    def __post_init__(self) -> None:
        if not all(map(isfinite, (self.mass_kg, *self.center_mm, *self.head_mm))):
            raise SeatloopError("The payload's mass, centre of mass and head must be numbers.")
        least, middle, most = sorted(self.inertia_kgm2)
        if not (
            isfinite(least + middle + most) and least >= 0 and most <= 1.001 * (least + middle)
        ):
            raise SeatloopError(
                f"No body has an inertia of {', '.join(f'{part:g}' for part in self.inertia_kgm2)} "
                "kg m2: each is at least 0, and at most the sum of the other two. "
                "Check --inertia, or payload.inertia_kgm2."
            )


def payload_of(profile: Profile) -> Payload:
    return payload_for(profile.rig, **profile.payload.model_dump())


def head_from_pivot_m(profile: Profile) -> Vector:
    return scaled(added(payload_of(profile).head_mm, profile.rig.center_mm, -1), 0.001)


def payload_for(
    rig: Rig,
    mass_kg: float | None = None,
    center_mm: Vector | None = None,
    inertia_kgm2: Vector | None = None,
    head_mm: tuple[float, ...] | None = None,
) -> Payload:
    """Fill in missing values with rough defaults: a seated driver, or else a model."""
    if mass_kg is None:
        joints = [leg.joint_mm for leg in rig.legs]
        is_small = max(dist(a, b) for a in joints for b in joints) < _DESK_SIZE_MM
        mass_kg = 1.0 if is_small or rig.carries_a_model else 100.0
    is_model = mass_kg < _LIGHTEST_DRIVER_KG
    center_z_mm, head_z_mm, gyration_m = (30.0, 60.0, 0.05) if is_model else (350.0, 800.0, 0.3)
    inertia = round(mass_kg * gyration_m**2, 9)
    x, y, *z = head_mm or rig.center_mm[:2]
    return Payload(
        mass_kg,
        center_mm or (0.0, 0.0, center_z_mm),
        inertia_kgm2 or (inertia, inertia, inertia),
        (x, y, z[0] if z else rig.center_mm[2] or head_z_mm),
    )
