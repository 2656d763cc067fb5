"""`seatloop check` and `demo`, as a user or a script runs them."""

import gzip
from math import cos, sin
from xml.etree import ElementTree

import pytest
from pytest import approx

from seatloop.profile import load_profile
from support.commands import require_micropython, seatloop, served, summary_in, trace_in
from support.mutants import firmware_with

G = 9.80665
WALL_HIT = ("car:wall-hit", "--start", 2, "--end", 9)


def write_circle(path, speed_mps=20, radius_m=50, seconds=2):
    """Anticlockwise, so the car is pushed to its left."""
    rows = ["time_s,vx_mps,vy_mps,yaw_rad"]
    for n in range(100 * seconds + 1):
        yaw = speed_mps / radius_m * n / 100
        rows.append(f"{n / 100},{speed_mps * cos(yaw)},{speed_mps * sin(yaw)},{yaw}")
    path.write_text("\n".join(rows) + "\n")
    return path


def write_imu_crash(path):
    """At rest, then 12 g backward for 50 ms from 1.2 s."""
    rows = [f"{n / 1000},{-12 if 1200 <= n < 1250 else 0},0,1" for n in range(2000)]
    path.write_text("time_s,ax_g,ay_g,az_g\n" + "\n".join(rows) + "\n")
    return path


def passes(*arguments, out, **options):
    result = seatloop("check", *arguments, "--out", out, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return summary_in(out)


def test_the_demo_passes_on_micropython_and_leaves_its_results(tmp_path):
    require_micropython()
    result = seatloop("demo", cwd=tmp_path)
    (folder,) = (tmp_path / "runs").iterdir()
    summary, trace = summary_in(folder), trace_in(folder)

    assert result.returncode == 0
    assert result.stderr.startswith("Board: virtual pico on sim://, micropython")
    assert f"Report: {folder.resolve() / 'report.html'}" in result.stdout
    assert summary["verdict"] == "pass"
    assert (summary["mode"], summary["board"]["firmware_folder"]) == ("check", None)
    assert len(summary["firmware"]["crashes"]) == len(summary["desktop"]["crashes"]) == 1
    assert summary["counters"]["allocated_bytes"] <= 0
    assert summary["ticks"] >= load_profile().board.rate_hz * summary["input"]["end_s"]
    assert len(trace["time_s"]) >= 100 * summary["input"]["end_s"]
    assert max(map(abs, trace["actuator_1"])) > 0.3
    assert ElementTree.parse(folder / "junit.xml").find(".//failure") is None


def test_a_gzipped_circle_gives_v_squared_over_r_to_the_left_and_leans_the_seat_right(tmp_path):
    circle = tmp_path / "circle.csv.gz"
    circle.write_bytes(gzip.compress(write_circle(tmp_path / "circle.csv").read_bytes()))
    summary = passes(circle, out=tmp_path / "out")
    trace = {name: column[450] for name, column in trace_in(tmp_path / "out").items()}

    assert summary["samples"] == 201
    assert summary["firmware"]["peak_cornering_g"] == approx(20**2 / 50 / G, abs=0.003)
    assert (trace["lat_g"], trace["ref_lat_g"]) == approx([-(20**2) / 50 / G] * 2, abs=0.003)
    assert trace["actuator_1"] > 0 > trace["actuator_2"]
    assert trace["imu_roll_deg"] > 2


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(
    ("module", "old", "new", "channel"),
    [
        (
            "stages/estimator.py",
            "-(state[Slot.LEFT_Q19] >> 3)",
            "state[Slot.LEFT_Q19] >> 3",
            "lat_g",
        ),
        ("stages/estimator.py", "state[Slot.SMOOTHING_US],", "100_000,", "long_g|lat_g"),
        ("pipeline.py", "crash.step(self.crash, signals, self.events)", "pass", "crashes"),
    ],
    ids=["flipped sign", "wrong constant", "dead crash detector"],
)
def test_wrong_firmware_fails_and_names_the_channel(tmp_path, module, old, new, channel):
    firmware = firmware_with(tmp_path, module, old, new)
    result = seatloop("check", *WALL_HIT, "--firmware", firmware, "--out", tmp_path / "out")
    failure = summary_in(tmp_path / "out")["failure"]

    assert result.returncode == 1
    assert failure["channel"] in channel.split("|")
    assert f"At {failure['time_s']:.3f} s, {failure['channel']}: firmware" in result.stdout
    assert failure["firmware"] != failure["reference"]
    assert summary_in(tmp_path / "out")["board"]["firmware_folder"] == str(firmware.resolve())
    assert (
        f"`--firmware` was in use: the board ran the copy in {firmware.resolve()}" in result.stdout
    )
    assert "The largest error is in `" in result.stdout
    assert "without `--firmware`" in result.stdout.partition("Next: ")[2]
    assert ElementTree.parse(tmp_path / "out" / "junit.xml").find(".//failure") is not None


@pytest.mark.slow
def test_a_board_that_takes_no_samples_does_not_pass(tmp_path):
    firmware = firmware_with(
        tmp_path, "program.py", "post_sample(inbox, link.fields, arrival_us)", "pass"
    )
    circle = write_circle(tmp_path / "circle.csv", seconds=1)
    result = seatloop("check", circle, "--firmware", firmware, "--out", tmp_path / "out")
    assert result.returncode == 1
    assert "took none of the samples" in result.stdout


@pytest.mark.slow
def test_a_run_replays_on_another_board_with_its_own_rig_and_overwrites_nothing(tmp_path):
    first = passes(*WALL_HIT, "--rig", "three-post", out=tmp_path / "out")
    (tmp_path / "run.mcap").write_bytes((tmp_path / "out" / "run.mcap").read_bytes())
    again = passes(tmp_path / "run.mcap", "--board", "esp32", out=tmp_path / "out")

    assert summary_in(tmp_path / "out" / "earlier-1") == first
    assert (again["rig"], again["samples"]) == ("three-post", first["samples"])
    (crash,), (replayed,) = first["firmware"]["crashes"], again["firmware"]["crashes"]
    assert replayed["start_s"] + 2 == approx(crash["start_s"], abs=0.02)
    assert replayed["delta_v_mps"] == approx(crash["delta_v_mps"], abs=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("rate_hz", [250, 1000])
def test_an_esp32_that_resets_on_connect_loses_no_input(tmp_path, rate_hz):
    options = ("--board", "esp32", "--set", f"board.rate_hz={rate_hz}")
    summary = passes(*WALL_HIT, *options, "--fault", "reset-on-connect", out=tmp_path)
    assert (summary["lost_samples"], summary["lost_ticks"]) == (0, 0)
    assert summary["counters"]["bad_frames"] == summary["counters"]["dropped_samples"] == 0


@pytest.mark.slow
def test_an_imu_recording_gives_one_crash_through_the_chip_and_as_injected_counts(tmp_path):
    recording = write_imu_crash(tmp_path / "crash.csv")
    played = passes(recording, out=tmp_path / "played")
    slow = "--set=board.rate_hz=250"  # the board's queue then outlasts a stall of the host
    with served(slow) as port:
        injected = passes(recording, "--port", port, slow, out=tmp_path / "injected")

    assert (played["input"]["source"], injected["input"]["source"]) == ("imu", "injected_imu")
    for summary in (played, injected):
        (crash,) = summary["firmware"]["crashes"]
        assert crash["start_s"] == approx(1.2, abs=0.005)
        assert crash["delta_v_mps"] == approx(12 * G * 0.05, rel=0.03)
        assert not crash["clipped"]


def test_the_live_imu_is_checked_with_the_rig_still(tmp_path):
    summary = passes("--imu-live", 1, out=tmp_path)
    assert summary["ticks"] >= load_profile().board.rate_hz
    assert not summary["board"]["outputs"]
    assert trace_in(tmp_path)["up_z"][-1] == approx(1, abs=0.01)


@pytest.mark.slow
def test_cpython_over_a_socket_with_a_cp1252_console_as_on_windows(tmp_path):
    circle = write_circle(tmp_path / "N\N{GREEK CAPITAL LETTER OMEGA}rburg.csv", seconds=1)
    with served("--port", "sim://?runtime=cpython") as port:
        console = {"PYTHONIOENCODING": "cp1252"}
        summary = passes(circle, "--port", port, out=tmp_path / circle.stem, env=console)
    assert port.startswith("socket://")
    assert summary["board"]["runtime"].startswith("cpython")


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (None, (), "does not exist"),
        (b"", (), "is empty"),
        (bytes(range(256)) * 4, (), "no known format"),
        (b"time_s,vx_mps,vy_mps,yaw_rad\n0,1,0,0\n", (), "at least 2"),
        (b"time_s,vx,vy_mps,yaw_rad\n0,1,0,0\n1,1,0,0\n", (), "unit"),
        (..., ("--start", 50), "change --start and --end"),
        (..., ("--rig", "sofa"), "seat-mover"),
        (..., ("--set", "safety.ramp=2"), "Did you mean ramp_s?"),
        (..., ("--set", "rig.rod_mm=900"), "neutral pose"),
        (..., ("--firmware", "."), "holds no firmware"),
        (..., ("--fault", "gremlins@1"), "cable-pulled"),
    ],
)
def test_bad_input_exits_2_with_its_cause_and_leaves_nothing(tmp_path, content, options, message):
    path = tmp_path / "lap.csv"
    if content is ...:
        write_circle(path)
    elif content is not None:
        path.write_bytes(content)
    result = seatloop("check", path, *options, cwd=tmp_path)
    assert result.returncode == 2
    assert message in result.stderr
    assert not (tmp_path / "runs").exists()
