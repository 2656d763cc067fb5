from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

from seatloop.board.client import Board
from seatloop.cli.console.prompts import Keyboard
from seatloop.cli.doctor import doctor as doctor_command
from seatloop.commission import doctor, wiring_check
from seatloop.commission.wiring_check import SHARE_OF_TRAVEL, check_actuators, judge
from seatloop.profile import load_profile
from seatloop.profile.loading import shipped_names
from seatloop_sim.plant.platform import Platform
from support.benches import bench_for
from support.commands import seatloop

QUICK = ["board.rate_hz=250", "safety.ramp_s=0.2"]


def failures(findings):
    """Their details, by subject. Every one must come with a remedy."""
    failed = [finding for finding in findings if finding.failed]
    assert all(finding.remedy for finding in failed)
    return {finding.subject: finding.detail for finding in failed}


def turns_of(profile):
    """What the simulator's own kinematics make of each move."""
    platform, turns = Platform(profile), []
    for move in SHARE_OF_TRAVEL * profile.rig.travel * np.eye(profile.leg_count):
        poses = []
        for positions in (-move, move):
            for _ in range(30):
                platform.step(positions.tolist())
            poses.append(np.array(platform.pose[3:]))
        turns.append(poses[1] - poses[0])
    return np.array(turns)


@pytest.mark.parametrize("rig", shipped_names("rig"))
def test_any_one_actuator_that_is_dead_or_reversed_is_named_on_every_rig(rig):
    profile = load_profile(rig=rig)
    sound = turns_of(profile)
    assert {finding.outcome for finding in judge(sound, profile, True)} == {"ok"}
    for index in range(profile.leg_count):
        for factor, word in ((0, "Dead"), (-1, "Reversed")):
            turns = sound.copy()
            turns[index] *= factor
            ((subject, detail),) = failures(judge(turns, profile, True)).items()
            assert (subject, detail.split(":")[0]) == (f"Actuator {index + 1}", word)


@pytest.mark.parametrize("rig", ["three-post", "stewart", "stewart-linear"])
def test_any_two_plugs_that_are_swapped_are_named(rig):
    profile = load_profile(rig=rig)
    sound, signs = turns_of(profile), np.where(profile.actuators.reversed, -1, 1)
    for first in range(profile.actuator_count):
        for second in range(first):
            turns = sound.copy()
            turns[[first, second]] = sound[[second, first]] * signs[first] * signs[second]
            assert failures(judge(turns, profile, True)) == {
                f"Actuator {first + 1}": f"Swapped: its output moves actuator {second + 1}.",
                f"Actuator {second + 1}": f"Swapped: its output moves actuator {first + 1}.",
            }


@pytest.mark.slow
def test_the_imu_names_three_mistakes_at_once_on_a_hexapod():
    profile = load_profile("pico", "stewart", overrides=QUICK)
    with bench_for(profile) as (bench, plant):
        servos = plant.actuators
        servos[0].pin, servos[1].pin = servos[1].pin, servos[0].pin
        servos[3].us_per_unit *= -1
        servos[4].jammed = True
        found = failures(check_actuators(bench, profile, has_imu=True))
        assert not plant.is_powered
    assert {subject[-1]: detail.split(":")[0] for subject, detail in found.items()} == {
        "1": "Swapped",
        "2": "Swapped",
        "4": "Reversed",
        "5": "Dead",
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "word"), [("motor-reversed", "Reversed"), ("actuator-jammed", "Dead")]
)
def test_a_bad_motor_is_found_before_any_loop_closes(fault, word):
    profile = load_profile("pico", "seat-mover-wiper", overrides=QUICK)
    with bench_for(profile, faults=[fault]) as (bench, plant):
        drives = []
        plant.watchers.append(lambda _: drives.append(plant.actuators[0].drive(plant.pins) or 0))
        found = failures(check_actuators(bench, profile, has_imu=True))
    assert list(found) == ["Motor 1"]
    assert found["Motor 1"].startswith(word)
    assert max(map(abs, drives)) == pytest.approx(profile.actuators.probe_duty, abs=0.005)


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(
    ("fault", "subject"),
    [
        ("imu-unplugged@0", "I2C"),
        ("imu-brown-out@0.5", "IMU"),
        ("emergency-stop@0", "Stop"),
        ("pot-loose@0", "Pot 1"),
        ("corrupt-byte@1.5", "Link"),
    ],
)
def test_each_fault_fails_its_own_check_and_nothing_moves(fault, subject):
    profile = load_profile("pico", "seat-mover-wiper", overrides=QUICK)
    with bench_for(profile, faults=[fault]) as (bench, plant):
        powered = []
        plant.watchers.append(lambda _: powered.append(plant.is_powered))
        bench.start(profile)
        checks = (doctor.check_imu(bench), doctor.check_inputs(bench))
        findings = [*checks[0], *checks[1], *doctor.check_link(bench, profile)]
    assert list(failures(findings)) == [subject]
    assert not any(powered)


def test_a_chip_that_reads_half_scale_fails_on_gravity():
    profile = load_profile(overrides=QUICK)
    with bench_for(profile) as (bench, plant):
        plant.imu.errors = replace(plant.imu.errors, accel_gain=(0.5, 0.5, 0.5))
        bench.start(profile)
        assert list(failures(doctor.check_imu(bench))) == ["Gravity"]


@pytest.mark.parametrize(
    ("answer", "options", "moves"),
    [(None, [], False), ("n", [], False), ("y", [], True), (None, ["--arm"], True)],
)
def test_a_physical_rig_is_moved_only_with_consent(monkeypatch, answer, options, moves):
    moved = []
    monkeypatch.setattr(Board, "kind", "physical")
    monkeypatch.setattr(Keyboard, "_read_until_the_end", lambda _: None)
    monkeypatch.setattr(Keyboard, "wait", lambda _: answer)
    monkeypatch.setattr(wiring_check, "check_actuators", lambda *_, **__: moved.append(1) or [])
    monkeypatch.setattr(doctor, "check_link", lambda *_: [])
    monkeypatch.setattr(doctor, "check_installation", lambda *_, **__: [])
    arguments = ["--port", "sim://", "--set", QUICK[0], *options]
    assert CliRunner().invoke(doctor_command, arguments, catch_exceptions=False).exit_code == 0
    assert bool(moved) == moves


@pytest.mark.slow
def test_a_sound_board_is_healthy():
    result = seatloop("doctor", "--port", "sim://", "--board", "esp32-s3")
    assert result.returncode == 0, result.stdout
    subjects = [line[6:19].strip() for line in result.stdout.splitlines() if line[:2] == "ok"]
    assert subjects == [
        *("MicroPython", "Firmware", "I2C", "IMU", "Gravity", "Stop", "Link"),
        *("Actuator 1", "Actuator 2", "Files"),
    ]


@pytest.mark.slow
def test_a_board_with_no_firmware_fails_and_is_sent_to_flash():
    result = seatloop("doctor", "--port", "sim://?blank=yes")
    assert result.returncode == 1
    assert "ok    MicroPython" in result.stdout
    assert "not installed" in result.stdout
    assert "seatloop flash" in result.stdout


def test_a_port_that_is_not_there_is_bad_input(tmp_path):
    result = seatloop("doctor", "--port", tmp_path / "absent")
    assert result.returncode == 2
    assert result.stdout.startswith("USB serial ports:")
