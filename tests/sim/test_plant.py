from math import degrees, exp, radians, sin

import pytest
from pytest import approx

from seatloop.profile import load_profile
from seatloop_sim.plant.bench import Plant
from seatloop_sim.plant.platform import Platform
from support.extras import with_extras
from support.twins import profile_with


def plant_with(*overrides, rig="seat-mover"):
    return Plant(load_profile("pico", rig, overrides=overrides))


def pulse(plant, degrees_, seconds):
    plant.pins.set(2, (1500 + 11 * degrees_) / 20_000, 50)
    for _ in range(round(seconds * 1000)):
        plant.step()
    return plant.actuators[0].position


def test_a_servo_lags_by_its_time_constant():
    plant = plant_with("plant.dead_band=0", "plant.lag_s=0.1")
    assert pulse(plant, 10, 0.2) == approx(10 * (1 - exp(-2)), abs=0.1)


def test_a_servo_has_a_top_speed():
    plant = plant_with("plant.top_speed=100")
    assert pulse(plant, 45, 0.1) - pulse(plant, 45, 0.1) == approx(-10, abs=0.01)


def test_a_servo_ignores_what_is_inside_its_dead_band():
    plant = plant_with("plant.dead_band=2")
    assert pulse(plant, 0.9, 0.3) == 0
    assert pulse(plant, 3, 0.5) == approx(2, abs=0.01)


def test_a_servo_hears_one_pulse_a_frame():
    plant = plant_with()
    pulse(plant, 0, 0.005)
    assert pulse(plant, 20, 0.013) == 0
    assert pulse(plant, 20, 0.005) > 0


def test_a_servo_with_no_pulse_stays_where_it_is():
    plant = plant_with()
    there = pulse(plant, 20, 0.5)
    plant.pins.release_all()
    for _ in range(200):
        plant.step()
    assert not plant.is_powered and plant.actuators[0].position == approx(there, abs=0.01)


@pytest.mark.parametrize(
    ("wiring", "levels", "drive"),
    [
        ("ibt2", (0.5, 0, 1), 0.5),
        ("ibt2", (0.4, 1, 1), -0.6),
        ("ibt2", (0.5, 0, 0), 0),
        ("ibt2", (0.1, 0, 1), 0),
        ("two-direction-pins", (0.5, 1, 0), 0.5),
        ("two-direction-pins", (0.5, 0, 1), -0.5),
    ],
)
def test_a_motor_settles_where_duty_meets_friction_load_and_back_emf(wiring, levels, drive):
    plant = Plant(profile_with(f"actuators.wiring={wiring}", rig="seat-mover-wiper"))
    motor = plant.actuators[0]
    plant.pins.set(plant.profile.pins.dead_man, 1)
    for pin, level in zip(motor.pins, levels, strict=True):
        plant.pins.set(pin, level)
    for _ in range(300):
        before = motor.shaft
        plant.step()
    speed = 300 * (drive - 0.04 - 0.08 * drive / abs(drive)) if drive else 0
    assert (motor.shaft - before) * 1000 == approx(speed, rel=0.01)
    assert abs(motor.shaft - motor.position) == approx(0.25 if drive else 0)
    assert motor.pot_counts() == approx(2048 + 15 * motor.shaft, abs=6)


@pytest.mark.parametrize(
    ("rig", "positions", "pose"),
    [
        ("seat-mover", [-1.642, -30.071], [0, 0, 0, 4, -3, 0]),
        ("four-post", [33.555, 12.622, 7.378, -13.555], [0, 0, 10, 2, -1.5, 0]),
        ("stewart", [1.345, 28.949, 21.906, 10.552, -10.932, 14.747], [5, -3, 4, 3, -4, 6]),
    ],
)
def test_the_platform_goes_where_the_kinematics_tables_say_and_feels_gravity(rig, positions, pose):
    overrides = ["rig.head_mm=[0, 0, 0]"] * (rig == "stewart")
    platform = Platform(load_profile("pico", rig, overrides=overrides))
    for _ in range(60):
        felt = platform.step(positions)
    assert [*platform.pose[:3], *map(degrees, platform.pose[3:])] == approx(pose, abs=0.002)
    assert felt[0] == approx(-9.80665 * sin(radians(pose[4])), abs=0.001)


def test_the_imu_feels_heave_and_the_rate_of_tilt():
    platform = Platform(load_profile("pico", "four-post"))
    for step in range(50):
        rise_mm, lean_mm = 1000 * (step / 1000) ** 2, 30 * step / 1000
        felt = platform.step([rise_mm + lean_mm, rise_mm - lean_mm] * 2)
    assert (felt[2], felt[3]) == approx((9.80665 + 2, 30 / 300), abs=0.002)


@pytest.mark.parametrize("rig", ["seat-mover", "seat-mover-wiper", "four-post-step"])
def test_a_belt_with_no_power_is_pulled_slack(rig):
    pins = ("pins.motors=[[2, 10, 11], [3, 12, 13], [4, 5, 6]]", "pins.pots=[26, 27, 28]")
    profile = load_profile("pico", rig, overrides=(*with_extras(rig, "left_belt"), *pins))
    plant = Plant(profile)
    belt = plant.actuators[-1]
    belt.position = belt.shaft = profile.rig.travel
    for _ in range(1200):
        belt.step(plant.pins)
    assert belt.position < -0.95 * profile.rig.travel
