"""What only the desktop has. tests/rules holds it to the rules that it shares with the firmware."""

import pickle
import re
from dataclasses import replace
from math import cos, sin
from pathlib import Path

import pytest
from pytest import approx

from seatloop.reference import CrashEventKind, CrashSettings, CrashTracker, GForceEstimator
from seatloop.samples import TelemetrySample
from seatloop_sim import MANOEUVRES
from support.twins import moving, pushed


def tracked(samples, settings=None, **options):
    tracker, events = CrashTracker(), []
    tracker.subscribe(events.append)
    tracker.add("mine", settings, **options)
    for sample in samples:
        tracker.update("mine", sample)
    return tracker, events


def hit(push_rad=3.14159, **others):
    """20 m/s, then three samples that each add 2 m/s in one direction."""
    x_m = 0.0
    for n in range(20):
        change = 2 * min(3, max(0, n - 4))
        velocity = (20 + change * cos(push_rad), change * sin(push_rad), 0.0)
        x_m += velocity[0] / 100
        touching = ("rival",) if 5 <= n <= 7 else ()
        yield TelemetrySample(
            time_s=n / 100,
            velocity_mps=velocity,
            position_m=(x_m, 2, 0),
            touching=touching,
            **others,
        )


def test_an_impacts_record():
    _, events = tracked(hit(), CrashSettings(floor_g=9))
    impact, crash = events[-1].impact, events[-1].crash
    assert [sample.time_s for sample in impact.samples] == [0.05, 0.06, 0.07]
    assert impact.total_damage == approx(sum(sample.new_damage for sample in impact.samples))
    assert all(sample.above_threshold for sample in impact.samples)
    assert impact.position_m == approx(((1.18 + 1.34 + 1.48) / 3, 2, 0))
    assert (impact.speed_mps, impact.delta_v_mps) == approx((20, 6))
    assert (crash.vehicle, crash.touched, crash.speed_mps) == ("mine", {"rival"}, 20)
    assert (crash.position_m, crash.total_damage) == (impact.position_m, impact.total_damage)


@pytest.mark.parametrize(
    ("push_deg", "place"),
    [
        (180, "front"),
        (0, "rear"),
        (90, "right"),
        (-90, "left"),
        (-135, "front-left"),
        (45, "rear-right"),
    ],
)
def test_the_place_on_the_car_is_opposite_the_push(push_deg, place):
    assert tracked(hit(push_deg / 57.29578))[1][-1].impact.place == place


@pytest.mark.parametrize(("length_m", "confirmed"), [(4, True), (0, False)])
def test_a_hit_that_spins_the_car_shows_at_its_ends(length_m, confirmed):
    calm = [pushed(n / 100, damage=0, rates_radps=(0, 0, 0)) for n in range(3)]
    spun = pushed(0.03, damage=1000, rates_radps=(0, 0, 0.3))
    assert bool(tracked([*calm, spun], CrashSettings(length_m=length_m))[1]) == confirmed


def test_it_is_crashing_from_the_first_event_to_the_last():
    tracker, events = tracked([])
    for sample in [
        *hit(),
        *(replace(moving(n / 100, 14), position_m=(n, 0, 0)) for n in range(20, 300)),
    ]:
        tracker.update("mine", sample)
        is_open = bool(events) and events[-1].kind is not CrashEventKind.CRASH_ENDED
        assert tracker.is_crashing("mine") == is_open
    assert [str(event.kind) for event in events[:2]] == ["crash started", "impact started"]
    assert events[-1].kind is CrashEventKind.CRASH_ENDED


def test_vehicles_are_tracked_apart_each_with_its_settings_and_owner():
    tracker, events = tracked([], owner="player 1")
    tracker.add("tank", CrashSettings(floor_g=50))
    for sample in hit():
        tracker.update("mine", sample)
        tracker.update("tank", sample)
    assert (tracker.is_crashing("mine"), tracker.is_crashing("tank")) == (True, False)
    tracker.reset("mine")
    assert events[-1].kind is CrashEventKind.CRASH_ENDED
    assert (tracker.is_crashing("mine"), tracker.owner("mine")) == (False, "player 1")
    with pytest.raises(ValueError, match="already"):
        tracker.add("tank")
    tracker.remove("tank")
    assert tracker.vehicles == ["mine"]
    with pytest.raises(KeyError, match="add it first"):
        tracker.is_crashing("tank")


def test_a_listener_can_leave():
    tracker, events = CrashTracker(), []
    tracker.subscribe(events.append)()
    tracker.add("mine")
    assert any(tracker.update("mine", sample) for sample in hit())
    assert not events


def test_the_trace_shows_damage_against_the_threshold():
    trace = tracked(hit(), trace_length=17)[0].trace("mine")
    assert len(trace) == 17
    assert (trace[0].damage, trace[0].threshold) == (0, 5000)
    assert trace[2].damage > trace[2].threshold == 150


def test_a_two_car_contact_names_the_other_car():
    assert tracked(MANOEUVRES["two-car-contact"]())[1][-1].crash.touched == {"rival"}


@pytest.mark.slow
def test_the_estimators_state_does_not_grow():
    estimator, sizes = GForceEstimator(), []
    for n in range(20_000):
        estimator.update(moving(n / 100, 20, n / 250))
        if n in (2, 19_999):
            sizes.append(len(pickle.dumps(estimator)))
    assert sizes[1] <= sizes[0] + 16
    assert estimator.lateral_g == approx(-20 * 0.4 / 9.80665, abs=0.001)


def test_the_examples_in_the_docs_print_what_they_say(capsys):
    page = (Path(__file__).parents[2] / "docs" / "library.md").read_text(encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert examples
    for example in examples:
        exec(example, {})
        assert capsys.readouterr().out.splitlines() == re.findall(r"# prints: (.*)", example)
