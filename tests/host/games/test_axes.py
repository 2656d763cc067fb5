from dataclasses import replace
from itertools import permutations, product

import pytest

from seatloop.errors import InputError
from seatloop.games.cleaning.axes import Correction, find_axes
from seatloop.games.settings import Axes, shipped_settings
from seatloop.samples import TelemetrySample
from support.captures import CORNERING_MPS2, accelerations, circle, decode

EVERY_LABELLING = [
    Axes(forward=first + forward, left=second + left, up="+" + up)
    for forward, left, up in permutations("xyz")
    for first, second in product("+-", repeat=2)
]


def held(*acceleration):
    return [TelemetrySample(time_s=i, acceleration_mps2=acceleration) for i in range(3)]


def corrected(axes, samples):
    return [Correction(axes).apply(sample) for sample in samples]


@pytest.mark.parametrize("current", [Axes(), Axes(forward="-y", left="+z", up="+x")])
@pytest.mark.parametrize("muddle", EVERY_LABELLING)
def test_three_manoeuvres_undo_any_muddle_of_axes_despite_gravity(muddle, current):
    sent = [corrected(muddle, m) for m in (held(3, 0.2, 9.8), held(-6, 0, 9.8), held(-2, 5, 9.8))]
    found = find_axes(*(corrected(current, manoeuvre) for manoeuvre in sent), current)
    assert corrected(found, sent[0])[0].acceleration_mps2[:2] == (3, 0.2)
    assert corrected(found, sent[2])[0].acceleration_mps2[:2] == (-2, 5)


@pytest.mark.parametrize("game", ["dirt", "racer"])
def test_a_mirrored_profile_turns_a_left_turn_into_a_level_right_turn(game):
    mirrored = shipped_settings(game).model_copy(update={"axes": Axes(left="-y")})
    sample, acceleration = accelerations(decode(game, circle(game), mirrored)[0])[-1]
    assert acceleration == pytest.approx((0, -CORNERING_MPS2, 0), abs=0.05)
    assert sample.rates_radps == pytest.approx((0, 0, -0.4), abs=1e-3)
    assert (sample.roll_rad, sample.pitch_rad, sample.yaw_rad) == pytest.approx((0, 0, -0.792))


@pytest.mark.parametrize(
    ("manoeuvres", "cause"),
    [
        ((held(3, 0, 0), [], held(0, 5, 0)), "No driving was received while braking"),
        (([replace(s, interruption="menu") for s in held(3, 0, 0)], [], []), "while speeding up"),
        ((held(3, 0, 0), held(-3, 0, 0), held(0, 0.1, 0)), "Turning left gave 0.01 g"),
        ((held(3, 3, 0), held(-3, -3, 0), held(0, 5, 0)), "two axes alike"),
        ((held(1, 0, 0), held(6, 0, 0), held(0, 5, 0)), "the same way"),
    ],
)
def test_unclear_manoeuvres_settle_nothing(manoeuvres, cause):
    with pytest.raises(InputError, match=cause):
        find_axes(*manoeuvres)
