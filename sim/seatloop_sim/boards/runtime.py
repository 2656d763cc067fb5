"""Finds or installs what the simulated boards run on, in the user's cache."""

import asyncio
import functools
import hashlib
import os
import re
import shutil
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

import platformdirs

from seatloop.errors import BoardError

_MICROPYTHON_VERSION = "1.29"
_OLDEST_MICROPYTHON = (1, 23)
_PICO_IMAGE = "RPI_PICO-20250415-v1.25.0.uf2"
_PICO_IMAGE_URL = f"https://micropython.org/resources/firmware/{_PICO_IMAGE}"
_PICO_IMAGE_SHA256 = "e0c40eacf1afc550a6add74888c48bb981b28788a6d75a62a0e2444e997b9864"


def cache_folder() -> Path:
    folder = Path(os.environ.get("SEATLOOP_CACHE") or platformdirs.user_cache_path("seatloop"))
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@functools.cache
def find_micropython() -> Path | None:
    """From the cache, the PATH or conda-forge, in that order. None on Windows, or offline."""
    if sys.platform == "win32":
        return None
    prefix = cache_folder() / f"micropython-{_MICROPYTHON_VERSION}"
    cached = prefix / "bin" / "micropython"
    if cached.exists():
        return cached
    if (on_path := shutil.which("micropython")) and _version_of(on_path) >= _OLDEST_MICROPYTHON:
        return Path(on_path)
    print(f"Installing MicroPython {_MICROPYTHON_VERSION} into {prefix}", file=sys.stderr)
    # Beside it and then renamed, so that neither an interruption nor a second run sees half.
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


def _version_of(program: str) -> tuple[int, ...]:
    command = [program, "-c", "import sys; print(sys.implementation.version)"]
    output = subprocess.run(command, capture_output=True, text=True, check=False).stdout
    return tuple(int(number) for number in re.findall(r"\d+", output)[:2])


def find_pico_image() -> Path:
    """`SEATLOOP_PICO_IMAGE`, or the official image, which is downloaded once."""
    if named := os.environ.get("SEATLOOP_PICO_IMAGE"):
        if not Path(named).is_file():
            raise BoardError(f"SEATLOOP_PICO_IMAGE names {named}, which is not a file. Correct it.")
        return Path(named)
    cached = cache_folder() / _PICO_IMAGE
    if cached.exists():
        return cached
    advice = f"Download it yourself and put it in {cached.parent}, or set SEATLOOP_PICO_IMAGE."
    try:
        with urllib.request.urlopen(_PICO_IMAGE_URL, timeout=30) as response:
            image = response.read()
    except OSError as error:
        raise BoardError(
            f"The emulated Pico needs {_PICO_IMAGE_URL}, which can't be fetched ({error}). {advice}"
        ) from error
    if hashlib.sha256(image).hexdigest() != _PICO_IMAGE_SHA256:
        raise BoardError(f"{_PICO_IMAGE_URL} arrived damaged: its SHA-256 is wrong. {advice}")
    partial = cached.with_suffix(f".{os.getpid()}")
    partial.write_bytes(image)
    return partial.replace(cached)
