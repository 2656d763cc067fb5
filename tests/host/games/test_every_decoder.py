"""What holds for every game."""

import random
import tomllib
from dataclasses import astuple, replace
from importlib.resources import files
from itertools import pairwise
from math import isfinite

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from seatloop.errors import InputError
from seatloop.games.catalogue import live_games, make_decoder, udp_games
from seatloop.games.settings import GameSettings, shipped_games, shipped_settings
from seatloop.samples import Interruption
from support import captures
from support.captures import (
    CORNERING_MPS2,
    accelerations,
    circle,
    circling,
    decode,
    rate_of,
    straight,
)

every_game = pytest.mark.parametrize("game", live_games())


def assert_circling(samples):
    assert not captures.interruptions(samples)
    readings = accelerations(samples)
    assert len(readings) > 50
    for _, (forward, left, up) in readings:
        assert (forward, left, up) == pytest.approx((0, CORNERING_MPS2, 0), abs=0.3)


def assert_sound(samples):
    assert all(a.time_s < b.time_s for a, b in pairwise(samples))
    for sample in samples:
        for field in astuple(sample):
            numbers = field if isinstance(field, tuple) else [field]
            assert all(isfinite(number) for number in numbers if isinstance(number, float))


@every_game
def test_a_left_turn_reads_v_squared_over_r_to_the_left(game):
    samples, counts = decode(game, circle(game))
    assert_circling(samples)
    assert samples[0].time_s == 0
    assert samples[-1].time_s == pytest.approx(99 / rate_of(game), abs=0.02)
    assert astuple(counts) == (100, 0, 0, 0, 0, 0)


@every_game
def test_lost_packets_are_counted_and_make_no_spike(game):
    arrivals = [arrival for i, arrival in enumerate(circle(game)) if i not in (40, 60, 61, 62)]
    samples, counts = decode(game, arrivals)
    assert_circling(samples)
    assert counts.lost == 4


@every_game
def test_duplicate_late_and_junk_packets_are_counted_and_yield_nothing(game):
    packets = [packet for _, packet in circle(game)]
    late = packets.pop(50)
    intruders = {30: packets[30], 35: packets[33], 51: late, 70: b"junk!", 71: b""}
    decoder, samples = captures.decoder_in_play(game), []
    for i, packet in enumerate(packets):
        arrival_s = (i + (i >= 50)) / rate_of(game)
        samples += decoder.feed(packet, arrival_s)
        if i in intruders:
            assert decoder.feed(intruders[i], arrival_s + 0.001) == []
    assert_circling(samples)
    counts = decoder.counts
    assert (counts.duplicate, counts.late, counts.junk, counts.lost) == (2, 1, 2, 0)


@every_game
def test_bursty_arrival_changes_no_reading(game):
    bursty = [((i // 4 * 4 + 3) / rate_of(game), p) for i, (_, p) in enumerate(circle(game, 200))]
    samples, _ = decode(game, bursty)
    assert_circling(samples)
    # The widest honest steps are Forza's: one or two ticks of its 16 ms clock.
    assert all(0.014 < b.time_s - a.time_s < 0.033 for a, b in pairwise(samples[100:]))


@every_game
def test_a_silence_is_a_gap_that_takes_its_own_time(game):
    arrivals = [(time_s + 5 * (time_s >= 1), packet) for time_s, packet in circle(game)]
    samples, _ = decode(game, arrivals)
    assert captures.interruptions(samples) == [Interruption.GAP]
    assert samples[-1].time_s == pytest.approx(5 + 99 / rate_of(game), abs=0.05)


@pytest.mark.parametrize("game", sorted(set(live_games()) - {"racer", "iracing"}))
def test_a_teleport_is_a_recovery_and_no_hit(game):
    step_s = 1 / rate_of(game)
    cars = [straight(i * step_s, i * step_s * 20, 20) for i in range(50)]
    cars += [straight(i * step_s, 60 + i * 1e-3, 0.05) for i in range(50, 55)]
    samples, _ = decode(game, [(car.time_s, captures.PACKETS[game](car)) for car in cars])
    assert captures.interruptions(samples) == [Interruption.RECOVERY]
    assert max(abs(forward) for _, (forward, _, _) in accelerations(samples)) < 0.1


@pytest.mark.parametrize("game", sorted(set(live_games()) - {"racer"}))
def test_a_hit_shows_even_if_the_reported_acceleration_leaves_it_out(game):
    step_s = 1 / rate_of(game)
    cars = [straight(i * step_s, i * step_s * 20, 20) for i in range(50)]
    cars += [straight(i * step_s, (49 * 20 + (i - 49) * 15) * step_s, 15) for i in range(50, 60)]
    samples, _ = decode(game, [(car.time_s, captures.PACKETS[game](car)) for car in cars])
    assert not captures.interruptions(samples)
    speed_lost_mps = -sum(a[0] * (s.step_s or step_s) for s, a in accelerations(samples))
    assert speed_lost_mps == pytest.approx(5, rel=0.05)


@pytest.mark.parametrize("game", sorted(set(live_games()) - {"pcars"}))
def test_one_packet_sent_over_and_over_is_a_frozen_game(game):
    arrivals = circle(game, 2 * rate_of(game))
    samples, counts = decode(game, arrivals + [(2 + i / 50, arrivals[-1][1]) for i in range(50)])
    assert {sample.interruption for sample in samples if sample.time_s > 2} == {Interruption.FROZEN}
    assert samples[-1].time_s == pytest.approx(2.98, abs=0.1)
    assert counts.duplicate == 0


@pytest.mark.parametrize("game", sorted(set(live_games()) - {"ac", "beamng", "gt7", "pcars"}))
def test_a_clock_that_starts_again_is_a_restart(game):
    first = [(i / 50, captures.PACKETS[game](circling(30 + i / 50))) for i in range(50)]
    again = [(1 + time_s, packet) for time_s, packet in circle(game)]
    if game == "dirt":
        again = [(1 + i / 50, captures.dirt(circling(i / 50), None, i / 50)) for i in range(100)]
    samples, _ = decode(game, first + again)
    assert captures.interruptions(samples) == [Interruption.RESTART]
    assert samples[-1].time_s == pytest.approx(2.98, abs=0.03)


@pytest.mark.parametrize("game", sorted(set(live_games()) - {"beamng"}))
def test_one_packet_from_the_far_future_does_not_block_the_rest(game):
    arrivals = circle(game)
    arrivals.insert(50, (0.99, captures.PACKETS[game](replace(circling(1), time_s=900))))
    samples, _ = decode(game, arrivals)
    assert_circling(samples)
    assert len(samples) == 100


@pytest.mark.parametrize("game", udp_games())
def test_only_its_own_decoder_recognises_a_packet(game):
    packet = captures.PACKETS[game](circling(1))
    assert [name for name in udp_games() if make_decoder(name).recognises(packet)] == [game]


@every_game
@given(packets=st.lists(st.binary(max_size=300), max_size=8))
def test_no_bytes_make_a_decoder_raise(game, packets):
    samples, counts = decode(game, list(enumerate(packets)))
    assert_sound(samples)
    assert counts.received == len(packets)


@pytest.mark.sampled(every=5)
@every_game
def test_damaged_packets_never_yield_a_non_finite_value_or_turn_time_back(game):
    chance = random.Random(1)
    words = [
        b"\0\0\xc0\x7f",
        b"\0\0\x80\x7f",
        b"\xff\xff\x7f\x7f",
        bytes(4),
        b"\1\0\0\0",
        b"\xff" * 4,
    ]
    arrivals, arrival_s = [], 0.0
    for _, packet in circle(game, 3000):
        damaged = bytearray(packet)
        for _ in range(chance.choice([0, 1, 3, len(packet) // 16])):
            at = chance.randrange(len(packet) - 3) & chance.choice([~0, ~3])
            damaged[at : at + 4] = chance.choice([*words, chance.randbytes(4)])
        arrival_s += chance.choices([0.02, 0, -0.1, 0.4, 3], [80, 15, 1, 2, 2])[0]
        arrivals.append((arrival_s, bytes(damaged)[: chance.choice([None] * 20 + [3, 30])]))
    samples, _ = decode(game, arrivals)
    assert len(samples) > 500
    assert_sound(samples)


@pytest.mark.parametrize("game", shipped_games())
def test_every_shipped_profile_loads_and_has_a_hint(game):
    text = (files("seatloop_boards") / "games" / f"{game}.toml").read_text(encoding="ascii")
    assert tomllib.loads(text)["version"] == 1
    settings = shipped_settings(game)
    assert ("{port}" in settings.hint) == (game in udp_games())


@pytest.mark.parametrize(
    "wrong",
    [{"prot": 1}, {"port": 0}, {"port": "1"}, {"axes": {"left": "-x"}}, {"outsim_options": 3}],
)
def test_a_wrong_setting_is_refused(wrong):
    with pytest.raises(ValidationError):
        GameSettings.model_validate({"title": "", "hint": "", **wrong})


def test_an_unknown_game_is_answered_with_the_known_ones():
    with pytest.raises(InputError, match="beamng, dirt"):
        make_decoder("outrun")
