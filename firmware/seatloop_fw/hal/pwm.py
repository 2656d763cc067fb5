"""Starting and stopping PWM outputs without a stray pulse."""

import time

from machine import PWM, Pin


def start(pin: int, frequency_hz: int) -> PWM:
    # With no duty given, an ESP32 starts at once at 50 %.
    return PWM(Pin(pin), freq=frequency_hz, duty_u16=0)


def release(outputs: "list[PWM]", pins: "list[int]", frequency_hz: int) -> None:
    """For outputs at duty 0. On rp2, deinit() in mid-pulse would leave the pin high."""
    time.sleep_ms(1000 // frequency_hz + 1)
    for output in outputs:
        output.deinit()
    for pin in pins:
        Pin(pin, Pin.OUT, value=0)
