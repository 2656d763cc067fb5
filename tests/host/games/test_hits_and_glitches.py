"""A hit counts once, a glitch not at all, and a game's own damage wherever it rises."""

from dataclasses import replace
from itertools import accumulate

import pytest
from pytest import approx

from seatloop.games.catalogue import live_games, make_decoder
from seatloop.games.cleaning.glitches import GlitchFilter
from seatloop.samples import TelemetrySample
from support import captures
from support.captures import PACKETS, G, along, decode, decode_cars, rate_of
from support.findings import findings
from support.hits import struck
from support.layouts import laid_out

WITH_VELOCITY = sorted(set(live_games()) - {"ac", "racer"})
FINDING_HITS = sorted({*WITH_VELOCITY, "ac"})
HIT = [25.0] * 60 + [21, 13.5] + [10.0] * 90
STEADY = [30.0] * 120


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("game", FINDING_HITS)
@pytest.mark.parametrize(("lag_s", "late"), [(0, 0), (0, 1), (0.06, 0), (0.12, 1)])
def test_a_hit_is_counted_once_however_its_acceleration_lags(game, lag_s, late):
    rate_hz = rate_of(game)
    true = [0.0] * late + [car.forward_mps2 for car in along(HIT, rate_hz)]
    weight = 1 / (1 + lag_s * rate_hz)
    reported = list(accumulate(true, lambda slow, now: slow + weight * (now - slow)))
    found = findings(decode_cars(game, along(HIT, rate_hz, reported)), game)
    assert found.delta_vs_mps == [approx(15, rel=0.05)]
    assert found.braking_g < 0.02


@pytest.mark.parametrize("game", live_games())
def test_a_hit_in_a_single_packet_is_no_glitch(game):
    cars = along([25.0] * 60 + [20.0] * 30, rate_of(game))
    assert findings(decode_cars(game, cars), game).delta_vs_mps == [approx(5, rel=0.25)]


@pytest.mark.parametrize("game", WITH_VELOCITY)
@pytest.mark.parametrize("wrong", [{"vx": 24}, {"vx": 31}, {"vy": 4}])
def test_one_wrong_velocity_is_no_crash_and_no_peak(game, wrong):
    cars = along(STEADY, rate_of(game))
    cars[60] = replace(cars[60], **wrong)
    found = findings(decode_cars(game, cars), game)
    assert (found.crashes, found.braking_g, found.cornering_g) == ([], *[approx(0, abs=0.1)] * 2)


@pytest.mark.parametrize("game", [*WITH_VELOCITY, "ac", "forza sled"])
@pytest.mark.parametrize("wrong", [{"forward_mps2": -300}, {"left_mps2": 40}])
def test_one_wrong_acceleration_is_no_crash_and_no_peak(game, wrong):
    game, options = ("forza", {"size": 232}) if game == "forza sled" else (game, {})
    cars = along([30 + n / 1000 for n in range(120)], rate_of(game))
    cars[60] = replace(cars[60], **wrong)
    found = findings(decode_cars(game, cars, **options), game)
    assert (found.crashes, found.braking_g, found.cornering_g) == ([], *[approx(0, abs=0.1)] * 2)


def test_a_side_hit_that_bends_the_path_is_no_glitch_in_assetto_corsa():
    cars = along(STEADY, 50)
    cars[60:] = [replace(car, y=n * 4 / 50, vy=4) for n, car in enumerate(cars[60:])]
    cars[60] = replace(cars[60], left_mps2=4 * 50)
    assert findings(decode_cars("ac", cars)).delta_vs_mps == [approx(4, rel=0.01)]


def test_only_a_sample_that_jumps_is_held_and_only_until_the_next():
    decoder = make_decoder("dirt")
    cars = along([25.0] * 5 + [20.0] * 5, 60)
    counts = [len(decoder.feed(captures.dirt(car), car.time_s)) for car in cars]
    assert counts == [1, 1, 1, 1, 1, 0, 2, 1, 1, 1]


@pytest.mark.parametrize("game", ["dirt", "forza", "gt7", "lfs", "rf2", "wrc"])
def test_physics_repeated_under_a_new_time_does_not_double_the_braking(game):
    rate_hz = rate_of(game)
    cars = along([40 - G * n / rate_hz for n in range(100)], rate_hz)
    cars = [replace(cars[n - (n % 3 == 2)], time_s=car.time_s) for n, car in enumerate(cars)]
    samples = [replace(sample, brake=1) for sample in decode_cars(game, cars)]
    assert findings(samples, game).braking_g == approx(1, abs=0.05)


F1_DAMAGE = laid_out(953, captures.f1_header(10, 0))


def damaged(game, cars, harms):
    """Each harm is a share of one part."""
    arrivals = []
    for car, harm in zip(cars, harms, strict=True):
        if game == "f1":
            wing = (29 + 19 * 42 + 24, "B", round(100 * harm))
            packets = [laid_out(0, wing, over=F1_DAMAGE), captures.f1(car)]
        elif game == "pcars":
            packets = [laid_out(0, (371, "B", round(255 * harm)), over=captures.pcars(car))]
        else:
            figure = {"acc": 50 * harm, "raceroom": harm}.get(game, round(2 * harm))
            packets = [PACKETS[game](car, damage=figure)]
        arrivals += [(car.time_s, packet) for packet in packets]
    return findings(decode(game, arrivals)[0], game)


with_damage = pytest.mark.parametrize("game", ["acc", "f1", "lmu", "pcars", "raceroom", "rf2"])


@with_damage
def test_a_touch_too_gentle_to_derive_is_a_crash_by_the_games_figure(game):
    [crash] = damaged(game, along(STEADY, 50), [0] * 60 + [0.5] * 60).crashes
    assert crash.start_s == approx(1.2, abs=0.03)


@with_damage
@pytest.mark.parametrize("harm", [0, 1])
def test_with_damage_off_or_the_part_already_gone_it_is_derived(game, harm):
    assert damaged(game, along(HIT, 50), [harm] * len(HIT)).delta_vs_mps == [approx(15, rel=0.05)]


@with_damage
def test_a_hit_and_its_figure_are_one_crash_and_a_repair_is_none(game):
    harms = [0] * 61 + [0.5] * 60 + [0] * (len(HIT) - 121)
    assert damaged(game, along(HIT, 50), harms).delta_vs_mps == [approx(15, rel=0.05)]


def test_f1s_late_figure_starts_no_second_crash_in_a_car_that_has_stopped():
    cars = along([15.0] * 50 + [7.0] + [0.0] * 69, 50)
    assert len(damaged("f1", cars, [0] * 75 + [0.9] * 45).crashes) == 1


@pytest.mark.parametrize("game", sorted(set(FINDING_HITS) - {"gt7"}))
@pytest.mark.parametrize("rate_hz", [10, 20, 50])
@pytest.mark.parametrize(("lasts_s", "phase"), [(0.009, 0.1), (0.009, 0.95), (0.06, 0.7)])
def test_a_hit_counts_once_wherever_it_falls_between_packets(game, rate_hz, lasts_s, phase):
    cars = struck(rate_hz, -6, lasts_s=lasts_s, phase=phase)[rate_hz : 3 * rate_hz]
    samples = decode_cars(game, cars, **({"rate_hz": rate_hz} if game == "pcars" else {}))
    assert findings(samples, game).delta_vs_mps == [approx(6, rel=0.2)]


def test_a_side_hit_between_packets_shows_in_assetto_corsas_path():
    cars = struck(60, 0, 5, lasts_s=0.009, phase=0.2)
    assert findings(decode_cars("ac", cars)).delta_vs_mps == [approx(5, rel=0.05)]


def test_selecting_reverse_on_the_move_is_no_hit_in_assetto_corsa():
    packets = [captures.ac(car) for car in along([8.0] * 40, 50)]
    packets[20:] = [laid_out(0, (76, "i", 0), over=packet) for packet in packets[20:]]
    assert not findings(decode("ac", [(n / 50, p) for n, p in enumerate(packets)])[0]).crashes


@pytest.mark.parametrize(("game", "options"), [("iracing", {}), ("forza", {"size": 232})])
@pytest.mark.parametrize(("speed_mps", "yaw", "crashes"), [(20, 0, 1), (0, 0, 0), (20, 1, 0)])
def test_with_no_position_a_car_put_at_rest_or_turned_is_reset(
    game, options, speed_mps, yaw, crashes
):
    cars = along([30 + n / 1000 for n in range(30)] + [speed_mps] * 3, 50, [0.0] * 33)
    cars[30:] = [replace(car, yaw=yaw, forward_mps2=car.time_s / 100) for car in cars[30:]]
    assert len(findings(decode_cars(game, cars, **options), game).crashes) == crashes


def test_racers_slow_updates_do_not_stretch_one_acceleration():
    cars = along([20.0] * 20, 10)
    cars[10] = replace(cars[10], forward_mps2=-30 * G)
    assert findings(decode_cars("racer", cars)).delta_vs_mps == [approx(30 * G * 0.02)]


def test_a_stab_of_the_brakes_in_slow_telemetry_is_no_hit_and_is_not_held():
    cars, glitches, passed = along([60.0] * 9 + [56.0] * 9, 10), GlitchFilter(), []
    for car in cars:
        brake = float(car.forward_mps2 < 0)
        passed += glitches.feed(
            TelemetrySample(time_s=car.time_s, velocity_mps=(car.vx, 0, 0), brake=brake)
        )
        assert car.time_s - passed[-1].time_s < 0.11
    assert not findings(passed).crashes


def test_packets_lost_in_a_corner_bend_no_hit_into_assetto_corsas_path():
    arrivals = [arrival for n, arrival in enumerate(captures.circle("ac")) if not 40 < n < 52]
    found = findings(decode("ac", arrivals)[0])
    assert (found.crashes, found.cornering_g) == ([], approx(captures.CORNERING_MPS2 / G))


@pytest.mark.parametrize("lost", range(2, 9))
def test_a_kerb_that_builds_up_in_lost_packets_is_no_hit(lost):
    """In Assetto Corsa, a kerb reads nearly 3 g sideways and hardly bends the path."""
    cars = along([14.0] * 90, 60)
    for n, share in enumerate([0.25, 0.5, 0.75, 1, 1, 1, 0.9, 0.75, 0.5, 0.25], 57):
        cars[n] = replace(cars[n], left_mps2=share * 2.7 * G)
    assert not findings(decode_cars("ac", cars)).crashes
    del cars[60 - lost : 60]
    assert not findings(decode_cars("ac", cars)).crashes
