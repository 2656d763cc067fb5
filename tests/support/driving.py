"""Drives for tests: stepped by hand on the board's own clock, or run as the command.

Every socket is the test's own, on a loopback port that the system chose.
"""

import contextlib
import os
import re
import socket
import subprocess
import sys
import time
from dataclasses import asdict, dataclass
from unittest import mock

from seatloop.board.client import Board
from seatloop.board.port import open_port
from seatloop.drive.drive import Command, Drive
from seatloop.drive.game import GameFeed
from seatloop.games.live.listener import Listener
from seatloop.profile import load_profile

LOOPBACK = "127.0.0.1"
QUICK_RAMPS = ("safety.ramp_s=0.2", "safety.settle_s=0.05", "imu.rest_s=0.1")


def quick_profile(game=None, rig="seat-mover"):
    return load_profile("pico", rig, game=game, overrides=QUICK_RAMPS)


def udp_socket():
    udp = socket.socket(type=socket.SOCK_DGRAM)
    udp.bind((LOOPBACK, 0))
    udp.settimeout(10)
    return udp


@dataclass
class Stepped:
    drive: Drive
    udp: socket.socket
    port: int | None = None

    @property
    def run(self):
        return self.drive.run

    @property
    def session(self):
        return self.drive.run.session

    @property
    def plant(self):
        return self.drive.board.port.plant

    def pins(self):
        """What the pulse on each servo's pin asks for, in degrees or millimetres."""
        return [servo.command(self.plant.pins) for servo in self.plant.actuators]

    def wait(self, seconds):
        end_s = self.plant.time_s + seconds - 1e-6
        while self.plant.time_s < end_s:
            self.drive.step(self.run)

    def until(self, is_done, most_s=30):
        end_s = self.plant.time_s + most_s
        while not is_done():
            assert self.plant.time_s < end_s, self.session.state
            self.drive.step(self.run)

    def status(self):
        """A fresh one, since they are published by the wall clock."""
        stale = self.drive.status
        while self.drive.status is stale:
            time.sleep(0.03)
            self.drive.step(self.run)
        return self.drive.status

    def send(self, packet):
        self.udp.sendto(packet, (LOOPBACK, self.port))

    def play(self, packets, interval_s=0.02):
        """Returns the pins after each packet."""
        pins = []
        for packet in packets:
            self.send(packet)
            self.wait(interval_s)
            pins.append(self.pins())
        return pins

    def start(self, *, arm=True):
        if arm:
            self.drive.tell(Command.ARM)
        self.drive.warm_up(self.drive.open())
        return self

    def finish(self):
        self.drive.park(self.run)
        return asdict(self.drive.close(self.run))


@contextlib.contextmanager
def stepped(feed, folder, faults=(), url="sim://", world=None, vr=None):
    """Its clock moves only as the test steps it, so the machine's speed doesn't matter."""
    folder.mkdir(exist_ok=True)
    with (
        mock.patch.multiple("seatloop.drive.drive", _POLL_S=0.0, _AWAY_POLL_S=0.0),
        feed,
        udp_socket() as udp,
        Board(open_port(url, world or feed.profile, faults=faults)) as board,
    ):
        bench = Stepped(Drive(board, feed, folder, how_to_arm="press Enter to arm", vr=vr), udp)
        yield bench
        if bench.run and not (folder / "summary.json").exists():
            bench.run.recorder.close()


@contextlib.contextmanager
def stepped_game(game, folder, faults=(), forward=()):
    listener = Listener(game, port=0, forward=forward)
    with stepped(GameFeed(listener, quick_profile), folder, faults) as bench:
        bench.port = listener.ports[0]
        yield bench


class Running:
    """`seatloop drive`, with what it has printed so far."""

    def __init__(self, process, terminal):
        self.process = process
        self.text = ""
        self._terminal = terminal
        self._seen = 0

    def expect(self, pattern):
        """The next match, waiting for it as long as the command runs."""
        while not (found := re.compile(pattern).search(self.text, self._seen)):
            assert self._read(), f"it ended without {pattern!r}:\n{self.text}"
        self._seen = found.end()
        return found

    def end(self):
        """Its exit status."""
        while self._read():
            pass
        assert "Traceback" not in self.text, self.text
        return self.process.wait()

    def _read(self):
        with contextlib.suppress(OSError):  # how a closed pseudo-terminal says so
            printed = os.read(self._terminal, 65536)
            self.text += printed.decode("cp1252", "replace")
            return printed
        return b""


@contextlib.contextmanager
def running(folder, *arguments, terminal=None, prelude="", env=None):
    """Results go to `folder`/out. `terminal` is a pair from `os.openpty`; `prelude` is Python."""
    command = [sys.executable, "-c", f"{prelude}\nfrom seatloop.cli import main\nmain()", "drive"]
    command += ["--port", "sim://", "--out", "out", *(f"--set={text}" for text in QUICK_RAMPS)]
    ours, theirs = terminal or os.pipe()
    with subprocess.Popen(
        [*command, *map(str, arguments)],
        stdin=theirs if terminal else subprocess.DEVNULL,
        stdout=theirs,
        stderr=theirs,
        cwd=folder,
        env=os.environ | {"TMPDIR": str(folder), "COLUMNS": "160"} | (env or {}),
    ) as process:
        os.close(theirs)
        try:
            yield Running(process, ours)
        finally:
            process.kill()
            os.close(ours)
