"""A pass in CI must mean that the tests ran."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("code", "status", "said"),
    [
        ("def test(): pytest.skip('other system: no pty')", 0, "1  The test is for another"),
        ("def test(): pytest.skip('there is no Chromium')", 1, "NOT ALLOWED: there is no Chromium"),
        ("pytest.importorskip('absent')", 1, "NOT ALLOWED: could not import 'absent'"),
    ],
)
def test_a_skip_fails_unless_its_reason_is_listed(code, status, said, tmp_path):
    (tmp_path / "test_one.py").write_text(f"import pytest\n{code}\n")
    options = ("--junitxml=one.xml", "--disable-plugin-autoload")
    subprocess.run([sys.executable, "-m", "pytest", *options], cwd=tmp_path, capture_output=True)
    command = [sys.executable, ROOT / "tests/tools/skips.py", tmp_path]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, said in result.stdout) == (status, True), result.stdout


def test_every_test_file_is_in_one_subject_of_the_long_tests():
    lines = re.findall(r"^LONG_\w+ := (.*)", (ROOT / "Makefile").read_text(), re.MULTILINE)
    places = [path for line in lines for word in line.split() for path in ROOT.glob(word)]
    for file in set(ROOT.glob("tests/**/test_*.py")) - set(ROOT.glob("tests/windows/*")):
        assert sum(file.is_relative_to(place) for place in places) == 1, file
