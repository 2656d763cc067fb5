"""Every socket here is the test's own, on a loopback port that the system chose."""

import socket
import struct
from contextlib import ExitStack
from time import perf_counter

import pytest

from seatloop.errors import InputError
from seatloop.games.catalogue import make_decoder, udp_games
from seatloop.games.live.listener import Listener
from seatloop.games.live.stream import Stream
from seatloop.games.settings import shipped_settings
from support import captures
from support.captures import CORNERING_MPS2, accelerations, circle, circling

LOOPBACK = "127.0.0.1"


@pytest.fixture
def new_socket():
    with ExitStack() as stack:

        def new():
            udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
            udp.bind((LOOPBACK, 0))
            udp.settimeout(5)
            return udp

        yield new


def port_of(udp):
    return udp.getsockname()[1]


def on_ports(**ports):
    """Nothing is asked of a console, whose port isn't the test's own."""
    return {
        game: shipped_settings(game).model_copy(update={"port": port, "remote_port": None})
        for game, port in ports.items()
    }


def deliver(listener, sender, packets):
    samples = []
    for packet in packets:
        sender.sendto(packet, (LOOPBACK, listener.ports[0]))
        samples += listener.poll(0)
    return samples + listener.poll(0.02)


def packets_of(game, count=30):
    return [packet for _, packet in circle(game, count)]


@pytest.mark.parametrize("game", sorted(set(udp_games()) - {"ac"}))
def test_auto_recognises_a_game_and_loses_none_of_its_packets(game, new_socket):
    with Listener("auto", port=0) as listener:
        assert listener.game is None
        samples = deliver(listener, new_socket(), [b"hello", *packets_of(game)])
    assert (listener.game, len(samples), listener.counts.junk) == (game, 30, 1)


def test_loss_duplicates_reordering_and_junk_are_counted_and_change_no_reading(new_socket):
    p = packets_of("dirt", 60)
    sent = [*p[:20], p[19], *p[20:30], p[31], p[30], *p[32:40], b"\xff" * 264, b"", *p[42:]]
    with Listener("dirt", port=0) as listener:
        samples = deliver(listener, new_socket(), sent)
    counts = listener.counts
    assert (counts.lost, counts.duplicate, counts.late, counts.junk) == (2, 1, 1, 2)
    assert [a[1] for _, a in accelerations(samples)] == pytest.approx([CORNERING_MPS2] * 56, 0.01)


def test_a_real_capture_reads_the_same_live(new_socket):
    arrivals = captures.real_packets("dirt2-hits.pcap")[2300:2500]
    with Listener("dirt", port=0) as listener:
        samples = deliver(listener, new_socket(), [packet for _, packet in arrivals])
    assert samples == captures.decode("dirt", arrivals)[0]


def test_it_keeps_to_one_sender_but_hears_that_computers_outgauge(new_socket):
    game, other, packets = new_socket(), new_socket(), packets_of("beamng")
    with Listener("beamng", port=0) as listener:
        deliver(listener, game, packets[:1])
        assert deliver(listener, other, [packets[5], captures.outgauge(brake=0.5)]) == []
        [sample] = deliver(listener, game, packets[1:2])
    assert (sample.brake, listener.counts.foreign, listener.sender) == (0.5, 1, game.getsockname())


def test_after_a_silence_the_same_computer_may_take_over_but_no_other():
    stream, packets = Stream(make_decoder("dirt")), packets_of("dirt")
    assert stream.feed(packets[0], ("console", 1), 0)
    assert not stream.feed(packets[1], ("neighbour", 1), 60)
    assert stream.feed(packets[1], ("console", 2), 60)


def test_packets_are_relayed_unchanged(new_socket):
    first, second, packets = new_socket(), new_socket(), packets_of("forza", 5)
    with Listener("auto", port=0, forward=[first.getsockname(), second.getsockname()]) as listener:
        deliver(listener, new_socket(), packets)
    assert [first.recv(999) for _ in packets] == packets == [second.recv(999) for _ in packets]


def test_forwarding_to_itself_is_refused(new_socket):
    with new_socket() as placeholder:
        port = port_of(placeholder)
    listener = Listener("dirt", port=port, forward=[(LOOPBACK, port)])
    with pytest.raises(InputError, match="straight back"), listener:
        pass


def test_a_busy_port_gets_a_remedy(new_socket):
    port = port_of(new_socket())
    with pytest.raises(InputError, match=f"{port} is busy.*--forward"), Listener("f1", port=port):
        pass


def test_auto_listens_on_the_profiles_ports_that_are_free(new_socket):
    busy, server = port_of(new_socket()), port_of(new_socket())
    settings = on_ports(**dict.fromkeys(udp_games(), 0) | {"forza": busy, "ac": server})
    with Listener("auto", settings=settings) as listener:
        assert listener.busy_ports == [busy]
        assert f"Other programs hold {busy}" in listener.hint
        assert len(deliver(listener, new_socket(), packets_of("lfs"))) == 30


@pytest.mark.parametrize("name", ["ac", "auto"])
def test_assetto_corsa_is_greeted_subscribed_to_and_dismissed(name, new_socket):
    game = new_socket()
    settings = on_ports(**dict.fromkeys(udp_games(), 0) | {"ac": port_of(game)})
    with Listener(name, settings=settings) as listener:
        listener.poll(0)
        request, client = game.recvfrom(99)
        assert request == struct.pack("<3i", 1, 1, 0)
        game.sendto(bytes(408), client)
        listener.poll(0.02)
        assert game.recv(99) == struct.pack("<3i", 1, 1, 1)
        new_socket().sendto(captures.ac(circling(9)), client)
        for packet in packets_of("ac", 3):
            game.sendto(packet, client)
        assert [sample.time_s for sample in listener.poll(5)] == pytest.approx([0, 0.02, 0.04])
    assert game.recv(99) == struct.pack("<3i", 1, 1, 3)


def test_the_reset_that_windows_reports_on_udp_is_survived(new_socket, monkeypatch):
    real, failures = socket.socket.recvfrom, [ConnectionResetError()]

    def recvfrom(udp, size):
        if failures:
            raise failures.pop()
        return real(udp, size)

    monkeypatch.setattr(socket.socket, "recvfrom", recvfrom)
    with Listener("dirt", port=0) as listener:
        assert len(deliver(listener, new_socket(), packets_of("dirt", 2))) == 2
    assert not failures


def test_interpolated_samples_are_not_released_before_their_time(new_socket):
    game = new_socket()
    with Listener("racer", port=0) as listener:
        deliver(listener, game, [captures.racer(circling(0))])
        sent_s, samples = perf_counter(), []
        game.sendto(captures.racer(circling(0.1)), (LOOPBACK, listener.ports[0]))
        while len(samples) < 5 and (more := listener.poll(5)):
            samples += more
            assert perf_counter() - sent_s >= samples[-1].time_s - 0.02
    assert (len(samples), listener.delay_s) == (5, pytest.approx(0.1))


def test_with_no_game_it_times_out_and_names_the_port_in_its_hint():
    with Listener("dirt", port=0) as listener:
        assert (listener.poll(0.01), listener.last_arrival_s) == ([], None)
        assert f'port="{listener.ports[0]}"' in listener.hint
