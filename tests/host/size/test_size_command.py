# ruff: noqa: F811 (a test takes the imported fixture by its name)
import math
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from pytest import approx

from seatloop.board.bandwidth import plan_link
from seatloop.board.client import Board
from seatloop.board.port import open_port
from seatloop.board.session import Session
from seatloop.cli import seatloop as command
from seatloop.lap.player import Player
from seatloop.profile import load_profile
from seatloop.run.run import Run
from seatloop.run.summary import InputFacts
from seatloop.samples import TelemetrySample
from seatloop.size.study import Study
from seatloop.ticks.states import Source
from support.browser import browser, read_report  # noqa: F401
from support.commands import seatloop, summary_in
from support.laps import lap_of

MANUAL = Path(__file__).parents[3] / "docs" / "results.md"


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*arguments):
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)


def size(*arguments):
    result = run("size", *arguments, "--out", "size")
    assert result.exit_code == 0, result.output
    result.output.encode("cp1252")
    return summary_in("size")


def weaving(seconds):
    for n in range(round(seconds * 100) + 1):
        velocity = (30 + 1.5 * math.cos(n / 23), 2 * math.cos(n / 16), 0.0)
        yield TelemetrySample(time_s=n / 100, velocity_mps=velocity)


def write_weaving(seconds):
    rows = [f"{s.time_s},{s.velocity_mps[0]},{s.velocity_mps[1]},0\n" for s in weaving(seconds)]
    Path("weave.csv").write_text("time_s,vx_mps,vy_mps,yaw_rad\n" + "".join(rows))
    return "weave.csv"


@pytest.mark.slow
def test_a_sine_in_a_recording_needs_what_the_washouts_gain_says():
    omega, swing_mps2 = 2 * math.pi * 2, 3.0
    rows = [
        f"{n / 250},20,0,{swing_mps2 / omega * math.sin(omega * n / 250)},0\n" for n in range(1500)
    ]
    Path("bumps.csv").write_text("time_s,vx_mps,vy_mps,vz_mps,yaw_rad\n" + "".join(rows))
    # The rig's heave has a gain of 0.2, a double corner at 8 rad/s and one at a tenth of that.
    s = 1j * omega
    amplitude_m = abs(0.2 * swing_mps2 * s / (s + 0.8) / (s + 8) ** 2)
    settings = [
        "--set",
        "cueing.heave.gain=0.2",
        "--force",
        2000,
        "--set",
        "cueing.smoothing_hz=0",
        "--set",
        "safety.ramp_s=4",
    ]
    summary = size("bumps.csv", "--rig", "four-post", "--mass", 400, *settings)
    for need in summary["needs"]:
        assert need["stroke"] == approx(2000 * amplitude_m, rel=0.02)
        assert need["peak_speed"] == approx(1000 * amplitude_m * omega, rel=0.02)
        assert need["peak_load"] - 980.665 == approx(100 * amplitude_m * omega**2, rel=0.02)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rig", "board", "key", "speed"),
    [
        ("seat-mover", "pico", "speed_limit_dps", 100),
        pytest.param("stewart", "esp32", "speed_limit_dps", 35, marks=pytest.mark.long),
        pytest.param("four-post", "esp32", "speed_limit_mmps", 50, marks=pytest.mark.long),
    ],
)
def test_the_time_at_the_speed_limit_is_that_of_a_simulated_run(rig, board, key, speed):
    lap = [write_weaving(4), "--rig", rig, "--board", board, "--set", "cueing.swing_g=none"]
    lap += ["--set", "cueing.lead_s=0"]
    predicted = size(*lap, "--top-speed", speed)
    assert seatloop("check", *lap, "--set", f"rig.{key}={speed}", "--out", "run").returncode == 0
    # On a slow link, a run sees the outputs of only one tick in several.
    stride = plan_link(load_profile(board, rig)).output_ticks
    simulated = {limit: n * stride for limit, n in summary_in("run")["limited_ticks"].items()}
    assert 10 < predicted["limited_pct"]["speed"] < 90
    assert predicted["limited_ticks"] == approx(simulated, rel=0.1)
    assert predicted["verdict"] == "limited"


@pytest.mark.slow
@pytest.mark.parametrize("rig", ["seat-mover", "seat-mover-wiper"])
def test_the_candidate_lags_about_as_much_as_the_simulated_actuator(rig, tmp_path):
    profile = load_profile(rig=rig, overrides=["plant.lag_s=0.06", "plant.delay_s=0.01"])
    seen = []
    with Board(open_port("sim://", profile)) as board:
        session = Session(board, profile, Source.TELEMETRY, outputs=True, lead_in_s=0.3)
        simulation = Run(session, InputFacts("weave", "a test"), tmp_path)
        board.port.plant.watchers.append(lambda p: seen.append((p.time_s, p.actuators[0].position)))
        session.arm(due_tick=session.zero_tick)
        session.send_on_time(weaving(4), session.send_telemetry)
        simulation.close()
    motion = Player(profile).play(next(lap_of(weaving(3.5)).tapes(profile)))
    predicted, commanded = motion.legs.positions[:, 0], motion.commanded[:, 0]
    times_s = session.plant_zero_s + motion.rows.time_s
    simulated = np.interp(times_s, *np.transpose(seen))
    assert np.std(predicted - commanded) == approx(np.std(simulated - commanded), rel=0.1)


def test_needs_go_past_the_travel_limit_and_the_candidate_does_not():
    lap = [write_weaving(3), "--rig", "four-post", "--head", 0, 0, 0, "--set", "cueing.gain=2"]
    lap += ["--set", "cueing.preset=moderate"]  # so that only travel holds it back
    roomy, cramped = size(*lap), size(*lap, "--set", "rig.stroke_mm=50")
    assert roomy["limited_pct"]["travel"] == 0 < cramped["limited_pct"]["travel"]
    for theirs, ours in zip(roomy["needs"], cramped["needs"], strict=True):
        asked = ("lowest", "highest", "stroke", "peak_speed")
        assert [ours[key] for key in asked] == approx([theirs[key] for key in asked], rel=1e-3)
    assert (
        cramped["cue"]["axes"]["sway"]["clipped_pct"]
        > 0
        == roomy["cue"]["axes"]["sway"]["clipped_pct"]
    )


def test_a_rating_is_judged_on_both_sides_of_the_load():
    still = ["car", "--end", 0.5, "--rig", "four-post", "--mass", 100]
    assert size(*still, "--force", 246)["verdict"] == "heat not judged"
    weak = size(*still, "--force", 244)
    assert (weak["verdict"], weak["limited_pct"]["load"]) == ("too weak", 100)


def test_a_motor_that_its_loop_cannot_hold_gets_a_warning():
    lap = [write_weaving(2), "--rig", "seat-mover-wiper", "--board", "esp32"]
    assert not size(*lap)["warnings"]
    assert any("unstable" in w for w in size(*lap, "--set", "plant.delay_s=0.2")["warnings"])


def test_an_imu_recording_tilts_the_seat_by_its_share_of_the_force():
    rows = [f"{n / 100},0,{2 * (n > 120)},9.80665\n" for n in range(300)]
    Path("imu.csv").write_text("time_s,ax_mps2,ay_mps2,az_mps2\n" + "".join(rows))
    left, right = size("imu.csv", "--set=cueing.lead_s=0")["needs"]
    crank_deg = math.degrees(0.087 * 2 / 9.80665) * 200 / 60
    assert (left["highest"], right["lowest"]) == approx((crank_deg, -crank_deg), rel=0.02)


def test_options_are_laid_over_the_actuators_file_and_that_over_the_rig():
    text = "version = 1\n[plant]\ntop_speed = 120\nlag_s = 0.05\ndelay_s = 0.1\n"
    Path("slow.toml").write_text(text, encoding="utf-16")
    changes = ["--lag", 0.04, "--set", "plant.delay_s=0.02"]
    summary = size("car", "--end", 0.1, "--actuator", "slow.toml", *changes)
    plant = summary["profile"]["plant"]
    assert [plant[k] for k in ("top_speed", "lag_s", "delay_s", "dead_band")] == [
        120,
        0.04,
        0.02,
        0.4,
    ]
    assert summary["candidate"]["speed_limit"] == 120


@pytest.mark.parametrize(
    ("arguments", "toml", "words"),
    [
        (["--force", 100], "", "give --torque"),
        (["--torque", 1, "--rig", "four-post"], "", "give --force"),
        (["--mass", "nan"], "", "not a number"),
        (["--mass", 0], "", "--mass"),
        (["--inertia", 1, 1, 3], "", "sum of the other two"),
        (["--start", 500], "", "0 samples"),
        (["--fault", "hang@1"], "", "No such option"),
        (["--actuator", "none.toml"], "", "no actuator profile 'none.toml'"),
        (["--actuator", "a.toml"], "version = 1", "no [plant]"),
        (["--actuator", "a.toml"], "version = 2\n[plant]\nlag_s = 1", "version 2"),
        (["--actuator", "a.toml"], "[plant]\ntop_sped = 1", "Did you mean top_speed"),
        (["--actuator", "a.toml"], "[plant]\nlag_s = 30", "In a.toml, plant.lag_s is 30"),
    ],
)
def test_bad_input_is_explained_and_leaves_nothing_behind(arguments, toml, words):
    Path("a.toml").write_text(toml)
    result = run("size", "car:nitro", *arguments)
    assert result.exit_code == 2
    assert words in result.output
    assert not Path("runs").exists()


@pytest.mark.slow
def test_the_report_draws_offline_and_names_its_perception_model(browser, tmp_path):
    summary = size(write_weaving(2), "--torque", 500, "--top-speed", 60)
    report = read_report(browser, tmp_path / "size", width=360)
    assert report.verdict.startswith("Limited")
    assert summary["felt"]["model"] in report.text
    assert "Felt sway force, m/s²" in report.charts
    names = {*summary, *summary["needs"][0], *summary["felt"], *summary["candidate"]}
    assert {name for name in names if f"`{name}`" not in MANUAL.read_text("utf-8")} == set()


@pytest.mark.long
def test_memory_does_not_grow_with_the_lap():
    profile = load_profile("esp32")
    peaks = []
    for seconds in (60, 240):
        study, player, lap = Study(profile, None), Player(profile), lap_of(weaving(seconds))
        player.play(next(lap.tapes(profile)))  # which compiles it
        tracemalloc.start()
        for tape in lap.tapes(profile):
            if motion := player.play(tape):
                study.add(motion)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]
