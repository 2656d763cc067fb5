from dataclasses import replace

import pytest

from seatloop.board.flashing.files import SETTINGS_FILE, firmware_files
from seatloop.board.flashing.firmware import carry_out, loads_compiled, plan_flash
from seatloop.board.flashing.repl import Runtime, open_repl, require_chip, require_version
from seatloop.board.port import open_simulated_port
from seatloop.errors import BoardError
from seatloop.profile import load_profile
from support.benches import serving
from support.commands import seatloop

PROFILE = load_profile("pico", "seat-mover")
THEIRS = {
    "main.py": b"print('blink')\n",
    "main_before_seatloop.py": b"# an earlier one\n",
    "lib/mine.py": b"x = 1\n",
    "seatloop_fw/notes.txt": b"mine\n",
    "seatloop_calibration_a.txt": b"kept as it is",
}


def runtime(mpy=None, version=(1, 25, 0)):
    return Runtime("micropython", version, "rp2", "", "", mpy)


def files_on(port):
    flash = port.board.flash
    paths = (path for path in flash.rglob("*") if path.is_file())
    return {path.relative_to(flash).as_posix(): path.read_bytes() for path in paths}


def board_with(files, url="sim://"):
    port = open_simulated_port(url, PROFILE)
    for name, content in files.items():
        (port.board.flash / name).parent.mkdir(exist_ok=True)
        (port.board.flash / name).write_bytes(content)
    return port


@pytest.mark.slow
@pytest.mark.parametrize("url", ["sim://", "sim://?runtime=cpython"])
def test_only_our_changed_files_are_copied_and_all_of_the_users_stay(url):
    old = {"seatloop_fw/store.py": b"# old", "seatloop_fw/wire.mpy": b"M", "seatloop_fw/a.py": b""}
    port = board_with(THEIRS | old, url)
    untouched = port.board.flash / "seatloop_fw/link.py"
    written_ns = untouched.stat().st_mtime_ns
    with serving(port) as name:
        result = seatloop("flash", "--port", name)
        assert result.returncode == 0, result.stderr
        assert "Copied 2 of" in result.stdout
        assert "kept as main_before_seatloop_2.py" in result.stdout
        kept = {"main_before_seatloop_2.py": THEIRS["main.py"]}
        assert files_on(port) == THEIRS | kept | firmware_files(PROFILE)
        assert untouched.stat().st_mtime_ns == written_ns


@pytest.mark.slow
def test_a_flash_cut_short_starts_nothing_and_is_mended_by_another():
    def pull_the_cable(share):
        raise OSError("the cable is out")

    port = board_with({"seatloop_fw/store.py": b"# old", SETTINGS_FILE: b"{"})
    with serving(port) as name:
        with pytest.raises(BoardError, match="run the command again"), open_repl(name) as opened:
            carry_out(opened[0], plan_flash(*opened, PROFILE), pull_the_cable)
        assert "main.py" not in files_on(port)
        assert seatloop("flash", "--port", name).returncode == 0
        assert files_on(port) == firmware_files(PROFILE)


@pytest.mark.slow
def test_a_file_that_arrives_damaged_is_named_and_the_firmware_is_not_started():
    port = board_with({"seatloop_fw/store.py": b"# old"})
    port.board.cable.to_board.damage.append(lambda data: data.replace(b"older", b"olden"))
    with serving(port) as name:
        result = seatloop("flash", "--port", name)
        assert "main.py" not in files_on(port)
    assert result.returncode == 2
    assert "seatloop_fw/store.py arrived damaged" in result.stderr


@pytest.mark.slow
def test_a_simulated_board_can_be_named_directly():
    result = seatloop("flash", "--port", "sim://", "--board", "esp32-c3")
    assert "virtual esp32-c3 on sim://" in result.stderr
    assert "The firmware is running" in result.stdout


@pytest.mark.slow
def test_the_wrong_board_is_named_and_nothing_is_written():
    port = board_with({})
    with serving(port) as name:
        result = seatloop("flash", "--port", name, "--board", "pico2")
        assert files_on(port) == firmware_files(PROFILE)
    assert result.returncode == 2
    assert "Use --board pico." in result.stderr


@pytest.mark.parametrize(
    ("machine", "board"),
    [
        ("Raspberry Pi Pico W with RP2040", "pico"),
        ("Raspberry Pi Pico2 with RP2350-RISCV", "pico2"),
        ("Generic ESP32 module with SPIRAM with ESP32", "esp32"),
        ("Generic ESP32S3 module with ESP32S3", "esp32-s3"),
        ("Generic ESP32S3 module with ESP32-S3", "esp32-s3"),
        ("TinyPICO with ESP32-PICO-D4", "esp32"),
        ("LOLIN_C3_MINI with ESP32-C3FH4", "esp32-c3"),
        ("ESP32C3 module with ESP32C3", "esp32-c3"),
    ],
)
def test_each_chip_is_known_by_micropythons_name_for_it(machine, board):
    require_chip(machine, load_profile(board))
    with pytest.raises(BoardError, match=rf"Use --board {board}\.$"):
        require_chip(machine, load_profile("esp32" if board != "esp32" else "esp32-c3"))


def test_an_unsupported_chip_or_an_old_micropython_is_refused():
    with pytest.raises(BoardError, match="lists those that work"):
        require_chip("Generic ESP32S2 module with ESP32S2", load_profile("esp32"))
    require_version(runtime(version=(1, 25, 0)))
    with pytest.raises(BoardError, match=r"1\.24\.1.*--reinstall"):
        require_version(runtime(version=(1, 24, 1)))


def test_the_pico_2s_risc_v_build_is_refused():
    with pytest.raises(BoardError, match=r"RISC-V.*--reinstall"):
        require_version(replace(runtime(), machine="Raspberry Pi Pico2 with RP2350-RISCV"))


# The architectures are numbered as in MicroPython's "mpyfiles" page.
@pytest.mark.parametrize(
    ("board", "version", "architecture", "is_compiled"),
    [
        ("pico", (6, 3), 4, True),
        ("pico", (6, 2), 4, False),
        ("pico", (7, 3), 4, False),
        ("pico2", (6, 3), 7, True),
        ("pico2", (6, 3), 11, False),
        ("esp32", (6, 3), 10, True),
        ("esp32-c3", (6, 3), 11, True),
    ],
)
def test_files_are_compiled_only_for_a_board_that_loads_them(
    board, version, architecture, is_compiled
):
    mpy = architecture << 10 | version[1] << 8 | version[0]
    assert loads_compiled(runtime(mpy), load_profile(board)) == is_compiled


def test_a_build_with_no_native_code_is_refused():
    with pytest.raises(BoardError, match="can't run native code"):
        loads_compiled(runtime(3 << 8 | 6), load_profile("esp32-c3"))
