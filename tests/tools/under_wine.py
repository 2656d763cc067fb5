"""`make test-windows`. Any arguments go to pytest, in place of the usual list of tests."""

import contextlib
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator

import wine
from filelock import FileLock

from support.commands import served
from support.recordings import FOLDER as RECORDINGS

PLATFORM_TESTS = (
    "tests/end_to_end/test_drive.py",
    "tests/end_to_end/test_shared_folder.py",
    "tests/host/dashboard/test_server.py",
    "tests/host/board/flashing/test_micropython.py",
    # It would download the image, and the Windows side needs no network.
    "--deselect=tests/host/board/flashing/test_micropython.py::test_the_official_pico_image_is_taken",
    "tests/host/games/test_listener.py",
    "tests/host/games/test_gran_turismo.py",
    "tests/host/drive/test_console.py",
    "tests/host/commission/test_editing.py",
    "tests/host/commission/test_init.py",
    "tests/host/test_advice.py",
    "tests/host/test_arguments.py",
    "tests/host/run/test_folder.py",
    "tests/sim/test_leftovers.py",
    "tests/stored",
    "tests/windows",  # last, because Wine keeps a core busy once a COM port has been opened
)
_ALL_TESTS_S = 1800
_ONE_TEST_S = 300
# The first program to want a window starts Wine's desktop, which keeps that program's output open
# for good. It mustn't be one whose output a test reads to the end.
_PYTEST = """
import ctypes, os, sys, pytest
os.environ["SEATLOOP_RECORDINGS"] = sys.argv.pop(1)
ctypes.windll.user32.GetDesktopWindow()
sys.exit(pytest.main())
"""


@contextlib.contextmanager
def blank_board_on(port: str) -> Iterator[None]:
    with served("--pty", "--blank") as pty:
        wine.wine("reg", "add", r"HKLM\Software\Wine\Ports", "/v", port, "/d", pty, "/f")
        wine.shut_down()  # Wine makes its ports as it starts
        yield


def run_tests(arguments: list[str]) -> None:
    """On a copy with no source beside it, so that only the wheel can be imported."""
    project = wine.HOME / "project"
    shutil.rmtree(project, ignore_errors=True)
    shutil.copytree(
        wine.ROOT / "tests", project / "tests", ignore=shutil.ignore_patterns("__pycache__")
    )
    shutil.copy(wine.ROOT / "pyproject.toml", project)
    wine.wine(
        wine.PYTHON, "-c", _PYTEST, f"Z:{RECORDINGS}", "-m", "not long", f"--timeout={_ONE_TEST_S}",
        "--basetemp", project / "temp", f"--junitxml=Z:{wine.ROOT}/.results/test-windows.xml",
        *arguments,
        cwd=project, timeout_s=_ALL_TESTS_S,
    )  # fmt: skip


def main() -> None:
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)
    wine.install_wine()
    wine.WORK.mkdir(exist_ok=True)
    with FileLock(wine.WORK / "lock", timeout=_ALL_TESTS_S):
        try:
            wine.shut_down()  # whatever a killed run left
            print(f"Setting up Windows Python under Wine, in {wine.WORK}", flush=True)
            wine.set_up()
            wine.install_seatloop()
            with blank_board_on(wine.PORT):
                run_tests(sys.argv[1:] or list(PLATFORM_TESTS))
        except subprocess.SubprocessError as error:
            sys.exit(f"It failed on Windows: {error}")
        finally:
            wine.shut_down()


if __name__ == "__main__":
    main()
