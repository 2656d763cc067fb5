"""What the terminal and the report say after each kind of failure."""

import json
import re
from dataclasses import asdict
from html import unescape
from pathlib import Path

import pytest
from pydantic import TypeAdapter

from seatloop.cli.console.terminal import show_summary
from seatloop.judge.cue.verdict import AXES, AxisCue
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
        page = unescape(re.sub("</?(code|span|b)>", "", header))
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


def verdicts_in(text):
    found = re.findall(r'(?:^  |<li class="\w+">)(Firmware|Rig|Cue) +([^<\n]*)', text, re.M)
    return dict(found)


def test_a_pass_has_a_short_line_for_each_verdict(told):
    unseen = 'This input could not have shown the fault "actuators 1 and 2 are swapped".'
    motion = {"verdict": "follows", "lag_ms": 36.9, "rms_error_deg": 0.04}
    axes = dict.fromkeys(AXES, asdict(AxisCue(95, 67, 0, 0, 0)))
    changes = {"ticks": 13_760, "cue": {"score": 95.2, "lag_ms": 67.3, "axes": axes}}
    terminal, page = told(None, motion=motion | {"message": f"It follows. {unseen}"}, **changes)
    assert terminal.startswith("PASS  ") and f"\n{unseen}\n" in terminal
    assert max(map(len, terminal.splitlines()[:4])) < 80
    for text in (terminal, page):
        assert verdicts_in(text) == {
            "Firmware": "agrees with the reference on 13,760 ticks",
            "Rig": "follows its command, 37 ms late",
            "Cue": "scores 95 of 100, 67 ms behind the game",
        }


def test_what_was_not_seen_is_no_pass(told):
    motion = {"verdict": "unmeasured", "lag_ms": None, "rms_error_deg": None}
    motion["message"] = "The rig's motion is unmeasured, because the outputs were off."
    for text in told(failure_of("samples"), motion=motion):
        firmware, *others = verdicts_in(text).values()
        assert firmware.startswith("unproven")
        assert others == ["unmeasured, because the outputs were off", "not scored"]


@pytest.mark.parametrize(("error_deg", "word"), [(0.01, "agrees"), (0.06, "differs")])
def test_a_stop_says_whether_the_arithmetic_was_within_tolerance(told, error_deg, word):
    errors = dict.fromkeys(summary_in(RELEASE_1)["max_error"], 0.0) | {"pose_deg": error_deg}
    for text in told(failure_of("stop", "stalled"), max_error=errors):
        assert verdicts_in(text)["Firmware"].startswith(word)
        assert ("largest error is in pose_deg" in text) == (word == "differs")


def test_no_error_is_named_if_no_tick_was_compared(told):
    for text in told(failure_of("ticks"), ticks=0):
        assert "It went wrong." in text
        assert "largest error" not in text
        assert verdicts_in(text)["Firmware"] == "unproven, because no tick was compared"


@pytest.mark.parametrize(
    ("failure", "is_blamed"),
    [
        (failure_of("motion"), True),
        (failure_of("stop", "stalled"), True),
        (failure_of("stop", "stopped"), False),
        (failure_of("input"), False),
        (MISMATCH, False),
        (None, False),
    ],
)
def test_an_injected_fault_is_named_and_blamed_only_for_what_it_can_cause(told, failure, is_blamed):
    for text in told(failure, faults=["actuator-jammed@1"]):
        assert "Injected with --fault: actuator-jammed@1." in text
        assert ("again without --fault" in text.partition("Next:")[2]) == is_blamed
