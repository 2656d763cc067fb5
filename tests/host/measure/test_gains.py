"""The gains that `measure` finds, on motors that it is never shown. `-s` prints the figures."""

from math import sin, tau
from pathlib import Path
from random import Random

import numpy as np
import pytest

from seatloop.kinds.motor.gains import gains_for
from seatloop.profile import load_profile
from seatloop.ticks.states import Source
from seatloop_fw import wire
from support.closed_loop import ClosedLoop
from support.commands import seatloop, summary_in
from support.twins import FirmwareTwin

OLD_RIG = Path(__file__).parents[2] / "support" / "rigs" / "seat-mover-wiper.toml"


def hidden(seed):
    draw = Random(100 + seed).uniform
    plant = {"top_speed": draw(150, 420), "lag_s": draw(0.02, 0.1), "dead_band": draw(0.2, 1)}
    plant |= {"delay_s": round(draw(0, 0.008), 3), "friction_duty": draw(0.04, 0.18)}
    return [
        f"plant.{name}={value}" for name, value in (plant | {"load_duty": draw(0, 0.1)}).items()
    ]


def overshoot_and_lag(profile):
    """Of the simulated shaft under the firmware, on another course than `measure` uses."""
    rig = ClosedLoop(FirmwareTwin(profile, Source.AXES))
    rig.tick(command=wire.ARM, axes=[0, 0])
    rig.run(1.5)
    overshoots, level = [], 0
    for goal in (0.25, -0.25, 0.5, 0):
        rig.run(0.9, lambda _, goal=goal: goal)
        overshoots.append(max((at / 45 - goal) / (goal - level) for at in rig.shafts[-900:]))
        level = goal
    rig.run(3.75, lambda time_s: 0.3 * sin(tau * 0.8 * time_s))
    turn = np.exp(1j * tau * 0.8 * np.arange(1250, 3750) / 1000)
    lag_s = np.angle(turn @ rig.shafts[-2500:] / 1j) / (tau * 0.8)
    return 100 * max(overshoots), 1000 * lag_s


def test_the_gains_of_a_sluggish_motor_place_both_poles_together():
    profile = load_profile("pico", OLD_RIG, overrides=["plant.lag_s=0.06", "plant.delay_s=0.01"])
    gains, gain_per_s = gains_for(profile), 300 / 45
    radps = (gain_per_s * gains["actuators.proportional"] / 0.06) ** 0.5
    damping = (1 + gain_per_s * gains["actuators.derivative_s"]) / (2 * 0.06 * radps)
    assert (radps, damping) == pytest.approx((0.5 / 0.021, 1), rel=0.01)


@pytest.mark.long
@pytest.mark.sampled(every=5, others="study")
@pytest.mark.parametrize("seed", range(5))
def test_the_saved_gains_hardly_overshoot_and_lag_less_than_the_defaults(seed, tmp_path):
    (rig := tmp_path / "mine.toml").write_text(OLD_RIG.read_text())
    options = ("--rig", rig, "--save", "--out", tmp_path / "out")
    result = seatloop("measure", *options, *(f"--set={each}" for each in hidden(seed)))
    assert (result.returncode, "Saved in" in result.stdout) == (0, True), result.stdout
    old, new = (
        overshoot_and_lag(load_profile("pico", path, overrides=hidden(seed)))
        for path in (OLD_RIG, rig)
    )
    print(np.round([old, new], 1).tolist(), summary_in(tmp_path / "out")["gains"]["message"])
    assert new[0] < 10
    assert 0 < new[1] <= 0.7 * old[1]
