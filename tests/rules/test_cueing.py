"""Check values are from the continuous-time transfer functions of classical washout."""

from cmath import phase
from itertools import pairwise
from math import cos, degrees, pi, radians, remainder, sin, tau

import pytest
from pytest import approx

from seatloop.samples import TelemetrySample
from support.twins import CLASSICAL, G, moving, pushed

SURGE, SWAY, HEAVE, ROLL, PITCH, YAW = range(6)
# Large enough that no limit acts, with the corners of a full-size hexapod.
FULL_SIZE = (
    "board.rate_hz=250",
    "safety.ramp_s=0.2",
    "rig.stroke_mm=600",
    "rig.height_mm=900",
    "rig.head_mm=[0, 0, 0]",
    "rig.speed_limit_mmps=3000",
    "actuators.us_per_unit=[1, 1, 1, 1, 1, 1]",
    "cueing.smoothing_hz=0",
    "cueing.tilt_rate_dps=200",
    "cueing.surge={gain=1, corner_radps=2.5, limit_mm=300}",
    "cueing.heave={gain=1, corner_radps=4, limit_mm=300}",
    "cueing.pitch_tilt={gain=1, corner_radps=5, limit_deg=15}",
    "cueing.yaw={gain=1, corner_radps=1, limit_deg=12}",
)


@pytest.fixture
def make(make):
    def classical(*overrides, rig="seat-mover", **options):
        return make(*CLASSICAL * (rig == "seat-mover"), *overrides, rig=rig, **options)

    return classical


@pytest.mark.parametrize(
    ("car", "axis", "sign"),
    [
        ({"forward_g": 0.5}, PITCH, -1),
        ({"forward_g": -0.5}, PITCH, 1),
        ({"left_g": 0.5}, ROLL, 1),
        ({"pitch_rad": -0.2}, PITCH, -1),
        ({"roll_rad": 0.2}, ROLL, 1),
    ],
    ids=["speeds up", "brakes", "turns left", "faces uphill", "left side is higher"],
)
def test_the_seat_tips_so_that_gravity_stands_in_for_the_force(make, car, axis, sign):
    twin = make("safety.ramp_s=0.2")
    twin.arm(lambda time_s: pushed(time_s, **car))
    twin.run(0.8, lambda time_s: pushed(time_s, **car))
    force_g = 0.5 if "forward_g" in car or "left_g" in car else sin(0.2)
    assert sin(twin.pose[axis]) == approx(sign * 0.09 * force_g, rel=0.01)
    left, right = twin.positions
    assert left * sign > 0
    assert right == approx(left if axis == PITCH else -left, abs=0.01)


@pytest.mark.parametrize(
    ("push", "axis"), [("forward_g", SURGE), ("left_g", SWAY), ("up_g", HEAVE)]
)
def test_a_platform_gives_a_short_push_the_same_way_as_the_car(make, push, axis):
    twin = make("safety.ramp_s=0.2", rig="stewart").arm()
    twin.run(0.2, lambda time_s: pushed(time_s, **{push: 0.4}))
    assert twin.pose[axis] > 1


def test_invert_turns_an_axis_round(make):
    twin = make("safety.ramp_s=0.2", "cueing.pitch_tilt.invert=true").arm()
    twin.run(0.3, lambda time_s: pushed(time_s, 0.5))
    assert twin.pose[PITCH] > 0


STEP = [  # seconds, surge in mm, tilt in degrees, and tilt held to 3 deg/s
    (0.1, 4.20, 0.527, 0.267),
    (0.25, 20.36, 2.077, 0.717),
    (0.5, 54.06, 4.168, 1.467),
    (1, 101.14, 5.615, 2.967),
    (2, 112.49, 5.850, 5.850),
    (5, 56.58, 5.853, 5.853),
    (10, 16.21, 5.853, 5.853),
]


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("limited", [False, True])
def test_the_response_to_a_step_of_1_mps2(make, limited):
    twin = make(
        *FULL_SIZE,
        "board.rate_hz=1000" if limited else "board.rate_hz=500",
        f"cueing.tilt_rate_dps={3 if limited else 200}",
        "rig.stroke_mm=700",
        "cueing.surge.limit_mm=350",
        rig="stewart-linear",
    ).arm()
    period_s = 1 / twin.profile.board.rate_hz
    start_s = twin.time_s + period_s / 2  # the bilinear transform spreads a step over one tick
    for time_s, surge_mm, tilt_deg, limited_deg in STEP[:5] if limited else STEP:
        before = twin.pose
        while twin.time_s - start_s < time_s:
            before = twin.pose
            twin.tick(pushed(twin.time_s, 1 / G) if twin.ticks % 10 == 0 or not before[0] else None)
        pose = [(a + b) / 2 for a, b in zip(before, twin.pose, strict=True)]
        assert pose[SURGE] == approx(surge_mm, abs=0.06)
        assert -degrees(pose[PITCH]) == approx(limited_deg if limited else tilt_deg, abs=0.01)


def response(twin, frequency_radps, source, output, settle_s=9):
    """Gain and phase in degrees, over whole periods."""
    period_s = 1 / twin.profile.board.rate_hz
    count = round(tau / frequency_radps / period_s)
    frequency_radps = tau / count / period_s
    total = 0j
    for tick in range(-round(settle_s / period_s), count):
        angle = frequency_radps * tick * period_s
        twin.tick(source(twin.time_s, sin(angle)))
        if tick >= 0:
            total += output(twin.pose, frequency_radps) * complex(sin(angle), cos(angle))
    return abs(total) * 2 / count, degrees(phase(total))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("frequency_radps", "yaw", "surge", "heave"),
    [
        (1.0, (0.500, 90.0), (0.829, -21.5), (0.055, 173.7)),
        (3.981, (0.941, 28.2), (0.412, 9.3), (0.495, 96.0)),
        (10.0, (0.990, 11.4), (0.762, 23.5), (0.861, 45.9)),
    ],
)
@pytest.mark.parametrize("axis", ["yaw", "surge", "heave"])
def test_the_frequency_response(make, axis, frequency_radps, yaw, surge, heave):
    size = 0.1 if axis == "yaw" else 0.9
    sources = {
        "yaw": lambda time_s, u: pushed(time_s, rates_radps=(0, 0, size * u)),
        "surge": lambda time_s, u: pushed(time_s, size * u / G),
        "heave": lambda time_s, u: pushed(time_s, up_g=size * u / G),
    }
    outputs = {
        "yaw": lambda pose, w: pose[YAW] * w * 1j,
        "surge": lambda pose, w: -(w**2) * pose[SURGE] / 1000 - G * sin(pose[PITCH]),
        "heave": lambda pose, w: -(w**2) * pose[HEAVE] / 1000,
    }
    twin = make(*FULL_SIZE, rig="stewart-linear").arm()
    gain, phase_deg = response(twin, frequency_radps, sources[axis], outputs[axis])
    expected_gain, expected_deg = {"yaw": yaw, "surge": surge, "heave": heave}[axis]
    assert gain / size == approx(expected_gain, abs=0.004)
    assert phase_deg == approx(expected_deg, abs=0.6)


@pytest.mark.parametrize(("wanted", "given"), [(0.5, 0.5), (1, 0.875), (1.5, 1), (6, 1)])
def test_the_soft_limit_is_linear_to_half_and_then_levels_off(make, wanted, given):
    twin = make("safety.ramp_s=0.2", "cueing.pitch_tilt.limit_deg=3").arm()
    twin.run(1.2, lambda time_s: pushed(time_s, -wanted * sin(radians(3)) / 0.09, damage=0))
    assert sin(twin.pose[PITCH]) == approx(given * sin(radians(3)), rel=0.002)


def test_smoothing_adds_its_own_lag(make):
    lagged, prompt = (make("safety.ramp_s=0.2", f"cueing.smoothing_hz={hz}").arm() for hz in (2, 0))
    for twin in (lagged, prompt):
        start_s = twin.time_s
        twin.run(1.5, lambda time_s, start_s=start_s: pushed(time_s, (time_s - start_s) / 3))
    slope_per_s = 0.09 / 3
    assert (lagged.pose[PITCH] - prompt.pose[PITCH]) / slope_per_s == approx(
        1 / (tau * 2), rel=0.03
    )


def poses(twin, seconds, source):
    result = []
    for _ in range(round(seconds * 100)):
        twin.run(0.01, source)
        result.append(twin.pose)
    return result


def test_changing_the_settings_while_driving_gives_no_jolt(make):
    twin = make("safety.ramp_s=0.2", rig="stewart").arm()
    twin.run(0.3, lambda time_s: pushed(time_s, 0.5))
    before = twin.pose
    twin.tune("cueing.gain=2", "cueing.quickness=0.5", "cueing.smoothing_hz=5")
    assert twin.pose[:3] == approx(before[:3], abs=0.02)
    assert twin.pose[3:] == approx(before[3:], abs=radians(0.02))
    twin.run(2, lambda time_s: pushed(time_s, 0.25))
    assert sin(twin.pose[PITCH]) == approx(-2 * 0.07 * 0.25, rel=0.05)


def test_the_wrap_at_180_degrees_gives_no_kick(make):
    twin = make("safety.ramp_s=0.2", rig="stewart")

    def turning(time_s):
        return pushed(time_s, yaw_rad=remainder(pi - 0.5 + 0.5 * time_s, tau))

    yaws = [pose[YAW] for pose in poses(twin.arm(turning), 1.5, turning)]
    assert min(yaws) > 0
    assert max(abs(b - a) for a, b in pairwise(yaws)) < 0.25 * 0.5 * 0.01


def test_a_rollover_is_smooth(make):
    twin = make("safety.ramp_s=0.2").arm()
    start_s = twin.time_s

    def rolling(time_s):
        return pushed(time_s, roll_rad=remainder(4 * (time_s - start_s), tau))

    rolls = [pose[ROLL] for pose in poses(twin, 2, rolling)]
    speeds = [(b - a) / 0.01 for a, b in pairwise(rolls)]
    assert max(abs(b - a) / 0.01 for a, b in pairwise(speeds[20:])) < 2  # rad/s^2


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("by", ["detector", "gate"])
def test_a_crash_is_one_bounded_jolt_that_does_not_chatter(make, by):
    twin = make("safety.ramp_s=0.2", "cueing.tilt_rate_dps=200").arm()
    start_s = twin.time_s

    def tumbling(time_s):
        force_g = (7 if by == "detector" else 30) * (
            1 if round((time_s - start_s) * 100) // 20 % 2 else -1
        )
        hard = pushed(time_s, force_g, damage=None if by == "detector" else 0)
        return hard if time_s - start_s < 1.2 else pushed(time_s, 0.3, damage=hard.damage)

    pitches = [degrees(pose[PITCH]) for pose in poses(twin, 1.2, tumbling)]
    peak = pitches.index(max(pitches))
    assert 1 < pitches[peak] < 3
    assert pitches[peak:] == sorted(pitches[peak:], reverse=True)
    assert pitches[-1] == approx(0, abs=0.01)
    twin.run(2.5, tumbling)
    assert sin(twin.pose[PITCH]) == approx(-0.09 * 0.3, rel=0.02)


def test_a_sample_that_the_estimator_rejects_still_moves_the_rig(make):
    twin = make("safety.ramp_s=0.2").arm(lambda time_s: moving(time_s, 120))
    start_s = twin.time_s
    twin.run(0.5, lambda time_s: moving(time_s, 120 - G * (time_s - start_s)))
    assert twin.long_g == 0
    assert twin.pose[PITCH] > radians(3)


def test_a_sample_with_no_motion_in_it_is_level(make):
    twin = make("safety.ramp_s=0.2").arm(lambda time_s: TelemetrySample(time_s=time_s))
    assert twin.positions == approx([0, 0], abs=1e-4)


def test_a_steady_climb_is_no_heave(make):
    twin = make("safety.ramp_s=0.2", rig="four-post", board="esp32")
    twin.arm(lambda time_s: TelemetrySample(time_s=time_s, velocity_mps=(20, 0, 3)))
    assert twin.positions == approx([0] * 4, abs=0.001)


def test_a_gain_that_is_tuned_to_zero_lets_go(make):
    twin = make("safety.ramp_s=0.2", board="esp32").arm(lambda time_s: pushed(time_s, -1))
    twin.tune("cueing.pitch_tilt.gain=0")
    twin.run(2, lambda time_s: pushed(time_s, -1))
    assert twin.positions == approx([0, 0], abs=0.001)


def test_smoothing_that_is_switched_on_starts_from_the_pose_as_it_is(make):
    twin = make("safety.ramp_s=0.2", "cueing.smoothing_hz=0", board="esp32").arm()
    twin.run(1.5, lambda time_s: pushed(time_s, -0.7))
    before = list(twin.positions)
    twin.tune("cueing.smoothing_hz=2")
    twin.run(0.1, lambda time_s: pushed(time_s, -0.7))
    assert twin.positions == approx(before, abs=0.001)
