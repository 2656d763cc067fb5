"""The tracker and the cue's scale. Check values are from their transfer functions and limits."""

from math import asin, degrees, hypot, radians

import numpy as np
import pytest
from pytest import approx

from support.changes import SMOOTH
from support.twins import G, pushed

ROLL, PITCH = 3, 4
HEAD_M = 0.8
MOST_RADPS2 = 0.35 * G / HEAD_M
BARE = (
    *SMOOTH,
    "payload.head_mm=[0, 0, 800]",
    "rig.travel_deg=70",
    "rig.crank_mm=120",
    "rig.shaft_mm=[-420, 200, 0]",
    "actuators.us_per_unit=[7, 7]",
    "board.rate_hz=250",
    "safety.ramp_s=0.2",
    "cueing.tracking_radps=20",
    "cueing.smoothing_hz=0",
    "cueing.tilt_rate_dps=200",
    "cueing.lead_s=0",
    "cueing.roll_tilt={gain=0.1, corner_radps=10, limit_deg=15}",
    "cueing.pitch_tilt={gain=0.1, corner_radps=10, limit_deg=15}",
)


def settled(make, *changes, source=pushed):
    twin = make(*BARE, *changes).arm(source)
    twin.run(1.1, source)
    return twin


def course(twin, seconds, source):
    """Roll and pitch now, and after each tick."""
    angles = [twin.pose[ROLL : PITCH + 1]]
    for _ in range(twin.profile.ticks(seconds)):
        twin.tick(source(twin.time_s))
        angles.append(twin.pose[ROLL : PITCH + 1])
    return np.array(angles)


def hardest_radps2(twin, angles):
    return np.hypot(*np.diff(angles, 2, axis=0).T).max() * twin.profile.board.rate_hz**2


def braking(time_s):
    return pushed(time_s, -0.8)


@pytest.mark.parametrize(("tracking_radps", "lead_s"), [(20, 0), (20, 0.06), (50, 0)])
def test_a_ramp_lags_by_two_time_constants_less_the_lead(make, tracking_radps, lead_s):
    twin = settled(make, f"cueing.tracking_radps={tracking_radps}", f"cueing.lead_s={lead_s}")
    start_s = twin.time_s
    pitch = course(twin, 0.8, lambda time_s: pushed(time_s, start_s - time_s))[-1, 1]
    lag_s = 0.8 - np.sin(pitch) / 0.1
    assert lag_s == approx(1 / 300 + 2 / tracking_radps - lead_s, abs=0.001)


def test_a_small_step_is_critically_damped(make):
    twin = settled(make, "board.rate_hz=1000", "cueing.tracking_radps=10")
    pitches = course(twin, 0.6, lambda time_s: pushed(time_s, -0.3))[:, 1]
    t = np.arange(601) / 1000
    # The step response of 300/(s + 300) * 100/(s + 10)^2
    share = 1 - np.exp(-300 * t) / 841 - (840 / 841 + 300 / 29 * t) * np.exp(-10 * t)
    assert pitches == approx(0.03 * share, abs=0.0002)


@pytest.mark.parametrize("left_g", [0, 0.3, 0.6])
def test_the_head_is_swung_at_the_limit_in_any_direction(make, left_g):
    twin = settled(make, "cueing.tracking_radps=40")
    angles = course(twin, 0.6, lambda time_s: pushed(time_s, -0.6, left_g))
    assert 0.92 < hardest_radps2(twin, angles) / MOST_RADPS2 < 1.04
    assert hypot(*angles[-1]) == approx(asin(0.1 * hypot(0.6, left_g)), rel=0.002)


def test_the_limit_follows_the_heads_distance_from_the_pivot(make):
    twin = settled(make, "cueing.tracking_radps=40", "payload.head_mm=[960, 0, 1280]")
    assert hardest_radps2(twin, course(twin, 0.3, braking)) == approx(MOST_RADPS2 / 2, rel=0.02)


def test_the_rotation_cue_and_a_crash_are_inside_the_limit(make):
    twin = settled(make, "cueing.roll={gain=1, corner_radps=2, limit_deg=4}")
    start_s = twin.time_s

    def tumbling(time_s):
        way = (-1) ** round(10 * time_s)
        hit_g = 30 * way * (0.4 < time_s - start_s < 0.6)
        return pushed(time_s, hit_g, rates_radps=(3 * way, 0, 0))

    assert 0.92 < hardest_radps2(twin, course(twin, 1, tumbling)) / MOST_RADPS2 < 1.04


@pytest.mark.parametrize("tracking_radps", [20, 30, 100])
def test_a_large_step_overshoots_by_under_a_tenth_and_settles(make, tracking_radps):
    twin = settled(make, f"cueing.tracking_radps={tracking_radps}", "cueing.swing_g=0.15")
    pitches = course(twin, 1.5, lambda time_s: pushed(time_s, -1))[:, 1]
    assert pitches.max() < 1.1 * asin(0.1)
    assert pitches[-20:] == approx(asin(0.1), abs=1e-4)


@pytest.mark.parametrize(("change", "top_dps"), [("tilt_rate_dps=8", 8), ("gain=1", 15)])
def test_the_tilt_rate_holds_and_is_eased_after_a_retune(make, change, top_dps):
    twin = settled(make)
    twin.tune(f"cueing.{change}")
    pitches = course(twin, 0.6, lambda time_s: pushed(time_s, -1.2))[:, 1]
    assert degrees(np.diff(pitches).max() * 250) == approx(top_dps, rel=0.02)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("lead_s=0", "lead_s=0.1"),
        ("lead_s=0.06", "lead_s=0"),
        ("lead_s=0.06", "swing_g=none"),
        ("swing_g=none", "swing_g=0.35"),
        ("swing_g=4", "swing_g=0.02"),
        ("lead_s=0.06", "direct=false"),
    ],
)
def test_a_retune_in_mid_swing_does_not_step_the_pose(make, before, after):
    rotation = "cueing.pitch={gain=1, corner_radps=2, limit_deg=4}"
    twin = settled(make, f"cueing.{before}", "cueing.tilt_rate_dps=15", rotation)

    def diving(time_s):
        return pushed(time_s, -0.8, rates_radps=(0, 0.06, 0))

    last = course(twin, 0.2, diving)[-1, 1]
    twin.tune(f"cueing.{after}")
    pitches = [last, *course(twin, 0.5, diving)[:, 1]]
    # The tilt's rate, the rotation's, and what the lead makes of the acceleration limit
    most_radps = radians(15) + 0.06 + twin.profile.cueing.lead_s * MOST_RADPS2
    assert last > 0.03
    assert np.abs(np.diff(pitches)).max() * 250 <= 1.02 * most_radps
    assert max(pitches) < asin(0.08) + 0.04


def test_a_washout_has_no_tracker(make):
    twins = [settled(make, "cueing.direct=false", f"cueing.swing_g={g}") for g in (0.02, "none")]
    with_swing, without = (course(twin, 0.3, braking) for twin in twins)
    assert (with_swing == without).all() and without[-1, 1] > 0.03


@pytest.mark.parametrize("scale", [0.125, 0.5, 1.5])
def test_the_scale_multiplies_the_cued_forces_and_nothing_else(make, scale):
    twin = settled(make, "cueing.roll={gain=1, corner_radps=10, limit_deg=4}")
    twin.cue_scale = scale

    def source(time_s):
        return pushed(time_s, -0.6, rates_radps=(0.2, 0, 0), forward_speed_mps=30)

    assert course(twin, 1.2, source)[-1] == approx([0.02, asin(0.06 * scale)], abs=1e-4)
    assert abs(twin.long_g) == approx(0.6, abs=0.005)


@pytest.mark.parametrize(("up_g", "scale", "is_muted"), [(9, 0.5, True), (7, 1.5, False)])
def test_the_crash_gate_sees_the_force_unscaled(make, up_g, scale, is_muted):
    twin = settled(make, "cueing.crash_gate_g=8")
    twin.cue_scale = scale
    pitch = course(twin, 0.8, lambda time_s: pushed(time_s, -0.3, 0, up_g, damage=0))[-1, 1]
    assert pitch == approx(0 if is_muted else 0.03 * scale, abs=2e-4)


def test_a_tracker_that_is_switched_on_again_has_forgotten_its_speed(make):
    twin = settled(make)
    course(twin, 0.1, braking)
    twin.tune("cueing.swing_g=none")
    course(twin, 1.5, braking)
    twin.tune("cueing.swing_g=0.35")
    assert np.ptp(course(twin, 0.3, braking)[:, 1]) < 1e-4
