"""Each game's own traps."""

import random
from dataclasses import replace
from itertools import pairwise
from math import cos, sin

import pytest

from seatloop.games.catalogue import make_decoder
from seatloop.samples import Interruption
from support import captures
from support.captures import (
    CORNERING_MPS2,
    accelerations,
    circle,
    circling,
    decode,
    interruptions,
    laid_out,
    straight,
)
from support.findings import findings


@pytest.mark.parametrize("stage_clock_runs", [True, False])
def test_dirt_steps_follow_the_physics_and_not_the_running_time(stage_clock_runs):
    chance, arrivals, steps = random.Random(2), [], [0]
    for _ in range(200):
        steps.append(steps[-1] + chance.choice([1, 2]))
    for step in steps:
        stamp_s = 10 + step / 60 + chance.uniform(0, 0.012)
        packet = captures.dirt(circling(step / 60), stamp_s, None if stage_clock_runs else 0)
        arrivals.append((stamp_s, packet))
    samples, _ = decode("dirt", arrivals)
    expected = [(after - before) / 60 for before, after in pairwise(steps)]
    assert [sample.step_s for sample in samples[1:]] == pytest.approx(expected)


def test_dirt_pauses_when_only_its_running_time_moves():
    times = [i / 60 for i in range(60)]
    cars = [*map(circling, times), *[circling(times[-1])] * 60, *(circling(1 + t) for t in times)]
    samples, _ = decode(
        "dirt", [(i / 60, captures.dirt(c, 10 + i / 60)) for i, c in enumerate(cars)]
    )
    assert interruptions(samples) == [Interruption.PAUSE]
    assert [a[1] for _, a in accelerations(samples)] == pytest.approx([CORNERING_MPS2] * 118, 0.01)


def test_dirt_restarts_when_the_stage_clock_and_the_car_go_back():
    arrivals = [*circle("dirt"), (2, captures.dirt(straight(2, 0, 0), stage_time_s=0))]
    assert interruptions(decode("dirt", arrivals)[0]) == [Interruption.RESTART]


def test_dirt_drives_on_through_the_start_of_a_new_lap():
    arrivals = [(i / 60, captures.dirt(circling(i / 60), None, i % 40 / 60)) for i in range(99)]
    samples, _ = decode("dirt", arrivals)
    assert [a[1] for _, a in accelerations(samples)] == pytest.approx([CORNERING_MPS2] * 98, 0.01)


def test_a_dirt_car_stopped_in_place_with_no_g_was_recovered():
    stopped = bytearray(captures.dirt(straight(1 / 60, 0.1, 0)))
    stopped[136:144] = bytes(8)
    samples, _ = decode("dirt", [(0, captures.dirt(straight(0, 0, 9))), (0.02, bytes(stopped))])
    assert interruptions(samples) == [Interruption.RECOVERY]


@pytest.mark.parametrize("rate_hz", [60, 500, 2000])
def test_beamng_steps_are_honest_when_packets_leave_once_a_frame(rate_hz):
    arrivals = [(int(t * 60) / 60, packet) for t, packet in circle("beamng", 2 * rate_hz, rate_hz)]
    samples, _ = decode("beamng", arrivals)
    assert [s.step_s for s in samples[1:]] == pytest.approx([1 / rate_hz] * (2 * rate_hz - 1), 0.01)
    assert samples[-1].time_s == pytest.approx(2, abs=0.05)


def test_beamng_takes_pedals_and_reverse_from_outgauge_while_it_lasts():
    cars = [straight(i / 50, -i * 0.1, -5) for i in range(100)]
    arrivals = [(0, bytes(96)), (0, captures.outgauge(gear=0, throttle=0.5, brake=0.25))]
    samples, counts = decode("beamng", arrivals + [(c.time_s, captures.beamng(c)) for c in cars])
    assert (samples[0].throttle, samples[0].brake, samples[-1].brake) == (0.5, 0.25, None)
    assert [sample.forward_speed_mps for sample in samples] == pytest.approx([-5] * 100)
    assert counts.junk == 0


@pytest.mark.parametrize(
    ("up", "roll", "pitch"),
    [((-sin(0.1), 0, cos(0.1)), -0.1, 0), ((0, sin(0.1), cos(0.1)), 0, 0.1)],
)
def test_beamng_tilt_comes_from_the_up_vector(up, roll, pitch):
    """The car drives along +y, so a roof leaning to -x leans left, and to +y leans forward."""
    packet = laid_out(88, (0, "4s", b"BNG1"), (16, "3f", 0, 10, 0), (40, "3f", *up))
    [sample], _ = decode("beamng", [(0, packet)])
    assert (sample.roll_rad, sample.pitch_rad) == pytest.approx((roll, pitch), abs=1e-6)


@pytest.mark.parametrize("size", [232, 311, 324, 331])
def test_forza_reads_all_four_sizes_across_the_wrap_of_its_clock(size):
    cars = [circling(i / 60) for i in range(60)]
    arrivals = [(c.time_s, captures.forza(c, size, start_ms=2**32 - 500)) for c in cars]
    samples, _ = decode("forza", arrivals)
    assert not interruptions(samples)
    assert samples[-1].time_s == pytest.approx(59 / 60, abs=0.016)
    assert samples[-1].acceleration_mps2 == pytest.approx((0, CORNERING_MPS2, 0))
    assert samples[-1].brake == (None if size == 232 else 0.2)


def test_forza_above_64_frames_a_second_counts_no_duplicates():
    samples, counts = decode("forza", circle("forza", 288, 144))
    assert (len(samples), counts.duplicate, interruptions(samples)) == (128, 0, [])


def test_forza_menus_and_rewinds_are_interruptions():
    menu = [(2, captures.forza(circling(2), race_on=0))]
    rewound = [(2.02, captures.forza(circling(1.5), start_ms=1520))]
    samples, _ = decode("forza", circle("forza") + menu + rewound)
    assert interruptions(samples) == [Interruption.MENU, Interruption.FLASHBACK]


@pytest.mark.parametrize("announced", [True, False])
def test_an_f1_flashback_is_no_restart(announced):
    event = [(4, laid_out(45, captures.f1_header(3, 4), (29, "4s", b"FLBK")))] * announced
    rewound = [(4 + i / 50, captures.f1(circling(2 + i / 50))) for i in range(20)]
    samples, _ = decode("f1", circle("f1", 200) + event + rewound)
    assert interruptions(samples) == [Interruption.FLASHBACK]


def test_f1_follows_pauses_spectating_and_new_sessions():
    def session(paused, spectating):
        return laid_out(753, captures.f1_header(1, 0), (43, "2B", paused, spectating))

    first, second, third, fourth, late = (captures.f1(circling(i / 50)) for i in range(5))
    packets = [first, session(1, 0), second, session(0, 1), third, session(0, 0), fourth]
    packets += [captures.f1(circling(0), session=8), late]
    samples, counts = decode("f1", [(i / 100, packet) for i, packet in enumerate(packets)])
    assert [s.interruption for s in samples] == [None, "pause", "replay", None, "restart"]
    assert counts.late == 1


@pytest.mark.parametrize("last_lap_ms", [90_000, 0])
def test_assetto_corsa_laps_join_into_one_clock(last_lap_ms):
    def packet(i):
        return captures.ac(circling(i / 50), (89_010 + 20 * i) % 90_000, last_lap_ms * (i >= 50))

    order = [*range(49), 50, 49, *range(51, 100)]
    samples, counts = decode("ac", [(n / 50, packet(i)) for n, i in enumerate(order)])
    assert (len(samples), counts.late, interruptions(samples)) == (99, 1, [])
    assert samples[-1].time_s == pytest.approx(1.98, abs=0.015)


def test_assetto_corsa_drives_before_its_lap_clock_starts():
    samples, _ = decode("ac", [(i / 50, captures.ac(circling(i / 50), 0)) for i in range(50)])
    assert not interruptions(samples)
    assert samples[-1].time_s == pytest.approx(0.98)


def test_project_cars_2_stops_on_frozen_physics_without_waiting_for_its_state():
    held = [replace(circling(2), time_s=2 + i / 50) for i in range(20)]
    samples, _ = decode("pcars", circle("pcars") + [(c.time_s, captures.pcars(c)) for c in held])
    assert interruptions(samples) == [Interruption.FROZEN]


@pytest.mark.parametrize(("state", "expected"), [(1, "menu"), (2, None), (3, None), (6, "replay")])
def test_project_cars_2_believes_its_state_except_for_a_stale_pause(state, expected):
    decoder = make_decoder("pcars")
    assert decoder.feed(laid_out(24, (8, "3B", 1, 1, 4), (14, "B", 0x20 | state)), 0) == []
    [sample] = decoder.feed(captures.pcars(circling(0)), 0)
    assert sample.interruption == expected


def test_project_cars_survives_a_change_of_protocol_that_seems_to_repeat_a_number():
    decoder = make_decoder("pcars")
    assert decoder.feed(captures.pcars(circling(64 / 50)), 0)
    assert decoder.feed(laid_out(1367, (3, "B", 2), (5, "b", 0)), 0.02) == []


@pytest.mark.parametrize("state", [1, 4, 6, 7])
@pytest.mark.parametrize("stands_first", [True, False])
def test_project_cars_2_leaves_a_menu_when_the_car_moves_off_but_never_a_replay(
    state, stands_first
):
    announcement = laid_out(24, (8, "3B", 1, 1, 4), (14, "B", state))
    cars = captures.along([0.0] * 20 * stands_first + [1 + n / 10 for n in range(50)], 50)
    samples, _ = decode(
        "pcars", [(0, announcement), *((c.time_s, captures.pcars(c)) for c in cars)]
    )
    assert (samples[-48].interruption is None) == (stands_first and state < 6)


@pytest.mark.parametrize("roll", [0.54, -0.54, 2.3, -2.9])
def test_beamng_reads_a_level_turn_alike_at_any_roll(roll):
    arrivals = []
    for car in (circling(n / 100) for n in range(50)):
        up = (sin(roll) * sin(car.yaw), -sin(roll) * cos(car.yaw), cos(roll))
        fields = (28, "f", -CORNERING_MPS2 * cos(roll)), (40, "3f", *up)
        arrivals.append((car.time_s, laid_out(0, *fields, over=captures.beamng(car))))
    samples, _ = decode("beamng", arrivals)
    assert samples[-1].roll_rad == pytest.approx(roll, abs=1e-4)
    assert findings(samples).cornering_g == pytest.approx(CORNERING_MPS2 / captures.G, rel=0.01)


@pytest.mark.parametrize(
    ("year", "header", "motion_bytes", "at", "g", "telemetry", "pedals"),
    [
        (2018, "HxB8xf4xB", 1341, 21 + 660, ("2f", 2, -1), (1085, 21 + 583), ("2xBxB", 25, 75)),
        (
            2019,
            "H3xB8xf4xB",
            1343,
            23 + 660,
            ("2f", 2, -1),
            (1347, 23 + 726),
            ("2xf4xf", 0.25, 0.75),
        ),
        (
            2026,
            "H4xB8xf8xB",
            1325,
            29 + 594,
            ("2h", 2000, -1000),
            (1448, 29 + 649),
            ("2xf4xf", 0.25, 0.75),
        ),
    ],
)
def test_f1s_oldest_and_newest_formats(year, header, motion_bytes, at, g, telemetry, pedals):
    directions = (at + 24, "6h", 0, 0, 32767, -32767, 0, 0)
    packets = [
        laid_out(telemetry[0], (0, header, year, 6, 1.0, 11), (telemetry[1], *pedals)),
        laid_out(motion_bytes, (0, header, year, 0, 1.0, 11), directions, (at + 36, *g)),
    ]
    [sample], _ = decode("f1", [(0, packet) for packet in packets])
    assert sample.acceleration_mps2 == pytest.approx((-captures.G, 2 * captures.G, 0))
    assert (sample.throttle, sample.brake) == (0.25, 0.75)


def test_wrc_is_timed_by_its_travel_when_its_clock_has_grown_coarse():
    cars = [circling(n / 120) for n in range(100)]
    packets = [laid_out(0, (8, "f", 30_000 + c.time_s), over=captures.wrc(c)) for c in cars]
    samples, _ = decode("wrc", [(car.time_s, p) for car, p in zip(cars, packets, strict=True)])
    assert [a[1] for _, a in accelerations(samples)] == pytest.approx([CORNERING_MPS2] * 99, 0.01)


def test_wrc_is_told_from_f1_when_its_counter_passes_a_format_year():
    packet = laid_out(0, (0, "Q", 2024), over=captures.wrc(circling(1)))
    assert make_decoder("wrc").recognises(packet)
    assert not make_decoder("f1").recognises(packet) and not make_decoder("f1").is_companion(packet)
    assert not make_decoder("wrc").recognises(laid_out(237, captures.f1_header(13, 1)))


def test_wrc_pauses_when_only_its_clock_moves():
    cars = [*(circling(n / 50) for n in range(20)), *[circling(0.38)] * 20]
    cars += [circling(0.4 + n / 50) for n in range(20)]
    samples = captures.decode_cars("wrc", [replace(c, time_s=n / 50) for n, c in enumerate(cars)])
    assert interruptions(samples) == [Interruption.PAUSE]
    assert [a[1] for _, a in accelerations(samples)] == pytest.approx([CORNERING_MPS2] * 37, 0.01)


@pytest.mark.parametrize("rate_hz", [144, 720])
def test_richard_burns_rallys_step_is_measured_from_packets_that_leave_once_a_frame(rate_hz):
    arrivals = [
        (n * 60 // rate_hz / 60, laid_out(0, (0, "I", n), over=captures.rbr(circling(n / rate_hz))))
        for n in range(3 * rate_hz)
    ]
    samples, _ = decode("rbr", arrivals)
    assert not interruptions(samples) and not findings(samples).crashes
    assert [s.step_s for s in samples[-rate_hz:]] == pytest.approx([1 / rate_hz] * rate_hz, 0.05)


WHEELS = (0.01, 0.02, 0.03, 0.04)


@pytest.mark.parametrize(
    ("game", "fields"),
    [
        (
            "wrc",
            [
                (37, "3B", 3, 0, 10),
                (121, "4f", 0.03, 0.04, 0.01, 0.02),
                (193, "3f", 5000, 0.25, 0.75),
            ],
        ),
        (
            "rbr",
            [
                (28, "2f", 0.25, 0.75),
                (44, "i", 4),
                (136, "f", 5000),
                *((152 + 128 * n, "f", -w) for n, w in enumerate(WHEELS)),
            ],
        ),
        ("acc", [(4, "2f", 0.25, 0.75), (16, "2i", 4, 5000), (184, "4f", *WHEELS)]),
        (
            "rf2",
            [
                (352, "id", 3, 5000),
                (388, "2d", 0.25, 0.75),
                *((848 + 260 * n, "d", w) for n, w in enumerate(WHEELS)),
            ],
        ),
        (
            "raceroom",
            [(392, "4d", *WHEELS), (1396, "f", 523.6), (1408, "i", 3), (1500, "f4xf", 0.25, 0.75)],
        ),
    ],
)
def test_pedals_gear_revs_and_wheels_are_where_the_layout_says(game, fields):
    [sample], _ = decode(
        game, [(0, laid_out(0, *fields, over=captures.PACKETS[game](circling(1))))]
    )
    read = (sample.throttle, sample.brake, sample.gear, sample.rpm, *sample.suspension_m)
    assert read == pytest.approx((0.25, 0.75, 3, 5000, *WHEELS), rel=1e-4)


@pytest.mark.parametrize(
    ("game", "at", "stride", "code"), [("rf2", 1024, 260, "B"), ("raceroom", 1952, 4, "i")]
)
def test_kerbs_and_gravel_are_where_the_layout_says(game, at, stride, code):
    fields = [(at + stride * n, code, surface) for n, surface in enumerate((1, 5, 4, 1))]
    [sample], _ = decode(
        game, [(0, laid_out(0, *fields, over=captures.PACKETS[game](circling(1))))]
    )
    assert sample.surface == ("road", "kerb", "loose", "road")
