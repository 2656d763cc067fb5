"""The traps that a driver has to step round."""

import struct

import pytest

from seatloop_sim.imu import MotionLog, make_chip


def turning(name):
    """A level chip that turns about x at 1 rad/s."""
    motion = MotionLog(0.001)
    for _ in range(1000):
        motion.append((0, 0, 9.80665, 1, 0, 0))
    return make_chip(name, motion, ideal=True)


def poke(chip, register, value, time_s):
    chip.write(register, bytes([value]), time_s)


def peek(chip, register, time_s):
    return chip.read(register, 1, time_s)[0]


def word(chip, register, time_s, order=">"):
    return struct.unpack(order + "h", chip.read(register, 2, time_s))[0]


@pytest.mark.parametrize(
    ("name", "register", "bit", "reset_s", "after", "setting"),
    [
        ("mpu6050", 0x6B, 0x80, 0.1, 0x40, 0x6B),
        ("mpu6500", 0x6B, 0x80, 0.1, 0x01, 0x19),
        ("lsm6ds3", 0x12, 0x01, 0.001, 0x04, 0x10),
        ("icm42688p", 0x11, 0x01, 0.001, 0x00, 0x50),
    ],
)
def test_a_reset_restores_defaults_and_loses_writes_until_its_bit_clears(
    name, register, bit, reset_s, after, setting
):
    chip = turning(name)
    default = peek(chip, setting, 0.0)
    poke(chip, setting, 0x02, 0.0)
    poke(chip, register, bit, 1.0)
    poke(chip, setting, 0x03, 1 + 0.99 * reset_s)
    assert peek(chip, register, 1 + 0.99 * reset_s) & bit
    assert peek(chip, register, 1 + reset_s) == after
    assert peek(chip, setting, 1 + reset_s) == default
    poke(chip, setting, 0x03, 1 + reset_s)
    assert peek(chip, setting, 1 + reset_s) == 0x03


@pytest.mark.parametrize(
    ("name", "register", "value", "data", "start_s", "blank"),
    [
        ("mpu6050", 0x6B, 0x01, 0x43, 0.03, 0),
        ("lsm6ds3", 0x11, 0x80, 0x22, 0.08, 0),
        ("lsm6dsox", 0x11, 0x80, 0x22, 0.035, 0),
        ("icm42688p", 0x4E, 0x0F, 0x25, 0.03, -32768),
        ("icm42688p", 0x4E, 0x0F, 0x23, 0.01, -32768),
    ],
)
def test_data_comes_only_after_the_start_up_time(name, register, value, data, start_s, blank):
    chip = turning(name)
    poke(chip, register, value, 1.0)
    assert word(chip, data, 1 + start_s - 0.0001) == blank
    assert word(chip, data, 1 + start_s + 0.001) != blank


@pytest.mark.parametrize("keeps", [False, True])
def test_whether_a_sleeping_mpu_keeps_writes_is_a_choice(keeps):
    chip = turning("mpu6050")
    chip.keeps_writes_while_asleep = keeps
    poke(chip, 0x1C, 0x18, 0.0)
    assert peek(chip, 0x1C, 0.0) == (0x18 if keeps else 0)


def test_an_mpu_put_to_sleep_holds_its_last_sample():
    chip = turning("mpu6050")
    poke(chip, 0x6B, 0x01, 0.0)
    poke(chip, 0x6B, 0x41, 0.5)
    chip.motion = MotionLog(0.001)
    assert word(chip, 0x43, 1.0) == round(131 * 57.29578)


def test_a_new_range_shows_from_the_next_sample():
    chip = turning("mpu6050")
    poke(chip, 0x6B, 0x01, 0.0)
    chip.write(0x19, bytes([9, 1, 0, 0]), 0.0)
    poke(chip, 0x1C, 0x18, 0.502)
    assert (word(chip, 0x3F, 0.509), word(chip, 0x3F, 0.51)) == (16384, 2048)


def test_the_mpu_ready_bit_needs_enabling_and_clears_when_read():
    chip = turning("mpu6050")
    poke(chip, 0x6B, 0x01, 0.0)
    poke(chip, 0x1A, 0x02, 0.0)
    assert peek(chip, 0x3A, 0.1) == 0
    poke(chip, 0x38, 0x01, 0.1)
    assert [peek(chip, 0x3A, time_s) for time_s in (0.101, 0.1015, 0.102)] == [1, 0, 1]
    poke(chip, 0x37, 0x10, 0.102)
    peek(chip, 0x75, 0.103)
    assert peek(chip, 0x3A, 0.103) == 0


@pytest.mark.parametrize(
    ("name", "per_degree", "at_zero"), [("mpu6050", 340, 36.53), ("mpu6500", 333.87, 21)]
)
def test_an_mpu_reads_room_temperature(name, per_degree, at_zero):
    chip = turning(name)
    poke(chip, 0x6B, 0x01, 0.0)
    assert word(chip, 0x41, 0.5) / per_degree + at_zero == pytest.approx(25, abs=0.01)


def test_each_lsm_ready_bit_clears_when_its_own_data_is_read():
    chip = turning("lsm6dsox")
    chip.write(0x10, b"\x40\x40", 0.0)
    assert [peek(chip, 0x1E, 0.5), peek(chip, 0x1E, 0.5)] == [0b111, 0b111]
    chip.read(0x28, 6, 0.5)
    assert peek(chip, 0x1E, 0.5) == 0b110
    chip.read(0x20, 8, 0.5)
    assert peek(chip, 0x1E, 0.5) == 0


def test_an_lsm_without_auto_increment_stays_on_one_register():
    chip = turning("lsm6dsox")
    poke(chip, 0x12, 0x40, 0.0)
    assert chip.read(0x0F, 3, 0.0) == b"\x6c" * 3
    chip.write(0x10, b"\x40\x50", 0.0)
    assert (peek(chip, 0x10, 0.0), peek(chip, 0x11, 0.0)) == (0x50, 0)


@pytest.mark.parametrize(
    ("name", "writes", "data", "order", "expected"),
    [
        ("lsm6ds3", {0x12: 0x06, 0x10: 0x44}, 0x2C, ">", 2049),
        ("lsm6dsox", {0x12: 0x06, 0x10: 0x44}, 0x2C, "<", 2049),
        ("icm42688p", {0x4C: 0x20, 0x4E: 0x03}, 0x23, "<", 2048),
    ],
)
def test_byte_order_changes_where_the_chip_offers_it(name, writes, data, order, expected):
    chip = turning(name)
    for register, value in writes.items():
        poke(chip, register, value, 0.0)
    assert word(chip, data, 0.5, order) == expected


@pytest.mark.parametrize(
    ("name", "register", "value", "identity"),
    [("lsm6ds3", 0x13, 0x04, 0x0F), ("icm42688p", 0x4C, 0x33, 0x75)],
)
def test_turning_i2c_off_lasts_until_the_power_dips(name, register, value, identity):
    chip = turning(name)
    poke(chip, register, value, 0.0)
    poke(chip, register, 0x00, 0.1)
    assert peek(chip, identity, 0.2) == 0xFF
    chip.brown_out(0.3)
    assert peek(chip, identity, 0.4) != 0xFF


def test_another_bank_hides_the_icm_identity_and_its_settings():
    chip = turning("icm42688p")
    poke(chip, 0x76, 2, 0.0)
    poke(chip, 0x50, 0x66, 0.0)
    assert chip.read(0x75, 2, 0.0) == b"\x00\x02"
    assert peek(chip, 0x50, 0.0) == 0x66
    poke(chip, 0x76, 0, 0.0)
    assert (peek(chip, 0x75, 0.0), peek(chip, 0x50, 0.0)) == (0x47, 0x06)


def test_a_running_icm_takes_a_new_range_but_no_new_filter():
    chip = turning("icm42688p")
    poke(chip, 0x4E, 0x0F, 0.0)
    poke(chip, 0x50, 0x26, 0.00019)
    assert peek(chip, 0x50, 0.00019) == 0x06
    poke(chip, 0x50, 0x26, 0.0002)
    poke(chip, 0x52, 0x44, 0.0002)
    assert (peek(chip, 0x50, 0.1), peek(chip, 0x52, 0.1)) == (0x26, 0x11)


@pytest.mark.parametrize(("interface", "expected"), [(0x30, -32768), (0xB0, 2048)])
def test_a_stopped_icm_gives_no_data_unless_told_to_hold(interface, expected):
    chip = turning("icm42688p")
    poke(chip, 0x4C, interface, 0.0)
    poke(chip, 0x4E, 0x0F, 0.0)
    poke(chip, 0x4E, 0x00, 0.5)
    assert word(chip, 0x23, 0.6) == expected


def test_the_icm_status_shows_the_reset_and_then_each_sample_once():
    chip = turning("icm42688p")
    assert [peek(chip, 0x2D, 0.0), peek(chip, 0x2D, 0.0)] == [0x10, 0]
    poke(chip, 0x4E, 0x0F, 0.0)
    assert [peek(chip, 0x2D, time_s) for time_s in (0.1, 0.1005, 0.101)] == [8, 0, 8]
