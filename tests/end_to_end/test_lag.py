"""The shipped rigs on real laps. The lag is found here from trace.csv, apart from the score."""

import numpy as np
import pytest

from seatloop.inputs import open_recording
from seatloop.profile import load_profile
from seatloop.profile.loading import shipped_names
from support.captures import G, accelerations
from support.commands import seatloop, summary_in, trace_in
from support.recordings import recording

DIRT, HITS, MONZA = "games/dirt2-clean.pcapng", "games/dirt2-hits.pcap", "games/ac-monza.pcap"
GT7 = "more-games/gt7-lap-c.pcap"
STRETCHES = [(DIRT, 10), (DIRT, 125), (HITS, 40), (MONZA, 30), (GT7, 10)]
# The most lag on a rally stage, on Monza and on GT7's lap, and the least tilt for each g
PUBLISHED = {
    "seat-mover": (90, 95, 120, 4),
    "seat-mover-wiper": (195, 225, 270, 3),
    "four-post-step": (115, 120, 135, 1.35),
}
FULL_SIZE = [name for name in shipped_names("rig") if load_profile(rig=name).motor]


@pytest.mark.long
@pytest.mark.sampled(every=3, others="study")
@pytest.mark.parametrize("name", [DIRT, MONZA, GT7])
@pytest.mark.parametrize("rig", FULL_SIZE)
def test_a_full_size_rig_can_play_its_own_cueing(tmp_path, rig, name):
    seatloop("size", recording(name), "--rig", rig, "--out", tmp_path)
    summary = summary_in(tmp_path)
    assert (summary["verdict"], summary["payload"]["mass_kg"] >= 100) == ("within limits", True)
    assert summary["cue"]["head_swing_g"]["p99"] <= 0.4


@pytest.mark.long
@pytest.mark.parametrize(("name", "start_s"), STRETCHES)
@pytest.mark.parametrize("rig", PUBLISHED)
def test_the_seat_keeps_up_with_the_car(tmp_path, rig, name, start_s):
    lap, end_s = recording(name), start_s + 35
    most_ms, least_deg = PUBLISHED[rig][{MONZA: 1, GT7: 2}.get(name, 0)], PUBLISHED[rig][3]
    options = ("--rig", rig, "--start", start_s, "--end", end_s, "--out", tmp_path)
    assert seatloop("check", lap, *options).returncode == 0
    summary, trace = summary_in(tmp_path), trace_in(tmp_path)
    car = np.array([(s.time_s, *a) for s, a in accelerations(open_recording(lap).samples())])
    times_s = np.arange(start_s + 2, end_s - 1, 0.004)

    for axis, column, sign, cue in (("roll", 2, 1, "sway"), ("pitch", 1, -1, "surge")):
        force_g = np.interp(times_s, car[:, 0], sign * car[:, column] / G).clip(-3, 3)
        tilts_deg = {
            lag_ms: np.interp(times_s + lag_ms / 1000, trace["time_s"], trace[f"imu_{axis}_deg"])
            for lag_ms in range(0, 400, 2)
        }
        lag_ms = max(tilts_deg, key=lambda each: np.corrcoef(force_g, tilts_deg[each])[0, 1])
        degrees_a_g = np.polyfit(force_g, tilts_deg[lag_ms], 1)[0]
        reported_ms = summary["cue"]["axes"][cue]["lag_ms"]
        print(f"{rig} {name} {axis}: {lag_ms} ms, {degrees_a_g:.2f} deg/g, reported {reported_ms}")
        assert lag_ms <= most_ms
        assert degrees_a_g >= least_deg or name == GT7  # whose grip scales the cue down
        # The score's lag starts half a packet earlier, and leaves out the crashes.
        assert reported_ms is None or reported_ms == pytest.approx(lag_ms + 9, abs=35)
    print(
        summary["cue"]["head_swing_g"], 100 * summary["limited_ticks"]["speed"] / summary["ticks"]
    )
    assert summary["cue"]["head_swing_g"]["p99"] <= 0.4
