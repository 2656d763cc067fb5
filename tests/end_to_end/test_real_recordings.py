"""`seatloop check` on other people's recordings, with no setting changed.

The crash times are model-labelled from the signals. The tilt's truth is BROAD's optical one.
"""

import numpy as np
import pytest
from pytest import approx

from seatloop.inputs import open_recording
from seatloop.profile import load_profile
from seatloop.profile.loading import shipped_names
from seatloop.samples import GRAVITY_MPS2
from support.commands import seatloop, summary_in, trace_in
from support.recordings import recording
from support.roads import RATE_HZ, g_in, lagged, smoothed

# The crashes that must be reported, and those that may be.
CRASHES_S = {
    "games/dirt2-hits.pcap": ([40.2, 67.6, 89.0], [55.7]),
    "games/dirt2-clean.pcapng": ([], []),
    "games/dirt1-teleport-and-hit.pcap": ([70.4], []),
    "games/ac-monza.pcap": ([], []),
    "games/pcars1-dubai.pcap": ([], [31.0]),
    "games/forza-laguna-seca.csv": ([], []),
    "games/iracing-pit.ibt": ([], []),
    "games/racechrono-lap.csv": ([], []),
    "more-games/gt7-lap-c.pcap": ([], []),
    "more-games/gt7-fast-tilde.pcap": ([], []),
    "more-games/acc-spa.csv": ([], []),
    "imu/nhtsa-wall.csv": ([5.0], []),
    "imu/phyphox-brisk-drive.zip": ([], []),
    "imu/phyphox-rough-road.zip": ([], []),
}


def checked(name, folder, *options):
    result = seatloop("check", recording(name), "--out", folder, *options)
    assert result.returncode == 0, result.stdout + result.stderr
    return summary_in(folder)


def starts_s(detector):
    return [crash["start_s"] for crash in detector["crashes"]]


@pytest.mark.long
@pytest.mark.parametrize("name", CRASHES_S)
def test_a_whole_recording_passes_with_exactly_its_crashes(name, tmp_path):
    required, allowed = CRASHES_S[name]
    summary = checked(name, tmp_path)
    for detector in filter(None, (summary["firmware"], summary["desktop"])):
        found = [s for s in starts_s(detector) if all(abs(s - near) > 0.5 for near in allowed)]
        assert found == approx(required, abs=0.15)
    if "phyphox" in name:
        long_g, lateral_g = error_against_gps_g(name, trace_in(tmp_path))
        print(f"{name}: {long_g:.3f} and {lateral_g:.3f} g RMS")
        assert long_g <= 0.07 and lateral_g <= 0.025


def error_against_gps_g(name, trace):
    """From 20 s on, with both sides smoothed over 2 s. The GPS speed is half a second late."""
    gps = np.loadtxt(recording(name.replace(".zip", ".gps-speed.csv")), delimiter=",", skiprows=1)
    yaw = np.array(
        [(s.time_s, s.rates_radps[2]) for s in open_recording(recording(name)).samples()]
    )
    times_s = np.arange(20, yaw[-1, 0], 1 / RATE_HZ)
    speed = np.interp(times_s, gps[:, 0] - 0.5, gps[:, 1])
    truth = np.column_stack([np.gradient(speed, times_s), -speed * np.interp(times_s, *yaw.T)])
    errors = g_in(trace, times_s) - lagged(truth / GRAVITY_MPS2)
    return [np.sqrt(np.mean(smoothed(error, 2) ** 2)) for error in errors.T]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "start_s", "end_s"),
    [
        ("games/dirt2-hits.pcap", 38, 42),
        ("games/dirt2-clean.pcapng", 48, 52),  # a landing of 6 g
        ("games/dirt1-teleport-and-hit.pcap", 32, 36),  # a reset that looks like 83 g
        ("imu/nhtsa-wall.csv", 4, 6),
    ],
)
def test_a_hit_is_a_crash_and_a_landing_or_a_reset_is_not(name, start_s, end_s, tmp_path):
    summary = checked(name, tmp_path, "--start", start_s, "--end", end_s)
    expected = [time_s for time_s in CRASHES_S[name][0] if start_s < time_s < end_s]
    assert starts_s(summary["firmware"]) == approx(expected, abs=0.15)
    assert all(crash["clipped"] == ("nhtsa" in name) for crash in summary["firmware"]["crashes"])


@pytest.mark.slow
@pytest.mark.parametrize("hit_s", CRASHES_S["games/dirt2-hits.pcap"][0])
def test_a_hit_sets_no_peak(hit_s, tmp_path):
    span = ("--start", hit_s - 0.5, "--end", hit_s + 0.5)
    firmware = checked("games/dirt2-hits.pcap", tmp_path, *span)["firmware"]
    assert firmware["crashes"][0]["peak_g"] > 5
    assert max(firmware["peak_braking_g"], firmware["peak_cornering_g"]) < 2


@pytest.mark.long
@pytest.mark.parametrize("trial", ["broad-fast-translation", "broad-slow-rotation"])
def test_the_firmwares_tilt_is_near_the_optical_truth(trial, tmp_path):
    truth = np.loadtxt(recording(f"imu/{trial}.truth.csv.gz"), delimiter=",", skiprows=1)
    checked(f"imu/{trial}.csv.gz", tmp_path)
    trace = trace_in(tmp_path)
    up = np.stack([np.interp(truth[:, 0], trace["time_s"], trace[f"up_{a}"]) for a in "xyz"], 1)
    across = np.linalg.norm(np.cross(up, truth[:, 1:]), axis=1)
    error_deg = np.degrees(np.arctan2(across, np.sum(up * truth[:, 1:], axis=1)))
    rms_deg = np.sqrt(np.mean(error_deg**2))
    print(f"{trial}: {rms_deg:.3f} degrees RMS")
    assert rms_deg < 0.6


@pytest.mark.long
def test_a_sensor_logger_folder_passes(tmp_path):
    assert checked("imu/sensor-logger", tmp_path)["ticks"] >= 27 * load_profile().board.rate_hz


@pytest.mark.slow
@pytest.mark.parametrize("rig", shipped_names("rig"))
@pytest.mark.parametrize(
    ("name", "start_s", "end_s"),
    [
        ("games/dirt2-hits.pcap", 65, 69),
        pytest.param("games/dirt2-hits.pcap", 30, 60, marks=pytest.mark.long),
        pytest.param("games/ac-monza.pcap", 40, 55, marks=pytest.mark.long),
        pytest.param("imu/phyphox-brisk-drive.zip", 200, 212, marks=pytest.mark.long),
    ],
)
def test_every_rig_matches_the_reference(rig, name, start_s, end_s, tmp_path):
    checked(name, tmp_path, "--rig", rig, "--start", start_s, "--end", end_s)
    assert np.ptp(trace_in(tmp_path)["actuator_1"]) > 0.1
