"""Each later game moves the virtual rig, and its recording plays again."""

import mmap
from dataclasses import replace

import pytest
from pytest import approx

from seatloop.cli.game_doctor import settle_axes
from seatloop.cli.options import Setup
from seatloop.drive.game import GameFeed
from seatloop.games.live.listener import Listener
from seatloop.games.settings import shipped_settings
from seatloop.inputs import open_recording
from support.captures import CORNERING_MPS2, PACKETS, Car, G, circling, rate_of
from support.commands import seatloop, summary_in, trace_in
from support.driving import LOOPBACK, quick_profile, stepped, udp_socket
from support.findings import findings
from support.game_maps import IRACING_NAME, MAPS, mirror
from support.iracing_writer import Writer, real_map
from support.recordings import recording

GAMES = [*MAPS, "gt7", "rbr", "wrc"]
REPLAYS = {
    "acc": {"status": 1},
    "gt7": {"flags": 0},
    "iracing": {"IsReplayPlaying": 1},
    "lmu": {"control": 3},
    "raceroom": {"replay": 1},
}


@pytest.fixture
def console():
    """Its port, so that no heartbeat goes to one that isn't the test's own."""
    with udp_socket() as udp:
        yield udp.getsockname()[1]


def driven(game, folder, console, **options):
    asking = shipped_settings("gt7").model_copy(update={"remote_port": console})
    way = {"map_path": folder} if game in MAPS else {"port": 0}
    listener = Listener(game, settings={"gt7": asking}, **way)
    if game in MAPS:
        mirror(folder, MAPS[game](circling(0), **options))
    with stepped(GameFeed(listener, quick_profile), folder / "out") as bench:
        bench.start()
        for car in (circling(n / rate_of(game)) for n in range(1, 50)):
            if game in MAPS:
                mirror(folder, MAPS[game](car, **options))
            else:
                bench.udp.sendto(PACKETS[game](car, **options), (LOOPBACK, listener.ports[0]))
            bench.wait(1 / rate_of(game))
        return bench.finish(), trace_in(folder / "out")


@pytest.mark.slow
@pytest.mark.parametrize("game", GAMES)
def test_a_left_turn_leans_the_rig_right_and_is_recorded(game, tmp_path, console):
    summary, trace = driven(game, tmp_path, console)
    assert (summary["verdict"], summary["input"]["game"]) == ("pass", game)
    assert max(trace["roll_deg"]) > 3
    again = open_recording(tmp_path / "out" / "run.mcap")
    assert again.game == game
    assert findings(again.samples()).cornering_g == approx(CORNERING_MPS2 / G, rel=0.01)


@pytest.mark.slow
@pytest.mark.parametrize("game", REPLAYS)
def test_a_replay_moves_nothing(game, tmp_path, console):
    summary, trace = driven(game, tmp_path, console, **REPLAYS[game])
    assert summary["samples"] > 40 and not any(trace["actuator_1"])


@pytest.mark.slow
def test_a_reversed_sign_holds_the_rig_and_says_so(tmp_path):
    listener = Listener("beamng", port=0)
    with stepped(feed := GameFeed(listener, quick_profile), tmp_path) as bench:
        bench.start()
        for car in (replace(circling(n / 50), left_mps2=-CORNERING_MPS2) for n in range(200)):
            bench.udp.sendto(PACKETS["beamng"](car), (LOOPBACK, listener.ports[0]))
            bench.wait(1 / 50)
        assert feed.interruption == "reversed sign" and "doctor --from" in feed.why_held
        summary = bench.finish()
    assert feed.why_held in summary["warnings"]
    roll_deg = trace_in(tmp_path)["roll_deg"]
    assert min(roll_deg) < -2 and roll_deg[-1] == approx(0, abs=0.1)


@pytest.mark.slow
def test_the_real_iracing_map_drives_the_rig(tmp_path):
    (path := tmp_path / IRACING_NAME).write_bytes(real_map())
    feed = GameFeed(Listener("iracing", map_path=path), quick_profile)
    with (
        path.open("r+b") as file,
        mmap.mmap(file.fileno(), 0) as memory,
        stepped(feed, tmp_path / "out") as bench,
    ):
        writer = Writer(memory)
        bench.start()
        for _ in range(90):
            writer.tick()
            writer.tear()
            bench.wait(1 / 60)
        summary = bench.finish()
    assert (summary["verdict"], summary["firmware"]["crashes"]) == ("pass", [])
    assert summary["input"]["format"] == "live shared memory"
    assert min(trace_in(tmp_path / "out")["roll_deg"]) < -5  # a right turn of 1.3 g


@pytest.mark.slow
def test_check_plays_a_capture_of_a_replay_and_drive_does_not(tmp_path):
    capture = recording("more-games/gt7-fast-tilde.pcap")
    seatloop("check", capture, "--end", 2, "--out", tmp_path / "check")
    assert "replay" in " ".join(summary_in(tmp_path / "check")["warnings"])
    assert any(trace_in(tmp_path / "check")["actuator_1"])
    result = seatloop("drive", "--from", capture, "--seconds", 2, "--out", tmp_path / "drive")
    assert "moves nothing in `drive`" in result.stderr
    assert not any(trace_in(tmp_path / "drive")["actuator_1"])


@pytest.mark.slow
def test_doctor_finds_the_axes_of_a_game_in_shared_memory(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    pushes = {"Speed up": (4, 0), "Brake": (-7, 0), "Turn left": (0, -5)}
    poll, printed, car = Listener.poll, "", Car(0, 0, 0, 0, 0, 0)

    def drive_and_poll(listener, _):
        nonlocal printed, car
        printed += capsys.readouterr().out
        order = printed.rpartition("Now: ")[2]
        forward, left = next((p for name, p in pushes.items() if order.startswith(name)), (0, 0))
        car = replace(car, time_s=car.time_s + 0.02, forward_mps2=forward, left_mps2=left)
        mirror(tmp_path, MAPS["raceroom"](car))
        return poll(listener, 0)

    monkeypatch.setattr(Listener, "poll", drive_and_poll)
    settle_axes(Setup(None, None, None, (), None, False, None, ()), "raceroom", None, tmp_path)
    assert "forward is +x, left is -y" in capsys.readouterr().out
