"""The report of `seatloop compare`."""

from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from seatloop.compare.results import Result
from seatloop.judge.cue.perception import MODEL
from seatloop.report import size, tune
from seatloop.report.charts import SERIES, Chart, Line, Style
from seatloop.report.facts import listed
from seatloop.report.page import Cell, Marked, Page, Tone

Summary = Mapping[str, Any]

TONES: dict[str, Tone] = {
    "winner": "good",
    "tie": "plain",
    "not comparable": "warn",
    "all failed": "bad",
}

_ABSENT = "-"
_VERDICT_TONES: dict[str, Tone] = {
    "pass": "good",
    "fail": "bad",
    **size.TONES,
    **{str(verdict): tone for verdict, tone in tune.TONES.items()},
}
_STYLES: tuple[Style, Style] = ("line", "dashed")
_LOOKS = [(colour, style) for style, colour in product(_STYLES, SERIES)]


def figure_rows(summary: Summary) -> list[list[str]]:
    return [
        [figure["label"], *(text or _ABSENT for text in figure["texts"])]
        for figure in summary["figures"].values()
        if any(figure["texts"])
    ]


def setting_rows(summary: Summary) -> list[list[str]]:
    return [
        [name, *(value or _ABSENT for value in values)]
        for name, values in summary["settings"].items()
    ]


def write_compare_report(folder: Path, summary: Summary, results: Sequence[Result]) -> None:
    names = [result.name for result in results]
    verdict = summary["verdict"]
    page = Page("compare", listed(names), verdict.capitalize(), summary["message"], TONES[verdict])
    page.next_step, page.warnings = summary["next_step"], summary["warnings"]
    figures = page.section("Figures")
    figures.table(["", *names], [_with_tones(row) for row in figure_rows(summary)])
    if any(result.kind == "size" for result in results):
        figures.text(
            "Figures from `size` are predictions, and its needs are those of the hardest-worked "
            f"actuator. What the driver feels is modelled with {MODEL}."
        )
    if any(result.kind == "tune" for result in results):
        figures.text("Scores from `tune` cover only the held-back last third of each input.")

    settings = page.section("Settings that differ")
    if summary["settings"]:
        settings.table(["", *names], setting_rows(summary))
    else:
        settings.text("All the settings are the same.")
    _add_motion(page, results)
    _add_response(page, results)
    page.write(folder / "report.html")


def _with_tones(row: Sequence[str]) -> Sequence[Cell]:
    if row[0] != "Verdict":
        return row
    return [Marked(text, _VERDICT_TONES[text]) if text in _VERDICT_TONES else text for text in row]


def _add_motion(page: Page, results: Sequence[Result]) -> None:
    runs = [
        (r.name, r.trace, r.is_measured, look)
        for r, look in zip(results, _LOOKS, strict=False)
        if r.trace
    ]
    if not runs:
        return
    span_s = min(run[1].start_s for run in runs), max(run[1].end_s for run in runs)
    section = page.section("Motion")
    for axis in ("roll", "pitch"):
        commanded, measured = [], []
        for name, trace, is_measured, look in runs:
            commanded.append(Line(name, *trace.signals[f"{axis}_deg"], *look))
            if is_measured:
                measured.append(Line(name, *trace.signals[f"measured_{axis}_deg"], *look))
        section.charts(
            *(
                Chart(f"{title} {axis}, degrees", lines, timeline=span_s)
                for title, lines in (("Commanded", commanded), ("Measured", measured))
                if lines
            )
        )


def _add_response(page: Page, results: Sequence[Result]) -> None:
    gains, phases = [], []
    for result, look in zip(results, _LOOKS, strict=False):
        if result.response:
            hertz, gain_db, gain_error, phase_deg, phase_error = np.transpose(result.response)
            gains.append(Line(result.name, hertz, gain_db, *look, gain_error))
            phases.append(Line(result.name, hertz, phase_deg, *look, phase_error))
    if gains:
        page.section("Frequency response", "Points that were lost in noise are left out.").charts(
            Chart("Gain, dB", gains, height=260, log_x=True),
            Chart("Phase, degrees", phases, "Frequency, Hz", height=280, log_x=True),
        )
