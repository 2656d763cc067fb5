"""PWM outputs that start and stop without a stray pulse."""

import time

import micropython
from machine import PWM, Pin
from micropython import const

from seatloop_fw.hal.chip import IS_CLASSIC_ESP32, IS_RP2
from seatloop_fw.hal.clock import CLOCK_MASK, ticks_us

if IS_RP2:
    from seatloop_fw.hal.rp2_pwm import Registers

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_FASTEST_TICK_HZ = const(1000)


class Outputs:
    """PWM outputs that share one frequency. A new duty takes effect when the period ends."""

    def __init__(self, pins: "list[int]", frequency_hz: int) -> None:
        self._pins = pins
        self._period_ms = 1000 // frequency_hz + 1
        # With no duty given, an ESP32 starts at 50 %. Before MicroPython 1.26 it does so anyway.
        self._outputs = [PWM(Pin(pin), freq=frequency_hz, duty_u16=0) for pin in pins]
        self._make_sure_of_zero()
        self.set_duty: list[Callable[[int], object]] = [pwm.duty_u16 for pwm in self._outputs]
        if IS_CLASSIC_ESP32 and frequency_hz < _FASTEST_TICK_HZ:
            self.set_duty = [_Paced(pwm, self._period_ms).set_duty for pwm in self._outputs]
        self.set_duties = Registers(pins).write if IS_RP2 else self._write_each
        """Takes a 16-bit duty for each output."""

    @micropython.viper
    def _write_each(self, duties: ptr32, count: int) -> object:
        set_duty = self.set_duty
        for index in range(count):
            set_duty[index](duties[index])

    def close(self) -> None:
        """Release the pins. Set duty 0 first: on rp2, deinit() in mid-pulse leaves a pin high."""
        self._make_sure_of_zero()
        time.sleep_ms(self._period_ms)
        for output in self._outputs:
            output.deinit()
        for pin in self._pins:
            Pin(pin, Pin.OUT, value=0)

    def _make_sure_of_zero(self) -> None:
        if IS_CLASSIC_ESP32:
            time.sleep_ms(self._period_ms)
            for output in self._outputs:
                output.duty_u16(0)


class _Paced:
    """Limits duty writes to one per PWM period, for a classic ESP32.

    That chip loses a second write in the same period or, from MicroPython 1.29, blocks on it.
    """

    def __init__(self, output: PWM, period_ms: int) -> None:
        self._write = output.duty_u16
        self._period_us = 1000 * period_ms
        self._duty = 0
        self._written_us = ticks_us()

    def set_duty(self, duty: int) -> None:
        now_us = ticks_us()
        if duty != self._duty and (now_us - self._written_us) & CLOCK_MASK >= self._period_us:
            self._write(duty)
            self._duty = duty
            self._written_us = now_us
