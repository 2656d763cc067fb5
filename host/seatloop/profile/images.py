"""MicroPython's own images: which one a chip takes, and whether a file is one."""

import hashlib
import http.client
import os
import struct
import urllib.request
from dataclasses import dataclass
from pathlib import Path

import platformdirs

from seatloop.errors import BoardError, InputError
from seatloop.profile.chips import ChipName
from seatloop.profile.esp_image import is_cut_short
from seatloop.system.disk import write_file
from seatloop.system.text import unreadable

DOWNLOADS = "https://micropython.org/resources/firmware"

_PICO_RELEASE = "20250415-v1.25.0"  # the one that the emulated Pico runs
# From 1.26 an RP2350's flash chip is clocked no faster than its board allows, an ESP32's PWM starts
# with no stray pulse, and one S3 image fits 4 MB of flash as well as 8.
_RELEASE = "20260406-v1.28.0"
_MAX_BYTES = 32 << 20
_UF2_BLOCK = struct.Struct("<8s16xII476xI")  # magic, blocks in all, chip family, closing magic
_UF2_MAGIC = (b"UF2\nWQ]\x9e", 0x0AB16F30)
_ESP_HEADER = struct.Struct("<B11xH")  # magic, chip
_ESP_MAGIC = 0xE9


@dataclass(frozen=True)
class Image:
    name: str
    chip_id: int
    """As the image's own header gives it."""
    address: int = 0
    sha256: str | None = None
    """Where we have had the file to take it from."""

    @property
    def version(self) -> tuple[int, int]:
        major, minor, *_ = self.name.rpartition("-v")[2].split(".")
        return int(major), int(minor)


IMAGES: dict[ChipName, Image] = {
    "rp2040": Image(
        f"RPI_PICO-{_PICO_RELEASE}.uf2",
        0xE48BFF56,
        sha256="e0c40eacf1afc550a6add74888c48bb981b28788a6d75a62a0e2444e997b9864",
    ),
    "rp2350": Image(f"RPI_PICO2-{_RELEASE}.uf2", 0xE48BFF59),
    "esp32": Image(f"ESP32_GENERIC-{_RELEASE}.bin", 0, address=0x1000),
    "esp32s3": Image(f"ESP32_GENERIC_S3-{_RELEASE}.bin", 9),
    "esp32c3": Image(f"ESP32_GENERIC_C3-{_RELEASE}.bin", 5),
}


def cache_folder() -> Path:
    folder = Path(os.environ.get("SEATLOOP_CACHE") or platformdirs.user_cache_path("seatloop"))
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def fetch_image(chip: ChipName) -> Path:
    """The official image, which is downloaded once."""
    image = IMAGES[chip]
    cached = cache_folder() / image.name
    if cached.exists():
        if not _is_image(_content_of(cached), image):
            raise BoardError(
                f"{cached}, the cached MicroPython, is cut short or damaged. Delete it, and it "
                "will be downloaded again."
            )
        return cached
    url = f"{DOWNLOADS}/{image.name}"
    advice = f"Download it yourself, and give it with --image or put it in {cached.parent}."
    try:
        with urllib.request.urlopen(url, timeout=30) as response:
            content = response.read(_MAX_BYTES)
            is_whole = len(content) == int(response.headers.get("Content-Length", len(content)))
    except (OSError, http.client.HTTPException) as error:
        raise BoardError(f"{url} can't be fetched ({error}). {advice}") from error
    matches = image.sha256 in (None, hashlib.sha256(content).hexdigest())
    if not (is_whole and matches and _is_image(content, image)):
        raise BoardError(f"{url} arrived damaged. {advice}")
    write_file(cached, content)
    return cached


def require_image(path: Path, chip: ChipName) -> None:
    """A bootloader ignores another chip's image without a word, or takes it and never boots."""
    if not _is_image(_content_of(path), IMAGES[chip]):
        raise InputError(
            f"{path} is not a whole image for an {chip}. Get one like {IMAGES[chip].name} from "
            "https://micropython.org/download, or name your board with --board."
        )


def _content_of(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(_MAX_BYTES)
    except OSError as error:
        raise unreadable(path, error) from error


def _is_image(content: bytes, image: Image) -> bool:
    if len(content) < _UF2_BLOCK.size:
        return False
    if image.name.endswith(".bin"):
        is_for_chip = _ESP_HEADER.unpack_from(content) == (_ESP_MAGIC, image.chip_id)
        return is_for_chip and not is_cut_short(content, image.address)
    if len(content) % _UF2_BLOCK.size:
        return False
    totals = [
        total
        for first, total, family, last in _UF2_BLOCK.iter_unpack(content)
        if (first, last) == _UF2_MAGIC and family == image.chip_id
    ]
    return bool(totals) and len(totals) >= totals[0]
