"""For any board and rig: `pytest tests/hardware --seatloop-port COM3 --seatloop-arm`."""

from math import cos, hypot, sin
from statistics import fmean

import pytest

from seatloop.testing import TelemetrySample

G_MPS2 = 9.80665
RATE_HZ = 100


def circle(speed_mps, radius_m, seconds):
    """Anticlockwise, which is a left turn, where the radius is positive."""
    for step in range(round(seconds * RATE_HZ)):
        yaw_rad = speed_mps / radius_m * step / RATE_HZ
        velocity_mps = (speed_mps * cos(yaw_rad), speed_mps * sin(yaw_rad), 0.0)
        yield TelemetrySample(time_s=step / RATE_HZ, velocity_mps=velocity_mps, yaw_rad=yaw_rad)


def braking(seconds):
    """At 0.8 g, from 40 m/s."""
    for step in range(round(seconds * RATE_HZ)):
        speed_mps = 40 - 0.8 * G_MPS2 * step / RATE_HZ
        yield TelemetrySample(time_s=step / RATE_HZ, velocity_mps=(speed_mps, 0.0, 0.0), brake=1.0)


def furthest(snapshot):
    return max(map(abs, snapshot.positions))


@pytest.fixture
def bench(seatloop_bench):
    return seatloop_bench


@pytest.fixture
def bench_with_imu(bench):
    if bench.identity["imu"] == "none":
        pytest.skip("No IMU answered.")
    return bench


def test_gravity_reads_one_g(bench_with_imu):
    forces_g = [hypot(*each.imu.force_g) for each in bench_with_imu.wait(0.2) if each.imu]
    # Uncalibrated, an MPU-6050 may be out by 80 mg and 3 %.
    assert fmean(forces_g) == pytest.approx(1, abs=0.12)


@pytest.mark.parametrize(("radius_m", "side"), [(50, -1), (-50, 1)], ids=["left", "right"])
def test_a_circle_gives_v_squared_over_r_toward_its_centre(bench, radius_m, side):
    bench.play(circle(20, radius_m, seconds=1))
    assert bench.latest.lat_g == pytest.approx(side * 20**2 / 50 / G_MPS2, abs=0.01)
    assert bench.latest.long_g == pytest.approx(0, abs=0.01)


def test_braking_tips_the_seat_forward_as_the_imu_feels_it(bench_with_imu):
    bench = bench_with_imu
    bench.arm()
    bench.wait(0.3)
    level_deg = bench.latest.imu.pitch_deg
    bench.play(braking(seconds=2))
    assert bench.latest.pitch_deg > 0.5
    felt_deg = bench.latest.imu.pitch_deg - level_deg
    assert felt_deg == pytest.approx(bench.latest.pitch_deg, rel=0.25)


def test_silence_eases_the_rig_to_neutral(bench):
    safety = bench.profile.safety
    bench.arm()
    bench.play(braking(seconds=1))
    tipped = furthest(bench.latest)
    assert tipped > 0.05

    silence = bench.wait(safety.stale_s + safety.ramp_s + 0.1)
    assert (bench.latest.state, furthest(bench.latest)) == ("holding", 0)
    on_the_way = [each.time_s for each in silence if 0.1 * tipped < furthest(each) < 0.9 * tipped]
    assert on_the_way[-1] - on_the_way[0] > 0.1


@pytest.mark.seatloop(source="axes")
def test_parking_ends_at_neutral_and_disarmed(bench):
    bench.arm()
    bench.move([0.3] * bench.profile.actuator_count, over_s=0.3)
    bench.wait(0.2)
    assert furthest(bench.latest) == pytest.approx(0.3, abs=0.001)

    bench.park()
    assert (bench.latest.state, bench.latest.stop) == ("disarmed", "parked")
    assert furthest(bench.latest) < 0.05  # a motor's is read from its pot


def test_a_stop_latches_until_the_rig_is_armed_again(bench):
    bench.arm()
    bench.stop()
    assert {(each.state, each.stop) for each in bench.wait(0.3)} == {("fault", "stopped")}
    bench.park()
    assert bench.latest.state == "fault"

    bench.arm()
    assert (bench.latest.state, bench.latest.stop) == ("holding", None)
