"""`seatloop check` on awkward inputs, most of them made from a car whose motion is known."""

from math import asin, degrees, radians, sin

import numpy as np
import pytest
from pytest import approx

from seatloop.inputs import open_recording
from support.commands import seatloop, summary_in, trace_in
from support.findings import findings
from support.recordings import field_case
from support.twins import CLASSICAL

pytestmark = pytest.mark.slow

# The braking and cornering peaks in g, each crash's delta-v, and a word of a warning.
READ = {
    "forza-hit-with-tail.pcap": (0, 0, [15.0], ""),
    "beamng-banking.pcap": (0, 0.6, [], ""),
    "vertical-loop.csv": (None, 0, [], ""),
    "phone-upright.zip": (0.8, 0, [], "90 degrees from flat"),
    "phone-raised-45.zip": (0.8, 0, [], "45 degrees from flat"),
    "glitch-in-velocity.csv": (0, 0, [], "glitch"),
    "glitch-in-acceleration.pcap": (0, 0, [], ""),
    "glitch-in-accelerometer.csv": (0, 0, [], "glitch"),
    "glitch-in-gyroscope.zip": (0, 0, [], "glitch"),
    "pcars2-leaving-the-menu.pcap": (0, 0.8, [], ""),
    "repeated-rows.csv": (1.1, 0, [], "repeat"),
    "racechrono-1-hz.csv": (0, 0.9, [], "too slow"),
    "phone-5-hz.zip": (0, 0, [], "too slow to be sure of showing a crash"),
    "f1-2026-corner.pcap": (0, 2.5, [], ""),
    "f1-2018-corner.pcap": (0, 2.5, [], ""),
    "racechrono-empty-column.csv": (0.7, 0.9, [], "lateral_acc column is empty"),
    "motec-export.csv": (0.7, 0.9, [], ""),
    "physics-toolbox-g-force.csv": (0.8, 0, [], ""),
    "racechrono.rcz": (0.7, 0.9, [], "derived"),
    "imu-long-names.csv": (None, None, [5.0], ""),
    "imu-no-units.csv": (None, None, [5.0], ""),
    "forza-short-names.csv": (0.7, 0.9, [], ""),
}
READ |= {
    f"../field-2/{name}": figures
    for name, figures in {
        "ac-hit-between-packets.pcap": (0, 0.5, [10.0], ""),
        "aim-export.csv": (0.7, 0.9, [], ""),
        "real-trackaddict.csv": (0.87, 0.94, [], ""),
        "vbox.vbo": (0.7, 0.9, [], ""),
        "racebox.csv": (0.7, 0.9, [], ""),
        "motec.ld": (0.7, 0.9, [], ""),
    }.items()
}
REFUSED = {
    "real-f1-2018-packets.pcap": "too short: it has one sample,",
    "real-f1-2025-packets.pcap": "too short: it has one sample,",
    "real-physics-toolbox-linear.csv": "has no gravity",
}


def checked(name, folder, *options):
    result = seatloop("check", field_case(name), "--out", folder, *options)
    assert result.returncode == 0, result.stdout + result.stderr
    return summary_in(folder)


def traced(name, folder, column, times_s):
    """The expected tilts are those of the classical washout: asin(0.09 times the push in g)."""
    summary = checked(name, folder, *(f"--set={text}" for text in CLASSICAL))
    trace = trace_in(folder)
    return [np.interp(times_s, trace["time_s"], trace[name]) for name in column.split()], summary


@pytest.mark.parametrize("name", READ)
def test_it_passes_with_its_true_figures(name, tmp_path):
    braking_g, cornering_g, delta_vs_mps, warning = READ[name]
    summary = checked(name, tmp_path)
    found = summary["firmware"]
    for key, expected_g in (("peak_braking_g", braking_g), ("peak_cornering_g", cornering_g)):
        assert expected_g is None or found[key] == approx(expected_g, abs=0.03)
    assert [crash["delta_v_mps"] for crash in found["crashes"]] == approx(delta_vs_mps, abs=0.2)
    assert warning in " ".join(summary["warnings"])


@pytest.mark.parametrize("name", REFUSED)
def test_it_is_refused_with_its_cause(name, tmp_path):
    result = seatloop("check", field_case(name), "--out", tmp_path)
    assert result.returncode == 2 and REFUSED[name] in " ".join(result.stderr.split())


def test_a_rollover_leans_the_seat_one_way_throughout(tmp_path):
    (roll_deg,), _ = traced("beamng-rollover.pcap", tmp_path, "roll_deg", np.arange(1.5, 5, 0.1))
    assert min(roll_deg) > 0
    assert roll_deg[-1] == approx(degrees(asin(0.09 * sin(radians(130)))), abs=0.3)


def test_project_cars_2_moves_the_rig_as_soon_as_the_car_pulls_away(tmp_path):
    (pitch_deg, roll_deg), _ = traced(
        "pcars2-leaving-the-menu.pcap", tmp_path, "pitch_deg roll_deg", [4, 9]
    )
    assert (pitch_deg[0], roll_deg[1]) == approx((-2.6, 4.1), abs=0.2)


def test_a_hit_in_a_slow_log_is_one_crash_on_the_board_and_again_from_its_run(tmp_path):
    [crash] = checked("../field-2/real-ac-wall.csv", tmp_path)["firmware"]["crashes"]
    assert crash["start_s"] == approx(4.1, abs=0.1) and 11.6 <= crash["delta_v_mps"] <= 22
    again = findings(open_recording(tmp_path / "run.mcap").samples())
    assert again.delta_vs_mps == [approx(crash["delta_v_mps"], abs=0.05)]


def test_no_motion_is_made_up_for_a_hole(tmp_path):
    (long_g, pitch_deg), summary = traced(
        "phone-with-a-hole.zip", tmp_path, "long_g pitch_deg", [4, 5]
    )
    # The tilt filter took a little of the braking for tilt, and gives that back.
    assert 0 <= long_g[0] < 0.1 and abs(pitch_deg[1]) < 0.2
    assert "no samples from 2.80 to 6.80 s" in " ".join(summary["warnings"])


@pytest.mark.long
def test_a_real_kart_log_has_no_crash(tmp_path):
    found = checked("real-kart.csv", tmp_path)["firmware"]
    assert found["crashes"] == []
    assert (found["peak_braking_g"], found["peak_cornering_g"]) == approx((0.96, 3.36), abs=0.02)


def test_columns_are_named_on_the_command_line(tmp_path):
    checked("motec-export.csv", tmp_path, "--column", "lateral=-G Force Lat:g")
    assert max(trace_in(tmp_path)["lat_g"]) == approx(0.9, abs=0.01)  # to the right
