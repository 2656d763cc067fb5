"""Installs MicroPython through a chip's own bootloader."""

import contextlib
import os
import re
import string
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from seatloop.board.port import ESP_SERIAL_JTAG, usb_ids, usb_ports
from seatloop.errors import BoardError
from seatloop.profile.chips import ChipName
from seatloop.profile.images import IMAGES

BOOTSEL_ADVICE = (
    "Unplug the board, hold its BOOTSEL button while you plug it in, and run `seatloop flash` "
    "once its drive shows."
) + (" Mount the drive if the desktop doesn't." if sys.platform == "linux" else "")

_BOARD_IDS: dict[str, ChipName] = {"RPI-RP2": "rp2040", "RP2350": "rp2350"}
_APPEAR_S = 30  # Windows installs a driver the first time
_ESP_RESTART_S = 3
_MOUNTS = Path("/proc/mounts")
_VOLUMES = Path("/Volumes")

Found = TypeVar("Found")


@dataclass(frozen=True)
class Drive:
    path: Path
    chip: ChipName


def bootsel_drives() -> list[Drive]:
    drives = []
    for root in _drive_roots():
        with contextlib.suppress(OSError):
            info = (root / "INFO_UF2.TXT").read_text(encoding="ascii", errors="replace")
            drives += [
                Drive(root, c) for id_, c in _BOARD_IDS.items() if f"Board-ID: {id_}" in info
            ]
    return drives


def wait_for_drive() -> list[Drive]:
    return _wait_for(bootsel_drives, f"No BOOTSEL drive has appeared. {BOOTSEL_ADVICE}")


def only_drive(drives: list[Drive], chip: ChipName) -> Drive:
    if len(drives) > 1:
        listing = ", ".join(str(drive.path) for drive in drives)
        raise BoardError(f"Several boards show a BOOTSEL drive: {listing}. Unplug all but one.")
    drive = drives[0]
    if drive.chip != chip:
        raise BoardError(
            f"The board at {drive.path} is an {drive.chip}, but the profile is for an {chip}. "
            f"Use --board {'pico' if drive.chip == 'rp2040' else 'pico2'}."
        )
    return drive


def install_uf2(image: Path, drive: Drive) -> str:
    """Returns the serial port that the board comes back on."""
    before = _devices()
    trouble = ""
    try:
        with (drive.path / "micropython.uf2").open("wb") as file:
            file.write(image.read_bytes())
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        # The board restarts on the last block, so even a good copy can end in an error.
        trouble = f" ({error.strerror or error})"
    return _wait_for(
        lambda: sorted(_devices() - before),
        f"No serial port appeared after the copy to {drive.path}{trouble}. Plug the board in "
        "again without holding BOOTSEL, and run `seatloop flash`.",
    )[0]


def install_with_esptool(image: Path, device: str, chip: ChipName) -> str:
    """Erases the whole chip. Returns the serial port that the board comes back on."""
    before = _devices()
    command = [sys.executable, "-m", "esptool", "--chip", chip, "--port", device]
    if usb_ids(device) == ESP_SERIAL_JTAG:
        # This port's own reset doesn't read the boot pin again, so after the BOOT button the chip
        # would stay in its bootloader.
        command += ["--after", "watchdog-reset"]
    command += ["--baud", "460800", "write-flash", "--erase-all"]
    if subprocess.run([*command, hex(IMAGES[chip].address), str(image.resolve())]).returncode:
        raise BoardError(
            "esptool couldn't install MicroPython; its reason is above. Check --board, then hold "
            "the board's BOOT button, tap its reset button, and run `seatloop flash` again."
        )
    time.sleep(_ESP_RESTART_S)
    if device not in before:
        return device
    # On native USB, MicroPython's port can have another name than the bootloader's.
    return _wait_for(
        lambda: sorted(_devices() - (before - {device})),
        "MicroPython is installed, but its port hasn't appeared. Tap the board's reset button, "
        "and run `seatloop flash` again.",
    )[0]


def _devices() -> set[str]:
    return {port.device for port in usb_ports()}


def _wait_for(look: Callable[[], list[Found]], complaint: str) -> list[Found]:
    deadline_s = time.monotonic() + _APPEAR_S
    while not (found := look()):
        if time.monotonic() > deadline_s:
            raise BoardError(complaint)
        time.sleep(0.25)
    time.sleep(0.5)  # a new device is listed a moment before it can be opened
    return found


def _drive_roots(platform: str = sys.platform) -> list[Path]:
    if platform == "win32":
        return [Path(f"{letter}:/") for letter in string.ascii_uppercase[2:]]
    if platform == "darwin":
        return sorted(_VOLUMES.glob("*"))
    try:
        table = _MOUNTS.read_text(encoding="utf-8", errors="surrogateescape")
    except OSError:
        return []
    mounts = (line.split(" ") for line in table.split("\n") if line)
    return [
        Path(re.sub(r"\\([0-7]{3})", lambda escape: chr(int(escape[1], 8)), folder))
        for _, folder, kind, *_ in mounts
        if kind in ("vfat", "msdos")
    ]
