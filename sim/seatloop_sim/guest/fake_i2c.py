"""`machine.I2C` and `machine.SoftI2C`."""

import messages
import port

# Made now, because the heap is locked inside a tick.
_ERRORS = {
    "rp2": {messages.NO_ANSWER: OSError(5), messages.BUS_HELD: OSError(110)},
    "esp32": {messages.NO_ANSWER: OSError(19), messages.BUS_HELD: OSError(116)},
}
_SCANNED_ADDRESSES = 112
_ESP32_PROBE_MS = 100
_ESP32_GIVES_UP_MS = 1000
_TWO_RTOS_TICKS_US = 20_000


class SoftI2C:
    """extmod/machine_i2c.c: a held clock line costs the timeout, on every port and version."""

    def __init__(self, scl: object, sda: object, freq: int, timeout: int = 50_000) -> None:
        self._is_wired = [sda.number, scl.number] == port.options["imu_pins"]
        self._timeout_ms = timeout // 1000

    def scan(self) -> "list[int]":
        port.world.exchange(messages.I2C_SCAN)
        if self._is_wired and port.world.down[messages.I2C_RESULT] == messages.BUS_HELD:
            port.world.stall(_SCANNED_ADDRESSES * min(self._timeout_ms, _ESP32_PROBE_MS))
        found = self._is_wired and port.world.down[messages.I2C_RESULT] == messages.ACKNOWLEDGED
        return [port.world.down[messages.FIRST_I2C_BYTE]] if found else []

    def writeto_mem(self, address: int, register: int, data: bytes) -> None:
        for offset, value in enumerate(data):
            self._ask(messages.I2C_WRITE, address, register + offset, value)
            port.world.up[messages.I2C_VALUE] = 0  # nothing for the next step to read
            self._check()

    def readfrom_mem(self, address: int, register: int, count: int) -> bytes:
        data = bytearray(count)
        self.readfrom_mem_into(address, register, data)
        port.world.up[messages.I2C_VALUE] = 0
        return bytes(data)

    def readfrom_mem_into(self, address: int, register: int, data: bytearray) -> None:
        world, count = port.world, len(data)
        up, source, first = world.up, world.bursts, world.burst_at
        came_with_the_step = (
            first >= 0
            and up[messages.I2C_VALUE] == count
            and up[messages.I2C_REGISTER] == register
            and up[messages.I2C_ADDRESS] == address
        )
        if not came_with_the_step:
            self._ask(messages.I2C_READ, address, register, count)
            source, first = world.down, messages.FIRST_I2C_BYTE
        self._check()
        for index in range(count):
            data[index] = source[first + index]

    def _ask(self, request: int, address: int, register: int, value: int) -> None:
        up = port.world.up
        up[messages.I2C_ADDRESS], up[messages.I2C_REGISTER] = address, register
        up[messages.I2C_VALUE] = value
        port.world.exchange(request)

    def _check(self) -> None:
        result = port.world.down[messages.I2C_RESULT] if self._is_wired else messages.NO_ANSWER
        if result == messages.BUS_HELD:
            port.world.stall(self._timeout_ms)
        if result:
            raise _ERRORS[port.platform][result]


class I2C(SoftI2C):
    """Each port's machine_i2c.c."""

    def __init__(
        self, bus: int, sda: object, scl: object, freq: int, timeout: int = 50_000
    ) -> None:
        super().__init__(scl, sda, freq, timeout)
        if port.platform == "rp2":
            if sda.number % 2 or (sda.number >> 1) & 1 != bus:
                raise ValueError("bad SDA pin")
            if not scl.number % 2 or (scl.number >> 1) & 1 != bus:
                raise ValueError("bad SCL pin")
        elif port.version >= (1, 29):
            # ESP-IDF's new driver waits in whole RTOS ticks, and the first may end at once.
            self._is_wired = self._is_wired and timeout >= _TWO_RTOS_TICKS_US
        elif port.version < (1, 27) and port.chip != "esp32":
            # On these chips the timeout register is an exponent, but is given a count of cycles.
            self._timeout_ms = _ESP32_GIVES_UP_MS
