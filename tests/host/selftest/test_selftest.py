"""The whole self-test, and what it leaves."""

import getpass
import json
import sys
import zipfile
from pathlib import Path

import pytest

import support.firmware  # noqa: F401 - it must come before the firmware
from seatloop.board.port import open_port
from seatloop.board.settings import compile_settings
from seatloop.profile import load_profile
from seatloop.selftest import arithmetic, job
from seatloop.selftest.person import StandIn
from seatloop_fw import scenario, stages
from seatloop_fw.fixed import table
from support.commands import require_emulator, seatloop, served, summary_in

QUICK = ("board.rate_hz=250", "safety.ramp_s=0.2", "imu.rest_s=0.1")
SET_QUICK = [f"--set={text}" for text in QUICK]
TIMING = {"Round trip", "Memory", "IMU rate", *job.timing.TICK_CHECKS}
OF_THE_IMU = {"IMU", "Gravity", *job.imu.REST_CHECKS, *job.runs.HAND_CHECKS}


def with_status(summary, status):
    return {check["name"] for check in summary["checks"] if check["status"] == status}


def zipped_summary(folder):
    with zipfile.ZipFile(folder / "selftest.zip") as archive:
        assert archive.testzip() is None and b"Checks" in archive.read("report.html")
        return json.loads(archive.read("summary.json"))


@pytest.mark.slow
def test_the_scenarios_reach_every_stage_and_fit_32_bits():
    reached = set()
    sys.setprofile(lambda frame, *_: reached.add((frame.f_code.co_filename, frame.f_code.co_name)))
    try:
        for profile, source in arithmetic.scenarios().values():
            settings = table(*compile_settings(profile))
            scenario.digests(settings, source, profile.actuators.closes_loop)
    finally:
        sys.setprofile(None)
    run = {Path(file).stem for file, name in reached if name[0] != "<" and name.islower()}
    assert {path.stem for path in Path(stages.__path__[0]).glob("[a-z]*.py")} | {"loop"} <= run


@pytest.mark.slow
@pytest.mark.parametrize("imu", ["mpu6050", "none"])
@pytest.mark.parametrize("board", ["pico", "pico2", "esp32", "esp32-s3", "esp32-c3"])
def test_each_virtual_board_passes_and_nothing_is_powered(board, imu, tmp_path):
    profile, powered = load_profile(board, overrides=QUICK), []
    port = open_port(f"sim://?imu={imu}", profile)
    port.plant.watchers.append(lambda plant: powered.append(plant.is_powered))
    test = job.SelfTest(profile, tmp_path, StandIn(port))
    test.run(port)
    untested = (
        TIMING | {"Files", "Actuators", "Armed lap"} | (OF_THE_IMU if imu == "none" else set())
    )
    untested |= {"Dead-man"} if "esp32" in board else set()
    others = {check.name: check for check in test.checks if check.status != "pass"}
    assert others.keys() == untested and not any(powered), others
    assert {check.status for check in others.values()} == {"not tested"}
    assert all(None not in (c.value, c.limit) for c in test.checks if c.status == "pass")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("board", "rig"), [("esp32", "seat-mover-wiper"), ("pico", "four-post-step")]
)
def test_motors_and_drives_pass_and_never_move(board, rig, tmp_path):
    profile, places = load_profile(board, rig, overrides=QUICK[1:]), set()
    port = open_port("sim://?imu=none", profile)
    port.plant.watchers.append(lambda plant: places.add(tuple(a.position for a in plant.actuators)))
    test = job.SelfTest(profile, tmp_path, StandIn(port))
    test.run(port)
    statuses = {check.name: check.status for check in test.checks}
    assert "fail" not in statuses.values(), test.checks
    assert len(places) == 1
    assert statuses["Stop"] == statuses["Outputs"] == "pass"


@pytest.mark.slow
def test_with_arm_the_rig_is_proved_and_the_zip_replays_and_compares(tmp_path):
    result = seatloop("selftest", "--port=sim://", "--arm", "--out=a", *SET_QUICK, cwd=tmp_path)
    assert result.returncode == 0 and "proves nothing about a real one" in result.stdout
    summary = zipped_summary(tmp_path / "a")
    assert summary == summary_in(tmp_path / "a") and summary["seatloop"]
    assert with_status(summary, "pass") >= {"Actuator 1", "Actuator 2", "Armed lap"}

    replay = seatloop("check", "a/selftest.zip", "--out=replay", *SET_QUICK, cwd=tmp_path)
    assert replay.returncode == 0, replay.stdout + replay.stderr
    assert summary_in(tmp_path / "replay")["samples"] == summary["runs"]["lap"]["samples"] > 0

    next(c for c in summary["checks"] if c["name"] == "IMU").update(status="fail", value=12.5)
    with zipfile.ZipFile(tmp_path / "other.zip", "w") as archive:
        archive.writestr("summary.json", json.dumps(summary))
    both = seatloop("compare", "a/selftest.zip", "other.zip", "--out=both", cwd=tmp_path)
    assert both.returncode == 0, both.stderr
    assert summary_in(tmp_path / "both")["figures"]["IMU"]["values"] == [100, 12.5]
    assert "They differ in IMU" in both.stdout


@pytest.mark.slow
def test_a_bare_board_on_a_port_passes_with_nobody_there_and_the_zip_names_no_one(tmp_path):
    with served("--port=sim://?imu=none", "--fault=emergency-stop@0", *SET_QUICK) as port:
        patient = "--set=link.timeout_s=2"
        result = seatloop("selftest", "--port", port, "--out=a", patient, *SET_QUICK, cwd=tmp_path)
    assert result.returncode == 0, result.stdout + result.stderr
    summary = summary_in(tmp_path / "a")
    assert with_status(summary, "pass") >= {"Arithmetic", "Lap", "Watchdog", "Files"}
    assert with_status(summary, "not tested") >= {"Stop", "Outputs", "Dead-man", "IMU", "Hand"}
    with zipfile.ZipFile(tmp_path / "a" / "selftest.zip") as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    for private in ("127.0.0.1", tmp_path, Path.home(), f'"{getpass.getuser()}"'):
        assert str(private).encode() not in content


@pytest.mark.parametrize(
    "step", [pytest.param(step, id=step.__name__, marks=pytest.mark.slow) for step in job.STEPS]
)
def test_a_cable_pulled_in_any_step_leaves_a_readable_zip(step, tmp_path, monkeypatch):
    from click.testing import CliRunner

    from seatloop.cli import seatloop as command

    def pulling(examination):
        port = examination.board.port
        examination.has_imu = examination.has_stop = True
        pull_s = port.now_s() + (0.01 if step is job.timing.check_ticks else 0.5)
        port.plant.watchers.append(
            lambda plant: setattr(port.board.cable, "plugged_in", plant.time_s < pull_s)
        )
        if step is arithmetic.check_arithmetic:  # which takes none of a virtual board's time
            port.board.cable.plugged_in, pull_s = False, 0
        return step(examination)

    monkeypatch.setattr(job, "STEPS", {pulling: job.STEPS[step], **job.STEPS})
    monkeypatch.setattr("seatloop.selftest.examination._RETURN_S", 0.5)
    monkeypatch.setattr(arithmetic, "_PATIENCE_S", 1)
    monkeypatch.setattr("seatloop.cli.selftest._report_runs", lambda _: None)
    arguments = ["selftest", "--port=sim://", "--arm", f"--out={tmp_path}", *SET_QUICK]
    assert CliRunner().invoke(command, arguments).exit_code == 1
    summary = zipped_summary(tmp_path)
    assert summary["verdict"] == "fail" and "Board" in with_status(summary, "fail")
    assert with_status(summary, "not tested") >= {"Files", "Tap"}


@pytest.mark.slow
def test_a_silent_board_leaves_a_zip_with_no_path_in_it(tmp_path):
    result = seatloop("selftest", "--port=sim://?blank=yes", "--out", tmp_path)
    summary = zipped_summary(tmp_path)
    assert result.returncode == 1 and "seatloop flash" in result.stdout
    assert with_status(summary, "fail") == {"Firmware"} and not with_status(summary, "pass")
    replay = seatloop("check", tmp_path / "selftest.zip", cwd=tmp_path)
    assert replay.returncode == 2 and "ended before the lap" in replay.stderr


def test_an_interrupted_test_is_no_pass_and_its_errors_lose_their_paths(tmp_path, monkeypatch):
    from click.testing import CliRunner

    from seatloop.cli import seatloop as command

    def interrupted(examination):
        yield job.not_tested("IMU", f"Can't read {Path.home() / 'a' / 'b.txt'} at all")
        raise KeyboardInterrupt

    monkeypatch.setattr(job, "STEPS", {interrupted: ("IMU",)})
    result = CliRunner().invoke(command, ["selftest", "--port=sim://", f"--out={tmp_path}"])
    summary = zipped_summary(tmp_path)
    assert (result.exit_code, summary["verdict"]) == (130, "unfinished")
    assert summary["checks"][3]["detail"] == "Can't read (left out) at all"


@pytest.mark.slow
def test_a_jumper_on_an_actuators_pin_is_refused():
    result = seatloop("selftest", "--port=sim://", "--jumper", 2, 9)
    assert result.returncode == 2 and "Those are: 0, 1, 4," in result.stderr


@pytest.mark.long
def test_the_emulated_pico_passes_as_predicted(tmp_path):
    require_emulator()
    result = seatloop("selftest", "--port=emu://", "--out", tmp_path)
    assert result.returncode == 0, result.stdout + result.stderr
    summary = summary_in(tmp_path)
    assert with_status(summary, "not tested") == {"Round trip", "Actuators", "Armed lap", "Files"}
    assert not [check for check in summary["checks"] if check["differs"]]
