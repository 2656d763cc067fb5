"""Packets and captures for the tests of the readers.

The packets are laid out from each game's published offsets, and describe one car whose motion is
known in closed form. Captures are written and read with dpkt, and so not by the code under test.
"""

import struct
from dataclasses import dataclass
from itertools import pairwise
from math import cos, degrees, hypot, remainder, sin, tau

import dpkt
from Crypto.Cipher import Salsa20

from seatloop.games.catalogue import make_decoder
from seatloop.games.motion import body_acceleration
from support import game_maps
from support.layouts import laid_out
from support.recordings import recording

G = 9.80665
SPEED_MPS, RADIUS_M = 20.0, 50.0
CORNERING_MPS2 = SPEED_MPS**2 / RADIUS_M


@dataclass(frozen=True)
class Car:
    """On level ground: x forward at the start, y left."""

    time_s: float
    x: float
    y: float
    vx: float
    vy: float
    yaw: float
    forward_mps2: float = 0.0
    left_mps2: float = 0.0

    @property
    def speed(self):
        return hypot(self.vx, self.vy)


def circling(time_s):
    """A left turn at constant speed."""
    yaw = remainder(SPEED_MPS / RADIUS_M * time_s, tau)
    place = RADIUS_M * sin(yaw), RADIUS_M * (1 - cos(yaw))
    return Car(time_s, *place, SPEED_MPS * cos(yaw), SPEED_MPS * sin(yaw), yaw, 0.0, CORNERING_MPS2)


def straight(time_s, x, speed):
    return Car(time_s, x, 0.0, speed, 0.0, 0.0)


def dirt(car, running_time_s=None, stage_time_s=None):
    return laid_out(
        264,
        (0, "f", 10 + car.time_s if running_time_s is None else running_time_s),
        (4, "f", 5 + car.time_s if stage_time_s is None else stage_time_s),
        (16, "3f", car.y, 0, car.x),
        (32, "3f", car.vy, 0, car.vx),
        (44, "6f", -cos(car.yaw), 0, sin(car.yaw), sin(car.yaw), 0, cos(car.yaw)),
        (136, "2f", car.left_mps2 / G, 0.01),
    )


def racer(car):
    c, s = cos(car.yaw), sin(car.yaw)
    return laid_out(
        60,
        (0, "ih", round(car.time_s * 1000), 1),
        (8, "3fh", car.left_mps2, 0, car.forward_mps2, 2),
        (24, "9f", c, 0, s, 0, 1, 0, -s, 0, c),
    )


def beamng(car):
    motion = (car.x, car.y, 0, car.vx, car.vy, 0, -car.left_mps2, car.forward_mps2, 0, 0, 0, 1)
    return laid_out(88, (0, "4s12f", b"BNG1", *motion))


def outgauge(gear=2, throttle=0.0, brake=0.0):
    return laid_out(96, (4, "4s", b"beam"), (10, "B", gear), (48, "2f", throttle, brake))


def lfs(car):
    return laid_out(
        64,
        (0, "I", round(car.time_s * 1000)),
        (16, "f", car.yaw),
        (40, "3f3i", -car.vy, car.vx, 0, round(-car.y * 65536), round(car.x * 65536), 0),
    )


def forza(car, size=311, race_on=1, start_ms=1000):
    coarse_ms = int(car.time_s * 64) * 1000 // 64
    fields = [
        (0, "iI", race_on, (start_ms + coarse_ms) % 2**32),
        (20, "6f", -car.left_mps2, 0, car.forward_mps2, 0, 0, car.speed),
        (56, "f", -car.yaw),
    ]
    if size > 232:
        shift = 12 if size == 324 else 0
        fields += [
            (232 + shift, "3f", -car.y, 0, car.x),
            (296 + shift, "f", car.time_s),
            (303 + shift, "4B", 255, 51, 0, 0),
        ]
    return laid_out(size, *fields)


def f1_header(packet_id, time_s, session=7, player=19):
    return (0, "H4xBQf8xB", 2024, packet_id, session, time_s, player)


def f1(car, session=7):
    c, s = round(32767 * cos(car.yaw)), round(32767 * sin(car.yaw))
    record = (car.y, 0, car.x, car.vy, 0, car.vx, s, 0, c, -c, 0, s)
    g = (car.left_mps2 / G, car.forward_mps2 / G)
    return laid_out(1349, f1_header(0, car.time_s, session), (29 + 19 * 60, "6f6h2f", *record, *g))


def ac(car, lap_ms=None, last_lap_ms=0):
    return laid_out(
        328,
        (0, "c3xi", b"a", 328),
        (16, "f", car.speed),
        (28, "3f", car.left_mps2 / G, 0, car.forward_mps2 / G),
        (40, "2i", 5000 + round(car.time_s * 1000) if lap_ms is None else lap_ms, last_lap_ms),
        (76, "i", 3),
        (316, "3f", car.y, 0, car.x),
    )


def pcars(car, rate_hz=50):
    """Protocol 2."""
    return laid_out(
        559,
        (4, "I", round(car.time_s * rate_hz)),
        (52, "9f", 0, -car.yaw, 0, 0, 0, -car.speed, car.vy, 0, -car.vx),
        (100, "3f", car.left_mps2, 0, -car.forward_mps2),
        (542, "3f", car.y, 0, -car.x),
    )


MENUS, PLAYING, PAUSED, REPLAYING = 1, 2, 3, 6


def pcars_state(state):
    return laid_out(24, (8, "3B", 1, 1, 4), (14, "B", state))


GT7_MASKS = {296: 0xDEADBEAF, 316: 0xDEADBEEF, 344: 0x55FABB4F, 368: 0xDEADBEEF}


def gt7_cipher(packet, seed):
    """It undoes itself, but for the seed, which stays in the clear."""
    nonce = struct.pack("<2I", seed ^ GT7_MASKS[len(packet)], seed)
    other = Salsa20.new(b"Simulator Interface Packet GT7 v", nonce).encrypt(packet)
    return other[:64] + struct.pack("<I", seed) + other[68:]


def gt7(car, size=368, flags=1, lap=1):
    count = round(car.time_s * 60)
    plain = laid_out(
        size,
        (0, "4s6f", b"0S7G", -car.y, 0, -car.x, -car.vy, 0, -car.vx),
        (28, "4f", 0, sin(car.yaw / 2), 0, cos(car.yaw / 2)),
        (112, "ih", count, lap),
        (142, "H", flags),
    )
    return gt7_cipher(plain, seed=count)


def wrc(car):
    c, s = cos(car.yaw), sin(car.yaw)
    return laid_out(
        237,
        (0, "Qf", round(car.time_s * 60), 100 + car.time_s),
        (49, "6f", car.y, 0, car.x, car.vy, 0, car.vx),
        (85, "9f", c, 0, -s, s, 0, c, 0, 1, 0),
    )


def rbr(car):
    return laid_out(
        664,
        (0, "I", 1000 + round(car.time_s * 300)),
        (64, "9f", car.x, car.y, 0, 0, 0, -degrees(car.yaw), car.speed, 0, 0),
        (112, "2f", car.forward_mps2 / G, -car.left_mps2 / G),
    )


def _copied(game):
    """A shared-memory game's packet is what its decoder copies out of the maps."""
    return lambda car, **options: game_maps.packet_in(game, game_maps.MAPS[game](car, **options))


PACKETS = {
    game.__name__: game for game in (ac, beamng, dirt, f1, forza, gt7, lfs, pcars, racer, rbr, wrc)
} | {game: _copied(game) for game in game_maps.MAPS}


def rate_of(game):
    """Gran Turismo's counter is its clock, so it can send at no other."""
    return 60 if game == "gt7" else 50


def circle(game, count=100, rate_hz=None):
    """(arrival, packet) pairs."""
    rate_hz = rate_hz or rate_of(game)
    return [(i / rate_hz, PACKETS[game](circling(i / rate_hz))) for i in range(count)]


def decoder_in_play(game, settings=None):
    """One that has been told that the game is being played, if the game says so apart."""
    decoder = make_decoder(game, settings)
    if game == "pcars":
        decoder.feed(pcars_state(PLAYING), 0)
        decoder.counts.received = 0
    return decoder


def decode(game, arrivals, settings=None):
    """The samples, and the decoder's counts."""
    decoder = decoder_in_play(game, settings)
    samples = [sample for time_s, packet in arrivals for sample in decoder.feed(packet, time_s)]
    return samples + decoder.flush(), decoder.counts


def accelerations(samples):
    """(sample, body acceleration) pairs, wherever the firmware would have a reading."""
    return [
        (after, acceleration)
        for before, after in pairwise(samples)
        if not before.interruption and (acceleration := body_acceleration(before, after))
    ]


def interruptions(samples):
    """Each run of interrupted samples, once."""
    kinds = [None, *(sample.interruption for sample in samples)]
    return [now for before, now in pairwise(kinds) if now and now != before]


def real_packets(name, folder="games"):
    with recording(f"{folder}/{name}").open("rb") as file:
        return [
            (float(time_s), bytes(dpkt.ethernet.Ethernet(frame).data.data.data))
            for time_s, frame in dpkt.pcap.UniversalReader(file)
        ]


def ip_packet(payload, version=4, sender_port=50000, port=20777):
    udp = dpkt.udp.UDP(sport=sender_port, dport=port, ulen=8 + len(payload), data=payload)
    if version == 4:
        return bytes(dpkt.ip.IP(src=b"\x7f\0\0\1", dst=b"\x7f\0\0\1", p=17, data=udp))
    address = bytes(15) + b"\1"
    return bytes(dpkt.ip6.IP6(src=address, dst=address, nxt=17, plen=len(udp), data=udp))


def write_capture(path, frames, link_type=101, writer=dpkt.pcap.Writer, **options):
    """`frames` are (time, frame) pairs, of raw IP unless another link type is given."""
    with path.open("wb") as file:
        capture = writer(file, snaplen=65535, linktype=link_type, **options)
        for time_s, frame in frames:
            capture.writepkt(frame, 1_600_000_000 + time_s)
    return path


def along(speeds_mps, rate_hz, reported_mps2=None):
    """A car that goes straight at each of these speeds in turn, reporting what it feels."""
    cars, x = [], 0.0
    for index, (before, speed) in enumerate(pairwise([speeds_mps[0], *speeds_mps])):
        x += (before + speed) / 2 / rate_hz
        felt = reported_mps2[index] if reported_mps2 else (speed - before) * rate_hz
        cars.append(Car(index / rate_hz, x, 0.0, speed, 0.0, 0.0, felt))
    return cars


def decode_cars(game, cars, **options):
    return decode(game, [(car.time_s, PACKETS[game](car, **options)) for car in cars])[0]
