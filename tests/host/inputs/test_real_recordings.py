"""Signs, scales and clocks, by the physics of other people's recordings."""

import random
from functools import cache
from itertools import pairwise, permutations, product

import numpy as np
import pytest

from seatloop.inputs import open_recording
from seatloop.rotations import from_angles, rotate, transpose
from support.captures import G, accelerations, decode, interruptions, real_packets
from support.recordings import recording

DIRT = ["dirt2-hits.pcap", "dirt2-clean.pcapng", "dirt1-teleport-and-hit.pcap"]
WITH_POSITIONS = [*DIRT, "ac-monza.pcap", "pcars1-dubai.pcap", "forza-laguna-seca.csv"]
LAPS = [*WITH_POSITIONS, "racechrono-lap.csv"]


@cache
def samples_of(name, folder="games"):
    return list(open_recording(recording(f"{folder}/{name}")).samples())


def body_velocity(sample):
    attitude = from_angles(sample.roll_rad, sample.pitch_rad, sample.yaw_rad)
    return rotate(transpose(attitude), sample.velocity_mps)


@cache
def seconds_of(name):
    """Channels of the longest stretch of driving, averaged over each second."""
    rows = [
        (
            s.time_s,
            s.forward_speed_mps if s.velocity_mps is None else body_velocity(s)[0],
            0 if s.velocity_mps is None else body_velocity(s)[1] * s.rates_radps[2],
            *a,
            s.brake or 0,
            s.roll_rad,
            s.pitch_rad,
            s.yaw_rad,
            *(s.rates_radps or (0, 0, 0)),
            *(s.position_m or (0, 0, 0)),
        )
        for s, a in accelerations(samples_of(name))
    ]
    names = "time speed slide forward left up brake roll pitch yaw p q r x y z".split()  # noqa: SIM905
    table = dict(zip(names, np.array(rows).T, strict=True))
    table["yaw"] = np.unwrap(table["yaw"])
    end_s = 33 if name.startswith("dirt1") else table["time"][-1]
    times = np.arange(table["time"][0] + 5, end_s, 0.02)
    window = np.ones(50) / 50
    return {
        key: np.convolve(np.interp(times, table["time"], values), window, "valid")
        for key, values in table.items()
    }


def spike_starts_s(samples):
    """When horizontal acceleration leaves its own 50 ms low-pass by over 2.25 g."""
    slow, last_s, spikes_s = 0j, 0.0, []
    for sample, (forward, left, _) in accelerations(samples):
        step_s, last_s = sample.step_s or sample.time_s - last_s, sample.time_s
        slow += (complex(forward, left) - slow) * step_s / (0.05 + step_s)
        if abs(complex(forward, left) - slow) > 2.25 * G:
            spikes_s.append(sample.time_s)
    return [now for before, now in pairwise([-9, *spikes_s]) if now - before > 1]


def rate(values):
    return np.gradient(values, 0.02)


def assert_matches(measured, expected, tolerance=0.15):
    assert np.corrcoef(measured, expected)[0, 1] > 0.9
    assert np.polyfit(expected, measured, 1)[0] == pytest.approx(1, abs=tolerance)


@pytest.mark.slow
@pytest.mark.parametrize("name", LAPS)
def test_longitudinal_acceleration_is_the_change_of_speed(name):
    lap = seconds_of(name)
    # In a slide, the car's own turning moves sideways speed into forward speed.
    assert_matches(lap["forward"], rate(lap["speed"]) - lap["slide"])


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("name", WITH_POSITIONS)
def test_braking_is_negative(name):
    lap = seconds_of(name)
    assert np.average(lap["forward"], weights=lap["brake"] ** 2 * (lap["speed"] > 5)) < -0.2 * G


@pytest.mark.parametrize("name", LAPS)
def test_lateral_acceleration_is_speed_times_the_turn_rate_of_the_path(name):
    lap = seconds_of(name)
    moving = lap["speed"] > 10
    course = lap["yaw"]
    if name in WITH_POSITIONS:
        course = np.unwrap(np.arctan2(rate(lap["y"]), rate(lap["x"])))
    turn_rate = np.convolve(rate(course), np.ones(25) / 25, "same")
    assert_matches(lap["left"][moving], (lap["speed"] * turn_rate)[moving])


@pytest.mark.parametrize(
    ("name", "left_turns"),
    [
        ("ac-monza.pcap", -1),
        ("pcars1-dubai.pcap", -1),
        ("forza-laguna-seca.csv", 1),
    ],
)
def test_left_is_left_by_the_direction_of_the_real_circuit(name, left_turns):
    """Monza and Dubai run clockwise, and Laguna Seca anticlockwise. Dubai's lap is unfinished."""
    lap = seconds_of(name)
    moving = lap["speed"] > 5
    turned = np.sum(lap["left"][moving] / lap["speed"][moving]) * 0.02
    assert round(turned / (2 * np.pi)) == left_turns


@pytest.mark.parametrize("name", [*DIRT, "pcars1-dubai.pcap", "forza-laguna-seca.csv"])
def test_attitude_and_rates_follow_the_road(name):
    lap = seconds_of(name)
    assert_matches(lap["r"], rate(lap["yaw"]))
    climb = np.convolve(rate(lap["z"]), np.ones(100) / 100, "same")
    assert np.corrcoef(-lap["pitch"] * lap["speed"], climb)[0, 1] > 0.7
    roll_rate = lap["p"] + lap["r"] * lap["pitch"]
    pitch_rate = lap["q"] - lap["r"] * lap["roll"]
    assert np.corrcoef(roll_rate, rate(lap["roll"]))[0, 1] > 0.7
    assert np.corrcoef(pitch_rate, rate(lap["pitch"]))[0, 1] > 0.7


@pytest.mark.parametrize(
    ("name", "hits_s", "breaks"),
    [
        ("dirt2-hits.pcap", [40.2, 67.6, 89.0], []),
        ("dirt2-clean.pcapng", [], []),
        ("dirt1-teleport-and-hit.pcap", [70.4], ["recovery"]),
        ("ac-monza.pcap", [], ["frozen"]),
        ("pcars1-dubai.pcap", [31.0], ["menu"]),
        ("forza-laguna-seca.csv", [], ["gap"]),
        ("iracing-pit.ibt", [], []),
        ("racechrono-lap.csv", [], []),
    ],
)
def test_sudden_acceleration_shows_at_the_hits_and_nowhere_else(name, hits_s, breaks):
    samples = samples_of(name)
    assert spike_starts_s(samples) == pytest.approx(hits_s, abs=0.1)
    assert interruptions(samples) == breaks
    assert samples[0].time_s == 0
    assert all(a.time_s < b.time_s for a, b in pairwise(samples))


@pytest.mark.parametrize(
    ("game", "name", "hits_s"),
    [
        ("dirt", "dirt2-clean.pcapng", []),
        ("dirt", "dirt1-teleport-and-hit.pcap", [70.4]),
        ("pcars", "pcars1-dubai.pcap", [31.0]),
        ("ac", "ac-monza.pcap", []),
    ],
)
def test_losing_and_swapping_real_packets_invents_no_hit(game, name, hits_s):
    chance, (first, *rest) = random.Random(4), real_packets(name)
    times_s, packets = map(
        list, zip(first, *(p for p in rest if chance.random() > 0.1), strict=True)
    )
    for i in range(20, len(packets) - 1, 37):
        packets[i], packets[i + 1] = packets[i + 1], packets[i]
    samples, counts = decode(game, zip(times_s, packets, strict=True))
    assert counts.late > 50
    assert spike_starts_s(samples) == pytest.approx(hits_s, abs=0.15)


def test_the_ibt_file_reads_as_pyirsdk_reads_it_and_its_velocity_explains_its_accelerometer():
    other = pytest.importorskip("irsdk").IBT()
    other.open(str(recording("games/iracing-pit.ibt")))
    names = ("SessionTime", "Yaw", "YawRate", "Brake", "VelocityX", "LongAccel")
    times, yaws, yaw_rates, brakes, speeds, felt = (np.array(other.get_all(name)) for name in names)
    other.close()
    samples = samples_of("iracing-pit.ibt")
    ours = [(s.time_s, s.yaw_rad, s.rates_radps[2], s.brake, body_velocity(s)[0]) for s in samples]
    np.testing.assert_allclose(
        np.array(ours).T, [times - times[0], yaws, yaw_rates, brakes, speeds], atol=1e-6
    )
    assert_matches([a[0] for _, a in accelerations(samples)], felt[1:], tolerance=0.05)


@pytest.mark.slow
def test_phyphox_axes_agree_with_the_gps_speed_and_the_gyroscope():
    samples = samples_of("phyphox-brisk-drive.zip", "imu")
    gps_path = recording("imu/phyphox-brisk-drive.gps-speed.csv")
    gps_s, speed = np.loadtxt(gps_path, delimiter=",", skiprows=1).T
    times = [sample.time_s for sample in samples]
    channels = np.array([(*s.specific_force_mps2, s.rates_radps[2]) for s in samples]).T
    forward, left, up, yaw_rate = (
        np.interp(gps_s, times, np.convolve(channel, np.ones(200) / 200, "same"))
        for channel in channels
    )
    assert np.corrcoef(forward, np.gradient(speed, gps_s))[0, 1] > 0.7
    assert_matches(left, speed * yaw_rate, tolerance=0.2)
    assert up.mean() == pytest.approx(G, rel=0.02)


def test_sensor_loggers_gravity_points_up_and_turns_as_its_gyroscope_says():
    samples = samples_of("sensor-logger", "imu")
    force = np.array([sample.specific_force_mps2 for sample in samples])
    rates = np.array([sample.rates_radps for sample in samples])
    assert force[0, 2] == pytest.approx(G, rel=0.1)

    def misfit(labelling):
        order, signs = labelling
        turning = np.cross(force, rates[:, order] * signs) * samples[-1].time_s / len(samples)
        unexplained = force - np.cumsum(turning, axis=0)
        return np.std(unexplained[100:] - unexplained[:-100])

    # The phone is waved by hand, so no fit is exact. Ours must be the best of all 48.
    labellings = product(permutations(range(3)), product((1, -1), repeat=3))
    assert min(labellings, key=misfit) == ((0, 1, 2), (1, 1, 1))


def test_the_wall_test_keeps_its_published_change_of_speed():
    samples = samples_of("nhtsa-wall.csv", "imu")
    change = sum(b.specific_force_mps2[0] * (b.time_s - a.time_s) for a, b in pairwise(samples))
    assert change * 3.6 == pytest.approx(-66, abs=3)
