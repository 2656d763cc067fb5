"""Finds or installs what the simulated boards run on, in the user's cache."""

import asyncio
import functools
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from seatloop.errors import BoardError, InputError
from seatloop.profile.images import cache_folder, fetch_image, require_image

_MICROPYTHON_VERSION = "1.29"
_OLDEST_MICROPYTHON = (1, 25)  # `flash` refuses an older one


@functools.cache
def find_micropython() -> Path | None:
    """From the cache, the PATH or conda-forge, in that order. None on Windows, or offline."""
    if sys.platform == "win32":
        return None
    prefix = cache_folder() / f"micropython-{_MICROPYTHON_VERSION}"
    cached = prefix / "bin" / "micropython"
    if cached.exists():
        if not _version_of(str(cached)):
            raise BoardError(
                f"{cached}, the cached MicroPython, doesn't run: it is cut short or damaged. "
                f"Delete {prefix}, and it will be installed again."
            )
        return cached
    if (on_path := shutil.which("micropython")) and _version_of(on_path) >= _OLDEST_MICROPYTHON:
        return Path(on_path)
    print(f"Installing MicroPython {_MICROPYTHON_VERSION} into {prefix}", file=sys.stderr)
    # Install beside it and then rename, so that no one ever sees a partial installation.
    with tempfile.TemporaryDirectory(dir=prefix.parent) as scratch:
        try:
            asyncio.run(asyncio.wait_for(_install(Path(scratch) / "prefix"), 120))
            (Path(scratch) / "prefix").rename(prefix)
        except Exception as error:  # rattler's errors share no base class
            if not cached.exists():
                print(f"That failed, so CPython will stand in: {error}", file=sys.stderr)
                return None
    return cached


async def _install(prefix: Path) -> None:
    import rattler

    records = await rattler.solve(
        ["conda-forge"],
        [f"micropython {_MICROPYTHON_VERSION}.*"],
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, show_progress=False)


@functools.cache
def has_native_emitter(program: Path) -> bool:
    """Whether this MicroPython can emit native code. It can't on 64-bit Arm."""
    command = [str(program), "-c", "@micropython.native\ndef nothing(): pass"]
    return subprocess.run(command, capture_output=True, check=False).returncode == 0


def _version_of(program: str) -> tuple[int, ...]:
    """Empty if it doesn't run."""
    command = [program, "-c", "import sys; print(sys.implementation.version)"]
    try:
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return ()
    return tuple(int(number) for number in re.findall(r"\d+", output)[:2])


def find_pico_image() -> Path:
    """`SEATLOOP_PICO_IMAGE`, or the official image, which is downloaded once."""
    if named := os.environ.get("SEATLOOP_PICO_IMAGE"):
        if not Path(named).is_file():
            raise BoardError(f"SEATLOOP_PICO_IMAGE names {named}, which is not a file. Correct it.")
        try:
            require_image(Path(named), "rp2040")
        except InputError as error:
            raise BoardError(f"SEATLOOP_PICO_IMAGE can't be used. {error}") from error
        return Path(named)
    try:
        return fetch_image("rp2040")
    except BoardError as error:
        raise BoardError(
            f"The emulated Pico needs MicroPython's image. {error} SEATLOOP_PICO_IMAGE can also "
            "name it."
        ) from error
