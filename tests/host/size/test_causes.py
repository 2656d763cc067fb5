"""What `size` says of a load, and what it leaves unsaid."""

from math import sin

import pytest
from pytest import approx

from seatloop.profile import load_profile
from seatloop.report.size import next_step, size_headline
from seatloop.size.job import size_lap
from support.checks import bends
from support.laps import bumpy, lap_of, motor
from support.twins import G, pushed

ABRUPT = ("cueing.preset=direct", "payload.mass_kg=100")


@pytest.fixture
def size(tmp_path):
    def size(samples, *changes, rig="seat-mover", max_load=None):
        profile = load_profile("pico", rig, overrides=changes)
        return size_lap(profile, lap_of(samples), "a test", max_load, tmp_path)[0]

    return size


def gentle_with_a_hit():
    samples = [pushed(n / 50, 0, 0.05 * sin(n / 50)) for n in range(300)]
    samples[200:203] = [pushed(n / 50, -20) for n in range(200, 203)]
    return samples


def test_a_crash_that_alone_overloads_an_actuator_is_named_with_its_time(size):
    summary = size(gentle_with_a_hit(), *ABRUPT, max_load=60)
    assert (summary.verdict, summary.cause, summary.worst.cause) == ("too weak", "crash", "crash")
    assert 4 <= summary.worst.time_s < 5
    assert "crash" in summary.message
    assert "jolt" in next_step(summary) and "alance" not in next_step(summary)


def test_a_motor_that_only_a_crash_takes_to_its_limit_is_not_too_weak(size):
    changes = (*motor(80, 90, 60, 12), "cueing.swing_g=none")
    summary = size(gentle_with_a_hit(), *changes, rig="seat-mover-wiper")
    assert (summary.verdict, summary.worst.cause) == ("within limits", "crash")
    assert summary.peak_load > 90


def test_an_effect_that_overloads_an_actuator_is_blamed(size):
    summary = size(bumpy(5), *ABRUPT, "cueing.gain=0", "effects.road=1", max_load=10)
    assert (summary.verdict, summary.cause, summary.worst.cause) == ("too weak", "effect", "effect")
    assert "[effects]" in next_step(summary)


@pytest.mark.slow
@pytest.mark.parametrize("rig", ["seat-mover-wiper", "four-post", "four-post-step"])
def test_the_strongest_effects_are_within_what_a_motor_can_play(size, rig):
    summary = size(bumpy(5), "effects.road=4", "effects.band_hz=8", "cueing.gain=0", rig=rig)
    assert summary.verdict == "within limits"
    assert summary.needs[0].stroke > 0
    assert summary.cue.head_swing_g.p99 < 0.1


def test_only_a_static_load_gets_the_advice_to_balance_the_seat(size):
    # 100 kg at 200 mm is 19.6 N m on each crank.
    heavy = size(bends(4), "payload.mass_kg=100", "payload.center_mm=[-200, 0, 350]", max_load=15)
    assert heavy.tuning.static_load == approx(100 * G * 0.2 / 2 * 60 / 300, rel=0.001)
    assert (heavy.cause, "Balance" in next_step(heavy)) == ("static load", True)
    balanced = size(bends(4), *ABRUPT, max_load=15)
    assert (balanced.cause, "Balance" in next_step(balanced)) == ("cueing", False)


def test_an_overloaded_motor_lags_and_never_draws_more_than_its_stall_current(size):
    def with_motor(*figures):
        return size(bends(6), *motor(*figures), "cueing.swing_g=none", rig="seat-mover-wiper")

    weak, strong = with_motor(50, 9, 5, 1), with_motor(50, 140, 76, 16)
    assert weak.verdict == "too weak"
    assert max(need.peak_current_a for need in weak.needs) <= 5
    assert weak.cue.lag_ms > strong.cue.lag_ms + 20


def test_a_drive_is_judged_on_what_the_boards_acceleration_limit_lets_through(size):
    jerks = [pushed(n / 50, (-1) ** (n // 40), 0) for n in range(300)]
    summary = size(jerks, "cueing.swing_g=none", "cueing.tilt_rate_dps=25", rig="four-post-step")
    assert 6000 < max(need.peak_acceleration for need in summary.needs) <= 8000
    assert summary.verdict != "too weak"


def test_friction_and_a_load_that_were_measured_slow_the_model(size):
    def lag_ms(*changes):
        return size(bends(6), *changes, rig="seat-mover-wiper").cue.lag_ms

    assert lag_ms("plant.friction_duty=0.3", "plant.load_duty=0.2") > lag_ms() + 10


@pytest.mark.parametrize(
    ("changes", "max_load", "verdict", "words", "tone"),
    [
        ((), None, "strength not judged", "strength and heat not judged", "warn"),
        ((), 100, "heat not judged", "heat not judged", "warn"),
        (motor(70, 50, 30), None, "heat not judged", "heat not judged", "warn"),
        (motor(70, 50, 30, 8), None, "within limits", "within limits", "good"),
        (("rig.speed_limit_dps=20",), 100, "limited", "limited, heat not judged", "warn"),
    ],
)
def test_a_verdict_says_what_it_left_out(size, changes, max_load, verdict, words, tone):
    summary = size(bends(3), *changes, "cueing.gain=0.5", max_load=max_load)
    assert (summary.verdict, size_headline(summary)) == (verdict, (words, tone))
