# ruff: noqa: F811 (a test takes the imported fixture by its name)
"""`seatloop design`: what it builds is consistent, and beats a tuning of a poor rig."""

from math import dist

import numpy as np
import pytest
from pytest import approx

from seatloop.design import job
from seatloop.design.dimensions import DesignSpace, built, dimensions_of
from seatloop.lap.tuning import Tuning
from seatloop.profile import load_profile
from seatloop.profile.loading import find_file, shipped_names
from seatloop.report.design import write_design_report
from seatloop.rig.loads import loads_of
from support.browser import browser, read_report  # noqa: F401
from support.checks import bends
from support.commands import seatloop, summary_in
from support.laps import lap_of, motor
from support.recordings import recording
from support.twins import G

WIPER = "seat-mover-wiper"


def own_sizes(profile):
    return {name: each.own for name, each in dimensions_of(profile, {}).items()}


@pytest.mark.parametrize("name", shipped_names("rig"))
def test_a_rig_built_to_its_own_dimensions_is_itself_and_any_other_keeps_its_legs(name):
    profile = load_profile(rig=name)
    own = profile.rig.legs
    same = built(profile, own_sizes(profile)).rig.legs
    assert [(*leg.joint_mm, *leg.base_mm) for leg in same] == [
        approx((*leg.joint_mm, *leg.base_mm), abs=0.1) for leg in own
    ]
    space = DesignSpace(profile, {})
    legs = space.profile_at(
        space.start + np.random.default_rng(0).uniform(-0.2, 0.2, len(space.start))
    ).rig.legs
    assert dist(legs[0].joint_mm, own[0].joint_mm) > 0
    assert [leg.neutral for leg in legs] == approx([leg.neutral for leg in own], abs=0.2)


def test_the_designed_seat_obeys_the_lever_rule():
    profile = load_profile("pico", WIPER)
    sizes = {"crank_mm": 40, "rods_x_mm": -250, "payload_x_mm": -30, "reduction": 2}
    seat = built(profile, own_sizes(profile) | sizes)
    assert (seat.rig.shaft_mm, seat.payload.head_mm) == ((-290, 200, 0), (-30, 0, 800))
    assert loads_of(seat).static == approx([100 * G * 0.03 / 2 * 40 / 250] * 2, rel=0.001)
    assert seat.rig.speed_limit == approx(50 * 6 / 2, rel=0.05)


def test_a_range_bounds_a_dimension_and_one_value_fixes_it():
    space = DesignSpace(
        load_profile("pico", WIPER), {"crank_mm": (30, 35), "rods_x_mm": (-280, -280)}
    )
    ends = [space.sizes_at(np.full(len(space.start), end)) for end in (-1, 2)]
    assert [(at["crank_mm"], at["rods_x_mm"], at["reduction"]) for at in ends] == [
        (30, -280, 1),
        (35, -280, 1),
    ]


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ("crank=30:40", "It has crank_mm,"),
        ("crank_mm=a", "not like"),
        ("crank_mm=nan:1", "not like"),
    ],
)
def test_a_bad_range_is_explained_and_leaves_nothing_behind(tmp_path, given, words):
    result = seatloop("design", "car:slalom", "--range", given, cwd=tmp_path)
    assert (result.returncode, words in result.stderr, [*tmp_path.iterdir()]) == (2, True, [])


@pytest.mark.long
def test_the_weakest_actuator_that_does_the_job_is_chosen_and_drawn(tmp_path, monkeypatch, browser):
    monkeypatch.setattr(job, "GENERATIONS", 45)
    monkeypatch.setattr(job, "_AS_GOOD", 12)  # so short a search leaves each a few points short
    motors = {"huge": (60, 200, 100, 25), "toy": (60, 1.5, 0.8, 0.2), "fair": (60, 90, 46, 12)}
    own = {"rig_file": find_file("rig", WIPER), "as_written": load_profile("pico", WIPER)}
    tunings = {
        name: Tuning(
            profile=load_profile("pico", WIPER, overrides=motor(*figures)),
            laps=[lap_of(bends(10.5))],
            **own,
        )
        for name, figures in motors.items()
    }
    summary = job.design(tunings, {}, tmp_path, lambda _: None)
    jobs = [(each.name, each.does_the_job) for each in summary.actuators]
    assert jobs == [("toy", False), ("fair", True), ("huge", True)]
    assert load_profile("pico", tmp_path / "rig.toml").motor.stall_torque_nm == 90

    write_design_report(tmp_path, summary, own["as_written"])
    text = read_report(browser, tmp_path, width=360).text
    assert "The weakest that does the job is fair" in text
    assert f"crank {summary.dimensions['crank_mm'].after:g}" in text


@pytest.mark.long
@pytest.mark.study
def test_from_a_crank_twice_too_long_it_beats_a_tuning_on_an_unseen_stretch(tmp_path):
    lap, rig = recording("games/dirt2-clean.pcapng"), tmp_path / "long.toml"
    shipped = find_file("rig", WIPER).read_text()
    rig.write_text(
        text := shipped.replace("crank_mm = 60", "crank_mm = 120").replace("[-360,", "[-420,")
    )
    scores = {}
    for command in ("tune", "design"):
        out = tmp_path / command
        result = seatloop(command, lap, "--start", 10, "--end", 50, "--rig", rig, "--out", out)
        assert result.returncode == 0, result.stdout + result.stderr
        unseen = ("--start", 70, "--end", 105, "--rig", out / "rig.toml", "--out", out / "unseen")
        assert seatloop("check", lap, *unseen).returncode == 0
        scores[command] = summary_in(out / "unseen")["cue"]["score"]
    print(scores)
    assert scores["design"] >= scores["tune"] + 3
    assert summary_in(tmp_path / "design")["dimensions"]["crank_mm"]["after"] < 80
    assert rig.read_text() == text
