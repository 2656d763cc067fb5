"""What every chip shares: a register file, two sensors, and time to reset and start."""

from abc import ABC, abstractmethod
from collections.abc import Container, Mapping, Sequence
from math import inf
from struct import Struct
from typing import ClassVar

import numpy as np

from seatloop_sim.imu.motion import Motion
from seatloop_sim.imu.sensor import ROUNDING_S, Sensor, Setting
from seatloop_sim.imu.tolerances import SensorErrors, Tolerances

TEMPERATURE_C = 25.0

_REGISTER_COUNT = 256


class Chip(ABC):
    """An IMU on an I2C bus. The times given to it must not run backwards.

    Whether a chip acknowledges while it resets or boots is unconfirmed. These do, but lose what is
    written, so a driver that doesn't wait is caught.
    """

    ADDRESSES: ClassVar[tuple[int, int]]
    _POWER_ON: ClassVar[Mapping[int, int]]
    _READ_ONLY: ClassVar[Container[int]]
    _TOLERANCES: ClassVar[Tolerances]
    _LOWEST_COUNT: ClassVar[int] = -32768
    _TEMPERATURE_COUNT: ClassVar[int]

    _RESET_REGISTER: ClassVar[int]
    _RESET_BIT: ClassVar[int]
    _ACCEL_DATA: ClassVar[int]
    _GYRO_DATA: ClassVar[int]
    _TEMPERATURE_DATA: ClassVar[int]
    _STATUS: ClassVar[int]

    _BOOT_S: ClassVar[float]
    _RESET_S: ClassVar[float]
    _ACCEL_START_S: ClassVar[float]
    _GYRO_START_S: ClassVar[float]

    def __init__(self, motion: Motion, *, seed: int, ideal: bool, address: int) -> None:
        self.address = address
        self.motion = motion
        self.stuck = False
        """While true, the data registers keep their values and no sample is announced."""
        self._accel = Sensor(0, self._ACCEL_START_S, self._LOWEST_COUNT, seed)
        self._gyro = Sensor(3, self._GYRO_START_S, self._LOWEST_COUNT, seed)
        self._ideal = ideal
        self.errors = self._TOLERANCES.draw(seed)
        self._restart(0.0, busy_s=0.0)

    @property
    def ideal(self) -> bool:
        """No noise, offset or gain error. The range, filter and rate still apply."""
        return self._ideal

    @ideal.setter
    def ideal(self, ideal: bool) -> None:
        self._ideal = ideal
        self._apply_errors()

    @property
    def errors(self) -> SensorErrors:
        """This part's offsets and gains, which apply unless it is `ideal`."""
        return self._errors

    @errors.setter
    def errors(self, errors: SensorErrors) -> None:
        self._errors = errors
        self._apply_errors()

    def read(self, register: int, count: int, time_s: float) -> bytes:
        """One burst, all of it from one instant."""
        self._catch_up(time_s)
        if self._plain_bus and register + count <= _REGISTER_COUNT:
            data = bytes(self._registers[register : register + count])
            self._after_read(register, register + count)
            return data
        return bytes(self._read_byte(address) for address in self._burst(register, count))

    def read_at_each(self, register: int, count: int, times_s: Sequence[float]) -> bytes:
        """The same as a `read` at each time, but much faster if only samples are read."""
        if len(times_s) < 3 or not self._streams(register, count, times_s[0]):
            return b"".join([self.read(register, count, time_s) for time_s in times_s])
        counts = [sensor.samples(self.motion, times_s) for sensor, _, _ in self._outputs]
        lasts = bytearray(self.read(register, count, times_s[-1]) * len(times_s))
        bursts = np.frombuffer(lasts, np.uint8).reshape(-1, count)
        for each, (_, data_register, _) in zip(counts, self._outputs, strict=True):
            at = data_register - register
            bursts[:, at : at + 6] = each.astype(self._count_type).view(np.uint8)
        return bursts.tobytes()

    def _streams(self, register: int, count: int, time_s: float) -> bool:
        """Whether a burst holds both sensors, each with a new sample, and nothing else changes."""
        burst = range(register, register + count)
        return (
            self._plain_bus
            and not self.stuck
            and self._STATUS not in burst
            and all(
                time_s >= sensor.due_s and at in burst and at + 5 in burst
                for sensor, at, _ in self._outputs
            )
        )

    def write(self, register: int, data: bytes, time_s: float) -> None:
        self._catch_up(time_s)
        for address, value in zip(self._burst(register, len(data)), data, strict=True):
            if time_s < self._busy_until_s or self._bus_is_off():
                return
            self._write_byte(address, value, time_s)
            self._configure(time_s)

    def brown_out(self, time_s: float) -> None:
        """A dip in the supply. The chip boots again, into its power-on state."""
        self._restart(time_s, self._BOOT_S)

    @abstractmethod
    def _settings(self) -> tuple[Setting | None, Setting | None]:
        """What the registers ask of the accelerometer and the gyroscope. None is off."""

    @abstractmethod
    def _ready_bits(self) -> tuple[int, int]:
        """The status bits that a new accelerometer sample and a new gyroscope sample set."""

    @abstractmethod
    def _is_big_endian(self) -> bool: ...

    def _sample(self, sensor: Sensor, time_s: float) -> Sequence[int]:
        return sensor.sample(self.motion, time_s)

    def _increments(self) -> bool:
        return True

    def _bus_is_off(self) -> bool:
        return False

    def _after_read(self, start: int, end: int) -> None:
        if start <= self._STATUS < end:
            self._registers[self._STATUS] = 0

    def _read_byte(self, address: int) -> int:
        if self._bus_is_off():
            return 0xFF  # nothing pulls the line down
        value = self._registers[address]
        self._after_read(address, address + 1)
        return value

    def _write_byte(self, address: int, value: int, time_s: float) -> None:
        if address == self._RESET_REGISTER and value & self._RESET_BIT:
            self._restart(time_s, self._RESET_S)
            self._registers[address] |= self._RESET_BIT
            self._reset_ends_s = self._busy_until_s
        elif address not in self._READ_ONLY:
            self._registers[address] = value

    def _burst(self, register: int, count: int) -> list[int]:
        stride = 1 if self._increments() else 0
        return [(register + stride * offset) % _REGISTER_COUNT for offset in range(count)]

    def _restart(self, time_s: float, busy_s: float) -> None:
        self._registers = bytearray(self._POWER_ON.get(at, 0) for at in range(_REGISTER_COUNT))
        self._busy_until_s = time_s + busy_s - ROUNDING_S
        self._reset_ends_s = inf
        self._accel.configure(None, time_s)
        self._gyro.configure(None, time_s)
        self._configure(time_s + busy_s)

    def _configure(self, time_s: float) -> None:
        """Precompute everything that follows from the registers, so that a read needn't."""
        accel_setting, gyro_setting = self._settings()
        self._accel.configure(accel_setting, time_s)
        self._gyro.configure(gyro_setting, time_s)
        accel_bit, gyro_bit = self._ready_bits()
        self._outputs = (
            (self._accel, self._ACCEL_DATA, accel_bit),
            (self._gyro, self._GYRO_DATA, gyro_bit),
        )
        order = ">" if self._is_big_endian() else "<"
        self._pack_axes = Struct(order + "3h").pack_into
        self._count_type = np.dtype(order + "i2")
        self._pack_word = Struct(order + "h").pack_into
        self._plain_bus = self._increments() and not self._bus_is_off()

    def _catch_up(self, time_s: float) -> None:
        registers = self._registers
        if time_s >= self._reset_ends_s:
            self._reset_ends_s = inf
            registers[self._RESET_REGISTER] &= ~self._RESET_BIT
        if self.stuck:
            return
        for sensor, data_register, ready_bit in self._outputs:
            if time_s >= sensor.due_s:
                self._pack_axes(registers, data_register, *self._sample(sensor, time_s))
                self._pack_word(registers, self._TEMPERATURE_DATA, self._TEMPERATURE_COUNT)
                registers[self._STATUS] |= ready_bit

    def _apply_errors(self) -> None:
        errors = SensorErrors() if self._ideal else self._errors
        noisy = not self._ideal
        self._accel.set_errors(errors.accel_offset_mps2, errors.accel_gain, noisy=noisy)
        self._gyro.set_errors(errors.gyro_offset_radps, errors.gyro_gain, noisy=noisy)


def field(value: int, high_bit: int, low_bit: int) -> int:
    """Bits `high_bit`:`low_bit` of a register, numbered as datasheets do."""
    return value >> low_bit & (2 << high_bit - low_bit) - 1
