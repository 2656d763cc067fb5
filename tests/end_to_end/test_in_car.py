"""`seatloop check` on an IMU in a car: the firmware's G against the truth, with no option given."""

import numpy as np
import pytest
from pytest import approx

from seatloop.board.client import Board
from seatloop.board.port import open_port
from seatloop.board.records import TickRecord
from seatloop.inputs import open_recording
from seatloop.profile import load_profile
from seatloop.profile.loading import find_file
from seatloop.run.choices import Choices, open_input
from seatloop.run.playing import check_live_imu
from seatloop.ticks.states import Source, State
from seatloop_fw import wire
from support.commands import require_emulator, seatloop, summary_in, trace_in
from support.recordings import recording
from support.roads import RATE_HZ, as_driven, g_in, lagged, on_road

CORNER = on_road(9, {1.5: 0, 4: 20}, {4: 0, 4.5: -0.4}).sensed()
CORNER_G = 20 * 0.4 / 9.80665


def checked(folder, *arguments):
    result = seatloop("check", *arguments, "--board", "esp32", "--out", folder)
    assert result.returncode == 0, result.stdout + result.stderr
    trace = trace_in(folder)
    last_g = [np.interp(8.5, trace["time_s"], trace[name]) for name in ("long_g", "lat_g")]
    return summary_in(folder), last_g, result.stdout + result.stderr


@pytest.mark.slow
def test_a_long_corner_reads_true_and_its_run_replays(tmp_path):
    summary, last_g, said = checked(tmp_path / "first", CORNER.write(tmp_path / "imu.csv"))
    assert last_g == approx((0, CORNER_G), abs=0.01)
    assert summary["input"]["carried_by"] == "car" and "in a car" in said
    assert checked(tmp_path / "again", tmp_path / "first/run.mcap")[1] == approx(last_g, abs=0.002)


@pytest.mark.slow
def test_an_option_may_overrule_the_data_and_that_run_replays_as_it_was(tmp_path):
    log = CORNER.write(tmp_path / "imu.csv")
    _, last_g, said = checked(tmp_path / "first", log, "--set", "imu.carried_by=hand")
    assert last_g[1] < 0.9 * CORNER_G and "in the hand" in said
    summary, again_g, said = checked(tmp_path / "again", tmp_path / "first/run.mcap")
    assert again_g == approx(last_g, abs=0.002)
    assert summary["input"]["carried_by"] == "hand" and "in the hand" in said


@pytest.mark.slow
@pytest.mark.parametrize("carried_by", ["car", "hand"])
def test_a_live_imu_takes_its_setting_and_a_wrong_one_is_noticed(tmp_path, carried_by):
    profile = load_profile("esp32", overrides=[f"imu.carried_by={carried_by}", "imu.off_rig=true"])
    with Board(open_port("sim://", profile)) as board:
        board.port.play_imu(CORNER.samples(), board.port.now_s())
        summary = check_live_imu(board, profile, tmp_path, 8, outputs=False, progress=float)
    is_true = trace_in(tmp_path)["lat_g"][-10] == approx(CORNER_G, abs=0.02)
    is_doubted = "imu.carried_by" in " ".join(summary.warnings)
    assert (summary.verdict, is_true, is_doubted) == ("pass", carried_by == "car", not is_true)


def test_a_board_profile_speaks_only_for_its_live_imu(tmp_path):
    board = tmp_path / "board.toml"
    board.write_text(
        find_file("board", "pico")
        .read_text()
        .replace('# carried_by = "car"', 'carried_by = "Hand"')
    )
    choices = Choices(None, str(board), None, (), None, False, None, ())
    assert choices.profile().imu.carried_by == "hand"
    assert open_input(choices, str(CORNER.write(tmp_path / "imu.csv")))[1].imu.carried_by == "car"


@pytest.mark.slow
def test_with_no_gyroscope_the_car_is_taken_as_level(tmp_path):
    log = CORNER.write(tmp_path / "imu.csv", has_gyroscope=False)
    _, last_g, said = checked(tmp_path / "run", log)
    assert last_g == approx((0, 1.04 * CORNER_G), abs=0.01)  # the body rolls by 0.04 rad a g
    assert "taken to be level" in said


@pytest.mark.long
@pytest.mark.parametrize(("name", "from_s", "most_g"), [("road", 0, 0.03), ("circuit", 20, 0.05)])
def test_a_whole_drive_is_near_its_truth(tmp_path, name, from_s, most_g):
    result = seatloop("check", recording(f"../cases/in-car/{name}.csv.gz"), "--out", tmp_path)
    assert result.returncode == 0, result.stdout + result.stderr
    truth = np.loadtxt(recording(f"../cases/in-car/{name}.truth.csv.gz"), delimiter=",", skiprows=1)
    errors = g_in(trace_in(tmp_path), truth[:, 0]) - lagged(truth[:, 1:])
    rms_g = np.sqrt(np.mean(errors[from_s * RATE_HZ :] ** 2, axis=0))
    print(f"{name}: {rms_g.round(4)} g RMS")
    assert rms_g.max() <= most_g
    assert not summary_in(tmp_path)["warnings"]


@pytest.mark.long
def test_so_is_a_rally_stage_of_slides_and_jumps(tmp_path):
    drive = as_driven(open_recording(recording("games/dirt2-clean.pcapng")).samples()).sensed()
    checked(tmp_path / "run", drive.write(tmp_path / "imu.csv"))
    errors = g_in(trace_in(tmp_path / "run"), drive.times_s) - lagged(drive.true_g)
    rms_g = np.sqrt(np.mean(errors[20 * RATE_HZ :] ** 2, axis=0))
    print(f"rally: {rms_g.round(4)} g RMS")
    assert rms_g.max() <= 0.07


@pytest.mark.long
@pytest.mark.parametrize("rig", ["seat-mover-wiper", "stewart"])
def test_the_emulated_pico_holds_1_khz_with_no_allocation(rig):
    require_emulator()
    changes = ("imu.carried_by=car", "imu.off_rig=true", "imu.stuck_s=0", "safety.ramp_s=0.2")
    profile = load_profile("pico", rig, overrides=changes)
    with Board(open_port("emu://", profile)) as board:
        board.configure(profile)
        board.port.play_imu(on_road(5, 25, {0: 0.3, 5: -0.3}).sensed().samples(), 0)
        assert board.port.model_flash_cache()
        board.start(Source.IMU, outputs=True)
        board.command(wire.ARM)
        records = []
        while len(records) < 700:
            records += [each for each in board.poll() if isinstance(each, TickRecord)]
        counters = board.finish()
    busy_pct = 100 - 102.4 * counters["spare_1024_us"] / counters["ticks"]
    print(f"{rig}: {busy_pct:.0f} % busy, longest tick {counters['tick_us_max']} us")
    assert [each.outputs.state for each in records if each.outputs][-1] is State.RUNNING
    assert counters["missed_deadlines"] == counters["dropped_ticks"] == 0
    assert counters["allocated_bytes"] <= 0
