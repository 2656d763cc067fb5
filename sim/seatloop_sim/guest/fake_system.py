"""`time`, `select` and `sys`, on the virtual board's clock and console."""

import io

import messages
import port

_TICKS_MASK = 0x3FFFFFFF
_HALF_TICKS = 0x20000000
_USB_PATIENCE_MS = 500
_C3_SPIN_MS = 200
_UART_FIFO_BYTES = 128
_RTOS_TICK_MS = 10


class Time:
    def __init__(self, world: object, real_clock_us: object) -> None:
        self.ticks_us = world.ticks_us
        self._real_clock_us = real_clock_us
        self._world = world

    def ticks_cpu(self) -> int:
        """The only clock that sees how long code takes. An ESP32's counts cycles."""
        per_us = port.options["clock_hz"] // 1_000_000 if port.platform == "esp32" else 1
        return self._real_clock_us() * per_us & _TICKS_MASK

    def ticks_ms(self) -> int:
        return self._world.now_ms & _TICKS_MASK

    @staticmethod
    def ticks_diff(later: int, earlier: int) -> int:
        return ((later - earlier + _HALF_TICKS) & _TICKS_MASK) - _HALF_TICKS

    def sleep_ms(self, duration_ms: int) -> None:
        for _ in range(duration_ms):
            self._world.step()

    def sleep_us(self, duration_us: int) -> None:
        self.sleep_ms((duration_us + 999) // 1000)


class Select:
    """Also its own poller, and that poller's iterator, so that polling allocates nothing."""

    POLLIN = 1

    def __init__(self, world: object) -> None:
        self._world = world

    def poll(self) -> "Select":
        return self

    def register(self, stream: object, events: int) -> None:
        self._ready = ((stream, events),)

    def ipoll(self, timeout_ms: int) -> tuple:
        self._world.check_interrupt()
        return self._ready if self._world.ring_count else ()


class Console:
    def __init__(self, world: object, has_uart: bool) -> None:
        self.buffer = self
        self._world = world
        self._has_uart = has_uart
        self._drained_ms = 0  # when the UART's FIFO will be empty, in thousandths of a ms
        self._is_heard = True

    def readinto(self, data: bytearray, count: int) -> int:
        self._world.take_bytes(data, count)
        return count

    def write(self, data: "bytes | str", count: int = -1) -> int:
        world = self._world
        if isinstance(data, str):
            data = data.replace("\n", "\r\n").encode()
        if count < 0:
            count = len(data)
        if not self._wait_for_usb():
            return 0
        world.flush(data, count)
        if self._has_uart:
            self._wait_for_the_fifo(count)
        return count

    def _wait_for_usb(self) -> bool:
        """TinyUSB runs callbacks as it waits. The C3's usb_serial_jtag.c spins, the first time."""
        world = self._world
        spins = port.chip == "esp32c3"
        for _ in range(_C3_SPIN_MS * self._is_heard if spins else _USB_PATIENCE_MS):
            if not world.down[messages.BACKED_UP]:
                break
            world.step(not spins)
        self._is_heard = not world.down[messages.BACKED_UP]
        return self._is_heard

    def _wait_for_the_fifo(self, count: int) -> None:
        """A write that overfills the FIFO sleeps in whole RTOS ticks, and runs no callback."""
        world = self._world
        byte_time = 10_000_000 // world.up[messages.BAUD]
        self._drained_ms = max(self._drained_ms, 1000 * world.now_ms) + count * byte_time
        while self._drained_ms - 1000 * world.now_ms > _UART_FIFO_BYTES * byte_time:
            world.stall(_RTOS_TICK_MS)


class Implementation:
    def __init__(self, real: object, machine: str) -> None:
        self.name = real.name
        self.version = tuple(real.version[:3])
        if port.options["poses_as_version"]:
            self.name, self.version = "micropython", port.version + (0,)
        self._machine = machine


class Esp32:
    """A fake `esp32`. It lists no heaps, since a desktop's memory says nothing of a chip's."""

    HEAP_EXEC = 1

    @staticmethod
    def idf_heap_info(capabilities: int) -> list:
        return []


class System:
    def __init__(self, real: object, console: Console, platform: str, machine: str) -> None:
        self.stdin = self.stdout = self.stderr = console
        self.platform = platform
        self.implementation = Implementation(real.implementation, machine)
        self.version = real.version
        self.path = real.path
        self.modules = real.modules
        self.exit = real.exit
        self._real = real

    def print_exception(self, error: BaseException) -> None:
        text = io.StringIO()
        if hasattr(self._real, "print_exception"):
            self._real.print_exception(error, text)
        else:
            text.write("Traceback (most recent call last):\n")
            call = error.__traceback__
            while call:
                code = call.tb_frame.f_code
                place = (code.co_filename.replace("\\", "/"), call.tb_lineno, code.co_name)
                text.write('  File "%s", line %d, in %s\n' % place)
                call = call.tb_next
        self.stdout.write(text.getvalue().replace(self.path[0].replace("\\", "/") + "/", ""))
