"""The IMU chips: how each is recognised, started and read. All run at +-16 g and +-2000 deg/s."""

import time

from machine import I2C, SoftI2C
from micropython import const

from seatloop_fw.pipeline import Scales

BURST_BYTES = const(14)


class Chip(Scales):
    addresses: "tuple[int, ...]" = ()
    identity_register = 0
    names: "dict[int, str]"
    """The chip's name for each value of its identity register."""
    data_register = 0
    accelerometer_at = 0
    gyroscope_at = 0
    """Offsets in the burst from `data_register`."""
    big_endian = True

    def __init__(self, bus: "I2C | SoftI2C", address: int) -> None:
        self._bus = bus
        self._address = address

    def start(self) -> None:
        """Reset the chip, then set it up. A board reset leaves it as the last program set it."""
        raise NotImplementedError

    def _write(self, register: int, value: int, wait_ms: int = 0) -> None:
        self._bus.writeto_mem(self._address, register, bytes((value,)))
        time.sleep_ms(wait_ms)

    def _set(self, register: int, value: int) -> None:
        self._write(register, value)
        held = self._bus.readfrom_mem(self._address, register, 1)[0]
        if held != value:
            raise OSError("register 0x%02X holds 0x%02X, not 0x%02X" % (register, held, value))


class Mpu6050(Chip):
    addresses = (0x68, 0x69)
    identity_register = 0x75
    names = {0x68: "MPU-6050"}
    data_register = 0x3B
    gyroscope_at = 8
    age_us = 3300

    def start(self) -> None:
        self._write(0x6B, 0x80, wait_ms=100)  # PWR_MGMT_1: reset
        self._write(0x6B, 0x01, wait_ms=15)  # awake, on the gyroscope's clock
        self._set(0x1A, 2)  # CONFIG: 94 Hz, which also sets the rate to 1 kHz
        self._set(0x1B, 0x18)  # GYRO_CONFIG
        self._set(0x1C, 0x18)  # ACCEL_CONFIG
        time.sleep_ms(40)


class Mpu6500(Mpu6050):
    """Also covers the clones that are sold as an MPU-6050 but report another identity."""

    names = {
        0x70: "MPU-6500",
        0x71: "MPU-9250",
        0x73: "MPU-9255",
        0x74: "MPU-6515",
        0x12: "ICM-20602",
        0xAF: "ICM-20608",
        0x98: "ICM-20689",
        0x69: "MPU-6050 clone",
        0x72: "MPU-6050 clone",
        0x75: "MPU-6050 clone",
        0x78: "MPU-6050 clone",
    }
    age_us = 4400

    def start(self) -> None:
        super().start()
        # The accelerometer has a filter of its own. A clone may not, so this isn't read back.
        self._write(0x1D, 2, wait_ms=20)


class Icm42688(Chip):
    addresses = (0x68, 0x69)
    identity_register = 0x75
    names = {0x47: "ICM-42688-P"}
    data_register = 0x1D
    accelerometer_at = 2
    gyroscope_at = 8
    age_us = 4200

    def start(self) -> None:
        self._write(0x11, 0x01, wait_ms=2)  # DEVICE_CONFIG: reset, to the ranges we want at 1 kHz
        # INTF_CONFIG1: no range switching, which freezes the gyroscope for 2 ms at 100 deg/s. The
        # bits are undocumented (ArduPilot's pull request 25332), so they aren't read back.
        self._write(0x4D, 0x51)
        self._set(0x52, 0x44)  # GYRO_ACCEL_CONFIG0: 97 Hz; must be set before the sensors start
        self._write(0x4E, 0x0F, wait_ms=60)  # PWR_MGMT0: both in low-noise mode


class Lsm6ds3(Chip):
    addresses = (0x6A, 0x6B)
    identity_register = 0x0F
    names = {0x69: "LSM6DS3"}
    data_register = 0x20
    accelerometer_at = 8
    gyroscope_at = 2
    big_endian = False
    # 0.488 mg and 70 mdeg/s per count. The scale is not simply the range divided by 32768.
    accelerometer_q16 = 65498
    gyroscope_q16 = 81989
    age_us = 1300  # an estimate: the datasheets give no delay

    def start(self) -> None:
        self._write(0x12, 0x01, wait_ms=100)  # CTRL3_C: reset
        self._set(0x12, 0x44)  # block data update, and address auto-increment
        self._start_accelerometer()
        self._set(0x11, 0x8C)  # CTRL2_G: 1666 Hz
        time.sleep_ms(100)

    def _start_accelerometer(self) -> None:
        self._set(0x13, 0x80)  # CTRL4_C: obey the filter bits of CTRL1_XL
        self._set(0x10, 0x86)  # 1666 Hz, 16 g (code 1), 100 Hz filter


class Lsm6ds3trC(Lsm6ds3):
    names = {0x6A: "LSM6DS3TR-C"}

    def _start_accelerometer(self) -> None:
        self._set(0x17, 0xC0)  # CTRL8_XL: second filter on, at a ninth of the rate
        self._set(0x10, 0x74)  # 833 Hz, 16 g (code 1)


class Lsm6dsox(Lsm6ds3):
    names = {0x6C: "LSM6DSOX"}

    def _start_accelerometer(self) -> None:
        self._set(0x17, 0x40)  # CTRL8_XL: a twentieth of the rate
        self._set(0x10, 0x86)  # 1666 Hz, 16 g (code 1), second filter on


CHIPS = (Mpu6050, Mpu6500, Icm42688, Lsm6ds3, Lsm6ds3trC, Lsm6dsox)
