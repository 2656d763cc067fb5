"""A full disk, odd names, damaged caches and hostile text, met through the command."""

import contextlib
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from seatloop.board.client import Board
from seatloop.board.port import open_port
from seatloop.profile import load_profile
from seatloop.profile.loading import find_file
from seatloop_fw import wire
from seatloop_sim.boards.runtime import find_micropython
from support.commands import SEATLOOP, require_micropython, seatloop, served, summary_in

pytestmark = pytest.mark.skipif(
    sys.platform != "linux", reason="other system: needs Linux's files and limits"
)

HOSTILE = "\x1b]0;owned\x07\x1b[2J\x9b5m\r\x08"
HOSTILE_IN_TOML = "".join(f"\\u{ord(character):04x}" for character in HOSTILE)
NOT_UTF8 = os.fsdecode(b"caf\xe9")


def write_drive(path, extra_column="note"):
    rows = "".join(f"{step / 50},20,0,0,1\n" for step in range(15))
    path.write_text(f"time_s,vx_mps,vy_mps,yaw_rad,{extra_column}\n{rows}", encoding="utf-8")
    return path


def with_room_for(size_bytes, *arguments, cwd):
    import resource

    return subprocess.run(
        [*SEATLOOP, *map(str, arguments)],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size_bytes, size_bytes)),
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},  # it would be cut short too
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        cwd=cwd,
    )


def on_a_terminal(*arguments, cwd):
    ours, theirs = os.openpty()
    shown = b""
    command, env = [*SEATLOOP, *map(str, arguments)], os.environ | {"TERM": "xterm"}
    streams = {"stdin": subprocess.DEVNULL, "stdout": theirs, "stderr": theirs}
    with subprocess.Popen(command, cwd=cwd, env=env, **streams):
        os.close(theirs)
        with contextlib.suppress(OSError):  # how Linux says that the other end has closed
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    return shown.decode()


def assert_full_disk(process):
    assert process.returncode == 2
    assert "Free some space" in process.stderr.splitlines()[-1]
    assert not re.search("Traceback|Exception ignored", process.stderr)


@pytest.mark.slow
@pytest.mark.parametrize("command", [("check", "car"), ("drive", "--from", "car"), ("measure",)])
def test_a_disk_that_fills_in_mid_run_parks_the_rig_and_leaves_no_verdict(tmp_path, command):
    with served() as port:
        process = with_room_for(60_000, *command, "--port", port, "--out", "out", cwd=tmp_path)
        with Board(open_port(port, load_profile())) as board:
            assert board.identity.last_reason == wire.PARKED
    assert_full_disk(process)
    assert not (tmp_path / "out" / "summary.json").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("size_bytes", "command"),
    [(100, "init"), (100, "check drive.csv"), (10**6, "check drive.csv"), (100, "size drive.csv")],
)
def test_a_disk_that_is_full_before_or_after_a_run_is_named(tmp_path, size_bytes, command):
    write_drive(tmp_path / "drive.csv")
    assert_full_disk(with_room_for(size_bytes, *command.split(), cwd=tmp_path))


@pytest.mark.parametrize("command", ["--help", "init"])
def test_output_sent_to_a_full_disk_is_an_error(tmp_path, command):
    with Path("/dev/full").open("w") as full:
        streams = {"stdout": full, "stderr": subprocess.PIPE}
        assert_full_disk(subprocess.run([*SEATLOOP, command], text=True, cwd=tmp_path, **streams))


@pytest.mark.slow
def test_names_that_are_not_utf8_work(tmp_path):
    drive, out = write_drive(tmp_path / f"{NOT_UTF8}.csv"), tmp_path / NOT_UTF8
    rig = tmp_path / f"{NOT_UTF8}.toml"
    rig.write_bytes(find_file("rig", "seat-mover").read_bytes())
    options = ("--rig", rig, "--out", out, "--set", f"rig.name={NOT_UTF8}")
    assert seatloop("check", drive, *options).returncode == 0
    assert summary_in(out)["input"]["name"] == r"caf\xe9.csv"
    assert "Set TMPDIR" in seatloop("demo", cwd=tmp_path, env={"TMPDIR": str(out)}).stderr


def test_a_preset_with_such_a_name_is_refused(tmp_path):
    preset = tmp_path / f"{NOT_UTF8}.toml"
    preset.write_bytes(find_file("cueing", "race").read_bytes())
    assert (
        "Rename the file"
        in seatloop("demo", "--set", f"cueing.preset={preset}", cwd=tmp_path).stderr
    )


@pytest.mark.slow
@pytest.mark.parametrize("share", [0, 0.001, 0.5])
def test_a_cached_micropython_that_is_cut_short_is_named(tmp_path, share):
    require_micropython()
    whole = find_micropython().read_bytes()
    cached = tmp_path / "micropython-1.29" / "bin" / "micropython"
    cached.parent.mkdir(parents=True)
    cached.write_bytes(whole[: int(share * len(whole))])
    cached.chmod(0o755)
    process = seatloop("demo", cwd=tmp_path, env={"SEATLOOP_CACHE": str(tmp_path)})
    assert process.returncode == 2
    assert f"Delete {cached.parents[1]}," in process.stderr


@pytest.mark.slow
@pytest.mark.parametrize("command", [("check",), ("drive", "--from"), ("size",)])
def test_no_control_character_of_a_file_reaches_the_terminal(tmp_path, command):
    drive = write_drive(tmp_path / f"a{HOSTILE}.csv", "b" + HOSTILE.replace("\r", ""))
    rig = find_file("rig", "seat-mover").read_text()
    name = f'name = "c{HOSTILE_IN_TOML}\\nforged"'
    (tmp_path / "rig.toml").write_text(rig.replace('name = "seat-mover"', name))
    shown = on_a_terminal(*command, drive, "--out", f"d{HOSTILE}", cwd=tmp_path)
    for start in "bcd":
        assert rf"{start}\x1b]0;owned\x07" in shown
    assert not re.search("\x1b]|\x1b\\[2J|[\x07\x08\x9b]|\nforged", shown)
    assert re.search("\x1b\\[3\\dm\x1b\\[1m[A-Z ]+\x1b\\[0m", shown), "the verdict lost its colour"


@pytest.mark.slow
@pytest.mark.parametrize("line", ['"{}" = 1', 'rig.geometry = "{}"'])
def test_nor_through_an_error(tmp_path, line):
    (tmp_path / "rig.toml").write_text(line.format(HOSTILE_IN_TOML))
    shown = on_a_terminal("demo", cwd=tmp_path).replace("\r\n", "")
    assert "owned" in shown
    assert shown.isprintable()
