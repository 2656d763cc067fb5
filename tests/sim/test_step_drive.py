"""The virtual board's PIO against the datasheet's encodings, and the drive that it feeds."""

from math import sqrt

import pytest
from pytest import approx

from seatloop.profile import load_profile
from seatloop_sim.boards.pio import StateMachine
from seatloop_sim.kinds.pulse_counter import PulseCounter
from seatloop_sim.plant.bench import Plant
from seatloop_sim.plant.pins import Pins

STEP, DIRECTION, READY, HOME, RELEASE = 0, 1, 2, 3, 22


def test_a_program_in_the_datasheets_encoding_is_timed_to_the_cycle():
    # pull block side 0; out x, 4 side 1 [2]; jmp x-- to itself side 1; out pins, 1 side 0
    pins = Pins()
    machine = StateMachine([1_000_000, STEP, DIRECTION, 1, 0x80A0, 0x7224, 0x1042, 0x6001], pins)
    machine.fifo.append(0b1_0101)
    machine.run_step(0)
    assert pins.edges(STEP) == [(1, 1), (1 + 3 + 6, 0)]
    assert pins.edges(DIRECTION) == [(10, 1)]


@pytest.mark.parametrize(
    ("turn_us", "rise_us", "fall_us", "counted"),
    [(0, 5, 7.5, 1), (0, 5, 7, 0), (1, 5, 8, -1)],
    ids=["in time", "too short", "too soon after the direction"],
)
def test_a_drive_misses_what_breaks_its_timings(turn_us, rise_us, fall_us, counted):
    pins = Pins()
    for pin, time_us, level in ((DIRECTION, turn_us, 1), (STEP, rise_us, 1), (STEP, fall_us, 0)):
        pins.edge(pin, time_us, level)
    assert PulseCounter(pulse_us=2.5, set_up_us=5).count(pins, STEP, DIRECTION) == counted


def raised(*changes, to_mm=0):
    plant = Plant(load_profile("pico", "four-post-step", overrides=changes))
    for drive in plant.actuators:
        drive.target = to_mm
    run(plant, 0.6)
    return plant


def run(plant, seconds):
    for _ in range(round(1000 * seconds)):
        plant.step()


def test_disabled_it_falls_as_slowly_as_its_rotor_lets_it():
    plant = raised("payload.mass_kg=200", "payload.inertia_kgm2=[18, 50, 50]")
    plant.pins.set(RELEASE, 1)
    run(plant, sqrt(2 * 40 / 980))  # 50 kg on 407 kg of rotor and screw, through 90 %
    assert plant.actuators[0].position == approx(-40, rel=0.1)
    run(plant, 0.1)
    assert plant.actuators[0].position == -50


def test_a_load_past_its_peak_torque_stays_down_and_trips_it_after_four_seconds():
    plant = raised("payload.mass_kg=3500")  # 8.6 kN on a post, of 8.1
    run(plant, 3.3)
    assert plant.actuators[0].position == -50 and READY in plant.grounded_pins()
    run(plant, 0.2)
    assert READY not in plant.grounded_pins()
    assert raised("payload.mass_kg=2500").actuators[0].position == approx(0, abs=0.05)


@pytest.mark.parametrize("to_mm", [-50.5, -49, 50.5])
def test_it_signals_torque_only_against_a_hard_stop(to_mm):
    plant = raised(to_mm=to_mm)
    assert (HOME in plant.grounded_pins()) == (abs(to_mm) > 50)
    assert abs(plant.actuators[0].position) <= 50


def test_ready_lines_in_series_open_when_any_drive_does():
    pins = "pins.steppers=[[0, 1, 2, 3], [4, 5, 2, 7], [8, 9, 2, 11], [12, 13, 2, 17]]"
    plant = raised(pins)
    assert READY in plant.grounded_pins()
    plant.actuators[2].suffer("drive-alarm")
    assert READY not in plant.grounded_pins()


@pytest.mark.parametrize(("past_mm", "trips_s"), [(0.07, None), (0.12, 8), (0.2, 4)])
def test_pressed_on_its_stop_it_trips_as_its_manual_says(past_mm, trips_s):
    """The frame takes rated torque at 0.05 mm. The drive bears 200 % for 8 s, and 300 % for 4."""
    plant = Plant(load_profile("pico", "four-post-step"))
    drive, steps = plant.actuators[0], 0
    drive.target -= past_mm
    while steps < 9000 and not drive.has_alarm:
        drive.step(plant.pins)
        steps += 1
    assert steps == approx(1000 * (trips_s or 9), abs=40)
