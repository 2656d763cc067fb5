import socket
import struct
from dataclasses import replace
from math import pi

import pytest

from seatloop.errors import InputError
from seatloop.games.catalogue import make_decoder
from seatloop.games.racer_sender import RacerSender
from seatloop.games.settings import shipped_settings
from seatloop.samples import Interruption, TelemetrySample
from support import captures
from support.captures import CORNERING_MPS2, G, circle, circling, decode

TIME = struct.pack("<i", 1000)
ACCELERATION = (1, struct.pack("<3f", 1.1, 2.2, 3.3))
FACING_LEFT = (2, struct.pack("<9f", 0, 0, 1, 0, 1, 0, -1, 0, 0))
UNKNOWN = (9, b"anything")


def packet(blocks, padding):
    return TIME + b"".join(struct.pack("<h", id) + padding + data for id, data in blocks)


@pytest.mark.parametrize("padding", [b"", b"\0\0", b"\xcd\xcd"])
@pytest.mark.parametrize("tail", [[], [UNKNOWN], [UNKNOWN, (1, bytes(12))]])
@pytest.mark.parametrize(
    "blocks",
    [[ACCELERATION], [FACING_LEFT], [ACCELERATION, FACING_LEFT], [FACING_LEFT, ACCELERATION]],
)
def test_blocks_are_read_in_any_order_padded_or_packed_up_to_an_unknown_id(blocks, tail, padding):
    [sample], _ = decode("racer", [(0, packet(blocks + tail, padding))])
    expected = (3.3, 1.1, 2.2) if ACCELERATION in blocks else (0, 0, 0)
    assert sample.acceleration_mps2 == pytest.approx(expected)
    assert sample.yaw_rad == pytest.approx(pi / 2 if FACING_LEFT in blocks else 0)


def test_a_time_alone_is_neither_motion_nor_junk():
    samples, counts = decode("racer", [(0, TIME)])
    assert (samples, counts.junk) == ([], 0)


def test_slow_updates_are_interpolated_the_short_way_round_and_the_delay_is_stated():
    decoder = make_decoder("racer")
    decoder.feed(captures.racer(replace(circling(0), yaw=3.0, left_mps2=0)), 0)
    samples = decoder.feed(captures.racer(replace(circling(1), yaw=-3.0, left_mps2=10)), 1)
    assert [s.time_s for s in samples] == pytest.approx([i / 50 for i in range(1, 51)])
    assert [s.acceleration_mps2[1] for s in samples] == pytest.approx([i / 5 for i in range(1, 51)])
    assert min(abs(sample.yaw_rad) for sample in samples) > 2.99
    assert decoder.delay_s == 1


def test_a_burst_of_held_up_packets_is_dropped_until_it_has_caught_up():
    arrivals = [(max(t, 1.8) if t > 1 else t, packet) for t, packet in circle("racer")]
    _, counts = decode("racer", arrivals)
    assert counts.late == 26  # after the first, all those over 0.25 s old


def test_gravity_is_removed_when_the_profile_says_it_is_there():
    settings = shipped_settings("racer").model_copy(update={"gravity_included": True})
    at_rest = packet([(1, struct.pack("<3f", 0, G, 0))], b"")
    [sample], _ = decode("racer", [(0, at_rest)], settings)
    assert sample.acceleration_mps2 == pytest.approx((0, 0, 0), abs=1e-6)


def circling_samples(count=101):
    cars = (circling(i / 100) for i in range(count))
    return [
        TelemetrySample(time_s=c.time_s, velocity_mps=(c.vx, c.vy, 0), yaw_rad=c.yaw) for c in cars
    ]


def test_the_sender_writes_the_games_own_layout_at_the_configured_rate():
    packets = list(RacerSender(time_per_update_ms=100).packets(circling_samples()))
    assert [time_s for time_s, _ in packets] == pytest.approx(
        [0.01, *(i / 10 for i in range(1, 11))]
    )
    layout = struct.Struct("<ih2x3fh2x9f")
    expected = layout.unpack(captures.racer(circling(1)))
    assert layout.unpack(packets[-1][1]) == pytest.approx(expected, abs=0.02)


def test_the_sender_is_silent_in_a_pause_and_on_a_non_finite_sample():
    samples = [replace(s, interruption=Interruption.PAUSE) for s in circling_samples()]
    samples.append(TelemetrySample(time_s=2, acceleration_mps2=(float("nan"), 0, 0)))
    assert list(RacerSender().packets(samples)) == []


def test_the_sender_follows_a_racer_ini(tmp_path):
    with socket.socket(type=socket.SOCK_DGRAM) as chair:
        chair.bind(("127.0.0.1", 0))
        chair.settimeout(5)
        ini = tmp_path / "racer.ini"
        ini.write_text(
            "server\n{\n  port=1\n  chair\n  {\n    enable=0\n  }\n}\n"
            "chair\n{\n  enable=1\n  ; in ms\n  time_per_update=20\n  host=127.0.0.1\n"
            f"  port={chair.getsockname()[1]}\n}}",
            encoding="utf-16",
        )
        assert RacerSender.from_ini(ini).send(circling_samples(11)) == 6
        samples, _ = decode("racer", [(i / 50, chair.recv(100)) for i in range(6)])
    assert samples[-1].acceleration_mps2[1] == pytest.approx(CORNERING_MPS2, rel=0.001)


@pytest.mark.parametrize(
    ("ini", "cause"),
    [
        ("", "no chair section"),
        ("[chair]\nenable=0", "Set enable=1"),
        ("chair.enable=1\nchair.port=70000", "from 1 to 65535"),
    ],
)
def test_a_racer_ini_that_cannot_send_says_why(tmp_path, ini, cause):
    (tmp_path / "racer.ini").write_text(ini)
    with pytest.raises(InputError, match=cause):
        RacerSender.from_ini(tmp_path / "racer.ini")
