"""An image that is cut short never reaches a board, from the cache or from anywhere else."""

import struct

import pytest
from esptool.bin_image import ESP32FirmwareImage, ImageSegment
from esptool.targets import CHIP_DEFS

from seatloop.errors import BoardError, InputError
from seatloop.profile import images
from seatloop_sim.boards.runtime import find_pico_image


def esp_program(chip, size_bytes):
    """Laid out by Espressif's own tool."""
    program = ESP32FirmwareImage()
    program.ROM_LOADER = CHIP_DEFS[chip]
    program.segments = [ImageSegment(at, b"\x55" * size_bytes) for at in (0x3FFB0000, 0x40080000)]
    for segment in program.segments:
        segment.name = ""
    return program.save(None)


def whole_image(chip):
    image = images.IMAGES[chip]
    if image.name.endswith(".uf2"):
        head, end = (0x0A324655, 0x9E5D5157, 0x2000, 0x10000000, 256), 0x0AB16F30
        return b"".join(struct.pack("<8I476xI", *head, n, 9, image.chip_id, end) for n in range(9))
    table = struct.pack("<HBBII20x", 0x50AA, 1, 2, 0x9000, 0x6000)  # settings
    table += struct.pack("<HBBII20x", 0x50AA, 0, 0, 0x10000, 0x1F0000)  # the application
    bootloader = esp_program(chip, 1000).ljust(0x8000 - image.address, b"\xff")
    return bootloader + table.ljust(0x8000, b"\xff") + esp_program(chip, 50_000)


@pytest.mark.parametrize("chip", images.IMAGES)
def test_only_a_whole_image_is_taken(tmp_path, monkeypatch, chip):
    monkeypatch.setenv("SEATLOOP_CACHE", str(tmp_path))
    cached, whole = tmp_path / images.IMAGES[chip].name, whole_image(chip)
    cached.write_bytes(whole)
    assert images.fetch_image(chip) == cached
    for size_bytes in (0, 1024, 4096, len(whole) // 4, len(whole) // 2, len(whole) - 1):
        cached.write_bytes(whole[:size_bytes])
        with pytest.raises(BoardError, match=r"cut short or damaged\. Delete it"):
            images.fetch_image(chip)
        with pytest.raises(InputError, match="not a whole image"):
            images.require_image(cached, chip)


def test_nor_does_the_emulator_take_one_that_is_named(tmp_path, monkeypatch):
    (tmp_path / "cut.uf2").write_bytes(whole_image("rp2040")[:1024])
    monkeypatch.setenv("SEATLOOP_PICO_IMAGE", str(tmp_path / "cut.uf2"))
    with pytest.raises(BoardError, match="not a whole image"):
        find_pico_image()
