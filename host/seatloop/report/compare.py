"""The report of `seatloop compare`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from itertools import product
from pathlib import Path
from typing import Any, cast

import numpy as np
from pydantic import TypeAdapter

from seatloop.compare.fairness import differing_settings, warnings_of
from seatloop.compare.figures import Figure
from seatloop.compare.ranking import conclude
from seatloop.compare.results import Result, reading
from seatloop.measure import figures as measured
from seatloop.report.charts import SERIES, Chart, Line, Style
from seatloop.report.measure_figures import figure_text
from seatloop.report.page import Cell, Marked, Page, Tone
from seatloop.report.run import why_not_measured
from seatloop.report.size import headline
from seatloop.report.trace import Trace
from seatloop.run.summary import SUMMARY_VERSION, RunSummary
from seatloop.system.words import listed, rounded

_TONES: dict[str, Tone] = {
    "winner": "good",
    "tie": "plain",
    "side by side": "plain",
    "not comparable": "warn",
    "all failed": "bad",
}
_ABSENT = "-"
_MOST_UNFOLDED = 12
_STYLES: tuple[Style, Style] = ("line", "dashed")
_LOOKS = [(colour, style) for style, colour in product(_STYLES, SERIES)]
_RESPONSE = ("frequency_hz", "gain_db", "gain_uncertainty_db", "phase_deg", "phase_uncertainty_deg")


class _Column:
    """A result, with what is drawn of it."""

    def __init__(self, result: Result, look: tuple[str, Style]) -> None:
        self.name, self.figures, self.look = result.name, dict(result.figures), look
        words = self.figures["verdict"].words if "verdict" in self.figures else ""
        tone: Tone = "bad" if result.failure else "warn" if words == "limited" else "good"
        self.verdict: Cell = Marked(*headline(words, result.unjudged, tone)) if words else _ABSENT
        self.trace: Trace | None = None
        self.is_measured = False
        """The trace holds the rig's roll and pitch as the IMU measured them."""
        with reading(result.folder):
            points = (p for p in result.summary.get("response", ()) if not p["lost_in_noise"])
            self.response = [[float(point[key]) for key in _RESPONSE] for point in points]
            if result.kind == "run" and (path := result.folder / "trace.csv").exists():
                run, trace = TypeAdapter(RunSummary).validate_python(result.summary), Trace(path)
                self.trace = trace if trace.rows else None
                self.is_measured = not why_not_measured(run, trace)
        for axis in ("roll", "pitch") if result.kind == "run" else ():
            miss_deg = None
            if self.trace and self.is_measured:
                miss_deg = round(self.trace.rms_miss_deg(f"{axis}_deg"), 4)
            label = f"RMS gap in {axis}, with the lag left in"
            self.figures[f"{axis}_miss_deg"] = Figure(label, miss_deg, "deg")


class CompareReport:
    def __init__(self, results: Sequence[Result]) -> None:
        self._kinds = {result.kind for result in results}
        self._columns = [_Column(*pair) for pair in zip(results, _LOOKS, strict=False)]
        self.names = [result.name for result in results]
        self.conclusion = conclusion = conclude(results)
        self.headline: str = conclusion.verdict
        self.tone = _TONES[conclusion.verdict]
        if conclusion.unjudged:
            self.headline += f", {listed(conclusion.unjudged)} not judged"
            self.tone = "bad" if self.tone == "bad" else "warn"
        settings = {k: [r.settings.get(k) for r in results] for k in differing_settings(results)}
        self.summary: Mapping[str, Any] = {
            "version": SUMMARY_VERSION,
            "kind": "compare",
            **asdict(conclusion),
            "results": [{"name": r.name, "folder": str(r.folder), "kind": r.kind} for r in results],
            "figures": dict(_lined_up(self._columns)),
            "settings": settings,
            "warnings": list(warnings_of(results)),
        }
        """The comparison's summary.json. Each list of values has one entry for each result."""
        self.setting_rows = [_row(name, values) for name, values in settings.items()]
        figures = self.summary["figures"].values()
        self.figure_rows = [_row(f["label"], f["texts"]) for f in figures if any(f["texts"])]

    def write(self, folder: Path) -> None:
        title, message = self.headline.capitalize(), self.conclusion.message
        page = Page("compare", listed(self.names), title, message, self.tone)
        page.next_step, page.warnings = self.conclusion.next_step, self.summary["warnings"]
        figures = page.section("Figures")
        figures.table(["", *self.names], [_with_tones(r, self._columns) for r in self.figure_rows])
        if "size" in self._kinds:
            figures.text("Figures from `size` are predictions, for the hardest-worked actuator.")
        if "tune" in self._kinds:
            figures.text("Scores from `tune` cover only the held-back last third of each input.")

        _add_motion(page, self._columns)
        _add_response(page, self._columns)
        count = len(self.setting_rows)
        settings = page.section(f"Settings that differ ({count})", folded=count > _MOST_UNFOLDED)
        if self.setting_rows:
            settings.table(["", *self.names], self.setting_rows)
        else:
            settings.text("All the settings are the same.")
        page.write(folder / "report.html")


def _lined_up(columns: Sequence[_Column]) -> Iterator[tuple[str, dict[str, Any]]]:
    for key in dict.fromkeys(key for column in columns for key in column.figures):
        found = [column.figures.get(key) for column in columns]
        label = next(figure.label for figure in found if figure)
        values, texts = [f and f.value for f in found], [f and _text(f) for f in found]
        yield key, {"label": label, "values": values, "texts": texts}


def _text(figure: Figure) -> str:
    if figure.uncertainty is None and figure.status == "measured":
        value = figure.value
        return figure.words if value is None else f"{rounded(value)} {figure.unit}".strip()
    status = cast(measured.Status, figure.status)
    return figure_text(measured.Figure("", figure.unit, figure.value, figure.uncertainty, status))


def _row(label: str, texts: Sequence[str | None]) -> list[str]:
    return [label, *(text or _ABSENT for text in texts)]


def _with_tones(row: Sequence[str], columns: Sequence[_Column]) -> Sequence[Cell]:
    return [row[0], *(column.verdict for column in columns)] if row[0] == "Verdict" else row


def _add_motion(page: Page, columns: Sequence[_Column]) -> None:
    runs = [(column, column.trace) for column in columns if column.trace]
    if not runs:
        return
    span_s = min(trace.start_s for _, trace in runs), max(trace.end_s for _, trace in runs)
    section = page.section("Motion")
    for axis in ("roll", "pitch"):
        commanded, seen = [], []
        for run, trace in runs:
            commanded.append(Line(run.name, *trace.signals[f"{axis}_deg"], *run.look))
            if run.is_measured:
                seen.append(Line(run.name, *trace.signals[f"measured_{axis}_deg"], *run.look))
        section.charts(
            *(
                Chart(f"{title} {axis}, degrees", lines, timeline=span_s)
                for title, lines in (("Commanded", commanded), ("Measured", seen))
                if lines
            )
        )


def _add_response(page: Page, columns: Sequence[_Column]) -> None:
    gains, phases = [], []
    for column in columns:
        if column.response:
            hertz, gain_db, gain_error, phase_deg, phase_error = np.transpose(column.response)
            gains.append(Line(column.name, hertz, gain_db, *column.look, gain_error))
            phases.append(Line(column.name, hertz, phase_deg, *column.look, phase_error))
    if gains:
        page.section("Frequency response", "Points that were lost in noise are left out.").charts(
            Chart("Gain, dB", gains, "Frequency, Hz", height=280, log_x=True),
            Chart("Phase, degrees", phases, "Frequency, Hz", height=280, log_x=True),
        )
