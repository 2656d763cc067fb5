"""Dynamixel's protocol 1.0. Every packet is broadcast, so no servo answers and none is awaited."""

import micropython
from machine import UART, Pin
from micropython import const

from seatloop_bus_servo.firmware.settings import MOST_STEPS, BusSettings
from seatloop_fw import wire
from seatloop_fw.actuators import Actuators
from seatloop_fw.fixed import octets, words
from seatloop_fw.signals import Signal

_BAUD = const(1_000_000)
_BROADCAST = const(0xFE)
_WRITE = const(3)
_SYNC_WRITE = const(0x83)
_TORQUE_ENABLE = const(24)
_GOAL_POSITION = const(30)
_FIRST_GOAL = const(8)  # offset in the packet, just after the first servo's ID

# Each servo's last position, by ID. Nothing is read back, so the next arming ramps from this
# position instead of jumping.
_left_at_steps: "dict[int, int]" = {}


def _packet(instruction: int, parameters: "list[int]") -> ptr8:
    content = [0xFF, 0xFF, _BROADCAST, len(parameters) + 2, instruction] + parameters + [0]
    packet = octets(len(content))
    for index, byte in enumerate(content):
        packet[index] = byte
    _sign(packet)
    return packet


@micropython.viper
def _sign(packet: ptr8) -> object:
    end = packet[3] + 3
    total = 0
    for index in range(2, end):
        total += packet[index]
    packet[end] = (total ^ 0xFF) & 0xFF


class Driver(Actuators):
    layout_hash = BusSettings.HASH
    senses = True

    def __init__(self, settings: ptr32) -> None:
        self._settings = settings
        self._ids = [settings[BusSettings.IDS + n] for n in range(settings[BusSettings.COUNT])]
        self._steps = words(len(self._ids))
        for index, number in enumerate(self._ids):
            parked = self._steps_at(index, settings[BusSettings.PARK_Q14 + index])
            self._steps[index] = _left_at_steps.get(number, parked)
        self._torque_on = _packet(_WRITE, [_TORQUE_ENABLE, 1])
        self._torque_off = _packet(_WRITE, [_TORQUE_ENABLE, 0])
        entries = [byte for number in self._ids for byte in (number, 0, 0)]
        self._goals = _packet(_SYNC_WRITE, [_GOAL_POSITION, 2] + entries)
        tx = Pin(settings[BusSettings.OUTPUT_PINS])
        self._write = UART(settings[BusSettings.UART], baudrate=_BAUD, tx=tx).write
        self.stop()  # the servos keep their torque through a reset of the board

    def restart(self, signals: ptr32) -> None:
        for index in range(len(self._ids)):
            offset = self._steps[index] - self._settings[BusSettings.CENTER_STEPS + index]
            position_q14 = (offset << 14) // self._settings[BusSettings.SPAN_STEPS + index]
            signals[Signal.FOUND_Q22 + index] = position_q14 << 8

    @micropython.viper
    def sense(self, signals: ptr32) -> object:
        settings = ptr32(self._settings)
        if int(self._awake_ticks) < settings[BusSettings.WAKE_TICKS]:
            signals[Signal.INPUTS] |= (
                wire.NOT_READY if signals[Signal.MODE] & wire.OUTPUTS_ENABLED else 0
            )

    @micropython.viper
    def drive(self, signals: ptr32) -> object:
        if not signals[Signal.DRIVING]:
            if int(self._awake_ticks):
                self.stop()
        elif not signals[Signal.ENGAGED]:
            self._wake()
        else:
            settings = ptr32(self._settings)
            last_steps = ptr32(self._steps)
            goals = ptr8(self._goals)
            for index in range(settings[BusSettings.COUNT]):
                steps = int(self._steps_at(index, signals[Signal.POSITION_Q14 + index]))
                last_steps[index] = steps
                goals[_FIRST_GOAL + 3 * index] = steps & 0xFF
                goals[_FIRST_GOAL + 3 * index + 1] = steps >> 8
            _sign(self._goals)
            self._write(self._goals)

    def stop(self) -> None:
        self._write(self._torque_off)
        self._awake_ticks = 0

    def close(self) -> None:
        self.stop()
        for index, number in enumerate(self._ids):
            _left_at_steps[number] = self._steps[index]

    def _wake(self) -> None:
        self._write(self._torque_on)
        self._awake_ticks += 1

    def _steps_at(self, index: int, position_q14: int) -> int:
        steps = (position_q14 * self._settings[BusSettings.SPAN_STEPS + index] + 0x2000) >> 14
        return max(0, min(MOST_STEPS, steps + self._settings[BusSettings.CENTER_STEPS + index]))
