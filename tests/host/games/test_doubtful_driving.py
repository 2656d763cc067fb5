"""When a game's own word on whether, or which way, the car is driven can't be taken."""

import gzip
from dataclasses import replace
from math import cos, sin

import pytest
from pytest import approx

from seatloop.games.catalogue import live_games, make_decoder
from seatloop.games.memory import MapReader
from seatloop.games.settings import Axes, shipped_settings
from seatloop.inputs import open_recording
from support import captures
from support.captures import (
    CORNERING_MPS2,
    MENUS,
    PACKETS,
    PAUSED,
    PLAYING,
    REPLAYING,
    G,
    along,
    circling,
    decode,
    decoder_in_play,
    interruptions,
    ip_packet,
    pcars_state,
    real_packets,
    write_capture,
)
from support.findings import findings
from support.game_maps import MAPS, mirror
from support.layouts import laid_out
from support.recordings import field_case

WITH_A_HEADING = ["acc", "acevo", "beamng", "f1", "forza", "pcars", "racer", "raceroom", "rbr"]
WITH_A_SPEED = [*set(WITH_A_HEADING) - {"racer"}, "ac"]
TURNING = [circling(n / 50) for n in range(150)]
BRAKING = along([40 - 0.8 * G * n / 50 for n in range(150)], 50)


def reversed_in(cars, field):
    return [replace(car, **{field: -getattr(car, field)}) for car in cars]


def played(game, cars, **settings):
    decoder = decoder_in_play(game, shipped_settings(game).model_copy(update=settings))
    samples = [s for car in cars for s in decoder.feed(PACKETS[game](car), car.time_s)]
    return samples, decoder


@pytest.mark.parametrize(
    ("game", "cars", "field", "words"),
    [
        *((game, TURNING, "left_mps2", "heading") for game in WITH_A_HEADING),
        *((game, BRAKING, "forward_mps2", "speed") for game in sorted(WITH_A_SPEED)),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_sign_that_the_speed_or_heading_contradicts_holds_the_rig(game, cars, field, words):
    samples, decoder = played(game, cars)
    assert not interruptions(samples) and not decoder.warnings
    samples, decoder = played(game, reversed_in(cars, field))
    assert {s.interruption for s in samples if s.time_s > 1.2} == {"reversed sign"}
    assert words in decoder.why_held and "doctor --from" in decoder.warnings[0]


@pytest.mark.parametrize(
    ("cars", "settings"),
    [
        (reversed_in(TURNING, "left_mps2"), {"axes": Axes(left="-y")}),
        (reversed_in(BRAKING, "forward_mps2"), {"axes": Axes(forward="-x")}),
        (reversed_in(TURNING, "left_mps2"), {"check_signs": False}),
    ],
)
def test_what_doctor_saves_lets_the_rig_move(cars, settings):
    assert not interruptions(played("beamng", cars, **settings)[0])


def test_reversing_round_a_corner_contradicts_nothing():
    cars = []
    for time_s in (n / 50 for n in range(200)):
        yaw = -0.5 * time_s  # backward at 5 m/s, about a point 10 m to the left
        place, velocity = (10 * sin(yaw), 10 - 10 * cos(yaw)), (-5 * cos(yaw), -5 * sin(yaw))
        car = captures.Car(time_s, *place, *velocity, yaw, 0.0, 2.5)
        cars.append((time_s, laid_out(0, (72, "f", 5), over=captures.pcars(car))))
    assert not interruptions(decode("pcars", cars)[0])


@pytest.mark.parametrize("at", [184, 192])
def test_a_real_lap_with_one_sign_reversed_is_soon_held(at):
    def flipped(packet):
        return laid_out(0, (at + 3, "B", packet[at + 3] ^ 0x80), over=packet)

    arrivals = [(t, flipped(p)) for t, p in real_packets("pcars1-dubai.pcap") if len(p) == 1367]
    samples, _ = decode("pcars", arrivals[:1200])
    axis = int(at == 184)
    wrong = [s for s in samples if not s.interruption and abs(s.acceleration_mps2[axis]) > 3]
    assert "reversed sign" in interruptions(samples) and len(wrong) < 2 * 30


def project_cars(*scenes):
    """Each scene is a state to announce, or cars. Returns whether each of the latter moved."""
    decoder, count, moved = make_decoder("pcars"), 0, []
    for scene in scenes:
        if isinstance(scene, int):
            decoder.feed(pcars_state(scene), count / 50)
            continue
        samples = []
        for car in scene:
            count += 1
            samples += decoder.feed(captures.pcars(replace(car, time_s=count / 50)), count / 50)
        moved.append(any(not s.interruption and any(s.acceleration_mps2) for s in samples[2:]))
    return moved


STANDING = along([0.0] * 20, 50)
PULLING_AWAY = along([n / 10 for n in range(40)], 50)
ELSEWHERE = [replace(car, y=200) for car in STANDING + PULLING_AWAY]
LAP, FROZEN, REST_OF_LAP = TURNING[:30], [TURNING[29]] * 20, TURNING[30:60]


@pytest.mark.parametrize(
    ("scenes", "last_moves"),
    [
        ((LAP,), False),
        ((STANDING, PULLING_AWAY), False),
        ((LAP, PLAYING, REST_OF_LAP), True),
        ((LAP, REPLAYING, REST_OF_LAP), False),
        ((MENUS, STANDING, PULLING_AWAY), True),
        ((MENUS, STANDING, LAP), False),
        ((MENUS, STANDING, ELSEWHERE), False),
        ((PLAYING, LAP, FROZEN, PAUSED, REST_OF_LAP), True),
        ((PLAYING, LAP, FROZEN, PAUSED, TURNING[120:]), False),
        ((PLAYING, LAP, FROZEN, ELSEWHERE), False),
        ((PLAYING, LAP, TURNING[120:]), False),
        ((PLAYING, LAP, ELSEWHERE), True),  # a reset
    ],
)
def test_project_cars_moves_the_rig_only_while_it_is_known_to_be_driven(scenes, last_moves):
    assert project_cars(*scenes)[-1] == last_moves


def test_a_car_that_appears_in_project_cars_menus_may_be_a_replay():
    decoder = make_decoder("pcars")
    decoder.feed(pcars_state(MENUS), 0)
    cars = STANDING + along([0.0] * 20 + [n / 10 for n in range(40)], 50)[20:]
    samples = [s for car in cars for s in decoder.feed(captures.pcars(car), 3 + car.time_s)]
    assert all(sample.interruption for sample in samples)


@pytest.mark.parametrize("state", [None, REPLAYING])
def test_a_capture_that_never_gives_its_state_is_read_like_a_replay(tmp_path, state):
    packets = [captures.pcars(car) for car in LAP] + [pcars_state(state or 0)] * bool(state)
    packets += [captures.pcars(car) for car in REST_OF_LAP]
    path = write_capture(tmp_path / "a", [(n / 50, ip_packet(p)) for n, p in enumerate(packets)])
    assert all(sample.interruption for sample in open_recording(path, plays_replay=False).samples())
    cornering_g = findings(open_recording(path).samples()).cornering_g
    assert cornering_g == approx(0 if state else CORNERING_MPS2 / G)


def read_pages(folder, pages):
    """Physics pages, each with a status, 333 a second."""
    decoder, samples = make_decoder("acc"), []
    reader = MapReader(decoder, folder)
    for step, (physics, status) in enumerate(pages):
        mirror(folder, {"acpmf_physics": physics, "acpmf_graphics": laid_out(8, (4, "i", status))})
        for packet in reader.packets(step / 333):
            samples += decoder.feed(packet, step / 333)
    reader.close()
    return samples


def braking_pages(counts):
    cars = along([40 - 0.8 * G * n / 333 for n in range(len(counts))], 333)
    pages = (MAPS["acc"](car)["acpmf_physics"] for car in cars)
    return [laid_out(0, (0, "I", n), over=page) for n, page in zip(counts, pages, strict=True)]


@pytest.mark.parametrize(
    "counts",
    [range(300), [7] * 300, [*range(100), *[99] * 100, *range(200, 300)]],
    ids=["counting", "stuck", "stalling"],
)
def test_rally_drives_with_its_status_off_whatever_its_counter_does(tmp_path, counts):
    samples = read_pages(tmp_path, [(page, 0) for page in braking_pages(counts)])
    assert len(samples) == 299 and not interruptions(samples)
    assert samples[-1].time_s == approx(298 / 333, abs=0.02)
    assert [sample.acceleration_mps2[0] / G for sample in samples] == approx([-0.8] * 299)


def test_a_game_that_gives_its_status_means_it_when_it_says_off(tmp_path):
    pages = [(page, 2 * (n < 20)) for n, page in enumerate(braking_pages(range(40)))]
    assert {sample.interruption for sample in read_pages(tmp_path, pages)[20:]} == {"menu"}


@pytest.mark.parametrize("fifth", [0, 25])
def test_the_fifth_damage_figure_is_not_added_to_the_four(fifth):
    page = laid_out(0, (224, "5f", 18, 0, 7, 0, fifth), over=PACKETS["acc"](circling(0)))
    [sample], _ = decode("acc", [(0, page)])
    assert sample.damage == approx(10_000 * 25 / 3.6)


@pytest.mark.parametrize("game", sorted(set(live_games()) - {"racer"}))
@pytest.mark.parametrize(("from_mps", "crashes"), [(0.15, 0), (0.55, 0), (1.4, 1)])
def test_a_games_halt_is_no_crash_but_a_wall_at_walking_pace_is(game, from_mps, crashes):
    rate_hz = 60 if game in ("gt7", "forza", "pcars") else 250
    cars = along([from_mps + (40 - n) / rate_hz for n in range(41)] + [0.0] * 10, rate_hz)
    cars[41] = replace(cars[41], forward_mps2=-from_mps * 333)
    options = {"rate_hz": rate_hz} if game == "pcars" else {}
    assert len(findings(captures.decode_cars(game, cars, **options), game).crashes) == crashes


@pytest.mark.parametrize(
    ("name", "peaks_g", "damages"),
    [
        ("ac-rally", (0.7, 0.9), []),
        ("ac-gentle-stop", (0, 0), []),
        ("acc-damage", (0, 0), [58_353]),
    ],
)
def test_the_field_cases_of_shared_memory(tmp_path, name, peaks_g, damages):
    content = gzip.decompress(field_case(f"{name}.pages.gz", "field-2").read_bytes())
    pages = [(content[at : at + 800], content[at + 800]) for at in range(0, len(content), 804)]
    samples = read_pages(tmp_path, pages)
    found = findings(samples)
    assert not interruptions(samples)
    assert (found.braking_g, found.cornering_g) == approx(peaks_g, abs=0.01)
    assert [round(crash.total_damage) for crash in found.crashes] == damages


def test_the_field_cases_of_udp():
    hit = open_recording(field_case("ac-hit-between-packets.pcap", "field-2"))
    assert findings(hit.samples()).delta_vs_mps == [approx(10, rel=0.01)]
    samples = list(open_recording(field_case("rbr-braking.pcap.gz", "field-2")).samples())
    assert samples[720].suspension_m[0] - samples[0].suspension_m[0] == approx(0.04)
