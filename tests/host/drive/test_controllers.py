"""Frames for other makers' controllers, against their published bytes and through a port."""

import socket
import threading
from contextlib import contextmanager, suppress

import numpy as np
import pytest
from pytest import approx

from seatloop.board.client import Board
from seatloop.board.controllers import Smc3, Thanos
from seatloop.board.glide import Glide
from seatloop.board.port import open_port
from seatloop.board.relay import Relay, with_controller
from seatloop.board.session import Session
from seatloop.errors import BoardError
from seatloop.profile import load_profile
from seatloop.ticks.states import Source, State
from seatloop_sim.plant.bench import Plant
from support.commands import seatloop, summary_in
from support.controller_campaign import Tap, random_schedule, relayed, run_schedule, sway

QUICK = ("--from", "car:slalom", "--set", "board.rate_hz=250", "--set", "safety.ramp_s=0.2")


def plant_behind(protocol):
    return Plant(with_controller(load_profile(), f"{protocol}:sim://"), imu=None)


def let_pass(plant, seconds):
    for _ in range(round(1000 * seconds)):
        plant.step()
    return [actuator.level for actuator in plant.actuators]


def test_the_frames_are_the_published_ones():
    smc3 = Smc3(1)
    assert smc3.ask(in_full=True) == b"[rdS][rdA][rda]"
    assert not smc3.hear(b"\x00[S\x17\x64][A\x80")
    assert smc3.hear(b"\xaf][a\x11\x00]")  # margins of 23 and 100, a target of 700, and it is off
    assert (smc3.levels(), smc3.disabled) == ([approx((700 - 512) / 411, abs=0.01)], [1])
    assert smc3.frames([(700 - 512) / 411]) == bytes.fromhex("5B 41 02 BC 5D")
    assert Thanos(2).frames([-1, 0]) == bytes.fromhex("FFFF" + "0000" + "7FFF" * 7 + "0A0D")
    assert (Smc3.baud, Thanos.baud) == (500_000, 250_000)


def test_the_stand_ins_read_every_position_though_some_look_like_delimiters():
    smc3, thanos = plant_behind("smc3").controller, plant_behind("thanos").controller
    smc3.booting_s = 0
    smc3.write(b"\x00\xff\n")
    thanos.write(b"\x00\xff\n")
    for target in range(1024):
        smc3.write(b"[A%b]" % target.to_bytes(2))
        thanos.write(Thanos(1).frames([target / 511.5 - 1]))
        assert smc3.targets[0] == min(923, max(100, target))
        assert thanos.targets[0] == approx(target * 65534 / 1023, abs=1)


def test_the_smc3_stand_in_restarts_to_the_middle_and_trips_until_it_is_enabled():
    plant = plant_behind("smc3")
    smc3, first = plant.controller, plant.actuators[0]
    first.level = 0.5
    smc3.write(b"[rdA]")
    assert (let_pass(plant, 0.9), smc3.read()) == ([0.5, 0], b"")
    assert let_pass(plant, 0.4) == approx([0, 0], abs=0.01)
    first.level = 1.25  # a pot of 1026, where the cut-off is 1000
    let_pass(plant, 0.01)
    first.level = 0.5
    smc3.write(b"[rda]")
    assert (let_pass(plant, 0.1)[0], smc3.read()) == (approx(0.5), b"[a\x11\x00]")
    smc3.write(b"[ena]")
    assert let_pass(plant, 0.3)[0] == approx(0, abs=0.01)


def test_the_thanos_stand_in_rises_slowly_from_the_bottom_and_parks_when_frames_stop():
    plant = plant_behind("thanos")
    plant.controller.write(Thanos(2).frames([0.2, 0.2]))
    assert let_pass(plant, 1) == approx([-0.5, -0.5], abs=0.03)
    assert let_pass(plant, 1.9) == approx([0.2, 0.2], abs=0.01)
    assert let_pass(plant, 1) == approx([0, 0], abs=0.01)
    assert let_pass(plant, 6.5) == approx([-1, -1], abs=0.01)


def test_frames_that_are_sent_in_a_burst_add_up_to_no_jump():
    glide = Glide(load_profile(), 0.008)
    glide.hurry()
    for _ in range(100):
        glide.step([1, -0.5], now_s=5)
    assert glide.positions == approx(np.array([1, -0.5]) * 2 * 0.008 * 300 / 45)


@pytest.mark.sampled(every=8)
@pytest.mark.parametrize("seed", range(16))
def test_no_schedule_of_faults_makes_a_frame_jump(seed):
    assert run_schedule(**random_schedule(seed)).broken == {}


@pytest.mark.slow
def test_the_schedules_would_notice_a_jump(monkeypatch):
    monkeypatch.setattr(Glide, "step", lambda self, goals, _: setattr(self, "positions", goals))
    assert "a frame jumped" in run_schedule(["cable-pulled@0.4"]).broken


@pytest.mark.parametrize("clip", [100, 255])
def test_the_travel_fills_an_smc3s_own_range_and_stays_inside_it(clip):
    with relayed("smc3", clip=clip, changes=["rig.speed_limit_dps=600"]) as session:
        stand_in, targets = session.simulation.plant.controller, []
        session.watchers.append(lambda _: targets.append(stand_in.targets[0]))
        session.arm()
        sway(session, 1.3)
    for margin in (min(targets) - clip, 1023 - clip - max(targets)):
        assert 5 < margin < 0.05 * (512 - clip)


def test_an_smc3_is_asked_where_it_is_going_at_arming_and_not_only_when_it_is_opened():
    assert run_schedule([], target=250).broken == {}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "name", "said"),
    [
        ("pot-loose", "controller-tripped", "turned off motor 1"),
        ("controller-reset", "controller-silent", "stopped answering"),
    ],
)
def test_an_smc3_that_trips_or_restarts_stops_the_rig(tmp_path, fault, name, said):
    options = ("--controller", "smc3:sim://", "--fault", f"{fault}@0.3", "--seconds", 1.2)
    result = seatloop("drive", *QUICK, *options, "--out", tmp_path)
    assert result.returncode == 1, result.stdout + result.stderr
    (stop,) = summary_in(tmp_path)["stops"]
    assert stop["name"] == name
    assert said in stop["message"] and "powered" in stop["message"]


@pytest.mark.parametrize("ending", ["stop", "park", "lost board"])
def test_a_stop_holds_the_legs_a_lost_board_parks_them_and_a_belt_always_ends_slack(ending):
    with relayed("smc3", has_belt=True) as session:
        tap = Tap(session)
        session.arm()
        sway(session, 0.6)
        *legs, belt = tap.levels
        assert belt > 0.9 and max(map(abs, legs)) > 0.3
        if ending == "stop":
            session.stop()
            session.until(lambda: session.state is State.FAULT)
        elif ending == "park":
            session.park()
    assert tap.levels == approx([*(legs if ending == "stop" else [0, 0]), -0.97], abs=1 / 411)
    assert tap.broken == {}


@pytest.mark.slow
def test_a_thanos_that_is_still_rising_is_no_fault_but_a_later_jam_is(tmp_path):
    options = ("--controller", "thanos:sim://", "--seconds", 9, "--out", tmp_path)
    seatloop("drive", *QUICK, *options, "--fault", "actuator-jammed@6")
    summary = summary_in(tmp_path)
    assert summary["motion"]["verdict"] == "wrong"
    assert [stop["time_s"] > 6 for stop in summary["stops"]] == [True]


@contextmanager
def smc3_on_a_socket(pot=512, target=512, status=16):
    """Its port, and each target that its first motor was sent. With no status, it never answers."""
    targets = []
    replies = {b"ABC": (pot // 4, target // 4), b"STU": (23, 100), b"abc": (status, 0)}
    with socket.create_server(("127.0.0.1", 0)) as server:

        def serve():
            with server.accept()[0] as line, line.makefile("rb") as frames, suppress(OSError):
                while frame := frames.read(5):
                    if frame[1:3] == b"rd" and status:
                        reply = next(pair for names, pair in replies.items() if frame[3] in names)
                        line.sendall(b"[%c%c%c]" % (frame[3], *reply))
                    elif frame[1:2] == b"A":
                        targets.append(int.from_bytes(frame[2:4]))

        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        yield f"smc3:socket://127.0.0.1:{server.getsockname()[1]}", targets
        thread.join(5)


@pytest.mark.slow
def test_a_drive_ramps_in_from_the_smc3s_target_and_out_to_neutral(tmp_path):
    with smc3_on_a_socket(pot=700, target=300) as (controller, targets):
        options = ("--controller", controller, "--seconds", 2.5, "--arm", "--out", tmp_path)
        result = seatloop("drive", *QUICK, *options)
    assert result.returncode == 0, result.stdout + result.stderr
    assert (targets[0], targets[-1]) == (approx(300, abs=6), 512)
    assert np.abs(np.diff(targets)).max() <= 22  # 300 degrees a second for 8 ms, in counts
    assert len(set(targets[40:])) > 10


@pytest.mark.slow
@pytest.mark.parametrize(("status", "said"), [(None, "didn't answer"), (18, "turned off motor 2")])
def test_an_smc3_that_is_silent_or_has_tripped_is_not_driven(tmp_path, status, said):
    with smc3_on_a_socket(status=status) as (controller, targets):
        options = ("--controller", controller, "--seconds", 0.5, "--arm", "--out", tmp_path)
        result = seatloop("drive", *QUICK, *options)
    assert (result.returncode, targets) == (2, [])
    assert said in result.stderr


@pytest.mark.slow
def test_a_real_controller_needs_arming_even_from_a_simulated_board(tmp_path):
    with smc3_on_a_socket() as (controller, targets):
        seatloop("drive", *QUICK, "--controller", controller, "--seconds", 0.3, "--out", tmp_path)
    assert targets == []


def test_a_controller_that_goes_away_is_named():
    profile = with_controller(load_profile(), "thanos:loop://")
    with Board(open_port("sim://", profile)) as board:
        board.relay = Relay("thanos:loop://", profile, board.port)
        board.relay._line._serial.close()
        session = Session(board, profile, Source.AXES, outputs=True)
        session.arm()
        with pytest.raises(BoardError, match="Lost the controller"):
            session.until(lambda: session.time_s > 1)


@pytest.mark.long
@pytest.mark.parametrize(("protocol", "rig"), [("smc3", "seat-mover"), ("thanos", "four-post")])
def test_measure_recovers_the_actuator_behind_a_stand_in(tmp_path, protocol, rig):
    hidden = ("--set", "plant.top_speed=120", "--set", "plant.lag_s=0.04")
    options = ("--controller", f"{protocol}:sim://", "--rig", rig, "--out", tmp_path)
    assert seatloop("measure", *hidden, *options).returncode == 0
    plant = summary_in(tmp_path)["plant"]
    assert (plant["top_speed"], plant["lag_s"]) == approx((120, 0.04), rel=0.1)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (("--controller", "COM4"), "not PROTOCOL:PORT"),
        (("--controller", "smc3:sim://", "--rig", "stewart"), "drives at most 3"),
        (("--controller", "thanos:no-such-port"), "Can't open the controller's port"),
    ],
)
def test_a_bad_controller_is_refused_with_the_cause(tmp_path, options, said):
    result = seatloop("drive", *QUICK, *options, cwd=tmp_path)
    assert result.returncode == 2
    assert said in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize("gap", ["host-killed@0.3", "cable-pulled@0.45"])
def test_an_smc3_that_restarts_in_a_gap_is_asked_again_before_it_is_driven(gap):
    assert run_schedule([gap, "controller-reset@0.4"]).broken == {}
