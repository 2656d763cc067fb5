"""The direct cue and road effects. Check values are from their transfer functions."""

from itertools import pairwise
from math import asin, degrees, exp, radians, sin, tan, tau

import pytest
from pytest import approx

from seatloop.samples import Interruption, Surface
from support.twins import pushed

HEAVE, ROLL, PITCH = 2, 3, 4
BARE = (
    "safety.ramp_s=0.2",
    "cueing.smoothing_hz=0",
    "cueing.tilt_rate_dps=200",
    "cueing.lead_s=0",
    "cueing.pitch_tilt={gain=0.1, corner_radps=10, limit_deg=10}",
)
EASED_DPS = 15


def settled(make, *changes, source=pushed, **options):
    twin = make(*BARE, *changes, **options).arm(source)
    twin.run(1.1, source)
    return twin


def course(twin, seconds, source, axis=PITCH):
    """In degrees, or millimetres, at each tick."""
    values = []
    for _ in range(twin.profile.ticks(seconds)):
        twin.run(1 / twin.profile.board.rate_hz, source)
        values.append(degrees(twin.pose[axis]) if axis >= ROLL else twin.pose[axis])
    return values


def fastest_dps(twin, angles_deg):
    return max(abs(b - a) for a, b in pairwise(angles_deg)) * twin.profile.board.rate_hz


def test_a_step_meets_one_low_pass_at_five_times_the_corner(make):
    twin = settled(make)
    twin.tick(pushed(twin.time_s, -0.3))
    for tick in range(1, 61):
        twin.tick()
        assert sin(twin.pose[PITCH]) == approx(0.03 * (1 - exp(-0.05 * (tick + 0.5))), abs=1e-4)


@pytest.mark.parametrize("lead_s", [0, 0.02, 0.06])
def test_the_lead_takes_its_own_time_off_the_lag_of_a_ramp(make, lead_s):
    twin = settled(make, f"cueing.lead_s={lead_s}")
    start_s = twin.time_s
    for _ in range(500):
        twin.tick(pushed(twin.time_s, start_s - twin.time_s))
    assert 0.499 - sin(twin.pose[PITCH]) / 0.1 == approx(1 / 50 - lead_s, abs=0.001)


def test_the_lead_never_takes_the_tilt_past_its_limit(make):
    twin = settled(make, "cueing.lead_s=0.1", "cueing.pitch_tilt.limit_deg=3", board="esp32")
    assert max(course(twin, 0.5, lambda time_s: pushed(time_s, -2))) == approx(3, abs=0.01)


def test_a_washout_ignores_the_lead(make):
    twins = [
        settled(make, "cueing.direct=false", f"cueing.lead_s={lead_s}", board="esp32")
        for lead_s in (0, 0.1)
    ]
    without, with_lead = (course(twin, 0.3, lambda time_s: pushed(time_s, -1)) for twin in twins)
    assert with_lead == without


def braking(time_s):
    return pushed(time_s, -0.8)


def test_a_crash_gives_no_jolt(make):
    twin = settled(make, "cueing.lead_s=0.05", board="esp32")
    start_s = twin.time_s

    def tumbling(time_s):
        return pushed(time_s, 30 * (-1) ** round(10 * time_s) if time_s < start_s + 0.5 else 0.3)

    angles_deg = course(twin, 1.4, tumbling)
    assert fastest_dps(twin, angles_deg) == approx(EASED_DPS, rel=0.02)
    assert max(map(abs, angles_deg)) < 2


def test_a_pause_in_hard_braking_gives_no_jolt_going_or_coming(make):
    twin = settled(make, "safety.ramp_s=1", source=braking, board="esp32")
    angles_deg = course(twin, 1.5, lambda t: pushed(t, interruption=Interruption.PAUSE))
    assert angles_deg[-1] == approx(0, abs=0.01)
    angles_deg += course(twin, 1.5, lambda time_s: pushed(time_s, 0.8))
    assert angles_deg[-1] == approx(-4.59, abs=0.02)
    assert fastest_dps(twin, angles_deg) < 1.5 * EASED_DPS


@pytest.mark.parametrize(
    "change", ["gain=3", "pitch_tilt.invert=true", "lead_s=0.1", "direct=false", "smoothing_hz=2"]
)
def test_a_change_of_setting_gives_no_jolt(make, change):
    twin = settled(make, source=braking, board="esp32")
    angles_deg = [degrees(twin.pose[PITCH])]
    twin.tune(f"cueing.{change}")
    angles_deg += [degrees(twin.pose[PITCH]), *course(twin, 1.5, braking)]
    assert fastest_dps(twin, angles_deg) <= 1.02 * EASED_DPS


def test_the_tilt_is_quick_again_once_a_change_of_setting_has_been_eased_in(make):
    twin = settled(make, board="esp32")
    twin.tune("cueing.gain=0.9")
    twin.run(1.1, pushed)
    assert fastest_dps(twin, course(twin, 0.1, braking)) > 5 * EASED_DPS


def test_at_the_steepest_tilts_gravity_still_gives_the_forces_that_were_asked_for(make):
    tilts = [f"cueing.{cue}_tilt={{gain=1, limit_deg=15}}" for cue in ("roll", "pitch")]
    roomy = ("rig.stroke_mm=900", "actuators.us_per_unit=[1, 1, 1, 1]", "cueing.direct=true")

    def source(time_s):
        return pushed(time_s, -1, 1, damage=0)

    twin = settled(make, *tilts, *roomy, source=source, rig="four-post", board="esp32")
    twin.run(2, source)
    # Roll tilts through only the part of gravity that pitch leaves.
    assert twin.pose[ROLL : PITCH + 1] == approx([asin(tan(radians(15))), radians(15)], abs=5e-5)


def test_switching_to_the_direct_cue_starts_from_the_pose_as_it_is(make):
    twin = settled(make, "cueing.direct=false", source=braking, board="esp32")
    twin.tune("cueing.direct=true", "cueing.lead_s=0.05")
    assert course(twin, 0.5, braking) == approx([4.59] * 125, abs=0.02)


def on_a_kerb(time_s, **others):
    surface = (Surface.KERB, Surface.ROAD) * 2
    return pushed(time_s, forward_speed_mps=30, surface=surface, **others)


def test_an_effect_is_off_unless_it_has_a_gain(make):
    twin = settled(make, source=on_a_kerb, board="esp32")
    assert set(course(twin, 0.3, on_a_kerb, ROLL)) == {0}


@pytest.mark.parametrize("band_hz", [4, 8])
def test_a_kerb_shakes_its_side_at_the_top_of_the_band(make, band_hz):
    changes = ("effects.kerb=1", f"effects.band_hz={band_hz}")
    twin = settled(make, *changes, source=on_a_kerb, rig="four-post", board="esp32")
    rolls_deg = course(twin, 1, on_a_kerb, ROLL)
    assert sum(a < 0 <= b for a, b in pairwise(rolls_deg)) in (band_hz - 1, band_hz)
    assert 0.01 < max(rolls_deg) == approx(-min(rolls_deg), rel=0.1)
    assert max(course(twin, 0.3, on_a_kerb, HEAVE)) > 0.1


def test_effects_at_their_strongest_stay_under_the_speed_limit(make):
    def everything(time_s):
        bump_m = 0.2 * sin(tau * 31 * time_s)
        return on_a_kerb(time_s, slip=(-1, 0, 2, 0), suspension_m=(bump_m, -bump_m, 0, bump_m))

    gains = [f"effects.{name}=4" for name in ("kerb", "road", "lock_up", "wheelspin")]
    twin = settled(make, *gains, source=everything, board="esp32")
    cranks_deg = []
    for _ in range(250):
        twin.run(0.004, everything)
        cranks_deg.append(twin.positions[0] * twin.profile.rig.travel)
    assert 10 < fastest_dps(twin, cranks_deg) < 0.9 * twin.profile.rig.speed_limit


def test_a_crash_mutes_the_effects(make):
    twin = settled(make, "effects.kerb=1", source=on_a_kerb, board="esp32")
    twin.run(0.3, lambda time_s: on_a_kerb(time_s, up_g=20))
    assert course(twin, 0.3, on_a_kerb, ROLL) == approx([0] * 75, abs=radians(0.1))


def test_a_bump_under_the_left_wheels_lifts_that_side(make):
    def on_a_road(time_s, bump_m=0):
        return pushed(time_s, forward_speed_mps=30, suspension_m=(bump_m, 0, bump_m, 0))

    twin = settled(make, "effects.road=1", source=on_a_road, rig="four-post", board="esp32")
    twin.run(0.06, lambda time_s: on_a_road(time_s, 0.03))
    assert twin.pose[HEAVE] > 0.1 and twin.pose[ROLL] > 1e-4
