"""DC motors on H-bridges, each with a potentiometer on an ADC pin.

A bridge has a PWM pin and two more: both directions, or on an IBT-2 the direction and the enable.
"""

import sys

import micropython
from machine import ADC, Pin
from micropython import const

from seatloop_fw import wire
from seatloop_fw.fixed import words
from seatloop_fw.hal import pwm
from seatloop_fw.hal.actuators import Actuators

# Signals
_DRIVING = const(23)
_POT_COUNTS = const(82)
_DUTY_Q10 = const(88)

_FULL_U16 = const(65535)
_OFF = const(0)
_FORWARD = const(1)
_BACKWARD = const(2)


class Bridges(Actuators):
    def __init__(self, pins: "list[list[int]]", frequency_hz: int, wiring: int) -> None:
        self._first = [Pin(channel[1], Pin.OUT, value=0) for channel in pins]
        self._second = [Pin(channel[2], Pin.OUT, value=0) for channel in pins]
        self._pwm_pins = [channel[0] for channel in pins]
        self._outputs = [pwm.start(pin, frequency_hz) for pin in self._pwm_pins]
        self._set_duty = [output.duty_u16 for output in self._outputs]
        self._read_pot = [_pot(channel[3]).read_u16 for channel in pins]
        self._frequency_hz = frequency_hz
        self._is_ibt2 = wiring == wire.IBT2
        self._count = len(pins)
        self._directions = words(self._count)

    @micropython.viper
    def sense(self, signals: ptr32) -> object:
        read_pot = self._read_pot
        for index in range(int(self._count)):
            signals[_POT_COUNTS + index] = int(read_pot[index]()) >> 4

    @micropython.viper
    def drive(self, signals: ptr32) -> object:
        directions = ptr32(self._directions)
        is_ibt2 = int(self._is_ibt2)
        for index in range(int(self._count)):
            duty = signals[_DUTY_Q10 + index] << 6
            direction = _BACKWARD if duty < 0 else _FORWARD
            if duty < 0:
                duty = -duty
            if duty > _FULL_U16:
                duty = _FULL_U16
            if not signals[_DRIVING]:
                direction = _OFF
                duty = 0
            elif is_ibt2 and direction == _BACKWARD:
                duty = _FULL_U16 - duty  # the other half-bridge is high, so it is low that drives
            if direction == directions[index]:
                self._set_duty[index](duty)
                continue

            # Off while the duty and the direction disagree, which would be a pulse at full power.
            directions[index] = direction
            first = self._first[index]
            second = self._second[index]
            second(0)
            first(0)
            self._set_duty[index](duty)
            if direction == (_BACKWARD if is_ibt2 else _FORWARD):
                first(1)
            if direction == _BACKWARD or (is_ibt2 and direction == _FORWARD):
                second(1)

    def stop(self) -> None:
        for index in range(self._count):
            self._second[index](0)
            self._first[index](0)
            self._directions[index] = _OFF
            self._set_duty[index](0)

    def close(self) -> None:
        self.stop()
        pwm.release(self._outputs, self._pwm_pins, self._frequency_hz)


def _pot(pin: int) -> ADC:
    pot = ADC(Pin(pin))
    if sys.platform == "esp32":
        pot.atten(ADC.ATTN_11DB)  # type: ignore[attr-defined, unused-ignore]
    return pot
