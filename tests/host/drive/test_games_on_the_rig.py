"""Packets go in over loopback UDP, and the rig is judged at its pins."""

import gc
import struct
import sys
from math import hypot
from statistics import correlation

import pytest

from seatloop.drive.drive import Command
from seatloop.ticks.states import State
from support import captures
from support.captures import circle, circling
from support.driving import stepped_game, udp_socket


def packets_of(game, count):
    return [packet for _, packet in circle(game, count)]


@pytest.mark.slow
def test_a_real_capture_leans_the_seat_as_the_car_pushes_its_driver(tmp_path):
    packets = [packet for _, packet in captures.real_packets("dirt2-clean.pcapng")][1500:1860]
    with stepped_game("dirt", tmp_path) as bench:
        pins = bench.start().play(packets, 0.017)
    # The car's own pushes, straight from the packets: the change of velocity along its two axes.
    fields = [struct.unpack_from("<9f", packet, 32) for packet in packets]
    forward, rightward = [], []
    for before, now in zip(fields[45:], fields[60:], strict=False):
        change = [after - earlier for earlier, after in zip(before[:3], now[:3], strict=True)]
        rightward.append(sum(map(float.__mul__, change, now[3:6])))
        forward.append(sum(map(float.__mul__, change, now[6:9])))
    # The rods hold the back of the seat: both rise to brake, and the right one in a right turn.
    assert correlation([left + right for left, right in pins[60:]], forward) < -0.7
    assert correlation([right - left for left, right in pins[60:]], rightward) > 0.7
    assert max(hypot(*pair) for pair in pins[60:]) > 10


@pytest.mark.slow
def test_loss_duplicates_reordering_and_junk_are_counted_and_never_move_the_rig(tmp_path):
    # The car holds 20 m/s in a straight line, so any motion at all would be invented.
    p = [captures.dirt(captures.straight(n / 50, 20 * n / 50, 20)) for n in range(60)]
    nan = p[33][:32] + struct.pack("<f", float("nan")) + p[33][36:]
    sent = [*p[:20], p[19], *p[20:30], p[31], p[30], p[32], nan, *p[33:40], b"\xff" * 264, b""]
    with stepped_game("dirt", tmp_path) as bench, udp_socket() as stranger:
        pins = bench.start().play(sent)
        stranger.sendto(captures.dirt(circling(0.81)), ("127.0.0.1", bench.port))
        pins += bench.play(p[42:])
        assert bench.session.state is State.RUNNING
        assert "drops 8 (3 junk, 1 duplicate, 1 late, 2 lost, 1 foreign)" in (bench.status().line())
        summary = bench.finish()
    assert max(abs(angle) for pair in pins for angle in pair) < 0.05
    assert summary["packets"] == {
        "received": 62, "junk": 3, "duplicate": 1, "late": 1, "lost": 2, "foreign": 1,
    }  # fmt: skip
    assert (summary["verdict"], summary["firmware"]["crashes"]) == ("pass", [])


@pytest.mark.slow
def test_motion_comes_back_by_itself_after_a_pause_but_never_after_a_stop(tmp_path):
    packets = packets_of("forza", 130)
    paused = [captures.forza(circling(n / 50), race_on=0) for n in range(30, 50)]
    with stepped_game("forza", tmp_path) as bench:
        drive = bench.start().drive
        assert "Data Out" in drive.feed.hint
        left, right = bench.play(packets[:30])[-1]
        assert left > 5 > -5 > right
        assert bench.play(paused)[-1] == pytest.approx([0, 0], abs=0.05)
        assert (bench.status().state, bench.status().hint) == ("holding", "")
        assert bench.status().why in ("pause", "menu")
        assert bench.play(packets[50:75])[-1][0] > 5

        drive.tell(Command.STOP)
        assert bench.play(packets[75:105]) == [[None, None]] * 30
        assert (bench.status().state, bench.status().why) == (
            "stopped",
            "Stop was pressed on the computer",
        )
        drive.tell(Command.ARM)
        assert bench.play(packets[105:])[-1][0] > 5
        assert bench.finish()["verdict"] == "pass"


@pytest.mark.slow
def test_a_cable_that_comes_back_does_not_restart_the_rig(tmp_path):
    with stepped_game("dirt", tmp_path, ["cable-pulled@0.3"]) as bench:
        pins = bench.start().play(packets_of("dirt", 100))
        assert pins[20][0] > 1 and pins[-20:] == [[None, None]] * 20
        assert bench.status().state == "fault"
        assert "USB cable" in bench.status().remedy
        assert bench.finish()["failure"]["firmware"] == "link-lost"


def test_nothing_moves_until_it_is_armed(tmp_path):
    with stepped_game("dirt", tmp_path) as bench:
        assert bench.start(arm=False).play(packets_of("dirt", 20)) == [[None, None]] * 20
        assert bench.status().line().endswith("disarmed: press Enter to arm")


@pytest.mark.slow
def test_auto_runs_with_the_limits_of_the_game_that_it_finds(tmp_path):
    def braking_at_7_g(time_s):
        slowing = 7 * captures.G
        x, speed = 90 * time_s - slowing * time_s**2 / 2, 90 - slowing * time_s
        return captures.f1(captures.Car(time_s, x, 0, speed, 0, 0, -slowing))

    packets = [braking_at_7_g(n / 50) for n in range(40)]
    with stepped_game("auto", tmp_path) as bench:
        assert bench.drive.feed.profile.estimator.max_acceleration_g < 7
        for packet in packets[:3]:
            bench.send(packet)
        bench.start().play(packets[3:])
        assert bench.session.latest.long_g == pytest.approx(-7, abs=0.2)
        assert bench.finish()["input"]["game"] == "f1"


def test_packets_that_piled_up_while_the_board_started_are_relayed_but_not_felt(tmp_path):
    packets = packets_of("dirt", 12)
    with udp_socket() as other, stepped_game("dirt", tmp_path, (), [other.getsockname()]) as bench:
        for packet in packets[:10]:
            bench.send(packet)
        bench.start().play(packets[10:])
        assert bench.session.samples == 2
        assert [other.recv(999) for _ in packets] == packets


@pytest.mark.long
def test_memory_does_not_grow_with_the_length_of_a_drive(tmp_path):
    def blocks_after(start_s, end_s):
        for n in range(start_s * 250, end_s * 250):
            bench.play([captures.dirt(circling(n / 250))], 0.004)
        gc.collect()
        return sys.getallocatedblocks()

    with stepped_game("dirt", tmp_path) as bench:
        bench.start()
        early = blocks_after(0, 2)
        # Buffers that fill and empty swing by 2,500 blocks. One leaked a sample would be 30,000.
        assert blocks_after(2, 122) - early < 5000
        assert bench.run.comparison.failure is None
