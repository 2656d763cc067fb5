from math import cos, degrees, hypot, radians, sin

import pytest
from pytest import approx

from seatloop.ticks.calibration import Calibration
from seatloop.ticks.states import Source


def counts_of(force_g, rates_dps=(0, 0, 0)):
    return [round(part * 2048) for part in force_g] + [round(rate * 16.4) for rate in rates_dps]


def angle_deg(a, b):
    return degrees(hypot(*(x - y for x, y in zip(a, b, strict=True))))


def test_gravity_is_removed_at_any_tilt(make):
    twin = make(source=Source.IMU)
    up = (0.5, -0.5, 0.5**0.5)
    twin.run(0.6, counts=counts_of(up))
    assert angle_deg(twin.up, up) < 0.05
    assert (twin.long_g, twin.lateral_g) == approx((0, 0), abs=0.001)


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("board", ["pico", "esp32"])
@pytest.mark.parametrize("axis", [0, 1], ids=["roll", "pitch"])
def test_it_follows_whole_turns_by_the_gyroscope(make, board, axis):
    twin = make(source=Source.IMU, board=board)
    twin.tick(counts=counts_of((0, 0, 1)))
    while twin.time_s < 2.3:
        angle = radians(300) * twin.time_s
        up = (-sin(angle), 0, cos(angle)) if axis else (0, sin(angle), cos(angle))
        twin.tick(counts=counts_of(up, (0, 300, 0) if axis else (300, 0, 0)))
        assert angle_deg(twin.up, up) < 0.1


def test_turning_about_the_vertical_changes_nothing(make):
    twin = make(source=Source.IMU)
    twin.run(1, counts=counts_of((0.6, 0, 0.8), (600, 0, 800)))
    assert angle_deg(twin.up, (0.6, 0, 0.8)) < 0.1


def test_a_short_push_is_g_and_not_tilt(make):
    twin = make(source=Source.IMU)
    twin.run(0.5, counts=counts_of((0, 0, 1)))
    twin.run(0.6, counts=counts_of((0.5, 0.25, 1)))
    # A Butterworth low-pass with w = sqrt(2) / 3 has passed 3.5 % of a step after 0.6 s.
    assert twin.up[0] == approx(0.035 * 0.5, abs=0.001)
    assert (twin.long_g, twin.lateral_g) == approx((0.485, -0.242), abs=0.005)


@pytest.mark.parametrize(("offset_dps", "learnt"), [(5.5, True), (-5.5, True), (6, False)])
def test_a_steady_rate_at_rest_is_an_offset_unless_it_is_a_turn(make, offset_dps, learnt):
    twin = make(source=Source.IMU)
    twin.run(1.5, counts=counts_of((0, 0, 1), (offset_dps, 0, 0)))
    assert (angle_deg(twin.up, (0, 0, 1)) < 0.02) == learnt


@pytest.mark.parametrize(
    ("axis", "wobble", "learnt"), [(0, 128, True), (0, 129, False), (5, 16, True), (5, 17, False)]
)
def test_an_offset_is_learnt_only_while_the_readings_are_still(make, axis, wobble, learnt):
    twin = make(source=Source.IMU)
    for tick in range(1000):
        counts = counts_of((0, 0, 1), (3, 0, 0))
        counts[axis] += wobble * (tick % 100 == 99)
        twin.tick(counts=counts)
    assert (abs(twin.up[1]) < 0.001) == learnt


def test_a_slow_smooth_turn_later_on_is_not_taken_for_an_offset(make):
    twin = make(source=Source.IMU)
    twin.run(0.5, counts=counts_of((0, 0, 1)))
    for tick in range(1500):
        up = (0, sin(radians(3) * tick / 1000), cos(radians(3) * tick / 1000))
        twin.tick(counts=counts_of(up, (3, 0, 0)))
    assert angle_deg(twin.up, up) < 0.15


def test_calibration_corrects_offset_gain_and_mounting(make):
    on_its_side = ((0, 1, 0), (0, 0, 1), (1, 0, 0))
    calibration = Calibration(
        accelerometer=((0, 1, 0), (0, 0, 1), (1 / 1.05, 0, 0)),
        mounting=on_its_side,
        accelerometer_offset_g=(0.1, -0.05, 0),
        gyroscope_offset_radps=(0, radians(15), 0),
    )
    twin = make(source=Source.IMU, calibration=calibration)
    twin.run(0.3, counts=counts_of((1.05, 0.1, -0.05), (0, 0, 15)))
    assert angle_deg(twin.up, (0, 0, 1)) < 0.05


@pytest.mark.parametrize("axis", range(3))
def test_up_stays_a_unit_vector_under_8_g(make, axis):
    twin = make(source=Source.IMU)
    twin.run(0.01, counts=[16_384 * (index == axis) for index in range(6)])
    assert twin.up == approx([int(index == axis) for index in range(3)], abs=0.001)


def test_after_the_first_rest_up_is_the_mean_reading_and_not_the_last(make):
    twin = make("imu.rest_s=0.1", source=Source.IMU)
    for tick in range(102):
        twin.tick(counts=[60 if tick % 2 else -60, 0, 2048, 0, 0, 0])
    assert twin.up == approx([0, 0, 1], abs=0.001)
