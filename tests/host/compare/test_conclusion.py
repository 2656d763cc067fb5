"""Which result `compare` calls the best. Each case edits copies of one real summary."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from seatloop.cli import seatloop as command
from seatloop.compare.results import open_results
from seatloop.report.compare import CompareReport
from support.commands import summary_in

STORED = Path(__file__).parents[2] / "stored"
FAILED = {"verdict": "fail", "failure": {"time_s": 1, "channel": "stop", "message": "It stopped."}}
NEW = {"seat_score": 95, "head_swing_g": {"rms": 0.05, "p99": 0.2}}
MOTOR = {"motor": summary_in(STORED / "version-2" / "size")["profile"]["motor"]}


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


def margins(kind="size", **margins_pct):
    found = [{"name": name.capitalize(), "margin_pct": pct} for name, pct in margins_pct.items()]
    return {"margins": found} if kind == "size" else {"after": {"margins": found}}


def heated(heat_pct):
    """A run on a rig with a motor."""
    needs = [{"rms_current_a": 3, "rms_torque_nm": None, "heat_pct": heat_pct}]
    overheated = merged(FAILED, {"failure": {"channel": "heat"}}) if (heat_pct or 0) > 100 else {}
    return {"profile": MOTOR, "needs": needs, **overheated}


@pytest.fixture(scope="module")
def summaries():
    checked = summary_in(STORED / "version-1")
    measurement = {"kind": "measure", "failure": None, "profile": {}, "warnings": []}
    return {
        "run": checked,
        "measure": measurement | {key: checked[key] for key in ("version", "rig", "board")},
        **{kind: summary_in(STORED / "version-2" / kind) for kind in ("size", "tune")},
    }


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
        lines = result.output.splitlines()
        verdict = next(line for line in lines if line.endswith(f"  {summary['message']}"))
        summary["headline"] = verdict.partition("  ")[0]
        assert summary["headline"].startswith(summary["verdict"].upper())
        assert f"Next: {summary['next_step']}" in result.output
        return summary | {"tone": CompareReport(open_results(folders)).tone}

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


@pytest.mark.parametrize("kind", ["run", "size", "tune"])
@pytest.mark.parametrize("new", [cue(40, **NEW), cue(99, **NEW), cue(40, **NEW) | FAILED])
def test_a_stored_score_is_not_ranked_against_one_at_the_head(conclude, kind, new):
    summary = conclude(kind, cue(90), new)
    assert (summary["verdict"], summary["best"]) == ("not comparable", None)
    assert "An earlier release scored a at the seat" in summary["message"]
    assert "made the earlier result again" in summary["next_step"]


def test_the_seats_score_the_swing_and_the_heat_are_among_the_figures(conclude):
    summary = conclude("run", cue(40, **NEW) | heated(35), cue(60, **NEW) | heated(80))
    texts = {key: figure["texts"] for key, figure in summary["figures"].items()}
    assert (summary["best"], summary["headline"], summary["tone"]) == ("b", "WINNER", "good")
    assert texts["seat_score"] == ["95", "95"]
    assert (texts["head_swing_rms_g"][0], texts["head_swing_p99_g"][0]) == ("0.05 g", "0.2 g")
    assert (texts["heat_pct"], texts["rms_current_a"][0]) == (["35 %", "80 %"], "3 A")


@pytest.mark.parametrize(
    ("kind", "change", "words"),
    [
        ("size", {"payload": {"mass_kg": 70.0}}, "mass_kg is 100.0 for a, and 70.0 for b"),
        ("size", {"payload": {"mass_kg": 170.0}, "verdict": "too weak"}, "in mass"),
        ("size", {"payload": {"center_mm": [50, 0, 350]}}, "in centre of mass"),
        ("size", {"payload": {"inertia_kgm2": [9, 9, 5]}}, "in inertia"),
        ("size", {"payload": {"head_mm": [0, 0, 300]}}, "in head position"),
        ("tune", {"profile": {"payload": {"mass_kg": 70}}}, "is 90.0 for a, and 70.0 for b"),
        ("run", {"profile": {"payload": {"head_mm": [0, 0, 300]}}}, "in head position"),
        ("run", {"profile": {"payload": {"mass_kg": 70}, **MOTOR}}, "in mass"),
    ],
)
def test_different_payloads_are_not_ranked(conclude, kind, change, words):
    summary = conclude(kind, cue(90), cue(90) | change)
    assert (summary["verdict"], summary["best"]) == ("not comparable", None)
    assert words in summary["message"]
    assert "same `[payload]`" in summary["next_step"]


def test_a_mass_that_no_motor_carried_does_not_stop_a_ranking(conclude):
    assert conclude("run", cue(90), cue(50) | {"profile": {"payload": {"mass_kg": 70}}})["best"]


def test_a_default_that_is_written_out_is_the_same_payload(conclude):
    written = {"profile": {"payload": {"center_mm": [0, 0, 350]}}}
    assert conclude("tune", cue(90), cue(50) | written)["best"] == "a"


@pytest.mark.parametrize("kind", ["run", "size", "tune"])
def test_a_difference_in_cueing_is_named_in_the_message(conclude, kind):
    summary = conclude(kind, cue(90), cue(50) | {"profile": {"cueing": {"gain": 0.2}}})
    assert summary["best"] == "a"
    assert "Their cueing differs, in cueing.gain, so that may have decided" in summary["message"]


@pytest.mark.parametrize(
    ("kind", "unjudged", "judged", "headline"),
    [
        ("size", margins(torque=50), {}, "HEAT"),
        ("size", margins(torque=50), {"verdict": "too hot"}, "HEAT"),
        ("size", margins(torque=50) | cue(50), {}, "HEAT"),  # not even a tie
        ("size", margins(), margins(torque=50), "STRENGTH AND HEAT"),
        ("size", margins(), margins(torque=-5) | {"verdict": "too weak"}, "STRENGTH AND HEAT"),
        ("size", {"verdict": "heat not judged", "unjudged": ["heat"]}, {"unjudged": []}, "HEAT"),
        ("tune", margins("tune", torque=50), {"verdict": "over its limits"}, "HEAT"),
        ("run", heated(None), heated(60), "HEAT"),
        ("run", {}, heated(160), "HEAT"),
    ],
)
def test_nothing_wins_because_it_was_not_judged(conclude, kind, unjudged, judged, headline):
    summary = conclude(kind, cue(90) | unjudged, cue(50) | judged)
    assert summary["headline"] == f"NOT COMPARABLE, {headline} NOT JUDGED"
    assert (summary["best"], summary["tone"]) == (None, "warn")
    assert "Heat was not judged for a" in summary["message"]
    assert "run a again" in summary["next_step"]
    assert "rated_current_a" in summary["next_step"]


@pytest.mark.parametrize("winner", [margins(torque=50), {}])
def test_a_win_beside_an_unjudged_candidate_says_so_and_is_not_green(conclude, winner):
    summary = conclude("size", cue(90) | winner, cue(50) | margins(torque=50))
    assert (summary["best"], summary["unjudged"]) == ("a", ["heat"])
    assert (summary["headline"], summary["tone"]) == ("WINNER, HEAT NOT JUDGED", "warn")


@pytest.mark.parametrize(("a_ms", "b_ms"), [(20, 20), (20, 90)])
def test_a_missing_lag_gives_neither_a_tie_nor_a_win(conclude, a_ms, b_ms):
    def motion(lag_ms):
        return {"motion": {"lag_ms": lag_ms}}

    summary = conclude("run", cue(90, None) | motion(a_ms), cue(90, 50) | motion(b_ms))
    assert (summary["verdict"], summary["best"]) == ("not comparable", None)
    assert "lag from game to seat might decide, and is missing for a" in summary["message"]


@pytest.mark.parametrize(
    ("kind", "far", "near", "words"),
    [
        (
            "size",
            margins(torque=-80, heat=5) | {"verdict": "too weak"},
            margins(torque=-4, heat=5) | {"verdict": "too weak"},
            "its smallest margin is -4 %",
        ),
        (
            "tune",
            {"verdict": "over its limits", "after": {"limited_pct": 30}},
            {"verdict": "over its limits", "after": {"limited_pct": 2}},
            "it is at a limit for 2 % of the lap",
        ),
        ("run", heated(300), heated(110), "its heat is 110 %"),
        ("run", FAILED, merged(FAILED, {"failure": {"time_s": 2}}), "it ran until 2.0 s"),
    ],
)
def test_the_failure_that_came_closest_is_named(conclude, kind, far, near, words):
    summary = conclude(kind, cue(99) | far, cue(50) | near)
    assert (summary["verdict"], summary["best"], summary["tone"]) == ("all failed", None, "bad")
    assert f"b came closest: {words}" in summary["message"]
    assert "b's report.html" in summary["next_step"]


def test_of_failures_with_different_payloads_none_is_closest(conclude):
    weak = {"verdict": "too weak"}
    light = weak | margins(torque=-4, heat=5) | {"payload": {"mass_kg": 50.0}}
    summary = conclude("size", weak | margins(torque=-80, heat=5), light)
    assert summary["verdict"] == "all failed"
    assert "came closest" not in summary["message"]
    assert "payloads differ" in summary["message"]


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
