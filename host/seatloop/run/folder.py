"""Where a run's results go. Earlier results stay in place until the new ones are whole."""

import contextlib
import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from seatloop.errors import SeatloopError
from seatloop.system.disk import write_file

_SUMMARY = "summary.json"
RESULT_FILES = (_SUMMARY, "trace.csv", "report.html", "junit.xml", "run.mcap", "cue.csv")
LOCK_FILE = ".seatloop-lock"

_NAME_ADVICE = (
    'Check that the drive is there and can be written to, and that no name holds < > : " | ? or *'
    if sys.platform == "win32"
    else "Check the path and its permissions"
)


@dataclass
class Results:
    folder: Path
    """Where they are once the command has finished."""
    draft: Path
    """Where to write them: `folder` itself, unless that holds earlier results."""
    overwrite: bool = False
    """Whether the earlier results are then deleted, rather than set aside."""


@contextlib.contextmanager
def results_folder(
    out: Path | None,
    label: str,
    *,
    overwrite: bool = False,
    inputs: Iterable[Path] = (),
    names: Iterable[str] = RESULT_FILES,
) -> Iterator[Results]:
    """Lock `out` against other runs. If it is None, a new folder in `runs` is used.

    Earlier results with these `names` give way to the new only if the block raises nothing.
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
            earlier = [Path(name) for name in names if (folder / name).exists()]
            _require_replaceable([folder / name for name in earlier], inputs)
            draft = _new_folder(folder, "unfinished", "-1") if earlier else folder
        except OSError as error:
            raise SeatloopError(
                f"Can't write results to {out or 'runs'}: {_reason(error)}. {_NAME_ADVICE}, or "
                "name another folder with --out."
            ) from error
        results = Results(folder, draft, overwrite)
        if earlier:
            stack.enter_context(_replacing(earlier, results))
        yield results


def files_of_run(folder_name: str) -> list[str]:
    """The names of the results that a command keeps in a folder inside its own."""
    return [f"{folder_name}/{name}" for name in RESULT_FILES]


def write_summary(folder: Path, summary: Mapping[str, Any]) -> None:
    from importlib.metadata import version

    signed = {"seatloop": version("seatloop"), **summary}
    write_file(folder / _SUMMARY, f"{json.dumps(signed, indent=2)}\n".encode())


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


def _require_replaceable(earlier: list[Path], inputs: Iterable[Path]) -> None:
    """Before the run, so that it isn't made in vain."""
    for path in inputs:
        if path.exists() and any(map(path.samefile, earlier)):
            raise SeatloopError(f"{path} is an input, and is in --out. Name another folder.")
    for path in earlier:
        if path.is_dir():
            raise SeatloopError(f"{path} is a folder, and has a result's name. Name another --out.")
        try:
            path.rename(path)  # which Windows refuses while the file is open
        except OSError as error:
            raise SeatloopError(
                f"Can't replace {path}: {_reason(error)}. Nothing was changed. Close the program "
                "that has it open, or name another folder with --out."
            ) from error


@contextlib.contextmanager
def _replacing(earlier: list[Path], results: Results) -> Iterator[None]:
    folder, draft = results.folder, results.draft
    try:
        yield
        archive = _swap(earlier, results)
    except BaseException as error:
        _remove_if_empty(draft)
        where = f" What this run wrote is in {draft}." if draft.exists() else ""
        error.add_note(f"The earlier results in {folder} are unchanged.{where}")
        raise
    _remove_if_empty(draft)
    if results.overwrite:
        for name in earlier:
            with contextlib.suppress(OSError):  # then it is only set aside
                (archive / name).unlink()
    _remove_if_empty(archive)


def _swap(earlier: list[Path], results: Results) -> Path:
    """Set the earlier results aside and move the new in, all or none. Returns where those went.

    The summary leaves first and comes last, so a kill never leaves it with another run's files.
    """
    folder, draft = results.folder, results.draft
    new = [path.relative_to(draft) for path in draft.rglob("*") if path.is_file()]
    leaving = [name for name in {*earlier, *new} if (folder / name).exists()]
    archive = _new_folder(folder, "earlier", "-1")
    moves = [(folder / name, archive / name) for name in _summary_first(leaving)]
    moves += [(draft / name, folder / name) for name in reversed(_summary_first(new))]
    with contextlib.ExitStack() as undo:
        undo.callback(_remove_if_empty, archive)
        for source, target in moves:
            try:
                target.parent.mkdir(exist_ok=True)
                source.rename(target)
            except OSError as error:
                raise SeatloopError(
                    f"Can't move {source}: {_reason(error)}. Close the program that has it open."
                ) from error
            undo.callback(target.rename, source)
        undo.pop_all()
    return archive


def _summary_first(names: list[Path]) -> list[Path]:
    return sorted(names, key=lambda name: (name.name != _SUMMARY, len(name.parts), name))


def _remove_if_empty(folder: Path) -> None:
    for each in (*folder.glob("*/"), folder):
        with contextlib.suppress(OSError):
            each.rmdir()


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
