"""Lines up the results of several commands: their figures, and the settings that differ."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from seatloop.errors import InputError
from seatloop.judge.summary import SUMMARY_VERSION, RunSummary
from seatloop.measure.summary import MeasureSummary
from seatloop.report.facts import flattened, rounded
from seatloop.report.measure_figures import figure_text
from seatloop.report.run import why_not_measured
from seatloop.report.size import need_labels
from seatloop.report.trace import Trace
from seatloop.size.summary import SizeSummary
from seatloop.text import unreadable

MAX_RESULTS = 12
_MAX_SUMMARY_BYTES = 32 << 20
_SAME_TIME_S = 0.5  # a run goes on a little past its last sample

Summary = RunSummary | SizeSummary | MeasureSummary
_KINDS: dict[str, type[Summary]] = {
    "run": RunSummary,
    "size": SizeSummary,
    "measure": MeasureSummary,
}


@dataclass(frozen=True)
class Figure:
    label: str
    text: str
    value: float | None = None


@dataclass(frozen=True)
class Result:
    """What a comparison keeps of one folder."""

    name: str
    folder: Path
    kind: str
    figures: dict[str, Figure]
    settings: dict[str, str]
    warnings: list[str]
    trace: Trace | None
    """A run's, if it has any rows."""
    is_measured: bool
    """The trace has the IMU's view of the rig."""
    response: list[tuple[float, ...]]
    """Frequency, gain, its uncertainty, phase and its uncertainty, where clear of the noise."""


def open_results(paths: Sequence[Path]) -> list[Result]:
    if not 2 <= len(paths) <= MAX_RESULTS:
        raise InputError(
            f"A comparison takes 2 to {MAX_RESULTS} folders of results, not {len(paths)}. Name "
            "folders that check, drive, size or measure wrote."
        )
    folders = [
        p.parent if p.is_file() and p.name in ("summary.json", "report.html") else p for p in paths
    ]
    names = [folder.resolve().name for folder in folders]
    if len(set(names)) < len(names):
        names = [f"{number}: {folder}" for number, folder in enumerate(folders, 1)]
    results = []
    for name, folder in zip(names, folders, strict=True):
        try:
            results.append(_open_result(name, folder))
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            raise InputError(
                f"The results in {folder} are not as seatloop wrote them ({error!r}). Run the "
                "command that made them again."
            ) from error
    return results


def compare_results(results: Sequence[Result]) -> dict[str, Any]:
    """The comparison's summary.json. Each list in it has one entry for each result."""
    figures = {}
    for key in dict.fromkeys(key for result in results for key in result.figures):
        found = [result.figures.get(key) for result in results]
        figures[key] = {
            "label": next(figure.label for figure in found if figure),
            "values": [figure and figure.value for figure in found],
            "texts": [figure and figure.text for figure in found],
        }
    settings = {}
    for key in dict.fromkeys(key for result in results for key in result.settings):
        # Only `size` has a payload, and that is no difference from a run, which can't have one.
        table = key.partition(".")[0] + "."
        peers = [r for r in results if any(name.startswith(table) for name in r.settings)]
        if len({peer.settings.get(key) for peer in peers}) > 1:
            settings[key] = [result.settings.get(key) for result in results]
    return {
        "version": SUMMARY_VERSION,
        "kind": "compare",
        "results": [{"name": r.name, "folder": str(r.folder), "kind": r.kind} for r in results],
        "figures": figures,
        "settings": settings,
        "warnings": list(_warnings(results)),
    }


def _warnings(results: Sequence[Result]) -> Iterator[str]:
    laps = [result.figures for result in results if "input" in result.figures]
    if not all(_is_same_lap(lap, laps[0]) for lap in laps):
        yield "The inputs differ, so a difference may come from the lap and not from the rig."
    if len({result.kind for result in results}) > 1:
        yield "These come from different commands, so they have few figures in common."
    for result in results:
        yield from (f"{result.name}: {warning}" for warning in result.warnings)


def _is_same_lap(a: Mapping[str, Figure], b: Mapping[str, Figure]) -> bool:
    gaps_s = (abs((a[key].value or 0) - (b[key].value or 0)) for key in ("start_s", "end_s"))
    return a["input"] == b["input"] and max(gaps_s) < _SAME_TIME_S


def _open_result(name: str, folder: Path) -> Result:
    summary = _read_summary(folder)
    trace, is_measured, profile = None, False, summary.profile
    response: list[tuple[float, ...]] = []
    failure = None if isinstance(summary, SizeSummary) else summary.failure
    if isinstance(summary, RunSummary):
        if (folder / "trace.csv").exists():
            trace = Trace(folder / "trace.csv")
            is_measured = not why_not_measured(summary, trace)
        figures = dict(_run_figures(summary, trace if is_measured else None))
    elif isinstance(summary, SizeSummary):
        figures = dict(_size_figures(summary))
        rating = {"max_load": summary.candidate.max_load}
        profile = profile | {"payload": asdict(summary.payload), "candidate": rating}
    else:
        figures = dict(_measure_figures(summary))
        response = [
            (p.frequency_hz, p.gain_db, p.gain_uncertainty_db, p.phase_deg, p.phase_uncertainty_deg)
            for p in summary.response
            if not p.lost_in_noise
        ]
    warnings = [*([failure.message] if failure else []), *summary.warnings]
    return Result(
        name, folder, summary.kind, figures, flattened(profile), warnings,
        trace if trace and trace.rows else None, is_measured, response,
    )  # fmt: skip


def _read_summary(folder: Path) -> Summary:
    path = folder / "summary.json"
    if not path.is_file():
        raise InputError(
            f"{folder} {'has no summary.json in it' if folder.exists() else 'does not exist'}. "
            "Name a folder that check, drive, size or measure wrote; they are in runs by default."
        )
    try:
        if path.stat().st_size > _MAX_SUMMARY_BYTES:
            raise ValueError(f"it is over the limit of {_MAX_SUMMARY_BYTES >> 20} MiB")
        summary = json.loads(path.read_bytes())
    except OSError as error:
        raise unreadable(path, error) from error
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} can't be read as JSON: {error}. Run the command that made it again."
        ) from error
    if summary["version"] != SUMMARY_VERSION:
        raise InputError(
            f"{path} is a version {summary['version']} summary, and this seatloop reads version "
            f"{SUMMARY_VERSION}. Upgrade seatloop."
        )
    if summary["kind"] not in _KINDS:
        raise InputError(
            f"{folder} holds the results of `{summary['kind']}`. Name folders that check, drive, "
            "size or measure wrote."
        )
    try:
        return TypeAdapter(_KINDS[summary["kind"]]).validate_python(summary)
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from error


def _amount(label: str, value: float | None, unit: str = "") -> Figure:
    return Figure(label, "" if value is None else f"{rounded(value)} {unit}".strip(), value)


def _lap_figures(summary: RunSummary | SizeSummary) -> Iterator[tuple[str, Figure]]:
    source, ticks = summary.input, summary.ticks
    yield "verdict", Figure("Verdict", summary.verdict)
    yield "input", Figure("Input", source.name)
    yield "start_s", _amount("From", source.start_s, "s")
    yield "end_s", _amount("To", source.end_s, "s")
    yield "rig", Figure("Rig", summary.rig)
    yield "cue_score", _amount("Cue score", summary.cue.score)
    yield "cue_lag_ms", _amount("Game to seat", summary.cue.lag_ms, "ms")
    for limit in ("travel", "speed"):
        share_pct = 100 * summary.limited_ticks[limit] / ticks if ticks else None
        yield f"{limit}_limited_pct", _amount(f"At the {limit} limit", share_pct, "%")


def _board_figure(summary: RunSummary | MeasureSummary) -> tuple[str, Figure]:
    return "board", Figure("Board", f"{summary.board.kind} {summary.board.profile}")


def _run_figures(summary: RunSummary, measured: Trace | None) -> Iterator[tuple[str, Figure]]:
    firmware = summary.firmware
    yield from _lap_figures(summary)
    yield _board_figure(summary)
    yield "peak_braking_g", _amount("Peak braking", firmware.peak_braking_g, "g")
    yield "peak_cornering_g", _amount("Peak cornering", firmware.peak_cornering_g, "g")
    yield "crashes", _amount("Crashes", len(firmware.crashes))
    yield "stops", _amount("Stops", len(summary.stops))
    for axis in ("roll", "pitch"):
        miss_deg = round(measured.rms_miss_deg(f"{axis}_deg"), 4) if measured else None
        yield f"{axis}_miss_deg", _amount(f"RMS {axis}, measured less commanded", miss_deg, "deg")


def _size_figures(summary: SizeSummary) -> Iterator[tuple[str, Figure]]:
    felt = summary.felt
    yield from _lap_figures(summary)
    yield "load_limited_pct", _amount("Over the rated load", summary.limited_pct.load, "%")
    yield "force_error_pct", _amount("Error in felt force", felt.force_error_pct, "%")
    yield "rate_error_pct", _amount("Error in felt rate", felt.rate_error_pct, "%")
    yield "candidate", Figure("Candidate", summary.candidate.name)
    for key, (label, unit) in need_labels(summary).items():
        most = max((getattr(need, key) for need in summary.needs), key=abs)
        # One row holds both a crank's torque and a post's force.
        label = label.replace("torque", "load").replace("force", "load")
        yield key, _amount(f"{label} needed", most, unit)


def _measure_figures(summary: MeasureSummary) -> Iterator[tuple[str, Figure]]:
    yield "rig", Figure("Rig", summary.rig)
    yield _board_figure(summary)
    for key, figure in summary.figures.items():
        yield key, Figure(figure.label, figure_text(figure), figure.value)
