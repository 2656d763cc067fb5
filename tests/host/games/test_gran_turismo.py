"""Every socket here is the test's own, on a loopback port that the system chose."""

import random

import pytest
from pytest import approx

from seatloop.games.live.listener import Listener
from seatloop.games.settings import shipped_settings
from support import captures
from support.captures import GT7_MASKS, G, along, circling, decode_cars
from support.driving import udp_socket
from support.findings import findings

CARS = [circling(index / 60) for index in range(30)]


@pytest.mark.parametrize("size", GT7_MASKS)
def test_each_kind_of_packet_is_read(size):
    found = findings(decode_cars("gt7", CARS, size=size))
    assert found.cornering_g == approx(captures.CORNERING_MPS2 / G, rel=0.01)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"flags": 0}, "replay"),
        ({"flags": 3}, "pause"),
        ({"flags": 5}, "menu"),
        ({"lap": -1}, "menu"),
    ],
)
def test_only_live_driving_is_driving(options, expected):
    assert {s.interruption for s in decode_cars("gt7", CARS, **options)} == {expected}


def test_the_heartbeat_goes_on_while_the_console_answers_from_another_port(monkeypatch):
    monkeypatch.setattr("seatloop.games.live.sockets.GREETING_PERIOD_S", 0.0)
    with udp_socket() as console, udp_socket() as sender:
        asking = {"remote_port": console.getsockname()[1]}
        settings = {"gt7": shipped_settings("gt7").model_copy(update=asking)}
        with Listener("gt7", port=0, settings=settings) as listener:
            listener.poll(0)
            heartbeat, client = console.recvfrom(9)
            assert (heartbeat, client[1]) == (b"C", listener.ports[0])
            monkeypatch.setattr("seatloop.games.live.sockets.GREETING_PERIOD_S", 1000.0)
            sender.sendto(captures.gt7(CARS[0]), client)
            assert len(listener.poll(5)) == 1
            listener._sockets._greeted_s -= 1000
            listener.poll(0)
            assert console.recv(9) == b"C"


@pytest.mark.parametrize(("chatter_g", "hit_mps"), [(0, 2.5), (0.3, 3), (3, 20)])
def test_tyre_chatter_is_no_crash_but_a_hit_in_the_midst_of_it_is(chatter_g, hit_mps):
    chance = random.Random(5)
    swings = [chatter_g * min(1, n / 60) * G / 120 * chance.uniform(0.5, 1) for n in range(400)]
    speeds = [60 + swing * (-1) ** n for n, swing in enumerate(swings)]
    assert not findings(decode_cars("gt7", along(speeds, 60)), "gt7").crashes
    speeds = [speed - hit_mps * min(1, max(0, n - 300) / 3) for n, speed in enumerate(speeds)]
    [crash] = findings(decode_cars("gt7", along(speeds, 60)), "gt7").crashes
    assert crash.start_s == approx(5, abs=0.06)


def test_chatter_that_is_seen_over_lost_packets_is_no_crash():
    chance = random.Random(5)
    swings = [6 * min(1, n / 60) * G / 120 * chance.uniform(0.5, 1) for n in range(200)]
    speeds = [
        60 + swing * (-1) ** n + 4 * G / 60 * min(6, max(0, n - 126))
        for n, swing in enumerate(swings)
    ]
    cars = [car for n, car in enumerate(along(speeds, 60)) if not 114 < n < 144 or n % 6 == 0]
    assert not findings(decode_cars("gt7", cars), "gt7").crashes
