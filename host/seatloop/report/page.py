"""The page that every report is built on. All text is escaped, so none becomes markup."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any, Literal

import jinja2

from seatloop.report.charts import Chart
from seatloop.system.disk import write_file

Tone = Literal["good", "bad", "warn", "plain"]


@dataclass(frozen=True)
class Tile:
    """A headline figure."""

    label: str
    value: str
    note: str = ""
    tone: Tone = "plain"


@dataclass(frozen=True)
class Finding:
    """One of the verdicts that make up a page's own."""

    subject: str
    words: str
    tone: Tone


@dataclass(frozen=True)
class Marked:
    """A table's cell, in colour."""

    text: str
    tone: Tone


Cell = str | Marked


@dataclass
class Section:
    """A part of a page. Each method appends a block to it."""

    heading: str
    is_folded: bool = False
    blocks: list[tuple[str, Any]] = field(default_factory=list)

    def text(self, text: str) -> None:
        """A paragraph. What stands between backticks is shown as code."""
        self.blocks.append(("text", text))

    def note(self, text: str, tone: Tone = "warn") -> None:
        self.blocks.append(("note", (text, tone)))

    def tiles(self, *tiles: Tile) -> None:
        self.blocks.append(("tiles", tiles))

    def table(
        self, header: Sequence[str], rows: Iterable[Sequence[Cell]], *, folded: str = ""
    ) -> None:
        """With `folded`, the table starts collapsed under that label."""
        self.blocks.append(("table", (header, list(rows), folded)))

    def drawing(self, views: Mapping[str, Sequence[object]]) -> None:
        """Each view's title and strokes, as `report.drawing` makes them."""
        self.blocks.append(("drawing", views))

    def charts(self, *charts: Chart) -> None:
        """One card, with the charts one above another."""
        self.blocks.append(("charts", charts))


class Page:
    def __init__(self, kind: str, subject: str, verdict: str, sentence: str, tone: Tone) -> None:
        """Such as "Check", "lap.csv", "Pass", "Every tick agrees." and "good"."""
        self.kind, self.subject = kind, subject
        self.verdict, self.sentence, self.tone = verdict, sentence, tone
        self.findings: Sequence[Finding] = ()
        self.next_step = ""
        self.warnings: Sequence[str] = ()
        self.top = Section("")
        """Comes after the verdict, the next step and the warnings, and is never folded."""
        self.sections: list[Section] = []

    def section(self, heading: str, introduction: str = "", *, folded: bool = False) -> Section:
        section = Section(heading, folded)
        if introduction:
            section.text(introduction)
        self.sections.append(section)
        return section

    def lead_with(self, *headings: str) -> None:
        """Puts these sections first, as the evidence for the verdict, and folds the rest."""
        order = {heading: place for place, heading in enumerate(headings)}
        self.sections.sort(key=lambda section: order.get(section.heading, len(headings)))
        for section in self.sections:
            section.is_folded = section.heading not in order

    def write(self, path: Path) -> None:
        blocks = [block for section in (self.top, *self.sections) for block in section.blocks]
        has_charts = any(kind == "charts" for kind, _ in blocks)
        html = _template().render(page=self, plotly=_plotly_script() if has_charts else "")
        # A file's name can hold bytes that no encoding has.
        write_file(path, html.encode("utf-8", errors="replace"))


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("seatloop.report", "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("page.html")


def _plotly_script() -> str:
    return (resources.files("plotly") / "package_data" / "plotly.min.js").read_text("utf-8")
