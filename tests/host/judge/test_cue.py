"""The score, against cases worked by hand: 100 x 2ab / (a^2 + b^2), summed over time."""

from dataclasses import asdict
from math import cos, radians, sin, tau
from types import SimpleNamespace

import numpy as np
import pytest
from pytest import approx

from seatloop.judge.cue.judge import CueJudge
from seatloop.judge.cue.score import share_of
from seatloop.profile import load_profile
from seatloop.samples import Interruption
from seatloop.ticks.states import State
from support.checks import bends, checked
from support.twins import G, pushed

RATE_HZ, WAVE_HZ = 250, 0.5


def car_at(time_s):
    wave = sin(tau * WAVE_HZ * time_s) if time_s > 1 else 0
    return np.multiply([5, 8, 2, 0.1, 0.1, 0.5], wave)


def verdict_on(seat_at, *changes, car_at=car_at, rig="seat-mover"):
    """`seat_at` is what the IMU reads, less gravity, over the share."""
    profile = load_profile("pico", rig, overrides=changes)
    judge, share = CueJudge(profile, "imu"), share_of(profile.rig)
    reading = SimpleNamespace(interval_s=0, is_velocity=False)
    board = SimpleNamespace(
        car=SimpleNamespace(reading=reading, acceleration=SimpleNamespace()),
        supervisor=SimpleNamespace(state=State.RUNNING),
        detector=SimpleNamespace(in_impact=False),
        limiter=SimpleNamespace(positions=[0] * 6, is_at_speed_limit=0, is_at_travel_limit=0),
        pose=[0] * 6,
    )
    for time_s in np.arange(21 * RATE_HZ) / RATE_HZ:
        car = car_at(time_s)
        board.car.acceleration.felt_mps2, reading.rates_radps = car[:3], car[3:]
        judge.take(time_s, board, share * seat_at(time_s) + [0, 0, G, 0, 0, 0])
    judge.catch_up()
    return judge.verdict()


@pytest.mark.parametrize(
    ("size", "score"),
    [(0, 0), (1, 100), (-1, -100), (0.5, 80), (2, 80)],
    ids=["still", "perfect", "inverted", "halved", "doubled"],
)
def test_a_seat_that_copies_the_car_at_some_size(size, score):
    cue = verdict_on(lambda time_s: size * car_at(time_s))
    assert cue.score == approx(score, abs=0.1)
    assert [axis.score for axis in cue.axes.values()] == approx([score] * 6, abs=0.1)
    sway = cue.axes["sway"]
    assert (sway.false_pct > 50, sway.missing_pct > 50) == (size < 0, size == 0)


@pytest.mark.parametrize("delay_s", [0.05, 0.25])
def test_a_late_seat_scores_the_cosine_of_its_phase_and_shows_its_lag(delay_s):
    cue = verdict_on(lambda time_s: car_at(time_s - delay_s))
    assert cue.score == approx(100 * cos(tau * WAVE_HZ * delay_s), abs=0.7)
    link_ms = 1  # half a USB frame and half a tick
    assert cue.lag_ms == approx(1000 * delay_s + link_ms, abs=2)


def test_an_imu_with_an_offset_scores_the_same():
    assert verdict_on(lambda time_s: np.add(car_at(time_s), [9, -9, 5, 0, 0, 0])).score == 100


def test_a_car_that_never_moves_gives_no_score():
    cue = verdict_on(car_at, car_at=lambda _: np.zeros(6))
    assert (cue.score, cue.lag_ms) == (None, None)
    assert "never moved" in cue.message


def test_the_share_comes_from_the_travel_and_not_from_the_tuning():
    """Posts 900 mm apart with 50 mm each way can tilt by asin(50 / 450), which stands for 1.5 g."""
    posts = "rig.posts_mm=[[450, 300], [450, -300], [-450, 300], [-450, -300]]"
    for gain in (0.2, 3):
        changes = (posts, "rig.stroke_mm=100", f"cueing.gain={gain}")
        profile = load_profile("pico", "four-post", overrides=changes)
        assert share_of(profile.rig) == approx(50 / 450 / 1.5, rel=0.001)


def test_a_head_above_the_pivot_feels_a_quick_tilt_magnified():
    """A roll of sin(wt) gives g + h w^2 at a height h, where g alone is wanted."""
    radps, height_m = tau * WAVE_HZ, 0.8

    def swaying(time_s):
        return np.array([0, G * sin(radps * time_s) ** 3, 0, 0, 0, 0]) * radians(20)

    def rolling(time_s):
        rate = 3 * radps * sin(radps * time_s) ** 2 * cos(radps * time_s) * radians(20)
        return np.add(swaying(time_s), [0, 0, 0, rate, 0, 0])

    low = verdict_on(rolling, car_at=swaying)
    high = verdict_on(rolling, "rig.head_mm=[0, 0, 800]", car_at=swaying)
    # sin^3 is three quarters of sin(wt), less a quarter of sin(3wt).
    gains = 1 + height_m * np.array([radps, 3 * radps]) ** 2 / G
    powers = np.array([9, 1])
    assert low.axes["sway"].score == 100
    assert high.axes["sway"].score == approx(
        200 * powers @ gains / (powers @ (1 + gains**2)), abs=1
    )
    assert asdict(low.high_head) == {"height_mm": 800, "score": approx(high.score, abs=0.5)}
    assert high.high_head is None


def test_a_run_finds_a_slower_actuator_in_the_actuators_part_of_the_lag(tmp_path):
    parts = []
    for delay_s in (0, 0.06):
        (folder := tmp_path / str(delay_s)).mkdir()
        cue = checked(folder, bends(5), f"plant.delay_s={delay_s}", "cueing.gain=0.5")["cue"]
        assert cue["basis"] == "imu"
        assert sum(cue["lag_parts_ms"].values()) == approx(cue["lag_ms"], abs=0.2)
        parts.append(cue["lag_parts_ms"])
    assert parts[0]["game"] == 10  # half of the 20 ms for which a sample is held
    assert parts[1] == approx(parts[0] | {"actuator": parts[0]["actuator"] + 60}, abs=3)


def test_a_run_with_inverted_axes_scores_below_zero_and_says_so(tmp_path):
    inverted = [f"cueing.{axis}_tilt.invert=true" for axis in ("roll", "pitch")]
    summary = checked(tmp_path, bends(), *inverted)
    assert summary["cue"]["score"] < -50
    assert any("moves against the car" in warning for warning in summary["warnings"])


def test_without_an_imu_on_the_rig_the_score_says_that_it_saw_only_commands(tmp_path):
    cue = checked(tmp_path, bends(), "imu.off_rig=true")["cue"]
    assert (cue["basis"], cue["lag_parts_ms"]["actuator"]) == ("command", None)
    assert "leaves the actuators out" in cue["message"]


def test_pauses_and_the_second_after_a_hit_are_not_scored(tmp_path):
    samples = bends(6)
    samples[100] = pushed(2, -20)
    samples[200:250] = [pushed(n / 50, interruption=Interruption.PAUSE) for n in range(200, 250)]
    ramps_s, impact_s = 2 * 0.2, 0.15
    assert checked(tmp_path, samples)["cue"]["scored_s"] == approx(4 - ramps_s - impact_s, abs=0.15)
