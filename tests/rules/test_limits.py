"""Whatever comes in, in whatever order, the actuators keep to their travel and their speed."""

import random
from math import sin

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pytest import approx

from seatloop.errors import ProfileError
from seatloop.profile.loading import shipped_names
from seatloop.samples import Interruption, TelemetrySample
from seatloop.ticks.states import Source, State
from seatloop_fw import wire
from support.twins import FirmwareTwin, profile_with, pushed

from seatloop_fw.stages import limiter  # isort: skip

LIVELY = ("safety.ramp_s=0.2", "cueing.preset=race", "cueing.gain=3", "cueing.crash_gate_g=100")
ONE_STEP = 1 / 16384

anything = st.one_of(st.floats(-30, 30), st.floats(width=32))
vectors = st.tuples(anything, anything, anything)
samples = st.builds(
    dict,
    step_s=st.sampled_from([None, 0.0001, 0.01, 0.25, 9.0]),
    velocity_mps=st.none() | vectors,
    acceleration_mps2=vectors,
    rates_radps=st.none() | vectors,
    roll_rad=st.floats(-7, 7),
    pitch_rad=st.floats(-7, 7),
    yaw_rad=st.floats(-7, 7),
    damage=st.sampled_from([None, 0.0, 0.0, 1e12]),
    interruption=st.sampled_from([None] * 20 + list(Interruption)),
)
moves = st.tuples(
    samples,
    st.lists(st.floats(-3, 3), min_size=8, max_size=8),
    st.lists(st.integers(-32768, 32767), min_size=6, max_size=6),
    st.sampled_from([0] * 6 + [wire.ARM, wire.PARK, wire.STOP, wire.CLEAR, wire.END_INPUT]),
    st.integers(1, 25),
)


def assert_within_limits(twin, before, source):
    rig = twin.profile.rig
    speeds = [group.speed / group.travel for group in twin.profile.limits for _ in group.members]
    finds_itself = twin.profile.actuators.closes_loop or twin.profile.actuators.homes
    for then, now, speed in zip(before, twin.positions, speeds, strict=True):
        most = speed / twin.profile.board.rate_hz
        assert abs(now) <= 1 + 1e-12
        assert abs(now - then) <= most + ONE_STEP or (finds_itself and not twin.driving)
    if rig.name.startswith("four-post") and source is not Source.AXES:
        front_left, front_right, rear_left, rear_right = twin.positions[:4]
        assert front_left + rear_right == approx(front_right + rear_left, abs=0.001)


@pytest.mark.sampled(every=5)
@pytest.mark.parametrize("rig", shipped_names("rig"))
@settings(max_examples=12, suppress_health_check=list(HealthCheck))
@given(
    source=st.sampled_from([Source.TELEMETRY, Source.IMU, Source.AXES]),
    script=st.lists(moves, min_size=4, max_size=12),
)
def test_no_actuator_passes_its_travel_or_speed(make, rig, source, script):
    twin = make(*LIVELY, rig=rig, board="esp32", source=source)
    twin.tick(counts=[0, 0, 2048, 0, 0, 0])
    twin.tick(command=wire.ARM, counts=[0, 0, 2048, 0, 0, 0])
    for fields, axes, counts, command, ticks in script:
        for tick in range(ticks):
            before = list(twin.positions)
            twin.tick(
                TelemetrySample(time_s=twin.time_s, **fields)
                if source is Source.TELEMETRY
                else None,
                axes=axes if source is Source.AXES else None,
                counts=counts,
                command=0 if tick else command,
            )
            assert_within_limits(twin, before, source)


@pytest.mark.sampled(every=5)
@pytest.mark.parametrize("rig", ["seat-mover", "four-post", "stewart"])
def test_a_pose_out_of_reach_is_scaled_whole(make, rig):
    wide = make("safety.ramp_s=0.2", "cueing.gain=0.6", rig=rig, board="esp32")
    tight = make(
        "safety.ramp_s=0.2", "cueing.gain=0.6", *_short_travel(rig), rig=rig, board="esp32"
    )
    for twin in (wide, tight):
        twin.arm().run(4, lambda time_s: pushed(time_s, -1.3, 1.5, damage=0))
    assert max(map(abs, tight.positions)) == approx(1, abs=0.002)
    scale = tight.pose[3] / wide.pose[3]
    assert scale < 0.9
    assert tight.pose[4] == approx(scale * wide.pose[4], rel=0.005)
    tight.run(3, lambda time_s: pushed(time_s, -0.2, damage=0))
    wide.run(3, lambda time_s: pushed(time_s, -0.2, damage=0))
    assert tight.pose[4] == approx(wide.pose[4], rel=0.005)


def _short_travel(rig):
    if rig == "four-post":
        return ["rig.stroke_mm=20", "cueing.heave.limit_mm=10"]
    return ["rig.travel_deg=10", "rig.speed_limit_dps=200"]


def test_the_speed_limit_slows_every_actuator_by_one_factor(make):
    twin = make("safety.ramp_s=0.2", source=Source.AXES).arm(source=None, axes=[0, 0])
    twin.run(0.1, axes=[1, -0.5])
    assert twin.positions == approx([300 / 45 * 0.1, -300 / 45 * 0.05], abs=0.001)


def test_the_firmware_says_which_limit_is_acting():
    twin = FirmwareTwin(profile_with("safety.ramp_s=0.2"), Source.AXES).arm(None, axes=[0, 0])
    assert twin.get("limits") == [0]
    twin.tick(axes=[0.5, 0])
    assert twin.get("limits") == [wire.SPEED_LIMITED]
    twin.run(0.3, axes=[1.5, 0.6])
    assert twin.get("limits") == [wire.TRAVEL_LIMITED]
    assert twin.positions == approx([1, 0.4], abs=0.001)
    twin.tick(command=wire.STOP)
    assert (twin.get("limits"), twin.get("scale_q14")) == ([0], [1])


def test_every_tick_at_an_end_of_the_travel_counts_as_limited():
    twin = FirmwareTwin(profile_with("safety.ramp_s=0.2", "cueing.gain=3")).arm()
    flags = []
    for tick in range(1500):
        twin.tick(pushed(twin.time_s, -2, 2 + 0.1 * sin(tick / 50)) if tick % 10 == 0 else None)
        if max(map(abs, twin.positions)) > 0.996:
            flags.append(twin.get("limits")[0] & wire.TRAVEL_LIMITED)
    assert len(flags) > 500
    assert all(flags)


def test_a_target_far_out_of_reach_shrinks_the_pose_by_a_quarter_at_most_each_tick():
    twin = FirmwareTwin(profile_with("safety.ramp_s=0.2")).arm()
    twin.put("target_q14", [7 << 14, 0])
    limiter.step(twin.pipeline.limiter, twin.signals)
    assert twin.get("scale_q14") == [0.75]


def drive_then_coast(twin, seconds):
    chance = random.Random(1)
    twin.arm()
    for _ in range(round(seconds * 2)):
        force = [chance.uniform(-1.2, 1.5) for _ in range(3)]
        rates = tuple(chance.uniform(-0.5, 0.9) for _ in range(3))
        twin.run(0.5, lambda t, f=force, r=rates: pushed(t, *f, rates_radps=r, damage=0))
    twin.run(12, pushed)
    assert twin.state is State.RUNNING
    assert twin.positions == approx([0] * twin.profile.actuator_count, abs=0.0005)


def test_the_rig_returns_to_neutral_while_still_running(make):
    drive_then_coast(make(rig="stewart", board="esp32"), 5)


@pytest.mark.long
def test_there_is_no_drift_after_an_hour(make):
    drive_then_coast(make(rig="stewart", board="esp32"), 3600)


def test_groups_are_limited_apart(make):
    groups = "rig.groups=[{count=4}, {count=2, speed_limit=45}]"
    twin = make("safety.ramp_s=0.2", groups, rig="stewart", source=Source.AXES)
    twin.arm(source=None, axes=[0] * 6).run(0.2, axes=[1.6, 0.8, 0, 0, 0.9, -0.45])
    assert twin.positions == approx([1, 0.5, 0, 0, 9 / 45, -4.5 / 45], abs=0.001)
    twin.run(1, axes=[1.6, 0.8, 0, 0, 0.9, -0.45])
    assert twin.positions[4:] == approx([0.9, -0.45], abs=0.001)


@pytest.mark.parametrize(
    ("groups", "said"),
    [("[{count=1}]", "hold 1 actuators"), ("[{count=2, speed_limit=999}]", "faster")],
)
def test_groups_must_fit_the_rig(groups, said):
    with pytest.raises(ProfileError, match=said):
        profile_with(f"rig.groups={groups}")


@pytest.mark.sampled(every=5)
@pytest.mark.parametrize("acceleration", [1000, 8000, 60_000])
@pytest.mark.parametrize("rate_hz", [250, 1000])
def test_an_acceleration_limit_holds_through_any_jump_and_is_reached(make, rate_hz, acceleration):
    acceleration = min(acceleration, 0.007 * 50 * rate_hz**2)
    limits = (f"board.rate_hz={rate_hz}", f"rig.acceleration_limit={acceleration}")
    twin = make("safety.ramp_s=0.2", *limits, rig="four-post", source=Source.AXES)
    twin.arm(None, axes=[0] * 4)
    path_mm = []
    for target, seconds in ((0.9, 0.12), (-1, 0.3), (0.2, 0.03), (1, 1.3)):
        for _ in range(round(seconds * rate_hz)):
            twin.tick(axes=[target, target / 2, 0, -target / 2])
            path_mm.append(50 * twin.positions[0])
            assert twin.positions[1] == approx(twin.positions[0] / 2, abs=0.001)
    span = max(1, round(rate_hz * (0.5 / acceleration) ** 0.5))  # or rounding would swamp it
    changes = np.diff(path_mm[::span], 2) * (rate_hz / span) ** 2
    assert 0.7 * acceleration < abs(changes).max() < 1.02 * acceleration
    assert max(path_mm) <= 50 and path_mm[-1] == approx(50, abs=0.01)


@pytest.mark.parametrize("target", [0.25, -0.125])
def test_with_an_acceleration_limit_a_leg_still_arrives_exactly(make, target):
    limits = ("board.rate_hz=250", "rig.acceleration_limit=8000")
    twin = make("safety.ramp_s=0.2", *limits, rig="four-post", source=Source.AXES)
    twin.arm(None, axes=[0] * 4).run(0.6, axes=[target] * 4)
    assert twin.positions == approx([target] * 4, abs=ONE_STEP / 2)
