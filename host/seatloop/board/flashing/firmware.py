"""Updates a board's seatloop files to this version, and touches no other files."""

import ast
import contextlib
import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path, PurePosixPath

from seatloop.board import framing
from seatloop.board.flashing.files import PACKAGE, SETTINGS_FILE, cross_compile, firmware_files
from seatloop.board.flashing.repl import Repl, Runtime
from seatloop.board.port import Port, open_port
from seatloop.errors import BoardError
from seatloop.profile import Profile
from seatloop.profile.rates import clock_advice
from seatloop_fw import wire

MAIN = "main.py"
_WAITING_MAIN = "seatloop_main.tmp"
_KEPT_MAIN = "main_before_seatloop"
_CHUNK_BYTES = 2048
_START_S = 180  # a board that was given source has to compile it, and it may be an emulated one
_ASK_S = 0.5
_ARM_ARCHITECTURES = range(4, 9)  # armv6m to armv7emdp; each runs the code of those before it
_NATIVE_SAMPLE = b"@micropython.viper\ndef sample():\n    pass\n"
# Runs on the board. Folders and other people's files get no hash. It prints as it goes, to save
# memory.
_SURVEY = f"""
import binascii, hashlib, os
def digest(path):
    total = hashlib.sha256()
    with open(path, 'rb') as file:
        while block := file.read(1024):
            total.update(block)
    return binascii.hexlify(total.digest()).decode()
def survey(prefix, names):
    for name in names:
        path = prefix + name
        is_folder = os.stat(path)[0] & 0x4000
        is_ours = prefix or name in {(PACKAGE, SETTINGS_FILE, MAIN, _WAITING_MAIN)!r}
        print('%r: %r,' % (path.encode(), digest(path) if is_ours and not is_folder else ''))
        if is_ours and is_folder:
            survey(path + '/', os.listdir(path))
survey('', os.listdir())
"""


@dataclass(frozen=True)
class Plan:
    """The changes that bring a board's files up to date."""

    present: Mapping[str, str]
    """SHA-256 by path, which is empty for a folder or for what isn't ours."""
    wanted: Mapping[str, bytes]

    @property
    def is_compiled(self) -> bool:
        return any(name.endswith(".mpy") for name in self.wanted)

    @property
    def changed(self) -> list[str]:
        return [name for name in self.wanted if not self.holds(name, self.wanted[name])]

    @property
    def stale(self) -> list[str]:
        """MicroPython imports a .py before a .mpy, so a leftover one would hide the new code."""
        ours = (name for name in self.present if name.startswith(f"{PACKAGE}/"))
        return [n for n in ours if n.endswith((".py", ".mpy")) and n not in self.wanted]

    def holds(self, name: str, content: bytes) -> bool:
        return self.present.get(name) == hashlib.sha256(content).hexdigest()

    def kept_main(self) -> str | None:
        """The name to which a foreign main.py is renamed, or None if there is none."""
        if MAIN not in self.present or MAIN not in self.changed:
            return None
        names = (f"{_KEPT_MAIN}{f'_{number}' if number > 1 else ''}.py" for number in count(1))
        return next(name for name in names if name not in self.present)


def plan_flash(repl: Repl, runtime: Runtime, profile: Profile, source: Path | None = None) -> Plan:
    compiled = loads_compiled(runtime, profile)
    return Plan(_survey(repl), firmware_files(profile, source=source, compiled=compiled))


def loads_compiled(runtime: Runtime, profile: Profile) -> bool:
    """Whether the board takes what our mpy-cross writes. If not, it compiles the source itself."""
    if runtime.mpy is None:
        return False
    version, minor, architecture = runtime.mpy & 0xFF, runtime.mpy >> 8 & 3, runtime.mpy >> 10 & 15
    if not architecture:
        raise BoardError(
            f"This build of {runtime} can't run native code, which the firmware's tick is. "
            "Run `seatloop flash --reinstall`."
        )
    header = cross_compile(_NATIVE_SAMPLE, "sample.py", profile.chip.architecture)
    ours = header[2] >> 2 & 15
    is_arm = ours in _ARM_ARCHITECTURES and architecture in _ARM_ARCHITECTURES
    fits = ours <= architecture if is_arm else ours == architecture
    return fits and (header[1], header[2] & 3) == (version, minor)


def carry_out(repl: Repl, plan: Plan, progress: Callable[[float], object]) -> None:
    """Copy the files, and call `progress` with the fraction copied.

    main.py is absent from the first change until every file has been verified. So an interrupted
    board starts nothing, and a second run resumes where this one stopped.
    """
    if not plan.changed and not plan.stale:
        return
    main = plan.wanted[MAIN]
    copies = {name: plan.wanted[name] for name in plan.changed if name != MAIN}
    if _WAITING_MAIN in plan.present:
        repl.transport.fs_rmfile(_WAITING_MAIN)
    if MAIN in plan.present:
        _rename(repl, MAIN, plan.kept_main() or _WAITING_MAIN)
    if MAIN in plan.changed:
        copies[_WAITING_MAIN] = main
    for name in plan.stale:
        repl.transport.fs_rmfile(name)

    folders = {str(folder) for name in copies for folder in PurePosixPath(name).parents[:-1]}
    for folder in sorted(folders - plan.present.keys()):
        repl.transport.fs_mkdir(folder)
    done_bytes, total_bytes = 0, sum(map(len, copies.values()))
    for name, content in copies.items():
        repl.transport.fs_writefile(name, content, chunk_size=_CHUNK_BYTES)
        done_bytes += len(content)
        progress(done_bytes / total_bytes)

    if damaged := Plan(_survey(repl), copies).changed:
        raise BoardError(
            f"{', '.join(damaged)} arrived damaged: the SHA-256 on the board is wrong. Try a "
            "shorter USB cable with no hub, and run `seatloop flash` again."
        )
    _rename(repl, _WAITING_MAIN, MAIN)


def see_it_start(device: str, profile: Profile) -> None:
    with contextlib.closing(open_port(device, profile)) as port:
        wait_for_start(port, clock_advice(profile.board))


def wait_for_start(port: Port, advice: str = "") -> None:
    """Poll the firmware with small, rare requests: a booting board queues every frame it gets."""
    widths = wire.Command.WIDTHS
    question = framing.encode(wire.COMMAND_FRAME, widths, [0, wire.DUE_NOW, wire.STATUS, 0])
    deframer = framing.Deframer()
    deadline_s, asking_s = port.now_s() + _START_S, port.now_s()
    while port.now_s() < deadline_s and not deframer.text.endswith(">>> "):
        if port.now_s() >= asking_s:
            port.write(question)
            asking_s = port.now_s() + _ASK_S
        if any(payload.kind == wire.REPLY_FRAME for payload in deframer.feed(port.read())):
            return
    printed = deframer.last_lines() or "nothing"
    raise BoardError(
        f"The files are in place, but the firmware didn't start. The board printed: {printed}. "
        f"Reset it, and run `seatloop doctor`.{advice}"
    )


def _survey(repl: Repl) -> dict[str, str]:
    listing = repl.run(_SURVEY)
    try:
        found: dict[bytes, str] = ast.literal_eval(f"{{{listing}}}")
    except (SyntaxError, ValueError) as error:
        raise BoardError(
            "The board's list of files came back garbled. Check that its boot.py starts nothing "
            "that prints, and run the command again."
        ) from error
    return {path.decode(errors="replace"): digest for path, digest in found.items()}


def _rename(repl: Repl, old: str, new: str) -> None:
    repl.run(f"import os\nos.rename({old!r}, {new!r})")
