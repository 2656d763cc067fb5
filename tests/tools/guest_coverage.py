"""Measures the firmware's coverage inside the virtual board. POSIX only.

As a pytest plugin, it puts virtual boards on CPython, with this file as their launcher.
"""

import builtins
import os
import runpy
import shutil
import signal
import site
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def stage(flash, code, _):
    from seatloop.board.flashing.files import firmware_files
    from seatloop.profile import load_profile

    shutil.copytree(flash, code)
    ours = firmware_files(load_profile("pico", "seat-mover"))
    copies = (path.relative_to(flash) for path in (flash / "seatloop_fw").rglob("*.py"))
    if all((flash / copy).read_bytes() == ours.get(copy.as_posix()) for copy in copies):
        (code / "unchanged").touch()


def pytest_configure():
    from contextlib import suppress
    from subprocess import TimeoutExpired

    from seatloop_sim.boards import virtual

    virtual.find_micropython = lambda: None
    virtual.stage = stage
    virtual._LAUNCHER = Path(__file__)
    kill = virtual.VirtualBoard._stop_child

    def let_it_save_first(board):
        # Python misses a signal that comes just as it starts to wait on a socket, so repeat it.
        while board._process and board._process.poll() is None:
            board._process.terminate()
            with suppress(TimeoutExpired):
                board._process.wait(1)
        kill(board)

    virtual.VirtualBoard._stop_child = let_it_save_first


def launch():
    without_packages = list(sys.path)
    site.main()
    import coverage

    sys.path[:] = without_packages  # or the board would find what was never flashed

    tracer = coverage.Coverage(ROOT / ".coverage", True, config_file=ROOT / "pyproject.toml")
    real_modules, real_open = dict(sys.modules), open

    def save(*_):
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        sys.modules.update(real_modules)
        builtins.open = real_open
        tracer.stop()
        tracer.save()
        os._exit(0)

    # The lines of a changed copy would be counted as the firmware's own.
    if Path("..", "code", "unchanged").exists():
        signal.signal(signal.SIGTERM, save)
        tracer.start()
    guest = ROOT / "sim" / "seatloop_sim" / "guest"
    sys.path.insert(0, str(guest))
    runpy.run_path(str(guest / "launcher.py"))


if __name__ == "__main__":
    launch()
