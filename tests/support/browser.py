"""Headless Chromium, for tests of pages.

A test module imports the `browser` fixture, and opens pages with `visit` or `read_report`.
"""

import contextlib
import shutil
from dataclasses import dataclass, field
from typing import Any

import pytest

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "chrome")


@pytest.fixture(scope="module")
def browser():
    """Playwright's `Browser`. It lasts one module, as only one can be open in a process."""
    api = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    program = next(filter(None, map(shutil.which, _PROGRAMS)), None)
    if not program:
        pytest.skip("there is no Chromium on the PATH")
    with api.sync_playwright() as playwright:
        # Without a graphics card, WebGL needs the software renderer.
        chromium = playwright.chromium.launch(
            executable_path=program, args=["--enable-unsafe-swiftshader"]
        )
        yield chromium
        chromium.close()


@dataclass
class Visit:
    page: Any
    errors: list[str] = field(default_factory=list)
    """Uncaught exceptions, and errors on the console."""
    requests: list[str] = field(default_factory=list)
    """Every address that was asked for, the page's own included."""


@contextlib.contextmanager
def visit(browser, url, *, width=1200, height=900, dark=False, touch=False):
    context = browser.new_context(
        viewport={"width": width, "height": height},
        color_scheme="dark" if dark else "light",
        has_touch=touch,
    )
    with context:
        seen = Visit(context.new_page())
        seen.page.on("pageerror", lambda error: seen.errors.append(str(error)))
        seen.page.on("console", lambda line: line.type == "error" and seen.errors.append(line.text))
        seen.page.on("request", lambda request: seen.requests.append(request.url))
        seen.page.goto(url)
        yield seen


@contextlib.contextmanager
def finger_on(locator, share=0.5):
    """Touches it, this share of the way across. Yields a function that slides the finger."""
    locator.evaluate("(part) => part.scrollIntoView({block: 'center'})")
    box, session = locator.bounding_box(), locator.page.context.new_cdp_session(locator.page)
    x, y = box["x"] + share * box["width"], box["y"] + box["height"] / 2

    def send(kind, *points):
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    def slide(across, down):
        for step in range(1, 7):
            send("touchMove", {"x": x + across * step / 6, "y": y + down * step / 6})

    send("touchStart", {"x": x, "y": y})
    yield slide
    send("touchEnd")


def least_contrast(page):
    """Of any text in `main` against what is behind it, by WCAG's ratio."""
    return page.evaluate(r"""() => {
        const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
        const paint = (colour, alpha) => {
            Object.assign(pen, { fillStyle: colour, globalAlpha: alpha }).fillRect(0, 0, 1, 1);
            const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((c) => (c / 255) ** 2.2);
            return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
        };
        const hasText = (part) => [...part.childNodes].some((node) => node.nodeValue?.trim());
        const parts = [...document.querySelectorAll("main :not(:disabled, script, svg *)")];
        return Math.min(...parts.filter((at) => hasText(at) && at.checkVisibility()).map((part) => {
            const styles = [];
            for (let at = part; at; at = at.parentElement) styles.unshift(getComputedStyle(at));
            let [alpha, behind] = [1, 0];
            for (const at of styles) behind = paint(at.backgroundColor, (alpha *= at.opacity));
            const ink = paint(styles.at(-1).color, alpha);
            return Math.max(ink / behind, behind / ink);
        }));
    }""")


@dataclass
class Report:
    verdict: str
    text: str
    charts: list[str]
    """Their titles."""


def read_report(browser, folder, **options):
    """A folder's report.html, which must draw in full, fit its window and fetch nothing."""
    url = (folder / "report.html").as_uri()
    with visit(browser, url, **options) as seen:
        page = seen.page
        page.evaluate("dispatchEvent(new Event('beforeprint'))")  # unfolds and draws everything
        titles = page.locator("figure:has(.chart) figcaption b").all_inner_texts()
        assert page.locator(".chart .cartesianlayer").count() == len(titles)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert (seen.errors, seen.requests) == ([], [url])
        return Report(page.inner_text(".verdict"), page.inner_text("main"), titles)
