"""The cue's fit to the car, on generated cars whose grip is known."""

from dataclasses import replace
from itertools import pairwise
from math import atan, cos, hypot, inf, nan, sin, tau

import pytest
from pytest import approx

from seatloop.board.thinning import Thinner
from seatloop.effects.reader import RigReader
from seatloop.inputs import open_recording
from seatloop.profile import load_profile
from seatloop.samples import Interruption, TelemetrySample
from seatloop_sim import MANOEUVRES
from support.recordings import recording

G = 9.80665
PROFILE = load_profile("pico", "seat-mover", overrides=["cueing.fit_to_car=true"])


def lapping(grip_g, seconds, **fields):
    """Stretches of (seconds, forward g, left g, fields), at the limit for 60 % of the time."""
    lap = [(3, 0.3, 0), (1.5, -grip_g, 0), (2.5, 0, grip_g), (1, 0.3, 0), (2, 0, -grip_g)]
    return [(*stretch, fields) for stretch in lap] * round(seconds / 10)


def pause(interruption):
    return [(1, 0, 0, {"interruption": interruption})]


def samples_of(stretches, rate_hz=20):
    count = 0
    for seconds, forward_g, left_g, fields in stretches:
        for _ in range(round(seconds * rate_hz)):
            count += 1
            motion = {"acceleration_mps2": (forward_g * G, left_g * G, 0), "forward_speed_mps": 30}
            yield TelemetrySample(time_s=count / rate_hz, **motion | fields)


def read(samples):
    reader = RigReader(PROFILE)
    return [reader.read(sample).cue_scale for sample in samples], reader.fit


def driven(stretches):
    return read(samples_of(stretches))


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(
    ("grip_g", "scale"),
    [(0.4, 1.5), (0.6, 1.5), (0.75, 1.2), (0.9, 1), (1.3, 1), (1.8, 1), (3.6, 0.5), (9, 0.2)],
)
def test_the_scale_brings_the_grip_into_the_ordinary_range(grip_g, scale):
    scales, fit = driven(lapping(grip_g, 300))
    assert (fit.grip_g, scales[-1]) == approx((grip_g, scale), rel=0.002)
    assert (min(scales), max(scales)) == approx(sorted((1, scale)), rel=0.002)


@pytest.mark.parametrize("rate_hz", [9, 60, 360])
def test_a_formula_car_is_fitted_in_15_s_from_its_velocity_at_any_rate(rate_hz):
    speed_mps, turn_radps = 60, 4 * G / 60
    yaws = [turn_radps * step / rate_hz for step in range(15 * rate_hz)]
    scales, fit = read(
        TelemetrySample(
            time_s=yaw / turn_radps,
            velocity_mps=(speed_mps * cos(yaw), speed_mps * sin(yaw), 0),
            yaw_rad=yaw,
        )
        for yaw in yaws
    )
    assert (fit.grip_g, scales[-1]) == approx((4, 1.8 / 4), rel=0.01)


def test_a_profile_that_does_not_ask_for_it_keeps_its_motion():
    reader = RigReader(
        PROFILE.model_copy(
            update={"cueing": PROFILE.cueing.model_copy(update={"fit_to_car": False})}
        )
    )
    assert {reader.read(sample).cue_scale for sample in samples_of(lapping(4, 20))} == {1}


def test_a_change_of_car_is_followed_slowly_and_each_keeps_its_own_grip():
    road, formula = {"car": "road", "remembered_grip_g": 0.6}, {"car": "formula"}
    stretches = lapping(0.6, 10, **road) + lapping(4.5, 20, **formula) + lapping(0.6, 80, **road)
    scales, fit = driven(stretches)
    assert (scales[0], min(scales), scales[-1]) == approx((1.5, 0.4, 1.5), rel=0.002)
    changes_per_s = [20 * (after / before - 1) for before, after in pairwise(scales)]
    assert (min(changes_per_s), max(changes_per_s)) == approx((-0.1, 0.02), rel=0.01)
    assert fit.grips_g == approx({"road": 0.6, "formula": 4.5}, rel=0.002)
    assert str(fit.summary()) == (
        "The car's grip is 0.6 g, and the cue was scaled by 1.50 at first and 1.50 at the end "
        "(from 0.40 to 1.50)."
    )


UPSETS = {
    "a wall": [(0.15, -40, 0, {})],
    "a tyre barrier": [(0.45, -5, 2, {})],
    "a long scrape that does damage": [(0.1, -3, 3, {"new_damage": 500}), (0.4, -3, 3, {})] * 6,
    "a tumble": [(0.2, -4, 0, {}), (0.2, 0, 5, {}), (0.2, 0, -5, {})] * 5,
    "kerbs": [(0.05, 0, 5.2, {}), (0.05, 0, -2.8, {})] * 30,
    "a launch": [(4, 4, 0, {})],
    "a replay": [(5, 0, 5, {"interruption": Interruption.REPLAY})],
    "hits on both sides of a pause": [(0.4, 0, 5, {}), *pause(Interruption.PAUSE), (0.4, 0, 5, {})],
    "a stuck value at rest": [(5, 0, 5, {"forward_speed_mps": 0})],
    "nonsense": [(2, nan, 0, {}), (2, 0, inf, {}), (2, 0, 1e20, {})],
    "a banking that bears it all": [
        (
            5,
            0,
            0,
            {
                "roll_rad": -atan(3),
                "acceleration_mps2": (0, 3 * G / hypot(1, 3), 9 * G / hypot(1, 3)),
            },
        )
    ],
}


@pytest.mark.parametrize("upset", UPSETS)
def test_only_sustained_braking_and_cornering_count(upset):
    scales, fit = driven([*lapping(1.2, 20), (1, 0, 0, {}), *UPSETS[upset], *lapping(1.2, 10)])
    assert (set(scales), fit.grip_g) == ({1}, approx(1.2, abs=0.01))


def test_vibration_neither_adds_to_the_grip_nor_hides_it():
    def shaken(sample):
        x, y, _ = sample.acceleration_mps2
        return replace(sample, acceleration_mps2=(x, y + G * sin(tau * 47 * sample.time_s), 0))

    assert read(map(shaken, samples_of(lapping(3, 20), 200)))[1].grip_g == approx(3, abs=0.07)


@pytest.mark.parametrize(
    "slow",
    [
        lapping(0.6, 600),
        [*pause(Interruption.MENU), *lapping(0.6, 90)],
        [*pause(Interruption.RESTART), *lapping(0.2, 600)],
        [*pause(Interruption.MENU), (600, 0, 0, {"forward_speed_mps": 0})],
    ],
    ids=["a safety car", "an out-lap", "a queue", "the pits"],
)
def test_slow_driving_does_not_wind_the_scale_up(slow):
    assert driven(lapping(3.6, 20) + slow)[0][-1] == approx(0.5, rel=0.002)


def test_an_unknown_cars_out_lap_leaves_the_scale_alone_and_is_not_remembered():
    scales, fit = driven(lapping(0.5, 40))
    assert (set(scales), fit.grips_g) == ({1}, {})


def test_a_known_car_loses_at_most_a_quarter_of_its_grip_however_long_it_dawdles():
    stint = [*lapping(0.5, 200, car="7", remembered_grip_g=4), *pause(Interruption.MENU)]
    assert driven(stint * 3)[1].grip_g == approx(3)


def test_a_game_that_names_no_car_can_still_go_from_a_formula_car_to_a_road_car():
    scales, _ = driven([*lapping(3.6, 20), *pause(Interruption.MENU), *lapping(0.75, 520)])
    assert (min(scales), scales[-1]) == approx((0.5, 1.2), rel=0.002)


@pytest.mark.parametrize("remembered_g", [nan, inf, 0, -2, 500])
def test_an_impossible_memory_is_ignored(remembered_g):
    assert set(driven(lapping(1.2, 10, remembered_grip_g=remembered_g))[0]) == {1}


def test_thinned_readings_keep_the_scale():
    samples = samples_of(lapping(3, 10, remembered_grip_g=3.6), 360)
    sent = filter(None, map(Thinner(100).take, map(RigReader(PROFILE).read, samples)))
    assert {reading.cue_scale for reading in sent} == {0.5}


@pytest.mark.slow
@pytest.mark.parametrize("name", MANOEUVRES)
def test_the_built_in_car_is_ordinary(name):
    assert set(read(MANOEUVRES[name]())[0]) == {1}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["dirt2-hits.pcap", "ac-monza.pcap", "racechrono-lap.csv"])
def test_real_rally_and_circuit_cars_are_ordinary(name):
    scales, _ = read(open_recording(recording(f"games/{name}")).samples())
    assert (min(scales), max(scales)) == approx((1, 1), abs=0.05)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "peak_g"), [("lap-c", 3.76), ("fast-tilde", 8.13)])
def test_real_cars_with_downforce_are_scaled_down(name, peak_g):
    """`peak_g` is the hardest quarter-second of cornering, measured without seatloop."""
    scales, fit = read(open_recording(recording(f"more-games/gt7-{name}.pcap")).samples())
    assert peak_g / 2 < fit.grip_g < peak_g
    assert scales[-1] == approx(1.8 / fit.grip_g, rel=0.01)
