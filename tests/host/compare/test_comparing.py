# ruff: noqa: F811 (a test takes the imported fixture by its name)
import json
import re
import shutil
from importlib.resources import files

import pytest
from click.testing import CliRunner

from seatloop.cli import seatloop as command
from support.browser import browser, read_report  # noqa: F401
from support.commands import seatloop, summary_in

LAP = ["car:slalom", "--start", 4, "--end", 6.5]


def run(*arguments):
    return CliRunner().invoke(command, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("results")
    for name, lag_s in (("quick", 0.01), ("slow", 0.3)):
        changes = ["--set", f"plant.lag_s={lag_s}"]
        assert seatloop("check", *LAP, *changes, "--out", folder / name).returncode == 0
        assert run("size", *LAP, *changes, "--out", folder / f"size-{name}").exit_code == 0
    return folder


def compare(out, *folders):
    result = run("compare", *folders, "--out", out)
    assert result.exit_code == 0, result.output
    return summary_in(out)


@pytest.mark.slow
def test_two_runs_show_the_slower_actuator_further_from_its_command(browser, made, tmp_path):
    summary = compare(tmp_path, made / "quick", made / "slow")
    assert summary["settings"] == {"plant.lag_s": ["0.01", "0.3"]}
    quick, slow = summary["figures"]["roll_miss_deg"]["values"]
    assert slow > 2 * quick
    report = read_report(browser, tmp_path, width=360)
    assert summary["best"] == "quick"
    assert "quick is better than slow: its cue score is" in report.verdict
    assert "plant.lag_s\t0.01\t0.3" in report.text
    assert "Measured roll, degrees" in report.charts


@pytest.mark.slow
def test_two_candidates_have_the_same_needs_and_another_feel(made, tmp_path):
    figures = compare(tmp_path, made / "size-quick", made / "size-slow" / "report.html")["figures"]
    assert len(set(figures["peak_load"]["values"])) == 1
    quick, slow = figures["force_error_pct"]["values"]
    assert slow > quick
    quick, slow = figures["cue_score"]["values"]
    assert slow < quick
    assert f"Cue score: {quick:.3g} for size-quick" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.slow
def test_a_prediction_stands_beside_a_run_with_gaps_where_they_differ_in_kind(made, tmp_path):
    summary = compare(tmp_path, made / "quick", made / "size-quick")
    assert summary["settings"] == {}
    assert summary["figures"]["crashes"]["values"] == [0, None]
    assert summary["figures"]["speed_limited_pct"]["values"] == [0, 0]
    assert not any("inputs differ" in warning for warning in summary["warnings"])


@pytest.mark.slow
def test_another_lap_and_rig_are_pointed_out(made, tmp_path):
    other = tmp_path / "size-quick"
    run("size", "car:nitro", "--end", 1, "--rig", "four-post", "--mass", 70, "--out", other)
    summary = compare(tmp_path / "out", made / "size-quick", other)
    assert "inputs differ" in summary["warnings"][0]
    assert summary["settings"]["payload.mass_kg"] == ["1.0", "70.0"]
    assert summary["settings"]["rig.stroke_mm"] == [None, "100.0"]
    assert len({result["name"] for result in summary["results"]}) == 2


@pytest.mark.slow
def test_a_motor_gains_nothing_by_barely_moving_or_by_having_no_rating(tmp_path):
    lap = ["car:slalom", "--start", 4, "--end", 10, "--rig", "seat-mover-wiper"]
    sheet = (files("seatloop_boards") / "actuators" / "example-wiper.toml").read_text("utf-8")
    (tmp_path / "unrated.toml").write_text(re.sub(r"(?m)^rated_current_a.*", "", sheet), "utf-8")
    for name, *options in (
        ("full", "example-wiper"),
        ("still", "example-wiper", "--set", "rig.travel_deg=10", "--set", "cueing.gain=0.2"),
        ("unrated", tmp_path / "unrated.toml"),
    ):
        assert run("size", *lap, "--actuator", *options, "--out", tmp_path / name).exit_code == 0
    assert compare(tmp_path / "one", tmp_path / "still", tmp_path / "full")["best"] == "full"
    summary = compare(tmp_path / "two", tmp_path / "unrated", tmp_path / "still")
    assert (summary["verdict"], summary["unjudged"]) == ("not comparable", ["heat"])


@pytest.mark.slow
def test_an_actuator_that_cannot_keep_up_does_not_win_by_smoothing_the_cue(tmp_path):
    for name, top_speed in (("slow", 30), ("quick", 250)):
        options = ("--end", 15, "--mass", 100, "--top-speed", top_speed, "--torque", 200)
        run("size", "car", *options, "--out", tmp_path / name)
    run("compare", tmp_path / "slow", tmp_path / "quick", "--out", tmp_path / "out")
    summary = summary_in(tmp_path / "out")
    assert (summary["best"], summary["decided_by"]) == ("quick", "speed_limited_pct")


def test_a_folders_name_stays_text_in_the_charts(made, tmp_path):
    named = shutil.copytree(made / "slow", tmp_path / "a&amp;b")
    compare(tmp_path / "out", made / "quick", named)
    # Escaped once for plotly, which reads tags and entities, and again as JSON in a script.
    assert "a\\u0026amp;amp;b" in (tmp_path / "out" / "report.html").read_text("utf-8")


def test_a_result_is_never_replaced_by_its_own_comparison(made):
    result = run("compare", made / "quick", made / "slow", "--out", made / "slow", "--overwrite")
    assert result.exit_code == 2
    assert summary_in(made / "slow")["kind"] == "run"


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "no summary.json"),
        ("", "can't be read as JSON"),
        ([], "not as seatloop wrote"),
        ({"version": 2}, "version 2"),
        ({"version": 1, "kind": "compare"}, "results of `compare`"),
        ({"version": 1, "kind": "size"}, "not as seatloop wrote"),
    ],
)
def test_a_folder_that_cannot_be_compared_is_explained(made, tmp_path, content, words):
    if content is not None:
        (tmp_path / "summary.json").write_text(content if content == "" else json.dumps(content))
    result = run("compare", made / "quick", tmp_path, "--out", tmp_path / "out")
    assert result.exit_code == 2
    assert words in result.output
    assert not (tmp_path / "out").exists()


def test_one_folder_is_not_a_comparison(made):
    result = run("compare", made / "quick")
    assert result.exit_code == 2
    assert "2 to 12" in result.output


@pytest.mark.long
def test_two_measurements_are_overlaid(browser, tmp_path):
    for name, lag_s in (("quick", 0.02), ("slow", 0.06)):
        measured = seatloop("measure", "--set", f"plant.lag_s={lag_s}", "--out", tmp_path / name)
        assert measured.returncode == 0, measured.stderr
    summary = compare(tmp_path / "out", tmp_path / "quick", tmp_path / "slow")
    quick, slow = summary["figures"]["bandwidth_hz"]["values"]
    assert quick > 2 * slow
    assert (summary["best"], summary["decided_by"]) == ("quick", "total_lag_ms")
    assert summary["settings"]["plant.lag_s"] == ["0.02", "0.06"]
    assert read_report(browser, tmp_path / "out").charts == ["Gain, dB", "Phase, degrees"]
