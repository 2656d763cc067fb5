"""Belts and slides, against their signals worked out by hand."""

from math import exp, radians, tan

import pytest
from pytest import approx

from seatloop.errors import ProfileError
from seatloop.ticks.states import State
from seatloop_fw import wire
from support.extras import EXTRAS, with_extras
from support.twins import moving, profile_with, pushed

QUICK = ("board.rate_hz=250", "safety.ramp_s=0.2", *with_extras("seat-mover", *EXTRAS))


def extras_of(twin):
    return dict(zip(EXTRAS, twin.positions[2:], strict=True))


@pytest.mark.parametrize(
    ("forward_g", "left_g", "left", "right"),
    [(-0.75, 0, 0.5, 0.5), (0.3, 0, -0.2, -0.2), (0, 0.9, -0.3, 0.3), (-1.2, -1.5, 1, 0.3)],
    ids=["braking", "speeding up", "turning left", "braking into a right turn"],
)
def test_braking_pulls_both_belts_and_a_turn_the_outer_one(make, forward_g, left_g, left, right):
    twin = make(*QUICK).arm()
    twin.run(1.5, lambda time_s: pushed(time_s, forward_g, left_g, damage=0))
    found = extras_of(twin)
    assert (found["left_belt"], found["right_belt"]) == approx((left, right), abs=0.002)


@pytest.mark.parametrize(
    ("speed_mps", "slip_deg", "yaw_radps", "tangent"),
    [
        (30, -5, 0, tan(radians(-5))),
        (30, 0, 1.5, -1.5 * 1.4 / 30),
        (2.5, 8, 0, 2.5 * 0.139173 / 5),
        (1, 8, 0, 0),
    ],
    ids=["sliding right", "spinning left", "slow", "creeping"],
)
def test_the_traction_slide_follows_the_rear_axles_slip(
    make, speed_mps, slip_deg, yaw_radps, tangent
):
    def sliding(time_s):
        heading_rad = 2 + radians(slip_deg)
        return moving(time_s, speed_mps, heading_rad, yaw_rad=2, rates_radps=(0, 0, yaw_radps))

    twin = make(*QUICK).arm(sliding)
    twin.run(0.5, sliding)
    assert extras_of(twin)["traction_loss"] == approx(tangent / tan(radians(10)), abs=0.002)


def test_the_traction_slide_comes_back_when_a_slide_ends_at_a_creep(make):
    twin = make(*QUICK).arm(lambda time_s: moving(time_s, 2.3, 0.3, yaw_rad=0, damage=0))
    assert extras_of(twin)["traction_loss"] > 0.1
    twin.run(1, lambda time_s: moving(time_s, 1.9, 0.3, yaw_rad=0, damage=0))
    assert extras_of(twin)["traction_loss"] == approx(0, abs=0.002)


def test_the_surge_slide_gives_an_onset_and_creeps_back(make):
    twin = make(*QUICK, "extras.surge_slide.smoothing_s=0.005").arm()
    twin.run(0.5, lambda time_s: pushed(time_s, 0.4, damage=0))
    assert extras_of(twin)["surge_slide"] == approx(0.4 * exp(-1), rel=0.04)


def test_a_quick_surge_slide_follows_the_step_response_of_its_two_filters(make):
    quick = ("extras.surge_slide.smoothing_s=0.005", "extras.surge_slide.return_s=0.1")
    twin = make(*QUICK, *quick).arm()
    twin.run(0.2, lambda time_s: pushed(time_s, 0.4, damage=0))
    assert extras_of(twin)["surge_slide"] == approx(0.4 * exp(-2) * 0.1 / (0.1 - 0.005), rel=0.04)


def test_each_keeps_to_its_own_speed_limit_and_holds_no_other_back(make):
    twin = make(*QUICK, "extras.left_belt.speed_limit=9").arm()
    twin.run(1, lambda time_s: pushed(time_s, -1.5, damage=0))
    travel = twin.profile.rig.travel
    assert extras_of(twin)["left_belt"] == approx(9 / travel, rel=0.02)
    assert extras_of(twin)["right_belt"] == approx(1, abs=0.002)


def test_a_slow_belt_is_given_the_time_to_go_slack_before_the_outputs_go_off(make):
    twin = make(*QUICK, "extras.left_belt.speed_limit=45", "extras.surge_slide.safe_position=0.5")
    twin.arm().run(1, lambda time_s: pushed(time_s, -1.5, damage=0))
    twin.tick(command=wire.PARK)
    twin.run(3)
    assert twin.state is State.DISARMED
    assert twin.positions == approx([0, 0, -1, -1, 0, 0.5], abs=0.002)


def test_a_crash_doesnt_yank_the_belts(make):
    twin = make(*QUICK).arm()
    twin.run(0.1, lambda time_s: pushed(time_s, -25))
    assert extras_of(twin)["left_belt"] < 0.3


@pytest.mark.parametrize(
    ("rig", "names", "said"),
    [
        ("four-post", EXTRAS[:3], "7 actuators, but pins.servos"),
        ("four-post-step", EXTRAS[2:], "pins.steppers of the pico board lists 5"),
    ],
)
def test_what_a_board_cannot_drive_safely_is_refused(rig, names, said):
    with pytest.raises(ProfileError, match=said):
        profile_with(*with_extras(rig, *names), rig=rig)
