"""What the profile's motor can do under its share of the payload."""

from dataclasses import dataclass
from typing import NamedTuple

from seatloop.profile import Profile
from seatloop.profile.actuators import PlantSettings
from seatloop.rig.drivetrain import drivetrain_of
from seatloop.rig.loads import loads_of

_SHORTEST_LAG_S = 0.002  # the shortest that a plant stepped every millisecond can have


@dataclass(frozen=True)
class Strength:
    """At neutral, in the rig's unit. Shares are of the whole torque at a standstill."""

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
    loads = loads_of(profile)
    # One of four posts can't move alone, and a quarter of its motion is lost to twist.
    inertia = float(loads.inertia[index, index]) * profile.leg_count / len(profile.rig.free_axes)
    load = float(loads.static[index])
    return Strength(
        top_speed=train.top_speed / (1 - train.friction_share),
        acceleration=train.whole_load / max(inertia + train.own_inertia, 1e-12),
        friction_share=train.friction_share + train.locking * abs(load) / train.whole_load,
        load_share=(1 - train.locking) * load / train.whole_load,
        fall=train.fall(load, inertia / train.si_per_unit),
    )


def plant_of(profile: Profile, strength: Strength | None) -> PlantSettings:
    """`[plant]`, with the figures that follow from the motor and the payload replaced."""
    plant = profile.plant
    if not strength:
        return plant
    if (
        not profile.actuators.closes_loop
    ):  # its own controller sets its lag, and may limit its speed
        loaded_speed = max(strength.top_speed * (1 - strength.friction_share), 1e-9)
        return plant.model_copy(update={"top_speed": min(plant.top_speed, loaded_speed)})
    implied = {
        "top_speed": strength.top_speed,
        "lag_s": max(_SHORTEST_LAG_S, strength.top_speed / strength.acceleration),
        "friction_duty": strength.friction_share,
        "load_duty": strength.load_share,
    }
    return plant.model_copy(update={k: v for k, v in implied.items() if k not in plant.measured})


class Burden(NamedTuple):
    """What one DC motor carries, in shares of its torque at a standstill. See `rig.loads`."""

    top_speed: float
    friction: float
    locking: float
    weight: float
    own_inertia: float
    stiffness: list[float]
    inertia: list[float]
    """Both are for each leg's lift."""
    radians: float = 0.0
    lean_rad: float = 0.0


def burden_of(profile: Profile, index: int) -> Burden:
    """A lag that was measured already holds the payload, so then the motor stands alone."""
    plant, train = plant_of(profile, strength_of(profile, index)), drivetrain_of(profile)
    speed, none = float(plant.top_speed), [0.0] * profile.leg_count
    if not train or index >= profile.leg_count or "lag_s" in plant.measured:
        friction, weight = float(plant.friction_duty), float(plant.load_duty)
        return Burden(speed, friction, 0.0, weight, plant.lag_s / speed, none, none)
    loads, whole = loads_of(profile), train.whole_load
    return Burden(
        speed,
        plant.friction_duty if "friction_duty" in plant.measured else train.friction_share,
        0.0 if "load_duty" in plant.measured else train.locking,  # which a measurement includes
        plant.load_duty if "load_duty" in plant.measured else float(loads.static[index]) / whole,
        max(train.own_inertia / whole, _SHORTEST_LAG_S / speed),
        (loads.stiffness[:, index] / whole).tolist(),
        (loads.inertia[:, index] / whole).tolist(),
        loads.radians,
        float(loads.leans_rad[index]),
    )
