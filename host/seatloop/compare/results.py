"""Opens the folders of a comparison, and reduces each to the same few facts."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import NamedTuple

from seatloop.compare import figures
from seatloop.compare.figures import Figure, Stored, margins_of
from seatloop.errors import InputError, SeatloopError
from seatloop.inputs.source import ByteReader, Source
from seatloop.profile import Profile
from seatloop.rig.payload import payload_of
from seatloop.run.injection import injection_note
from seatloop.run.summary import LIVE_AXES, LIVE_CAR, LIVE_IMU, SUMMARY_VERSION
from seatloop.system.words import flattened

MAX_RESULTS = 12
JUDGEMENTS = ("strength", "heat")

_MAX_SUMMARY_BYTES = 32 << 20
_WRITERS = "check, drive, size, measure, tune, design or selftest"
_LIVE_FORMATS = (LIVE_IMU.format, LIVE_CAR.format, LIVE_AXES.format)  # a game is known by packets
_FIGURES = {
    "run": figures.run_figures,
    "size": figures.size_figures,
    "measure": figures.measure_figures,
    "tune": figures.tune_figures,
    "selftest": figures.selftest_figures,
}
_FAILURES = {
    "fail": "failed",
    "too weak": "is too weak",
    "too hot": "is too hot",
    "wrong way": "moves the wrong way",
    "over its limits": "is over its limits",
    "unconfirmed": "is unconfirmed",
}


class Lap(NamedTuple):
    name: str
    start_s: float
    end_s: float


@dataclass(frozen=True, kw_only=True)
class Result:
    """What a comparison keeps of one folder."""

    name: str
    folder: Path
    kind: str
    summary: Stored
    settings: dict[str, str]
    warnings: list[str]
    figures: dict[str, Figure]
    failure: str
    """Why it can't be the best, as words that follow its name: "failed" or "is too weak"."""
    failed_at_s: float | None
    unjudged: tuple[str, ...]
    """Those of `JUDGEMENTS` that it lacks."""
    has_motor: bool
    laps: Sequence[Lap]
    """Empty for a measurement, which always plays the same steps and sweep."""
    is_live: bool
    """The input came from a game or a person, so no other result had the same one."""
    peaks_g: tuple[float, ...]
    """The reference's peak G, which tells apart two inputs that have the same name."""
    basis: str
    """Where the seat's motion came from, if the cue was scored."""
    share: float
    """The share of the car's motion that was the cue's target."""

    def value(self, key: str) -> float | None:
        return self.figures[key].value if key in self.figures else None

    @property
    def is_on_old_scale(self) -> bool:
        """Its cue was scored at the seat, against a target that shrank with the rig's travel."""
        return self.value("cue_score") is not None and "seat_score" not in self.summary["cue"]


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
        with reading(folder):
            results.append(_open_result(name, folder))
    if all(result.kind == "run" and not result.has_motor for result in results):
        return [replace(result, unjudged=()) for result in results]  # there is no motor to judge
    return results


@contextmanager
def reading(folder: Path) -> Iterator[None]:
    """Explains a key that is missing from a stored result, or has the wrong type."""
    try:
        yield
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
        raise InputError(
            f"The results in {folder} are not as seatloop wrote them ({repr(error)[:200]}). Run "
            "the command that made them again."
        ) from error


def _open_result(name: str, folder: Path) -> Result:
    summary = _read_summary(folder)
    found = dict(_FIGURES[summary["kind"]](summary))
    cue, failure = summary.get("cue", {}), summary.get("failure")
    laps = [summary["input"]] if "input" in summary else summary.get("inputs", [])
    reference = summary.get("reference", {})
    options = {
        "payload": summary.get("payload") or _payload_in(summary["profile"]),
        "candidate": {"max_load": summary.get("candidate", {}).get("max_load")},
    }
    injected = injection_note(summary.get("faults", ()))
    told = f"{injected} {failure['message'] if failure else ''}".strip()
    return Result(
        name=name,
        folder=folder,
        kind=summary["kind"],
        summary=summary,
        settings=flattened(summary["profile"]) | flattened(options),
        warnings=([told] if told else []) + summary["warnings"],
        figures=found,
        failure=_failure_of(summary),
        failed_at_s=float(failure["time_s"]) if failure else None,
        unjudged=_unjudged(summary, found),
        has_motor=bool(summary["profile"].get("motor")),
        laps=[Lap(lap["name"], float(lap["start_s"]), float(lap["end_s"])) for lap in laps],
        is_live=summary.get("packets") is not None
        or any(lap["format"] in _LIVE_FORMATS for lap in laps),
        peaks_g=tuple(float(g) for key, g in sorted(reference.items()) if key.startswith("peak_")),
        basis=str(cue.get("basis") or ""),
        share=float(cue.get("share") or 0),
    )


def _failure_of(summary: Stored) -> str:
    if failure := summary.get("failure"):
        return _FAILURES["too hot" if failure["channel"] == "heat" else "fail"]
    return _FAILURES.get(summary.get("verdict", ""), "")


def _unjudged(summary: Stored, found: dict[str, Figure]) -> tuple[str, ...]:
    if "unjudged" in summary:
        return tuple(each for each in JUDGEMENTS if each in summary["unjudged"])
    if summary["kind"] in ("size", "tune") and not margins_of(summary):
        return JUDGEMENTS
    return ("heat",) if "heat_pct" in found and found["heat_pct"].value is None else ()


def _payload_in(profile: Stored) -> Stored:
    """With its defaults, so that a value left out and the same value given are one payload."""
    try:
        return asdict(payload_of(Profile.model_validate(profile)))
    except (ValueError, SeatloopError):  # such as a rig of a kind that isn't installed here
        return {"head_mm": profile.get("rig", {}).get("head_mm")} | {
            key: value for key, value in profile.get("payload", {}).items() if value
        }


def _read_summary(folder: Path) -> Stored:
    source = Source(folder / "summary.json")
    if folder.is_file():  # a selftest.zip
        source = Source(folder).files.get("summary.json", source)
    path = source.path
    if not path.is_file():
        raise InputError(
            f"{folder} {'has no summary.json in it' if folder.exists() else 'does not exist'}. "
            f"Name a folder that {_WRITERS} wrote; they are in runs by default."
        )
    try:
        content = ByteReader(source).take(_MAX_SUMMARY_BYTES + 1)
        if len(content) > _MAX_SUMMARY_BYTES:
            raise ValueError(f"it is over the limit of {_MAX_SUMMARY_BYTES >> 20} MiB")
        summary: Stored = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{path} can't be read as JSON: {error}. Run the command that made it again."
        ) from error
    if summary["version"] != SUMMARY_VERSION:
        raise InputError(
            f"{path} is a version {summary['version']} summary, and this seatloop reads version "
            f"{SUMMARY_VERSION}. Upgrade seatloop."
        )
    if summary["kind"] == "design":  # which is a tuning with dimensions
        summary = {**summary, "kind": "tune"}
    if summary["kind"] not in _FIGURES:
        raise InputError(
            f"{folder} holds the results of `{summary['kind']}`. Name folders that {_WRITERS} "
            "wrote."
        )
    return summary
