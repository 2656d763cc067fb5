"""A board's MicroPython prompt, reached through mpremote."""

import contextlib
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mpremote.transport import TransportError, TransportExecError
from mpremote.transport_serial import SerialTransport

from seatloop.board.flashing.versions import OLDEST
from seatloop.board.port import is_simulated, open_simulated_port, opening_advice, resolve
from seatloop.errors import BoardError
from seatloop.profile import Profile
from seatloop.profile.loading import find_file, read_tables, shipped_names

# One Ctrl-C can be lost: an ESP32 may be rebooting, or still at the baud of its last run.
_KNOCKS_S = (1, 1, 2, 4, 8)
_PATIENCE_S = 180  # an emulated board on a busy computer takes a minute to hash its files
_DESCRIBE = """
import binascii, machine, sys
i = sys.implementation
facts = (i.name, tuple(i.version[:3]), sys.platform, getattr(i, '_machine', ''),
         binascii.hexlify(machine.unique_id()).decode(), getattr(i, '_mpy', None))
"""


class NoMicroPythonError(BoardError):
    """The port opened, but no prompt came."""


@dataclass(frozen=True)
class Runtime:
    name: str
    version: tuple[int, ...]
    platform: str
    machine: str
    serial: str
    mpy: int | None
    """The .mpy version and architecture that it loads, from `sys.implementation._mpy`."""

    def __str__(self) -> str:
        return f"{self.name} {'.'.join(map(str, self.version))}"


class Repl:
    """Raises mpremote's own errors, which `open_repl` turns into messages."""

    def __init__(self, device: str) -> None:
        self.device = device
        try:
            # On Windows mpremote treats the name as a pattern. pyserial restores the prefix.
            self.transport = SerialTransport(device.removeprefix("\\\\.\\"), timeout=_PATIENCE_S)
        except (TransportError, ValueError, re.error) as error:
            raise BoardError(f"Can't open {device}. {opening_advice()}") from error
        # On a pty mpremote blocks on reads, so a wait for a prompt would never time out.
        self.transport.is_pty = False

    def enter(self) -> Runtime:
        """Stop whatever the board is running."""
        for wait_s in _KNOCKS_S:
            # mpremote prints whatever it got in place of the prompt.
            with contextlib.suppress(TransportError), contextlib.redirect_stdout(io.StringIO()):
                self.transport.enter_raw_repl(soft_reset=False, timeout_overall=wait_s)
                self.transport.enter_raw_repl(soft_reset=True, timeout_overall=_PATIENCE_S)
                break
        else:
            raise NoMicroPythonError(
                f"MicroPython doesn't answer on {self.device}. Check --port and --board, reset "
                "the board, and try again."
            )
        self.run(_DESCRIBE)
        return Runtime(*self.evaluate("facts"))

    def run(self, source: str) -> str:
        output, traceback = self.transport.exec_raw(source, timeout=_PATIENCE_S)
        if traceback:
            raise TransportExecError(output, traceback.decode(errors="replace"))
        return str(output.decode(errors="replace"))

    def evaluate(self, expression: str) -> Any:
        return self.transport.eval(expression)

    def restart(self) -> None:
        """A soft reset runs main.py only from the ordinary prompt, and keeps a USB port open."""
        self.transport.exit_raw_repl()
        self.transport.serial.write(b"\x04")
        self.transport.read_until(1, b"soft reboot\r\n", timeout_overall=_PATIENCE_S)

    def enter_bootloader(self) -> None:
        """Enter the bootloader. The serial port disappears."""
        self.transport.in_raw_repl = False
        with contextlib.suppress(TransportError, OSError):
            self.transport.exec_raw_no_follow("import machine\nmachine.bootloader()")

    def close(self) -> None:
        with contextlib.suppress(OSError):
            self.transport.close()


@contextlib.contextmanager
def open_repl(device: str) -> Iterator[tuple[Repl, Runtime]]:
    """The board is restarted afterwards, unless the link itself has failed."""
    with contextlib.closing(Repl(device)) as repl:
        try:
            runtime = repl.enter()
            try:
                yield repl, runtime
            except BoardError:
                repl.restart()
                raise
            if repl.transport.in_raw_repl:
                repl.restart()
        except TransportExecError as error:
            raise BoardError(
                f"The board on {device} refused: {error.error_output.strip().splitlines()[-1]}. "
                "Check that its flash has room (`mpremote df`), and run the command again."
            ) from error
        except (TransportError, OSError) as error:
            raise BoardError(
                f"The board on {device} stopped answering, or its flash is full ({error}). Check "
                "the USB cable and run the command again; that completes an interrupted flash."
            ) from error


@contextlib.contextmanager
def serial_device(
    port: str, profile: Profile, *, firmware: Path | None = None, faults: Sequence[str] = ()
) -> Iterator[str]:
    """A name that mpremote can open. A simulated board is served on loopback meanwhile."""
    if not is_simulated(port):
        yield resolve(port)
        return
    from seatloop_sim import BoardServer

    simulated = open_simulated_port(port, profile, firmware=firmware, faults=faults)
    with contextlib.closing(simulated), BoardServer(simulated).in_background() as name:
        yield name
    simulated.faults.require_effect()


def require_chip(machine: str, profile: Profile) -> None:
    """`machine` is MicroPython's name for the board, which ends with its chip."""
    named = re.findall(r"rp2\d{3}|esp32(?:[cshp]\d+)?", machine.lower().replace("-", ""))
    if named and named[-1] == profile.board.chip:
        return
    fitting = [n for n in shipped_names("board") if named[-1:] == [_chip_of_shipped(n)]]
    advice = f"Use --board {fitting[0]}." if fitting else "docs/boards.md lists those that work."
    raise BoardError(
        f"The board says it is {machine!r}, but the {profile.board.name} profile is for an "
        f"{profile.board.chip}. {advice}"
    )


def require_version(runtime: Runtime) -> None:
    if runtime.version < OLDEST:
        raise BoardError(
            f"The board has {runtime}, and the firmware needs {'.'.join(map(str, OLDEST))} or "
            "later. Run `seatloop flash --reinstall`."
        )
    if runtime.machine.endswith("RISCV"):
        raise BoardError(
            f"The board has the RISC-V build of {runtime}, and the firmware needs the Arm one. "
            "Run `seatloop flash --reinstall`."
        )


def _chip_of_shipped(board: str) -> str:
    return str(read_tables(find_file("board", board))["board"]["chip"])
