"""The manual's recipe for a new setting works, in a copy of the project."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/firmware.md").read_text(encoding="utf-8")
RECIPE = PAGE.split("## Adding a setting")[1].split("\n## ")[0]
EDITS = re.findall(r"^--- (.*)\n (.*\n)((?:\+.*\n)+)", RECIPE, re.M)


@pytest.mark.slow
def test_a_setting_is_added_to_a_stage_and_proved(tmp_path):
    for folder in ("host", "firmware", "tests/rules", "tests/support"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    assert len(EDITS) == RECIPE.count("\n--- ")
    for name, line, added in EDITS:
        source = (tmp_path / name).read_text(encoding="utf-8")
        assert source.count(f"\n{line}") == 1, f"{line!r} must stand once in {name}"
        source = source.replace(f"\n{line}", f"\n{line}" + re.sub(r"(?m)^\+", "", added))
        (tmp_path / name).write_text(source, encoding="utf-8")

    path = os.pathsep.join(str(tmp_path / folder) for folder in ("host", "firmware", "tests"))
    commands = re.search(r"```sh\n(.*?)```", RECIPE, re.S)[1].splitlines()
    for command, said in zip(commands, ("2 passed", "PASS"), strict=True):
        result = subprocess.run(
            [sys.executable, "-m", *shlex.split(command)],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": path},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        assert result.returncode == 0 and said in result.stdout, result.stdout + result.stderr
