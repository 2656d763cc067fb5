"""What the profile's motor can do under its share of the payload, at the neutral pose."""

from dataclasses import dataclass

from seatloop.profile import Profile
from seatloop.profile.actuators import PlantSettings
from seatloop.rig.drivetrain import LOCKS_BELOW, drivetrain_of
from seatloop.rig.mechanics import Mechanics
from seatloop.rig.payload import payload_of

_SHORTEST_LAG_S = 0.002  # the shortest that a plant stepped every millisecond can have


@dataclass(frozen=True)
class Strength:
    """In the rig's unit. Shares are of the motor's torque at a standstill, friction included."""

    top_speed: float
    """With no friction."""
    acceleration: float
    """The acceleration that the whole of that torque would give."""
    friction_share: float
    load_share: float
    fall: float
    """Its downward acceleration with the power off."""


def strength_of(profile: Profile, index: int) -> Strength | None:
    """None without a `[motor]`, and for an extra axis, which carries no payload."""
    train = drivetrain_of(profile)
    if not train or index >= profile.leg_count:
        return None
    mechanics = Mechanics(profile.rig, payload_of(profile))
    load, inertia = float(mechanics.static_loads()[index]), float(mechanics.inertias()[index])
    whole_nm = train.most_torque_nm / (1 - train.friction_share)
    nm_per_acceleration = inertia * train.si_per_unit / train.load_per_nm
    nm_per_acceleration += train.inertia_kgm2 * train.radians_per_unit
    friction, share = train.friction_share, load / train.load_per_nm / whole_nm
    if train.whole_efficiency < LOCKS_BELOW:  # self-locking: no easier to lift, and driven down too
        friction, share = friction + abs(share) / 2, share / 2
    return Strength(
        top_speed=train.top_speed / (1 - train.friction_share),
        acceleration=whole_nm / max(nm_per_acceleration, 1e-12),
        friction_share=friction,
        load_share=share,
        fall=train.fall(load, inertia),
    )


def plant_of(profile: Profile, strength: Strength | None) -> PlantSettings:
    """`[plant]`, with the figures that follow from the motor and the payload replaced."""
    plant = profile.plant
    if not strength:
        return plant
    update = {"friction_duty": strength.friction_share, "load_duty": strength.load_share}
    if profile.actuators.closes_loop:
        lag_s = max(_SHORTEST_LAG_S, strength.top_speed / strength.acceleration)
        update |= {"top_speed": strength.top_speed, "lag_s": lag_s}
    else:  # the actuator's own controller sets its lag, and may limit its speed
        loaded_speed = strength.top_speed * (1 - strength.friction_share)
        update["top_speed"] = min(plant.top_speed, max(loaded_speed, 1e-9))
    return plant.model_copy(update=update)
