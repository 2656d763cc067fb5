"""Two runs that are given one --out."""

import contextlib
import subprocess
import time

import pytest

from support.commands import SEATLOOP, seatloop, summary_in

SECOND = ("check", "car:slalom", "--end", 1)


@contextlib.contextmanager
def drive_into(folder, *options, recording="run.mcap"):
    """It waits for a game that never comes, so it ends only when it is killed."""
    command = [*SEATLOOP, "drive", "--from=dirt", "--listen=:0", "--port=sim://", "--out", folder]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    with subprocess.Popen([*command, *options], **streams) as process:
        try:
            while not (folder / recording).exists():
                assert process.poll() is None
                time.sleep(0.05)
            yield process
        finally:
            process.kill()


@pytest.mark.slow
@pytest.mark.parametrize("second", [SECOND, (*SECOND, "--overwrite"), ("size", "car:slalom")])
def test_the_second_is_refused_and_leaves_the_first_its_files(second, tmp_path):
    with drive_into(tmp_path) as first:
        recording = (tmp_path / "run.mcap").stat().st_ino
        refused = seatloop(*second, "--out", tmp_path)
        assert refused.returncode == 2 and "Another seatloop is writing" in refused.stderr
        assert first.poll() is None and (tmp_path / "run.mcap").stat().st_ino == recording
        assert not (tmp_path / "earlier-1").exists()


@pytest.mark.slow
def test_a_killed_run_keeps_no_other_out(tmp_path):
    with drive_into(tmp_path):
        pass
    after = seatloop(*SECOND, "--out", tmp_path)
    assert after.returncode == 0, after.stderr
    assert summary_in(tmp_path)["verdict"] == "pass"
    assert (tmp_path / "earlier-1" / "run.mcap").exists()


@pytest.mark.slow
def test_a_killed_run_leaves_the_earlier_results_and_its_own_recording(tmp_path):
    assert seatloop(*SECOND, "--out", tmp_path).returncode == 0
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    with drive_into(tmp_path, "--overwrite", recording="unfinished-1/run.mcap"):
        pass
    assert {path: path.read_bytes() for path in before} == before
