"""The InvenSense MPU-6050 and its relatives."""

from collections.abc import Mapping
from typing import ClassVar

from seatloop_sim.imu.chip import TEMPERATURE_C, Chip, field
from seatloop_sim.imu.filters import LowPass
from seatloop_sim.imu.sensor import Setting
from seatloop_sim.imu.tolerances import Tolerances

_SMPLRT_DIV = 0x19
_CONFIG = 0x1A
_GYRO_CONFIG = 0x1B
_ACCEL_CONFIG = 0x1C
_ACCEL_CONFIG_2 = 0x1D
_INT_PIN_CFG = 0x37
_INT_ENABLE = 0x38
_PWR_MGMT_1 = 0x6B
_PWR_MGMT_2 = 0x6C
_WHO_AM_I = 0x75

_SLEEP = 0x40
_CLOCK_STOPPED = 7
_ALL_AXES = 0b111
_ANY_READ_CLEARS_STATUS = 0x10
_DATA_READY = 0x01
_ACCEL_FILTER_BYPASS = 0x08

_COUNTS_PER_G = (16384, 8192, 4096, 2048)
_COUNTS_PER_DPS = (131, 65.5, 32.8, 16.4)


def _filters(bandwidths_hz: list[float], delays_ms: list[float]) -> tuple[LowPass, ...]:
    """Codes 0 to 6. Code 7, which drivers have no use for, is taken to be code 0."""
    filters = tuple(map(LowPass, bandwidths_hz, delays_ms))
    return (*filters, filters[0])


class Mpu6050(Chip):
    ADDRESSES = (0x68, 0x69)
    _POWER_ON: ClassVar[Mapping[int, int]] = {_PWR_MGMT_1: _SLEEP, _WHO_AM_I: 0x68}
    _READ_ONLY = frozenset((*range(0x3A, 0x49), _WHO_AM_I))
    _TOLERANCES = Tolerances(accel_offset_mg=(50, 50, 80), gyro_offset_dps=20, gain=0.03)
    _TEMPERATURE_COUNT = round((TEMPERATURE_C - 36.53) * 340)

    _RESET_REGISTER, _RESET_BIT = _PWR_MGMT_1, 0x80
    _STATUS, _ACCEL_DATA, _TEMPERATURE_DATA, _GYRO_DATA = 0x3A, 0x3B, 0x41, 0x43
    _BOOT_S = _RESET_S = 0.1
    _ACCEL_START_S, _GYRO_START_S = 0.015, 0.03

    _ACCEL_FILTERS = _filters([260, 184, 94, 44, 21, 10, 5], [0, 2.0, 3.0, 4.9, 8.5, 13.8, 19.0])
    _GYRO_FILTERS = _filters([256, 188, 98, 42, 20, 10, 5], [0.98, 1.9, 2.8, 4.8, 8.3, 13.4, 18.6])
    _ACCEL_NOISE_UG = 400.0
    _GYRO_NOISE_DPS = 0.005

    keeps_writes_while_asleep = False
    """Unconfirmed on real parts. The default is the case that a driver has to survive."""

    def _settings(self) -> tuple[Setting | None, Setting | None]:
        registers = self._registers
        if self._is_asleep() or field(registers[_PWR_MGMT_1], 2, 0) == _CLOCK_STOPPED:
            return (None, None)
        accel = Setting.accelerometer(
            *self._accel_rate_and_filter(),
            _COUNTS_PER_G[field(registers[_ACCEL_CONFIG], 4, 3)],
            (self._ACCEL_NOISE_UG,) * 3,
        )
        gyro = Setting.gyroscope(
            self._output_rate_hz(),
            self._GYRO_FILTERS[self._filter_code()],
            _COUNTS_PER_DPS[field(registers[_GYRO_CONFIG], 4, 3)],
            self._GYRO_NOISE_DPS,
        )
        return (
            None if field(registers[_PWR_MGMT_2], 5, 3) == _ALL_AXES else accel,
            None if field(registers[_PWR_MGMT_2], 2, 0) == _ALL_AXES else gyro,
        )

    def _is_asleep(self) -> bool:
        return bool(self._registers[_PWR_MGMT_1] & _SLEEP)

    def _filter_code(self) -> int:
        return field(self._registers[_CONFIG], 2, 0)

    def _output_rate_hz(self) -> float:
        base_hz = 1000 if 1 <= self._filter_code() <= 6 else 8000
        return base_hz / (1 + self._registers[_SMPLRT_DIV])

    def _accel_rate_and_filter(self) -> tuple[float, LowPass]:
        return (min(self._output_rate_hz(), 1000), self._ACCEL_FILTERS[self._filter_code()])

    def _ready_bits(self) -> tuple[int, int]:
        # Whether the bit sets while it is not enabled is unconfirmed, so here it doesn't.
        return (self._registers[_INT_ENABLE] & _DATA_READY,) * 2

    def _is_big_endian(self) -> bool:
        return True

    def _after_read(self, start: int, end: int) -> None:
        if start <= self._STATUS < end or self._registers[_INT_PIN_CFG] & _ANY_READ_CLEARS_STATUS:
            self._registers[self._STATUS] = 0

    def _write_byte(self, address: int, value: int, time_s: float) -> None:
        if address == _PWR_MGMT_1 or self.keeps_writes_while_asleep or not self._is_asleep():
            super()._write_byte(address, value, time_s)


class Mpu6050Clone(Mpu6050):
    """Sold as an MPU-6050. How it differs beyond its identity is unconfirmed."""

    _POWER_ON: ClassVar[Mapping[int, int]] = {_PWR_MGMT_1: _SLEEP, _WHO_AM_I: 0x72}


class Mpu6500(Mpu6050):
    """Starts awake, and its accelerometer has a filter register of its own."""

    _POWER_ON: ClassVar[Mapping[int, int]] = {_PWR_MGMT_1: 0x01, _WHO_AM_I: 0x70}
    _TOLERANCES = Tolerances(accel_offset_mg=(60, 60, 60), gyro_offset_dps=5, gain=0.03)
    _TEMPERATURE_COUNT = round((TEMPERATURE_C - 21) * 333.87)
    _ACCEL_START_S, _GYRO_START_S = 0.02, 0.035

    _ACCEL_FILTERS = _filters(
        [460, 184, 92, 41, 20, 10, 5], [1.94, 5.8, 7.8, 11.8, 19.8, 35.7, 67.0]
    )
    _GYRO_FILTERS = _filters([250, 184, 92, 41, 20, 10, 5], [0.97, 2.9, 3.9, 5.9, 9.9, 17.85, 33.5])
    _ACCEL_NOISE_UG = 300.0
    _GYRO_NOISE_DPS = 0.01

    def _output_rate_hz(self) -> float:
        return super()._output_rate_hz() if 1 <= self._filter_code() <= 6 else 8000

    def _accel_rate_and_filter(self) -> tuple[float, LowPass]:
        config = self._registers[_ACCEL_CONFIG_2]
        if config & _ACCEL_FILTER_BYPASS:
            return (4000, LowPass(2000))  # the width is assumed: half the rate
        return (min(self._output_rate_hz(), 1000), self._ACCEL_FILTERS[field(config, 2, 0)])


class Mpu9250(Mpu6500):
    """Without its magnetometer. Its register map gives about half the MPU-6500's delays."""

    _POWER_ON: ClassVar[Mapping[int, int]] = {_PWR_MGMT_1: 0x01, _WHO_AM_I: 0x71}
    _ACCEL_FILTERS = _filters(
        [218, 218, 99, 44.8, 21.2, 10.2, 5.05], [1.88, 1.88, 2.88, 4.88, 8.87, 16.8, 32.5]
    )
