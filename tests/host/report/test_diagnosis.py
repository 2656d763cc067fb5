"""What the terminal and the report say after each kind of failure."""

import json
from dataclasses import asdict
from html import unescape
from pathlib import Path

import pytest
from pydantic import TypeAdapter

from seatloop.cli.console.terminal import show_summary
from seatloop.judge.firmware.comparison import Failure
from seatloop.report import write_run_report
from seatloop.run.summary import RunSummary
from support.commands import summary_in

RELEASE_1 = Path(__file__).parents[2] / "stored" / "version-1"
MISMATCH = Failure(1, "lat_g", "They differ.", 0.4, -0.4, 0.005)
REAL = {"kind": "physical", "port": "COM3"}
COPY = {"firmware_folder": "my_firmware"}


def failure_of(channel, stop_name=None):
    return Failure(1, channel, "It went wrong.", stop_name)


@pytest.fixture
def told(tmp_path, capsys):
    """The terminal's output and the page's header for a changed summary, without code marks."""

    def tell(failure, board=None, **changes):
        summary = summary_in(RELEASE_1) | changes
        summary["board"] |= board or {}
        if failure:
            summary |= {"verdict": "fail", "failure": asdict(failure)}
        (tmp_path / "summary.json").write_text(json.dumps(summary))
        (tmp_path / "trace.csv").write_text("time_s,state\n")
        write_run_report(tmp_path)
        show_summary(TypeAdapter(RunSummary).validate_python(summary), tmp_path)
        header = (tmp_path / "report.html").read_text("utf-8").partition("</header>")[0]
        page = unescape(header.replace("<code>", "").replace("</code>", ""))
        return capsys.readouterr().out.replace("`", ""), page

    return tell


@pytest.mark.parametrize(
    ("failure", "board", "words"),
    [
        (MISMATCH, {}, "report it as a bug in seatloop"),
        (MISMATCH, REAL, "Run seatloop flash"),
        (MISMATCH, COPY, "first seen in the G-force estimator"),
        (MISMATCH, COPY, "If you meant to change that rule, change seatloop.reference"),
        (MISMATCH, {"port": "socket://localhost:7000"}, "seatloop simulate was started with"),
        (failure_of("stop", "stalled"), REAL, "seatloop doctor"),
        (failure_of("stop", "stalled"), {}, "any --fault option"),
        (failure_of("stop", "stopped"), REAL, "Stop was pressed"),
        (failure_of("stop", "firmware-error"), COPY, "the fault is in your copy"),
        (failure_of("input"), {}, "--start and --end"),
        (failure_of("motion"), REAL, "seatloop jog"),
        (failure_of("motion"), COPY, "also run it without --firmware"),
        (failure_of("ticks"), REAL, "USB cable"),
        (failure_of("samples"), REAL, "ignored its input"),
        (failure_of("borderline"), {}, "too close to a threshold"),
        (None, {}, "--port auto"),
        (None, COPY, "the same --firmware to seatloop flash"),
        (None, REAL | {"outputs": False}, "add --arm"),
        (None, REAL | {"outputs": True}, "seatloop drive"),
    ],
)
def test_the_next_step_fits_the_outcome_and_the_board(told, failure, board, words):
    for text in told(failure, board):
        assert words in text.partition("Next:")[2]
        assert ("--firmware was in use" in text) == (board is COPY)


def test_the_largest_error_is_judged_against_each_channels_own_tolerance(told):
    errors = summary_in(RELEASE_1)["max_error"] | {"actuator_pct": 2.0, "lat_g": 0.2}
    for text in told(MISMATCH, max_error=errors):
        assert "largest error is in lat_g (Lateral G): 0.2 g, which is 40 times" in text


def test_a_stop_says_that_the_arithmetic_was_within_tolerance(told):
    errors = dict.fromkeys(summary_in(RELEASE_1)["max_error"], 0.0) | {"pose_deg": 0.01}
    for text in told(failure_of("stop", "stalled"), max_error=errors):
        assert "No numeric channel exceeded its tolerance" in text
        assert "pose_deg, at 20 % of its tolerance" in text


def test_no_error_is_named_if_no_tick_was_compared(told):
    for text in told(failure_of("ticks"), ticks=0):
        assert "It went wrong." in text
        assert "numeric channel" not in text
