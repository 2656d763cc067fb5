"""The three kinds of board, behind one port argument."""

import contextlib
import errno
import re
import socket
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol

import serial

from seatloop.errors import BoardError, PortLostError
from seatloop.profile import Profile
from seatloop.profile.chips import BOOT_BAUD

if TYPE_CHECKING:
    from serial.tools.list_ports_common import ListPortInfo

    from seatloop_sim import SimulatedPort

Kind = Literal["virtual", "emulated", "physical"]

ESP_SERIAL_JTAG = (0x303A, 0x1001)
"""The USB IDs of the serial port that is built into an ESP32-S3 or C3."""

_UART_BRIDGE_VENDORS = (0x0403, 0x067B, 0x10C4, 0x1A86)  # FTDI, Prolific, Silicon Labs, WCH
_SHORTCUTS = {"a": "/dev/ttyACM", "u": "/dev/ttyUSB", "c": "COM"}
_POLL_S = 0.001
_REOPEN_S = 0.05
_READ_BYTES = 8192
_SYSTEM_ADVICE = {
    "linux": " If permission is denied, join the dialout group.",
    "win32": " If Device Manager shows no COM port for the board, install its USB driver.",
}


class Port(Protocol):
    """Bytes, and the clock that timeouts are measured on. A simulated board brings its own."""

    name: str

    def now_s(self) -> float: ...

    def write(self, data: bytes) -> None: ...

    def read(self, wait: bool = True) -> bytes:
        """What has come. With `wait`, it may block for a few milliseconds."""

    def set_baud(self, baud: int) -> None: ...

    def reopen(self) -> bool:
        """Try once for a port that was lost. It may take a few milliseconds."""

    def close(self) -> None: ...


def is_simulated(name: str) -> bool:
    return name.startswith(("sim://", "emu://"))


def open_port(
    name: str, profile: Profile, *, firmware: Path | None = None, faults: Sequence[str] = ()
) -> Port:
    if is_simulated(name):
        return open_simulated_port(name, profile, firmware=firmware, faults=faults)
    if firmware or faults:
        raise BoardError(
            f"--firmware and --fault are for simulated boards, and the port is {name}. "
            "Use --port sim:// or emu://."
        )
    device = resolve(name)
    is_wanted = profile.link.control_lines == "asserted"
    return SerialPort(device, lines_asserted=is_wanted and not _lines_reset(device, profile))


def _lines_reset(device: str, profile: Profile) -> bool:
    """Whether DTR and RTS work the chip's reset. Only MicroPython's own USB stack needs DTR.

    When a program is killed, Windows drops DTR before RTS. Such a chip would reset, and not park.
    """
    if profile.board.chip != "esp32s3":
        return profile.chip.port == "esp32"
    vendor, product = usb_ids(device)
    return vendor in _UART_BRIDGE_VENDORS or (vendor, product) == ESP_SERIAL_JTAG


def open_simulated_port(
    url: str, profile: Profile, *, firmware: Path | None = None, faults: Sequence[str] = ()
) -> "SimulatedPort":
    from seatloop.board.flashing.files import firmware_files
    from seatloop_sim import build_simulated_port

    def files_for(compiled: bool) -> dict[str, bytes]:
        return firmware_files(profile, source=firmware, compiled=compiled)

    port = build_simulated_port(url, profile, files_for, faults)
    port.firmware_folder = firmware.resolve() if firmware else None
    return port


def usb_ports() -> list["ListPortInfo"]:
    from serial.tools.list_ports import comports

    return sorted((port for port in comports() if port.vid is not None), key=lambda p: p.device)


def usb_ids(device: str) -> tuple[int | None, int | None]:
    """The vendor and the product. None for a port that isn't on this computer's USB."""
    if sys.platform == "win32":
        device = device.removeprefix("\\\\.\\").upper()
    elif Path(device).is_symlink():  # as those in /dev/serial/by-id are
        device = str(Path(device).resolve())
    ids = ((port.vid, port.pid) for port in usb_ports() if port.device == device)
    return next(ids, (None, None))


def resolve(name: str) -> str:
    """A device or a pyserial URL, from any of the names that mpremote takes."""
    if shortcut := re.fullmatch(r"([auc])(\d+)", name):
        return _SHORTCUTS[shortcut[1]] + shortcut[2]
    if name != "auto" and not name.startswith("id:"):
        return name.removeprefix("port:")
    ports = [port for port in usb_ports() if name in ("auto", f"id:{port.serial_number}")]
    if not ports:
        raise BoardError(
            f"No USB serial port matches --port {name}. Plug the board in with a data cable (many "
            "carry only power), or try without one: --port sim://"
        )
    if len(ports) > 1:  # the first one found is no way to choose something that moves
        listing = ", ".join(f"{port.device} ({port.description})" for port in ports)
        raise BoardError(f"There are several USB serial ports: {listing}. Pick one with --port.")
    return ports[0].device


def opening_advice() -> str:
    """For a port that won't open, on this system."""
    advice = (
        "Check the name with `seatloop doctor`, and close any program that holds the port "
        "(Thonny, mpremote, another seatloop)."
    )
    return advice + _SYSTEM_ADVICE.get(sys.platform, "")


class SerialPort:
    def __init__(self, name: str, *, lines_asserted: bool = True) -> None:
        self.name = name
        self._lines_asserted = lines_asserted
        try:
            self._serial = serial.serial_for_url(
                name, BOOT_BAUD, do_not_open=True, timeout=0, exclusive=True
            )
            if not name.startswith("rfc2217"):  # which has no write timeout
                self._serial.write_timeout = 1.0
            self._open()
        except (OSError, ValueError) as error:
            raise BoardError(f"Can't open {name}: {error}. {opening_advice()}") from error

    def now_s(self) -> float:
        # monotonic() moves in steps of 16 ms on Windows before Python 3.13.
        return time.perf_counter()

    def write(self, data: bytes) -> None:
        try:
            self._serial.write(data)
        except OSError as error:
            raise self._lost(error) from error

    def read(self, wait: bool = True) -> bytes:
        try:
            data = self._serial.read(_READ_BYTES)
        except OSError as error:
            raise self._lost(error) from error
        if wait and not data:
            time.sleep(_POLL_S)
        return data

    def set_baud(self, baud: int) -> None:
        self._serial.baudrate = baud

    def reopen(self) -> bool:
        self.close()  # first, or Linux would give the board another name
        time.sleep(_REOPEN_S)
        try:
            self._open()
        except OSError:
            return False
        return True

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self._serial.rts = False  # first, because RTS without DTR resets an ESP32
        self._serial.close()

    def _open(self) -> None:
        """RTS without DTR resets an ESP32. Left to itself, pyserial would drop DTR first."""
        self._serial.dtr, self._serial.rts = True, self._lines_asserted
        self._serial.open()
        if self.name.startswith("socket://"):
            self._serial._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # type: ignore[attr-defined]
        try:
            self._serial.dtr = self._lines_asserted
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTTY):  # a pty has no such line
                raise

    def _lost(self, error: OSError) -> PortLostError:
        return PortLostError(
            f"Lost {self.name}: {error}. The board parks by itself. Check the USB cable, and that "
            "the actuators don't draw their power from it."
        )
