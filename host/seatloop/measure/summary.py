"""The summary.json of `seatloop measure`. docs/results.md describes its figures."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from seatloop.judge.firmware.comparison import Failure
from seatloop.lap.following import Following
from seatloop.measure.figures import Figure
from seatloop.measure.sweep import Point
from seatloop.run.summary import SUMMARY_VERSION, BoardFacts


@dataclass(frozen=True)
class MeasuredActuator:
    number: int
    moved: list[int]
    kind: str
    unit: str


@dataclass(frozen=True)
class StepTrace:
    size: float
    interval_s: float
    commanded: list[float]
    measured: list[float]
    fitted: list[float]


@dataclass(frozen=True)
class Gains:
    settings: dict[str, float]
    before: Following | None
    after: Following | None
    is_better: bool
    message: str


@dataclass(frozen=True, kw_only=True)
class MeasureSummary:
    version: int = SUMMARY_VERSION
    kind: Literal["measure"] = "measure"
    failure: Failure | None
    rig: str
    board: BoardFacts
    actuator: MeasuredActuator
    figures: dict[str, Figure] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    """Those that were injected, as `NAME@SECONDS`."""
    warnings: list[str]
    response: list[Point] = field(default_factory=list)
    steps: list[StepTrace] = field(default_factory=list)
    misfit_pct: float = 0.0
    plant: dict[str, float] = field(default_factory=dict)
    gains: Gains | None = None
    profile: dict[str, Any]

    def as_json(self) -> dict[str, Any]:
        """A failed run leaves out what it didn't measure."""
        absent = ("response", "steps", "misfit_pct", "plant") if self.failure else ()
        return {name: value for name, value in asdict(self).items() if name not in absent}
