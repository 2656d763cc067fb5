import os
import subprocess
import sys
import time

import numpy as np
import pytest
from click.testing import CliRunner

from seatloop.board.client import Board
from seatloop.cli.console import prompts
from seatloop.cli.jog import jog
from seatloop.commission.bench import RigStoppedError
from seatloop.errors import ProfileError
from seatloop.kinds.motor.jogging import MotorJog
from seatloop.kinds.motor.step_plot import describe_step
from seatloop.kinds.servo.commissioning import ServoJog
from seatloop.profile import load_profile
from seatloop_fw import wire
from support.benches import bench_for
from support.commands import SEATLOOP, seatloop

QUICK = ["board.rate_hz=250", "safety.ramp_s=0.2"]


def press(work, keys):
    said = [work.actions()[key]() for key in keys]
    work.bench.watch(0.3)
    return "\n".join(filter(None, said))


def pulses_us(plant):
    return [plant.pins.pulse_us(servo.pin) for servo in plant.actuators]


@pytest.mark.slow
def test_servos_hold_neutral_and_one_is_nudged_past_its_old_end():
    profile = load_profile(overrides=QUICK)
    with bench_for(profile) as (bench, plant):
        work = ServoJog(bench, profile)
        assert not plant.is_powered
        press(work, "h")
        bench.watch(2 * profile.link.timeout_s)
        assert pulses_us(plant) == pytest.approx([1500, 1500], abs=1)
        work.selected = 1
        press(work, "]" * 24 + "+")  # up is a shorter pulse on this one
        bench.watch(0.5)
        assert pulses_us(plant) == pytest.approx([1500, 895], abs=1)
        press(work, "eo")
        assert not plant.is_powered
        assert plant.actuators[1].position == pytest.approx(0, abs=0.5)
    assert work.changes() == {"actuators.min_us": [950, 895]}


def test_a_servo_that_a_stop_left_near_its_end_is_not_thrown_past_it():
    profile = load_profile(overrides=QUICK)
    with bench_for(profile) as (bench, plant):
        bench.start(profile, outputs=True)
        bench.axes = [0.9, 0]
        bench.arm()
        bench.board.command(wire.STOP)
        with pytest.raises(RigStoppedError, match="Stop was pressed"):
            bench.watch(1)
        seen = []
        plant.watchers.append(lambda _: seen.append(pulses_us(plant)[0]))
        press(ServoJog(bench, profile), "h")
    assert max(seen) <= 1500 + 0.9 * 45 * 11 + 1
    assert seen[-1] == pytest.approx(1500, abs=1)


@pytest.mark.slow
def test_keys_from_a_pipe_are_saved_to_the_rig_file_with_its_comments(tmp_path):
    keys = "++ c\r\n2 r " + "]" * 16 + " e s q"
    result = seatloop("jog", "--port", "sim://", input=keys, cwd=tmp_path)
    assert result.returncode == 0
    saved = load_profile("pico", tmp_path / "rig.toml")
    assert saved.actuators.center_us == (1510, 1500)
    assert saved.actuators.reversed == (False, False)
    assert saved.actuators.max_us == (2050, 1900)
    assert saved.rig.travel == pytest.approx(400 / 11, abs=0.1)
    assert "# true where a longer pulse lowers it" in (tmp_path / "rig.toml").read_text()


@pytest.mark.slow
def test_ends_that_leave_no_usable_travel_are_not_saved_but_are_listed(tmp_path):
    result = seatloop("jog", "--port", "sim://", input="]es", cwd=tmp_path)
    assert "rig.travel_deg" in result.stdout
    assert "Not saved:\n  actuators.max_us = [1525, 2050]" in result.stdout
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
@pytest.mark.parametrize(("options", "moves"), [([], False), (["--arm"], True)])
def test_a_physical_rig_waits_for_a_key_or_for_arm(monkeypatch, options, moves):
    keys = iter("+]n")
    monkeypatch.setattr(Board, "kind", "physical")
    monkeypatch.setattr(prompts.Keyboard, "_read_until_the_end", lambda _: None)
    monkeypatch.setattr(prompts.Keyboard, "wait", lambda *_: next(keys, None))
    output = CliRunner().invoke(jog, ["--port", "sim://", *options], catch_exceptions=False).output
    assert ("1530 us" in output) == moves
    assert ("The outputs are off" in output) != moves


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="other system: needs a pty")
def test_at_a_terminal_it_holds_while_it_waits_and_arrows_and_space_act_at_once(tmp_path):
    import termios

    near, far = os.openpty()
    before = termios.tcgetattr(far)

    def expect(text):
        shown = ""
        while text not in shown:
            shown += os.read(near, 4096).decode()
            assert "stopped hearing" not in shown

    command = [*SEATLOOP, "jog", "--port", "sim://"]
    with subprocess.Popen(command, stdin=far, stdout=far, cwd=tmp_path) as process:
        try:
            expect("1500 us")
            time.sleep(1)  # twice what the board waits for a host
            os.write(near, b"\x1b[A")
            expect("1505 us")
            os.write(near, b" ")
            expect("Stop was pressed")
            os.write(near, b"q")
            process.wait()
        finally:
            process.kill()
    assert termios.tcgetattr(far) == before
    os.close(near)
    os.close(far)


def test_a_windows_console_gives_arrows_enter_and_stop(monkeypatch):
    typed = list("c\xe0H\x00P\xe0K\r")

    class Console:
        kbhit = staticmethod(lambda: bool(typed))
        getwch = staticmethod(lambda: typed.pop(0))

    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "msvcrt", Console)
        patch.setattr(sys, "platform", "win32")
        patch.setattr(prompts, "is_console", lambda: True)
        with prompts.open_keyboard() as keyboard:
            keys = [keyboard.wait() for _ in range(4)]
            typed += "hh\x1b"
            stops = [keyboard.take_stop(), keyboard.take_stop()]
            typed += "q"
            keys.append(keyboard.wait())
    assert (keys, stops) == (["c", "+", "-", "\n", "q"], [True, False])


@pytest.mark.slow
def test_a_motor_wired_backwards_is_set_up_from_the_pot_to_the_step():
    profile = load_profile("pico", "seat-mover-wiper", overrides=QUICK)
    with bench_for(profile, faults=["motor-reversed"]) as (bench, plant):
        motor, work = plant.actuators[0], MotorJog(bench, profile)
        motor.shaft = 10  # turned by hand
        press(work, "c")
        assert not plant.is_powered
        assert work.found["pot_center"][0] == pytest.approx(2048 + 150, abs=1)
        assert str(bench.latest.inputs.pot_counts[0]) in work.status()

        assert "Motor 1: a positive duty lowers its count, now corrected" in press(work, "h]]")
        assert motor.shaft == pytest.approx(10 + 0.2 * 45, abs=0.5)
        plot = press(work, "Pt")
        assert bench.profile.actuators.proportional == 1.25 * profile.actuators.proportional
        assert plot.count("*") == 60 + 1
        assert "final error" in plot
        with pytest.raises(ProfileError, match="integral_per_s"):
            press(work, "I" * 10)
    assert work.edited().actuators.reversed == (True, True)


@pytest.mark.slow
def test_the_loop_stays_open_while_a_motor_does_not_answer():
    profile = load_profile("pico", "seat-mover-wiper", overrides=QUICK)
    with bench_for(profile, faults=["actuator-jammed"]) as (bench, plant):
        assert "The loop stays open" in press(MotorJog(bench, profile), "t")
        assert not plant.is_powered


def test_a_second_order_step_has_the_textbook_overshoot():
    times_s, damping, natural = np.linspace(0, 0.6, 601), 0.5, 40
    ringing = natural * np.sqrt(1 - damping**2) * times_s + np.arccos(damping)
    step = 1 - np.exp(-damping * natural * times_s) * np.sin(ringing) / np.sqrt(1 - damping**2)
    assert describe_step(times_s, step).startswith("Rise 41 ms, overshoot 16%")  # 1.64 / natural
