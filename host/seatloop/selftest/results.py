"""A self-test's summary.json and selftest.zip, which say nothing of whose computer made them."""

import io
import platform
import re
import sys
import tempfile
import zipfile
from collections.abc import Iterable
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

from seatloop.selftest.job import SelfTest
from seatloop.selftest.runs import HAND, LAP, RIG
from seatloop.system.disk import write_file

ZIP_FILE = "selftest.zip"

_LIBRARIES = ("pyserial", "mpremote", "mpy-cross", "numpy")
_MEMBERS = {
    "summary.json": "summary.json",
    "report.html": "report.html",
    "run.mcap": f"{LAP}/run.mcap",
    "rig.mcap": f"{RIG}/run.mcap",
    "hand.mcap": f"{HAND}/run.mcap",
}


def summary_of(test: SelfTest, private: Iterable[str]) -> dict[str, Any]:
    """`private` are the names and paths to leave out, besides this computer's usual folders."""
    checks, examination = test.checks, test.examination
    statuses = [check.status for check in checks]
    verdict = "fail" if "fail" in statuses else "pass" if test.is_finished else "unfinished"
    board: dict[str, Any] = {"kind": None, "profile": test.profile.board.name}
    if examination:
        identity = examination.board.identity
        board |= {"kind": examination.board.kind, "runtime": identity.runtime}
        board |= {"machine": identity.machine, "imu": examination.board.imu["name"]}
    runs = examination.runs if examination else {}
    summary = {
        "version": 1,
        "kind": "selftest",
        "verdict": verdict,
        "message": (
            f"Of {len(checks)} checks, {statuses.count('pass')} passed, {statuses.count('fail')} "
            f"failed and {statuses.count('not tested')} were not tested."
        ),
        "board": board | {"rate_hz": test.profile.board.rate_hz},
        "rig": test.profile.rig.name,
        "versions": {
            "system": f"{platform.system()} {platform.machine()}",
            "python": platform.python_version(),
            **{name: version(name) for name in _LIBRARIES},
        },
        "checks": [asdict(check) for check in checks],
        "figures": examination.figures if examination else {},
        "runs": {name: asdict(run) | {"profile": {}} for name, run in runs.items()},
        "profile": test.profile.model_dump(mode="json"),
        "warnings": test.warnings,
    }
    folders = (Path.home(), Path.cwd(), Path(tempfile.gettempdir()), Path(sys.prefix))
    names = {*private, *(str(folder) for folder in folders if folder.name)}
    names |= {repr(name)[1:-1] for name in names}  # as an OSError quotes a Windows path
    starts = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    cleaned: dict[str, Any] = _without(re.compile(rf"(?:{starts})(?:[/\\][^\s'\"]*)?"), summary)
    return cleaned


def write_zip(folder: Path) -> None:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for member, name in _MEMBERS.items():
            if (folder / name).exists():
                archive.writestr(member, (folder / name).read_bytes())
    write_file(folder / ZIP_FILE, content.getvalue())


def _without(pattern: re.Pattern[str], value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without(pattern, part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_without(pattern, part) for part in value]
    return pattern.sub("(left out)", value) if isinstance(value, str) else value
