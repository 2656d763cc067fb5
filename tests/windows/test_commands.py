"""The installed command, with Windows' own arguments, code page, streams and ports."""

import os
import re
import tempfile
import zipfile
from pathlib import Path

import pytest

from seatloop.board.flashing.files import cross_compile
from support.commands import summary_in, trace_in
from support.driving import LOOPBACK, QUICK_RAMPS, udp_socket
from support.windows import exe, started, wait_until_moving

QUICK = [f"--set={text}" for text in QUICK_RAMPS]
AS_IF_BUSY = "--set=link.timeout_s=2"  # the longest that the board waits for a starved host


def test_the_demo_passes():
    printed = exe("demo")
    (folder,) = Path("runs").iterdir()
    summary = summary_in(folder)
    assert "PASS" in printed and f"Report: {(folder / 'report.html').resolve()}" in printed
    assert len(summary["firmware"]["crashes"]) == len(summary["desktop"]["crashes"]) == 1


def test_a_blank_board_on_a_com_port_is_flashed_examined_tested_and_driven():
    if not (port := os.environ.get("SEATLOOP_BLANK_PORT")):
        pytest.skip("SEATLOOP_BLANK_PORT names no simulated board")
    board = ("--port", port, AS_IF_BUSY, *QUICK)
    assert "All match by SHA-256" in exe("flash", *board, "--port", rf"\\.\{port}")
    assert "Healthy." in exe("doctor", *board)
    assert "PASS" in exe("selftest", "--out", "tested", *board)
    passed = {c["name"] for c in summary_in("tested")["checks"] if c["status"] == "pass"}
    assert passed >= {"Arithmetic", "Lap", "Watchdog", "Files"}
    with zipfile.ZipFile("tested/selftest.zip") as archive:
        text = (archive.read("summary.json") + archive.read("report.html")).decode()
    assert "Users" not in text and "users" not in text and port not in text
    exe("drive", "--from", "car:slalom", "--seconds", 3, "--out", "out", *board)
    summary, trace = summary_in("out"), trace_in("out")
    assert (summary["board"]["port"], summary["verdict"]) == (port, "pass")
    assert "running" in trace["state"] and trace["state"][-1] == "disarmed"


def test_a_missing_com_port_gets_advice_for_windows():
    printed = exe("check", "car:slalom", "--port", "COM200", status=2)
    assert "Device Manager" in printed and "dialout" not in printed


def test_firmware_compiles_in_a_folder_that_no_code_page_can_name(tmp_path, monkeypatch):
    (folder := tmp_path / "Łukasz 李").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    assert cross_compile(b"answer = 42", "answer.py", "armv6m").startswith(b"M")


def test_a_template_arrives_as_it_was_typed():
    template = ("--template", "~<Axis1a>$$<Axis2a>%%", "--format", "decimal", "--bits", 10)
    arguments = ("drive", "--from", "axes", "--listen", ":0", "--out", "out", *template, *QUICK)
    with started(*arguments) as drive, udp_socket() as sender:
        while not (found := re.search(rb"127\.0\.0\.1:(\d+)", line := drive.stdout.readline())):
            assert line

        def send():
            sender.sendto(b"~700$$700%%", (LOOPBACK, int(found[1])))

        send()
        for line in drive.stdout:
            assert b"junk" not in line
            send()
            if b"running" in line:
                break
        wait_until_moving(drive, "out", send)


def test_home_variables_and_wildcards_work_in_paths_and_a_pipe_gets_utf_8(tmp_path, monkeypatch):
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    monkeypatch.setenv("RESULTS", str(tmp_path))
    for out, name in ((r"~\Łódź 1$$", "Łódź 1$$"), (r"%RESULTS%\Łódź 2%%", "Łódź 2%%")):
        printed = exe("size", "car:slalom", "--end", 1, "--out", out)
        assert f"Report: {tmp_path / name / 'report.html'}" in printed
    exe("compare", r"~\Łódź*", "--out", "both")
    assert len(summary_in("both")["results"]) == 2


def test_nul_is_no_keyboard():
    printed = exe("drive", "--from", "car:slalom", "--seconds", 0.2, *QUICK)
    assert "PASS" in printed and "Keys:" not in printed
