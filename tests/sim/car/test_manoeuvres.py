from functools import cache
from itertools import islice, pairwise
from math import nan

import numpy as np
import pytest

from seatloop.errors import InputError
from seatloop.rotations import body_rates, from_angles
from seatloop.samples import Interruption
from seatloop_sim.car import MANOEUVRES, drive_circuit

G = 9.80665
CRASHING = {"lap", "wall-hit", "two-car-contact"}


class Trace:
    """A manoeuvre as arrays, with accelerations worked out from its velocities."""

    def __init__(self, name, seed, rate_hz):
        self.samples = list(islice(MANOEUVRES[name](seed, rate_hz), 60 * rate_hz))
        self.time_s = self.column("time_s")
        self.velocity = self.column("velocity_mps")[:, :2] @ [1, 1j]
        self.position = self.column("position_m")[:, :2] @ [1, 1j]
        self.speed = abs(self.velocity)
        self.acceleration = np.diff(self.velocity, prepend=0) * rate_hz
        self.heading = np.exp(1j * self.column("yaw_rad"))
        self.forward = (self.acceleration / self.heading).real
        self.leftward = (self.acceleration / self.heading).imag
        self.hit = np.diff(self.column("damage"), prepend=0) > 0

    def column(self, name):
        return np.array([getattr(sample, name) for sample in self.samples])

    def during(self, start_s, end_s):
        return (self.time_s >= start_s) & (self.time_s < end_s)


@cache
def trace(name, seed=0, rate_hz=100):
    return Trace(name, seed, rate_hz)


@pytest.mark.slow
def test_the_seed_decides_the_lap():
    assert list(drive_circuit()) == trace("lap").samples
    assert trace("lap", 1).samples[1000] != trace("lap").samples[1000]


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "rate_hz"), [(0, 100), (1, 100), (2, 30), (3, 60), (4, 500)])
def test_a_lap_has_everything_and_exactly_one_wall_hit(seed, rate_hz):
    lap = trace("lap", seed, rate_hz)
    assert 35 < lap.time_s[-1] < 45
    assert list(lap.column("interruption") == Interruption.COUNTDOWN) == list(lap.time_s < 3)
    assert np.ptp(lap.time_s[lap.hit]) < 0.15
    span = round(0.06 * rate_hz)
    assert (lap.speed[:-span] - lap.speed[span:]).max() > 4

    before_hit = lap.time_s < lap.time_s[lap.hit][0]
    assert lap.forward[before_hit].min() < -0.7 * G
    assert lap.forward[before_hit].max() > 1.2 * 5.5  # more than the engine gives without nitro
    assert lap.leftward[before_hit].max() > 0.7 * G
    assert lap.leftward[before_hit].min() < -0.7 * G
    assert abs(np.diff(lap.column("velocity_mps")[:, 2])).max() * rate_hz > 0.1 * G

    turned_rad = np.unwrap(lap.column("yaw_rad"))
    assert turned_rad[-1] == pytest.approx(2 * np.pi, abs=0.2)
    sideslip_rad = np.angle(lap.velocity / lap.heading)[lap.speed > 3]
    assert abs(sideslip_rad).max() < 0.6


@pytest.mark.parametrize("name", MANOEUVRES)
def test_a_manoeuvre_starts_and_ends_at_rest_on_an_even_clock(name):
    run = trace(name)
    assert run.time_s.tolist() == [number / 100 for number in range(len(run.samples))]
    assert run.speed[0] == 0
    assert run.speed[-50:].max() < 0.01
    assert run.hit.any() == (name in CRASHING)


@pytest.mark.parametrize("name", MANOEUVRES)
def test_position_and_attitude_agree_with_velocity_and_rates(name):
    run = trace(name)
    smooth = ~(run.hit[1:] | run.hit[:-1])
    mean_velocity = (run.velocity[1:] + run.velocity[:-1]) / 2
    assert abs(np.diff(run.position) * 100 - mean_velocity)[smooth].max() < 0.02

    attitudes = [from_angles(s.roll_rad, s.pitch_rad, s.yaw_rad) for s in run.samples]
    turning = np.array([body_rates(*pair, 0.01) for pair in pairwise(attitudes)])
    rates = run.column("rates_radps")
    assert abs(turning - (rates[1:] + rates[:-1]) / 2)[smooth].max() < 0.03


@pytest.mark.parametrize("name", MANOEUVRES)
def test_only_a_hit_comes_near_what_reads_as_a_crash(name):
    # In recorded games, acceleration less its 50 ms mean is 5 g or more in a hit, and at most 2.2 g
    # otherwise.
    run = trace(name)
    sudden_g = abs(run.acceleration - np.convolve(run.acceleration, np.ones(5) / 5)[:-4]) / G
    near_hit = np.convolve(run.hit, np.ones(6))[:-5] > 0
    sliding_after_hit = np.convolve(run.hit, np.ones(100))[:-99] > 0
    assert sudden_g[~sliding_after_hit].max() < 0.5
    assert sudden_g[~near_hit].max() < 1
    assert (sudden_g.max() > 5) == (name in CRASHING)


def test_the_skid_pad_gives_speed_squared_over_radius_toward_the_left():
    run = trace("skid-pad")
    steady = run.during(10, 16)
    # The pad's centre is 40 m to the left of the start.
    radius_m = abs(run.position[steady] - 40j)
    assert radius_m == pytest.approx(40, abs=0.5)
    assert run.leftward[steady] == pytest.approx(run.speed[steady] ** 2 / radius_m, rel=0.01)
    assert run.column("rates_radps")[steady, 2] == pytest.approx(16 / 40, rel=0.04)
    assert run.column("roll_rad")[steady].min() > 0.02  # it leans out, so the left side rises


def test_the_brake_test_stops_in_the_distance_that_its_friction_and_drag_allow():
    run = trace("brake-test")
    start = np.flatnonzero(run.column("brake") == 1)[0] - 1
    speed_mps = run.speed[start]
    assert speed_mps == pytest.approx(100 / 3.6, rel=0.01)
    friction_mps2, drag_per_m, lag_s = 9.5 + 0.15, 3.5e-4, 0.08
    braking_m = np.log1p(drag_per_m * speed_mps**2 / friction_mps2) / (2 * drag_per_m)
    travelled_m = abs(run.position[-1] - run.position[start])
    assert travelled_m == pytest.approx(braking_m + speed_mps * lag_s, rel=0.01)
    assert run.column("pitch_rad")[start + 100] > 0.02  # the nose dives
    assert run.column("pitch_rad")[250] < -0.01  # and it rose at the launch


def test_the_slalom_swings_evenly_both_ways():
    leftward = trace("slalom").leftward
    swings = np.sign(leftward[abs(leftward) > 0.4 * G])
    assert np.count_nonzero(np.diff(swings)) >= 7
    assert leftward.max() == pytest.approx(-leftward.min(), rel=0.1)


def test_a_kerb_lifts_the_side_that_is_on_it():
    run = trace("kerbs")
    x_m, roll_rad = run.position.real, run.column("roll_rad")
    tilt_rad = 0.025 / 1.6
    assert roll_rad[(x_m > 85) & (x_m < 100)].mean() == pytest.approx(tilt_rad, rel=0.3)
    assert roll_rad[(x_m > 200) & (x_m < 215)].mean() == pytest.approx(-tilt_rad, rel=0.3)


def test_nitro_surges_by_38_percent_until_it_overheats():
    run = trace("nitro")
    thrust = run.forward + 0.15 + 3.5e-4 * run.speed**2
    assert thrust[run.during(3.0, 3.5)] == pytest.approx(5.5, rel=0.01)
    assert thrust[run.during(4.0, 6.1)] == pytest.approx(5.5 * 1.38, rel=0.01)
    assert thrust[run.during(6.6, 7.0)] == pytest.approx(5.5, rel=0.01)


@pytest.mark.parametrize("name", sorted(CRASHING))
def test_damage_is_ten_thousand_for_each_metre_a_second_of_a_hit(name):
    run = trace(name)
    change_mps = abs(run.acceleration[run.hit].sum()) / 100
    assert run.samples[-1].damage == pytest.approx(10_000 * change_mps, rel=0.1)


def test_the_rival_is_named_while_the_cars_touch():
    run = trace("two-car-contact")
    assert {s.touching for s, hit in zip(run.samples, run.hit, strict=True) if hit} == {("rival",)}
    assert run.samples[-1].touching == ()


@pytest.mark.parametrize("rate_hz", [0, 0.99, -100, 10_001, nan])
def test_an_impossible_rate_is_refused_at_once(rate_hz):
    with pytest.raises(InputError, match="from 1 to 10000"):
        drive_circuit(rate_hz=rate_hz)
