"""One drive through several games and a reset, worked by the rig's button."""

import sys
from itertools import pairwise
from unittest import mock

import pytest
from mcap.stream_reader import StreamReader

from seatloop.drive import alarms
from seatloop.drive.drive import Command
from seatloop.drive.status import Status
from seatloop.games.live.listener import Listener
from seatloop.report.run import write_run_report
from seatloop.system import sound
from seatloop.ticks.states import State
from support import captures
from support.commands import seatloop, summary_in, trace_in
from support.driving import running, stepped_game, udp_socket

F1_PROFILE = """
[game]
title = "F1"
port = 20777
hint = ""
[estimator]
max_acceleration_g = 9
[cueing.roll_tilt]
invert = true
[cueing.roll]
gain = 0.2
limit_deg = 2
corner_radps = 2
[effects]
road = 1
"""


def circle(game, count, first=0):
    return [captures.PACKETS[game](captures.circling(n / 50)) for n in range(first, first + count)]


@pytest.fixture
def evening(tmp_path, monkeypatch):
    """Following "auto", with the listener on the plant's clock."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "game-f1.toml").write_text(F1_PROFILE)
    with stepped_game("auto", tmp_path / "out") as bench:
        monkeypatch.setattr("seatloop.games.live.listener.perf_counter", lambda: bench.plant.time_s)
        for packet in circle("dirt", 3):
            bench.send(packet)
        yield bench


def press(bench, seconds=0.06):
    bench.plant.button_pressed = True
    bench.wait(seconds)
    bench.plant.button_pressed = False
    bench.wait(0.08)
    return bench.session.state


@pytest.mark.slow
def test_three_games_and_a_reset_give_no_jolt_and_the_recording_replays(evening, tmp_path):
    bench, angles, leans = evening.start(), [], {}
    bench.plant.watchers.append(lambda plant: angles.append([a.position for a in plant.actuators]))

    def play(game, first=0):
        leans[game] = bench.play(circle(game, 90, first))[-1][0]
        assert (bench.session.state, bench.status().source) == (State.RUNNING, game)

    play("dirt", 3)
    play("f1")
    assert bench.session.profile.estimator.max_acceleration_g == 9
    assert leans["dirt"] > 5 > -5 > leans["f1"]

    bench.drive.board.port.board.reset()
    bench.until(lambda: bench.session.is_lost)
    bench.drive.tell(Command.ARM)  # while it is away, which must be forgotten
    bench.until(lambda: not bench.session.is_lost)
    assert bench.play(circle("f1", 20, 200)) == [[None, None]] * 20
    assert bench.status().line().endswith("disarmed: the board is back; press Enter to arm")
    assert press(bench) is State.ARMING
    play("forza")
    summary = bench.finish()

    assert [stint["game"] for stint in summary["games"]] == ["dirt", "f1", "forza"]
    write_run_report(tmp_path / "out")
    assert "dirt, f1 and forza</h1>" in (tmp_path / "out" / "report.html").read_text("utf-8")
    assert [stop["name"] for stop in summary["stops"]] == ["board-reset", "parked"]
    assert summary["failure"]["firmware"] == "board-reset"
    assert all(summary["max_error"][key] <= most for key, most in summary["tolerance"].items())
    most_step = bench.session.profile.plant.top_speed / 1000
    assert max(abs(b[0] - a[0]) for a, b in pairwise(angles)) <= most_step
    trace = trace_in(tmp_path / "out")
    assert trace["time_s"] == sorted(trace["time_s"])
    switch_s = summary["games"][1]["time_s"]
    near = [
        at
        for at, time_s in zip(trace["actuator_1"], trace["time_s"], strict=True)
        if abs(time_s - switch_s) < 0.02
    ]
    assert near == pytest.approx([0] * len(near), abs=1e-3)

    (tmp_path / "game-f1.toml").unlink()  # the recording has it
    assert seatloop("check", "out/run.mcap", "--out", "again", cwd=tmp_path).returncode == 0
    again = summary_in(tmp_path / "again")
    assert [stint["game"] for stint in again["games"]] == ["dirt", "f1", "forza"]
    assert again["samples"] == summary["samples"]
    rolls = trace_in(tmp_path / "again")["roll_deg"]
    assert (min(rolls), max(rolls)) == pytest.approx(
        (min(trace["roll_deg"]), max(trace["roll_deg"])), rel=0.2
    )


@pytest.mark.slow
def test_two_games_at_once_are_named_and_only_the_first_drives(evening):
    bench = evening.start()
    for first, second in zip(circle("dirt", 40, 3), circle("f1", 40), strict=True):
        bench.send(second)
        (pins,) = bench.play([first])
    assert pins[0] > 5
    assert "DiRT" in (hint := bench.status().hint) and "F1 25 is ignored" in hint
    summary = bench.finish()
    assert [stint["game"] for stint in summary["games"]] == ["dirt"]
    assert hint in summary["warnings"]


@pytest.mark.slow
def test_a_game_whose_profile_changes_the_rig_is_refused_and_the_drive_goes_on(evening, tmp_path):
    (tmp_path / "game-f1.toml").write_text(f"{F1_PROFILE}[rig]\nspeed_limit_dps = 100\n")
    bench = evening.start()
    bench.play(circle("dirt", 10, 3))
    assert bench.play(circle("f1", 80))[-1] == pytest.approx([0, 0], abs=0.05)
    assert "changes [rig]" in bench.status().hint
    assert bench.play(circle("dirt", 90, 93))[-1][0] > 5


def test_a_game_in_its_menu_gives_way_to_one_that_is_driven():
    with Listener("auto", port=0) as listener, udp_socket() as udp:

        def hear(packets):
            for packet in packets:
                udp.sendto(packet, ("127.0.0.1", listener.ports[0]))
                listener.poll(0.002)
            return listener.game

        assert (
            hear(captures.forza(captures.circling(n / 50), race_on=0) for n in range(5)) == "forza"
        )
        assert hear(circle("dirt", 10)) == "dirt"


@pytest.mark.slow
def test_the_button_arms_parks_and_clears_and_a_bounce_or_a_held_one_does_nothing(evening):
    evening.plant.button_pressed = True
    bench = evening.start(arm=False)
    assert press(bench, 0.2) is State.DISARMED
    assert press(bench, 0.02) is State.DISARMED
    assert press(bench, 0.3) in (State.RUNNING, State.HOLDING)
    press(bench)
    bench.wait(0.3)
    assert (bench.session.state, bench.run.stops[-1].name) == (State.DISARMED, "parked")
    bench.drive.tell(Command.STOP)
    bench.wait(0.05)
    assert bench.session.state is State.FAULT
    assert (press(bench), bench.plant.is_powered) == (State.DISARMED, False)
    assert press(bench) is State.ARMING


def status_with(**fields):
    usual = {"source": "", "state": "running", "why": "", "hint": "", "rate_hz": 0, "age_s": 0}
    return Status(**usual | fields, drops={})


def test_a_stop_a_fault_and_a_hot_motor_each_have_a_sound_of_their_own():
    watch, hot = alarms.Alarms(), {"heat": "motor 1 overheats"}
    statuses = [
        status_with(),
        *[status_with(state="stopped", why="Stop was pressed", remedy="Arm")] * 2,
        status_with(state="disarmed", why="parked"),
        *[
            status_with(state=state, why="No link", remedy="Cable")
            for state in ("parking", "fault")
        ],
        *[status_with(time_s=time_s, **hot) for time_s in (10, 40, 71)],
    ]
    assert [len(watch.due(status)) for status in statuses] == [0, 1, 0, 0, 3, 0, 2, 0, 2]


def test_windows_gets_pitches_and_others_the_bell(monkeypatch, capfd):
    winsound = mock.Mock()
    monkeypatch.setitem(sys.modules, "winsound", winsound)
    for platform in ("linux", "win32"):
        with mock.patch.object(sound, "sys", mock.Mock(platform=platform)):
            sound.play([(440, 0.001), (880, 0.002)])
    assert (capfd.readouterr().err, winsound.Beep.call_args_list) == (
        "\a\a",
        [((440, 1),), ((880, 2),)],
    )


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="other system: needs the terminal's bell")
def test_the_command_sounds_a_reset_and_finds_the_board_again(tmp_path):
    with running(tmp_path, "--from", "car:slalom", "--fault", "reset@0.5") as drive:
        drive.expect("The board is lost, and is waited for")
        drive.expect("(?s)disarmed: the board is back.*\a|\a.*disarmed: the board is back")
        drive.process.terminate()
        assert drive.end() == 1


@pytest.mark.slow
def test_a_live_drives_trace_is_thinned_and_its_recording_keeps_every_row(evening, tmp_path):
    with mock.patch("seatloop.run.recorder._WHOLE_TRACE_S", 0.2):
        evening.start().play(circle("dirt", 50, 3))
        evening.finish()
    times_s = trace_in(tmp_path / "out")["time_s"]
    steps_ms = {
        (a >= 0.2, round(1000 * (b - a))) for a, b in pairwise(times_s) if abs(a - 0.2) > 0.01
    }
    assert steps_ms == {(False, 4), (True, 40)}
    with (tmp_path / "out/run.mcap").open("rb") as file:
        rows = sum(
            b'"actuator_1":' in getattr(r, "data", b"")[:400] for r in StreamReader(file).records
        )
    assert rows == pytest.approx(250 * times_s[-1], abs=12)
