# ruff: noqa: F811 (a test takes the imported fixture by its name)
import json
import math
import re
import shutil
from dataclasses import asdict
from pathlib import Path
from xml.etree import ElementTree

import pytest

from seatloop.judge.firmware.comparison import Failure
from seatloop.report import write_run_report
from support.browser import browser, finger_on, read_report, visit  # noqa: F401
from support.commands import seatloop, summary_in

pytestmark = pytest.mark.slow

MARKUP = "</script><img src=x onerror=alert(1)><b>é`"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    rows = [f"{n / 100},{3 * math.sin(n / 20)},0,9.81" for n in range(150)]
    (folder / "imu.csv").write_text("\n".join(["time_s,ax_mps2,ay_mps2,az_mps2", *rows, ""]))
    for name, arguments in {
        "pass": ["car", "--start", 26, "--end", 29],
        "imu": ["imu.csv"],
        "stewart": ["car:slalom", "--start", 4, "--end", 5, "--rig", "stewart"],
        "stop": ["car:slalom", "--end", 1, "--fault", "emergency-stop@0.5"],
        "jam": ["car:slalom", "--end", 2.5, "--fault", "actuator-jammed@1"],
    }.items():
        process = seatloop("check", *arguments, "--out", name, cwd=folder)
        assert process.returncode == (name in ("stop", "jam")), process.stdout + process.stderr
    return folder


@pytest.fixture
def rewritten(runs, tmp_path):
    """Makes the report of the passing run again, with changes to its summary."""

    def rewrite(**changes):
        summary = summary_in(runs / "pass")
        for key, value in changes.items():
            is_table = isinstance(summary[key], dict) and isinstance(value, dict)
            summary[key] = summary[key] | value if is_table else value
        (tmp_path / "summary.json").write_text(json.dumps(summary))
        write_run_report(tmp_path)
        return tmp_path

    for name in ("trace.csv", "cue.csv"):
        shutil.copy(runs / "pass" / name, tmp_path)
    return rewrite


def test_a_pass_leads_with_its_verdict_and_shows_three_views_of_the_crash(browser, runs):
    report = read_report(browser, runs / "pass")
    assert report.verdict.startswith("Pass")
    assert f"{summary_in(runs / 'pass')['ticks']:,} ticks" in report.verdict
    assert re.findall(r"\d s\t(\w+)\t1\t", report.text) == ["firmware", "reference", "desktop"]
    assert "Virtual board" in report.text
    assert report.charts[:2] == ["Roll, degrees", "Pitch, degrees"]


def test_a_failure_names_its_time_channel_and_both_values(browser, rewritten):
    failure = Failure(27.125, "lat_g", "They differ.", 0.4321, -0.4321, 0.005)
    report = read_report(browser, rewritten(verdict="fail", failure=asdict(failure)))
    assert report.verdict.startswith("Fail")
    assert "27.125 s\tlat_g\t0.4321\t-0.4321\t0.005" in report.text
    assert report.charts[0] == "lat_g around the failure, g"


def test_an_injected_jam_is_named_and_the_chart_that_shows_it_comes_first(browser, runs):
    with visit(browser, (runs / "jam" / "report.html").as_uri()) as seen:
        page = seen.page
        assert "actuator-jammed@1" in page.inner_text(".verdict")
        assert "without --fault" in page.inner_text(".next")
        shown = page.locator(".part[open] figcaption").all_inner_texts()
        assert [caption.split(",")[0] for caption in shown] == ["Roll", "Pitch"]
        assert "actuator-jammed injected" in shown[0]
        assert "backlash" not in page.text_content("main")
    junit = ElementTree.parse(runs / "jam" / "junit.xml")
    assert junit.find(".//property[@name='injected_fault']").get("value") == "actuator-jammed@1"
    assert "actuator-jammed@1" in junit.find(".//failure").get("message")


def test_the_rigs_lag_has_one_value_and_its_two_errors_have_two_names(browser, rewritten):
    parts = {"game": 10, "link": 1, "cueing": 17.4, "limiter": 0, "actuator": 39.1}
    motion = {"verdict": "follows", "lag_ms": 37.2}
    folder = rewritten(motion=motion, cue={"lag_ms": 67.4, "lag_parts_ms": parts})
    report = read_report(browser, folder)
    times_ms = dict(re.findall(r"^(\w+)\t(-?\d+) ms\t", report.text, re.M))
    assert "37 ms late" in report.verdict and times_ms["Actuator"] == "37"
    assert sum(map(int, times_ms.values())) == 67
    sentences = re.findall(r"[^\n]*(?:RMS gap|degrees RMS)", report.text)
    assert [re.search("lag (taken out|left in)", each)[1] for each in sentences] == [
        "taken out",
        "left in",
    ]


def test_no_line_crosses_unscored_time(browser, rewritten, tmp_path):
    header, row = (tmp_path / "cue.csv").read_text().splitlines()[:2]
    times_s = [26 + step / 25 for step in range(75) if not 25 < step < 50]
    rows = [f"{time_s:.3f},{row.partition(',')[2]}" for time_s in times_s]
    (tmp_path / "cue.csv").write_text("\n".join([header, *rows, ""]))
    with visit(browser, (rewritten() / "report.html").as_uri()) as seen:
        seen.page.get_by_text("The seat against the car").click()
        figure = seen.page.locator("figure", has_text="Surge: forward force as felt, m/s²")
        figure.scroll_into_view_if_needed()
        figure.locator(".js-line").first.wait_for(state="attached")
        assert figure.locator(".js-line").count() == 4  # the car's and the rig's, each in two
        assert "not scored" in figure.inner_text()


def test_a_finger_zooms_with_buttons_and_scrolls_across_a_chart(browser, runs):
    span = "document.querySelector('.chart').layout.xaxis.range.reduce((a, b) => b - a)"
    with visit(browser, (runs / "pass" / "report.html").as_uri(), width=360, touch=True) as seen:
        page = seen.page
        assert "Drag" not in page.inner_text("#chart-help")
        page.get_by_label("Zoom in").first.tap()
        page.wait_for_function(f"() => {span} < 2.5")
        page.get_by_label("Show all").first.tap()
        page.wait_for_function(f"() => {span} > 3")
        with finger_on(page.locator(".chart").first) as slide:
            top = page.evaluate("scrollY")
            slide(0, 90)
        page.wait_for_function(f"() => scrollY < {top}")
        assert not seen.errors


def test_a_motors_name_and_needs_are_shown_and_no_setting_has_a_long_tail(rewritten):
    need = {"rms_current_a": 2.1234, "rms_torque_nm": 4.1, "heat_pct": None}
    motor = {"name": "Valeo 404", "no_load_rpm": 389.99999999999994}
    page = (rewritten(needs=[need], profile={"motor": motor}) / "report.html").read_text("utf-8")
    assert "The motor is: Valeo 404." in page and "2.12<" in page
    assert "390.0<" in page and "389.9999" not in page


def test_eight_actuators_each_have_a_chart_and_a_colour_and_extras_a_name(rewritten, tmp_path):
    header, *rows = (tmp_path / "trace.csv").read_text().splitlines()
    header += "".join(f",actuator_{n},ref_actuator_{n}" for n in range(3, 9))
    lines = [header, *(row + ",0.1" * 12 for row in rows), ""]
    (tmp_path / "trace.csv").write_text("\n".join(lines))
    extras = {"left_belt": {"travel": 9}, "right_belt": None, "surge_slide": {"travel": 9}}
    page = (rewritten(profile={"extras": extras}) / "report.html").read_text("utf-8")
    titles = re.findall(r"<b>Actuator (.*), % of travel", page)
    assert titles == [*"123456", "7 (left belt)", "8 (surge slide)"]
    assert len(set(re.findall(r'var\(--(\w+)\)"></i>\d<', page))) == 8


def test_a_stop_is_given_with_its_reason_and_remedy(runs):
    (stop,) = summary_in(runs / "stop")["stops"]
    row = rf">emergency-stop</td><td>\s*{re.escape(stop['message'])}"
    assert re.search(row, (runs / "stop" / "report.html").read_text("utf-8"))


def test_an_imu_run_says_why_the_rig_was_not_measured(browser, runs):
    report = read_report(browser, runs / "imu")
    assert "because the IMU was the input" in report.text
    assert "measured by the IMU" not in report.text


def test_a_stewart_run_fits_a_phone_in_the_dark(browser, runs):
    report = read_report(browser, runs / "stewart", width=360, dark=True)
    assert sum(title.startswith("Actuator") for title in report.charts) == 6


@pytest.mark.long
def test_zooming_one_chart_zooms_the_others_until_a_double_click(browser, runs):
    span = "document.querySelector('.chart').layout.xaxis.range.reduce((a, b) => b - a)"
    with visit(browser, (runs / "pass" / "report.html").as_uri(), height=1500) as seen:
        page = seen.page
        page.locator(".chart").nth(1).scroll_into_view_if_needed()
        box = page.locator(".chart .nsewdrag").nth(1).bounding_box()
        middle = box["y"] + box["height"] / 2
        page.mouse.move(box["x"] + 100, middle)
        page.mouse.down()
        page.mouse.move(box["x"] + 300, middle, steps=3)
        page.mouse.up()
        page.wait_for_function(f"() => {span} < 1")
        # A double-click is two clicks close in time, which a busy machine can't promise.
        page.evaluate("document.querySelectorAll('.chart')[1].emit('plotly_doubleclick')")
        page.wait_for_function(f"() => {span} > 3")
        assert not seen.errors


def test_names_and_text_from_files_stay_text(browser, rewritten, tmp_path):
    (tmp_path / "trace.csv").write_text("time_s,state\n")
    folder = rewritten(input={"name": MARKUP}, rig=MARKUP, warnings=[MARKUP + "\udcff"])
    assert read_report(browser, folder).text.count(MARKUP) == 4


def test_an_empty_trace_still_gets_a_verdict(browser, rewritten, tmp_path):
    trace = tmp_path / "trace.csv"
    trace.write_text(trace.read_text().partition("\n")[0] + "\n")
    (tmp_path / "cue.csv").unlink()
    failure = Failure(0, "ticks", "No tick was compared.")
    report = read_report(browser, rewritten(verdict="fail", failure=asdict(failure), ticks=0))
    assert "No tick was compared." in report.verdict
    assert not report.charts


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"motion": {"message": "Unmeasured, for no IMU answered."}}, "for no IMU answered"),
        ({"unchecked_s": 12.34}, "12.34 s"),
        ({"board": {"kind": "emulated"}}, "nothing about real silicon"),
        ({"board": {"kind": "physical"}}, "Longest tick"),
        ({"counters": {"bad_frames": 4321}}, "4,321"),
        ({"borderline_ticks": 1, "borderline": [{"time_s": 27, "decision": "jolted"}]}, "jolted"),
    ],
)
def test_the_page_says_what_the_summary_holds(runs, rewritten, changes, words):
    assert words not in (runs / "pass" / "report.html").read_text("utf-8")
    assert words in (rewritten(**changes) / "report.html").read_text("utf-8")


def test_the_manual_names_every_key_and_column(runs):
    def keys(value):
        if isinstance(value, list):
            return {key for part in value for key in keys(part)}
        return {*value, *keys(list(value.values()))} if isinstance(value, dict) else set()

    names = keys([summary_in(runs / name) | {"profile": None} for name in ("pass", "stop")])
    header = (runs / "pass" / "trace.csv").read_text().partition("\n")[0]
    names |= set(re.sub(r"_\d", "_N", header).split(","))
    manual = (Path(__file__).parents[3] / "docs" / "results.md").read_text("utf-8")
    assert {name for name in names if f"`{name}`" not in manual} == set()
