"""A terminal that closes under a command. tests/windows has the same for Windows."""

import os
import signal
import subprocess
import sys
import time

import pytest

from support.commands import summary_in, trace_in

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="other system: needs a pty")

ON_ITS_TERMINAL = """
import os
os.login_tty(0)
from seatloop.cli import main
main()
"""


def hang_up_on(folder, *arguments, inherited=signal.SIG_DFL):
    """Once the rig is moving. Returns the exit status."""

    def inherit():  # always set, because the tests themselves may be running under nohup
        signal.signal(signal.SIGHUP, inherited)

    window, terminal = os.openpty()
    command = [sys.executable, "-c", ON_ITS_TERMINAL, *arguments, "--out", folder]
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
    with subprocess.Popen(command, **streams, preexec_fn=inherit) as process:
        try:
            os.close(terminal)
            trace = folder / "trace.csv"
            while not trace.exists() or "running" not in trace.read_text():
                assert process.poll() is None
                time.sleep(0.05)
            os.close(window)
            return process.wait()
        finally:
            process.kill()


@pytest.mark.slow
def test_a_drive_parks_and_writes_its_results(tmp_path):
    hang_up_on(tmp_path, "drive", "--from", "car")
    assert [stop["name"] for stop in summary_in(tmp_path)["stops"]] == ["parked"]
    assert trace_in(tmp_path)["state"][-1] == "disarmed"
    assert (tmp_path / "report.html").exists()


@pytest.mark.slow
def test_a_check_ends_early_and_writes_its_results(tmp_path):
    hang_up_on(tmp_path, "check", "car")
    assert 0 < summary_in(tmp_path)["input"]["end_s"] < 20
    assert (tmp_path / "report.html").exists()


@pytest.mark.slow
def test_under_nohup_a_check_goes_on_to_its_end(tmp_path):
    hang_up_on(tmp_path, "check", "car", "--end", "4", inherited=signal.SIG_IGN)
    assert summary_in(tmp_path)["input"]["end_s"] >= 3.9
