"""Makes the firmware importable in the test's own process, with every 32-bit overflow trapped."""

import builtins
import sys
import time
from importlib.machinery import PathFinder, SourceFileLoader
from pathlib import Path
from types import SimpleNamespace

import seatloop_fw
from seatloop.board.flashing.build import build
from seatloop.board.flashing.rewriting import written_out
from seatloop_sim.boards.staging import TRAPS, with_overflow_traps


class Console:
    """Stands in for the board's console and clock."""

    Pin = PWM = ADC = I2C = SoftI2C = Timer = has_input = None  # only to be imported

    def __init__(self):
        self.clear()

    def clear(self):
        self.incoming = bytearray()
        self.outgoing = bytearray()
        self.now_us = 0

    def read(self, buffer, count):
        assert len(self.incoming) >= count, "a board would wait here for more bytes"
        buffer[:count] = self.incoming[:count]
        del self.incoming[:count]

    def write(self, buffer, count):
        self.outgoing += buffer[:count]

    def freq(self):
        return 125_000_000

    def idle(self):
        self.now_us += 1000


def built_firmware():
    """By path, as a board gets it as source. It is whatever copy the package now points at."""
    root = Path(seatloop_fw.__path__[0])
    paths = {
        f"seatloop_fw/{path.relative_to(root).as_posix()}": path for path in root.rglob("*.py")
    }
    return build({name: paths[name].read_bytes() for name in sorted(paths)})


class _Loader(SourceFileLoader):
    """CPython needs no numbers written in. What is inline is, so that its overflows are trapped."""

    def exec_module(self, module):
        exec(TRAPS, module.__dict__)
        formulas = Path(seatloop_fw.__path__[0], "inline.py").read_bytes()
        joins = "guest_coverage" not in sys.modules  # joining blanks lines that it would count
        source = written_out(self.get_data(self.path), formulas, joins=joins)
        tree = with_overflow_traps(source.decode())
        exec(compile(tree, self.path, "exec"), module.__dict__)


class _Finder:
    @staticmethod
    def find_spec(name, path, target=None):
        if not name.startswith("seatloop_fw."):
            return None
        if spec := PathFinder.find_spec(name, path):
            spec.loader = _Loader(name, spec.origin)
        return spec


def _same(value):
    return value


console = Console()
builtins.ptr8 = builtins.ptr32 = _same
time.ticks_us = lambda: console.now_us % 2**30
time.ticks_diff = lambda later, earlier: (later - earlier + 2**29) % 2**30 - 2**29
time.ticks_ms = lambda: console.now_us // 1000
time.sleep_us = None
sys.implementation._machine = "a test"
sys.modules["micropython"] = SimpleNamespace(const=_same, viper=_same)
sys.modules["machine"] = console
sys.modules["seatloop_fw.hal.console"] = console
sys.meta_path.insert(0, _Finder)
