"""The score, against cases worked by hand: 100 x 2ab / (a^2 + b^2), summed over time."""

from itertools import islice
from math import cos, radians, sin, tau

import numpy as np
import pytest
from pytest import approx

from seatloop.judge.cue.judge import CueJudge
from seatloop.judge.cue.rows import Rows
from seatloop.judge.cue.score import SHARE
from seatloop.profile import load_profile
from seatloop.rig.payload import payload_of
from seatloop.samples import Interruption
from support.checks import bends, checked
from support.laps import lap_of, manoeuvre, played
from support.twins import G, pushed

RATE_HZ, WAVE_HZ = 250, 0.5


def car_at(time_s):
    wave = sin(tau * WAVE_HZ * time_s) if time_s > 1 else 0
    return np.multiply([5, 8, 2, 0.1, 0.1, 0.5], wave)


def verdict_on(seat_at, head_mm=(0, 0, 0), car_at=car_at):
    """`seat_at` is what the IMU reads, less gravity, over the share."""
    judge = CueJudge(load_profile(overrides=[f"payload.head_mm={list(head_mm)}"]), "imu")
    times_s = np.arange(21 * RATE_HZ) / RATE_HZ
    car, seat = (np.array([at(time_s) for time_s in times_s]) for at in (car_at, seat_at))
    none = 0 * times_s
    judge.add(Rows(times_s, none + 1, none, car, none, 0 * car, 0 * car, SHARE * seat))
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


@pytest.mark.slow
def test_an_imu_with_an_offset_scores_the_same(tmp_path):
    def offset(plant):
        felt = plant.platform.step
        plant.platform.step = lambda at: tuple(np.add(felt(at), [0.4, -0.4, 0.3, 0, 0, 0]))

    plain, spoilt = (checked(tmp_path, bends(), spoil=spoil)["cue"] for spoil in (None, offset))
    assert spoilt["seat_score"] == approx(plain["seat_score"], abs=0.5)


def test_a_steady_push_shows_no_lag_and_leaves_it_to_the_axis_that_does():
    def pushing(time_s):
        return np.array([4 + 0.01 * time_s, 8 * sin(tau * WAVE_HZ * time_s), 0, 0, 0, 0])

    cue = verdict_on(lambda time_s: pushing(time_s - 0.05), car_at=pushing)
    assert [axis.lag_ms for axis in cue.axes.values()] == [None, approx(51, abs=1), *[None] * 4]
    assert cue.lag_ms == cue.axes["sway"].lag_ms


def test_axes_with_very_different_lags_are_each_named():
    cue = verdict_on(lambda time_s: np.append(car_at(time_s - 0.2)[0], car_at(time_s - 0.02)[1:]))
    assert "(201 in surge, 21 in sway)" in cue.message


@pytest.mark.slow
@pytest.mark.parametrize("seconds", [4, 8])
def test_the_fade_in_is_not_taken_for_a_lag(seconds):
    profile = load_profile("pico-step", "four-post-step")
    cue = played(profile, lap_of(islice(manoeuvre("slalom"), 100 * seconds)))
    assert cue.lag_ms is None if seconds == 4 else cue.lag_ms < 100


def test_a_car_that_never_moves_gives_no_score():
    cue = verdict_on(car_at, car_at=lambda _: np.zeros(6))
    assert (cue.score, cue.lag_ms) == (None, None)
    assert "never moved" in cue.message


@pytest.mark.slow
def test_no_travel_shrinks_the_target():
    """A rig that moves a fifth as far scores as one that is turned down to a fifth."""
    lap, small = lap_of(bends(8)), "cueing.gain=0.2"
    roomy, cramped, whole = (
        played(load_profile(overrides=changes), lap)
        for changes in ([small], [small, "rig.travel_deg=10"], [])
    )
    assert cramped.seat_score == approx(roomy.seat_score, abs=0.1)
    assert cramped.seat_score < whole.seat_score - 20


@pytest.mark.parametrize(
    ("rig", "old", "pivot", "head"),
    [
        ("seat-mover-wiper", [-50, 0, 700], (0, 0, 0), (-50, 0, 700)),
        ("seat-mover-wiper", [-50, 0, 0], (0, 0, 0), (-50, 0, 800)),
        ("seat-mover-wiper", [0, 0, 0], (0, 0, 0), (0, 0, 800)),
        ("four-post", [-100, 20], (-100, 20, 0), (-100, 20, 800)),
        ("four-post", [-100, 20, 650], (-100, 20, 0), (-100, 20, 650)),
        ("stewart-linear", [0, 0, 500], (0, 0, 500), (0, 0, 500)),
        ("stewart-linear", [0, 0, 0], (0, 0, 0), (0, 0, 800)),
    ],
)
def test_a_stored_rigs_head_still_places_its_pivot_and_its_head(rig, old, pivot, head):
    profile = load_profile("pico", rig, overrides=[f"rig.head_mm={old}"])
    assert (profile.rig.center_mm, payload_of(profile).head_mm) == (pivot, head)


def test_a_head_above_the_pivot_feels_a_quick_tilt_magnified():
    """A roll of sin(wt) gives g + h w^2 at a height h, where g alone is wanted."""
    radps, height_m = tau * WAVE_HZ, 0.8

    def swaying(time_s):
        return np.array([0, G * sin(radps * time_s) ** 3, 0, 0, 0, 0]) * radians(20)

    def rolling(time_s):
        rate = 3 * radps * sin(radps * time_s) ** 2 * cos(radps * time_s) * radians(20)
        return np.add(swaying(time_s), [0, 0, 0, rate, 0, 0])

    low = verdict_on(rolling, car_at=swaying)
    high = verdict_on(rolling, (0, 0, 800), car_at=swaying)
    # sin^3 is three quarters of sin(wt), less a quarter of sin(3wt).
    gains = 1 + height_m * np.array([radps, 3 * radps]) ** 2 / G
    powers = np.array([9, 1])
    assert low.axes["sway"].score == 100
    assert high.axes["sway"].score == approx(
        200 * powers @ gains / (powers @ (1 + gains**2)), abs=1
    )
    assert high.seat_score == low.seat_score == low.score > high.score + 20
    swings_g = SHARE * radians(20) * height_m * np.array([3 / 4, 9 / 4]) * radps**2 / G
    assert high.head_swing_g.rms == approx(np.linalg.norm(swings_g) / 2**0.5, rel=0.02)
    assert high.head_swing_g.p99 == approx(swings_g.sum(), rel=0.02)
    assert low.head_swing_g.p99 == 0


@pytest.mark.slow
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


@pytest.mark.slow
def test_a_run_with_inverted_axes_scores_below_zero_and_says_so(tmp_path):
    inverted = [f"cueing.{axis}_tilt.invert=true" for axis in ("roll", "pitch")]
    summary = checked(tmp_path, bends(), *inverted)
    assert summary["cue"]["seat_score"] < -50
    assert any("moves against the car" in warning for warning in summary["warnings"])


def test_without_an_imu_on_the_rig_the_score_says_that_it_saw_only_commands(tmp_path):
    cue = checked(tmp_path, bends(), "imu.off_rig=true")["cue"]
    assert (cue["basis"], cue["lag_parts_ms"]["actuator"]) == ("command", None)
    assert "leaves the actuators out" in cue["message"]


@pytest.mark.slow
def test_pauses_and_the_second_after_a_hit_are_not_scored(tmp_path):
    samples = bends(6)
    samples[100] = pushed(2, -20)
    samples[200:250] = [pushed(n / 50, interruption=Interruption.PAUSE) for n in range(200, 250)]
    ramps_s, impact_s = 3 * 0.2, 0.15
    assert checked(tmp_path, samples)["cue"]["scored_s"] == approx(4 - ramps_s - impact_s, abs=0.15)


def test_a_car_that_stands_and_shivers_gives_no_score():
    cue = verdict_on(car_at, car_at=lambda time_s: 0.005 - 0.001 * car_at(time_s))
    assert (cue.score, "never moved" in cue.message) == (None, True)
