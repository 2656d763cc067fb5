import random
from math import sin

import pytest
from pytest import approx

from seatloop.ticks.states import Source, State
from seatloop_fw import wire
from support.closed_loop import ClosedLoop

COUNTS_PER_TRAVEL = 45 * 15
ONLY_P = ("actuators.integral_per_s=0", "actuators.derivative_s=0", "actuators.min_duty=0")
PATIENT = ("actuators.effort_s=2",)
SECOND = 1 << 4


@pytest.fixture
def motors(make):
    def motors(*overrides, source=Source.AXES):
        twin = make("safety.ramp_s=0.2", *overrides, rig="seat-mover-wiper", source=source)
        return twin.arm(source=None, axes=[0, 0])

    return motors


def ticks_to_trip(twin, each_tick=lambda: None, axes=(0, 0), most=1500):
    for tick in range(most):
        each_tick()
        twin.tick(axes=axes)
        if twin.state is State.FAULT:
            assert not twin.driving and not any(twin.duties)
            return tick
    return None


def test_the_duty_is_the_gain_times_the_error_in_each_motors_own_direction(motors):
    twin = motors(*ONLY_P)
    twin.run(0.05, axes=[0.02, 0.03])
    assert twin.duties == approx([8 * 0.02, -8 * 0.03], abs=0.002)
    twin.pots = [2048 + 27, 2048 - 27]  # both 0.04 up
    twin.tick(axes=[0.02, 0.03])
    assert twin.duties == approx([-8 * 0.02, 8 * 0.01], abs=0.002)


def test_the_duty_stops_at_its_limit(motors):
    twin = motors(*PATIENT, "actuators.max_duty=0.6")
    twin.run(0.2, axes=[0.3, 0.3])
    assert twin.duties == approx([0.6, -0.6], abs=0.002)


@pytest.mark.parametrize("way", [1, -1])
@pytest.mark.parametrize("counts_per_tick", [3, 4, 5, 6, 8])
def test_a_shaft_that_outruns_the_speed_limit_is_cut_and_then_braked(motors, way, counts_per_tick):
    """The limit is 3 counts a tick, and a sixteenth of the travel is 42 counts."""
    share = max(-1, 1 - 21 * (counts_per_tick - 3) / 42.2)
    twin = motors(*ONLY_P, *PATIENT)
    twin.run(0.2, axes=[0.39 * way, 0])
    for _ in range(21):
        twin.pots[0] += way * counts_per_tick
        twin.tick(axes=[0.39 * way, 0])
    assert twin.duties[0] == approx(way * 0.95 * share, abs=0.003)


@pytest.mark.parametrize(("error", "duty"), [(0.005, 0.04), (0.02, 0.08), (-0.02, -0.08)])
def test_the_friction_duty_comes_in_across_the_dead_zone(motors, error, duty):
    twin = motors(*ONLY_P, "actuators.proportional=0", "actuators.min_duty=0.08")
    twin.run(0.05, axes=[error, 0])
    assert twin.duties[0] == approx(duty, abs=0.002)


def test_the_integral_grows_leaks_and_is_capped(motors):
    twin = motors(*ONLY_P, *PATIENT, "actuators.proportional=0", "actuators.integral_per_s=8")
    twin.run(2, axes=[0.01, -0.1])
    assert twin.duties == approx([8 * 0.01 * 2 * 0.632, 0.25], abs=0.002)


def test_the_derivative_opposes_the_motion(motors):
    twin = motors(*ONLY_P, "actuators.proportional=0", "actuators.derivative_s=0.1")
    for _ in range(100):
        twin.pots[0] += 1
        twin.tick(axes=[0, 0])
    assert twin.duties[0] == approx(-0.1 * 1000 / COUNTS_PER_TRAVEL, abs=0.002)


@pytest.mark.parametrize(
    ("counts", "trips"), [(1299, True), (1300, False), (2800, False), (2801, True)]
)
def test_a_pot_out_of_range_drops_the_drive_at_once_and_then_trips(motors, counts, trips):
    twin = motors("actuators.pot_range=[1300, 2800]", "actuators.jump_counts=4000")
    twin.pots[1] = counts
    twin.tick(axes=[0, 0])
    assert (twin.duties[1] == 0) == trips
    assert ticks_to_trip(twin, most=20) == (7 if trips else None)
    assert twin.reason == (wire.POT_RANGE | SECOND if trips else wire.NO_REASON)


def test_one_wild_reading_is_forgiven(motors):
    twin = motors()
    for counts in (0, 2048) * 20:
        twin.pots[0] = counts
        twin.tick(axes=[0, 0])
    assert twin.state is State.RUNNING


@pytest.mark.parametrize(("jump", "trips"), [(200, False), (201, True), (-201, True)])
def test_a_pot_that_jumps_trips(motors, jump, trips):
    twin = motors()
    twin.pots[0] += jump
    assert ticks_to_trip(twin, most=5) == (1 if trips else None)
    assert twin.reason == (wire.POT_JUMP if trips else wire.NO_REASON)


@pytest.mark.parametrize(
    ("counts_per_tick", "reason"), [(0, wire.STALLED), (-1, wire.WRONG_WAY), (0.2, wire.NO_REASON)]
)
def test_a_driven_motor_must_move_and_the_right_way(motors, counts_per_tick, reason):
    twin = motors()
    start = twin.ticks

    def turn():
        twin.pots[0] = round(2048 + counts_per_tick * (twin.ticks - start))

    tripped = ticks_to_trip(twin, turn, axes=[0.35, 0], most=400)
    assert twin.reason == reason
    assert tripped is None or 150 <= tripped <= 165


@pytest.mark.parametrize(("error", "trips"), [(0.39, False), (0.41, True)])
def test_a_lasting_following_error_trips(motors, error, trips):
    twin = motors(*PATIENT)
    tripped = ticks_to_trip(twin, axes=[0, -error])
    assert twin.reason == (wire.FOLLOWING_ERROR | SECOND if trips else wire.NO_REASON)
    assert not trips or tripped == approx(1000 + 0.4 * 45 / 200 * 1000, abs=3)


def test_arming_starts_from_where_the_pots_say(make):
    twin = make(rig="seat-mover-wiper")
    twin.pots = [2048 + 338, 2048 + 1000]
    twin.tick()
    assert twin.positions == approx([0.5, -1000 / COUNTS_PER_TRAVEL], abs=0.001)
    twin.pots = [2048 + 1000, 2048]
    twin.tick()
    assert twin.positions == approx([1000 / COUNTS_PER_TRAVEL, 0], abs=0.001)
    twin.pots[0] = 2048 + 338
    twin.tick()
    twin.tick(command=wire.ARM)
    twin.tick()
    assert twin.duties == approx([0, 0], abs=0.005)


@pytest.mark.parametrize("way", [1, -1])
def test_a_probes_duty_is_capped_and_a_pot_far_out_gives_none(motors, way):
    twin = motors("actuators.jump_counts=4000", source=Source.DUTY)
    twin.pots[1] += way * 1440
    twin.run(0.5, axes=[1.9 * way, 1])
    assert twin.duties == approx([0.2 * way, 0], abs=0.002)


def test_a_probe_is_open_loop_at_low_duty_and_stops_at_the_travel(motors):
    twin = motors(source=Source.DUTY)
    twin.run(0.5, axes=[1.9, -0.5])
    assert twin.duties == approx([0.2, -0.1], abs=0.002)
    while twin.pots[0] < 2048 + COUNTS_PER_TRAVEL:
        twin.pots[0] += 100
        twin.tick(axes=[1, -0.5])
    assert (twin.duties[0], twin.state) == (0, State.RUNNING)


def test_a_new_arming_keeps_nothing_of_the_last_and_drives_at_once_from_off_centre(motors):
    twin = motors(*ONLY_P, *PATIENT, "actuators.integral_per_s=8")
    twin.run(0.5, axes=[0.1, 0.1])
    twin.tick(command=wire.STOP)
    twin.pots = [2048 + 338, 2048]
    twin.tick(command=wire.CLEAR)
    twin.tick(command=wire.ARM, axes=[0, 0])
    twin.pots[0] -= 27  # it sags by 0.04
    twin.tick(axes=[0, 0])
    assert twin.duties == approx([8 * 0.04, 0], abs=0.01)


def test_a_pot_that_comes_back_in_range_has_not_jumped(motors):
    twin = motors()
    for counts in (0, 2048 + 250, 2048 + 250):
        twin.pots[0] = counts
        twin.tick(axes=[0, 0])
    assert twin.state is State.RUNNING


def test_a_motor_that_keeps_up_or_lags_only_now_and_then_does_not_trip(motors):
    twin = motors(*PATIENT, "actuators.jump_counts=4000")
    for seconds, position in ((0.7, 0), (1.1, 0.5), (0.7, 0)):
        twin.pots[0] = 2048 + round(position * COUNTS_PER_TRAVEL)
        twin.run(seconds, axes=[0.5, 0])
    assert twin.state is State.RUNNING


def test_a_motor_that_coasts_backward_and_then_answers_does_not_trip(motors):
    twin = motors()
    for change in [0] * 20 + [-1] * 60 + [1] * 40 + [0] * 100:
        twin.pots[0] += change
        twin.tick(axes=[0.3, 0])
    assert twin.state is State.RUNNING


@pytest.mark.parametrize(
    "change", ["max_duty=0.1", "max_duty=0.25", "max_duty=0.3", "effort_duty=1", "effort_duty=0.96"]
)
@pytest.mark.parametrize(("counts_per_tick", "reason"), [(0, wire.STALLED), (-1, wire.WRONG_WAY)])
def test_no_cap_on_the_duty_turns_a_trip_off(motors, change, counts_per_tick, reason):
    twin = motors(f"actuators.{change}")

    def turn():
        twin.pots[0] += counts_per_tick

    assert 150 <= ticks_to_trip(twin, turn, axes=[0.35, 0]) <= 180
    assert twin.reason == reason


def test_a_probe_keeps_to_the_most_duty(motors):
    twin = motors("actuators.max_duty=0.1", source=Source.DUTY)
    twin.run(0.1, axes=[1, 0])
    assert twin.duties[0] == approx(0.1, abs=0.002)


def test_noise_is_no_progress(motors):
    twin, noise = motors("actuators.progress_counts=4"), random.Random(1)

    def jitter():
        twin.pots[0] = 2048 + round(noise.gauss(0, 3))

    assert ticks_to_trip(twin, jitter, axes=[0.35, 0]) < 600
    assert twin.reason in (wire.STALLED, wire.WRONG_WAY)


def test_a_jam_trips_though_every_push_turns_round_in_time(motors):
    twin = motors()
    while twin.driving and twin.time_s < 3:
        twin.tick(axes=[0.3 * sin(25 * twin.time_s), 0])
    assert twin.reason == wire.STALLED


@pytest.mark.parametrize(("slows", "ticks"), [(False, 150), (True, 261)])
def test_a_shaft_going_backward_gets_longer_only_if_it_is_slowing(motors, slows, ticks):
    twin, start = motors("rig.speed_limit_dps=4000"), None

    def coast():
        nonlocal start
        start = start or twin.ticks
        twin.pots[0] -= 1 if slows and twin.ticks - start > 37 else 2

    assert ticks_to_trip(twin, coast, axes=[0.35, 0]) == approx(ticks, abs=3)


def test_a_shaft_that_has_gained_half_its_counts_gets_longer(motors):
    twin = motors("rig.speed_limit_dps=4000")
    twin.run(0.1, axes=[0.35, 0])
    twin.pots[0] += 12
    assert ticks_to_trip(twin, axes=[0.35, 0]) == approx(161, abs=3)


def test_the_longer_time_is_earned_again_after_each_gain(motors):
    twin = motors("rig.speed_limit_dps=4000")
    for _ in range(2):
        twin.run(0.05, axes=[0.35, 0])
        twin.pots[0] += 12
    assert ticks_to_trip(twin, axes=[0.35, 0]) == approx(151, abs=3)


@pytest.mark.parametrize(
    ("duties", "trips"),
    [([0.4], False), ([0.4, 0.65], False), ([0.4, 0.75], True), ([0.4, 0.05, 0.4], True)],
)
def test_a_motor_strains_at_30_points_over_the_duty_that_holds_it(motors, duties, trips):
    twin = motors(*ONLY_P)
    twin.pots[0] += 27  # it moves to 0.04, and comes to rest there
    for duty in duties:
        assert twin.state is State.RUNNING
        twin.run(0.4, axes=[0.04 + duty / 8, 0])
    assert twin.reason == (wire.STALLED if trips else wire.NO_REASON)


@pytest.mark.parametrize(("found", "trips"), [(0.2, True), (0.4, False)])
def test_the_load_on_a_shaft_that_has_sagged_is_unknown_until_it_moves(make, found, trips):
    twin = make("safety.ramp_s=0.2", *ONLY_P, rig="seat-mover-wiper", source=Source.AXES)
    twin.pots[0] += round(found * COUNTS_PER_TRAVEL)
    twin.arm(source=None, axes=[found, 0]).run(0.4, axes=[found + 0.5 / 8, 0])
    assert twin.reason == (wire.STALLED if trips else wire.NO_REASON)


def sagged_and_armed(make, load, *overrides):
    overrides = (f"plant.load_duty={load}", "board.rate_hz=250", *overrides)
    loop = ClosedLoop(make(*overrides, rig="seat-mover-wiper", source=Source.AXES))
    loop.run(1)
    loop.shafts.clear()
    loop.tick(command=wire.ARM)
    return loop


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("load", [0.35, 0.6, -0.5])
def test_a_motor_that_holds_a_load_is_not_stalled_until_it_jams(make, load):
    loop = sagged_and_armed(make, load)
    loop.run(3)
    loop.run(3, lambda time_s: 0.4 * sin(2 * min(time_s, 2)))
    assert loop.twin.state is State.RUNNING
    assert loop.twin.duties[0] == approx(load, abs=0.2)
    loop.motors[0].jammed = True
    loop.run(0.3, lambda _: 0.4 * sin(4) + 0.1 * load / abs(load))
    assert loop.twin.reason == wire.STALLED


@pytest.mark.parametrize("load", [0.15, -0.15, 0.35])
def test_a_rig_that_has_sagged_past_its_travel_comes_up_along_the_ramp(make, load):
    loop = sagged_and_armed(make, load)
    loop.run(1.5)
    start_deg = loop.shafts[0]
    assert abs(start_deg) > 1.5 * 45
    for tick, shaft_deg in enumerate(loop.shafts):
        share = min(1, tick / 250)
        assert shaft_deg == approx(start_deg * (1 - 3 * share**2 + 2 * share**3), abs=5)


def test_a_motor_that_is_jammed_where_it_sagged_trips_as_it_is_armed(make):
    loop = sagged_and_armed(make, 0.15)
    loop.motors[0].jammed = True
    loop.run(0.5)
    assert loop.twin.reason == wire.STALLED


def test_a_pot_that_leaps_many_travels_overflows_nothing(motors):
    short = ("rig.travel_deg=10", "actuators.counts_per_unit=[10, 10]", "actuators.derivative_s=1")
    twin = motors(*short, "actuators.jump_counts=4000")
    for counts, duty in ((3400, -0.95), (700, 0.95)):
        twin.pots[0] = counts
        twin.tick(axes=[0, 0])
        assert twin.duties[0] == approx(duty, abs=0.002)
