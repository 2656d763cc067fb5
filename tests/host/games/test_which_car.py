"""What tells one of a game's cars from another."""

import pytest

from seatloop.games.catalogue import make_decoder
from support import captures
from support.captures import circle, decode, real_packets
from support.game_maps import Content
from support.iracing_writer import real_map
from support.layouts import laid_out


def cars_in(samples):
    return {sample.car for sample in samples if not sample.interruption}


@pytest.mark.parametrize(
    ("game", "fields", "car"),
    [
        ("forza", [(212, "i", 2352)], "2352"),
        ("dirt", [(252, "3f", 750, 90, 6)], "900 to 7500 rpm, 6 gears"),
        ("wrc", [(40, "B", 5), (185, "2f", 7500, 900)], "900 to 7500 rpm, 5 gears"),
        ("pcars", [(42, "H", 9000), (45, "B", 0x73)], "9000 rpm, 7 gears"),
        ("raceroom", [(1400, "f", 942.478), (1412, "i", 6)], "9000 rpm, 6 gears"),
        ("rf2", [(32, "64s", b"Oreca 07\0junk")], "Oreca 07"),
    ],
)
def test_from_each_packet(game, fields, car):
    plain = circle(game, 20)
    marked = [(time_s, laid_out(0, *fields, over=packet)) for time_s, packet in plain]
    assert [cars_in(decode(game, each)[0]) for each in (marked, plain)] == [{car}, {None}]


@pytest.mark.parametrize(
    ("game", "companion", "car"),
    [
        ("f1", laid_out(753, captures.f1_header(1, 0), (29 + 8, "B", 2)), "class 2"),
        ("lfs", laid_out(92, (4, "4s", b"XRT")), "XRT"),
    ],
    ids=["f1", "lfs"],
)
def test_from_another_packet(game, companion, car):
    assert cars_in(decode(game, [(0, companion), *circle(game, 20)])[0]) == {car}


def test_from_assetto_corsas_welcome():
    decoder = make_decoder("ac")
    decoder.reply_to("ks_mazda_mx5%\u9f3a".encode("utf-16-le").ljust(408, b"\xd8"))
    samples = [each for time_s, packet in circle("ac", 20) for each in decoder.feed(packet, time_s)]
    assert cars_in(samples) == {"ks_mazda_mx5"}


def test_from_iracings_real_session_text_and_anew_when_it_changes():
    content, decoder = real_map(), make_decoder("iracing")
    players = content.index(b"CarPath: rt2000", content.index(b"- CarIdx: 63"))
    changed = laid_out(0, (12, "i", 999), (players + 9, "6s", b"ir18\r\n"), over=content)
    packets = decoder.copy([Content(content)], is_at_rest=True)
    assert cars_in(decoder.feed(packets[0], 0) + decoder.feed(packets[1], 0)) == {"rt2000"}
    assert decoder.feed(decoder.copy([Content(changed)])[-1], 0)[-1].car == "ir18"


@pytest.mark.slow
def test_real_captures():
    def cars(game, *place):
        return {sample.car for sample in decode(game, real_packets(*place)[:200])[0]} - {None}

    assert cars("gt7", "gt7-lap-c.pcap", "more-games") == {"3582"}
    assert cars("gt7", "gt7-fast-tilde.pcap", "more-games") == {"2108"}
    assert cars("dirt", "dirt2-hits.pcap") == cars("dirt", "dirt2-clean.pcapng") != set()
    assert cars("pcars", "pcars1-dubai.pcap") == {"6800 rpm, 6 gears"}
