"""Opens the folders of a comparison, and reduces each to the same few facts."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from seatloop.compare import figures as compare_figures
from seatloop.compare.figures import Figure
from seatloop.errors import InputError
from seatloop.judge.cue.verdict import CueVerdict
from seatloop.lap.summary import SizedInput, SizeSummary
from seatloop.measure.summary import MeasureSummary
from seatloop.report import size, tune
from seatloop.report.facts import flattened, is_live
from seatloop.report.run import why_not_measured
from seatloop.report.trace import Trace
from seatloop.run.summary import SUMMARY_VERSION, PlayedInput, RunSummary
from seatloop.system.text import unreadable
from seatloop.tune.summary import TuneSummary

MAX_RESULTS = 12
_MAX_SUMMARY_BYTES = 32 << 20
_WRITERS = "check, drive, size, measure or tune"

Summary = RunSummary | SizeSummary | MeasureSummary | TuneSummary
_KINDS: dict[str, type[Summary]] = {
    "run": RunSummary,
    "size": SizeSummary,
    "measure": MeasureSummary,
    "tune": TuneSummary,
}


@dataclass(frozen=True, kw_only=True)
class Result:
    """What a comparison keeps of one folder."""

    name: str
    folder: Path
    kind: str
    settings: dict[str, str]
    warnings: list[str]
    figures: dict[str, Figure] = field(default_factory=dict)
    failure: str = ""
    """Why it can't be the best, as words that follow its name: "failed" or "is too weak"."""
    laps: Sequence[PlayedInput | SizedInput] = ()
    """Empty for a measurement, which always plays the same steps and sweep."""
    is_live: bool = False
    """The input came from a game or a person, so no other result had the same one."""
    peaks_g: tuple[float, ...] = ()
    """The reference's peak G, which tells apart two inputs that have the same name."""
    cue: CueVerdict = field(default_factory=CueVerdict)
    trace: Trace | None = None
    """A run's trace, if it has any rows."""
    is_measured: bool = False
    """The trace holds the rig's roll and pitch as the IMU measured them."""
    response: Sequence[tuple[float, ...]] = ()
    """Frequency, gain, its uncertainty, phase and its uncertainty, where clear of the noise."""


def open_results(paths: Sequence[Path]) -> list[Result]:
    if not 2 <= len(paths) <= MAX_RESULTS:
        raise InputError(
            f"A comparison takes 2 to {MAX_RESULTS} folders of results, not {len(paths)}. Name "
            f"folders that {_WRITERS} wrote."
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


def _open_result(name: str, folder: Path) -> Result:
    summary = _read_summary(folder)
    result = Result(
        name=name,
        folder=folder,
        kind=summary.kind,
        settings=flattened(summary.profile),
        warnings=summary.warnings,
    )
    if isinstance(summary, SizeSummary):
        return _with_sizing(result, summary)
    if isinstance(summary, TuneSummary):
        return _with_tuning(result, summary)
    if summary.failure:
        warnings = [summary.failure.message, *summary.warnings]
        result = replace(result, failure="failed", warnings=warnings)
    if isinstance(summary, RunSummary):
        return _with_run(result, summary)
    return _with_measurement(result, summary)


def _with_run(result: Result, summary: RunSummary) -> Result:
    path, reference = result.folder / "trace.csv", summary.reference
    trace = Trace(path) if path.exists() else None
    is_measured = trace is not None and not why_not_measured(summary, trace)
    return replace(
        result,
        figures=dict(compare_figures.run_figures(summary, trace if is_measured else None)),
        failure="failed" if summary.verdict == "fail" else result.failure,
        laps=[summary.input],
        is_live=is_live(summary),
        peaks_g=(reference.peak_braking_g, reference.peak_cornering_g),
        cue=summary.cue,
        trace=trace if trace and trace.rows else None,
        is_measured=is_measured,
    )


def _with_sizing(result: Result, summary: SizeSummary) -> Result:
    verdict, rating = summary.verdict, {"max_load": summary.candidate.max_load}
    failure = "moves the wrong way" if verdict == "wrong way" else f"is {verdict}"
    options = flattened({"payload": asdict(summary.payload), "candidate": rating})
    return replace(
        result,
        figures=dict(compare_figures.size_figures(summary)),
        settings=result.settings | options,
        failure=failure if size.TONES[verdict] == "bad" else "",
        laps=[summary.input],
        cue=summary.cue,
    )


def _with_tuning(result: Result, summary: TuneSummary) -> Result:
    return replace(
        result,
        figures=dict(compare_figures.tune_figures(summary)),
        failure=f"is {summary.verdict}" if tune.TONES[summary.verdict] == "bad" else "",
        laps=summary.inputs,
        cue=summary.cue,
    )


def _with_measurement(result: Result, summary: MeasureSummary) -> Result:
    response = [
        (p.frequency_hz, p.gain_db, p.gain_uncertainty_db, p.phase_deg, p.phase_uncertainty_deg)
        for p in summary.response
        if not p.lost_in_noise
    ]
    figures = dict(compare_figures.measure_figures(summary))
    return replace(result, figures=figures, response=response)


def _read_summary(folder: Path) -> Summary:
    path = folder / "summary.json"
    if not path.is_file():
        raise InputError(
            f"{folder} {'has no summary.json in it' if folder.exists() else 'does not exist'}. "
            f"Name a folder that {_WRITERS} wrote; they are in runs by default."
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
            f"{folder} holds the results of `{summary['kind']}`. Name folders that {_WRITERS} "
            "wrote."
        )
    try:
        return TypeAdapter(_KINDS[summary["kind"]]).validate_python(summary)
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from error
