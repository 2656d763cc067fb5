import tracemalloc

import numpy as np
import pytest

from seatloop.errors import InputError
from seatloop.report.trace import GgCloud, Trace
from seatloop.system.envelope import MAX_POINTS, Envelope

COLUMNS = [
    "long_g",
    "ref_long_g",
    "lat_g",
    "ref_lat_g",
    "roll_deg",
    "ref_roll_deg",
    "pitch_deg",
    "ref_pitch_deg",
    "imu_roll_deg",
    "imu_pitch_deg",
    "up_x",
    "up_y",
    "up_z",
]


def write_trace(path, count, states=None, **columns):
    table = [np.broadcast_to(columns.get(name, name == "up_z"), count) for name in COLUMNS]
    row = "%.4f,%s" + ",%.4f" * len(COLUMNS) + "\n"
    with path.open("w") as file:
        file.write(",".join(["time_s", "state", *COLUMNS]) + "\n")
        rows = zip(np.arange(count) / 250, states or ["running"] * count, *table, strict=True)
        file.writelines(row % values for values in rows)
    return path


@pytest.mark.parametrize("chunk", [997, 100_003])
def test_lone_spikes_survive_thinning_at_their_own_times(chunk):
    times = np.arange(300_007.0)
    values = np.sin(times / 5000)
    spikes = {0: 5, 1001: -4, 77_777: 9, 77_778: -9, 300_006: 3}
    values[list(spikes)] = list(spikes.values())
    envelope = Envelope()
    for start in range(0, len(times), chunk):
        envelope.add(times[start : start + chunk], {"x": values[start : start + chunk]})
    kept_times, kept = envelope["x"]
    assert MAX_POINTS / 2 <= len(kept) <= MAX_POINTS
    assert np.all(np.diff(kept_times) >= 0)
    assert {t: v for t, v in zip(kept_times, kept, strict=True) if abs(v) > 1} == spikes


def test_a_short_signal_is_kept_whole():
    envelope = Envelope()
    envelope.add(np.arange(5.0), {"x": np.array([3.0, 1, 1, 4, 2])})
    assert envelope["x"][1].tolist() == [3, 1, 1, 4, 2]


def test_the_gg_outline_keeps_a_peak_that_the_cloud_misses():
    cloud = GgCloud()
    for part in range(5):
        lateral, long = np.cos(np.arange(9000)), np.sin(np.arange(9000))
        if part == 2:
            lateral[4321], long[4321] = 0, -3
        cloud.add(lateral, long)
    assert len(cloud.points) <= 3000
    assert sorted(np.hypot(*cloud.outline.T))[-2:] == pytest.approx([1, 3])


def test_an_error_of_one_row_shows_though_both_signals_are_thinned(tmp_path):
    reference = np.sin(np.arange(20_000) / 50)
    firmware = reference + 0.01 * (np.arange(20_000) == 17_001)
    trace = Trace(write_trace(tmp_path / "t.csv", 20_000, long_g=firmware, ref_long_g=reference))
    times, errors = trace.signals["error_long_g"]
    assert (times[errors.argmax()], errors.max()) == pytest.approx((68.004, 0.01))


@pytest.mark.parametrize("rest_deg", [2.5, 178.0])
def test_measured_tilt_is_counted_from_the_attitude_at_rest(tmp_path, rest_deg):
    rows = np.arange(300)
    commanded = 4.0 * (rows >= 200)
    awake = rows >= 10
    imu = awake * ((rest_deg + 0.75 * commanded + 180) % 360 - 180)
    path = write_trace(tmp_path / "t.csv", 300, roll_deg=commanded, imu_roll_deg=imu, up_z=awake)
    trace = Trace(path)
    assert trace.signals["measured_roll_deg"][1] == pytest.approx(0.75 * commanded)
    assert trace.rms_miss_deg("roll_deg") == pytest.approx((1 / 3) ** 0.5)


def test_states_become_spans_across_chunks(tmp_path):
    states = ["arming"] * 250 + ["running"] * 19_750 + ["fault"] * 251
    trace = Trace(write_trace(tmp_path / "t.csv", len(states), states))
    assert trace.state_spans() == [("arming", 0, 1), ("running", 1, 80), ("fault", 80, 81)]


def test_half_a_last_row_is_left_out(tmp_path):
    path = write_trace(tmp_path / "t.csv", 10)
    path.write_bytes(path.read_bytes()[:-20])
    assert Trace(path).rows == 9


def test_a_trace_that_a_spreadsheet_has_rewritten_is_refused(tmp_path):
    path = write_trace(tmp_path / "t.csv", 10)
    path.write_text(path.read_text().replace(",", ";").replace(".", ","))
    with pytest.raises(InputError, match="spreadsheet"):
        Trace(path)


@pytest.mark.long
def test_an_hour_takes_no_more_memory_than_five_minutes(tmp_path):
    peaks = []
    for count in (75_000, 900_000):
        path = write_trace(tmp_path / "t.csv", count, lat_g=np.sin(np.arange(count) / 99))
        tracemalloc.start()
        assert Trace(path).rows == count
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]
