"""Motors that are driven ahead of their error, and their trips."""

from math import sin, tau

import numpy as np
import pytest
from pytest import approx

from seatloop.ticks.states import Source, State
from seatloop_fw import wire
from support.changes import FED, UNFED
from support.closed_loop import ClosedLoop

ONLY_FEED = (
    *(
        f"actuators.{gain}=0"
        for gain in ("proportional", "integral_per_s", "derivative_s", "min_duty")
    ),
    *UNFED,
    "actuators.following_error=2",
)
# A full-size seat on a slow, strong motor: K is 3.3 travels a second, and its lag 80 ms.
HEAVY = (
    "plant.top_speed=150",
    "plant.lag_s=0.08",
    "plant.load_duty=0.25",
    "rig.speed_limit_dps=120",
    "actuators.proportional=20",
    "actuators.derivative_s=0.4",
    "actuators.speed_feed_s=0.7",
    "actuators.acceleration_feed_s2=0.024",
)


def motors(make, *overrides, source=Source.AXES):
    return make("safety.ramp_s=0.2", *overrides, rig="seat-mover-wiper", source=source)


def duties_along(twin, seconds, position):
    duties = []
    for tick in range(twin.profile.ticks(seconds)):
        twin.tick(axes=[position(tick / twin.profile.board.rate_hz)] * 2)
        duties.append(twin.duties[0])
    return np.array(duties)


def closed(make, *overrides):
    loop = ClosedLoop(motors(make, "board.rate_hz=250", *overrides))
    loop.run(0.02)
    loop.tick(command=wire.ARM)
    loop.run(0.8)
    loop.shafts.clear()
    return loop


@pytest.mark.parametrize("rate_hz", [250, 1000])
def test_a_steady_speed_gets_its_duty_with_little_noise(make, rate_hz):
    feeds = ("actuators.speed_feed_s=0.8", "actuators.acceleration_feed_s2=0.03")
    twin = motors(make, *ONLY_FEED, *feeds, f"board.rate_hz={rate_hz}").arm(None, axes=[0, 0])
    duties = duties_along(twin, 0.5, lambda time_s: -0.37 * time_s)[rate_hz // 5 :]
    assert duties.mean() == approx(-0.8 * 0.37, abs=0.001)
    assert duties.std() < 0.006
    assert twin.duties[1] == approx(-twin.duties[0], abs=0.001)


def test_a_steady_acceleration_gets_its_duty(make):
    twin = motors(make, *ONLY_FEED, "actuators.acceleration_feed_s2=0.03").arm(None, axes=[0, 0])
    duties = duties_along(twin, 0.4, lambda time_s: 8 * time_s**2 / 2)
    assert duties[150:].mean() == approx(0.03 * 8, abs=0.002)


def test_the_feed_is_of_the_setpoint_after_its_speed_limit(make):
    changes = ("actuators.speed_feed_s=0.2", "rig.speed_limit_dps=90")
    twin = motors(make, *ONLY_FEED, *changes).arm(None, axes=[0, 0])
    assert duties_along(twin, 0.2, lambda _: 1).max() == approx(0.2 * 90 / 45, abs=0.002)


@pytest.mark.parametrize(("counts_per_tick", "share"), [(2, 1), (1, 0.5), (0, 0), (-1, 0)])
def test_the_feed_is_effort_only_as_far_as_the_shaft_answers(make, counts_per_tick, share):
    twin = motors(make, *ONLY_FEED, "actuators.speed_feed_s=0.09").arm(None, axes=[0, 0])
    speed = 2000 / (45 * 15)  # two counts a tick, in half-travels a second
    for tick in range(100):
        twin.pots[0] += counts_per_tick
        twin.tick(axes=[speed * tick / 1000, 0])
    assert (twin.duties[0], twin.efforts[0]) == approx(
        (0.09 * speed, share * 0.09 * speed), abs=0.003
    )
    twin.tick(command=wire.STOP)
    assert twin.efforts == [0, 0]


def test_arming_away_from_neutral_gives_no_kick(make):
    twin = motors(make, *ONLY_FEED, *FED, "safety.ramp_s=2")
    twin.pots[0] += 338
    twin.tick()
    twin.tick(command=wire.ARM)
    assert np.abs(duties_along(twin, 0.02, lambda _: 0)).max() < 0.015


def test_a_probe_and_a_let_down_get_no_feed(make):
    def duties(*changes):
        probed = motors(make, *changes, source=Source.DUTY).arm(None, axes=[0, 0])
        seen = [*duties_along(probed, 0.1, lambda time_s: sin(60 * time_s))]
        twin = motors(make, *changes, "safety.settle_s=0.02").arm(None, axes=[0, 0])
        twin.tick(command=wire.PARK)
        twin.run(0.25, flags=wire.NOT_READY)
        for _ in range(250):
            twin.pots[0] -= 1
            twin.tick(flags=wire.NOT_READY)
            seen.append(twin.duties[0])
        assert twin.state is State.PARKING and twin.duties[0] > 0.3
        return seen

    assert duties(*FED) == duties(*UNFED)


def test_the_feed_takes_away_a_ramps_lag(make):
    """Without it the lag is (1 + K D) / (K P), which is 31 ms for the example wiper."""

    def lag_s(*changes):
        bare = ("plant.friction_duty=0", "plant.load_duty=0", "actuators.min_duty=0")
        loop = closed(make, *bare, "actuators.integral_per_s=0", *changes)
        loop.run(0.5, lambda time_s: 1.5 * time_s)
        return (
            loop.twin.positions[0] - loop.shafts[-1] / 45
        ) / 1.5 + 0.004  # it moves after a tick

    assert lag_s(*UNFED) == approx(0.031, abs=0.005)
    assert lag_s(*FED) == approx(0, abs=0.005)


@pytest.mark.parametrize(
    "position",
    [
        lambda time_s: 0.35 * min(1, 3 * time_s),
        lambda time_s: 0.06 + 0.02 * sin(tau * 12 * time_s),
        lambda time_s: 0.3 * sin(25 * time_s),
    ],
    ids=["a ramp", "a vibration", "a slalom"],
)
def test_a_jam_trips_on_the_tick_that_it_would_with_no_feed(make, position):
    def ticks(*changes):
        twin = motors(make, *changes).arm(None, axes=[0, 0])
        while twin.driving and twin.time_s < 3:
            twin.tick(axes=[position(twin.time_s - 0.222), 0])
        assert twin.reason == wire.STALLED
        return twin.ticks

    assert ticks(*HEAVY) == ticks(*HEAVY, *UNFED)


def test_a_miswired_motor_trips_as_soon(make):
    def ticks(*changes):
        loop = closed(make, "plant.load_duty=0", *changes)
        loop.motors[0].direction = -1
        while loop.twin.driving and loop.twin.time_s < 3:
            loop.tick(axes=[0.3, 0])
        assert loop.twin.reason in (wire.WRONG_WAY, wire.POT_RANGE)
        return loop.twin.ticks

    assert ticks(*FED) <= ticks(*UNFED)


@pytest.mark.parametrize(
    ("changes", "position"),
    [
        ((), lambda time_s: 0.012 * sin(tau * 18 * time_s)),
        ((), lambda time_s: 0.5 * sin(5 * time_s) + 0.01 * sin(tau * 11 * time_s)),
        (("actuators.speed_feed_s=1.4",), lambda time_s: 0.6 * sin(3 * time_s)),
    ],
    ids=["a vibration too fine to count as movement", "a rough slalom", "twice the feed"],
)
def test_a_heavy_seat_is_not_stopped(make, changes, position):
    loop = closed(make, *HEAVY, *changes)
    loop.run(3, position)
    assert loop.twin.state is State.RUNNING


def test_the_feed_cannot_drive_a_shaft_past_the_speed_limit(make):
    """A sixteenth of the travel is as far as a shaft can get ahead of that limit."""
    loop = closed(make, "rig.speed_limit_dps=90", "actuators.speed_feed_s=2")
    loop.run(0.4, lambda _: 0.9)
    gains_deg = np.array(loop.shafts) - 90 * np.arange(1, 101) / 250
    assert 0.5 < gains_deg.max() < 45 / 16 + 0.5
