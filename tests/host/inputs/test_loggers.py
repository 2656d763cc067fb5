"""The files of games and apps, in forms that no real recording here covers, and damaged."""

from contextlib import suppress
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seatloop.errors import InputError
from seatloop.inputs import open_recording
from support.captures import G
from support.exports import FORZA, PHYPHOX, RACECHRONO, ibt, sensor, zipped


def read(folder, content):
    path = folder / "recording"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    opened = open_recording(path)
    return list(opened.samples()), opened.warnings


def test_phyphox_picks_the_raw_accelerometer_and_merges_the_gyroscope_by_time(tmp_path):
    samples, _ = read(tmp_path, zipped(PHYPHOX))
    assert {sample.specific_force_mps2 for sample in samples} == {(2, -1, 9.8)}
    rates = [sample.rates_radps for sample in samples]
    assert rates == [(0, 0, 0), pytest.approx((2, -1, 3)), (0, 0, 0)]


def test_a_phyphox_folder_reads_like_its_zip(tmp_path):
    for name, text in PHYPHOX.items():
        (tmp_path / name).write_text(text)
    assert list(open_recording(tmp_path).samples()) == read(tmp_path, zipped(PHYPHOX))[0]


@pytest.mark.parametrize(
    "files",
    [
        {"AccelerometerUncalibrated.csv": sensor(-1)},
        {"AccelerometerUncalibrated.csv": sensor(G)},
        {"TotalAcceleration.csv": sensor(G), "Accelerometer.csv": sensor(0)},
        *(
            {
                "Accelerometer.csv": sensor(sign),
                "Gravity.csv": sensor(sign * (G - 1)),
                "Metadata.csv": f"version,platform,standardisation\n3,{platform}\n",
            }
            for platform, sign in (("ios,false", -1), ("ios,true", 1), ("android,false", 1))
        ),
    ],
)
def test_sensor_logger_reads_one_g_upward_on_either_platform(tmp_path, files):
    samples, warnings = read(tmp_path, zipped(files))
    assert samples[1].specific_force_mps2 == pytest.approx((G / 10, 0, G))
    assert "no gyroscope" in warnings[0]


def test_racechrono_prefers_the_gps_speed_and_breaks_between_fragments(tmp_path):
    samples, _ = read(tmp_path, RACECHRONO)
    assert (samples[0].forward_speed_mps, samples[0].acceleration_mps2) == (10, (-G, G / 2, 0))
    assert [sample.interruption for sample in samples] == [None, "gap"]


def test_a_forza_log_of_the_sled_packet_is_enough(tmp_path):
    samples, _ = read(tmp_path, FORZA)
    assert (samples[0].acceleration_mps2, samples[1].interruption) == ((-5, -2, 0), "menu")


def test_an_ibt_file_marks_resets_the_garage_gaps_and_new_sessions(tmp_path):
    rows = [(9, 0, 1), (9.1, 1e-5, 1), (9.2, 1e-3, 1), (9.3, 1e-3, 0), (12, 1e-3, 1), (0, 0, 1)]
    samples, warnings = read(tmp_path, ibt(rows, claimed=0))
    assert [s.interruption for s in samples] == [None, None, "recovery", "menu", "gap", "restart"]
    assert warnings == []


def test_an_ibt_file_cut_short_is_read_up_to_the_cut(tmp_path):
    samples, warnings = read(tmp_path, ibt([(0, 0, 1), (0.1, 0, 1)])[:-1])
    assert len(samples) == 1
    assert "cut short" in warnings[0]


REFUSALS = {
    "only acceleration without gravity": PHYPHOX["Linear.csv"],
    "no acceleration with gravity": zipped({"Accelerometer.csv": sensor(0)}),
    "lacks Metadata": zipped({"Accelerometer.csv": sensor(0), "Gravity.csv": sensor(G)}),
    "it holds 'notes.txt'": zipped({"notes.txt": "hello"}),
    "can't be unpacked": zipped(PHYPHOX)[:-30],
    "ends before its first sample": ibt([(0, 0, 1)])[:500],
    "no lateral_acc column": RACECHRONO.replace("lateral_acc", "lean"),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_an_unusable_export_is_refused_with_its_cause(tmp_path, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, REFUSALS[cause])


def assert_read_or_refused(folder, content):
    with suppress(InputError):
        samples, _ = read(folder, content)
        assert samples[0].time_s == 0
        assert all(a.time_s < b.time_s for a, b in pairwise(samples))


@given(content=st.binary(max_size=400) | st.text('0123456789.,;"\n\te-# ', max_size=200))
def test_any_bytes_are_read_or_refused(tmp_path_factory, content):
    folder = tmp_path_factory.getbasetemp()
    assert_read_or_refused(folder, content)
    if isinstance(content, str):
        assert_read_or_refused(folder, "time_s,ax_g,ay_g,az_g\n" + content)
