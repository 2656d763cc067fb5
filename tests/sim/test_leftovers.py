"""What a killed command leaves of its virtual board."""

import contextlib
import socket
import subprocess
import sys
import tempfile

import pytest

from seatloop.board.port import open_port
from seatloop.profile import load_profile
from support.driving import LOOPBACK

# Its board connects to the test, which sees that connection end when the board's process does.
OWNER = """
import sys, tempfile
from seatloop.profile import load_profile
from seatloop_sim.boards.virtual import VirtualBoard
from seatloop_sim.plant.bench import Plant

tempfile.tempdir, main = sys.argv[1:]
board = VirtualBoard(Plant(load_profile()), {"main.py": main.encode()}, "cpython")
while True:
    board.step()
"""
SLEEPING = "import time\nwhile True: time.sleep_ms(1)"
STUCK = "while True: pass"


@contextlib.contextmanager
def board_of_another_process(folder, program=SLEEPING):
    """Yields a function that kills its owner, and returns once the board has ended too."""
    with socket.create_server((LOOPBACK, 0)) as server:
        server.settimeout(120)
        main = f"import socket\nline = socket.create_connection({server.getsockname()})\n{program}"
        with subprocess.Popen([sys.executable, "-c", OWNER, folder, main]) as owner:
            try:
                with server.accept()[0] as line:

                    def kill():
                        owner.kill()
                        owner.wait()
                        line.settimeout(120)
                        with contextlib.suppress(ConnectionError):
                            assert line.recv(1) == b""

                    yield kill
            finally:
                owner.kill()


@pytest.mark.slow
def test_the_next_board_removes_a_killed_ones_folder_and_no_other(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (unclaimed := tmp_path / "seatloop-board-new").mkdir()
    with board_of_another_process(tmp_path) as kill:
        before = set(tmp_path.iterdir())
        open_port("sim://", load_profile()).close()
        assert set(tmp_path.iterdir()) == before and len(before) == 2
        kill()
    open_port("sim://", load_profile()).close()
    assert list(tmp_path.iterdir()) == [unclaimed]


@pytest.mark.skipif(sys.platform != "win32", reason="other system: needs a job object")
def test_even_a_board_that_is_not_listening_ends_with_its_owner(tmp_path):
    with board_of_another_process(tmp_path, STUCK) as kill:
        kill()
