"""DTR and RTS, as pyserial's own POSIX code drives them, into an ESP32 dev board's circuit."""

import contextlib
import os
import struct
from types import SimpleNamespace

import pytest

from seatloop.board.port import SerialPort, open_port
from seatloop.profile import load_profile

fcntl = pytest.importorskip("fcntl", reason="other system: Windows sets both lines in one call")
termios = pytest.importorskip("termios")


class AutoReset:
    """Two crossed transistors: EN is low while RTS alone is asserted, and IO0 while DTR is."""

    def __init__(self):
        self.dtr = self.rts = False
        self.resets = 0

    def drive(self, dtr, rts):
        self.dtr, self.rts = dtr, rts
        self.resets += rts and not dtr

    def lose_host(self):
        """As Windows closes a killed program's port (MicroPython's commit 3dd8073c29)."""
        self.drive(dtr=False, rts=self.rts)
        self.drive(dtr=False, rts=False)


@pytest.fixture
def pty():
    ends = os.openpty()
    yield os.ttyname(ends[1])
    for end in ends:
        os.close(end)


@pytest.fixture
def circuit(pty, monkeypatch):
    """The kernel asserts both lines together on opening. After that, each ioctl moves its own."""
    circuit, real_open, real_ioctl = AutoReset(), os.open, fcntl.ioctl

    def open_device(path, *others, **options):
        if path == pty:
            circuit.drive(dtr=True, rts=True)
        return real_open(path, *others, **options)

    def ioctl(descriptor, request, *others):
        if request not in (termios.TIOCMBIS, termios.TIOCMBIC):
            return real_ioctl(descriptor, request, *others)
        (lines,), level = struct.unpack("I", others[0]), request == termios.TIOCMBIS
        return circuit.drive(
            dtr=level if lines & termios.TIOCM_DTR else circuit.dtr,
            rts=level if lines & termios.TIOCM_RTS else circuit.rts,
        )

    monkeypatch.setattr(os, "open", open_device)
    monkeypatch.setattr(fcntl, "ioctl", ioctl)
    return circuit


@pytest.mark.parametrize("asserted", [False, True])
def test_opening_changing_baud_and_closing_never_reset_the_board(asserted, pty, circuit):
    with contextlib.closing(SerialPort(pty, lines_asserted=asserted)) as port:
        port.set_baud(230400)
        assert (circuit.dtr, circuit.rts) == (asserted, asserted)
    assert circuit.resets == 0


@pytest.mark.parametrize("asserted", [False, True])
def test_nor_does_opening_it_again(asserted, pty, circuit):
    with contextlib.closing(SerialPort(pty, lines_asserted=asserted)) as port:
        assert port.reopen()
        assert (circuit.dtr, circuit.rts, circuit.resets) == (asserted, asserted, 0)


def test_a_port_with_no_such_lines_opens_all_the_same(pty):
    with contextlib.closing(SerialPort(pty, lines_asserted=False)) as port:
        assert port.read(wait=False) == b""


@pytest.fixture
def plug_in(pty, tmp_path, monkeypatch):
    """Opens a board by a link to its port, with a profile that asks for both lines."""

    def plug_in(board, vendor, product):
        listed = [SimpleNamespace(device=pty, vid=vendor, pid=product)]
        monkeypatch.setattr("seatloop.board.port.usb_ports", lambda: listed)
        (tmp_path / "by-id").symlink_to(pty)
        profile = load_profile(board, overrides=["link.control_lines=asserted"])
        return contextlib.closing(open_port(str(tmp_path / "by-id"), profile))

    return plug_in


@pytest.mark.parametrize(
    "board",
    [
        ("esp32-c3", 0x303A, 0x1001),
        ("esp32-c3", 0x1A86, 0x55D3),
        ("esp32", 0x10C4, 0xEA60),
        ("esp32-s3", 0x10C4, 0xEA60),
        ("esp32-s3", 0x1A86, 0x55D3),
        ("esp32-s3", 0x303A, 0x1001),
    ],
)
def test_a_host_that_is_killed_on_windows_resets_no_board(board, plug_in, circuit):
    with plug_in(*board):
        circuit.lose_host()
        assert circuit.resets == 0


@pytest.mark.parametrize(
    "board", [("pico", 0x2E8A, 0x0005), ("esp32-s3", 0x303A, 0x4001), ("esp32-s3", 0x2341, 0x056B)]
)
def test_a_board_with_micropythons_own_usb_is_told_that_we_listen(board, plug_in, circuit):
    with plug_in(*board):
        assert circuit.dtr
