import io
import sys
import threading
from collections import deque
from dataclasses import replace
from types import SimpleNamespace

import pytest

from seatloop.drive import console
from seatloop.drive.drive import Command
from seatloop.drive.status import Status
from seatloop.errors import InputError
from seatloop.games.live.network import split_address
from seatloop.system import keyboard

WAITING = Status(
    source="dirt", state="holding", why="pause", hint="Switch it on.", rate_hz=60, age_s=0.012,
    drops={"late": 2},
)  # fmt: skip


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_a_terminal_gets_one_line_that_fits_and_each_piece_of_advice_once(monkeypatch):
    monkeypatch.setenv("COLUMNS", "50")
    line = console.StatusLine(terminal := Terminal())
    stopped = replace(WAITING, hint="", why="Stop was pressed", remedy="Arm it.")
    for status in (WAITING, WAITING, stopped, stopped):
        line.show(status)
    screen = [row.split("\r")[-1].rstrip() for row in terminal.getvalue().split("\n")]
    assert screen[:2] == ["Switch it on.", "Stop was pressed. Arm it."]
    assert len(screen) == 3 and len(screen[2]) < 50


def test_the_line_gives_rate_age_drops_state_and_why():
    assert WAITING.line() == "   0.0 s |  60 Hz | age  12 ms | drops 2 (2 late) | holding: pause"


def test_on_windows_only_keys_pressed_from_now_on_count_and_arrows_are_no_letters(monkeypatch):
    typed = deque("\r")
    fake = SimpleNamespace(kbhit=lambda: bool(typed), getwch=typed.popleft)
    monkeypatch.setitem(sys.modules, "msvcrt", fake)
    told, ended = [], threading.Event()

    def tell(command):
        told.append(command)
        if command is Command.QUIT:
            ended.set()

    monkeypatch.setattr(keyboard, "sys", SimpleNamespace(platform="win32"))
    with console.taking_keys(SimpleNamespace(tell=tell)):
        typed.extend("\xe0P x\rQ")  # the down arrow's second half is a P
        assert ended.wait(30)
    assert told == [Command.STOP, Command.ARM, Command.QUIT]


@pytest.mark.parametrize(
    ("text", "address"),
    [
        (None, ("127.0.0.1", None)),
        ("0.0.0.0", ("0.0.0.0", None)),
        ("20778", ("127.0.0.1", 20778)),
        (":20778", ("127.0.0.1", 20778)),
        ("localhost:5", ("localhost", 5)),
        ("::1", ("::1", None)),
        ("[::1]:5", ("::1", 5)),
    ],
)
def test_an_address_may_leave_out_its_host_or_its_port(text, address):
    assert split_address(text) == address


def test_a_port_that_is_no_number_is_refused():
    with pytest.raises(InputError, match="HOST:PORT"):
        split_address("localhost:dirt")
