"""The `seatloop` command. Each command's module imports its heavy parts only when it runs."""

import contextlib
import gc
import importlib
import io
import os
import sys
from typing import Any

import click

from seatloop.cli.console.closing import interrupt_on_closing
from seatloop.cli.console.streams import guard_standard_streams
from seatloop.cli.paths import expand_paths_of
from seatloop.errors import SeatloopError
from seatloop.system import disk

_COMMANDS = {
    "demo": "check",
    "check": "check",
    "init": "init",
    "flash": "flash",
    "selftest": "selftest",
    "doctor": "doctor",
    "calibrate": "calibrate",
    "jog": "jog",
    "drive": "drive",
    "measure": "measure",
    "size": "size",
    "tune": "tune",
    "design": "design",
    "compare": "compare",
    "benchmark": "benchmark",
    "simulate": "simulate",
}
_OBJECTS_A_COLLECTION = 20_000  # a run makes no cycles, and imports make many objects to look at
_BAD_INPUT = 2
_INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module = importlib.import_module(f"{__name__}.{_COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, cmd_name)
        if sys.platform == "win32":
            expand_paths_of(command)
        return command

    def main(self, *arguments: Any, **options: Any) -> Any:
        try:
            return super().main(*arguments, **options)
        except OSError as error:  # out here, because printing --help can fail too
            with contextlib.suppress(OSError):
                _say(f"Error: {disk.explain(error)}", error)
            sys.exit(_BAD_INPUT)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except SeatloopError as error:
            _say(f"Error: {error}", error)
            ctx.exit(_BAD_INPUT)
        except KeyboardInterrupt as interruption:
            _say("Interrupted.", interruption)
            ctx.exit(_INTERRUPTED)


def _say(message: str, cause: BaseException) -> None:
    click.echo(" ".join([message, *getattr(cause, "__notes__", ())]), err=True)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="seatloop")
def seatloop() -> None:
    """A hardware-in-the-loop bench for racing motion chairs. Start with `seatloop demo`."""


def main() -> None:
    # Windows gives a pipe or a file its code page, which can't hold every name.
    wants_utf8 = sys.platform == "win32" and not os.environ.get("PYTHONIOENCODING")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8" if wants_utf8 else None, errors="replace")
    # Our matrices are small, and idle BLAS threads spin on the core that a virtual board needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(_OBJECTS_A_COLLECTION)
    guard_standard_streams()
    interrupt_on_closing()
    seatloop(prog_name="seatloop", windows_expand_args=False)
