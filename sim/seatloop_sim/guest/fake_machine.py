"""A fake `machine`, which follows the source of each MicroPython port and version."""

import messages
import port
from fake_i2c import I2C, SoftI2C  # noqa: F401
from fake_pwm import PWM  # noqa: F401
from fake_watchdog import WDT, mem32  # noqa: F401

PWRON_RESET = 1
WDT_RESET = 3

_real_open = open


def idle() -> None:
    port.world.step()


def freq(frequency_hz: int = 0) -> int:
    port.options["clock_hz"] = frequency_hz or port.options["clock_hz"]
    return port.options["clock_hz"]


def unique_id() -> bytes:
    return b"VIRTUAL"


def reset_cause() -> int:
    return WDT_RESET if port.options["watchdog_reset"] else PWRON_RESET


def reset() -> None:
    port.world.exchange(messages.WATCHDOG_RESET if port.platform == "rp2" else messages.PANIC)


class Pin:
    IN = 0
    OUT = 1
    PULL_UP = 1
    PULL_DOWN = 2

    def __init__(self, number: int, mode: int = -1, pull: int = -1, value: int = 0) -> None:
        if number not in port.options["pins"]:
            raise ValueError("invalid pin")
        if mode == Pin.OUT and number in port.options["input_only"]:
            raise ValueError("pin can only be input")
        self.number = number
        self._pulled_up = pull == Pin.PULL_UP and number not in port.options["input_only"]
        if mode == Pin.OUT:
            self(value)

    def __call__(self, value: "int | None" = None) -> "int | None":
        if value is not None:
            port.world.set_pin(self.number, 65535 if value else 0, 0)
            return None
        if port.world.down[messages.RAISED_PIN] == self.number:
            return 1
        grounded = port.world.down[messages.FIRST_GROUNDED + self.number // messages.PINS_A_WORD]
        return int(self._pulled_up and not grounded >> self.number % messages.PINS_A_WORD & 1)


class ADC:
    ATTN_11DB = 3

    def __init__(self, pin: Pin) -> None:
        if pin.number not in port.options["adc_pins"]:
            raise ValueError("invalid pin")
        self._pin = pin.number
        # With no attenuation an ESP32 reads full scale from about a third of the supply.
        self._gain = 3 if port.platform == "esp32" else 1
        self._noise = port.options["adc_noise_counts"]
        self._draw = pin.number

    def atten(self, attenuation: int) -> None:
        self._gain = 1 if attenuation == self.ATTN_11DB else 3

    def read_u16(self) -> int:
        for slot in range(messages.FIRST_POT, messages.BURST_BYTES, 2):
            if port.world.down[slot] == self._pin:
                self._draw = (75 * self._draw + 74) % 65537  # small enough never to allocate
                noise = self._noise[self._draw % len(self._noise)]
                return max(0, min(4095, port.world.down[slot + 1] * self._gain + noise)) << 4
        return 0


class Timer:
    PERIODIC = 1

    def __init__(self, number: int) -> None:
        if (number == -1) != (port.platform == "rp2"):
            raise ValueError("invalid Timer number")

    def init(self, mode: int, freq: int, callback: object) -> None:
        port.world.timer, port.world.timer_callback, port.world.timer_period_ms = (
            self,
            callback,
            1000 // freq,
        )

    def deinit(self) -> None:
        port.world.timer_callback, port.world.timer_period_ms = None, 0


class UART:
    """ports/esp32/machine_uart.c sets the rate, then makes calls that need ESP-IDF's driver.

    The console's UART has none, so they fail.
    """

    def __init__(
        self, number: int, baudrate: int, timeout_char: int = 0, tx: "Pin | None" = None
    ) -> None:
        self._tx = tx.number if tx else -1
        # ports/rp2/machine_uart.c
        if port.platform == "rp2" and tx and (self._tx % 4 or (self._tx + 4) >> 3 & 1 != number):
            raise ValueError("bad TX pin")
        if number != 0 or port.platform != "esp32":
            return
        port.world.flush()
        port.world.up[messages.BAUD] = baudrate
        if timeout_char < 12000 // baudrate + 1:
            raise OSError(-259, "ESP_ERR_INVALID_STATE")  # uart_set_rx_full_threshold
        if port.version >= (1, 27):
            raise OSError(-1, "ESP_FAIL")  # uart_flush_input

    def write(self, data: bytes) -> int:
        for index in range(len(data)):
            port.world.set_pin(self._tx, data[index], messages.SERIAL_BYTE)
        return len(data)


class RTC:
    """An ESP32's RTC memory outlives a reset."""

    def memory(self, data: "bytes | None" = None) -> "bytes | None":
        with _real_open(port.options["rtc_memory"], "rb" if data is None else "wb") as file:
            if data is None:
                return file.read()
            file.write(data)
