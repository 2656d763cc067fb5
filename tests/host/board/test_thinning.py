"""Telemetry that is faster than the board. Expected values are integrals of the input."""

import random
from math import sin, tau

import pytest
from pytest import approx

from seatloop.board.thinning import Thinner
from seatloop.samples import Interruption, TelemetrySample
from seatloop.ticks.readings import Reader
from support.checks import bends, checked
from support.twins import G, moving, pushed


def thinned(samples, most_hz=500):
    return list(filter(None, map(Thinner(most_hz).take, map(Reader().read, samples))))


@pytest.mark.parametrize(("rate_hz", "engine_hz"), [(2000, 500), (1100, 499), (600, 100)])
def test_vibration_does_not_become_a_sway(rate_hz, engine_hz):
    times_s = [n / rate_hz for n in range(rate_hz)]
    readings = thinned(pushed(t, 0.1 + sin(tau * engine_hz * t + 1)) for t in times_s)[10:]
    assert {reading.interval_s for reading in readings} == {0.002}
    for start in range(0, 450, 50):  # the board holds each for one tick, whatever it spans
        held_g = [reading.vector[0] / G for reading in readings[start : start + 25]]
        assert sum(held_g) / 25 == approx(0.1, abs=0.06)


@pytest.mark.parametrize("hit", range(20, 26))
def test_a_hit_of_one_sample_keeps_its_change_of_velocity_and_its_damage(hit):
    samples = [pushed(n / 1300, -80 * (n == hit), damage=9 * (n >= hit)) for n in range(60)]
    readings = thinned(samples)
    lost_mps = sum(reading.vector[0] * reading.interval_s for reading in readings)
    assert lost_mps == approx(-80 * G / 1300, rel=0.002)
    assert sum(reading.new_damage for reading in readings) == 9
    assert next(r.time_s for r in readings if r.vector[0]) <= hit / 1300 + 0.002


def test_velocities_give_the_same_acceleration_when_thinned():
    first, *rest = thinned(moving(n / 333, 10 + 5 * n / 333) for n in range(100))
    readings = thinned((moving(n / 333, 10 + 5 * n / 333) for n in range(100)), 250)
    assert (len(rest), len(readings)) == (99, 75)
    for before, now in zip([first, *readings[1:]], readings[1:], strict=False):
        assert (now.vector[0] - before.vector[0]) / now.interval_s == approx(5, rel=0.002)


def test_a_jittery_game_just_under_the_limit_is_left_alone():
    jitter = random.Random(0)
    samples = [pushed(n / 120 + jitter.uniform(0, 0.002), n) for n in range(200)]
    assert thinned(samples, 125) == list(map(Reader().read, samples))


def test_news_of_a_pause_does_not_wait_for_a_clock_that_has_stopped():
    pause = TelemetrySample(time_s=0.0005, interruption=Interruption.PAUSE)
    readings = thinned([pushed(0), pushed(0.0005, 1), pause, pause, pushed(0.01)])
    assert [reading.interrupted for reading in readings] == [False, True, False]
    assert readings[-1].vector == (0, 0, 0)


@pytest.mark.slow
def test_a_fast_recording_plays_for_as_long_as_it_lasts(tmp_path):
    summary = checked(tmp_path, bends(2, rate_hz=600))
    assert (summary["verdict"], summary["lost_samples"]) == ("pass", 0)
    assert summary["input"]["end_s"] == approx(2, abs=0.03)
    assert summary["thinned_samples"] == approx(2 * (600 - 250), abs=2)
