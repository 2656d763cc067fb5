"""Where a run's results go. Earlier results are never lost unless that is asked for."""

import re
from collections.abc import Iterable
from datetime import datetime
from itertools import count
from pathlib import Path

from seatloop.errors import SeatloopError

RESULT_FILES = ("summary.json", "trace.csv", "report.html", "junit.xml", "run.mcap")


def prepare_folder(
    out: Path | None,
    label: str,
    *,
    overwrite: bool = False,
    inputs: Iterable[Path] = (),
    names: Iterable[str] = RESULT_FILES,
) -> Path:
    """A new folder under `runs`, or `out` with any results in it moved to `earlier-N`."""
    try:
        if out is None:
            slug = re.sub(r"[^a-z0-9]+", "-", label.lower()).strip("-")[:40]
            return _new_folder(Path("runs"), f"{datetime.now():%Y%m%d-%H%M%S}-{slug}", "")
        out.mkdir(parents=True, exist_ok=True)
        earlier = [out / name for name in names if (out / name).exists()]
        for path in inputs:
            if any(path.exists() and path.samefile(result) for result in earlier):
                raise SeatloopError(f"{path} is an input, and is in --out. Name another folder.")
        if earlier and not overwrite:
            archive = _new_folder(out, "earlier", "-1")
            for path in earlier:
                path.rename(archive / path.name)
        else:
            for path in earlier:
                path.unlink()
    except OSError as error:
        raise SeatloopError(
            f"Can't write results to {out or 'runs'}: {error.strerror}. Close any of its files "
            "that are open, or name another folder with --out."
        ) from error
    return out


def _new_folder(parent: Path, stem: str, first_suffix: str) -> Path:
    parent.mkdir(exist_ok=True)
    for number in count(1):
        folder = parent / (stem + (f"-{number}" if number > 1 else first_suffix))
        try:
            folder.mkdir()
        except FileExistsError:
            continue
        break
    return folder
