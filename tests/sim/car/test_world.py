from itertools import pairwise
from math import dist, hypot, pi

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seatloop_sim.car import Controls, contact
from seatloop_sim.car.boost import draft
from seatloop_sim.car.track import circle, circuit, proving_ground
from seatloop_sim.car.vehicle import GYRATION_RADIUS_M, Vehicle
from seatloop_sim.car.world import World

STEP_S = 0.0025


def moving(name, x_m=0.0, y_m=0.0, speed_mps=0.0):
    car = Vehicle(name)
    car.place(x_m, y_m, 0.0)
    car.vx_mps = speed_mps
    return car


def drive(car, controls, duration_s):
    car.controls = controls
    for _ in range(round(duration_s / STEP_S)):
        car.step([0.0] * 4, STEP_S)


def test_a_round_track_is_two_pi_r_long():
    assert circle(40).length_m == pytest.approx(2 * pi * 40)


def test_the_circuit_closes_and_its_outline_has_no_jumps():
    outline = circuit().outline()
    for line in (outline.centre, *outline.edges, *outline.walls):
        assert dist(line[0], line[-1]) < 1e-6
        assert max(dist(*pair) for pair in pairwise(line)) < 3
    assert len(outline.kerbs) == 3


@given(st.floats(-700, 2000), st.floats(-9, 9), st.floats(-2, 2))
def test_a_point_is_found_where_it_was_put(distance_m, offset_m, guess_error_m):
    track = circuit()
    found = track.locate(*track.point(distance_m, offset_m), distance_m + guess_error_m)
    assert found[0] == pytest.approx(distance_m, abs=0.8)
    assert found[1] == pytest.approx(offset_m, abs=0.1)


@given(st.floats(-1.7, 1.7), st.floats(2, 40))
def test_a_contact_keeps_momentum_and_gains_no_energy(aside_m, closing_mps):
    cars = [moving("player", speed_mps=10 + closing_mps), moving("rival", 4.0, aside_m, 10)]

    def momentum():
        spin = GYRATION_RADIUS_M**2
        return (
            sum(car.vx_mps for car in cars),
            sum(car.vy_mps for car in cars),
            sum(c.x_m * c.vy_mps - c.y_m * c.vx_mps + spin * c.yaw_rate_radps for c in cars),
        )

    def energy():
        return sum(c.speed_mps**2 + (GYRATION_RADIUS_M * c.yaw_rate_radps) ** 2 for c in cars)

    momentum_before, energy_before = momentum(), energy()
    for _ in range(400):
        # On ice, so that nothing but the contact acts.
        for car in cars:
            car.x_m += car.vx_mps * STEP_S
            car.y_m += car.vy_mps * STEP_S
            car.yaw_rad += car.yaw_rate_radps * STEP_S
        contact.hit_each_other(*cars, STEP_S)
    assert cars[0].damage == cars[1].damage > 0
    assert momentum() == pytest.approx(momentum_before, abs=1e-6)
    assert energy() < energy_before


def test_a_wall_holds_a_car_that_hits_it_square_at_top_speed():
    world = World(proving_ground(), seed=0)
    car = world.add_car("player", 50.0)
    car.yaw_rad, car.vy_mps = pi / 2, 47.0
    offsets_m = []
    for _ in range(100):
        world.step(STEP_S)
        offsets_m.append(car.offset_m)
    assert max(offsets_m) < 9
    assert -47 * 0.7 < car.vy_mps < 0


@pytest.mark.parametrize(
    ("throttle", "cap_bonus", "cap_mps"), [(1, 0, 42), (1, 0.12, 42 * 1.12), (-1, 0, -8)]
)
def test_speed_settles_just_under_its_cap(throttle, cap_bonus, cap_mps):
    car = moving("player")
    car.cap_bonus = cap_bonus
    drive(car, Controls(throttle=throttle), 20)
    assert 0.98 < car.forward_speed_mps / cap_mps < 1


@pytest.mark.parametrize("steer", [-1, 1])
@pytest.mark.parametrize("speed_mps", [8, 20, 42])
def test_full_lock_turns_that_way_within_the_grip_and_without_a_spin(steer, speed_mps):
    car = moving("player", speed_mps=speed_mps)
    for _ in range(300):
        before = (car.vx_mps, car.vy_mps)
        drive(car, Controls(steer=steer, throttle=0.3), 0.01)
        assert hypot(car.vx_mps - before[0], car.vy_mps - before[1]) / 0.01 < 1.35 * 9.81
        assert car.forward_speed_mps > 0.9 * car.speed_mps
    assert steer * car.yaw_rad > 0.5


def test_nitro_leaves_the_steering_alone():
    plain, boosted = moving("plain", speed_mps=25), moving("boosted", speed_mps=25)
    boosted.drive_bonus, boosted.cap_bonus = 0.38, 0.12
    for car in (plain, boosted):
        drive(car, Controls(steer=0.5), 1.0)
    assert boosted.yaw_rad == plain.yaw_rad != 0


def test_the_handbrake_swings_the_tail_out():
    car = moving("player", speed_mps=20)
    drive(car, Controls(steer=1, handbrake=1), 1.2)
    assert car.forward_speed_mps < 0.7 * car.speed_mps


@pytest.mark.parametrize(
    ("ahead_m", "aside_m", "speed_mps", "bonus"),
    [
        (8, 0, 20, 0.15),
        (19, 0, 20, 0.075),
        (30, 0, 20, 0),
        (-8, 0, 20, 0),
        (8, 2.0, 20, 0.15),
        (8, -2.01, 20, 0),
        (8, 0, 12, 0.15),
        (8, 0, 11.99, 0),
    ],
)
def test_the_slipstream_lies_close_behind_a_fast_car(ahead_m, aside_m, speed_mps, bonus):
    follower, leader = moving("player", speed_mps=speed_mps), moving("rival", ahead_m, aside_m, 20)
    assert draft(follower, leader) == pytest.approx(bonus)
