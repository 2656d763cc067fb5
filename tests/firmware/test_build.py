"""Each number is declared once, and the build writes it in wherever it is used."""

import ast
import re
import sys
from collections import Counter
from pathlib import Path

import pytest

from seatloop.board.client import Board
from seatloop.board.flashing.build import build
from seatloop.board.port import open_port
from seatloop.errors import BoardError
from seatloop.profile import load_profile
from seatloop_fw import wire
from seatloop_fw.layout import Layout, word
from support.boards import PICO, armed, wait
from support.firmware import built_firmware
from support.mutants import firmware_with

ROOT = Path(wire.__file__).parent
BUILT = built_firmware()
ON_EVERY_BOARD = {"array", "binascii", "gc", "json", "math", "select", "sys", "time"}
OF_A_PORT = {"machine", "micropython", "seatloop_fw", "rp2", "esp32"}


def test_fields_follow_each_other_and_their_base():
    class First(Layout):
        ONE = word()
        THREE = word(3)

    class Second(First):
        LIMIT = 9
        TWO = word(2)

    assert (Second.ONE, Second.THREE, Second.TWO, Second.WORDS, First.WORDS) == (0, 1, 4, 6, 4)
    with pytest.raises(TypeError, match="declared twice"):
        type("Third", (Second,), {"ONE": word()})


def test_a_module_comes_out_with_numbers_in_it_and_every_line_in_its_place():
    source = """from own.wire import (
    Base,
    word,
)
from own.tools import ONE, tool
class Slot(Base):
    NEXT = word()
_OWN = const(ONE + 1)
found = ("\u00b5", Slot.NEXT, Slot.WORDS - _OWN)
""".replace("\\u00b5", "\u00b5")
    sources = {
        "own/layout.py": (ROOT / "layout.py").read_bytes(),
        "own/wire.py": b"from own.layout import Layout, word\nclass Base(Layout):\n A = word(5)",
        "own/tools.py": b"ONE = const(1)\ndef tool(): pass",
        "own/stage.py": source.replace("\n", "\r\n").encode(),
    }
    built = build(sources)
    assert built.keys() == {"own/tools.py", "own/stage.py"}
    assert built["own/stage.py"].decode().splitlines()[4:] == [
        "from own.tools import tool",
        "",
        "",
        "_OWN = const((1) + 1)",
        'found = ("\u00b5", (5), (6) - _OWN)',
    ]


def test_a_formula_is_written_out_and_a_slot_is_updated_by_a_plain_store():
    source = b"""from seatloop_fw.inline import clamp, times
def step(state, x):
    state[0] -= x - 1
    state[1] += clamp(
        times(x, 3, 4), 100
    )
    state[state.pop()] += 1
"""
    formulas = {"seatloop_fw/inline.py": (ROOT / "inline.py").read_bytes()}
    (built,) = build(formulas | {"own/stage.py": source}).values()
    assert built.count(b"\n") == source.count(b"\n")
    assert not re.search(rb"clamp|times|-=|1\] \+=", built)
    exec(built, scope := {})
    for x, change in ((-50, -10), (1000, 100)):  # 3/16 of it, rounded down, and at most 100
        scope["step"](state := [7, 7, 7, 2], x)
        assert state == [8 - x, 7 + change, 8]


@pytest.mark.parametrize("path", BUILT)
def test_the_firmware_keeps_its_lines_and_imports_only_what_a_board_has(path):
    assert BUILT[path].count(b"\n") == (ROOT.parent / path).read_bytes().count(b"\n")
    tree = ast.parse(BUILT[path])
    tree.body = [node for node in tree.body if not ast.unparse(node).startswith("if TYPE_CHECKING")]
    modules = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            modules |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            modules.add(node.module)
    imported = {module.partition(".")[0] for module in modules}
    assert imported & sys.stdlib_module_names <= ON_EVERY_BOARD
    assert imported - sys.stdlib_module_names <= OF_A_PORT
    if "/stages/" in path:
        assert imported <= {"micropython", "seatloop_fw"}


def test_no_constant_is_written_twice():
    sources = "".join(path.read_text(encoding="utf-8") for path in ROOT.rglob("*.py"))
    written = Counter(
        re.findall(r"(?m)^_?([A-Z0-9_]+) = (?:const\()?([^#\n]*?)\)?(?:  #|$)", sources)
    )
    assert [
        name for (name, _), count in written.items() if count > 1 and name != "TYPE_CHECKING"
    ] == []


@pytest.mark.slow
def test_a_signal_is_added_by_its_declaration_alone_and_the_host_sees_that_it_differs(tmp_path):
    firmware = firmware_with(
        tmp_path, "signals.py", "    MODE = word()", "    NEW = word(2)\n    MODE = word()"
    )
    with pytest.raises(BoardError, match=r"lays out its .*signals.* differently.*in a clone"):
        Board(open_port("sim://", PICO, firmware=firmware))


@pytest.mark.slow
def test_a_stage_gains_state_without_a_word_to_the_host(tmp_path):
    firmware = firmware_with(
        tmp_path, "stages/safety.py", "    LIVE = word()", "    NEW = word(2)\n    LIVE = word()"
    )
    with armed(firmware=firmware) as board:
        assert str(wait(board, 0.3)[-1].outputs.state) == "holding"


@pytest.mark.parametrize(
    ("new", "said"),
    [("Signal.TIKC", r"tick.py, line \d+: Signal.TIKC is not declared"), ("(", "doesn't compile")],
)
def test_a_mistake_in_a_copy_is_named_with_its_line(tmp_path, new, said):
    firmware = firmware_with(tmp_path, "tick.py", "Signal.COUNTS", new)
    with pytest.raises(BoardError, match=said):
        open_port("sim://", load_profile(), firmware=firmware)


PARTS = """from seatloop_fw.inline import part
def step(state, count):
    for index in range(count):
        low, high = _split(state, index)
        total = _add(low, high)
        _store(state, index, total)
@part
def _split(state, index):
    "A docstring"
    low, high = state[index] & 15, state[index] >> 4
    return low, high
@part
def _add(
    low, high
):
    return low + high
@part
def _store(state, index, total):
    if total < 9:
        _double(state, index, total)
@part
def _double(state, index, total):
    state[index] = 2 * total
"""


def built_with_parts(source):
    formulas = {"seatloop_fw/inline.py": (ROOT / "inline.py").read_bytes()}
    return build(formulas | {"own/stage.py": source.encode()})["own/stage.py"].decode()


def test_parts_are_joined_into_one_function_with_every_line_in_its_place():
    built = built_with_parts(PARTS)
    assert built.count("def ") == 1
    assert built.splitlines()[22] == " " * 12 + PARTS.splitlines()[22].strip()
    exec(built, scope := {})
    scope["step"](state := [0x12, 0x77, 0x31], 3)
    assert state == [6, 0x77, 8]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("2 * total", "count = 0", "_store changes its caller's count, .* line 18"),
        (
            "    if total < 9",
            "    if not total:\n        return\n    if 1",
            "only on its last line",
        ),
        ("= _add(low, high)", "= _add(high, low)", "own names: low, high, on line 5"),
        ("total)\n@part\ndef _split", "total)\n    pass\n@part\ndef _split", "last lines of step"),
        ("@part\ndef _add", "X = 1\n@part\ndef _add", "_add must be the next thing"),
        ("        _double(state, index, total)", "        pass", "_double must be called"),
    ],
)
def test_a_part_that_would_change_its_meaning_is_refused(old, new, said):
    assert PARTS.count(old) == 1
    with pytest.raises(BoardError, match=said):
        built_with_parts(PARTS.replace(old, new))
