"""The TDK InvenSense ICM-42688-P, with its filters at their default second order."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from seatloop_sim.imu.chip import TEMPERATURE_C, Chip, field
from seatloop_sim.imu.filters import LowPass
from seatloop_sim.imu.sensor import ROUNDING_S, Sensor, Setting
from seatloop_sim.imu.tolerances import Tolerances

_DEVICE_CONFIG = 0x11
_INTF_CONFIG0 = 0x4C
_INTF_CONFIG1 = 0x4D
_PWR_MGMT0 = 0x4E
_GYRO_CONFIG0 = 0x4F
_ACCEL_CONFIG0 = 0x50
_GYRO_ACCEL_CONFIG0 = 0x52
_WHO_AM_I = 0x75
_REG_BANK_SEL = 0x76

_FIXED_WHILE_RUNNING = range(0x51, 0x54)  # the filters
_DATA_READY = 0x08
_HOLD_LAST_SAMPLE = 0x80
_BIG_ENDIAN = 0x10
_I2C_OFF = 3
_LOW_POWER, _LOW_NOISE = 2, 3
_NO_DATA = -32768
_COUNTS_PER_DPS = (16.4, 32.8, 65.5, 131, 262, 524.3, 1048.6, 2097.2)
_DEAF_AFTER_START_S = 200e-6
# Undocumented, from ArduPilot's pull request 25332: a gyroscope axis changes its range at this
# rate, and repeats its last value meanwhile, unless bits 7:6 of INTF_CONFIG1 are 01.
_SWITCHING_DPS = 100
_SWITCHING_S = 0.002
_FIXED_RANGE = 1

_RATES_HZ = {
    **dict(enumerate((32000, 16000, 8000, 4000, 2000, 1000, 200, 100, 50, 25, 12.5), start=1)),
    15: 500,
}
_BANDWIDTHS_HZ = {
    1000: (493, 231, 192, 118, 97, 60, 48, 21),
    500: (247, 115, 96, 59, 49, 30, 24, 11),
    200: (99, 92, 77, 47, 39, 24, 19, 8.5),
}
_DELAYS_MS = {
    1000: (0.7, 2.1, 2.4, 3.2, 3.7, 5.2, 6.1, 12.0),
    500: (1.3, 4.1, 4.7, 6.4, 7.3, 10.4, 12.2, 24.0),
    200: (3.3, 5.1, 5.8, 8.0, 9.1, 12.9, 15.3, 30.0),
}


def _low_pass(rate_hz: float, code: int) -> LowPass:
    """Outside the tabulated rates, the nearest table is scaled. Codes past 7 are taken as 0."""
    code = code if code <= 7 else 0
    table_hz = int(min(max(rate_hz, 200), 1000))
    # Slow rates keep the 200 Hz filters, except the widest, and so they alias.
    scale = 1 if code and rate_hz < table_hz else rate_hz / table_hz
    return LowPass(_BANDWIDTHS_HZ[table_hz][code] * scale, _DELAYS_MS[table_hz][code] / scale)


class Icm42688p(Chip):
    """Banks other than 0 are plain memory that starts at zero."""

    ADDRESSES = (0x68, 0x69)
    _POWER_ON: ClassVar[Mapping[int, int]] = {
        **dict.fromkeys(range(0x1D, 0x2B, 2), 0x80),
        0x2D: 0x10,
        0x30: 0xFF,
        _INTF_CONFIG0: 0x30,
        _INTF_CONFIG1: 0x91,
        _GYRO_CONFIG0: 0x06,
        _ACCEL_CONFIG0: 0x06,
        0x51: 0x16,
        _GYRO_ACCEL_CONFIG0: 0x11,
        0x53: 0x0D,
        0x64: 0x10,
        0x65: 0x10,
        _WHO_AM_I: 0x47,
    }
    _READ_ONLY = frozenset((*range(0x1D, 0x31), _WHO_AM_I))
    _TOLERANCES = Tolerances(accel_offset_mg=(20, 20, 20), gyro_offset_dps=0.5, gain=0.005)
    _LOWEST_COUNT = -32766
    _TEMPERATURE_COUNT = round((TEMPERATURE_C - 25) * 132.48)

    _RESET_REGISTER, _RESET_BIT = _DEVICE_CONFIG, 0x01
    _TEMPERATURE_DATA, _ACCEL_DATA, _GYRO_DATA, _STATUS = 0x1D, 0x1F, 0x25, 0x2D
    _BOOT_S = _RESET_S = 0.001
    _ACCEL_START_S, _GYRO_START_S = 0.01, 0.03

    def _settings(self) -> tuple[Setting | None, Setting | None]:
        return (self._accel_setting(), self._gyro_setting())

    def _accel_setting(self) -> Setting | None:
        config = self._registers[_ACCEL_CONFIG0]
        rate_hz = _RATES_HZ.get(field(config, 3, 0))
        if rate_hz is None or field(self._registers[_PWR_MGMT0], 1, 0) < _LOW_POWER:
            return None
        low_pass = _low_pass(rate_hz, field(self._registers[_GYRO_ACCEL_CONFIG0], 7, 4))
        return Setting.accelerometer(rate_hz, low_pass, 2048 << field(config, 6, 5), (65, 65, 70))

    def _gyro_setting(self) -> Setting | None:
        config = self._registers[_GYRO_CONFIG0]
        rate_hz = _RATES_HZ.get(field(config, 3, 0))
        if rate_hz is None or field(self._registers[_PWR_MGMT0], 3, 2) != _LOW_NOISE:
            return None
        low_pass = _low_pass(rate_hz, field(self._registers[_GYRO_ACCEL_CONFIG0], 3, 0))
        counts_per_dps = _COUNTS_PER_DPS[field(config, 7, 5)]
        return Setting.gyroscope(rate_hz, low_pass, counts_per_dps, 0.0028)

    @property
    def _switches_range(self) -> bool:
        return field(self._registers[_INTF_CONFIG1], 7, 6) != _FIXED_RANGE

    def _sample(self, sensor: Sensor, time_s: float) -> Sequence[int]:
        counts = super()._sample(sensor, time_s)
        if sensor is not self._gyro or not self._switches_range:
            return counts
        limit = _SWITCHING_DPS * _COUNTS_PER_DPS[field(self._registers[_GYRO_CONFIG0], 7, 5)]
        for axis, (count, last) in enumerate(zip(counts, self._rates, strict=True)):
            if time_s >= self._frozen_until_s[axis]:
                self._rates[axis] = count
                if (abs(count) > limit) != (abs(last) > limit):
                    self._frozen_until_s[axis] = time_s + _SWITCHING_S + ROUNDING_S
        return self._rates

    def _streams(self, register: int, count: int, time_s: float) -> bool:
        return not self._switches_range and super()._streams(register, count, time_s)

    def _ready_bits(self) -> tuple[int, int]:
        return (_DATA_READY, _DATA_READY)

    def _is_big_endian(self) -> bool:
        return bool(self._registers[_INTF_CONFIG0] & _BIG_ENDIAN)

    def _bus_is_off(self) -> bool:
        return field(self._registers[_INTF_CONFIG0], 1, 0) == _I2C_OFF

    def _other_bank(self, address: int) -> int:
        """The bank that an address falls in now. The bank register itself is in all of them."""
        return 0 if address == _REG_BANK_SEL else field(self._registers[_REG_BANK_SEL], 2, 0)

    def _read_byte(self, address: int) -> int:
        if bank := self._other_bank(address):
            return self._banked.get((bank, address), 0)
        return super()._read_byte(address)

    def _write_byte(self, address: int, value: int, time_s: float) -> None:
        running = self._accel.setting is not None or self._gyro.setting is not None
        if bank := self._other_bank(address):
            self._banked[bank, address] = value
        elif not (running and address in _FIXED_WHILE_RUNNING):
            super()._write_byte(address, value, time_s)
            if address == _PWR_MGMT0 and not running and any(self._settings()):
                self._busy_until_s = time_s + _DEAF_AFTER_START_S - ROUNDING_S

    def _restart(self, time_s: float, busy_s: float) -> None:
        self._banked: dict[tuple[int, int], int] = {}
        self._rates, self._frozen_until_s = [0, 0, 0], [0.0, 0.0, 0.0]
        super()._restart(time_s, busy_s)

    def _configure(self, time_s: float) -> None:
        super()._configure(time_s)
        self._plain_bus &= not self._other_bank(self._ACCEL_DATA)
        if not (self.stuck or self._registers[_INTF_CONFIG0] & _HOLD_LAST_SAMPLE):
            for sensor, data_register, _ in self._outputs:
                if sensor.setting is None:
                    self._pack_axes(self._registers, data_register, *[_NO_DATA] * 3)
