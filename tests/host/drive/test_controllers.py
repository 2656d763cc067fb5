"""Frames for other makers' controllers, against their published bytes and through a port."""

import socket
import threading
from contextlib import contextmanager

import numpy as np
import pytest
from pytest import approx

from seatloop.board.client import Board
from seatloop.board.controllers import CONTROLLERS
from seatloop.board.port import open_port
from seatloop.board.relay import Relay, with_controller
from seatloop.board.session import Session
from seatloop.errors import BoardError
from seatloop.profile import load_profile
from seatloop.states import Source
from seatloop_sim.kinds.controller import Smc3Receiver, ThanosReceiver
from support.commands import seatloop, summary_in

QUICK = ("--from", "car:slalom", "--set", "board.rate_hz=250", "--set", "safety.ramp_s=0.2")


def test_the_frames_are_the_published_ones():
    smc3, thanos = CONTROLLERS["smc3"], CONTROLLERS["thanos"]
    assert smc3.frames([(700 - 512) / 411]) == bytes.fromhex("5B 41 02 BC 5D")
    assert smc3.frames([-1, 1]) == b"[A\x00\x65][B\x03\x9b]"  # 512, less and plus 411
    assert smc3.answers(bytes.fromhex("5B 41 80 AF 5D")) == {0: approx(0, abs=0.01)}
    assert thanos.frames([0] * 4) == bytes.fromhex("FFFF" + "7FFF" * 4 + "00" * 8 + "0A0D")
    assert (smc3.baud, thanos.baud) == (500_000, 250_000)


@pytest.mark.parametrize(("name", "receiver"), [("smc3", Smc3Receiver), ("thanos", ThanosReceiver)])
def test_a_stand_in_reads_every_position_though_some_look_like_delimiters(name, receiver):
    stand_in = receiver()
    stand_in.take(b"\x00\xff\n")
    for position in np.linspace(-1, 1, 823):
        stand_in.take(CONTROLLERS[name].frames([position, -position]))
        assert [stand_in.targets[axis] for axis in (0, 1)] == approx(
            [position, -position], abs=0.002
        )


@contextmanager
def smc3_on_a_socket(pot=512):
    """Its port, and each target that its first motor was sent."""
    targets = []
    with socket.create_server(("127.0.0.1", 0)) as server:

        def serve():
            with server.accept()[0] as line, line.makefile("rb") as frames:
                while frame := frames.read(5):
                    if frame[1:3] == b"rd":
                        line.sendall(bytes([ord("["), frame[3], pot // 4, 128, ord("]")]))
                    elif frame[1:2] == b"A":
                        targets.append(int.from_bytes(frame[2:4]))

        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        yield f"smc3:socket://127.0.0.1:{server.getsockname()[1]}", targets
        thread.join(5)


@pytest.mark.slow
def test_a_drive_ramps_in_from_where_the_rig_stands_and_out_to_neutral(tmp_path):
    with smc3_on_a_socket(pot=300) as (controller, targets):
        options = ("--controller", controller, "--seconds", 2.5, "--arm", "--out", tmp_path)
        result = seatloop("drive", *QUICK, *options)
    assert result.returncode == 0, result.stdout + result.stderr
    assert (targets[0], targets[-1]) == (approx(300, abs=6), 512)
    assert np.abs(np.diff(targets)).max() < 1.6 * 212 / 25  # a ramp is 25 frames
    assert len(set(targets[40:])) > 10


def test_a_real_controller_needs_arming_even_from_a_simulated_board(tmp_path):
    with smc3_on_a_socket() as (controller, targets):
        seatloop("drive", *QUICK, "--controller", controller, "--seconds", 0.3, "--out", tmp_path)
    assert targets == []


@pytest.mark.parametrize(("ending", "ends_at"), [("stop", 512 + 411 / 2), ("lost board", 512)])
def test_a_stop_freezes_the_rig_and_a_lost_board_eases_it_home(ending, ends_at):
    with smc3_on_a_socket() as (controller, targets):
        profile = with_controller(load_profile(overrides=["safety.ramp_s=0.2"]), controller)
        with Board(open_port("sim://", profile)) as board:
            board.relay = Relay(controller, profile, board.port)
            session = Session(board, profile, Source.AXES, outputs=True)
            session.arm()
            while session.time_s < 0.5:
                session.send_axes([0.5, 0])
                session.until(lambda end_s=session.time_s + 0.01: session.time_s >= end_s)
            if ending == "stop":
                session.stop()
                session.until(lambda: session.time_s > 0.7)
    assert max(targets) == approx(512 + 411 / 2, abs=1)
    assert targets[-1] == approx(ends_at, abs=1)
    assert np.abs(np.diff(targets)).max() < 30


def test_a_controller_that_goes_away_is_named():
    profile = with_controller(load_profile(), "thanos:loop://")
    with Board(open_port("sim://", profile)) as board:
        board.relay = Relay("thanos:loop://", profile, board.port)
        board.relay._line.close()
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
