"""G from an IMU in a car, against the motion that the readings were worked out from."""

import random
from array import array
from math import cos, hypot, radians, sin

import numpy as np
import pytest
from pytest import approx

from seatloop.samples import GRAVITY_MPS2
from seatloop.ticks.states import Source
from support.roads import RATE_HZ, lagged, on_road
from support.twins import FirmwareTwin, ReferenceTwin, profile_with

from seatloop_fw.stages import kalman  # isort: skip

IN_CAR = "imu.carried_by=car"
_PER_COUNT = np.array([GRAVITY_MPS2 / 2048] * 3 + [np.radians(1 / 16.4)] * 3)

CORNER = {"speed": {1: 0, 5: 22}, "turn": {5: 0, 6: -0.36}}
INTO_A_WALL = on_road(24, {1: 0, 5: 25, 7: 25, 7.02: 0, 9: 0, 13: 20}, {14: 0, 15: 0.35})
# Each with the time from which it is judged.
DRIVES = {
    "a long corner": (on_road(16, **CORNER).sensed(), 0),
    "a long stop": (on_road(14, {1: 0, 8: 45, 13: 1}).sensed(), 0),
    "steep banking": (on_road(16, **CORNER, bank={6: 0, 9: 25}).sensed(), 0),
    "a hill": (on_road(18, {1: 0, 5: 20, 14: 20, 17: 2}, climb={6: 0, 8: 12}).sensed(), 0),
    "a flying start in a corner": (on_road(14, 30, {7: 0.25, 9: -0.25}).sensed(), 3),
    "a flying start on the brakes": (on_road(14, {0: 45, 4: 12}, {4: 0, 5: 0.6}).sensed(), 0),
    "parked on a slope": (on_road(16, {8: 0, 12: 15}, climb=6, bank=4).sensed(), 6),
    "parked on a steep slope": (on_road(14, 0, climb=12, bank=12).sensed(), 10),
    "a corner in reverse": (on_road(16, {1: 0, 5: -10}, {6: 0, 7: 0.6}).sensed(), 0),
    "a long slide": (on_road(20, **CORNER, slip={7: 0, 8: -35, 15: -35, 16: 0}).sensed(), 0),
    "a spin": (
        on_road(
            22, {1: 0, 5: 25, 7: 25, 11: 0, 12: 0, 16: 20}, {17: 0, 18: 0.35}, slip={6: 0, 11: 360}
        ).sensed(),
        0,
    ),
    "a crash that clips": (INTO_A_WALL.sensed(), 8.5),
    "a gyroscope 2 deg/s out": (
        on_road(20, {6: 0, 10: 22}, {11: 0, 12: 0.36}).sensed((2, -2, 2)),
        6,
    ),
}


def readings_of(twin, drive):
    """Longitudinal and lateral G, and "up", at the drive's own times."""
    ticks_s = np.arange(0, drive.times_s[-1], 1 / twin.profile.board.rate_hz)
    columns = np.column_stack([drive.force_mps2, drive.rates_radps]) / _PER_COUNT
    counts = np.column_stack([np.interp(ticks_s, drive.times_s, column) for column in columns.T])
    rows = []
    for row in counts.round().clip(-32767, 32767).astype(int).tolist():
        twin.tick(counts=row)
        rows.append((twin.long_g, twin.lateral_g, *twin.up))
    return np.column_stack([np.interp(drive.times_s, ticks_s, each) for each in np.array(rows).T])


def error_g(readings, drive, from_s=0):
    errors = (readings[:, :2] - lagged(drive.true_g))[round(from_s * RATE_HZ) :]
    return np.sqrt(np.mean(errors**2, axis=0)).max()


@pytest.mark.slow
@pytest.mark.parametrize("name", DRIVES)
def test_g_is_true_and_the_firmware_agrees_with_the_reference(name):
    drive, from_s = DRIVES[name]
    profile = profile_with(IN_CAR, board="esp32")
    firmware, reference = (
        readings_of(twin(profile, Source.IMU), drive) for twin in (FirmwareTwin, ReferenceTwin)
    )
    assert max(error_g(firmware, drive, from_s), error_g(reference, drive, from_s)) < 0.03
    assert np.abs(firmware - reference)[:, 2:].max() < 0.0005
    assert np.abs(firmware - reference)[:, :2].max() < 0.002


@pytest.mark.slow
@pytest.mark.parametrize("board", ["pico", "pico2"])
def test_at_any_rate_a_corner_reads_true_to_its_end(make, board):
    readings = readings_of(make(IN_CAR, source=Source.IMU, board=board), on_road(5, 22, -0.36))
    assert readings[-1, :2] == approx((0, 22 * 0.36 / GRAVITY_MPS2), abs=0.04)


def test_an_imu_that_is_taken_as_level_stays_so_whatever_its_gyroscope_says(make):
    twin = make(IN_CAR, "imu.level=true", source=Source.IMU, board="esp32")
    twin.run(4, counts=[-1024, 512, 2048, 300, -200, 100])
    assert (twin.long_g, twin.lateral_g, *twin.up) == approx((-0.5, -0.25, 0, 0, 1), abs=0.001)


def test_an_imu_on_the_rig_is_never_taken_to_be_in_a_car(make):
    twin = make(IN_CAR)
    twin.run(0.01, counts=[0, 1024, 1774, 0, 0, 0])
    assert twin.up == approx((0, 0.5, 0.866), abs=0.001)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_no_readings_overflow_it_and_it_finds_level_again(seed):
    chance, twin = (
        random.Random(seed),
        FirmwareTwin(profile_with(IN_CAR, board="esp32"), Source.IMU),
    )
    while twin.time_s < 6:
        most = chance.choice([300, 3000, 32767])
        counts = [chance.choice([-most, most, 0, chance.randint(-most, most)]) for _ in range(6)]
        twin.run(chance.choice([0.004, 0.1, 1]), counts=counts)
    twin.run(30, counts=[0, 0, 2048, 0, 0, 0])
    assert (twin.long_g, twin.lateral_g) == approx((0, 0), abs=0.05)


@pytest.mark.parametrize(("left_g", "is_rejected"), [(5.9, False), (6.1, True)])
def test_banking_adds_nothing_to_the_size_of_a_sideways_hit(make, left_g, is_rejected):
    twin, bank = make(IN_CAR, source=Source.IMU, board="esp32"), radians(25)
    readings_of(twin, on_road(2, 0, bank={0.5: 0, 1.5: 25}))
    force_g = (0, left_g * cos(bank) + sin(bank), cos(bank) - left_g * sin(bank))
    twin.tick(counts=[round(2048 * part) for part in force_g] + [0, 0, 0])
    assert bool(twin.rejections) == is_rejected


@pytest.mark.parametrize("variance_q28", [0, 1, 3, 1000, 1 << 28])
def test_a_measurements_expected_size_holds_however_sure_the_filter_is(variance_q28):
    state = array("i", [variance_q28] * kalman.Kalman.WORDS)
    kalman.expect(state, 0, 2048)
    deviation_q20 = 2**20 * (variance_q28 / 2**28) ** 0.5
    assert state[kalman.Kalman.SIZE_Q20] == approx(hypot(2048, 2 * deviation_q20), rel=0.002)
