import gzip
import struct

import dpkt
import pytest

from seatloop.errors import InputError
from seatloop.games.catalogue import udp_games
from seatloop.games.settings import Axes, shipped_settings
from seatloop.inputs import open_recording
from support.captures import circle, circling, decode, gt7, ip_packet, rate_of, write_capture

DIRT = circle("dirt", 20)
FRAMES = [(time_s, ip_packet(packet)) for time_s, packet in DIRT]
EXPECTED = decode("dirt", DIRT)[0]
WRITERS = [dpkt.pcap.Writer, dpkt.pcapng.Writer]
LINKS = {
    "Ethernet": (1, bytes(dpkt.ethernet.Ethernet())[:14]),
    "VLAN": (1, bytes(12) + b"\x81\x00\x00\x05\x08\x00"),
    "loopback": (0, struct.pack("<I", 2)),
    "raw": (101, b""),
    "Linux cooked": (113, bytes(dpkt.sll.SLL())),
    "Linux cooked 2": (276, bytes(dpkt.sll2.SLL2())),
}


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("version", [4, 6])
@pytest.mark.parametrize("link", LINKS)
def test_every_container_link_and_ip_version_reads_alike(tmp_path, link, version, writer):
    link_type, header = LINKS[link]
    frames = [(time_s, header + ip_packet(packet, version)) for time_s, packet in DIRT]
    opened = open_recording(write_capture(tmp_path / "lap", frames, link_type, writer))
    assert (list(opened.samples()), opened.warnings) == (EXPECTED, [])


@pytest.mark.parametrize("game", udp_games())
def test_the_game_is_found_from_its_packets(tmp_path, game):
    frames = [(time_s, ip_packet(packet)) for time_s, packet in circle(game, 20)]
    opened = open_recording(write_capture(tmp_path / "lap", frames, nano=True))
    assert (opened.game, opened.kind) == (game, "telemetry")
    assert list(opened.samples())[-1].time_s == pytest.approx(19 / rate_of(game), abs=0.01)


def test_other_traffic_and_a_relayed_copy_are_left_out(tmp_path):
    frames = []
    for time_s, packet in DIRT:
        others = ip_packet(packet, sender_port=5, port=6), ip_packet(b"lookup", port=53)
        frames += [(time_s, frame) for frame in (ip_packet(packet), *others)]
    path = write_capture(tmp_path / "lap", frames)
    path.write_bytes(gzip.compress(path.read_bytes()))
    opened = open_recording(path)
    assert (list(opened.samples()), opened.warnings) == (EXPECTED, [])


def test_a_users_profile_applies_to_a_capture(tmp_path):
    mirrored = shipped_settings("dirt").model_copy(update={"axes": Axes(left="-y")})
    opened = open_recording(write_capture(tmp_path / "lap", FRAMES), {"dirt": mirrored})
    assert list(opened.samples())[-1].yaw_rad == pytest.approx(-EXPECTED[-1].yaw_rad)


@pytest.mark.parametrize("writer", WRITERS)
def test_a_capture_cut_short_is_read_up_to_the_cut(tmp_path, writer):
    path = write_capture(tmp_path / "lap", FRAMES, writer=writer)
    path.write_bytes(path.read_bytes()[:-100])
    opened = open_recording(path)
    assert list(opened.samples()) == EXPECTED[:-1]
    assert opened.warnings == ["lap is cut short, and was read up to the cut."]


@pytest.mark.parametrize(
    ("frames", "link_type", "cause"),
    [
        ([(0, ip_packet(b"hello"))], 101, "1 UDP packets, and none is the motion of a known game"),
        ([(time_s, frame[:96]) for time_s, frame in FRAMES], 101, "snaplen"),
        (FRAMES, 127, "link type 127"),
        ([(0, bytes(2**20 + 1))], 101, "the limit is 1,048,576"),
    ],
)
def test_a_useless_capture_says_why(tmp_path, frames, link_type, cause):
    with pytest.raises(InputError, match=cause):
        open_recording(write_capture(tmp_path / "lap", frames, link_type))


@pytest.mark.parametrize(
    ("packet", "cause"),
    [(b"\xec\x07" + bytes(1300), "F1's format 2028.*UDP Format"), (bytes(1289), "legacy format")],
    ids=["future", "past"],
)
def test_an_unreadable_f1_format_is_named(tmp_path, packet, cause):
    with pytest.raises(InputError, match=cause):
        open_recording(write_capture(tmp_path / "lap", [(0, ip_packet(packet))] * 3))


@pytest.mark.parametrize("driven", [0, 5])
def test_a_replay_is_played_only_if_there_is_nothing_else(tmp_path, driven):
    cars = [circling(n / 60) for n in range(20)]
    frames = [(c.time_s, ip_packet(gt7(c, flags=int(n < driven)))) for n, c in enumerate(cars)]
    opened = open_recording(write_capture(tmp_path / "lap", frames))
    assert sum(not sample.interruption for sample in opened.samples()) == (driven or 20)
    assert ["replay" in warning for warning in opened.warnings] == [True] * (not driven)
    held = open_recording(tmp_path / "lap", plays_replay=False)
    assert sum(not sample.interruption for sample in held.samples()) == driven
