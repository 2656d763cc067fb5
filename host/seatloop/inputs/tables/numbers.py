"""Numbers as spreadsheets in any country write them."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime

MISSING = frozenset(
    ["", "-", "--", "na", "n/a", "null", "none", "#n/a", "#div/0!", "#value!", "#num!"]
)
_WORDS = {"true": 1.0, "yes": 1.0, "on": 1.0, "false": 0.0, "no": 0.0, "off": 0.0}
_TYPOGRAPHY = str.maketrans(
    {"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-"}
    | dict.fromkeys("'\N{RIGHT SINGLE QUOTATION MARK}\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}")
)
_SPACED_THOUSANDS = re.compile(r"(?<=\d) (?=\d{3}(?!\d))")
_TIME_OF_DAY = re.compile(
    r"(?:[\d./-]{6,10},?\s+)?(\d\d?):(\d\d):(\d\d)(?:[:.,](\d+))?(?:\s*([AP])M)?", re.IGNORECASE
)
_DAY_S = 24 * 3600
_OTHER = {".": ",", ",": "."}
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+(\{_OTHER[mark]}\d*)?") for mark in ".,"
}
_DECIMAL = {
    mark: re.compile(rf"[-+]?[\d{_OTHER[mark]}]*\{mark}\d+([eE][-+]?\d+)?") for mark in ".,"
}


class NumberReader:
    """Reads the cells of one table, all with the same decimal mark."""

    def __init__(self, first_cells: Iterable[str]) -> None:
        marks = [mark for cell in first_cells if (mark := _evident_mark(_tidy(cell)))]
        self._mark = max(".,", key=marks.count) if marks else None

    def read(self, cell: str) -> float | None:
        """None for a missing value. Raises ValueError with the cause, in words."""
        try:
            if self._mark == ".":
                return float(cell)
            if self._mark == "," and "." not in cell:
                return float(cell.replace(",", "."))
        except ValueError:
            pass
        return self._read_unusual(_tidy(cell))

    def _read_unusual(self, text: str) -> float | None:
        if text.lower() in MISSING:
            return None
        if text.lower() in _WORDS:
            return _WORDS[text.lower()]
        self._mark = self._mark or _evident_mark(text)
        mark = self._mark or "."
        other = _OTHER[mark]
        if _GROUPED[other].fullmatch(text):
            if self._mark is None:
                raise ValueError("could have a decimal comma or a thousands separator")
            text = text.replace(other, "")
        elif _DECIMAL[other].fullmatch(text):
            raise ValueError(f"has the decimal mark {other!r}, where other rows have {mark!r}")
        try:
            return float(text.replace(mark, "."))
        except ValueError:
            raise ValueError("is not a number") from None


class Days:
    """Makes one clock of a column's dates, or of times of day that may pass midnight."""

    def __init__(self) -> None:
        self._last_s: float | None = None

    def running_s(self, time_of_day_s: float) -> float:
        if self._last_s is not None:
            time_of_day_s += _DAY_S * round((self._last_s - time_of_day_s) / _DAY_S)
        self._last_s = time_of_day_s
        return time_of_day_s

    def read(self, cell: str) -> float | None:
        """2026-03-01T10:14:20.040Z, 11:41:59.305, or 11:41:59:3050 as Physics Toolbox writes it.

        A date that isn't ISO 8601's could have its day or its month first, so it is left out.
        """
        try:
            moment = datetime.fromisoformat(cell.strip().replace(" UTC", "Z"))
        except ValueError:
            pass
        else:
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() if ":" in cell else None
        if not (found := _TIME_OF_DAY.fullmatch(cell.strip())):
            return None
        hours, minutes, seconds, fraction, half = found.groups("")
        hour = int(hours) % 12 + 12 * (half in "Pp") if half else int(hours)
        return self.running_s(3600 * hour + 60 * int(minutes) + float(f"{seconds}.{fraction}0"))


def is_number(cell: str) -> bool:
    return bool(re.fullmatch(r"[-+]?[\d.,]*\d[.,]?([eE][-+]?\d+)?", _tidy(cell)))


def _tidy(cell: str) -> str:
    return _SPACED_THOUSANDS.sub("", cell.translate(_TYPOGRAPHY).strip())


def _evident_mark(text: str) -> str | None:
    """The decimal mark of a number that can be read only one way."""
    for mark in ".,":
        if _DECIMAL[mark].fullmatch(text) and not _GROUPED[mark].fullmatch(text):
            return mark
    return None
