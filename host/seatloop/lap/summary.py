"""The summary.json of `seatloop tune`, which that of `design` extends."""

from dataclasses import dataclass, field
from typing import Any, Literal

from seatloop.judge.cue.verdict import CueVerdict
from seatloop.lap.tape import LapFacts
from seatloop.lap.trial import Trial
from seatloop.rig.payload import Payload
from seatloop.run.summary import SUMMARY_VERSION


@dataclass(frozen=True)
class Confirmation:
    """A `check` of the written profile on the virtual board."""

    verdict: Literal["pass", "fail", "not run"]
    message: str
    cue: CueVerdict


@dataclass(frozen=True)
class Choice:
    lag_ms: float
    score: float


@dataclass(frozen=True, kw_only=True)
class TuneSummary:
    version: int = SUMMARY_VERSION
    kind: Literal["tune", "design"] = "tune"
    verdict: str
    message: str
    unjudged: list[str]
    inputs: list[LapFacts]
    rig: str
    payload: Payload
    load_unit: str
    seed: int
    max_lag_ms: float
    before: Trial
    after: Trial
    cue: CueVerdict
    """The same as `after.held_back`."""
    trade_off: list[Choice] = field(default_factory=list)
    confirmation: Confirmation
    changes: dict[str, tuple[Any, Any]]
    profile: dict[str, Any]
    warnings: list[str]
