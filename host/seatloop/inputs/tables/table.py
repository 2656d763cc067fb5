"""The one reader of delimited text, for tables as people and spreadsheets save them."""

import csv
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from math import isfinite, nan

from seatloop.errors import InputError
from seatloop.inputs.source import Source
from seatloop.inputs.tables.numbers import MISSING, Days, NumberReader, is_number
from seatloop.system import text

MAX_TITLE_LINES = 100
MAX_COLUMNS = 1000
MAX_EMPTY_LINES = 10_000

_DELIMITERS = ",;\t| "
_PREVIEW_ROWS = 200
_UNIT_SPELLINGS = (
    (r"m/s(\^?2|/s)", "mps2"),
    (r"(deg|°)/s(ec)?", "dps"),
    (r"km/h|kph", "kmh"),
    (r"\b(kts?|kn)\b", "knots"),
    (r"/s(ec)?", "ps"),
    (r"°|degrees", "deg"),
    (r"%", "pct"),
    (r"μs", "us"),
    (r"(?<=[ _(\[])sec(onds)?\b", "s"),
)

Values = list[float | None]


def key(name: str) -> str:
    """A column's name without its typography: "Vx [m/s]" and "vx_mps" are both "vxmps"."""
    name = unicodedata.normalize("NFKC", name).lower()
    for spelling, unit in _UNIT_SPELLINGS:
        name = re.sub(spelling, unit, name)
    return re.sub(r"[\W_]", "", name)


@dataclass(frozen=True, slots=True)
class Column:
    index: int
    scale: float = 1.0
    is_time: bool = False
    """Its cells may be dates, or times of day."""
    may_hold_text: bool = False
    """A cell that is no number counts as empty."""


class UnitError(InputError):
    """A column is there, but has no unit that is known."""

    def __init__(self, message: str, index: int) -> None:
        super().__init__(message)
        self.index = index


@dataclass(frozen=True)
class Table:
    source: Source
    delimiter: str
    header_line: int
    names: list[str]
    keys: list[str]
    units: list[str]
    """The keys of the row below the header, if it holds no numbers. Otherwise empty strings."""
    notes: list[str]
    """The same for the row below that."""

    def find(self, stem: str, units: Mapping[str, float]) -> Column | None:
        """The column named `stem` and one of `units`, each of which maps to its size in SI."""
        sizes = {key(stem) + unit: size for unit, size in units.items()}
        found = [
            Column(index, size)
            for index, (name, unit) in enumerate(zip(self.keys, self.units, strict=True))
            if (size := sizes.get(name + unit, sizes.get(name))) is not None
        ]
        if len(found) > 1:
            first, second = (self.names[column.index] for column in found[:2])
            raise InputError(
                f"{self.source.name} has two columns for {stem}: {first!r} and {second!r}. "
                "Remove or rename one."
            )
        if found:
            return found[0]
        if key(stem) in self._stems:
            index = self._stems.index(key(stem))
            raise UnitError(
                f"{self.source.name}: the column {self.names[index]!r} has no unit that is known "
                f"here. Name it {spellings(stem, units)}.",
                index,
            )
        return None

    @cached_property
    def _stems(self) -> list[str]:
        """The keys, without any unit in brackets."""
        return [key(re.split(r"[(\[]", name)[0]) for name in self.names]

    def first(self, keys: Sequence[str], scale: float = 1.0) -> Column | None:
        """The leftmost column with one of these keys."""
        return next((Column(at, scale) for at, name in enumerate(self.keys) if name in keys), None)

    def holds_clock_times(self, column: Column) -> bool:
        return any(":" in cells[column.index] for _, cells, _ in islice(self._cells(), 5))

    def require(self, stem: str, units: Mapping[str, float]) -> Column:
        column = self.find(stem, units)
        if column is None:
            raise InputError(
                f"{self.source.name} has no {stem} column. Add one named {spellings(stem, units)}."
            )
        return column

    def refuse_empty(self, columns: Sequence[Column | None]) -> None:
        """Names any of these that has no number in any row."""
        empty = {place: column for place, column in enumerate(columns) if column}
        row = None
        for row in self.rows(columns):
            if not (empty := {place: c for place, c in empty.items() if row[place] is None}):
                return
        if row:
            names = ", ".join(self.names[column.index] for column in empty.values())
            raise InputError(
                f"{self.source.name} has columns with no number in any row: {names}. Record or "
                "export it again with those channels."
            )

    def rows(self, columns: Sequence[Column | None]) -> Iterator[Values]:
        """Those columns of each row, in SI. An absent column or an empty cell gives None."""
        used = [(place, c.index, c.scale) for place, c in enumerate(columns) if c is not None]
        rows = self._cells()
        preview = list(islice(rows, _PREVIEW_ROWS))
        read = NumberReader(cells[i] for _, cells, _ in preview for _, i, _ in used).read
        clocks = {c.index: Days() for c in columns if c and c.is_time and self.holds_clock_times(c)}
        lenient = {c.index for c in columns if c and c.may_hold_text}
        last_cells = [cells[-1] for _, cells, ended in preview if ended]
        for line_number, cells, ended in chain(preview, rows):
            if not ended and _looks_cut(cells[-1], last_cells):
                self.source.warn_of_cut()
                return
            values: Values = [None] * len(columns)
            try:
                for place, index, scale in used:
                    if index in clocks and (value := clocks[index].read(cells[index])) is not None:
                        values[place] = value
                    elif index in lenient and not is_number(cells[index]):
                        continue
                    elif (value := read(cells[index])) is not None:
                        values[place] = value * scale
            except ValueError as error:
                raise InputError(
                    f"{self.source.name}, line {line_number}: {cells[index][:40]!r} under "
                    f"{self.names[index]!r} {error}. Write plain numbers, such as 1234.5."
                ) from None
            yield values

    def whole_rows(self, columns: Sequence[Column | None]) -> Iterator[list[float]]:
        for row in self.rows(columns):
            values = [value for value in row if value is not None and isfinite(value)]
            if len(values) == len(row):
                yield values
            else:
                self.source.warn("Rows with an empty or non-finite reading were skipped.")

    def _cells(self) -> Iterator[tuple[int, list[str], bool]]:
        """The line number and cells of each row of data, and whether its line was ended."""
        width = len(self.names)
        lines = enumerate(text.lines(self.source.chunks(), self.source.name), 1)
        last_row = self.header_line
        for number, line in islice(lines, self.header_line, None):
            cells = _split(line, self.delimiter)
            if not _holds_data(cells):
                if number - last_row > MAX_EMPTY_LINES:
                    self._refuse_more_data(lines, last_row)
                    return
                if last_row > self.header_line and _is_remark(cells):
                    self.source.warn("Lines of text among the rows were skipped.")
                continue
            last_row = number
            if len(cells) < width:
                if not any(rest.strip() for _, rest in islice(lines, 10)):
                    self.source.warn_of_cut()
                    return
                raise self._ragged(number, len(cells), "Mend or remove that line.")
            if len(cells) > width and "".join(cells[width:]).strip():
                advice = "If numbers have decimal commas, save the file with semicolons."
                raise self._ragged(number, len(cells), advice)
            yield number, cells[:width], line.endswith("\n") or len(cells) > width

    def _refuse_more_data(self, lines: Iterator[tuple[int, str]], last_row: int) -> None:
        """A spreadsheet may pad its export with empty rows, up to its own limit of 2^20."""
        padding = islice(lines, 1 << 20)
        if any(line.strip(_DELIMITERS + "\n") for _, line in padding) or next(lines, None):
            raise InputError(
                f"{self.source.name} has over {MAX_EMPTY_LINES:,} lines with no data after line "
                f"{last_row}, which is the limit. Remove them."
            )

    def _ragged(self, line_number: int, count: int, advice: str) -> InputError:
        return InputError(
            f"{self.source.name}, line {line_number}: {count} cells, where the header has "
            f"{len(self.names)}. {advice}"
        )


def find_table(source: Source, is_header: Callable[[list[str]], bool]) -> Table | None:
    """The table whose header's keys pass the test, below any title rows."""
    lines = source.head_text.split("\n", MAX_TITLE_LINES + 2)
    for number, line in enumerate(lines[:MAX_TITLE_LINES], 1):
        if len(line) > text.MAX_LINE_CHARACTERS:
            return None
        for delimiter in _DELIMITERS:
            names = [name.strip() for name in _split(line.lstrip("#"), delimiter)]
            while names and not names[-1]:
                names.pop()
            if not 1 < len(names) <= MAX_COLUMNS:
                continue
            keys = [key(name) for name in names]
            if is_header(keys):
                below = [*lines[number : number + 2], "", ""][:2]
                units, notes = (_subheader(row, delimiter, len(names)) for row in below)
                return Table(source, delimiter, number, names, keys, units, notes)
    return None


def _subheader(line: str, delimiter: str, width: int) -> list[str]:
    cells = _split(line[: text.MAX_LINE_CHARACTERS], delimiter)
    keys = [] if _holds_data(cells) else [key(cell) for cell in cells]
    return (keys + [""] * width)[:width]


def _split(line: str, delimiter: str) -> list[str]:
    if delimiter == " ":
        return line.split()
    line = line.rstrip("\n")
    if '"' not in line:
        return line.split(delimiter)
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))


def _holds_data(cells: list[str]) -> bool:
    if not cells or _is_comment(cells[0]):
        return False
    return cells[0].replace(".", "", 1).isdecimal() or any(map(is_number, cells))


def _is_remark(cells: list[str]) -> bool:
    return bool("".join(cells).strip()) and not _is_comment(cells[0])


def _is_comment(first_cell: str) -> bool:
    return first_cell.startswith("#") and first_cell.lower() not in MISSING


def _looks_cut(cell: str, earlier_cells: list[str]) -> bool:
    """Whether a file's very last cell has fewer decimals, or less exponent, than all above it."""

    def tail(number: str) -> tuple[bool, bool, int]:
        mantissa, _, exponent = number.strip().lower().partition("e")
        decimals = re.split("[.,]", mantissa)[1:]
        return any(map(str.isdigit, mantissa)), exponent[-1:].isdigit(), len("".join(decimals))

    if re.fullmatch(r".*\d[eE][-+]?|\s*[-+]", cell):
        return True
    least = map(min, zip(*map(tail, earlier_cells), strict=True))
    return any(has < usual for has, usual in zip(tail(cell), least, strict=False))


def or_nan(value: float | None) -> float:
    return nan if value is None else value


def spellings(stem: str, units: Mapping[str, float]) -> str:
    return " or ".join(f"{stem}_{unit}" if unit else stem for unit in units)
