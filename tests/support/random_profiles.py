"""Valid profiles, with every number drawn from the whole of its range."""

import contextlib
import json
import random
from math import exp, log

from seatloop.board.settings import compile_settings
from seatloop.errors import ProfileError
from seatloop.profile.extras import Belt, SurgeSlide, TractionLoss
from seatloop.profile.loading import load_profile, shipped_names, with_changes

_RANGED = ("estimator", "crash", "safety", "imu", "actuators", "cueing")
_ATTEMPTS = 5


def spread(chance, low, high):
    """Each decade is as likely as the next."""
    return exp(chance.uniform(log(low), log(high)))


def random_profile(seed):
    """A shipped rig, changed a group of settings at a time. A refused change is drawn again."""
    chance = random.Random(seed)
    board, rig = chance.choice(("pico", "esp32-s3")), chance.choice(shipped_names("rig"))
    profile = load_profile(None if load_profile(rig=rig).actuators.homes else board, rig)
    axes = {name: getattr(profile.cueing, name) for name in profile.cueing.axes()}
    # The least cueing lets in any geometry, and the axes then grow into the room that it leaves.
    profile = with_changes(profile, *(f"cueing.{name}=none" for name in axes))

    def change(draw):
        nonlocal profile
        for _ in range(_ATTEMPTS):
            with contextlib.suppress(ProfileError):
                changed = with_changes(profile, *(f"{k}={v}" for k, v in draw().items()))
                compile_settings(changed)
                profile = changed
                return

    change(lambda: {"board.rate_hz": chance.choice((250, 500, 1000))})
    change(lambda: _geometry(chance, profile))
    change(lambda: _ranged(chance, "rig", profile.rig, ["recovery_s"]))
    if chance.random() < 0.3:
        change(
            lambda: {"rig.acceleration_limit": _acceleration(chance, profile, profile.rig.travel)}
        )
    if profile.actuators.kind == "servo" and profile.leg_count < 6 and chance.random() < 0.6:
        change(lambda: _extras(chance, profile))
    for table in _RANGED:
        section = getattr(profile, table)
        for key in type(section).model_fields:
            chance.seed(f"{seed} {table}.{key}")  # so that a new setting changes no other
            if chance.random() < 0.6:  # with every trip at its tightest, nothing would ever move
                change(lambda table=table, s=section, key=key: _ranged(chance, table, s, [key]))
    for name, axis in axes.items():
        chance.seed(f"{seed} {name}")
        change(lambda name=name, axis=axis: _axis(chance, name, axis, profile.rig.unit_mm))
    chance.seed(f"{seed} direct")
    change(lambda: {"cueing.direct": chance.choice(("true", "false"))})
    if chance.random() < 0.3:
        change(lambda: {"effects.lock_up": chance.uniform(0, 4), "effects.road": 1})
        change(lambda: _ranged(chance, "effects", profile.effects, ["band_hz"]))
    chance.seed(f"{seed} tracker")
    change(lambda: {"payload.head_mm": [0, 0, spread(chance, 10, 2000)]})
    if chance.random() < 0.3:
        change(lambda: {"cueing.swing_g": "none"})
    return profile


def _acceleration(chance, profile, travel):
    return travel * profile.board.rate_hz**2 * spread(chance, 0.000016, 0.0078)


def _extras(chance, profile):
    models = {"left_belt": Belt, "right_belt": Belt}
    models |= {"traction_loss": TractionLoss, "surge_slide": SurgeSlide}
    names, drawn = chance.sample(sorted(models), chance.randint(1, 6 - profile.leg_count)), {}
    for name in names:
        table, model = f"extras.{name}", models[name]
        drawn |= _ranged(chance, table, model.model_construct(), model.model_fields)
        drawn[f"{table}.travel"] = profile.rig.travel
        stride = spread(chance, 0.0003, 0.1)
        drawn[f"{table}.speed_limit"] = profile.rig.travel * profile.board.rate_hz * stride
        if chance.random() < 0.5:
            drawn[f"{table}.acceleration_limit"] = _acceleration(
                chance, profile, profile.rig.travel
            )
    for key, values in profile.actuators:
        if isinstance(values, tuple):
            drawn[f"actuators.{key}"] = json.dumps([*values, *[values[0]] * len(names)])
    return drawn


def _ranged(chance, table, section, keys):
    """For each key that the model bounds: one of its ends, or anything between them."""
    drawn = {}
    for key in keys:
        field = type(section).model_fields[key]
        bounds = {
            name: getattr(rule, name)
            for rule in field.metadata
            for name in ("ge", "gt", "le")
            if hasattr(rule, name)
        }
        if "le" not in bounds:
            continue
        high = bounds["le"]
        low = bounds.get("ge", bounds.get("gt", 0) + high * 1e-5)
        between = (chance.uniform(low, high), spread(chance, max(low, high * 1e-4), high))
        value = chance.choice((low, high, *between, *between))
        drawn[f"{table}.{key}"] = round(value) if field.annotation is int else value
    return drawn


def _axis(chance, name, axis, unit_mm):
    drawn = _ranged(chance, f"cueing.{name}", axis, type(axis).model_fields)
    if hasattr(axis, "limit_mm"):
        drawn[f"cueing.{name}.limit_mm"] = unit_mm * spread(chance, 0.01, 1)
    return drawn | {f"cueing.{name}.invert": chance.choice(("true", "false"))}


def _geometry(chance, profile):
    rig, count = profile.rig, profile.actuator_count
    size = spread(chance, 0.2, 5)

    def near(value):
        return value * size * spread(chance, 0.6, 1.6)

    if rig.leg_kind == "crank":
        travel = chance.choice((10, 70, chance.uniform(10, 70), chance.uniform(10, 70)))
        drawn = {"travel_deg": travel, "crank_mm": rig.crank_mm * size * spread(chance, 0.08, 4)}
        drawn["rod_mm"] = near(rig.rod_mm)
    else:
        travel = rig.travel * size * spread(chance, 0.08, 4)
        drawn = {"stroke_mm": 2 * travel}
    if rig.geometry == "seat-mover":
        x, y, z = drawn["joint_mm"] = [near(part) for part in rig.joint_mm]
        crank_mm, rod_mm = drawn["crank_mm"], drawn["rod_mm"]
        lean = chance.uniform(-0.6, 0.6)
        drop_mm = rod_mm * (1 - lean**2) ** 0.5 + crank_mm * chance.uniform(-0.2, 0.2)
        drawn["shaft_mm"] = [x - crank_mm - rod_mm * lean, y, z - drop_mm]
    elif rig.geometry == "posts":
        drawn["posts_mm"] = [[near(x), near(y)] for x, y in rig.posts_mm]
        drawn["pivot_mm"] = [size * chance.uniform(-300, 300) for _ in "xy"]
    else:
        drawn["base_radius_mm"] = near(rig.base_radius_mm)
        drawn["platform_radius_mm"] = near(rig.platform_radius_mm)
        drawn["pivot_mm"] = [
            near(rig.pivot_mm[2]) * chance.uniform(-0.3, end) for end in (0.3, 0.3, 2)
        ]
        if rig.leg_kind == "linear":
            drawn["height_mm"] = near(rig.height_mm)
    speed_key = "speed_limit_dps" if rig.leg_kind == "crank" else "speed_limit_mmps"
    drawn[speed_key] = travel * profile.board.rate_hz * spread(chance, 0.0003, 0.1)
    changes = {f"rig.{key}": value for key, value in drawn.items()}
    if profile.actuators.homes:
        changes["rig.acceleration_limit"] = _acceleration(chance, profile, travel)
        return changes | {"actuators.pulses_per_unit": [spread(chance, 100, 9000) / travel] * count}
    if profile.actuators.closes_loop:
        scales = [spread(chance, 100, 1400) / travel for _ in range(count)]
        return changes | {"actuators.counts_per_unit": scales}
    return changes | {"actuators.us_per_unit": [chance.uniform(50, 500) / travel] * count}
