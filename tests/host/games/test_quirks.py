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
