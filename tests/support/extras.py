"""Belts and slides, added to a shipped rig."""

import json

from seatloop.profile import load_profile

EXTRAS = ("left_belt", "right_belt", "traction_loss", "surge_slide")
SERVO_BELTS = (
    *(f"extras.{name}={{travel = 30, speed_limit = 200}}" for name in EXTRAS[:2]),
    'extras.belts={kind = "servo", center_us = [1500, 1500], us_per_unit = [10, 10], '
    "reversed = [false, true], min_us = [1000, 1000], max_us = [2000, 2000]}",
    "pins.servos=[4, 5]",
)
"""For a rig with cranks, on the board `pico`."""


def with_extras(rig, *names):
    """Overrides that fit each with an actuator like the rig's first."""
    profile = load_profile(rig=rig)
    limits = {"travel": profile.rig.travel, "speed_limit": profile.rig.speed_limit}
    if profile.rig.acceleration_limit:
        limits["acceleration_limit"] = profile.rig.acceleration_limit
    changes = [f"extras.{name}.{key}={value}" for name in names for key, value in limits.items()]
    return changes + [
        f"actuators.{key}={json.dumps([*values, *[values[0]] * len(names)])}"
        for key, values in profile.actuators
        if isinstance(values, tuple) and key not in profile.actuators.other_lists
    ]
