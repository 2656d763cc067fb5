"""The part of a report that shows the seat against the car."""

from dataclasses import asdict
from pathlib import Path

import numpy as np

from seatloop.judge.cue.flaws import Flaw
from seatloop.judge.cue.verdict import AXES, CueVerdict
from seatloop.report.charts import Chart, Line
from seatloop.report.page import Page, Section, Tile
from seatloop.report.trace import read_chunks
from seatloop.run.cue_file import CUE_FILE
from seatloop.system.envelope import Array, Envelope

_MAX_MARKS = 400
_FLAW_COLOURS = {Flaw.FALSE: "bad", Flaw.MISSING: "purple", Flaw.CLIPPED: "teal"}
_TITLES = (
    "Surge: forward force",
    "Sway: leftward force",
    "Heave: upward force",
    "Roll rate",
    "Pitch rate",
    "Yaw rate",
)
_LAG_PARTS = {
    "game": "The time between the game's samples. A higher telemetry rate shortens it",
    "link": "From this computer to the board's next tick. It is calculated, not measured",
    "cueing": "The filters and `cueing.tilt_rate_dps`, less `cueing.lead_s`",
    "limiter": "The rig's speed and acceleration limits",
    "actuator": "From the board's setpoint to the seat's motion",
}


def cue_tiles(cue: CueVerdict) -> list[Tile]:
    if cue.score is None:
        return []
    tiles = [
        Tile("Cue score", whole(cue.score), "a still rig has 0, a perfect one 100"),
        Tile("Game to seat", whole(cue.lag_ms, " ms"), "in surge and sway"),
    ]
    if swing := cue.head_swing_g:
        tiles.append(Tile("Head swing", f"{swing.p99:.2f} g", "exceeded 1 % of the time"))
    return tiles


def add_cue(
    page: Page, cue: CueVerdict, folder: Path | None = None, span_s: tuple[float, float] = (0, 1)
) -> None:
    """Adds charts too, if `folder` holds a cue.csv."""
    if cue.score is None:
        return
    section = page.section(
        "The seat against the car",
        f"{cue.message} A perfect cue is the car's own motion scaled to "
        f"{100 * (cue.share or 0):.1f} %. The car's motion and the "
        "driver's both pass through a model of the inner ear. The score covers "
        f"{cue.scored_s:g} s, and leaves out pauses, ramps and crashes.",
    )
    section.table(
        ("Axis", "Score", "Lag", "False", "Missing", "Clipped"),
        [
            (
                *(title, whole(axis.score), whole(axis.lag_ms, " ms")),
                *(f"{pct:.1f} %" for pct in (axis.false_pct, axis.missing_pct, axis.clipped_pct)),
            )
            for title, axis in zip(_TITLES, cue.axes.values(), strict=True)
        ],
    )
    section.text(
        "A cue is false when the seat gives a motion that the car doesn't have, missing when it "
        "gives under a quarter of the perfect cue, and clipped when a limit acts. A rig that "
        "tilts to imitate a force must turn to get there, so some false roll and pitch is normal."
    )
    if cue.lag_parts_ms:
        section.table(
            ("Source of lag", "Time", "What it is"),
            [
                (part.capitalize(), whole(lag_ms, " ms", "not measured"), _LAG_PARTS[part])
                for part, lag_ms in asdict(cue.lag_parts_ms).items()
            ],
        )
    if cue.seat_score is not None:
        section.text(
            f"At the pivot it would score {whole(cue.seat_score)}. A quick tilt swings a head that "
            "is above the pivot: it first feels a push the wrong way, and then every small "
            "correction magnified. So less lag costs score, and `seatloop tune` shows how much."
        )
    if folder and (folder / CUE_FILE).exists():
        _add_charts(section, cue, folder / CUE_FILE, span_s)


def _add_charts(section: Section, cue: CueVerdict, path: Path, span_s: tuple[float, float]) -> None:
    signals = Envelope()
    marks: dict[tuple[str, Flaw], Array] = {}
    for rows in read_chunks(path, needs=("time_s",)):
        names = (f"{part}_{axis}" for part in ("car", "seat") for axis in AXES)
        signals.add(rows["time_s"], {name: rows[name] for name in names})
        for axis in AXES:
            for flaw in _FLAW_COLOURS:
                times_s = rows["time_s"][rows[f"flaw_{axis}"] == flaw]
                marks[axis, flaw] = _spread(np.append(marks.get((axis, flaw), []), times_s), span_s)
    charts = []
    for axis, title in zip(AXES, _TITLES, strict=True):
        if marks and cue.axes[axis].score is not None:
            car, seat = signals[f"car_{axis}"], signals[f"seat_{axis}"]
            lines = [Line("car, scaled", *car, "orange", "wide"), Line("rig", *seat, "blue")]
            reach = max(np.abs(car[1]).max(), np.abs(seat[1]).max())
            for flaw, colour in _FLAW_COLOURS.items():  # each in a lane under the curves
                if len(times_s := marks[axis, flaw]):
                    lane = np.full(len(times_s), -reach * (1 + 0.15 * flaw))
                    lines.append(Line(flaw.name.lower(), times_s, lane, colour, "cloud"))
            charts.append(Chart(f"{title}, as felt", lines, height=180, timeline=span_s))
    section.charts(*charts)


def _spread(times_s: Array, span_s: tuple[float, float]) -> Array:
    """Keeps the first time in each short interval, which bounds the number of marks."""
    stretches = np.floor(times_s * _MAX_MARKS / max(span_s[1] - span_s[0], 1))
    return times_s[np.unique(stretches, return_index=True)[1]]


def whole(value: float | None, unit: str = "", absent: str = "-") -> str:
    return absent if value is None else f"{round(value)}{unit}"
