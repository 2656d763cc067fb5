# ruff: noqa: F811 (a test takes the imported fixture by its name)
"""Every kind of report in a browser: its first screen, three widths, two themes, the keyboard."""

import functools
import json
import re
import shutil

import pytest

from seatloop.report import write_run_report
from support.browser import browser, least_contrast, visit  # noqa: F401
from support.commands import seatloop, summary_in
from support.mutants import firmware_with

pytestmark = pytest.mark.slow

LAP = ("car:slalom", "--start", 4, "--end", 6.5)
TOO_HARD = ("--rig", "seat-mover-wiper", "--set", "cueing.gain=3", "--set", "payload.mass_kg=160")
SCREENS = {360: 740, 768: 1024, 1440: 800}
# Words of each page's answer, and of its next step.
FIRST_SCREENS = {
    "pass": ("agrees with the reference", "seatloop flash"),
    "fail": ("--firmware was in use", "without --firmware"),
    "drive": ("Cue\nscores", "seatloop tune"),
    "size": ("Too weak", "stronger actuator"),
    "compare": ("pass is the only usable result", "Keep the settings of pass"),
    "measure": ("the bandwidth is", "seatloop size --actuator"),
    "tune": ("score", "profile"),
    "selftest": ("were not tested", "seatloop flash"),
}
KINDS = [
    pytest.param(kind, marks=[pytest.mark.long] if kind in ("measure", "tune", "selftest") else [])
    for kind in FIRST_SCREENS
]
STOPS = "a, summary, .chart, .scrolls"
UNIT = re.compile(r", (m/s²|deg|mm|g\b|%|N\b|dB|of 100|from -1)|^States|^The firmware's G")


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
        "tune": ("tune", "car", "--end", 12, "--actuator", "example-wiper", *TOO_HARD),
        "selftest": ("selftest", "--port", "sim://"),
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


@pytest.mark.parametrize("kind", KINDS)
def test_the_answer_and_next_step_fit_the_first_screen_in_both_themes(browser, made, kind):
    (folder, printed), (answer, step) = made(kind), FIRST_SCREENS[kind]
    assert step in printed.replace("`", "").partition("Next: ")[2]
    with open_report(browser, folder, 360) as seen:
        page, papers = seen.page, set()
        assert answer in page.inner_text(".verdict")
        assert step in page.inner_text(".next")
        page.evaluate("document.querySelectorAll('details').forEach((part) => part.open = true)")
        page.evaluate("dispatchEvent(new Event('beforeprint'))")  # draws every chart
        for theme in ("light", "dark"):
            page.emulate_media(color_scheme=theme)
            papers.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
            assert least_contrast(page) >= 4.5
        assert len(papers) == 2
        for width, height in SCREENS.items():  # ever wider, so no chart has to shrink first
            page.set_viewport_size({"width": width, "height": height})
            assert is_on_first_screen(page.locator(".next"))
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        titles = page.locator("figure:has(.chart) figcaption b").all_inner_texts()
        assert [title for title in titles if not UNIT.search(title)] == []
        assert not re.search(r"\d\.\d{11}|\de-1\d", page.inner_text("main"))
        assert not seen.errors
    for path in folder.glob("*.toml"):
        assert not re.search(r"\d\.\d{11}|\de-1\d", path.read_text())


@pytest.mark.long
def test_a_tuning_shows_what_it_mended_and_draws_before_beside_after(browser, made):
    folder, printed = made("tune")
    summary = summary_in(folder)
    worst = min(summary["before"]["margins"], key=lambda margin: margin["margin_pct"])
    was = f"{worst['margin_pct']:+.0f} %"
    assert f"had a margin of {was} in {worst['name'].lower()}" in printed
    with open_report(browser, folder, 1440) as seen:
        page = seen.page
        tile = page.locator(".tiles .good", has_text=f"from {was}")
        assert is_on_first_screen(tile)
        assert "example wiper motor" in page.inner_text(".kind")
        changed = page.locator(".part", has_text="What changed").inner_text()
        assert "cueing." not in changed and changed.count("\t") <= 14
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        chart = page.get_by_label("Surge: forward force as felt")
        assert chart.evaluate("(at) => at.layout.xaxis.range") == pytest.approx([8, 12], abs=0.2)
        assert chart.evaluate("(at) => at.data.map((line) => line.name)")[1:3] == [
            "before",
            "after",
        ]


@pytest.mark.parametrize("kind", KINDS)
def test_tab_reaches_every_link_table_and_chart_with_a_visible_focus(browser, made, kind):
    focus = """(stops) => {
        const part = document.activeElement;
        const { outlineStyle, outlineWidth } = getComputedStyle(part);
        const index = [...document.querySelectorAll(stops)].indexOf(part);
        return [index, outlineStyle, parseFloat(outlineWidth) >= 2];
    }"""
    with open_report(browser, made(kind)[0], 360) as seen:
        seen.page.evaluate("document.querySelectorAll('details').forEach((at) => at.open = true)")
        for index in range(seen.page.locator(STOPS).count()):
            seen.page.keyboard.press("Tab")
            assert seen.page.evaluate(focus, STOPS) == [index, "solid", True]
        assert not seen.errors


def test_keys_open_a_folded_table_and_scroll_a_wide_one(browser, made):
    with open_report(browser, made("fail")[0], 360) as seen:
        page = seen.page
        page.locator("summary", has_text="What ran where").press("Enter")
        page.get_by_text("Every setting").press("Enter")
        page.keyboard.press("Tab")
        assert page.locator(":focus").get_attribute("aria-label") == "Table: Every setting"
        page.get_by_label("Table: Fail").press("ArrowRight")
        page.wait_for_function("() => document.activeElement.scrollLeft > 0")


@pytest.mark.parametrize(
    "title", ["Lateral G, g (right is positive)", "lat_g around the failure, g"]
)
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
