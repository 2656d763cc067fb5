"""With folders for drives, local files for downloads, and stand-ins for ports and esptool."""

import contextlib
import struct
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from seatloop.board import port as ports
from seatloop.board.flashing import bootloaders, repl
from seatloop.board.flashing.repl import NoMicroPythonError
from seatloop.cli import flash as command
from seatloop.cli.console.prompts import Keyboard
from seatloop.errors import BoardError, InputError
from seatloop.profile import images
from seatloop_sim.boards.runtime import find_pico_image
from support.commands import require_emulator

RP2040, RP2350 = 0xE48BFF56, 0xE48BFF59


def uf2(family, blocks=3):
    head = (0x0A324655, 0x9E5D5157, 0x2000)
    return b"".join(
        struct.pack("<8I476xI", *head, 0x10000000 + 256 * n, 256, n, blocks, family, 0x0AB16F30)
        for n in range(blocks)
    )


def esp_image(chip_id):
    return struct.pack("<B11xH1000x", 0xE9, chip_id)


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """A computer with one drive and one folder of downloads. It notes what is done to a board."""
    desk = SimpleNamespace(drive=tmp_path / "RPI RP2", site=tmp_path / "site", done=[])
    desk.devices, desk.has_micropython = [], False
    desk.usb_ids, desk.boot_was_held = {"vid": 0x10C4, "pid": 0xEA60}, False
    desk.drive.mkdir()
    desk.site.mkdir()

    def usb_ports():
        copied = list(desk.drive.glob("*.uf2"))
        desk.has_micropython |= bool(copied)
        names = desk.devices + ["COM7"] * len(copied)
        return [SimpleNamespace(device=name, serial_number="", **desk.usb_ids) for name in names]

    def copy_firmware(device, *_):
        if not desk.has_micropython:
            raise NoMicroPythonError("MicroPython doesn't answer.")
        desk.done.append(f"firmware to {device}")

    def esptool(arguments):
        desk.done.append(arguments[3:])
        # From esptool's troubleshooting page: USB-Serial/JTAG can reset only the core, which
        # doesn't sample the boot pin again.
        resets_core_only = desk.usb_ids["pid"] == 0x1001 and "watchdog-reset" not in arguments
        desk.has_micropython = not (desk.boot_was_held and resets_core_only)
        return SimpleNamespace(returncode=0)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SEATLOOP_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(images, "DOWNLOADS", desk.site.as_uri())
    monkeypatch.setattr(bootloaders, "_drive_roots", lambda: [tmp_path, desk.drive])
    monkeypatch.setattr(bootloaders, "subprocess", SimpleNamespace(run=esptool))
    monkeypatch.setattr(bootloaders.time, "sleep", lambda _: None)
    monkeypatch.setattr(bootloaders, "usb_ports", usb_ports)
    monkeypatch.setattr(ports, "usb_ports", usb_ports)
    monkeypatch.setattr(command, "_copy_firmware", copy_firmware)
    monkeypatch.setattr("seatloop.board.flashing.firmware.see_it_start", lambda *_: None)
    monkeypatch.setattr(Keyboard, "_read_until_the_end", lambda _: None)
    return desk


def flash(*arguments):
    return CliRunner().invoke(command.flash, arguments, catch_exceptions=False)


def test_a_pico_in_bootsel_gets_the_download_and_then_the_firmware_on_its_new_port(desk):
    desk.devices = ["COM3"]  # something else
    (desk.drive / "INFO_UF2.TXT").write_text("UF2 Bootloader v1.0\nBoard-ID: RP2350\n")
    (desk.site / images.IMAGES["rp2350"].name).write_bytes(uf2(RP2350))
    flash("--board", "pico2")
    assert (desk.drive / "micropython.uf2").read_bytes() == uf2(RP2350)
    assert desk.done == ["firmware to COM7"]


@pytest.mark.parametrize(
    ("name", "mcu", "board_id", "family"),
    [("pico", "RP2040", "RPI-RP2", RP2040), ("pico2", "RP2350-RISCV", "RP2350", RP2350)],
)
def test_reinstalling_sends_a_running_pico_to_its_bootloader(
    desk, monkeypatch, name, mcu, board_id, family
):
    def enter_bootloader():
        desk.devices = []
        (desk.drive / "INFO_UF2.TXT").write_text(f"Board-ID: {board_id}\n")

    board = SimpleNamespace(enter_bootloader=enter_bootloader, machine=f"Pico with {mcu}")
    monkeypatch.setattr(repl, "open_repl", lambda _: contextlib.nullcontext((board, board)))
    desk.devices = ["COM7"]
    Path("mine.uf2").write_bytes(uf2(family))
    flash("--board", name, "--reinstall", "--image", "mine.uf2")
    assert (desk.drive / "micropython.uf2").read_bytes() == uf2(family)
    assert desk.done == ["firmware to COM7"]


def test_the_drive_of_another_chip_is_left_alone(desk):
    (desk.drive / "INFO_UF2.TXT").write_text("Board-ID: RPI-RP2\n")
    with pytest.raises(BoardError, match=r"Use --board pico\."):
        flash("--board", "pico2")
    assert not list(desk.drive.glob("*.uf2"))


@pytest.mark.parametrize("devices", [[], ["COM3"]])
def test_a_pico_without_micropython_is_told_about_bootsel(desk, devices):
    desk.devices = devices
    with pytest.raises(BoardError, match="hold its BOOTSEL button"):
        flash()


@pytest.mark.parametrize(
    ("board", "chip", "chip_id", "address"),
    [("esp32", "esp32", 0, 0x1000), ("esp32-s3", "esp32s3", 9, 0), ("esp32-c3", "esp32c3", 5, 0)],
)
def test_an_esp32_is_erased_only_with_consent(desk, monkeypatch, board, chip, chip_id, address):
    desk.devices = ["COM3"]
    Path("mine.bin").write_bytes(esp_image(chip_id))
    answers = iter([None, "n", "y"])
    monkeypatch.setattr(Keyboard, "wait", lambda _: next(answers))
    for _ in range(2):
        with pytest.raises(BoardError, match="Nothing was erased"):
            flash("--board", board, "--image", "mine.bin")
    assert not desk.done
    flash("--board", board, "--image", "mine.bin")
    arguments, firmware = desk.done
    assert arguments[:4] == ["--chip", chip, "--port", "COM3"]
    assert (int(arguments[-2], 16), Path(arguments[-1]).name) == (address, "mine.bin")
    assert firmware == "firmware to COM3"


@pytest.mark.parametrize(("board", "chip_id"), [("esp32-s3", 9), ("esp32-c3", 5)])
def test_a_chip_that_was_started_with_its_boot_button_leaves_its_bootloader(desk, board, chip_id):
    desk.devices, desk.usb_ids, desk.boot_was_held = ["COM3"], {"vid": 0x303A, "pid": 0x1001}, True
    Path("mine.bin").write_bytes(esp_image(chip_id))
    flash("--board", board, "--image", "mine.bin", "--yes")
    assert desk.done[-1] == "firmware to COM3"


def test_the_real_esptool_understands_its_command_line(tmp_path, monkeypatch):
    def run(arguments):
        said.append(subprocess.run(arguments, capture_output=True, errors="replace"))
        return said[0]

    said, image = [], tmp_path / "mine.bin"
    image.write_bytes(esp_image(0))
    monkeypatch.setattr(bootloaders, "subprocess", SimpleNamespace(run=run))
    monkeypatch.setattr(bootloaders, "usb_ids", lambda _: ports.ESP_SERIAL_JTAG)
    with pytest.raises(BoardError, match="BOOT button"):
        bootloaders.install_with_esptool(image, str(tmp_path / "absent"), "esp32")
    assert "Could not open" in said[0].stdout + said[0].stderr


@pytest.mark.parametrize(
    ("chip", "content"),
    [
        ("rp2040", uf2(RP2350)),
        ("rp2040", uf2(RP2040)[:1024]),
        ("rp2350", b""),
        ("esp32", esp_image(9)),
        ("esp32s3", b"<html>" * 200),
    ],
    ids=["another chip's", "cut short", "empty", "another ESP32's", "a web page"],
)
def test_what_is_not_the_chips_image_is_refused(tmp_path, chip, content):
    (tmp_path / "image").write_bytes(content)
    with pytest.raises(InputError, match="not a whole image"):
        images.require_image(tmp_path / "image", chip)


def test_the_official_pico_image_is_taken():
    require_emulator()
    images.require_image(find_pico_image(), "rp2040")
    with pytest.raises(InputError):
        images.require_image(find_pico_image(), "rp2350")


def test_a_download_that_is_missing_or_altered_is_not_kept(desk):
    with pytest.raises(BoardError, match=r"can't be fetched.*--image"):
        images.fetch_image("rp2040")
    (desk.site / images.IMAGES["rp2040"].name).write_bytes(uf2(RP2040))
    with pytest.raises(BoardError, match="arrived damaged"):
        images.fetch_image("rp2040")
    assert not list(images.cache_folder().iterdir())


def test_drives_are_looked_for_where_each_system_mounts_them(tmp_path, monkeypatch):
    (tmp_path / "RPI-RP2").mkdir()
    monkeypatch.setattr(bootloaders, "_VOLUMES", tmp_path)
    assert bootloaders._drive_roots("darwin") == [tmp_path / "RPI-RP2"]

    table = "/dev/sda1 / ext4 rw 0 0\n/dev/sdb1 /media/my\\040name/RPI-RP2 vfat rw 0 0\n"
    (tmp_path / "mounts").write_text(table)
    monkeypatch.setattr(bootloaders, "_MOUNTS", tmp_path / "mounts")
    assert bootloaders._drive_roots("linux") == [Path("/media/my name/RPI-RP2")]
    assert {Path("D:/"), Path("Z:/")} <= set(bootloaders._drive_roots("win32"))
