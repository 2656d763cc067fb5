"""Converts positions to servo pulse widths."""

import micropython

from seatloop_fw import wire
from seatloop_fw.actuators import Actuators
from seatloop_fw.fixed import words
from seatloop_fw.hal import pwm
from seatloop_fw.kinds.servo.settings import ServoSettings
from seatloop_fw.signals import Signal

# Each pin's last duty and PWM frequency. A servo has no feedback, so the next arming ramps from
# this position instead of jumping, even if the profile has changed since.
_left_at: "dict[int, tuple[int, int]]" = {}


class Driver(Actuators):
    layout_hash = ServoSettings.HASH

    def __init__(self, settings: ptr32) -> None:
        self._settings = settings
        count, frequency_hz = settings[ServoSettings.COUNT], settings[ServoSettings.PWM_HZ]
        self._pins = [settings[ServoSettings.OUTPUT_PINS + index] for index in range(count)]
        self._last_duties = words(count)
        for index, pin in enumerate(self._pins):
            duty, then_hz = _left_at.get(pin, (0, 1))
            self._last_duties[index] = (duty * frequency_hz + then_hz // 2) // then_hz
        self._outputs = pwm.Outputs(self._pins, frequency_hz)
        self._parts = (settings, words(count), self._last_duties, self._outputs.set_duties)

    def restart(self, signals: ptr32) -> None:
        settings, most = self._settings, wire.MAX_POSITION_Q14
        for index in range(len(self._pins)):
            duty = self._last_duties[index]
            offset_q14 = (duty - settings[ServoSettings.CENTER_U16 + index]) << 14 if duty else 0
            position = offset_q14 // (settings[ServoSettings.SPAN_U16 + index] or 1)
            signals[Signal.FOUND_Q22 + index] = max(-most, min(most, position)) << 8

    @micropython.viper
    def drive(self, signals: ptr32) -> object:
        own, wanted, last, set_duties = self._parts
        settings = ptr32(own)
        duties = ptr32(wanted)
        last_duties = ptr32(last)
        for index in range(settings[ServoSettings.COUNT]):
            duty = 0
            if signals[Signal.DRIVING]:
                span = settings[ServoSettings.SPAN_U16 + index]
                duty = (signals[Signal.POSITION_Q14 + index] * span + 0x2000) >> 14
                duty += settings[ServoSettings.CENTER_U16 + index]
                if duty < settings[ServoSettings.LOWEST_U16 + index]:
                    duty = settings[ServoSettings.LOWEST_U16 + index]
                elif duty > settings[ServoSettings.HIGHEST_U16 + index]:
                    duty = settings[ServoSettings.HIGHEST_U16 + index]
                last_duties[index] = duty
            duties[index] = duty
        set_duties(duties, settings[ServoSettings.COUNT])

    def stop(self) -> None:
        for set_duty in self._outputs.set_duty:
            set_duty(0)

    def close(self) -> None:
        self.stop()
        self._outputs.close()
        for index, pin in enumerate(self._pins):
            _left_at[pin] = (self._last_duties[index], self._settings[ServoSettings.PWM_HZ])
