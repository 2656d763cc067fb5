"""The serial line between the host and a simulated board."""

from collections.abc import Callable

from seatloop.profile.chips import BOOT_BAUD
from seatloop_sim.plant.pins import STEP_S

_HOST_BUFFER_BYTES = 4096
_GARBLED = 0xF8  # what a byte at the wrong baud tends to read as

Damage = Callable[[bytes], bytes]


class _Wire:
    """One direction of the cable. A UART is limited by its baud rate, and USB is not."""

    def __init__(self) -> None:
        self.waiting = bytearray()
        self.damage: list[Damage] = []
        self._allowance = 0.0

    def put(self, data: bytes) -> None:
        for damage in list(self.damage):
            data = damage(data)
        self.waiting += data

    def step(self, baud: int) -> None:
        self._allowance = self._allowance % 1 + baud / 10 * STEP_S

    def take(self, most: int, paced: bool) -> bytes:
        if paced:
            most = min(most, int(self._allowance))
        data = bytes(self.waiting[:most])
        del self.waiting[:most]
        self._allowance -= len(data) if paced else 0
        return data


class Cable:
    def __init__(self, *, is_uart: bool) -> None:
        self.is_uart = is_uart
        self.to_board = _Wire()
        self.to_host = _Wire()
        self.host_baud = self.board_baud = BOOT_BAUD
        self.plugged_in = True
        self.host_is_reading = True
        self._received = bytearray()

    @property
    def is_backed_up(self) -> bool:
        """USB holds a board's writes back when the host's buffer is full. A UART never does."""
        return not self.is_uart and len(self._received) >= _HOST_BUFFER_BYTES

    def step(self) -> None:
        if self.is_uart:
            self.to_board.step(self.host_baud)
            self.to_host.step(self.board_baud)
            self._deliver()

    def host_write(self, data: bytes) -> None:
        if self.plugged_in:
            self.to_board.put(data)

    def host_read(self) -> bytes:
        if not self.host_is_reading:
            return b""
        data = bytes(self._received)
        self._received.clear()
        return data

    def board_write(self, data: bytes) -> None:
        if self.plugged_in:
            self.to_host.put(data)
            self._deliver()

    def board_read(self, most: int) -> bytes:
        if not self.to_board.waiting:
            return b""
        return self._as_heard(self.to_board.take(most, self.is_uart))

    def _deliver(self) -> None:
        data = self._as_heard(self.to_host.take(len(self.to_host.waiting), self.is_uart))
        if not self.is_uart or len(self._received) < _HOST_BUFFER_BYTES:
            self._received += data

    def _as_heard(self, data: bytes) -> bytes:
        garbled = self.is_uart and self.host_baud != self.board_baud
        return bytes([_GARBLED]) * len(data) if garbled else data
