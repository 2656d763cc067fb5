"""From a blank board to a checked one, through an ordinary serial port and the real mpremote."""

import contextlib
import subprocess
import sys
import time

import pytest
import serial

from seatloop.board.client import Board
from seatloop.board.flashing.files import firmware_files
from seatloop.board.port import open_port, open_simulated_port
from seatloop.commission.bench import Workshop
from seatloop.profile import load_profile
from support.benches import serving
from support.commands import SEATLOOP, require_emulator, seatloop, served, summary_in


def mpremote(port, *arguments):
    command = [sys.executable, "-m", "mpremote", "connect", port, *arguments]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def succeed(*arguments, cwd):
    result = seatloop(*arguments, cwd=cwd)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@contextlib.contextmanager
def standing_alone(url, board):
    """Armed by its button, with its watchdog running and no host to park it."""
    profile = load_profile(board, overrides=["board.standalone=true", "imu.off_rig=true"])
    port = open_simulated_port(url, profile)
    with serving(port) as name:
        wait_until(lambda: port.now_s() > 2)
        port.plant.button_pressed = True
        wait_until(lambda: port.plant.is_powered)
        yield name, port


def wait_until(condition):
    while not condition():
        time.sleep(0.02)


def read_until(line, text):
    heard = b""
    while text not in heard:
        heard += line.read(1)
    return heard


@pytest.mark.long
@pytest.mark.timeout(3600)
@pytest.mark.parametrize("url", ["sim://", "emu://"])
def test_a_blank_pico_is_flashed_passes_doctor_and_check_and_is_flashed_again(url, tmp_path):
    if url == "emu://":
        require_emulator()
    with served("--port", url, "--blank") as port:
        said = succeed("flash", "--port", port, cwd=tmp_path)
        assert ("compiled for armv6m" in said) == (url == "emu://")
        assert "Healthy" in succeed("doctor", "--port", port, cwd=tmp_path)
        span = ("--start", 3, "--end", 6, "--out", "run")
        succeed("check", "car:slalom", "--port", port, *span, cwd=tmp_path)
        assert summary_in(tmp_path / "run")["ticks"] >= 3 * load_profile().board.rate_hz
        again = succeed("flash", "--port", port, "--set", "safety.ramp_s=2", cwd=tmp_path)
        assert "Copied 1 of" in again


@pytest.mark.slow
@pytest.mark.parametrize("url", ["sim://", pytest.param("emu://", marks=pytest.mark.long)])
def test_an_armed_board_is_flashed_with_its_watchdog_running(url, tmp_path):
    if url == "emu://":
        require_emulator()
    with standing_alone(url, "pico") as (name, port):
        assert "Copied 1 of" in succeed("flash", "--port", name, cwd=tmp_path)
        assert not port.plant.is_powered
        with Board(open_port(name, load_profile())) as board:
            assert not board.identity.watchdog_reset


@pytest.mark.slow
@pytest.mark.parametrize("url", ["sim://", pytest.param("emu://", marks=pytest.mark.long)])
def test_ctrl_c_gives_a_repl_with_the_outputs_off_and_no_watchdog_left(url):
    if url == "emu://":
        require_emulator()
    with standing_alone(url, "pico") as (name, port), serial.serial_for_url(name) as line:
        line.write(b"\x03")
        assert b"KeyboardInterrupt" in read_until(line, b">>> ")
        assert not port.plant.is_powered
        line.write(b"kept = 6\r")
        end_s = port.now_s() + 3 * load_profile().board.watchdog_ms / 1000
        wait_until(lambda: port.now_s() > end_s)
        line.write(b"print(kept * 7, 'end'.upper())\r")
        assert b"42 END" in read_until(line, b"END")
        assert not port.plant.is_powered


@pytest.mark.slow
@pytest.mark.parametrize("runtime", ["auto", "cpython"])
def test_the_virtual_esp32_lets_mpremote_in_while_it_runs(runtime, tmp_path):
    (tmp_path / "mine.txt").write_text(text := "more than its ring holds\n" * 40)
    with served("--port", f"sim://?runtime={runtime}", "--board", "esp32") as port:
        steps = ("cp", str(tmp_path / "mine.txt"), ":", "+", "ls", "+", "cat", "/mine.txt")
        said = mpremote(port, *steps)
    assert "seatloop_fw/" in said
    assert text in said


@pytest.mark.slow
def test_ctrl_c_gets_into_an_armed_esp32_through_a_stream_of_frames():
    profile = load_profile("esp32")
    port = open_simulated_port("sim://", profile)
    with Board(port) as board:
        bench = Workshop(board)
        bench.start(profile, outputs=True)
        bench.arm()
        assert port.plant.is_powered
        port.write(b"\r\x03\r\x01")
        heard = b"".join(port.read() for _ in range(100))
        assert b"raw REPL" in heard
        assert not port.plant.is_powered


@pytest.mark.long
def test_a_first_flash_that_is_killed_halfway_is_finished_by_the_next(tmp_path):
    profile = load_profile("esp32")
    wanted = firmware_files(profile)
    port = open_simulated_port("sim://?blank=yes", profile)
    flash = port.board.flash
    with serving(port) as name:
        arguments = ("flash", "--port", name, "--board", "esp32")
        with subprocess.Popen([*SEATLOOP, *arguments], cwd=tmp_path) as process:
            wait_until(lambda: len(list(flash.rglob("*.py"))) > len(wanted) / 2)
            process.kill()
        assert not (flash / "main.py").exists()
        assert f"Copied {len(wanted)} of" not in succeed(*arguments, cwd=tmp_path)
        assert {name: (flash / name).read_bytes() for name in wanted} == wanted
