import tracemalloc
from itertools import count

import numpy as np
import pytest

from seatloop.samples import ImuSample
from seatloop_sim.imu import MotionLog, Playback, make_chip
from support.recordings import recording

AT_REST = [0, 0, 9.80665, 0, 0, 0]


def counting_log(rows):
    log = MotionLog(0.01)
    for number in range(1, rows + 1):
        log.append([number] * 6)
    return log


def ramp(times_s):
    """The x force and the z rate are both the sample's own time."""
    return (
        ImuSample(time_s=time_s, specific_force_mps2=(time_s, 0, 0), rates_radps=(0, 0, time_s))
        for time_s in times_s
    )


def test_a_log_is_at_rest_before_its_first_row():
    assert counting_log(1).history(0.01, 3).tolist() == [AT_REST, AT_REST, [1] * 6]


@pytest.mark.parametrize(("time_s", "last"), [(19.904, 1990), (19.906, 1991), (25.0, 2000)])
def test_a_log_ends_at_the_nearest_row_that_it_has(time_s, last):
    assert counting_log(2000).history(time_s, 200)[:, 0].tolist() == [*range(last - 199, last + 1)]


def test_a_log_repeats_its_oldest_row_for_what_it_has_forgotten():
    column = counting_log(2000).history(20.0, 2000)[:, 0]
    assert column[0] == column[1] > 1000
    assert column[-300:].tolist() == [*range(1701, 2001)]


@pytest.mark.parametrize("spacing_s", [0.00003, 0.0035, 0.7])
def test_playback_interpolates_and_holds_both_ends(spacing_s):
    times_s = np.arange(0.25, 2.0, spacing_s)
    playback = Playback(ramp(times_s.tolist()), start_s=1.0)
    for time_s in np.arange(0.0, 12.0, 0.0937).round(4):
        grid_s = time_s + np.arange(-2999, 1) * 1e-4
        expected = (grid_s - 1.0).clip(times_s[0], times_s[-1])
        rows = playback.history(time_s, 3000)
        np.testing.assert_allclose(rows[:, [0, 5]].T, [expected, expected], atol=1e-9)


def test_an_empty_recording_is_at_rest():
    assert Playback(iter(()), 0.0).history(5.0, 1).tolist() == [AT_REST]


def test_playing_longer_takes_no_more_memory():
    playback = Playback(ramp(number / 100 for number in count()), start_s=0.0)
    playback.history(1.0, 1)
    tracemalloc.start()
    assert playback.history(60.0, 1)[0, 0] == pytest.approx(60.0)
    kept_bytes, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept_bytes < 50_000


@pytest.mark.parametrize(("code", "expected_kmh"), [(3, 42.4), (2, 23.7), (1, 12.6), (0, 6.6)])
def test_a_real_crash_loses_to_clipping_what_a_plain_two_pole_filter_predicts(code, expected_kmh):
    table = np.genfromtxt(recording("imu/nhtsa-wall.csv"), delimiter=",", names=True)
    samples = (
        ImuSample(time_s=time_s, specific_force_mps2=(force_g * 9.80665, 0, 0))
        for time_s, force_g in table[["time_s", "ax_g"]].tolist()
    )
    chip = make_chip("mpu6050", Playback(samples, 0.0), ideal=True)
    chip.write(0x6B, b"\x01", 0.0)
    chip.write(0x1A, bytes([2, 0, code << 3]), 0.0)
    counts = [
        int.from_bytes(chip.read(0x3B, 2, ms / 1000), "big", signed=True)
        for ms in range(4900, 5400)
    ]
    sums_mps = np.convolve(counts, np.ones(150)) * 9.80665 / (16384 >> code) / 1000
    assert np.abs(sums_mps).max() * 3.6 == pytest.approx(expected_kmh, rel=0.05)
