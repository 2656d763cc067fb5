"""The pytest plugin. docs/testing.md shows its use.

pytest loads this for every project on the computer, so the rest of seatloop is imported only once
a test asks for the bench.
"""

import re
import zlib
from collections.abc import Generator, Iterator
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from seatloop.testing import Bench

_MARKER = (
    "seatloop(source='telemetry', set=()): what drives seatloop_bench, 'telemetry' or 'axes', "
    "and any 'section.key=value' settings for this test"
)
_MAX_FOLDER_NAME = 70  # Windows paths end at 260 characters

_OUT = pytest.StashKey[Path]()
_FREE_PORTS = pytest.StashKey[list[str]]()
_BENCH = pytest.StashKey["Bench"]()


def pytest_addoption(parser: pytest.Parser) -> None:
    add = parser.getgroup("seatloop", "seatloop, the motion chair bench").addoption
    add(
        "--seatloop-port",
        action="append",
        default=[],
        metavar="PORT",
        help="The board to test. Repeat it, with -n, for several. Default: sim://",
    )
    add("--seatloop-board", metavar="NAME|FILE", help="Default: board.toml, or pico")
    add("--seatloop-rig", metavar="NAME|FILE", help="Default: rig.toml, or seat-mover")
    add(
        "--seatloop-set",
        action="append",
        default=[],
        metavar="SECTION.KEY=VALUE",
        help="Change a setting.",
    )
    add(
        "--seatloop-firmware",
        metavar="DIR",
        help="Run another copy of seatloop_fw on a simulated board.",
    )
    add("--seatloop-arm", action="store_true", help="Let a physical rig move.")
    add("--seatloop-out", metavar="DIR", help="Where logs go. Default: a new folder in runs")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", _MARKER)
    if hasattr(config, "workerinput"):
        config.stash[_OUT] = Path(config.workerinput["seatloop_out"])
        return
    out = config.option.seatloop_out or f"runs/{datetime.now():%Y%m%d-%H%M%S}-pytest"
    config.stash[_OUT] = config.invocation_params.dir / out

    ports = _ports(config)
    boards = [port for port in ports if not _is_simulated(port)]
    if repeated := [port for port in boards if boards.count(port) > 1]:
        raise pytest.UsageError(f"--seatloop-port {repeated[0]} is given twice. Name it once.")
    workers = _worker_count(config)
    if boards and workers > len(ports):
        raise pytest.UsageError(
            f"There are {workers} workers and --seatloop-port names only {len(ports)}, but "
            f"workers can't share a board. Use -n {len(ports)}, or name more boards."
        )
    config.stash[_FREE_PORTS] = (ports * workers)[:workers]


def pytest_report_header(config: pytest.Config) -> str | None:
    if not (ports := config.option.seatloop_port):
        return None
    workers = _worker_count(config)
    header = f"seatloop: {', '.join(ports[:workers])}"
    if unused := ports[workers:]:
        header += f" (not {', '.join(unused)}: that takes pytest-xdist's -n {len(ports)})"
    return header


@pytest.hookimpl(optionalhook=True, tryfirst=True)
def pytest_xdist_auto_num_workers(config: pytest.Config) -> int | None:
    ports = _ports(config)
    return None if all(map(_is_simulated, ports)) else len(ports)


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    stash = node.config.stash
    node.workerinput.update(seatloop_port=stash[_FREE_PORTS].pop(0), seatloop_out=str(stash[_OUT]))


@pytest.hookimpl(optionalhook=True)
def pytest_testnodedown(node: Any) -> None:
    """The worker that replaces a crashed one takes over its board."""
    node.config.stash[_FREE_PORTS].append(node.workerinput["seatloop_port"])


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item: pytest.Item) -> Generator[None, None, None]:
    """What the bench finds is the test's own failure, and not an error in its teardown."""
    try:
        yield
    finally:
        bench = item.stash.get(_BENCH, None)
        problems = "\n".join(bench._finish()) if bench else ""
        if bench:
            item.add_report_section("call", "seatloop", f"{problems}\nLog: {bench.folder}".strip())
    if problems:
        pytest.fail(problems, pytrace=False)


@pytest.fixture
def seatloop_bench(request: pytest.FixtureRequest) -> Iterator["Bench"]:
    """A board and its rig, disarmed, with every tick checked against the reference."""
    from seatloop.errors import SeatloopError

    try:
        bench = _open_bench(request.node)
    except SeatloopError as error:
        raise pytest.fail.Exception(str(error), pytrace=False) from None
    request.node.stash[_BENCH] = bench
    request.node.user_properties += [
        (f"seatloop.{name}", value) for name, value in bench.identity.items()
    ]
    yield bench
    bench._finish()  # for when another fixture failed, and the test never ran
    del request.node.stash[_BENCH]


def _open_bench(item: pytest.Item) -> "Bench":
    from seatloop.run.choices import Choices
    from seatloop.testing import Bench

    config, option = item.config, item.config.option
    source, overrides = _marked(item)
    firmware = option.seatloop_firmware
    choices = Choices(
        port=getattr(config, "workerinput", {}).get("seatloop_port") or _ports(config)[0],
        board=option.seatloop_board,
        rig=option.seatloop_rig,
        overrides=(*option.seatloop_set, *overrides),
        out=config.stash[_OUT] / _folder_name(item.nodeid),
        overwrite=False,
        firmware=config.invocation_params.dir / firmware if firmware else None,
        faults=(),
    )
    return Bench(choices, item.nodeid, source, may_move=option.seatloop_arm)


def _marked(item: pytest.Item) -> tuple[str, list[str]]:
    """The source and settings that the markers ask for. The nearest to the test wins."""
    source, overrides = "telemetry", list[str]()
    for marker in reversed(list(item.iter_markers("seatloop"))):
        source = marker.kwargs.get("source", source)
        settings = marker.kwargs.get("set", ())
        overrides += [settings] if isinstance(settings, str) else settings
        is_known = not marker.args and marker.kwargs.keys() <= {"source", "set"}
        if not is_known or source not in ("telemetry", "axes"):
            pytest.fail(f"This test's marker is wrong. Its form is {_MARKER}.", pytrace=False)
    return source, overrides


def _folder_name(node_id: str) -> str:
    """The checksum tells apart the tests whose names differ only in what a path can't hold."""
    name = re.sub(r"[^A-Za-z0-9_]+", "-", node_id.rpartition("::")[2])[:_MAX_FOLDER_NAME]
    return f"{name.strip('-')}-{zlib.crc32(ascii(node_id).encode()):08x}"


def _ports(config: pytest.Config) -> list[str]:
    return list(config.option.seatloop_port or ["sim://"])


def _worker_count(config: pytest.Config) -> int:
    """xdist turns -n into a list of workers, in which `3*popen` stands for three."""
    counts = (re.match(r"(\d+)\*", spec) for spec in getattr(config.option, "tx", None) or [""])
    return sum(int(count[1]) if count else 1 for count in counts)


def _is_simulated(port: str) -> bool:
    # seatloop.board.port knows this too, but takes too long to import.
    return port.startswith(("sim://", "emu://"))
