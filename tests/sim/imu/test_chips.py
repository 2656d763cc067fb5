"""Each chip is driven through its registers alone, and judged by its datasheet."""

import struct
from dataclasses import dataclass
from math import degrees, radians, sqrt, tau

import numpy as np
import pytest

from seatloop.errors import ProfileError
from seatloop_sim.imu import CHIP_NAMES, SensorErrors, make_chip
from support.recordings import recording

G = 9.80665


@dataclass
class Signal:
    """Motion given by a formula: time to six columns."""

    formula: object
    step_s: float = 0.001

    def history(self, time_s, count):
        times_s = (round(time_s / self.step_s) + np.arange(1 - count, 1)) * self.step_s
        return np.zeros((count, 6)) + self.formula(times_s[:, None])


def steady(x_g=0.0, y_g=0.0, z_g=1.0, dps=(0, 0, 0)):
    return Signal(lambda _: np.array([x_g * G, y_g * G, z_g * G, *map(radians, dps)]))


def family(name):
    return name[:3]


def started(name, motion, settings=None, **options):
    """A chip that was configured and turned on at time zero."""
    chip = make_chip(name, motion, **{"ideal": True, **options})
    writes = {
        "mpu": {0x6B: 0x01, 0x38: 0x01, **(settings or {})},
        "lsm": {0x10: 0x80, 0x11: 0x80, **(settings or {})},
        "icm": {**(settings or {}), 0x4E: 0x0F},
    }[family(name)]
    for register, value in writes.items():
        chip.write(register, bytes([value]), 0.0)
    return chip


def counts(name, chip, time_s):
    """Accelerometer and then gyroscope, from one burst."""
    if family(name) == "mpu":
        return struct.unpack(">3h2x3h", chip.read(0x3B, 14, time_s))
    if family(name) == "icm":
        return struct.unpack(">2x6h", chip.read(0x1D, 14, time_s))
    words = struct.unpack("<2x6h", chip.read(0x20, 14, time_s))
    return words[3:] + words[:3]


def record(name, chip, rate_hz, count, start_s=1.0):
    times_s = (round(start_s * rate_hz) + np.arange(count)) / rate_hz
    return times_s, np.array([counts(name, chip, time_s) for time_s in times_s.tolist()], float)


@pytest.mark.parametrize(
    ("name", "address", "register", "identity"),
    [
        ("mpu6050", 0x68, 0x75, 0x68),
        ("mpu6050-clone", 0x68, 0x75, 0x72),
        ("mpu6500", 0x68, 0x75, 0x70),
        ("mpu9250", 0x68, 0x75, 0x71),
        ("lsm6ds3", 0x6A, 0x0F, 0x69),
        ("lsm6dsox", 0x6A, 0x0F, 0x6C),
        ("icm42688p", 0x68, 0x75, 0x47),
    ],
)
def test_the_identity_is_fixed_and_the_same_at_either_address(name, address, register, identity):
    assert make_chip(name, steady()).address == address
    chip = started(name, steady(), address=address + 1)
    chip.write(register, b"\x00", 0.5)
    assert (chip.address, chip.read(register, 1, 0.5)[0]) == (address + 1, identity)


def test_an_unknown_chip_or_address_is_refused_with_the_choices():
    with pytest.raises(ProfileError, match="lsm6dsox"):
        make_chip("bmi270", steady())
    with pytest.raises(ProfileError, match="0x68 or 0x69"):
        make_chip("mpu6050", steady(), address=0x6A)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("mpu6050", (0,) * 6),
        ("mpu6500", (0, 0, 16384, 0, 0, 0)),
        ("lsm6ds3", (0,) * 6),
        ("lsm6dsox", (0,) * 6),
        ("icm42688p", (-32768,) * 6),
    ],
)
def test_power_on_and_a_brown_out_give_the_same_state(name, expected):
    assert counts(name, make_chip(name, steady(), ideal=True), 0.5) == expected
    chip = started(name, steady(), {0x1C: 0x18} if family(name) == "mpu" else {})
    assert counts(name, chip, 0.5) != expected
    chip.brown_out(0.5)
    assert counts(name, chip, 1.0) == expected


@pytest.mark.parametrize(
    ("name", "settings", "per_g", "per_dps"),
    [
        ("mpu6050", {0x1C: 0x00, 0x1B: 0x00}, 16384, 131),
        ("mpu6050", {0x1C: 0x08, 0x1B: 0x10}, 8192, 32.8),
        ("mpu6050", {0x1C: 0x10, 0x1B: 0x08}, 4096, 65.5),
        ("mpu9250", {0x1C: 0x18, 0x1B: 0x18}, 2048, 16.4),
        ("lsm6ds3", {0x10: 0x80, 0x11: 0x80}, 1000 / 0.061, 1000 / 8.75),
        ("lsm6ds3", {0x10: 0x84, 0x11: 0x8C}, 1000 / 0.488, 1000 / 70),
        ("lsm6dsox", {0x10: 0x88, 0x11: 0x82}, 1000 / 0.122, 1000 / 4.375),
        ("lsm6dsox", {0x10: 0x8C, 0x11: 0x84}, 1000 / 0.244, 1000 / 17.5),
        ("lsm6dsox", {0x10: 0x84, 0x17: 0x02, 0x11: 0x88}, 1000 / 0.061, 1000 / 35),
        ("icm42688p", {}, 2048, 16.4),
        ("icm42688p", {0x50: 0x66, 0x4F: 0x66}, 16384, 131),
    ],
)
def test_each_range_has_its_datasheet_scale(name, settings, per_g, per_dps):
    chip = started(name, steady(0.5, -0.25, 1.0, dps=(100, -50, 10)), settings)
    expected = [per_g * g for g in (0.5, -0.25, 1)] + [per_dps * dps for dps in (100, -50, 10)]
    assert counts(name, chip, 0.5) == pytest.approx(expected, abs=0.51)


@pytest.mark.parametrize(("name", "lowest"), [("mpu6050", -32768), ("icm42688p", -32766)])
def test_readings_clip_and_never_wrap(name, lowest):
    chip = started(name, steady(40, -40, 0, dps=(-5000, 0, 5000)))
    assert counts(name, chip, 0.5) == (32767, lowest, 0, lowest, 0, 32767)


ACCEL, GYRO = 0, 3
FILTERS = [
    # chip, registers, sensor, output rate, bandwidth in Hz, delay in ms
    ("mpu6050", {0x1A: 1}, ACCEL, 1000, 184, 2.0),
    ("mpu6050", {0x1A: 2}, ACCEL, 1000, 94, 3.0),
    ("mpu6050", {0x1A: 3}, ACCEL, 1000, 44, 4.9),
    ("mpu6050", {0x1A: 4}, ACCEL, 1000, 21, 8.5),
    ("mpu6050", {0x1A: 5}, ACCEL, 1000, 10, 13.8),
    ("mpu6050", {0x1A: 6}, ACCEL, 1000, 5, 19.0),
    ("mpu6050", {0x1A: 0}, GYRO, 1000, 256, 0.98),
    ("mpu6050", {0x1A: 2}, GYRO, 1000, 98, 2.8),
    ("mpu6050", {0x1A: 6}, GYRO, 1000, 5, 18.6),
    ("mpu6500", {0x1A: 6}, GYRO, 1000, 5, 33.5),
    ("mpu6500", {0x1A: 6, 0x1D: 2}, ACCEL, 1000, 92, 7.8),
    ("mpu9250", {0x1A: 6, 0x1D: 2}, ACCEL, 1000, 99, 2.88),
    ("mpu9250", {0x1A: 6}, ACCEL, 1000, 218, 1.88),
    ("icm42688p", {}, ACCEL, 1000, 231, 2.1),
    ("icm42688p", {0x52: 0x47}, ACCEL, 1000, 97, 3.7),
    ("icm42688p", {0x52: 0x47}, GYRO, 1000, 21, 12.0),
    ("icm42688p", {0x52: 0x33, 0x50: 0x0F}, ACCEL, 500, 59, 6.4),
    ("icm42688p", {0x50: 0x08}, ACCEL, 100, 92, 5.1),
    ("lsm6ds3", {0x10: 0x60}, ACCEL, 416, 200, None),
    ("lsm6ds3", {0x10: 0x82, 0x13: 0x80}, ACCEL, 1666, 100, None),
    ("lsm6ds3", {0x10: 0x70, 0x17: 0xC0}, ACCEL, 833, 833 / 9, None),
    ("lsm6dsox", {0x10: 0x72, 0x17: 0x20}, ACCEL, 833, 83.3, None),
    ("lsm6dsox", {0x11: 0xA0, 0x13: 0x02, 0x15: 2}, GYRO, 6664, 171, None),
]


@pytest.mark.parametrize("step_s", [1e-3, 1e-4])
@pytest.mark.parametrize(("name", "settings", "column", "rate_hz", "hz", "delay_ms"), FILTERS)
def test_the_filter_has_its_datasheet_bandwidth_and_delay(
    name, settings, column, rate_hz, hz, delay_ms, step_s
):
    chip = started(name, Signal(lambda _: 1.0, step_s), settings)
    full = counts(name, chip, 0.5)[column]

    chip.motion = Signal(lambda time_s: np.sin(tau * hz * time_s), step_s)
    times_s, rows = record(name, chip, rate_hz, 200)
    on_grid_s = np.round(times_s / step_s) * step_s
    basis = np.c_[np.sin(tau * hz * on_grid_s), np.cos(tau * hz * on_grid_s)]
    fit = np.linalg.lstsq(basis, rows[:, column], rcond=None)[0]
    assert np.hypot(*fit) / full == pytest.approx(sqrt(0.5), abs=0.01)

    if delay_ms is not None:
        # Behind a ramp, a filter lags by its delay.
        chip.motion = Signal(lambda time_s: 100 * (time_s - 10), step_s)
        assert -10 * counts(name, chip, 10.0)[column] / full == pytest.approx(delay_ms, abs=0.02)


@pytest.mark.parametrize(
    ("name", "settings", "rate_hz"),
    [
        ("mpu6050", {0x1A: 1, 0x19: 9}, 100),
        ("mpu6050", {0x1A: 0, 0x19: 15}, 500),
        ("mpu6050", {0x1A: 0, 0x19: 0}, 1000),
        ("mpu6500", {0x1A: 0, 0x19: 15}, 1000),
        ("lsm6ds3", {0x10: 0x40}, 104),
        ("lsm6dsox", {0x10: 0x70}, 833),
        ("icm42688p", {0x50: 0x0F}, 500),
    ],
)
def test_the_accelerometer_holds_its_value_between_samples(name, settings, rate_hz):
    chip = started(name, Signal(lambda time_s: 19 * (time_s - 1.5), 1e-4), settings)
    _, rows = record(name, chip, 2000, 2001)
    assert np.count_nonzero(np.diff(rows[:, 0])) == rate_hz


@pytest.mark.parametrize(
    ("name", "settings", "rate_hz", "column", "expected_counts"),
    [
        # density x root of bandwidth x counts per unit; two poles let 5 % more through
        ("mpu6050", {0x1A: 2}, 1000, ACCEL, 400e-6 * sqrt(94) * 16384),
        ("mpu6050", {0x1A: 2}, 1000, GYRO, 0.005 * sqrt(98) * 131),
        ("mpu6500", {0x1A: 2, 0x1D: 2}, 1000, ACCEL, 300e-6 * sqrt(92) * 16384),
        ("mpu6500", {0x1A: 2}, 1000, GYRO, 0.01 * sqrt(92) * 131),
        ("lsm6ds3", {0x10: 0x70}, 833, ACCEL, 90e-3 * sqrt(400) / 0.061),
        ("lsm6dsox", {0x10: 0x74}, 833, ACCEL, 110e-3 * sqrt(416) / 0.488),
        ("icm42688p", {0x50: 0x66}, 1000, ACCEL, 65e-6 * sqrt(231) * 16384),
        ("icm42688p", {0x4F: 0x66}, 1000, GYRO, 0.0028 * sqrt(231) * 131),
    ],
)
def test_noise_follows_the_datasheet_density(name, settings, rate_hz, column, expected_counts):
    _, rows = record(name, started(name, steady(), settings, ideal=False), rate_hz, 3000)
    assert rows[:, column].std() == pytest.approx(1.05 * expected_counts, rel=0.08)


def test_averaging_filtered_samples_leaves_the_noise_that_the_density_predicts():
    chip = started("mpu6050", steady(), {0x1A: 3}, ideal=False)
    _, rows = record("mpu6050", chip, 1000, 10_000)
    means_g = rows[:, :3].reshape(100, 100, 3).mean(axis=1) / 16384
    assert means_g.std(axis=0).mean() == pytest.approx(400e-6 / sqrt(2 * 0.1), rel=0.15)


def test_a_real_mpu6050_is_quieter_than_the_model_but_not_by_much():
    real = np.loadtxt(recording("imu/mpu6050-ten-poses.csv"), delimiter=",", skiprows=5)[:3000]
    chip = started("mpu6050", steady(), {0x19: 79}, ideal=False)
    _, model = record("mpu6050", chip, 100, 3000)
    ratios = model.std(axis=0) / real.std(axis=0)
    assert ratios[:3].min() > 1
    assert ratios[:3].max() < 2.5
    assert ratios[3:] == pytest.approx(1, abs=0.35)


def test_the_seed_decides_the_noise_however_often_the_chip_is_read():
    often, seldom, other = (
        started("mpu6050", steady(), seed=seed, ideal=False) for seed in (1, 1, 2)
    )
    record("mpu6050", often, 1000, 50)
    assert counts("mpu6050", often, 2.0) == counts("mpu6050", seldom, 2.0)
    assert counts("mpu6050", often, 2.0) != counts("mpu6050", other, 2.0)


@pytest.mark.parametrize(
    ("name", "offset_mg", "offset_dps", "gain"),
    [("mpu6050", 50, 3.5, 0.03), ("lsm6dsox", 20, 1, 0.01), ("icm42688p", 20, 0.5, 0.005)],
)
def test_drawn_errors_fill_the_typical_range(name, offset_mg, offset_dps, gain):
    parts = [make_chip(name, steady(), seed=seed).errors for seed in range(40)]
    for worst, limit in [
        (max(abs(part.accel_offset_mps2[0]) for part in parts) / G * 1000, offset_mg),
        (max(abs(degrees(part.gyro_offset_radps[1])) for part in parts), offset_dps),
        (max(abs(part.accel_gain[2] - 1) for part in parts), gain),
    ]:
        assert 0.8 * limit < worst <= limit


def test_the_errors_of_the_recorded_part_give_its_reading_until_the_chip_is_made_ideal():
    chip = started("mpu6050", steady(), ideal=False)
    chip.errors = SensorErrors(accel_offset_mps2=(0, 0, -0.112 * G), accel_gain=(1, 1, 1.021))
    _, rows = record("mpu6050", chip, 1000, 300)
    assert rows[:, 2].mean() / 16384 == pytest.approx(0.91, abs=0.003)
    chip.ideal = True
    assert counts("mpu6050", chip, 2.0) == (0, 0, 16384, 0, 0, 0)


@pytest.mark.parametrize("name", CHIP_NAMES)
def test_a_stuck_chip_repeats_itself_until_it_is_freed(name):
    chip = started(name, steady(), ideal=False)
    before = counts(name, chip, 0.5)
    chip.stuck, chip.motion = True, steady(1.0)
    assert counts(name, chip, 0.6) == before
    chip.stuck = False
    assert counts(name, chip, 0.7)[0] > before[0] + 1000
