"""A logged hit counts once, at any rate, and nothing else that moves the speed does."""

import random
from dataclasses import replace
from math import hypot

import pytest
from pytest import approx

from seatloop.inputs import open_recording
from support.captures import G, along
from support.findings import findings
from support.hits import HIT_AT_S, logged, struck
from support.recordings import field_case

FULL = "speed longitudinal lateral"


@pytest.fixture
def found(tmp_path):
    def found(cars, channels=FULL):
        (path := tmp_path / "log.csv").write_text(logged(cars, channels))
        return findings(open_recording(path).samples())

    return found


def held(cars, rows, late=0):
    """With the speed of a GPS receiver that has a fix every so many rows."""
    return [replace(c, vx=cars[max(0, n - n % rows - late)].vx) for n, c in enumerate(cars)]


@pytest.mark.parametrize("channels", [FULL, "speed bearing", "vx vy yaw"])
@pytest.mark.parametrize("rate_hz", [5, 10, 20, 50, 200])
@pytest.mark.parametrize(("lasts_s", "phase"), [(0.009, 0.1), (0.009, 0.9), (0.08, 0.7)])
def test_a_hit_counts_once_wherever_it_falls(found, channels, rate_hz, lasts_s, phase):
    [crash] = found(struck(rate_hz, -12, lasts_s=lasts_s, phase=phase), channels).crashes
    assert sum(impact.delta_v_mps for impact in crash.impacts) == approx(12, rel=0.15)
    assert crash.start_s == approx(HIT_AT_S, abs=0.1 + 2 / rate_hz)


@pytest.mark.parametrize("rate_hz", [2, 10, 25])
@pytest.mark.parametrize("size_g", [0, 15, 26, 114])
def test_one_rows_acceleration_is_not_stretched_over_its_step(found, rate_hz, size_g):
    lost_mps = 4.4 if rate_hz > 2 else 15
    cars = along([30.0] * 20 + [30 - lost_mps] * 20, rate_hz, [0.0] * 40)
    cars[20] = replace(cars[20], forward_mps2=-size_g * G)
    result = found(cars)
    assert (result.delta_vs_mps, result.braking_g) == ([approx(lost_mps, rel=0.05)], 0)


@pytest.mark.parametrize("rate_hz", [10, 50])
def test_a_glancing_hit_gets_its_sideways_part_from_the_bearing(found, rate_hz):
    cars = struck(rate_hz, -6, 8, lasts_s=0.009, phase=0.2)
    assert found(cars, f"{FULL} bearing").delta_vs_mps == [approx(hypot(6, 8), rel=0.1)]


@pytest.mark.parametrize(("rows", "late"), [(10, 0), (10, 40), (100, 0), (100, 50)])
def test_a_late_gps_speed_does_not_repeat_the_accelerometers_hit(found, rows, late):
    cars = held(struck(100, -20), rows, late)
    assert found(cars).delta_vs_mps == [approx(20, rel=0.1)]


def test_the_speed_makes_up_what_an_accelerometer_clips(found):
    cars = [replace(c, forward_mps2=max(c.forward_mps2, -4 * G)) for c in struck(100, -12)]
    assert found(held(cars, 10)).delta_vs_mps == [approx(12, rel=0.1)]


def test_a_hit_shows_in_a_gps_speed_that_is_held(found):
    cars = [replace(car, forward_mps2=-0.4) for car in held(struck(50, -10), 5)]
    assert found(cars).delta_vs_mps == [approx(10, rel=0.1)]


def braking(rate_hz, size_g):
    """From 2 to 4 s, between stretches of coasting."""
    times_s = [n / rate_hz for n in range(8 * rate_hz)]
    return along([70 - t / 3 - size_g * G * min(2, max(0, t - 2)) for t in times_s], rate_hz)


@pytest.mark.parametrize("channels", [FULL, "speed bearing"])
@pytest.mark.parametrize("size_g", [1.0, 1.6])
@pytest.mark.parametrize(("rows", "late"), [(5, 0), (50, 0), (50, 30), (10, 25)])
def test_a_held_gps_speed_is_no_hit(found, channels, size_g, rows, late):
    assert not found(held(braking(50, size_g), rows, late), channels).crashes


@pytest.mark.parametrize("channels", [FULL, "speed bearing"])
@pytest.mark.parametrize("speed", ["frozen", "zero", "locking"])
def test_a_lost_fix_or_a_locked_wheel_is_no_hit(found, channels, speed):
    cars = braking(50, 1)
    rows = range(110, 150 if speed == "locking" else 200)
    for n in rows:
        share = max(0.2, 1 - (n - 109) / 4, 1 - (150 - n) / 4)
        wrong = {"frozen": cars[109].vx, "zero": 0.0, "locking": cars[n].vx * share}[speed]
        cars[n] = replace(cars[n], vx=wrong)
    assert not found(cars, channels).crashes


@pytest.mark.parametrize("channels", [FULL, "speed bearing", f"{FULL} x y"])
@pytest.mark.parametrize("rate_hz", [10, 60])
def test_a_reset_to_the_pits_is_no_hit(found, channels, rate_hz):
    cars = along([40.0] * 30 + [0.0] * 30, rate_hz, [0.0] * 60)
    cars[30:] = [replace(car, x=-300) for car in cars[30:]]
    result = found(cars, channels)
    assert (result.crashes, result.braking_g) == ([], 0)


def test_the_position_tells_a_dead_stop_from_a_reset_and_a_rolling_reset_from_a_hit(found):
    assert found(along([9.0] * 30 + [0.0] * 30, 50, [0.0] * 60), f"{FULL} x y").delta_vs_mps == [
        approx(9)
    ]
    cars = along([40.0] * 30 + [16.0] * 30, 50, [0.0] * 60)
    cars[30:] = [replace(car, x=car.x - 300) for car in cars[30:]]
    assert not found(cars, f"{FULL} x y").crashes


@pytest.mark.parametrize("rate_hz", [10, 60, 333])
@pytest.mark.parametrize(("from_mps", "crashes"), [(0.17, 0), (0.48, 0), (1.4, 1)])
def test_a_games_halt_is_no_hit_but_a_wall_at_walking_pace_is(found, rate_hz, from_mps, crashes):
    speeds = [from_mps + (30 - n) / rate_hz for n in range(31)] + [0.0] * 30
    cars = along(speeds, rate_hz)
    cars[31] = replace(cars[31], forward_mps2=-from_mps * 333)
    assert len(found(cars).crashes) == crashes


UNAIDED = pytest.mark.parametrize("channels", ["speed bearing", "vx vy yaw"])


@UNAIDED
@pytest.mark.parametrize(("rate_hz", "phase"), [(5, 0.1), (5, 0.5), (10, 0.1), (10, 0.6)])
@pytest.mark.parametrize("lost_mps", [4, 5])
def test_a_light_hit_shows_in_a_slow_speed_alone(found, channels, rate_hz, phase, lost_mps):
    result = found(struck(rate_hz, -lost_mps, phase=phase), channels)
    assert result.delta_vs_mps == [approx(lost_mps, rel=0.1)]


@UNAIDED
@pytest.mark.parametrize("rate_hz", [5, 10])
@pytest.mark.parametrize(("dab_g", "hardest_g"), [(1.2, 0), (2, 1.6), (3.5, 4)])
def test_a_dab_of_brakes_that_can_do_as_much_is_no_hit(found, channels, rate_hz, dab_g, hardest_g):
    def speed_mps(time_s):
        dabbed_s, braked_s = min(0.2, max(0, time_s - 2)), min(1.4, max(0, time_s - 6))
        return 90 - time_s / 3 - G * (dab_g * dabbed_s + hardest_g * braked_s)

    cars = along([speed_mps(n / rate_hz) for n in range(10 * rate_hz)], rate_hz)
    assert not found(cars, channels).crashes


@pytest.mark.parametrize("channels", [FULL, "vx vy yaw"])
def test_tyre_chatter_is_no_crash_but_a_hit_in_the_midst_of_it_is(found, channels):
    chance = random.Random(5)
    swings = [6 * min(1, n / 60) * G / 120 * chance.uniform(0.5, 1) for n in range(400)]
    speeds = [60 + swing * (-1) ** n for n, swing in enumerate(swings)]
    assert not found(along(speeds, 60), channels).crashes
    speeds = [speed - 25 * min(1, max(0, n - 300) / 3) for n, speed in enumerate(speeds)]
    [crash] = found(along(speeds, 60), channels).crashes
    assert crash.start_s == approx(5, abs=0.06)


def test_the_real_wall_in_assetto_corsa():
    opened = open_recording(field_case("real-ac-wall.csv", "field-2"))
    [crash] = findings(opened.samples()).crashes
    [impact] = crash.impacts
    assert crash.start_s == approx(4.1, abs=0.1) and 11.6 <= impact.delta_v_mps <= 22
    assert "glitch" not in " ".join(opened.warnings)
