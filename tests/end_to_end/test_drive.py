"""`seatloop drive` as a user runs it."""

import os
import signal
import socket
import struct
import sys
import time

import pytest
from click.testing import CliRunner

from seatloop.cli import seatloop as command_line
from seatloop.inputs import open_recording
from support import captures
from support.commands import seatloop, summary_in, trace_in
from support.driving import LOOPBACK, running, udp_socket

posix_only = pytest.mark.skipif(
    sys.platform == "win32", reason="other system: needs signals or a terminal"
)

AS_IF_PHYSICAL = "import seatloop_sim; seatloop_sim.kind_of = lambda *_: 'physical'"
# Time passes only in sleeps, so the machine's speed doesn't matter, and in steps of 15.6 ms.
WINDOWS_CLOCK = """
import atexit, time
steps = 0
def sleep(seconds):
    global steps
    steps += -(-seconds // 0.015625)
time.sleep, time.perf_counter = sleep, lambda: steps * 0.015625
atexit.register(lambda: print("wall clock", time.perf_counter()))
"""


def stops_in(folder):
    return [stop["name"] for stop in summary_in(folder)["stops"]]


@posix_only
def test_a_game_is_found_driven_and_parked_on_ctrl_c(tmp_path):
    with running(tmp_path, "--from", "auto", "--listen", ":0") as drive, udp_socket() as game:
        port = int(drive.expect(r"Listening on 127\.0\.0\.1:(\d+)\. Switch on UDP")[1])
        trace, frame = tmp_path / "out" / "trace.csv", 0
        while not trace.exists() or trace.read_text().count("running") < 150:
            frame += 1
            game.sendto(captures.dirt(captures.circling(frame / 50)), (LOOPBACK, port))
            time.sleep(0.02)
            assert drive.process.poll() is None
        drive.process.send_signal(signal.SIGINT)
        assert drive.end() == 0
    summary, trace = summary_in(tmp_path / "out"), trace_in(tmp_path / "out")
    assert (summary["input"]["game"], stops_in(tmp_path / "out")) == ("dirt", ["parked"])
    assert summary["firmware"]["peak_cornering_g"] == pytest.approx(0.816, abs=0.02)
    assert max(trace["actuator_1"]) > 0.2
    assert (trace["state"][-1], trace["actuator_1"][-1]) == ("disarmed", 0)


@pytest.mark.slow
@posix_only
def test_sigterm_parks_and_ctrl_c_on_top_of_it_stops_at_once(tmp_path):
    with running(tmp_path, "--from", "car:slalom", "--set", "safety.settle_s=5") as drive:
        drive.expect("running")
        drive.process.terminate()
        drive.expect("parking")
        drive.process.send_signal(signal.SIGINT)
        assert drive.end() == 0
    assert stops_in(tmp_path / "out") == ["parked", "stopped"]


@pytest.mark.slow
def test_a_killed_drive_leaves_a_recording_short_of_at_most_a_second(tmp_path):
    with running(tmp_path, "--from", "car:slalom") as drive:
        while (killed_s := float(drive.expect(r"(\d+\.\d) s \|")[1])) < 2:
            pass
        drive.process.kill()
    recording = tmp_path / "out" / "run.mcap"
    assert max(sample.time_s for sample in open_recording(recording).samples()) > killed_s - 1
    checked = seatloop("check", recording, "--out", tmp_path / "again")
    assert checked.returncode == 0 and "cut short" in checked.stderr


@pytest.mark.slow
def test_a_lost_board_gets_its_reason_a_remedy_and_results(tmp_path):
    arguments = ("--from", "dirt", "--listen", ":0", "--fault", "reset@0.3", "--seconds", 4)
    with running(tmp_path, *arguments) as drive:
        drive.expect("hardware_settings_config.xml")
        drive.expect("The board restarted.*supply of their own")
        drive.expect("the board is back")
        assert drive.end() == 1
    assert stops_in(tmp_path / "out") == ["board-reset"]
    assert (tmp_path / "out" / "report.html").exists()


@pytest.mark.slow
@posix_only
def test_a_physical_rig_moves_only_after_a_key_and_a_blocked_terminal_stalls_nothing(tmp_path):
    import termios

    keyboard, screen = os.openpty()
    (tmp_path / "left.csv").write_text(
        "time_s,vx_mps,vy_mps,yaw_rad\n" + "".join(f"{n / 50},20,{n / 10},0\n" for n in range(51))
    )
    os.write(keyboard, b"\n")  # typed before the command began
    with (
        os.fdopen(os.dup(screen), "rb") as same_screen,
        running(
            tmp_path, "--from", "left.csv", terminal=(keyboard, screen), prelude=AS_IF_PHYSICAL
        ) as drive,
    ):
        drive.expect(r" 0\.[3-9] s \|[^\r]*disarmed: press Enter to arm")
        termios.tcflow(same_screen, termios.TCOOFF)  # as Ctrl-S does
        os.write(keyboard, b"\r")
        while not (tmp_path / "out" / "junit.xml").exists():
            time.sleep(0.05)
            assert drive.process.poll() is None
        termios.tcflow(same_screen, termios.TCOON)
        drive.expect("PASS")
        assert termios.tcgetattr(same_screen)[3] & termios.ECHO
    summary, trace = summary_in(tmp_path / "out"), trace_in(tmp_path / "out")
    assert (summary["samples"], summary["lost_samples"], summary["lost_ticks"]) == (51, 0, 0)
    assert trace["time_s"][trace["state"].index("arming")] > 0.25
    # 8.7 % of 5 m/s^2 is a lean of 2.5 degrees, which turns a crank by 8.5 of its 45.
    assert max(trace["actuator_1"]) == pytest.approx(8.5 / 45, abs=0.01)


@pytest.mark.slow
def test_with_no_key_to_press_a_physical_rig_stays_off_and_racer_is_still_sent(tmp_path):
    with udp_socket() as chair:
        ini = f"chair\n{{\nenable=1\nhost={LOOPBACK}\nport={chair.getsockname()[1]}\n"
        (tmp_path / "racer.ini").write_text(ini + "time_per_update=100\n}\n")
        arguments = ("--from", "car:brake-test", "--send-racer", "racer.ini", "--seconds", 1.8)
        with running(tmp_path, *arguments, prelude=AS_IF_PHYSICAL) as drive:
            drive.expect("add --arm")
            assert drive.end() == 0
        packets = [struct.unpack_from("<ih2x3f", chair.recv(99)) for _ in range(7)]
    assert set(trace_in(tmp_path / "out")["state"]) == {"disarmed"}
    assert not summary_in(tmp_path / "out")["board"]["outputs"]
    assert [time_ms for time_ms, *_ in packets[1:]] == list(range(1100, 1700, 100))
    assert packets[-1][4] == pytest.approx(5.3, abs=0.2)  # 5.5 m/s^2 of drive, less the rolling


@pytest.mark.slow
def test_the_cpython_board_keeps_real_time_with_the_clock_and_console_of_windows(tmp_path):
    name = "\N{GREEK CAPITAL LETTER OMEGA}.csv"
    rows = "".join(f"{n / 100},{20 - n / 25},0,0\n" for n in range(151))
    (tmp_path / name).write_text("time_s,vx_mps,vy_mps,yaw_rad\n" + rows)
    arguments = ("--from", name, "--port", "sim://?runtime=cpython", "--out", name[0])
    console = {"PYTHONIOENCODING": "cp1252"}
    with running(tmp_path, *arguments, prelude=WINDOWS_CLOCK, env=console) as drive:
        wall_s = float(drive.expect(r"wall clock (\S+)\s")[1])
        assert drive.end() == 0
    summary = summary_in(tmp_path / name[0])
    assert (summary["samples"], summary["lost_samples"], summary["warnings"]) == (151, 0, [])
    assert wall_s == pytest.approx(0.15 + summary["input"]["end_s"], abs=0.08)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--from dirtt", "one of: ac, acc, acevo, beamng, dirt"),
        ("--from car:moon", "no manoeuvre 'moon'"),
        ("--from car --listen :0", "for games and axes"),
        ("--from car --bits 8", "goes with all of"),
        ("--from axes --template <Axis1a>", "goes with all of"),
        ("--from dirt --listen :0 --forward localhost", "has no port"),
        ("--from dirt --listen :{udp}", "is busy"),
        ("--from car --dashboard-port {tcp}", "can't use port"),
        ("--from car:nitro --send-racer none.ini", "none.ini does not exist"),
        (
            "--from axes --template <A><B> --format binary --bits 8 --listen :0 --send-racer a.ini",
            "needs a car's telemetry",
        ),
    ],
)
def test_a_wrong_command_is_refused_before_anything_starts(arguments, message, tmp_path):
    with udp_socket() as udp, socket.create_server((LOOPBACK, 0)) as tcp:
        words = arguments.format(udp=udp.getsockname()[1], tcp=tcp.getsockname()[1]).split()
        where = ["--port", "sim://", "--out", str(tmp_path / "out")]
        result = CliRunner().invoke(command_line, ["drive", *words, *where])
    assert result.exit_code == 2 and message in result.stderr
    assert not (tmp_path / "out").exists()
