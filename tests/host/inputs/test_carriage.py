"""What carried an IMU, and how it lay, from its log alone."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from seatloop.inputs import open_recording
from seatloop.rotations import from_angles
from seatloop.samples import GRAVITY_MPS2
from support.recordings import recording
from support.roads import RATE_HZ, Drive, felt, on_road

TIMES_S = np.arange(12 * RATE_HZ) / RATE_HZ
STILL = np.zeros_like(TIMES_S)
STREET = on_road(20, {4: 0, 8: 15, 17: 15, 19: 0}, {11: 0, 12: 0.3, 15: 0.3, 16: 0})
RACE = on_road(  # never at rest, nor at a steady speed
    24,
    {0: 20, 6: 45, 8: 20, 14: 45, 16: 25, 24: 50},
    {0: 0.5, 3: 0.3, 6: 0, 8: -0.6, 12: -0.3, 14: 0, 16: 0.5, 24: 0.2},
)


def in_hand(shake_mps=STILL, roll=STILL, pitch=STILL):
    return felt(np.column_stack([shake_mps, STILL, STILL]), roll, pitch, STILL)


def joined(*drives):
    return Drive(
        *map(np.concatenate, zip(*(vars(drive).values() for drive in drives), strict=True))
    )


def askew(drive, *angles):
    turn = np.array(from_angles(*angles))
    return replace(drive, force_mps2=drive.force_mps2 @ turn, rates_radps=drive.rates_radps @ turn)


def opened(tmp_path, drive, **options):
    return open_recording(drive.sensed().write(tmp_path / "imu.csv", **options))


CARRIED = {
    "a street": ("car", STREET),
    "a race": ("car", RACE),
    "a gentle drive": ("car", on_road(30, {3: 0, 23: 18})),
    "a long wait in the pits": ("car", on_road(330, {310: 0, 320: 30})),
    "a steady circle": ("car", on_road(10, 20, 0.3)),
    "a slalom": ("car", on_road(12, 18, {t: 0.4 * (-1) ** t for t in range(13)})),
    "a banked oval": ("car", on_road(20, 60, {5: 0, 7: 0.25}, bank={5: 0, 8: -30})),
    "fumbled, and then raced": ("car", joined(in_hand(roll=0.5 * np.sin(np.pi * TIMES_S)), RACE)),
    "waved": ("hand", in_hand(np.sin(4 * TIMES_S), np.sin(3 * TIMES_S), 0.5 * np.sin(2 * TIMES_S))),
    "shaken on a desk": ("hand", in_hand(0.8 * np.sin(9 * TIMES_S))),
    "slowly tilted": ("hand", in_hand(roll=0.03 * TIMES_S)),
    "left at a tilt": ("hand", in_hand(roll=STILL + 0.5)),
}


@pytest.mark.parametrize("name", CARRIED)
def test_the_motion_shows_what_carried_it_and_nothing_is_doubted(tmp_path, name):
    carried_by, drive = CARRIED[name]
    log = opened(tmp_path, drive)
    assert (log.carriage, log.warnings) == ((carried_by, False), [])


@pytest.mark.parametrize(
    ("name", "carried_by"),
    [
        ("../cases/in-car/circuit.csv.gz", "car"),
        ("imu/phyphox-rough-road.zip", "car"),
        ("imu/sensor-logger", "hand"),
    ],
)
def test_so_does_a_real_recording(name, carried_by):
    log = open_recording(recording(name))
    assert log.carriage == (carried_by, False)
    assert "mounted" not in " ".join(log.warnings)


@pytest.mark.parametrize(
    ("drive", "roll_rad", "pitch_rad", "has_gyroscope", "within_g"),
    [
        (STREET, 0.03, -0.06, False, 0.005),
        (STREET, 0.2, 0.3, True, 0.03),
        (RACE, 0, 0, False, 0.005),
        (RACE, 0, 0.4, True, 0.05),
        (RACE, 0, 0.4, False, 0.08),
    ],
)
def test_a_sensor_that_sat_askew_in_a_car_is_levelled(
    tmp_path, drive, roll_rad, pitch_rad, has_gyroscope, within_g
):
    log = opened(tmp_path, askew(drive, roll_rad, pitch_rad, 0), has_gyroscope=has_gyroscope)
    errors = np.array([each.specific_force_mps2 for each in log.samples()]) - drive.force_mps2
    assert errors.mean(axis=0) / GRAVITY_MPS2 == approx(0, abs=within_g)
    assert log.carriage == ("car", not has_gyroscope)
    assert ("taken to be level" in " ".join(log.warnings)) != has_gyroscope
