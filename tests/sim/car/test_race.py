from dataclasses import replace
from math import atan2, dist, hypot, inf, isfinite, nan, remainder, tau
from random import Random

import pytest

from seatloop.errors import InputError
from seatloop.samples import Interruption
from seatloop_sim.car import Controls, Phase, Race

FLAT_OUT = Controls(throttle=1.0)
BOOST = Controls(throttle=1.0, nitro=True)


def hold(race, controls, duration_s, rate_hz=60):
    return [race.step(controls, 1 / rate_hz) for _ in range(round(duration_s * rate_hz))]


def speed_mps(sample):
    return hypot(*sample.velocity_mps[:2])


def boosting_race():
    race = Race()
    hold(race, FLAT_OUT, 3 + 1.5)
    hold(race, BOOST, 0.3)
    assert race.nitro.active
    return race


def steer_along(line, sample, wanted_mps):
    """A driver who sees only what a dashboard shows."""
    here = sample.position_m[:2]
    nearest = min(range(0, len(line), 2), key=lambda index: dist(line[index], here))
    x_m, y_m = line[(nearest + 6) % len(line)]
    bearing_rad = remainder(atan2(y_m - here[1], x_m - here[0]) - sample.yaw_rad, tau)
    steer = max(-1, min(1, 2 * bearing_rad))
    return Controls(steer=steer, throttle=float(speed_mps(sample) < wanted_mps))


def test_nothing_moves_or_boosts_until_go():
    race = Race()
    countdown = hold(race, BOOST, 3 - 1 / 60)
    assert race.phase is Phase.COUNTDOWN
    assert {sample.interruption for sample in countdown} == {Interruption.COUNTDOWN}
    assert speed_mps(race.sample) == speed_mps(race.rival_sample) == 0
    assert race.nitro.charge == 1
    hold(race, BOOST, 2 / 60)
    assert (race.phase, race.sample.interruption) == (Phase.RACING, None)
    assert speed_mps(race.sample) > 0


@pytest.mark.parametrize(("name", "value"), [("paused", True), ("focused", False)])
def test_a_pause_or_lost_focus_stops_the_world_and_drops_the_nitro_key(name, value):
    race = boosting_race()
    before, rival, meter, race_time_s = race.sample, race.rival_sample, race.nitro, race.race_time_s
    setattr(race, name, value)
    paused = hold(race, BOOST, 1.0)[-1]
    assert paused.interruption is Interruption.PAUSE
    assert paused.time_s == pytest.approx(before.time_s + 1)
    assert (paused.position_m, race.rival_sample.position_m) == (
        before.position_m,
        rival.position_m,
    )
    assert (race.nitro, race.race_time_s) == (replace(meter, active=False), race_time_s)

    setattr(race, name, not value)
    assert hold(race, BOOST, 0.2)[0].interruption is None
    assert not race.nitro.active
    hold(race, FLAT_OUT, 0.05)
    hold(race, BOOST, 0.05)
    assert race.nitro.active


@pytest.mark.parametrize(
    ("changes", "interval_s"),
    [
        *[({}, interval_s) for interval_s in (0, -1, 0.101, nan, inf)],
        *[({name: nan}, 0.01) for name in ("steer", "throttle", "brake", "handbrake")],
        ({"throttle": 1.01}, 0.01),
        ({"brake": -0.01}, 0.01),
    ],
)
def test_a_bad_frame_is_a_gap_that_moves_nothing(changes, interval_s):
    race = boosting_race()
    before, charge = race.sample, race.nitro.charge
    sample = race.step(replace(BOOST, **changes), interval_s)
    assert (sample.interruption, sample.position_m) == (Interruption.GAP, before.position_m)
    assert before.time_s <= sample.time_s < inf
    assert race.nitro.charge == charge
    assert race.step(BOOST, 0.1).interruption is None
    assert not race.nitro.active


def test_recovery_puts_a_crashed_car_back_on_the_road_with_its_damage():
    race = boosting_race()
    hold(race, replace(BOOST, steer=-1.0), 2.0)
    damage, meter = race.sample.damage, race.nitro
    assert damage > 0
    race.recover()
    held = hold(race, BOOST, 1.0)
    assert {sample.interruption for sample in held} == {Interruption.RECOVERY}
    assert (held[-1].position_m[1], held[-1].yaw_rad, speed_mps(held[-1])) == (0, 0, 0)
    assert (held[-1].damage, race.nitro.charge) == (damage, meter.charge)
    assert hold(race, BOOST, 2.0)[0].interruption is None
    assert speed_mps(race.sample) > 7
    assert not race.nitro.active


def test_a_restart_runs_the_same_race_again_on_a_clock_that_goes_on():
    race = Race(seed=5)
    swerve = replace(BOOST, steer=-0.3)
    first = hold(race, swerve, 8.0)
    assert first[-1].damage > 0
    race.restart()
    marker = race.step(Controls(), 1 / 60)
    assert (marker.interruption, marker.damage) == (Interruption.RESTART, 0)
    assert marker.time_s > first[-1].time_s
    assert (race.phase, race.nitro.charge) == (Phase.COUNTDOWN, 1)
    second = hold(race, swerve, 8.0)
    assert [replace(s, time_s=0) for s in second] == [replace(s, time_s=0) for s in first]


def test_the_run_is_the_same_at_30_60_and_120_hz_within_a_frame():
    ends = []
    for rate_hz in (30, 60, 120):
        race = Race()
        hold(race, FLAT_OUT, 4.0, rate_hz)
        hold(race, BOOST, 3.5, rate_hz)
        assert race.nitro.cooling
        ends.append((race.sample, race.nitro.charge))
    for sample, charge in ends[1:]:
        assert dist(sample.position_m, ends[0][0].position_m) < speed_mps(sample) / 120
        assert charge == pytest.approx(ends[0][1], abs=0.25 / 120)


def test_the_rival_never_has_nitro():
    race = Race()
    hold(race, Controls(nitro=True), 3.0)
    speeds_mps = []
    for _ in range(60):
        race.step(BOOST, 0.05)
        speeds_mps.append(speed_mps(race.rival_sample))
    assert speed_mps(race.sample) > 17
    assert 14 < max(speeds_mps) < 5.5 * 3


def test_a_rival_that_has_been_spun_round_rejoins():
    race = Race()
    hold(race, Controls(), 6.0, rate_hz=10)
    race._rival.place(60.0, 4.0, 3.0)
    race._rival.distance_m = 60.0
    hold(race, Controls(), 12.0, rate_hz=10)
    assert race.rival_sample.position_m[0] > 100


def test_following_the_rival_earns_a_draft_and_nitro_leaves_two_percent_of_it():
    race = Race()
    line = race.outline.centre
    hold(race, Controls(), 3.0)
    for _ in range(180):
        race.step(steer_along(line, race.sample, inf), 1 / 60)
    assert race.nitro.draft_share > 0.1
    race.step(BOOST, 1 / 60)
    assert race.nitro.draft_share == pytest.approx(0.02)


@pytest.mark.slow
def test_after_the_finish_the_car_pulls_up_and_nitro_is_dead():
    race = Race(laps=1)
    line = race.outline.centre
    while race.phase is not Phase.FINISHED:
        race.step(steer_along(line, race.sample, 13.0), 0.05)
        assert race.sample.time_s < 70
    race_time_s = race.race_time_s
    assert (race.lap, race.place, race.rival_sample.damage) == (1, 2, 0)
    assert race_time_s == pytest.approx(race.sample.time_s - 3, abs=0.05)
    hold(race, BOOST, 0.1)
    assert not race.nitro.active
    hold(race, BOOST, 4.0)
    assert speed_mps(race.sample) < 0.01
    assert race.race_time_s == race_time_s


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_mashing_the_keys_never_gets_a_car_through_a_wall(seed):
    race, random = Race(seed), Random(seed)
    line = race.outline.centre
    for _ in range(40):
        controls = Controls(
            steer=random.choice((-1, 0, 0, 1)),
            throttle=random.choice((-1, 1, 1, 1)),
            handbrake=float(random.random() < 0.1),
            nitro=random.random() < 0.5,
        )
        hold(race, controls, 0.8, rate_hz=10)
        for sample in (race.sample, race.rival_sample):
            assert all(map(isfinite, sample.rates_radps))
            assert min(dist(point, sample.position_m[:2]) for point in line) < 9
    assert race.sample.damage > 0


def test_a_race_needs_a_lap():
    with pytest.raises(InputError, match="1 or more"):
        Race(laps=0)
