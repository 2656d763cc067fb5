"""Joins the emulated Pico's I2C controller to the plant's IMU, at the speed of the wire."""

from collections.abc import Callable
from typing import Any

from seatloop_sim.boards.emulated_clock import CYCLE_NS
from seatloop_sim.imu import Chip
from seatloop_sim.plant.bench import Plant

_CLOCKS_PER_BYTE = 9
_LONGEST_BURST = 14
_READ_MODE = 1


class I2cWire:
    def __init__(self, mcu: Any, controller: Any, plant: Plant) -> None:
        self._mcu = mcu
        self._controller = controller
        self._plant = plant
        self._chip: Chip | None = None
        self._register: int | None = None
        self._burst = bytearray()
        self._finish: Callable[[], object] = lambda: None
        self._alarm = mcu.clock.create_alarm(lambda: self._finish())
        controller.on_connect = self._connect
        controller.on_write_byte = self._write
        controller.on_read_byte = self._read
        self._scanner = _BitBangedScan(mcu, plant)

    def _after_a_byte(self, finish: Callable[[], object]) -> None:
        if self._plant.bus == "held":
            return
        controller = self._controller
        # The controller adds about 9 system clocks to each period (datasheet, 4.3.14).
        period = controller.scl_low_period + controller.scl_high_period + 9
        self._finish = finish
        self._alarm.schedule(_CLOCKS_PER_BYTE * period * CYCLE_NS)

    def _connect(self, address: int, mode: int) -> None:
        self._chip = self._plant.chip_at(address)
        self._burst.clear()
        if mode != _READ_MODE:
            self._register = None
        self._after_a_byte(lambda: self._controller.complete_connect(self._chip is not None))

    def _write(self, value: int) -> None:
        if self._register is None:
            self._register = value
        elif self._chip:
            self._chip.write(self._register, bytes([value]), self._plant.time_s)
            self._register += 1
        self._after_a_byte(lambda: self._controller.complete_write(True))

    def _read(self, more_follow: bool) -> None:
        # A burst's bytes come from one instant, so all are read when it begins.
        if not self._burst and self._chip:
            count = _LONGEST_BURST if more_follow else 1
            self._burst += self._chip.read(self._register or 0, count, self._plant.time_s)
        value = self._burst.pop(0) if self._burst else 0xFF
        self._after_a_byte(lambda: self._controller.complete_read(value))


class _BitBangedScan:
    """On rp2, `I2C.scan()` bit-bangs the pins. This pulls them up and acknowledges the address."""

    def __init__(self, mcu: Any, plant: Plant) -> None:
        pins = plant.profile.pins
        self._plant = plant
        self._sda, self._scl = mcu.gpio[pins.sda], mcu.gpio[pins.scl]
        self._levels = (True, True)
        self._bits: list[bool] | None = None
        for gpio in (self._sda, self._scl):
            gpio.set_input_value(True)
            gpio.add_listener(self._changed)

    def _changed(self, *_: object) -> None:
        data, clock = (
            not gpio.output_enable or gpio.output_value for gpio in (self._sda, self._scl)
        )
        (data_before, clock_before), self._levels = self._levels, (data, clock)
        if clock and clock_before and data != data_before:
            self._bits = None if data else []  # a stop, or a start
        elif clock and not clock_before and self._bits is not None:
            self._bits.append(data)
        answering = False
        if self._bits and len(self._bits) == _CLOCKS_PER_BYTE and clock:
            address = sum(bit << (6 - index) for index, bit in enumerate(self._bits[:7]))
            answering = self._plant.chip_at(address) is not None
        self._sda.set_input_value(data and not answering and self._plant.bus != "held")
        self._scl.set_input_value(clock)
