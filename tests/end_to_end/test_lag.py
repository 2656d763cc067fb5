"""The shipped rigs on real stages. The lag is found here from trace.csv, apart from the score."""

import numpy as np
import pytest

from seatloop.inputs import open_recording
from support.captures import G, accelerations
from support.commands import seatloop, summary_in, trace_in
from support.recordings import recording

STRETCHES = [
    ("dirt2-clean.pcapng", 10, 45),
    ("dirt2-clean.pcapng", 125, 160),
    ("dirt2-hits.pcap", 40, 75),
]


@pytest.mark.long
@pytest.mark.parametrize(("name", "start_s", "end_s"), STRETCHES)
@pytest.mark.parametrize(("rig", "most_ms"), [("seat-mover", 80), ("seat-mover-wiper", 100)])
def test_the_seat_keeps_up_with_the_car(tmp_path, rig, most_ms, name, start_s, end_s):
    lap = recording(f"games/{name}")
    options = ("--rig", rig, "--start", start_s, "--end", end_s, "--out", tmp_path)
    assert seatloop("check", lap, *options).returncode == 0
    summary, trace = summary_in(tmp_path), trace_in(tmp_path)
    car = np.array([(s.time_s, *a) for s, a in accelerations(open_recording(lap).samples())])
    times_s = np.arange(start_s + 2, end_s - 1, 0.004)

    for axis, column, sign, cue in (("roll", 2, 1, "sway"), ("pitch", 1, -1, "surge")):
        force_g = np.interp(times_s, car[:, 0], sign * car[:, column] / G).clip(-3, 3)
        tilts_deg = {
            lag_ms: np.interp(times_s + lag_ms / 1000, trace["time_s"], trace[f"imu_{axis}_deg"])
            for lag_ms in range(0, 300, 2)
        }
        lag_ms = max(tilts_deg, key=lambda each: np.corrcoef(force_g, tilts_deg[each])[0, 1])
        degrees_a_g = np.polyfit(force_g, tilts_deg[lag_ms], 1)[0]
        print(f"{rig} {axis}: {lag_ms} ms, {degrees_a_g:.1f} deg/g", summary["cue"]["axes"][cue])
        assert lag_ms <= most_ms
        assert degrees_a_g >= 4
        # The score's lag starts half a packet earlier, and weighs quick motion more.
        assert summary["cue"]["axes"][cue]["lag_ms"] == pytest.approx(lag_ms + 9, abs=15)
    print("speed", 100 * summary["limited_ticks"]["speed"] / summary["ticks"])
    if rig == "seat-mover":
        assert summary["limited_ticks"]["speed"] < 0.05 * summary["ticks"]
