"""Serves a simulated board as an ordinary serial port, in real time."""

import contextlib
import os
import socket
import sys
import threading
from collections.abc import Iterator
from typing import Protocol

from seatloop.errors import BoardError
from seatloop_sim.boards.port import SimulatedPort

_CHUNK_BYTES = 4096
_BOOT_S = 1.0


class _Endpoint(Protocol):
    name: str

    def accept(self) -> bool:
        """Whether a program has just opened the port."""

    def receive(self) -> bytes: ...

    def send(self, data: bytes) -> int:
        """Returns the bytes sent. With no client connected, they are all discarded."""

    def close(self) -> None: ...


class BoardServer:
    """On loopback only. `tcp_port` 0 takes any free one, and None makes a pty."""

    def __init__(self, port: SimulatedPort, tcp_port: int | None = 0) -> None:
        self._port = port
        port.outlives_resets = True  # as a socket or a pty does
        self._endpoint: _Endpoint = _Pty() if tcp_port is None else _Socket(tcp_port)
        self._unsent = b""
        self._stopping = False
        self.name = self._endpoint.name
        """What to give as --port."""
        while port.now_s() < _BOOT_S:  # boot before clients can connect
            port.read()

    def serve(self) -> None:
        """Until `stop`, or Ctrl-C. Closes the board."""
        port, cable = self._port, self._port.board.cable
        port.faults.begin(port.now_s())
        port.keep_real_time()
        deaf_until_s = 0.0
        try:
            while not self._stopping:
                if self._endpoint.accept() and cable.is_uart:
                    port.board.reset()  # as a bridge chip's DTR and RTS do
                    deaf_until_s = port.now_s() + _BOOT_S  # mpremote sends its Ctrl-C only once
                cable.host_baud = cable.board_baud  # neither a socket nor a pty carries a baud
                has_room = len(cable.to_board.waiting) < _CHUNK_BYTES
                if has_room and port.now_s() >= deaf_until_s and (data := self._endpoint.receive()):
                    port.write(data)
                was_reading = cable.host_is_reading
                cable.host_is_reading = was_reading and not self._unsent
                self._unsent += port.read()
                if was_reading:
                    cable.host_is_reading = True
                if self._unsent:
                    self._unsent = self._unsent[self._endpoint.send(self._unsent) :]
        finally:
            self._endpoint.close()
            port.close()

    @contextlib.contextmanager
    def in_background(self) -> Iterator[str]:
        """Serves from a thread meanwhile. Yields the port's name."""
        thread = threading.Thread(target=self.serve, daemon=True)
        thread.start()
        try:
            yield self.name
        finally:
            self.stop()
            thread.join()

    def stop(self) -> None:
        """Safe from another thread."""
        self._stopping = True


class _Socket:
    def __init__(self, tcp_port: int) -> None:
        try:
            self._server = socket.create_server(("127.0.0.1", tcp_port))
        except OSError as error:
            raise BoardError(
                f"Can't listen on port {tcp_port}: {error.strerror}. Pick another with --socket."
            ) from error
        self._server.setblocking(False)
        self._client: socket.socket | None = None
        self.name = f"socket://127.0.0.1:{self._server.getsockname()[1]}"

    def accept(self) -> bool:
        if self._client:
            return False  # like a serial port, it has one user at a time
        with contextlib.suppress(BlockingIOError):
            self._client = self._server.accept()[0]
            self._client.setblocking(False)
            self._client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return self._client is not None

    def receive(self) -> bytes:
        try:
            if self._client and (data := self._client.recv(_CHUNK_BYTES)):
                return data
        except BlockingIOError:
            return b""
        except OSError:
            pass
        self._hang_up()
        return b""

    def send(self, data: bytes) -> int:
        try:
            return self._client.send(data) if self._client else len(data)
        except BlockingIOError:
            return 0
        except OSError:
            self._hang_up()
            return len(data)

    def close(self) -> None:
        self._hang_up()
        self._server.close()

    def _hang_up(self) -> None:
        if self._client:
            self._client.close()
            self._client = None


class _Pty:
    def __init__(self) -> None:
        if sys.platform == "win32":
            raise BoardError("Windows has no pty. Leave out --pty, and use the socket.")
        import tty

        # Holding both ends open keeps the pty alive between its users.
        self._near, self._far = os.openpty()
        tty.setraw(self._far)
        os.set_blocking(self._near, False)
        self.name = os.ttyname(self._far)

    def accept(self) -> bool:
        return False

    def receive(self) -> bytes:
        try:
            return os.read(self._near, _CHUNK_BYTES)
        except BlockingIOError:
            return b""

    def send(self, data: bytes) -> int:
        try:
            return os.write(self._near, data)
        except BlockingIOError:
            return 0

    def close(self) -> None:
        os.close(self._near)
        os.close(self._far)
