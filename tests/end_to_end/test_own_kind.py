"""A kind of actuator from a builder's own package: examples/bus-servo."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from seatloop.board.client import Board
from seatloop.board.port import open_port
from seatloop.errors import ProfileError
from seatloop.profile import load_profile
from seatloop.ticks.states import State
from seatloop_fw import wire
from support.boards import armed, wait
from support.commands import require_emulator, seatloop, summary_in

EXAMPLE = Path(__file__).parents[2] / "examples" / "bus-servo"
RIG = EXAMPLE / "rig.toml"
QUICK = ("safety.ramp_s=0.2", "safety.settle_s=0.2", "imu.rest_s=0.1")
BOARDS = ["sim://", pytest.param("emu://", marks=pytest.mark.long)]


@pytest.mark.slow
@pytest.mark.parametrize("url", BOARDS)
def test_it_agrees_with_the_reference_and_follows(tmp_path, url):
    if url == "emu://":
        require_emulator()
    options = ("--start", 5, "--end", 7.4, "--port", url, *(f"--set={each}" for each in QUICK))
    options += ("--set=imu.rest_s=0.3",)  # longer than the samples' lead, or they begin in a burst
    result = seatloop("check", "car:slalom", "--rig", RIG, *options, "--out", tmp_path)
    summary = summary_in(tmp_path)
    assert (result.returncode, summary["motion"]["verdict"]) == (0, "follows"), result.stdout
    assert summary["counters"]["allocated_bytes"] <= 160
    assert summary["counters"]["missed_deadlines"] == 0


@pytest.mark.slow
def test_it_waits_until_it_is_ready_then_rises_from_its_park_position_and_goes_back():
    with armed(load_profile("pico", RIG, overrides=QUICK)) as board:
        plant = board.port.plant
        servo = plant.actuators[0]
        assert wait(board, 0.25)[-1].outputs.state is State.ARMING
        assert (plant.is_powered, servo.position) == (True, pytest.approx(-22.5))
        assert wait(board, 0.5)[-1].outputs.state is State.HOLDING
        assert servo.position == pytest.approx(0, abs=0.3)
        board.command(wire.PARK)
        assert wait(board, 0.5)[-1].outputs.state is State.DISARMED
        assert (plant.is_powered, servo.position) == (False, pytest.approx(-22.5, abs=0.3))


def test_its_packets_are_those_of_the_published_protocol():
    """The manual's rule: the checksum is the low byte of the inverted sum, from the number on."""
    port = open_port("sim://", load_profile("pico", RIG))
    port.plant.pins.end_step = lambda: None  # so that it keeps all that is sent
    with Board(port):
        assert port.plant.pins.sent(port.plant.profile.actuators.tx_pin) == bytes.fromhex(
            "ff ff fe 04 03 18 00 e2"
        )


@pytest.mark.parametrize(("command", "said"), [("jog", "no jog"), ("measure", "no model")])
def test_a_command_that_needs_more_of_it_says_so(tmp_path, command, said):
    result = seatloop(command, "--rig", RIG, "--port", "sim://", cwd=tmp_path)
    assert result.returncode == 2
    assert said in result.stderr


def with_a_mistake(folder, module, line):
    """The command's output, with `line` in the package made to raise. Also that line's number."""
    path = shutil.copytree(EXAMPLE / "seatloop_bus_servo", folder / "seatloop_bus_servo") / module
    before, _, after = path.read_text().partition(line)
    path.write_text(f"{before}int('mistake'){after}")
    command = [sys.executable, "-m", "seatloop", "check", "car:slalom", "--end", "1", "--rig", RIG]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(folder), *sys.path])}
    process = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert process.returncode
    return process.stdout + process.stderr, before.count("\n") + 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("module", "line"),
    [
        ("__init__.py", "MOST_STEPS / 300"),
        ("__init__.py", "installation.ticks(self.wake_s)"),
        ("simulated.py", "pins.sent(self._pin)"),
        ("firmware/driver.py", "Pin(settings[BusSettings.OUTPUT_PINS])"),
    ],
)
def test_its_exceptions_reach_the_user_with_their_place(tmp_path, module, line):
    output, number = with_a_mistake(tmp_path, module, line)
    assert "ValueError" in output
    assert f"seatloop_bus_servo/{module}, line {number}" in output.replace('"', "")


@pytest.mark.parametrize("kind", ["stepper", "7"])
def test_an_unknown_kind_is_refused_with_those_that_there_are(kind):
    with pytest.raises(
        ProfileError, match=r"Choose one of bus-servo, controller, motor, servo, step-dir, or"
    ):
        load_profile("pico", overrides=[f"actuators.kind={kind}"])
