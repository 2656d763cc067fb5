"""A park lowers a loaded motor rig before its bridges go off, judged at the simulated seat."""

from math import degrees, dist

import pytest
from pytest import approx

from seatloop.profile import load_profile
from seatloop.ticks.states import State
from seatloop_fw import wire
from seatloop_sim.plant.platform import Platform
from support.campaign import run_schedule
from support.campaign_drives import ONE_ENABLE
from support.closed_loop import ClosedLoop
from support.trial import Trial
from support.twins import profile_with

RIG = "seat-mover-wiper"
END_STOP_DEG = 72
# A truck's wiper motors under a seat whose weight is behind its joint
REAR_HEAVY = (
    *("payload.mass_kg=100", "payload.center_mm=[-80, 0, 350]"),
    *("motor.voltage_v=24", "motor.no_load_rpm=52", "motor.no_load_current_a=1"),
    *("motor.stall_torque_nm=60", "motor.stall_current_a=25"),
    *("motor.gear_ratio=40", "motor.rotor_inertia_kgm2=1e-4"),
)


def parked(*changes):
    """The rig, and the seat's angles on each tick from the park until well after it."""
    profile = profile_with("board.rate_hz=250", "safety.ramp_s=0.2", *changes, rig=RIG)
    rig, seat, angles = ClosedLoop(Trial(profile)), Platform(profile), []
    for tick in range(profile.ticks(2)):  # it sags before it is armed
        rig.tick(command=wire.ARM * (tick == profile.ticks(0.6)))
        seat.step([motor.position for motor in rig.motors])
    rig.tick(command=wire.PARK)
    off_ticks = 0
    while off_ticks < 100:
        rig.tick()
        off_ticks += not rig.twin.driving
        seat.step([motor.position for motor in rig.motors])
        angles.append(seat.pose[3:])
    assert (rig.twin.state, rig.twin.comparison.failure) == (State.DISARMED, None)
    return rig, angles


@pytest.mark.slow
@pytest.mark.parametrize(
    "changes",
    [
        REAR_HEAVY,
        (*REAR_HEAVY, "payload.center_mm=[-120, 70, 350]", "board.rate_hz=1000"),
        (*REAR_HEAVY, "actuators.proportional=3"),
        (*REAR_HEAVY, "payload.center_mm=[0, 90, 350]"),
        ("plant.load_duty=0.35",),
        ("plant.load_duty=-0.25",),
        ("plant.load_duty=0.09",),
    ],
    ids=["rear-heavy", "lopsided", "soft", "rolling", "heavy", "lifted", "barely sinking"],
)
def test_the_seat_sinks_at_under_5_degrees_a_second_and_the_reference_agrees(changes):
    rig, angles = parked(*changes)
    span = rig.twin.profile.ticks(0.04)
    rates_dps = [degrees(dist(*pair)) / 0.04 for pair in zip(angles, angles[span:], strict=False)]
    print(f"{max(rates_dps):.1f} deg/s, for {rig.twin.time_s - 2:.1f} s")
    assert max(rates_dps) < 5
    assert abs(rig.shafts[-1]) == approx(END_STOP_DEG, abs=0.5)


@pytest.mark.parametrize("noise", [1.5, 4])
def test_a_rig_that_stays_up_by_itself_is_left_at_neutral(noise):
    rig, _ = parked(f"plant.pot_noise_counts={noise}")
    assert rig.shafts[-1] == approx(0, abs=1)
    assert rig.twin.time_s < 3.4


@pytest.mark.slow
@pytest.mark.parametrize("killed_s", [0.341, 0.397])
def test_an_esp32s_pot_noise_is_not_taken_for_a_load(killed_s):
    assert run_schedule([f"host-killed@{killed_s}"], RIG, "esp32-s3", is_level=True).broken == {}


@pytest.mark.parametrize("rig", ["seat-mover", RIG, "four-post-step"])
@pytest.mark.parametrize("code", range(1, 16))
def test_every_stop_says_what_is_powered_and_what_moves(rig, code):
    stop = load_profile("pico", rig).explain(code)
    assert stop.aftermath in str(stop)
    assert any(word in stop.aftermath for word in ("supply", "powered"))
    assert any(word in stop.aftermath for word in ("sink", "hold", "let down"))


def test_a_reset_is_said_to_drop_the_rig_only_on_a_wiring_where_it_does():
    new, old = (load_profile("pico", "four-post-step", overrides=o) for o in ((), ONE_ENABLE))
    assert "stay powered and hold" in new.explain(wire.BOARD_RESET).aftermath
    assert "released, and the rig sinks" in old.explain(wire.BOARD_RESET).aftermath
    assert "the board is reset or flashed, the rig sinks" in old.explain(wire.TICK_ERROR).aftermath
