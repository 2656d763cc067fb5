"""Binary formats that seatloop knows and doesn't read, each with its way out."""

import zlib
from contextlib import suppress
from typing import NamedTuple

from seatloop.errors import InputError
from seatloop.inputs.source import Source

WHAT_TO_EXPORT = "the time, the speed, and the longitudinal and lateral acceleration"

_AIM = "Open it in Race Studio, and export it as CSV"
_SPREADSHEET = "Save its sheet as CSV"


class _Format(NamedTuple):
    name: str
    way_out: str
    mark: bytes = b""
    mark_at: int = 0
    suffix: str | None = None
    """For a format with no mark that is known."""


_FORMATS = (
    _Format("an AiM .xrk or .xrz log", _AIM, b"<hCNF"),
    _Format("an AiM .drk log", _AIM, suffix=".drk"),
    _Format(
        "a DuckDB database, as Le Mans Ultimate's logs are",
        "Drive live with `--from lmu`, or use DuckDB to export one CSV",
        b"DUCK",
        8,
    ),
    _Format("a Garmin FIT file", "Convert it to CSV", b".FIT", 8),
    _Format("an ASAM MDF measurement", "Export it from its tool as CSV", b"MDF     "),
    _Format("a MATLAB file", "Export it from MATLAB as CSV", b"MATLAB "),
    _Format("an SQLite database", "Export it from its app as CSV", b"SQLite format 3\0"),
    _Format("a Parquet table", "Convert it to CSV", b"PAR1"),
    _Format("a video", "Extract its telemetry as CSV", b"ftyp", 4),
    _Format("an Excel workbook", _SPREADSHEET, b"\xd0\xcf\x11\xe0"),
    _Format("a Racelogic .vbb log", "Export it as .vbo, or as CSV", suffix=".vbb"),
    _Format("a Race-Keeper log", "Export it from its software as CSV", suffix=".rkd"),
    _Format("a Cosworth Pi log", "Export it from Pi Toolbox as CSV", suffix=".pds"),
)


def refuse_unread(source: Source) -> None:
    """Raises InputError for any of them."""
    head, suffix = source.head, source.path.suffix.lower()
    with suppress(zlib.error):  # an .xrz is a packed .xrk
        head = zlib.decompressobj().decompress(head, 64) or head
    for name, way_out, mark, mark_at, usual_suffix in _FORMATS:
        if head.startswith(mark, mark_at) if mark else suffix == usual_suffix and b"\0" in head:
            raise _refusal(source, name, way_out)
    if suffix == ".ldx":
        raise InputError(
            f"{source.name} holds only a MoTeC log's laps. Give the .ld file beside it."
        )
    if "workbook.xml" in source.files:
        raise _refusal(source, "an Excel workbook", _SPREADSHEET)


def _refusal(source: Source, name: str, way_out: str) -> InputError:
    return InputError(
        f"{source.name} is {name}, which seatloop doesn't read. {way_out}, with {WHAT_TO_EXPORT}."
    )
