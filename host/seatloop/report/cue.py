"""The part of a report that shows the seat against the car."""

from collections.abc import Iterator
from dataclasses import asdict
from math import degrees
from pathlib import Path

import numpy as np

from seatloop.judge.cue.flaws import Flaw
from seatloop.judge.cue.score import RATE_WEIGHT_M
from seatloop.judge.cue.verdict import AXES, CueVerdict
from seatloop.report.charts import Chart, Line
from seatloop.report.gaps import BrokenEnvelope
from seatloop.report.page import Page, Tile
from seatloop.report.trace import Rows, read_chunks
from seatloop.run.cue_file import CUE_FILE
from seatloop.system.envelope import Array

CUE = "The seat against the car"

Span = tuple[float, float]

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
# cue.csv has the rates as they are scored: in rad/s, times a length.
_UNITS = (("m/s²", 1.0),) * 3 + (("deg/s", degrees(1) / RATE_WEIGHT_M),) * 3
_LAG_PARTS = {
    "game": "The time between the game's samples. A higher telemetry rate shortens it",
    "link": "From this computer to the board's next tick. It is calculated, not measured",
    "cueing": "The filters and `cueing.tilt_rate_dps`, less `cueing.lead_s`",
    "limiter": "The rig's speed and acceleration limits",
    "actuator": "From the board's setpoint to the seat's motion",
    "remainder": "The total is found from forces, apart from its parts, and each is rounded",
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
    page: Page,
    cue: CueVerdict,
    folder: Path | None = None,
    span_s: Span | None = None,
    *,
    rig_lag_ms: float | None = None,
    before: Path | None = None,
    opening: str = "",
) -> None:
    """Adds charts too, if `folder` holds a cue.csv. They show that of `before` beside it.

    `rig_lag_ms` is what the page says elsewhere of the rig's own lag.
    """
    if cue.score is None:
        return
    section = page.section(
        CUE,
        f"{opening}{cue.message} A perfect cue is the car's own motion scaled to "
        f"{100 * (cue.share or 0):.0f} %. The car's motion and the "
        "driver's both pass through a model of the inner ear. The score covers "
        f"{cue.scored_s:g} s, and leaves out pauses, ramps and crashes.",
    )
    charts = dict(_charts(cue, folder, before, span_s)) if folder else {}
    if leading := [charts.pop(axis) for axis in AXES[:2] if axis in charts]:
        section.charts(*leading)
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
        section.table(("Source of lag", "Time", "What it is"), _lag_rows(cue, rig_lag_ms))
    if cue.seat_score is not None:
        section.text(
            f"At the pivot it would score {whole(cue.seat_score)}. A quick tilt swings a head that "
            "is above the pivot: it first feels a push the wrong way, and then every small "
            "correction magnified. So less lag costs score, and `seatloop tune` shows how much."
        )
    if charts:
        page.section("Heave and the rotations", folded=True).charts(*charts.values())


def _lag_rows(cue: CueVerdict, rig_lag_ms: float | None) -> Iterator[tuple[str, str, str]]:
    """They add up to the total as it is shown."""
    assert cue.lag_parts_ms
    parts = asdict(cue.lag_parts_ms) | ({} if rig_lag_ms is None else {"actuator": rig_lag_ms})
    if remainder_ms := round(cue.lag_ms or 0) - sum(round(part or 0) for part in parts.values()):
        parts["remainder"] = remainder_ms
    for part, lag_ms in parts.items():
        yield part.capitalize(), whole(lag_ms, " ms", "not measured"), _LAG_PARTS[part]


def _chunks(folder: Path | None) -> Iterator[Rows]:
    if folder and (folder / CUE_FILE).exists():
        yield from read_chunks(folder / CUE_FILE, needs=("time_s",))


def _signals(folder: Path | None) -> BrokenEnvelope:
    signals = BrokenEnvelope()
    for rows in _chunks(folder):
        felt = {
            f"{part}_{axis}": scale * rows[f"{part}_{axis}"]
            for part in ("car", "seat")
            for axis, (_, scale) in zip(AXES, _UNITS, strict=True)
        }
        signals.add(rows["time_s"], felt)
    return signals


def _marks(folder: Path, span_s: Span) -> dict[tuple[str, Flaw], Array]:
    marks: dict[tuple[str, Flaw], Array] = {}
    for rows in _chunks(folder):
        for axis in AXES:
            for flaw in _FLAW_COLOURS:
                times_s = rows["time_s"][rows[f"flaw_{axis}"] == flaw]
                marks[axis, flaw] = _spread(np.append(marks.get((axis, flaw), []), times_s), span_s)
    return marks


def _charts(
    cue: CueVerdict, folder: Path, before: Path | None, span_s: Span | None
) -> Iterator[tuple[str, Chart]]:
    """With no `span_s`, they cover just what was scored."""
    signals, earlier = _signals(folder), _signals(before)
    if "car_surge" not in signals:
        return
    first_s, last_s = signals["car_surge"][0][[0, -1]].tolist()
    span_s = span_s or (first_s, last_s)
    ends = [(span_s[0], first_s), (last_s, span_s[1])]
    unscored = signals.gaps_s + [(start, end) for start, end in ends if start < end]
    marks = _marks(folder, span_s)
    for axis, title, (unit, _) in zip(AXES, _TITLES, _UNITS, strict=True):
        if cue.axes[axis].score is None:
            continue
        lines = [Line("car, scaled", *signals[f"car_{axis}"], "orange", "wide")]
        if (seat := f"seat_{axis}") in earlier:
            lines.append(Line("before", *earlier[seat], "muted", "dashed"))
        lines.append(Line("after" if seat in earlier else "rig", *signals[seat], "blue"))
        reach = max(np.nanmax(np.abs(line.y)) for line in lines)
        for flaw, colour in _FLAW_COLOURS.items():  # each in a lane under the curves
            if len(times_s := marks[axis, flaw]):
                lane = np.full(len(times_s), -reach * (1 + 0.15 * flaw))
                lines.append(Line(flaw.name.lower(), times_s, lane, colour, "cloud"))
        chart = Chart(
            f"{title} as felt, {unit}",
            lines,
            shaded=unscored,
            shade_name="not scored",
            height=190,
            timeline=span_s,
        )
        yield axis, chart


def _spread(times_s: Array, span_s: Span) -> Array:
    """Keeps the first time in each short interval, which bounds the number of marks."""
    stretches = np.floor(times_s * _MAX_MARKS / max(span_s[1] - span_s[0], 1))
    return times_s[np.unique(stretches, return_index=True)[1]]


def whole(value: float | None, unit: str = "", absent: str = "-") -> str:
    return absent if value is None else f"{round(value)}{unit}"
