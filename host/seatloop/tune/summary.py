"""The summary.json of `seatloop tune`. docs/tuning.md describes its keys."""

from dataclasses import dataclass
from typing import Any, Literal

from seatloop.judge.cue.verdict import CueVerdict
from seatloop.lap.summary import Margin, SizedInput
from seatloop.run.summary import SUMMARY_VERSION
from seatloop.size.job import RARELY_PCT

Verdict = Literal["improved", "within limits", "unchanged", "over its limits", "unconfirmed"]


@dataclass(frozen=True)
class Trial:
    searched: CueVerdict
    held_back: CueVerdict
    limited_pct: float
    peak_load: float
    margins: list[Margin]

    @property
    def is_within_limits(self) -> bool:
        return self.limited_pct <= RARELY_PCT and all(m.margin_pct >= 0 for m in self.margins)


@dataclass(frozen=True)
class Confirmation:
    """A `check` of the written profile on the virtual board."""

    verdict: Literal["pass", "fail"]
    message: str
    cue: CueVerdict


@dataclass(frozen=True, kw_only=True)
class TuneSummary:
    version: int = SUMMARY_VERSION
    kind: Literal["tune"] = "tune"
    verdict: Verdict
    message: str
    inputs: list[SizedInput]
    rig: str
    load_unit: str
    seed: int
    before: Trial
    after: Trial
    cue: CueVerdict
    """The same as `after.held_back`."""
    confirmation: Confirmation
    changes: dict[str, tuple[Any, Any]]
    profile: dict[str, Any]
    warnings: list[str]
