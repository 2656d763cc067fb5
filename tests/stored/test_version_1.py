"""What seatloop stored in the first version of each format must always open.

The product made the files in version-1. Never edit them: a new format gets a folder of its own.
"""

import contextlib
import json
import shutil
from pathlib import Path

import pytest
from mcap.writer import Writer
from pydantic import TypeAdapter

from seatloop.board.client import Board
from seatloop.board.flashing.files import firmware_files
from seatloop.errors import InputError, ProfileError
from seatloop.inputs import open_recording
from seatloop.profile import load_profile
from seatloop.report import write_run_report
from seatloop.run.summary import RunSummary
from seatloop.run.warnings import warnings_for
from seatloop_sim import SimulatedPort
from seatloop_sim.boards.virtual import VirtualBoard
from seatloop_sim.plant.bench import Plant
from support.commands import require_emulator, seatloop, summary_in

STORED = Path(__file__).parent / "version-1"


@contextlib.contextmanager
def board_holding(name, content=None):
    profile = load_profile("pico", "seat-mover")
    files = firmware_files(profile) | {name: content or (STORED / name).read_bytes()}
    with contextlib.closing(SimulatedPort("sim://", VirtualBoard(Plant(profile), files))) as port:
        yield port


def arms_from_its_button(port):
    for step in range(1000):
        port.plant.button_pressed = step > 700
        port.read()
    return port.plant.is_powered


def test_the_profiles_and_a_measured_actuator(tmp_path):
    for profile in STORED.glob("*.toml"):
        shutil.copy(profile, tmp_path)
    options = ("--actuator", "actuator.toml", "--end", 1, "--out", "out")
    assert seatloop("size", "car", *options, cwd=tmp_path).returncode == 0
    profile = summary_in(tmp_path / "out")["profile"]
    assert (profile["pins"]["sda"], profile["rig"]["rod_mm"]) == (20, 500)
    assert 0.024 < profile["plant"]["lag_s"] < 0.028


def test_a_pico_at_1_khz_keeps_its_rate_and_is_advised_where_deadlines_are_real(tmp_path):
    options = ("--imu-live", 0.1, "--board", STORED / "board.toml", "--out", tmp_path)
    assert seatloop("check", *options).returncode == 0
    summary = summary_in(tmp_path)
    assert (summary["board"]["rate_hz"], summary["warnings"]) == (1000, [])
    summary["board"]["kind"] = "physical"
    (advice,) = warnings_for(TypeAdapter(RunSummary).validate_python(summary))
    assert "is 1000" in advice
    assert "rate_hz = 500" in advice


@pytest.mark.long
def test_a_check_on_the_emulated_pico_prints_that_advice(tmp_path):
    require_emulator()
    options = ("--imu-live", 0.1, "--board", STORED / "board.toml", "--out", tmp_path)
    result = seatloop("check", "--port", "emu://", *options)
    assert result.returncode == 0
    assert "Warning: board.rate_hz is 1000" in result.stderr


def test_a_games_profile(monkeypatch):
    monkeypatch.chdir(STORED)
    assert load_profile(game="dirt").estimator.max_acceleration_g == 6


def test_a_run_replays_with_what_its_summary_says_and_the_two_compare(tmp_path):
    assert seatloop("check", STORED / "run.mcap", "--out", tmp_path / "now").returncode == 0
    then, now = summary_in(STORED), summary_in(tmp_path / "now")
    assert (now["rig"], now["samples"]) == ("three-post", then["samples"])
    assert len(now["firmware"]["crashes"]) == len(then["firmware"]["crashes"]) == 1
    assert seatloop("compare", STORED, tmp_path / "now", "--out", tmp_path / "both").returncode == 0


def test_a_summary_with_no_verdict_on_motion_still_gets_a_page(tmp_path):
    shutil.copy(STORED / "summary.json", tmp_path)
    (tmp_path / "trace.csv").write_text("time_s,state\n")
    write_run_report(tmp_path)
    assert "motion was not judged" in (tmp_path / "report.html").read_text("utf-8")


def test_a_boards_calibration():
    with board_holding("seatloop_calibration_a.txt") as port:
        calibration = Board(port).identity.calibration
    assert calibration.mounting == ((0, 1, 0), (-1, 0, 0), (0, 0, 1))
    assert calibration.accelerometer_offset_g == (0.0625, -0.03125, 0.125)


def test_a_stand_alone_boards_settings_work_and_those_of_another_protocol_move_nothing():
    with board_holding("seatloop_settings.json") as port:
        assert arms_from_its_button(port)
    later = json.loads((STORED / "seatloop_settings.json").read_text()) | {"protocol": 99}
    with board_holding("seatloop_settings.json", json.dumps(later).encode()) as port:
        assert not arms_from_its_button(port)


def test_files_from_a_later_version_say_to_upgrade(tmp_path):
    rig = tmp_path / "rig.toml"
    rig.write_text((STORED / "rig.toml").read_text().replace("version = 1", "version = 99"))
    with pytest.raises(ProfileError, match="Upgrade seatloop"):
        load_profile("pico", rig)
    with (tmp_path / "run.mcap").open("wb") as file:
        writer = Writer(file)
        writer.start()
        writer.add_metadata("seatloop", {"version": "99"})
        writer.finish()
    with pytest.raises(InputError, match="Upgrade seatloop"):
        open_recording(tmp_path / "run.mcap")
