"""The files that make a board a seatloop board. Simulated boards get the very same."""

import functools
import importlib
import json
import subprocess
import tempfile
from pathlib import Path, PurePosixPath

from seatloop.board.flashing.build import build
from seatloop.board.settings import compile_settings
from seatloop.errors import BoardError
from seatloop.profile import Profile
from seatloop_fw import wire
from seatloop_fw.settings import LAYOUT_HASH, Settings

PACKAGE = "seatloop_fw"
SETTINGS_FILE = "seatloop_settings.json"
_MAIN = "hal/main.py"


def firmware_files(
    profile: Profile, *, source: Path | None = None, compiled: bool = False
) -> dict[str, bytes]:
    """By their paths on the board. `source` is another copy of the firmware's package."""
    sources = _sources_in(_package_folder(source), PACKAGE)
    for bank in profile.banks:
        if not (kind := bank.actuators.firmware).startswith(f"{PACKAGE}."):
            sources |= _sources_of_package(kind)
    files = build(sources)
    if profile.chip.port != "rp2":  # some are in Arm's assembly language
        files = {name: content for name, content in files.items() if "/rp2_" not in name}
    main = files.pop(f"{PACKAGE}/{_MAIN}")
    if compiled:
        architecture = profile.chip.architecture
        files = {
            name.removesuffix(".py") + ".mpy": cross_compile(content, name, architecture)
            for name, content in files.items()
        }
    stored = {
        "protocol": wire.PROTOCOL_VERSION,
        "layout": LAYOUT_HASH,
        "sections": [
            (name, size, hashes[-1]) for name, (_, size, hashes) in Settings.SECTIONS.items()
        ],
        "words": compile_settings(profile),
    }
    files[SETTINGS_FILE] = json.dumps(stored).encode()
    files["main.py"] = main
    return files


@functools.cache
def cross_compile(source: bytes, name: str, architecture: str) -> bytes:
    import mpy_cross

    with tempfile.TemporaryDirectory() as folder:
        module = Path(folder) / "module.py"
        module.write_bytes(source)
        # On Windows mpy-cross can't open a path with letters outside the system's code page.
        arguments = (f"-march={architecture}", "-s", name, module.name)
        process = mpy_cross.run(
            *arguments, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        )
        output = process.communicate()[0].decode(errors="replace")
        if process.returncode:
            raise BoardError(f"{name} doesn't compile for {architecture}: {output.strip()}")
        return module.with_suffix(".mpy").read_bytes()


def _sources_in(folder: Path, place: str) -> dict[str, bytes]:
    paths = sorted(folder.rglob("*.py"))
    return {f"{place}/{path.relative_to(folder).as_posix()}": path.read_bytes() for path in paths}


def _sources_of_package(package: str) -> dict[str, bytes]:
    """A third party's firmware. Its parent packages are host code, so they are sent empty."""
    place = package.replace(".", "/")
    holders = {f"{parent}/__init__.py": b"" for parent in PurePosixPath(place).parents[:-1]}
    return holders | _sources_in(Path(importlib.import_module(package).__path__[0]), place)


def _package_folder(source: Path | None) -> Path:
    if source is None:
        return Path(wire.__file__).parent
    for folder in (source, source / PACKAGE):
        if (folder / _MAIN).is_file():
            return folder
    raise BoardError(
        f"--firmware {source} holds no firmware: there is no {_MAIN} in it. Name a copy of the "
        f"{PACKAGE} folder."
    )
