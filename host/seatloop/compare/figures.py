"""The figures that a comparison takes from each kind of summary."""

from collections.abc import Iterator
from dataclasses import dataclass

from seatloop.judge.cue.verdict import CueVerdict
from seatloop.lap.summary import Margin, SizeSummary
from seatloop.measure.figures import Status
from seatloop.measure.summary import MeasureSummary
from seatloop.report.facts import rounded
from seatloop.report.measure_figures import figure_text
from seatloop.report.size import need_labels
from seatloop.report.trace import Trace
from seatloop.run.summary import RunSummary
from seatloop.tune.summary import TuneSummary


@dataclass(frozen=True)
class Figure:
    label: str
    text: str
    value: float | None = None
    unit: str = ""
    uncertainty: float | None = None
    """One standard deviation. Only `measure` reports one."""
    status: Status = "measured"


def _amount(label: str, value: float | None, unit: str = "") -> Figure:
    return Figure(label, "" if value is None else f"{rounded(value)} {unit}".strip(), value, unit)


def _cue_figures(cue: CueVerdict) -> Iterator[tuple[str, Figure]]:
    yield "cue_score", _amount("Cue score", cue.score)
    yield "cue_lag_ms", _amount("Game to seat", cue.lag_ms, "ms")


def _strength_figure(margins: list[Margin]) -> tuple[str, Figure]:
    least_pct = min((margin.margin_pct for margin in margins), default=None)
    return "strength_margin_pct", _amount("Smallest strength margin", least_pct, "%")


def _lap_figures(summary: RunSummary | SizeSummary) -> Iterator[tuple[str, Figure]]:
    source, ticks = summary.input, summary.ticks
    yield "verdict", Figure("Verdict", summary.verdict)
    yield "input", Figure("Input", source.name)
    yield "start_s", _amount("From", source.start_s, "s")
    yield "end_s", _amount("To", source.end_s, "s")
    yield "rig", Figure("Rig", summary.rig)
    yield from _cue_figures(summary.cue)
    for limit in ("travel", "speed"):
        share_pct = 100 * summary.limited_ticks[limit] / ticks if ticks else None
        yield f"{limit}_limited_pct", _amount(f"At the {limit} limit", share_pct, "%")


def _board_figures(summary: RunSummary | MeasureSummary) -> Iterator[tuple[str, Figure]]:
    board = summary.board
    yield "board", Figure("Board", f"{board.kind} {board.profile}")
    if board.firmware_folder:
        yield "firmware_folder", Figure("Firmware copy", board.firmware_folder)


def run_figures(summary: RunSummary, measured: Trace | None) -> Iterator[tuple[str, Figure]]:
    firmware = summary.firmware
    yield from _lap_figures(summary)
    yield from _board_figures(summary)
    yield "peak_braking_g", _amount("Peak braking", firmware.peak_braking_g, "g")
    yield "peak_cornering_g", _amount("Peak cornering", firmware.peak_cornering_g, "g")
    yield "crashes", _amount("Crashes", len(firmware.crashes))
    yield "stops", _amount("Stops", len(summary.stops))
    yield "motion_lag_ms", _amount("Setpoint to seat", summary.motion.lag_ms, "ms")
    for axis in ("roll", "pitch"):
        miss_deg = round(measured.rms_miss_deg(f"{axis}_deg"), 4) if measured else None
        yield f"{axis}_miss_deg", _amount(f"RMS following error in {axis}", miss_deg, "deg")


def size_figures(summary: SizeSummary) -> Iterator[tuple[str, Figure]]:
    felt = summary.felt
    yield from _lap_figures(summary)
    yield "load_limited_pct", _amount("Over the rated load", summary.limited_pct.load, "%")
    yield "force_error_pct", _amount("Error in felt force", felt.force_error_pct, "%")
    yield "rate_error_pct", _amount("Error in felt rate", felt.rate_error_pct, "%")
    yield _strength_figure(summary.margins)
    yield "candidate", Figure("Candidate", summary.candidate.name)
    for key, (label, unit) in need_labels(summary).items():
        most = max((getattr(need, key) for need in summary.needs), key=abs)
        # One row holds both a crank's torque and a post's force.
        label = label.replace("torque", "load").replace("force", "load")
        yield key, _amount(f"{label} needed", most, unit)


def measure_figures(summary: MeasureSummary) -> Iterator[tuple[str, Figure]]:
    yield "rig", Figure("Rig", summary.rig)
    yield from _board_figures(summary)
    for key, figure in summary.figures.items():
        facts = (figure.value, figure.unit, figure.uncertainty, figure.status)
        yield key, Figure(figure.label, figure_text(figure), *facts)


def tune_figures(summary: TuneSummary) -> Iterator[tuple[str, Figure]]:
    after = summary.after
    yield "verdict", Figure("Verdict", summary.verdict)
    yield "input", Figure("Input", ", ".join(source.name for source in summary.inputs))
    if len(summary.inputs) == 1:
        yield "start_s", _amount("From", summary.inputs[0].start_s, "s")
        yield "end_s", _amount("To", summary.inputs[0].end_s, "s")
    yield "rig", Figure("Rig", summary.rig)
    yield from _cue_figures(summary.cue)
    yield "untuned_cue_score", _amount("Cue score before tuning", summary.before.held_back.score)
    yield "limited_pct", _amount("At a travel or speed limit", after.limited_pct, "%")
    yield "peak_load", _amount("Peak load needed", after.peak_load, summary.load_unit)
    yield _strength_figure(after.margins)
