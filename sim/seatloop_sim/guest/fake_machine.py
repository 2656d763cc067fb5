"""`machine`, with each port's documented limits and errors."""

import messages

_RP2_WATCHDOG_MS = 8388
_RP2_WATCHDOG_CLEAR = (0x4005B000, 0x400DB000)
# Made now, because the heap is locked inside a tick.
_ERRORS = {
    "rp2": {messages.NO_ANSWER: OSError(5), messages.BUS_HELD: OSError(110)},
    "esp32": {messages.NO_ANSWER: OSError(19), messages.BUS_HELD: OSError(116)},
}
_INJECTED = RuntimeError("injected fault")

PWRON_RESET = 1
WDT_RESET = 3

world = None
chip = {}
"""platform, pins, input_only, adc_pins, pwm_channels and watchdog_reset. The launcher fills it."""


def idle() -> None:
    world.step()


def freq() -> int:
    return 1_000_000  # the rate of time.ticks_cpu()


def unique_id() -> bytes:
    return b"VIRTUAL"


def reset_cause() -> int:
    return WDT_RESET if chip["watchdog_reset"] else PWRON_RESET


def reset() -> None:
    world.exchange(messages.WATCHDOG_RESET)


def _suffer_orders() -> None:
    """Faults that strike inside a tick, at its next call to a driver."""
    if world.order == messages.RAISE and world.in_callback:
        world.order = 0
        raise _INJECTED
    while world.order == messages.HANG and world.in_callback:
        world.step()


class Pin:
    IN = 0
    OUT = 1
    PULL_UP = 1

    def __init__(self, number: int, mode: int = -1, pull: int = -1, value: int = 0) -> None:
        if number not in chip["pins"]:
            raise ValueError("invalid pin")
        if mode == Pin.OUT and number in chip["input_only"]:
            raise ValueError("pin can only be input")
        self.number = number
        self._pulled_up = pull == Pin.PULL_UP and number not in chip["input_only"]
        if mode == Pin.OUT:
            self(value)

    def __call__(self, value: "int | None" = None) -> "int | None":
        if value is not None:
            world.set_pin(self.number, 65535 if value else 0, 0)
            return None
        down, first = world.down, messages.FIRST_GROUNDED
        return int(
            self._pulled_up and self.number != down[first] and self.number != down[first + 1]
        )


class PWM:
    _in_use = set()

    def __init__(self, pin: Pin, freq: int = 0, duty_u16: "int | None" = None) -> None:
        if pin.number in chip["input_only"]:
            raise ValueError("pin can only be input")
        self._in_use.add(pin.number)
        if len(self._in_use) > chip["pwm_channels"]:
            raise RuntimeError("out of PWM channels")
        if chip["platform"] == "esp32" and duty_u16 is None:
            freq, duty_u16 = freq or 5000, 32768
        self._pin, self._frequency_hz, self._duty_u16 = pin.number, freq, -1
        self.duty_u16(duty_u16 or 0)

    def duty_u16(self, duty: int) -> None:
        if world.order:
            _suffer_orders()
        if duty == self._duty_u16:
            return
        if not isinstance(duty, int):
            raise TypeError("can't convert float to int")
        if not 0 <= duty <= 65535:
            if chip["platform"] == "esp32":
                raise ValueError("duty_u16 must be from 0 to 65536")
            duty = 65535
        self._duty_u16 = duty
        world.set_pin(self._pin, duty, self._frequency_hz)

    def deinit(self) -> None:
        self._in_use.discard(self._pin)
        stays_high = chip["platform"] == "rp2" and self._duty_u16
        world.set_pin(self._pin, 65535 if stays_high else 0, 0)


class ADC:
    ATTN_11DB = 3

    def __init__(self, pin: Pin) -> None:
        if pin.number not in chip["adc_pins"]:
            raise ValueError("invalid pin")
        self._pin = pin.number
        # With no attenuation an ESP32 reads full scale from about a third of the supply.
        self._gain = 3 if chip["platform"] == "esp32" else 1

    def atten(self, attenuation: int) -> None:
        self._gain = 1 if attenuation == self.ATTN_11DB else 3

    def read_u16(self) -> int:
        for slot in range(messages.FIRST_POT, messages.FIRST_POT + 12, 2):
            if world.down[slot] == self._pin:
                return min(4095, world.down[slot + 1] * self._gain) << 4
        return 0


class I2C:
    def __init__(self, bus: int, sda: Pin, scl: Pin, freq: int, timeout: int = 50_000) -> None:
        if chip["platform"] == "rp2":
            if sda.number % 2 or (sda.number >> 1) & 1 != bus:
                raise ValueError("bad SDA pin")
            if not scl.number % 2 or (scl.number >> 1) & 1 != bus:
                raise ValueError("bad SCL pin")
        self._is_wired = [sda.number, scl.number] == chip["imu_pins"]
        self._timeout_ms = timeout // 1000
        self._asked_ms = -1

    def scan(self) -> "list[int]":
        world.exchange(messages.I2C_SCAN)
        self._asked_ms = world.now_ms
        found = self._is_wired and world.down[messages.I2C_RESULT] == messages.ACKNOWLEDGED
        return [world.down[messages.FIRST_I2C_BYTE]] if found else []

    def writeto_mem(self, address: int, register: int, data: bytes) -> None:
        for offset, value in enumerate(data):
            self._ask(messages.I2C_WRITE, address, register + offset, value)
            world.up[messages.I2C_VALUE] = 0  # nothing for the next step to read
            self._check()

    def readfrom_mem(self, address: int, register: int, count: int) -> bytes:
        data = bytearray(count)
        self.readfrom_mem_into(address, register, data)
        world.up[messages.I2C_VALUE] = 0
        return bytes(data)

    def readfrom_mem_into(self, address: int, register: int, data: bytearray) -> None:
        up, down = world.up, world.down
        came_with_the_step = (
            up[messages.I2C_VALUE] == len(data)
            and up[messages.I2C_REGISTER] == register
            and up[messages.I2C_ADDRESS] == address
            and self._asked_ms != world.now_ms
        )
        if not came_with_the_step:
            self._ask(messages.I2C_READ, address, register, len(data))
        self._check()
        for index in range(len(data)):
            data[index] = down[32 + index]

    def _ask(self, request: int, address: int, register: int, value: int) -> None:
        up = world.up
        up[messages.I2C_ADDRESS], up[messages.I2C_REGISTER] = address, register
        up[messages.I2C_VALUE] = value
        self._asked_ms = world.now_ms
        world.exchange(request)

    def _check(self) -> None:
        result = world.down[messages.I2C_RESULT] if self._is_wired else messages.NO_ANSWER
        if result == messages.BUS_HELD:
            for _ in range(self._timeout_ms):
                world.step(False)
        if result:
            raise _ERRORS[chip["platform"]][result]


class Timer:
    PERIODIC = 1

    def __init__(self, number: int) -> None:
        if (number == -1) != (chip["platform"] == "rp2"):
            raise ValueError("invalid Timer number")

    def init(self, mode: int, freq: int, callback: object) -> None:
        world.timer, world.timer_callback, world.timer_period_ms = self, callback, 1000 // freq

    def deinit(self) -> None:
        world.timer_callback, world.timer_period_ms = None, 0


class WDT:
    def __init__(self, timeout: int) -> None:
        if timeout <= 0 or (chip["platform"] == "rp2" and timeout > _RP2_WATCHDOG_MS):
            raise ValueError("timeout exceeds 8388")
        world.watchdog_ms = timeout
        self.feed()

    def feed(self) -> None:
        world.fed_ms = world.now_ms


class UART:
    def __init__(self, number: int, baudrate: int) -> None:
        if number == 0 and chip["platform"] == "esp32":
            world.exchange(messages.FLUSH)
            world.up[messages.BAUD] = baudrate


class _Registers:
    def __setitem__(self, address: int, value: int) -> None:
        if chip["platform"] != "rp2" or address not in _RP2_WATCHDOG_CLEAR or value != 1 << 30:
            raise ValueError("the virtual board has no such register")
        world.watchdog_ms = 0


mem32 = _Registers()
