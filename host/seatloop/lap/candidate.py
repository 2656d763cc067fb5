"""Puts a candidate actuator into a profile."""

from pathlib import Path

from seatloop.errors import ProfileError
from seatloop.profile import Profile
from seatloop.profile.geometry import CrankRig, Rig
from seatloop.profile.loading import read_tables, with_tables
from seatloop.rig.drivetrain import drivetrain_of
from seatloop.rig.strength import plant_of, strength_of


def speed_limit_key(rig: Rig) -> str:
    return "speed_limit_dps" if isinstance(rig, CrankRig) else "speed_limit_mmps"


def without_motor(profile: Profile) -> Profile:
    """For a candidate that isn't the rig's own motor, but is like it unless it says otherwise."""
    plant = plant_of(profile, strength_of(profile, 0)) if profile.actuators.closes_loop else None
    plant = (plant or profile.plant).model_copy(update={"measured": ()})
    return profile.model_copy(update={"motor": None, "plant": plant})


def with_actuator(profile: Profile, path: Path) -> Profile:
    """A copy with the file's `[plant]` laid over the rig's, and its `[motor]` in place."""
    written = read_tables(path)
    tables = {name: written[name] for name in ("plant", "motor") if written.get(name)}
    if not tables or not all(isinstance(table, dict) for table in tables.values()):
        raise ProfileError(
            f"{path} has no [plant] or [motor] table with settings in it. Name a file that "
            "`seatloop measure` wrote, or one like the examples in docs/sizing.md."
        )
    profile = with_tables(without_motor(profile), tables, path)
    if (train := drivetrain_of(profile)) and "top_speed" not in tables.get("plant", {}):
        plant = profile.plant.model_copy(update={"top_speed": train.top_speed})
        return profile.model_copy(update={"plant": plant})
    return profile


def within_top_speed(profile: Profile) -> Profile:
    """A copy whose speed limit the actuator can reach, so that the legs slow down together."""
    limit = min(profile.rig.speed_limit, plant_of(profile, strength_of(profile, 0)).top_speed)
    rig = profile.rig.model_copy(update={speed_limit_key(profile.rig): float(f"{limit:.4g}")})
    return profile.model_copy(update={"rig": rig}) if limit < profile.rig.speed_limit else profile
