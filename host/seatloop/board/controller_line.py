"""The serial line to a rig's own controller, or to the simulator's stand-in for it."""

import time
from abc import ABC, abstractmethod

import serial

from seatloop.board.controllers import Controller
from seatloop.board.port import Port, opening_advice, resolve
from seatloop.errors import BoardError
from seatloop_sim import SimulatedPort

_STAND_IN = "sim://"
_WRITE_S = 0.1
_READ_BYTES = 4096


class Line(ABC):
    is_real = False
    is_open = True

    @abstractmethod
    def exchange(self, data: bytes) -> bytes:
        """Send, and return whatever has already come back."""

    @abstractmethod
    def now_s(self) -> float:
        """The time as the controller's rig feels it."""

    @abstractmethod
    def wait(self, seconds: float) -> None: ...

    def close(self) -> None:
        self.is_open = False


class _SerialLine(Line):
    is_real = True

    def __init__(self, name: str, controller: Controller) -> None:
        self._name = name
        try:
            self._serial = serial.serial_for_url(
                resolve(name), controller.baud, timeout=0, write_timeout=_WRITE_S, do_not_open=True
            )
            self._serial.dtr = self._serial.rts = controller.asserts_dtr
            self._serial.open()
        except (OSError, ValueError) as error:
            raise BoardError(
                f"Can't open the controller's port {name}: {error}. {opening_advice()}"
            ) from error

    def exchange(self, data: bytes) -> bytes:
        try:
            self._serial.write(data)
            return bytes(self._serial.read(_READ_BYTES))
        except OSError as error:
            self.close()
            raise BoardError(
                f"Lost the controller on {self._name}: {error}. Its motors are still powered, and "
                "a belt stays as tight as it was. Use its own stop, check its cable, and start "
                "again."
            ) from error

    def now_s(self) -> float:
        return time.perf_counter()

    def wait(self, seconds: float) -> None:
        time.sleep(seconds)

    def close(self) -> None:
        super().close()
        self._serial.close()


class _StandInLine(Line):
    def __init__(self, port: SimulatedPort) -> None:
        assert port.plant.controller
        self._port, self._stand_in = port, port.plant.controller

    def exchange(self, data: bytes) -> bytes:
        self._stand_in.write(data)
        return self._stand_in.read()

    def now_s(self) -> float:
        return self._port.now_s()

    def wait(self, seconds: float) -> None:
        end_s = self.now_s() + seconds - 1e-9
        while self.now_s() < end_s:
            self._port.board.step()


def open_line(name: str, controller: Controller, board_port: Port) -> Line:
    if name != _STAND_IN:
        return _SerialLine(name, controller)
    if not isinstance(board_port, SimulatedPort):
        raise BoardError(f"The controller on {name} is simulated, so it needs --port sim://.")
    return _StandInLine(board_port)
