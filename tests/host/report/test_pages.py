# ruff: noqa: F811 (a test takes the imported fixture by its name)
"""Every kind of report in a browser: its first screen, three widths, two themes, the keyboard."""

import functools
import json
import shutil

import pytest

from seatloop.report import write_run_report
from support.browser import browser, visit  # noqa: F401
from support.commands import seatloop, summary_in
from support.mutants import firmware_with

pytestmark = pytest.mark.slow

LAP = ("car:slalom", "--start", 4, "--end", 6.5)
SCREENS = {360: 740, 768: 1024, 1440: 800}
# Words of each page's answer, and of its next step.
FIRST_SCREENS = {
    "pass": ("agrees with the reference", "seatloop flash"),
    "fail": ("--firmware was in use", "without --firmware"),
    "drive": ("Pass\nThe cue", "seatloop tune"),
    "size": ("Too weak", "stronger actuator"),
    "compare": ("pass is the only usable result", "Keep the settings of pass"),
    "measure": ("the bandwidth is", "seatloop size --actuator"),
    "tune": ("score", "profile"),
}
KINDS = [
    pytest.param(kind, marks=[pytest.mark.long] if kind in ("measure", "tune") else [])
    for kind in FIRST_SCREENS
]
STOPS = "a, summary, .chart, .scrolls:not(details:not([open]) *)"


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Gives the folder of a kind of result, and what its command printed. Each is made once."""
    root = tmp_path_factory.mktemp("pages")
    sign = ("-(state[Slot.LEFT_Q19] >> 3)", "state[Slot.LEFT_Q19] >> 3")
    firmware = firmware_with(root, "stages/estimator.py", *sign)
    commands = {
        "pass": ("check", *LAP),
        "fail": ("check", *LAP, "--firmware", firmware),
        "drive": ("drive", "--from", "car:slalom", "--seconds", 7, "--set", "board.rate_hz=250"),
        "size": ("size", *LAP, "--mass", 100, "--torque", 2),
        "measure": ("measure",),
        "tune": ("tune", "car", "--end", 12),
    }

    @functools.cache
    def make(kind):
        command = commands.get(kind) or ("compare", make("pass")[0], make("fail")[0])
        result = seatloop(*command, "--out", root / kind)
        assert result.returncode == (kind == "fail"), result.stdout + result.stderr
        return root / kind, result.stdout

    return make


def open_report(browser, folder, width, **options):
    url = (folder / "report.html").as_uri()
    return visit(browser, url, width=width, height=SCREENS[width], **options)


def is_on_first_screen(locator):
    return locator.evaluate("(part) => part.getBoundingClientRect().bottom <= innerHeight")


@pytest.mark.parametrize(
    "width", [360, *(pytest.param(width, marks=pytest.mark.long) for width in (768, 1440))]
)
@pytest.mark.parametrize("kind", KINDS)
def test_the_answer_and_next_step_fit_the_first_screen_in_both_themes(browser, made, kind, width):
    (folder, printed), (answer, step) = made(kind), FIRST_SCREENS[kind]
    assert step in printed.replace("`", "").partition("Next: ")[2]
    with open_report(browser, folder, width) as seen:
        page, papers = seen.page, set()
        assert answer in page.inner_text(".verdict")
        assert step in page.inner_text(".next")
        assert is_on_first_screen(page.locator(".next"))
        page.evaluate("document.querySelectorAll('details').forEach((part) => part.open = true)")
        page.evaluate("dispatchEvent(new Event('beforeprint'))")  # draws every chart
        for theme in ("light", "dark"):
            page.emulate_media(color_scheme=theme)
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
            papers.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert len(papers) == 2
        assert not seen.errors


@pytest.mark.parametrize("kind", KINDS)
def test_tab_reaches_every_link_table_and_chart_with_a_visible_focus(browser, made, kind):
    focus = """(stops) => {
        const part = document.activeElement;
        const { outlineStyle, outlineWidth } = getComputedStyle(part);
        const index = [...document.querySelectorAll(stops)].indexOf(part);
        return [index, outlineStyle, parseFloat(outlineWidth) >= 2];
    }"""
    with open_report(browser, made(kind)[0], 360) as seen:
        for index in range(seen.page.locator(STOPS).count()):
            seen.page.keyboard.press("Tab")
            assert seen.page.evaluate(focus, STOPS) == [index, "solid", True]
        assert not seen.errors


def test_keys_open_a_folded_table_and_scroll_a_wide_one(browser, made):
    with open_report(browser, made("fail")[0], 360) as seen:
        page = seen.page
        page.get_by_text("Every setting").press("Enter")
        page.keyboard.press("Tab")
        assert page.locator(":focus").get_attribute("aria-label") == "Table: Every setting"
        page.get_by_label("Table: Fail").press("ArrowRight")
        page.wait_for_function("() => document.activeElement.scrollLeft > 0")


@pytest.mark.parametrize("title", ["Lateral G (right is positive)", "lat_g around the failure"])
def test_keys_zoom_pan_and_reset_a_chart(browser, made, title):
    with open_report(browser, made("fail")[0], 1440) as seen:
        seen.page.evaluate("dispatchEvent(new Event('beforeprint'))")
        chart = seen.page.get_by_label(title, exact=True)

        def range_after(key):
            chart.press(key)
            seen.page.evaluate("() => new Promise((done) => setTimeout(done))")
            return chart.evaluate("(chart) => chart.layout.xaxis.range")

        start, end = range_after("Shift")
        quarter = (end - start) / 4
        assert range_after("+") == pytest.approx([start + quarter, end - quarter])
        assert range_after("ArrowRight")[0] == pytest.approx(start + 1.5 * quarter)
        assert range_after("0") == pytest.approx([start, end])
        assert not seen.errors


@pytest.mark.parametrize("width", SCREENS)
def test_a_warning_comes_before_a_failures_chart_on_the_first_screen(
    browser, made, tmp_path, width
):
    folder = shutil.copytree(made("fail")[0], tmp_path / "fail")
    summary = summary_in(folder) | {"warnings": ["The peaks cover only the last race."]}
    summary["board"]["firmware_folder"] = "seatloop_fw"  # a temporary path can be of any length
    (folder / "summary.json").write_text(json.dumps(summary))
    write_run_report(folder)
    with open_report(browser, folder, width) as seen:
        assert is_on_first_screen(seen.page.get_by_text("only the last race"))
        assert is_on_first_screen(seen.page.get_by_role("link", name="1 warning"))
