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
def visit(browser, url, *, width=1200, height=900, dark=False):
    context = browser.new_context(
        viewport={"width": width, "height": height}, color_scheme="dark" if dark else "light"
    )
    with context:
        seen = Visit(context.new_page())
        seen.page.on("pageerror", lambda error: seen.errors.append(str(error)))
        seen.page.on("console", lambda line: line.type == "error" and seen.errors.append(line.text))
        seen.page.on("request", lambda request: seen.requests.append(request.url))
        seen.page.goto(url)
        yield seen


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
        page.evaluate("dispatchEvent(new Event('beforeprint'))")  # draws what is off the screen
        titles = page.locator("figure:has(.chart) figcaption b").all_inner_texts()
        assert page.locator(".chart .cartesianlayer").count() == len(titles)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert (seen.errors, seen.requests) == ([], [url])
        return Report(page.inner_text(".verdict"), page.inner_text("main"), titles)
