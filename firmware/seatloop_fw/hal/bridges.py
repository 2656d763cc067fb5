"""DC motors on H-bridges, each with a potentiometer on an ADC pin."""

import sys

from machine import ADC, Pin
from micropython import const

from seatloop_fw import wire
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


class _Bridge:
    """One PWM pin and two more: both directions, or on an IBT-2 the direction and the enable."""

    def __init__(self, pins: "list[int]", frequency_hz: int, is_ibt2: bool) -> None:
        self._is_ibt2 = is_ibt2
        self._first = Pin(pins[1], Pin.OUT, value=0)
        self._second = Pin(pins[2], Pin.OUT, value=0)
        self.output = pwm.start(pins[0], frequency_hz)
        self.pot = ADC(Pin(pins[3]))
        if sys.platform == "esp32":
            self.pot.atten(ADC.ATTN_11DB)  # type: ignore[attr-defined, unused-ignore]
        self._direction = _OFF

    def drive(self, duty_q10: int) -> None:
        direction = _BACKWARD if duty_q10 < 0 else _FORWARD
        duty_u16 = min(abs(duty_q10) << 6, _FULL_U16)
        if direction == _BACKWARD and self._is_ibt2:
            duty_u16 = _FULL_U16 - duty_u16  # the other half-bridge is high, so low drives
        if direction == self._direction:
            self.output.duty_u16(duty_u16)
            return
        # Off while the duty and the direction disagree, which would be a pulse at full power.
        self.stop()
        self.output.duty_u16(duty_u16)
        self._direction = direction
        if self._is_ibt2:
            self._first(direction == _BACKWARD)
            self._second(1)
        else:
            self._first(direction == _FORWARD)
            self._second(direction == _BACKWARD)

    def stop(self) -> None:
        self._second(0)
        self._first(0)
        self.output.duty_u16(0)
        self._direction = _OFF


class Bridges(Actuators):
    def __init__(self, pins: "list[list[int]]", frequency_hz: int, wiring: int) -> None:
        self._bridges = [_Bridge(channel, frequency_hz, wiring == wire.IBT2) for channel in pins]
        self._pwm_pins = [channel[0] for channel in pins]
        self._frequency_hz = frequency_hz

    def sense(self, signals: ptr32) -> None:
        slot = _POT_COUNTS
        for bridge in self._bridges:
            signals[slot] = bridge.pot.read_u16() >> 4
            slot += 1

    def drive(self, signals: ptr32) -> None:
        if not signals[_DRIVING]:
            self.stop()
            return
        slot = _DUTY_Q10
        for bridge in self._bridges:
            bridge.drive(signals[slot])
            slot += 1

    def stop(self) -> None:
        for bridge in self._bridges:
            bridge.stop()

    def close(self) -> None:
        self.stop()
        outputs = [bridge.output for bridge in self._bridges]
        pwm.release(outputs, self._pwm_pins, self._frequency_hz)
