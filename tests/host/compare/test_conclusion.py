"""Which result `compare` calls the best. Each case edits copies of one real summary."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from seatloop.cli import seatloop as command
from support.commands import summary_in

RELEASE_1 = Path(__file__).parents[2] / "stored" / "version-1"
FAILED = {"verdict": "fail", "failure": {"time_s": 1, "channel": "stop", "message": "It stopped."}}


def run(*arguments):
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)


def merged(table, changes):
    is_table = isinstance(table, dict) and isinstance(changes, dict)
    return table | {k: merged(table.get(k), v) for k, v in changes.items()} if is_table else changes


def cue(score, lag_ms=50, **others):
    return {"cue": {"score": score, "lag_ms": lag_ms, "basis": "imu", **others}}


def measured(**figures):
    """Each figure is a value, its uncertainty and perhaps its status."""
    units = {"total_lag_ms": "ms", "bandwidth_hz": "Hz", "top_speed": "deg/s"}
    parts = ("value", "uncertainty", "status")
    return {
        "figures": {
            key: {"label": key, "unit": units[key], **dict(zip(parts, values, strict=False))}
            for key, values in figures.items()
        }
    }


@pytest.fixture(scope="module")
def summaries(tmp_path_factory):
    folder = tmp_path_factory.mktemp("size")
    assert run("size", "car:slalom", "--start", 4, "--end", 5, "--out", folder).exit_code == 0
    checked, sized = summary_in(RELEASE_1), summary_in(folder)
    shared = {"version": 1, "rig": "seat-mover", "profile": {}, "warnings": []}
    actuator = {"number": 1, "moved": [1], "kind": "servo", "unit": "deg"}
    trial = {"searched": {}, "held_back": {}, "limited_pct": 0, "peak_load": 9, "margins": []}
    return {
        "run": checked,
        "size": sized,
        "measure": {
            **shared, "kind": "measure", "failure": None, "board": checked["board"],
            "actuator": actuator,
        },
        "tune": {
            **shared, "kind": "tune", "verdict": "improved", "message": "", "seed": 0,
            "inputs": [sized["input"]], "load_unit": "N m", "before": trial, "after": trial,
            "cue": {}, "confirmation": {"verdict": "pass", "message": "", "cue": {}}, "changes": {},
        },
    }  # fmt: skip


@pytest.fixture
def conclude(summaries, tmp_path):
    """Compares folders named a, b and so on, each a summary of that kind with changes."""

    def conclude(kind, *changes):
        folders = [tmp_path / name for name in "abc"[: len(changes)]]
        for folder, change in zip(folders, changes, strict=True):
            folder.mkdir()
            summary = merged(summaries[change.get("kind", kind)], change)
            (folder / "summary.json").write_text(json.dumps(summary))
        result = run("compare", *folders, "--out", tmp_path / "out")
        assert result.exit_code == 0, result.output
        summary = summary_in(tmp_path / "out")
        assert f"{summary['verdict'].upper()}  {summary['message']}" in result.output
        assert f"Next: {summary['next_step']}" in result.output
        return summary

    return conclude


@pytest.mark.parametrize("kind", ["run", "size", "tune"])
def test_the_higher_cue_score_wins_and_the_gap_is_given(conclude, kind):
    summary = conclude(kind, cue(70), cue(82.5))
    assert (summary["best"], summary["decided_by"]) == ("b", "cue_score")
    assert "b is better than a: its cue score is 12.5 points higher." in summary["message"]


def test_of_three_the_lead_is_over_the_runner_up(conclude):
    summary = conclude("run", cue(40), cue(90), cue(80))
    assert "b is the best, ahead of c: its cue score is 10 points higher." in summary["message"]


def test_lag_decides_between_equal_scores(conclude):
    summary = conclude("run", cue(90.5, 80), cue(90, 50))
    assert (summary["best"], summary["decided_by"]) == ("b", "cue_lag_ms")
    assert "30 ms lower" in summary["message"]


def test_a_figure_on_which_the_winner_loses_is_named(conclude):
    summary = conclude("run", cue(90, 80), cue(70, 50))
    assert summary["best"] == "a"
    assert "In favour of b, its lag from game to seat is 30 ms lower." in summary["message"]


def test_gaps_within_noise_are_a_tie(conclude):
    summary = conclude("run", cue(90.9, 50), cue(90, 54), cue(60))
    assert (summary["verdict"], summary["best"]) == ("tie", None)
    assert "a and b do not differ beyond noise" in summary["message"]
    assert "ahead of c" in summary["message"]


@pytest.mark.parametrize(
    ("kind", "failure", "words"),
    [
        ("run", FAILED, "a failed"),
        ("run", FAILED | {"input": {"end_s": 0}}, "a failed"),
        ("size", {"verdict": "too weak"}, "a is too weak"),
        ("size", {"verdict": "wrong way"}, "a moves the wrong way"),
        ("tune", {"verdict": "unconfirmed"}, "a is unconfirmed"),
        ("measure", {"failure": FAILED["failure"]}, "a failed"),
    ],
)
def test_a_failed_result_is_never_best_whatever_it_scores(conclude, kind, failure, words):
    summary = conclude(kind, cue(99) | failure, cue(50))
    assert summary["best"] == "b"
    assert words in summary["message"]


def test_the_others_are_still_ranked_beside_a_failed_run(conclude):
    summary = conclude("run", cue(99) | FAILED, cue(50), cue(60))
    assert summary["best"] == "c"
    assert "Not ranked: a failed." in summary["message"]


def test_a_copy_of_the_firmware_is_listed_among_the_figures(conclude):
    summary = conclude("run", {}, {"board": {"firmware_folder": "my_firmware"}})
    assert summary["figures"]["firmware_folder"]["texts"] == [None, "my_firmware"]


def test_nothing_is_best_if_all_failed(conclude):
    summary = conclude("run", cue(99) | FAILED, cue(50) | FAILED)
    assert (summary["verdict"], summary["best"]) == ("all failed", None)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"kind": "size"}, "different kinds of result"),
        ({"input": {"name": "other.csv"}}, "b played other.csv"),
        ({"input": {"end_s": 60}}, "to 60.0 s"),
        ({"input": {"start_s": 0}}, "from 0.0 to"),
        (FAILED | {"input": {"end_s": 60}}, "to 60.0 s"),
        ({"packets": {"received": 9}}, "b was driven live"),
        ({"reference": {"peak_braking_g": 3}}, "same name but are different laps"),
        ({"cue": {"basis": "command"}}, "b from the setpoints alone"),
        ({"cue": {"score": None, "lag_ms": None}}, "No figure that could rank them"),
    ],
)
def test_unlike_results_are_not_ranked_and_the_reason_is_given(conclude, change, words):
    summary = conclude("run", cue(90), merged(cue(50), change))
    assert (summary["verdict"], summary["best"]) == ("not comparable", None)
    assert words in summary["message"]


def test_summaries_from_release_1_open_and_say_what_they_lack(conclude):
    summary = conclude("run", {}, {})
    assert summary["best"] is None
    assert "cue score" in summary["message"]
    assert "seatloop check run.mcap" in summary["next_step"]


def test_scores_of_rigs_with_different_travel_come_with_a_warning(conclude):
    summary = conclude("size", cue(90, share=0.1), cue(80, share=0.3))
    assert any("relative to that rig's own travel" in text for text in summary["warnings"])


@pytest.mark.parametrize(
    ("a", "b", "best", "words"),
    [
        ({"total_lag_ms": (40, 1)}, {"total_lag_ms": (37, 1)}, "b", "3 ms lower"),
        ({"total_lag_ms": (40, 1)}, {"total_lag_ms": (38, 1)}, None, "beyond noise"),
        ({"top_speed": (300, 5, "lower_bound")}, {"top_speed": (200, 5)}, "a", "at least 100"),
        ({"top_speed": (200, 5, "lower_bound")}, {"top_speed": (300, 5)}, None, "beyond noise"),
        (
            {"total_lag_ms": (None, None, "lost_in_noise"), "bandwidth_hz": (2, 0.1)},
            {"total_lag_ms": (38, 1), "bandwidth_hz": (6, 0.1)},
            "b",
            "4 Hz higher",
        ),
    ],
)
def test_measurements_are_ranked_only_beyond_their_uncertainty(conclude, a, b, best, words):
    summary = conclude("measure", measured(**a), measured(**b))
    assert summary["best"] == best
    assert words in summary["message"]
