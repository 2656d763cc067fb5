"""Sound firmware agrees with the reference on any profile that loads, at the real tolerances."""

import random

import pytest

from seatloop.profile import load_profile
from support.random_profiles import random_profile
from support.trial import random_drive

QUICK = ("safety.ramp_s=0.2", "cueing.preset=race")
HARD_CASES = {
    "a short crank with a short travel": (
        "seat-mover",
        [
            "rig.crank_mm=15",
            "rig.shaft_mm=[-315, 200, 0]",
            "rig.joint_mm=[-300, 200, 400]",
            "rig.rod_mm=400",
            "rig.travel_deg=10",
            "cueing.gain=0.05",
        ],
    ),
    "a short travel on six legs": ("stewart", ["rig.travel_deg=10", "cueing.gain=0.3"]),
    "a quick recovery from dead centre": (
        "stewart",
        [
            "rig.travel_deg=70",
            "actuators.us_per_unit=[7, 7, 7, 7, 7, 7]",
            "rig.recovery_s=0.5",
            "cueing.gain=3",
            "cueing.roll.limit_deg=12",
            "cueing.pitch.limit_deg=12",
            "rig.crank_mm=12",
            "board.rate_hz=250",
        ],
    ),
    "damage in small units": (
        "four-post",
        [
            "crash.damage_per_mps=1",
            "crash.min_damage=2",
            "crash.max_damage=5",
            "crash.floor_g=0.1",
            "crash.driving_time_s=1",
        ],
    ),
    "a motor's highest gains": (
        "seat-mover-wiper",
        [
            "actuators.proportional=100",
            "actuators.derivative_s=1",
            "board.rate_hz=1000",
            "actuators.counts_per_unit=[31.1, 31.1]",
            "actuators.jump_counts=4000",
        ],
    ),
}


def drives_on(profile, seed):
    seconds = min(3, 1200 / profile.board.rate_hz)
    for is_violent in (True, False):
        trial = random_drive(random.Random(seed), profile, seconds, is_violent=is_violent)
        assert not trial.comparison.failure, (seed, trial.comparison.failure.message, profile)
        yield trial


@pytest.mark.slow
@pytest.mark.parametrize(
    "seeds",
    [range(14), pytest.param(range(14, 130), marks=pytest.mark.long)],
    ids=["a few", "many"],
)
def test_random_profiles_agree(seeds):
    trials = [trial for seed in seeds for trial in drives_on(random_profile(seed), seed)]
    assert sum(trial.furthest > 0.05 for trial in trials) > len(trials) / 3, "too few rigs moved"


@pytest.mark.slow
@pytest.mark.parametrize("case", HARD_CASES)
def test_the_corners_of_the_ranges_agree(case):
    rig, changes = HARD_CASES[case]
    profile = load_profile("pico", rig, overrides=[*QUICK, *changes])
    assert max(trial.furthest for trial in drives_on(profile, 1)) > 0.05
