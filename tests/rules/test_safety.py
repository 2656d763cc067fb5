from itertools import pairwise

import pytest
from pytest import approx

from seatloop.kinds.servo import Servos
from seatloop.samples import Interruption, TelemetrySample
from seatloop.ticks.states import Source, State
from seatloop_fw import wire
from support.twins import FirmwareTwin, profile_with, pushed

AT_REST = [0, 0, 2048, 0, 0, 0]


def braking(time_s):
    return pushed(time_s, -0.5)


@pytest.fixture
def running(make):
    twin = make("safety.ramp_s=0.2").arm(braking)
    twin.run(0.5, braking)
    assert twin.state is State.RUNNING and twin.driving and twin.positions[0] > 0.25
    return twin


def ticks_until(twin, state, source=None, **inputs):
    start = twin.ticks
    while twin.state is not state:
        assert twin.ticks - start < 3000
        twin.run(0.001, source, **inputs)
    return twin.ticks - start


def test_it_starts_disarmed_and_telemetry_alone_moves_nothing(make):
    twin = make()
    twin.run(0.5, braking)
    assert (twin.state, twin.driving, twin.positions) == (State.DISARMED, False, [0, 0])
    assert twin.long_g < -0.4


def test_arming_fades_in_along_a_smoothstep(make):
    twin = make()
    twin.run(1.5, braking)
    twin.tick(command=wire.ARM)
    twin.run(0.249, braking)
    assert twin.state is State.ARMING
    quarter = twin.pose[4]
    assert ticks_until(twin, State.RUNNING, braking) == 750
    assert quarter / twin.pose[4] == approx(3 / 16 - 2 / 64, abs=0.002)


def test_with_the_outputs_off_it_runs_but_never_drives(make):
    twin = make("safety.ramp_s=0.2", outputs=False).arm(braking, flags=wire.STOP_OPEN)
    assert (twin.state, twin.driving) == (State.RUNNING, False)


def test_armed_with_no_telemetry_it_holds_neutral(make):
    twin = make("safety.ramp_s=0.2").arm(source=None)
    assert (twin.state, twin.driving, twin.positions) == (State.HOLDING, True, approx([0, 0]))


def test_250_ms_of_silence_eases_to_neutral_and_telemetry_brings_it_back(running):
    running.tick(braking(running.time_s))
    assert ticks_until(running, State.HOLDING) == 250
    path = [running.positions[0]]
    for _ in range(200):
        running.tick()
        path.append(running.positions[0])
    assert path[-1] == approx(0, abs=1e-4)
    assert (
        max(abs(b - a) for a, b in pairwise(path)) < 1.5 * path[0] / 200 + 0.0005
    )  # a smoothstep, rounded
    running.run(0.6, braking)
    assert running.state is State.RUNNING and running.positions[0] > 0.25


def test_a_pause_eases_out_at_once(running):
    running.tick(TelemetrySample(time_s=running.time_s, interruption=Interruption.PAUSE))
    assert running.state is State.HOLDING and running.positions[0] > 0.25


def test_parking_reaches_neutral_before_the_outputs_go_off(running):
    running.tick(command=wire.PARK)
    assert (running.state, running.driving) == (State.PARKING, True)
    assert ticks_until(running, State.DISARMED, braking) == 200 + 250 - 2
    assert (running.driving, running.reason) == (False, wire.PARKED)
    assert running.positions == approx([0, 0], abs=1e-4)


def test_a_lost_link_parks_and_latches_though_the_link_comes_back(running):
    running.tick(flags=wire.LINK_SILENT)
    running.tick(command=wire.PARK)
    assert (running.state, running.reason) == (State.PARKING, wire.LINK_LOST)
    ticks_until(running, State.FAULT, braking)
    assert running.positions == approx([0, 0], abs=1e-4)
    running.tick(command=wire.ARM)
    assert (running.state, running.reason, running.driving) == (State.FAULT, wire.LINK_LOST, False)


@pytest.mark.parametrize(
    ("inputs", "reason"),
    [
        ({"flags": wire.STOP_OPEN}, wire.EMERGENCY_STOP),
        ({"flags": wire.OVERLOADED}, wire.OVERRUN),
        ({"command": wire.STOP}, wire.HOST_STOP),
    ],
)
def test_a_stop_cuts_the_outputs_on_its_own_tick_and_keeps_its_reason(running, inputs, reason):
    running.tick(**inputs)
    assert (running.state, running.reason, running.driving) == (State.FAULT, reason, False)
    for command in (wire.ARM, wire.PARK, wire.STOP):
        running.tick(braking(running.time_s), command=command, flags=wire.LINK_SILENT)
        assert (running.state, running.reason, running.driving) == (State.FAULT, reason, False)
    running.tick(command=wire.CLEAR)
    assert (running.state, running.reason) == (State.DISARMED, wire.NO_REASON)


def test_it_never_drives_while_the_emergency_stop_is_open(make):
    twin = make()
    twin.tick(flags=wire.STOP_OPEN)
    assert twin.state is State.DISARMED
    twin.tick(command=wire.ARM, flags=wire.STOP_OPEN)
    assert (twin.state, twin.reason, twin.driving) == (State.FAULT, wire.EMERGENCY_STOP, False)


def test_arming_after_a_stop_starts_from_where_the_rig_was_left(running):
    running.tick(command=wire.STOP)
    left_at = running.positions[0]
    running.run(0.3)
    running.tick(command=wire.CLEAR)
    running.tick(command=wire.ARM)
    assert running.positions[0] == approx(left_at, abs=0.001)
    running.run(0.099)
    assert running.positions[0] == approx(left_at / 2, abs=0.002)
    running.run(0.1)
    assert running.positions[0] == approx(0, abs=1e-4)


def test_commands_that_do_not_fit_the_state_do_nothing(make, running):
    for command in (wire.ARM, wire.CLEAR):
        running.tick(command=command)
        assert running.state is State.RUNNING
    disarmed = make()
    disarmed.tick(command=wire.PARK, flags=wire.LINK_SILENT | wire.OVERLOADED)
    assert (disarmed.state, disarmed.reason) == (State.DISARMED, wire.NO_REASON)


def test_a_missing_imu_stops_the_rig_only_if_it_was_driving_it(make, running):
    running.run(0.2, braking)
    assert running.state is State.RUNNING

    twin = make("safety.ramp_s=0.2", source=Source.IMU).arm(source=None, counts=AT_REST)
    twin.run(0.049)
    twin.tick(counts=AT_REST)
    assert ticks_until(twin, State.PARKING) == 50
    ticks_until(twin, State.FAULT)
    assert twin.reason == wire.IMU_LOST


@pytest.mark.parametrize(
    ("source", "inputs"), [(Source.AXES, {"axes": [0, 0]}), (Source.IMU, {"counts": AT_REST})]
)
def test_short_silences_do_not_add_up(make, source, inputs):
    twin = make("safety.ramp_s=0.2", source=source).arm(source=None, **inputs)
    for tick in range(400):
        twin.tick(**inputs if tick % 10 == 0 else {})
        assert twin.state is State.RUNNING


def test_every_parking_settles_as_long_as_the_first(make):
    twin, lengths = make("safety.ramp_s=0.2"), []
    for _ in range(2):
        twin.arm().tick(command=wire.PARK)
        lengths.append(ticks_until(twin, State.DISARMED))
    assert lengths == approx([200 + 250] * 2, abs=3)


def test_once_armed_nothing_is_left_of_where_the_rig_stood(make):
    twin = make("safety.ramp_s=0.2", source=Source.AXES, board="esp32").arm(None, axes=[1, 1])
    twin.tick(command=wire.STOP)
    twin.tick(command=wire.CLEAR)
    twin.arm(None, axes=[0, 0]).run(0.1, axes=[0, 0])
    assert twin.positions == [0, 0]


class TestTheButton:
    """Only a board with no host has one, so the reference never meets it."""

    def press(self, twin, seconds=0.04):
        twin.run(0.01, counts=AT_REST, flags=wire.LINK_SILENT)
        twin.run(seconds, counts=AT_REST, flags=wire.LINK_SILENT | wire.BUTTON_DOWN)
        return twin.state

    def standalone(self, mode=wire.HOSTLESS):
        return FirmwareTwin(profile_with(), Source.IMU, mode=mode)

    def test_it_arms_parks_and_clears(self):
        twin = self.standalone()
        assert self.press(twin) is State.ARMING
        assert self.press(twin, 0.3) is State.PARKING
        twin.tick(counts=AT_REST, flags=wire.STOP_OPEN)
        assert twin.state is State.FAULT
        assert self.press(twin) is State.DISARMED

    def test_a_bounce_does_nothing(self):
        assert self.press(self.standalone(), 0.039) is State.DISARMED

    def test_a_button_that_is_down_at_boot_does_nothing(self):
        twin = self.standalone()
        twin.run(0.2, counts=AT_REST, flags=wire.BUTTON_DOWN)
        assert twin.state is State.DISARMED

    def test_it_does_nothing_while_a_host_is_in_charge(self):
        assert self.press(self.standalone(mode=0)) is State.DISARMED


@pytest.mark.parametrize(
    ("ending", "state"),
    [
        ({}, State.HOLDING),
        ({"command": wire.PARK}, State.DISARMED),
        ({"flags": wire.LINK_SILENT}, State.FAULT),
    ],
)
def test_the_ramp_waits_for_actuators_that_are_not_ready(make, ending, state):
    twin = make("safety.ramp_s=0.2")
    twin.tick(command=wire.ARM, flags=wire.NOT_READY)
    twin.run(0.5, lambda time_s: pushed(time_s, 1), flags=wire.NOT_READY)
    assert (twin.state, twin.driving, twin.positions) == (State.ARMING, True, [0, 0])
    twin.tick(**ending | {"flags": ending.get("flags", 0) | wire.NOT_READY})
    assert twin.driving == (not ending)
    twin.run(0.3)
    assert twin.state is state


def test_a_kind_with_a_park_position_is_eased_there_and_back(make, monkeypatch):
    monkeypatch.setattr(Servos, "park_positions", (-0.5, 0.25))
    twin = make("safety.ramp_s=0.2").arm(source=None)
    for _ in range(2):
        twin.tick(command=wire.PARK)
        twin.run(0.099)
        assert twin.positions == approx([-0.25, 0.125], abs=0.001)
        twin.run(0.4)
        assert (twin.state, twin.positions) == (State.DISARMED, approx([-0.5, 0.25], abs=0.001))
        assert twin.arm(source=None).positions == approx([0, 0], abs=0.001)
