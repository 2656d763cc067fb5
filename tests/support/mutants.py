"""Copies of the firmware with one thing wrong."""

import shutil
from pathlib import Path

from seatloop_fw import wire


def copy_of_firmware(folder):
    return shutil.copytree(Path(wire.__file__).parent, Path(folder) / "seatloop_fw")


def firmware_with(folder, module, old, new):
    copy = copy_of_firmware(folder)
    source = (copy / module).read_text()
    assert source.count(old) == 1, f"{old!r} must stand once in {module}"
    (copy / module).write_text(source.replace(old, new))
    return copy
