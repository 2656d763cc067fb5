"""What one of the doctor's checks found."""

from dataclasses import dataclass, replace
from typing import Literal, Self


@dataclass(frozen=True)
class Finding:
    outcome: Literal["ok", "note", "fail"]
    """A note is worth knowing, and fails nothing."""
    subject: str
    detail: str
    remedy: str = ""
    value: float | str | None = None
    """What was measured. A note with none is of something that couldn't be checked."""
    limit: float | str | None = None
    unit: str = ""

    @property
    def failed(self) -> bool:
        return self.outcome == "fail"

    def with_figure(self, value: float | str, limit: float | str, unit: str = "") -> Self:
        return replace(self, value=value, limit=limit, unit=unit)
