"""The virtual board's clock, timers and console, and its line to the plant.

Time passes, and timers fire, only inside `step`. Nothing here allocates once it is running.
"""

import socket
from array import array

import messages

_HEADER_BYTES = 4 * messages.WORDS
_TICKS_MASK = 0x3FFFFFFF
_QUEUED_CALLBACKS = 8
_INJECTED = RuntimeError("injected fault")  # made now, because the heap is locked inside a tick


class World:
    def __init__(self, line: int, ring_bytes: int, on_micropython: bool) -> None:
        """`line` is a file descriptor on MicroPython, and otherwise a loopback port."""
        self.up = array("i", bytes(4 * messages.WORDS))
        self.down = array("i", bytes(4 * messages.WORDS))
        self.now_ms = 0
        self.clock_offset_us = 0
        self.timer_callback = None
        self.timer = None
        self.timer_period_ms = 0
        self.watchdog_ms = 0
        self.watchdog_bite = messages.WATCHDOG_RESET
        self.fed_ms = 0
        self.order = 0
        self.in_callback = False
        self.interrupted = False
        self.can_interrupt = False
        self.ring = bytearray(ring_bytes)
        self.ring_start = 0
        self.ring_count = 0
        self.lock_heap = self.unlock_heap = lambda: None
        self.bursts = bytearray(messages.MOST_STEPS * messages.MOST_BURST_BYTES)
        self.burst_at = -1
        """The offset in `bursts` of this millisecond's I2C read, or -1 if none came."""
        self._burst_bytes = self._steps_left = self._due_callbacks = 0
        self._incoming = bytearray(1024)
        self._later = []
        if on_micropython:
            stream = open(line, "r+b")  # noqa: SIM115
            self._send, self._receive = stream.write, stream.readinto
        else:
            stream = socket.create_connection(("127.0.0.1", line))
            stream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            reader = stream.makefile("rb")
            # As MicroPython's streams do, these take a count.
            self._send = lambda data, count: stream.sendall(bytes(data)[:count])
            self._receive = lambda data, count: reader.readinto(memoryview(data).cast("B")[:count])

    def ticks_us(self) -> int:
        return (self.now_ms * 1000 + self.clock_offset_us) & _TICKS_MASK

    def flush(self, data: bytes = b"", count: int = 0) -> None:
        """Pass on the pins' changes, and these bytes from the console."""
        self._tell(messages.FLUSH, count)
        if count:
            self._send(data, count)

    def _tell(self, request: int, byte_count: int) -> None:
        up = self.up
        up[messages.REQUEST], up[messages.BYTE_COUNT] = request, byte_count
        self._send(up, _HEADER_BYTES)
        up[messages.CHANGE_COUNT] = 0

    def exchange(self, request: int) -> None:
        down = self.down
        self.up[messages.ROOM] = len(self.ring) - self.ring_count
        self._tell(request, 0)
        if self._receive(down, _HEADER_BYTES) != _HEADER_BYTES:
            raise SystemExit  # the plant has gone
        self.burst_at = -1
        if down[messages.ORDER] == messages.SET_CLOCK_MS:
            self.clock_offset_us = (down[messages.ORDER_VALUE] - self.now_ms) * 1000
        elif down[messages.ORDER] == messages.AGE_FEED_MS:
            self.fed_ms -= down[messages.ORDER_VALUE]
        elif down[messages.ORDER] and self.order != messages.HANG:  # only a reset ends a hang
            self.order = down[messages.ORDER]
        if count := down[messages.BYTE_COUNT]:
            self._receive(self._incoming, count)
            self._take_in(count)

    def _ask_for_time(self) -> None:
        period_ms = self.timer_period_ms
        self.up[messages.IS_TICK_NEXT] = period_ms and (self.now_ms + 1) % period_ms == 0
        self.exchange(messages.STEP)
        self._steps_left = self.down[messages.STEP_COUNT] - 1
        self._burst_bytes = self.down[messages.BURST_BYTES]
        if self._burst_bytes:
            self._receive(self.bursts, self._burst_bytes * (self._steps_left + 1))
            self.burst_at = 0

    def step(self, run_timers: bool = True) -> None:
        """Let one millisecond pass."""
        while self._later and self._later[0][0] <= self.now_ms:
            self.set_pin(*self._later.pop(0)[1:])
        if self._steps_left:
            self._steps_left -= 1
            if self.burst_at >= 0:
                self.burst_at += self._burst_bytes
        else:
            self._ask_for_time()
        self.now_ms += 1
        if self.watchdog_ms and self.now_ms - self.fed_ms > self.watchdog_ms:
            self.exchange(self.watchdog_bite)
        if self.timer_period_ms and self.now_ms % self.timer_period_ms == 0:
            self._due_callbacks = min(self._due_callbacks + 1, _QUEUED_CALLBACKS)
        if run_timers and not self.in_callback:
            self._run_callbacks()
            self.check_interrupt()

    def stall(self, duration_ms: int) -> None:
        """Wait as a driver does, running no callback."""
        for _ in range(duration_ms):
            self.step(False)

    def suffer_orders(self) -> None:
        """Apply a pending fault inside a tick: at its first PWM write, or else as it ends."""
        if self.order == messages.RAISE and self.in_callback:
            self.order = 0
            raise _INJECTED
        while self.order == messages.HANG and self.in_callback:
            self.step()

    def check_interrupt(self) -> None:
        if self.interrupted:
            self.interrupted = False
            raise KeyboardInterrupt

    def set_pin(self, pin: int, duty_u16: int, frequency_hz: int) -> None:
        up = self.up
        if up[messages.CHANGE_COUNT] == messages.CHANGE_SLOTS:
            self.flush()
        slot = messages.FIRST_CHANGE + 3 * up[messages.CHANGE_COUNT]
        up[slot], up[slot + 1], up[slot + 2] = pin, duty_u16, frequency_hz
        up[messages.CHANGE_COUNT] += 1

    def set_pin_later(self, delay_ms: int, pin: int, duty_u16: int, frequency_hz: int) -> None:
        """This allocates, so it is for start-up."""
        self._later.append((self.now_ms + delay_ms, pin, duty_u16, frequency_hz))

    def take_bytes(self, data: bytearray, count: int) -> None:
        """Waits for them all."""
        ring, size = self.ring, len(self.ring)
        for index in range(count):
            while not self.ring_count:
                self.step()
            data[index] = ring[self.ring_start]
            self.ring_start = (self.ring_start + 1) % size
            self.ring_count -= 1

    def _take_in(self, count: int) -> None:
        ring, size, incoming = self.ring, len(self.ring), self._incoming
        for index in range(count):
            if incoming[index] == 3 and self.can_interrupt:
                self.interrupted = True
            elif self.ring_count < size:  # a UART drops what its ring can't hold
                ring[(self.ring_start + self.ring_count) % size] = incoming[index]
                self.ring_count += 1

    def _run_callbacks(self) -> None:
        # Only those already due: a slow callback mustn't starve the main program for ever.
        for _ in range(self._due_callbacks):
            self._due_callbacks -= 1
            if self.timer_callback:
                self.in_callback = True
                self.lock_heap()
                try:
                    self.timer_callback(self.timer)
                finally:
                    self.unlock_heap()
                    self.in_callback = False
