"""Where a run's results go. Earlier results are never lost unless that is asked for."""

import contextlib
import json
import re
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from seatloop.errors import SeatloopError

RESULT_FILES = ("summary.json", "trace.csv", "report.html", "junit.xml", "run.mcap", "cue.csv")
LOCK_FILE = ".seatloop-lock"

_NAME_ADVICE = (
    'Check that the drive is there and can be written to, and that no name holds < > : " | ? or *'
    if sys.platform == "win32"
    else "Check the path and its permissions"
)


@contextlib.contextmanager
def results_folder(
    out: Path | None,
    label: str,
    *,
    overwrite: bool = False,
    inputs: Iterable[Path] = (),
    names: Iterable[str] = RESULT_FILES,
) -> Iterator[Path]:
    """Yield `out`, locked against other runs and cleared of earlier results with these `names`.

    If `out` is None, a new folder in `runs` is used.
    """
    with contextlib.ExitStack() as stack:
        try:
            if out is None:
                slug = re.sub(r"[^a-z0-9]+", "-", label.lower()).strip("-")[:40]
                folder = _new_folder(Path("runs"), f"{datetime.now():%Y%m%d-%H%M%S}-{slug}", "")
            else:
                folder = out
                out.mkdir(parents=True, exist_ok=True)
                stack.enter_context(_lock(out))
                _clear(out, names, inputs, overwrite=overwrite)
        except OSError as error:
            raise SeatloopError(
                f"Can't write results to {out or 'runs'}: {_reason(error)}. {_NAME_ADVICE}, or "
                "name another folder with --out."
            ) from error
        yield folder


def write_summary(folder: Path, summary: Mapping[str, Any]) -> None:
    (folder / "summary.json").write_text(json.dumps(summary, indent=2) + "\n", encoding="ascii")


def _lock(out: Path) -> contextlib.AbstractContextManager[object]:
    """Take an OS file lock. The file's presence means nothing, so a killed run leaves no lock."""
    from filelock import FileLock, Timeout

    try:
        return FileLock(out / LOCK_FILE, thread_local=False).acquire(blocking=False)
    except Timeout:
        raise SeatloopError(
            f"Another seatloop is writing its results to {out}. Nothing was changed. Wait for it "
            "to end, or name another folder with --out."
        ) from None


def _clear(out: Path, names: Iterable[str], inputs: Iterable[Path], *, overwrite: bool) -> None:
    """Clear all earlier results or none. All are moved first, which fails on Windows if open."""
    earlier = [name for name in names if (out / name).exists()]
    for path in inputs:
        if any(path.exists() and path.samefile(out / name) for name in earlier):
            raise SeatloopError(f"{path} is an input, and is in --out. Name another folder.")
    if not earlier:
        return
    archive = _new_folder(out, "earlier", "-1")
    moved: list[str] = []
    for name in earlier:
        try:
            (archive / name).parent.mkdir(exist_ok=True)
            (out / name).rename(archive / name)
        except OSError as error:
            for other in moved:
                (archive / other).rename(out / other)
            shutil.rmtree(archive)
            raise SeatloopError(
                f"Can't {'replace' if overwrite else 'set aside'} {out / name}: {_reason(error)}. "
                "Nothing was changed. Close the program that has it open, or name another folder "
                "with --out."
            ) from error
        moved.append(name)
    if overwrite:
        for name in earlier:
            (archive / name).unlink()  # fails on a folder that has a result's name
        shutil.rmtree(archive)


def _reason(error: OSError) -> str:
    return (error.strerror or str(error)).rstrip(".")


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
