"""One check of a self-test, as summary.json holds it."""

from dataclasses import dataclass, replace
from typing import Literal, Self

from seatloop.commission.findings import Finding

Status = Literal["pass", "fail", "not tested"]

_DIFFERENT_SHARE = 0.25


@dataclass(frozen=True)
class Check:
    name: str
    status: Status
    value: float | str | None = None
    limit: float | str | None = None
    unit: str = ""
    detail: str = ""
    remedy: str = ""
    predicted: float | None = None
    """From the emulated Pico or the chip's datasheet."""
    differs: bool = False
    """Whether the value is far from that prediction. It fails nothing."""

    def against(self, predicted: float | None) -> Self:
        if predicted is None or not isinstance(self.value, int | float):
            return self
        differs = abs(self.value - predicted) > _DIFFERENT_SHARE * predicted
        return replace(self, predicted=predicted, differs=differs)


def not_tested(name: str, why: str) -> Check:
    return Check(name, "not tested", detail=why)


def at_most(
    name: str, value: float, limit: float, unit: str, detail: str = "", remedy: str = ""
) -> Check:
    if value <= limit:
        return Check(name, "pass", value, limit, unit, detail)
    return Check(name, "fail", value, limit, unit, detail, remedy)


def holds(name: str, is_so: bool, detail: str, remedy: str = "") -> Check:
    """A check that has no figure."""
    if is_so:
        return Check(name, "pass", "yes", "yes", detail=detail)
    return Check(name, "fail", "no", "yes", detail=detail, remedy=remedy)


def from_finding(finding: Finding) -> Check:
    name, detail, remedy = finding.subject, finding.detail, finding.remedy
    if finding.value is not None:
        status: Status = "fail" if finding.failed else "pass"
        return Check(name, status, finding.value, finding.limit, finding.unit, detail, remedy)
    if finding.outcome == "note":
        return not_tested(name, f"{detail} {remedy}".strip())
    return holds(name, not finding.failed, detail, remedy)
