"""The sums behind `size`, against hand calculations."""

from math import asin, cos, degrees, hypot, pi, radians, sin, sqrt

import numpy as np
import pytest
from pytest import approx

from seatloop import rotations
from seatloop.judge.cue.score import CANAL, OTOLITH
from seatloop.profile import load_profile
from seatloop.profile.loading import shipped_names
from seatloop.reference.kinematics import Kinematics
from seatloop.rig.loads import Loads
from seatloop.rig.mechanics import ROW_HZ, Mechanics, inner, motion_of, speed_of
from seatloop.rig.payload import payload_for
from seatloop.rig.reach import reach_of
from seatloop.system.filters import Filter, Spread
from support.laps import study_of

G = 9.80665


def heave(amplitude_mm, hertz):
    """From rest at the bottom of its stroke, so that it starts with no kick."""
    return lambda t: (0, 0, amplitude_mm * (1 - cos(2 * pi * hertz * t)), 0, 0, 0)


def static_loads(rig, *overrides, **payload):
    needs = study_of(rig, lambda _: (0,) * 6, 0.1, *overrides, **payload).needs()
    assert [need.rms_load for need in needs] == approx([abs(n.static_load) for n in needs])
    return [need.static_load for need in needs]


def test_a_seat_movers_cranks_hold_an_off_centre_weight_by_the_lever_rule():
    # Upright rods, 300 mm behind the joint and 200 mm to each side, on level 60 mm cranks.
    both_n, difference_n = 90 * G * 50 / 300, 90 * G * 20 / 200
    expected = [(both_n + sign * difference_n) / 2 * 0.060 for sign in (1, -1)]
    loads = static_loads("seat-mover", mass_kg=90, center_mm=(-50, 20, 400))
    assert loads == approx(expected, rel=1e-4)


@pytest.mark.parametrize("head", ["[0, 0]", "[-200, 50]"])
def test_three_posts_share_a_weight_by_moments_wherever_the_rig_turns(head):
    # The front post is at x = 600 and the rear pair at -400.
    loads = static_loads("three-post", f"rig.pivot_mm={head}", mass_kg=120, center_mm=(-100, 0, 0))
    assert loads == approx([120 * G * share for share in (0.3, 0.35, 0.35)], rel=1e-4)


def test_four_posts_share_a_weight_as_equal_springs_would():
    loads = static_loads("four-post", mass_kg=100, center_mm=(100, 0, 300))
    assert loads == approx([100 * G * share for share in (0.3, 0.3, 0.2, 0.2)], rel=1e-4)


@pytest.mark.slow
def test_leaning_legs_bear_more_than_a_sixth_each():
    across_mm = sqrt(700**2 + 500**2 - 2 * 700 * 500 * cos(radians(35)))
    expected = 150 * G / 6 * hypot(across_mm, 650) / 650
    assert static_loads("stewart-linear", mass_kg=150) == approx([expected] * 6, rel=1e-4)


def test_level_cranks_bear_a_sixth_of_the_weight_at_their_tips():
    assert static_loads("stewart", mass_kg=2) == approx([2 * G / 6 * 0.025] * 6, rel=1e-4)


def test_a_sine_in_heave_needs_its_textbook_speed_acceleration_and_force():
    omega = 2 * pi * 2
    swing_mps2 = 0.020 * omega**2
    study = study_of("four-post", heave(20, 2), 4, mass_kg=120)
    for need in study.needs():
        assert need.stroke == approx(40, rel=0.001)
        assert need.peak_speed == approx(20 * omega, rel=0.005)
        assert need.peak_acceleration == approx(20 * omega**2, rel=0.005)
        assert need.peak_load == approx(30 * (G + swing_mps2), rel=0.005)
        assert need.rms_load == approx(30 * sqrt(G**2 + swing_mps2**2 / 2), rel=0.005)


def test_a_sine_in_pitch_needs_the_torque_of_an_upside_down_pendulum():
    amplitude, omega = radians(0.25), 2 * pi * 1.5
    about_joint_kgm2 = 12 + 80 * 0.4**2
    # At the far end of the swing, inertia and the weight both pull the same way.
    moment_nm = about_joint_kgm2 * amplitude * omega**2 + 80 * G * 0.4 * 2 * amplitude
    need, _ = study_of(
        "seat-mover",
        lambda t: (0, 0, 0, 0, amplitude * (1 - cos(omega * t)), 0),
        2,
        mass_kg=80,
        center_mm=(0, 0, 400),
        inertia_kgm2=(9, 12, 7),
    ).needs()
    assert need.peak_load == approx(moment_nm / 2 * 60 / 300, rel=0.01)
    assert need.peak_speed == approx(degrees(amplitude) * omega * 300 / 60, rel=0.01)


@pytest.mark.parametrize("name", shipped_names("rig"))
def test_the_actuators_work_is_the_payloads_gain_in_energy(name):
    rig = load_profile(rig=name).rig
    payload = payload_for(rig, 50, (30, -20, 200), (3, 5, 7))
    times = np.arange(ROW_HZ)[:, None] / ROW_HZ
    reach = np.array([rig.unit_mm / 10] * 3 + [0.03] * 3) * [a in rig.free_axes for a in range(6)]
    poses = reach * np.sin(times * [3, 4, 5, 6, 7, 8] + [1, 2, 3, 4, 5, 6])
    positions = np.array([Kinematics(rig).solve(pose)[0] for pose in poses])
    mechanics = Mechanics(rig, payload)
    assert mechanics.poses_at(positions) == approx(poses, abs=1e-6)

    attitudes = [rotations.from_angles(*pose[3:]) for pose in poses]
    centre_mm = np.subtract(payload.center_mm, rig.center_mm)
    places_m = (poses[:, :3] + np.array(attitudes) @ centre_mm) / 1000
    rates = [
        rotations.body_rates(a, b, 2 / ROW_HZ)
        for a, b in zip(attitudes, attitudes[2:], strict=False)
    ]
    speeds = np.gradient(places_m, 1 / ROW_HZ, axis=0)[1:-1]
    energy_j = 50 * (G * places_m[1:-1, 2] + np.sum(speeds**2, axis=1) / 2)
    energy_j += np.square(rates) @ [3, 5, 7] / 2
    gain_w = np.gradient(energy_j, 1 / ROW_HZ)[3:-3]
    per_unit = pi / 180 if rig.leg_kind == "crank" else 0.001
    power_w = np.sum(mechanics.loads(poses, positions) * speed_of(positions), axis=1) * per_unit
    assert len(power_w) == len(inner(poses))
    assert power_w == approx(gain_w, abs=0.003 * abs(gain_w).max())


def test_a_tilted_head_feels_a_share_of_gravity_toward_the_high_side():
    force, rates = np.hsplit(motion_of(np.tile([0, 0, 0, 0.1, 0, 0], (9, 1))), 2)
    assert force[0] == approx([0, G * sin(0.1), G * (cos(0.1) - 1)])
    assert rates[0] == approx([0, 0, 0])


@pytest.mark.parametrize(
    ("factors", "expected"), [(OTOLITH, [0.7285, 0.5476, 0.4543]), (CANAL, [0.8285, 0.3776, 0.12])]
)
def test_the_inner_ear_answers_a_step_as_its_transfer_function_does(factors, expected):
    sense = Filter(factors, ROW_HZ)
    each_second = [sense(np.ones((ROW_HZ, 1)))[-1, 0] for _ in range(10)]
    assert [each_second[second - 1] for second in (1, 5, 10)] == approx(expected, abs=0.001)


def test_the_felt_error_of_a_lag_and_a_delay_is_that_of_their_phasor():
    s = 2j * pi * 1
    # At 250 Hz a setpoint is 2 ms old on average. The speed follows with a lag of its own.
    expected = abs(1 - np.exp(-s * (0.030 + 0.002)) / (1 + 0.1 * s * (1 + 0.004 * s)))
    plant = ("plant.lag_s=0.1", "plant.delay_s=0.03", "plant.dead_band=0", "actuators.pwm_hz=250")
    felt = study_of("four-post", heave(10, 1), 10, *plant).felt()
    assert felt.force_error_pct == approx(100 * expected, rel=0.03)
    assert felt.rate_error_pct is None


def test_the_share_over_the_rating_is_the_share_of_a_sine_above_a_level():
    swing_n = 25 * 0.020 * (2 * pi) ** 2
    study = study_of("four-post", heave(20, 1), 6, max_load=25 * G + swing_n / 2, mass_kg=100)
    shares = study.demand.shares()
    assert shares.any == shares.load == approx(100 * (0.5 - asin(0.5) / pi), abs=1)


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("name", shipped_names("rig"))
def test_the_quick_loads_are_near_those_of_the_exact_geometry(name):
    """At 1 to 2 Hz on every axis at once, until some leg is at 80 % of its travel."""
    rig = load_profile(rig=name).rig
    payload, kinematics = payload_for(rig), Kinematics(rig)
    times_s = np.arange(4 * ROW_HZ)[:, None] / ROW_HZ
    poses = reach_of(rig) * np.sin(times_s * [7, 8, 9, 10, 11.5, 12.5] + [1, 2, 3, 4, 5, 6])
    while (
        positions := np.array([kinematics.solve(at)[0] for at in poses])
    ).max() > 0.8 * rig.travel:
        poses *= 0.9
    exact = Mechanics(rig, payload).loads(poses, positions)
    quick = Loads(rig, payload).along(positions)
    assert abs(quick).max() == approx(abs(exact).max(), rel=0.12)
    assert np.linalg.norm(quick) == approx(np.linalg.norm(exact), rel=0.04)


def test_a_spread_gives_the_percentiles_of_a_known_distribution():
    spread = Spread()
    for part in np.split(np.linspace(0, 3, 10_000), 4):
        spread.add(part)
    assert (spread.exceeded_for(0.01), spread.exceeded_for(0.5)) == approx((2.97, 1.5), rel=0.005)
    assert spread.rms == approx(sqrt(3), rel=0.001)
