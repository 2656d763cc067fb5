"""The manual is held to the product: its links, its settings and its commands."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from seatloop.profile import Profile
from seatloop.profile.actuators import kind_named
from support.commands import seatloop, summary_in

ROOT = Path(__file__).parents[1]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
}
NEED_NO_HARDWARE = (
    "README.md",
    "docs/checking.md",
    "docs/controllers.md",
    "docs/cueing.md",
    "docs/sizing.md",
    "docs/testing.md",
)
COMMANDS = [
    command
    for page in NEED_NO_HARDWARE
    for block in re.findall(r"```sh\n(.*?)```", PAGES[page], re.S)
    for command in re.findall(r"^seatloop (.*)", block, re.M)
    if "--port auto" not in command
]


def anchors_in(path):
    headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES)
def test_every_link_leads_somewhere_and_every_page_is_linked(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        path = (ROOT / page).parent / target if target else ROOT / page
        assert path.exists(), target
        assert not anchor or anchor in anchors_in(path), f"{target}#{anchor}"
    assert page == "README.md" or f"({page})" in PAGES["README.md"]


def test_the_manual_stays_short():
    assert len(PAGES.keys() - {"README.md"}) <= 23
    assert sum(len(text.split()) for text in PAGES.values()) <= 37_000


def test_every_setting_is_described():
    names = ("profiles", "rigs", "cueing", "controllers", "sizing")
    text = "".join(PAGES[f"docs/{name}.md"] for name in names)
    tables = [*Profile.model_json_schema()["$defs"].values()]
    tables += [
        kind_named(name).model_json_schema()
        for name in ("servo", "motor", "step-dir", "controller")
    ]
    keys = {key for table in tables for key in table["properties"]}
    assert keys - set(re.findall(r"`(\w+)[` ]", text)) == set()


@pytest.mark.long
@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_that_needs_no_hardware_runs(command, tmp_path):
    arguments = shlex.split(command, comments=True)
    result = seatloop(*arguments, *(["--seconds", 1] * ("drive" in arguments)), cwd=tmp_path)
    is_idle = "--dashboard" in command  # nobody opens it here, so nothing is driven
    assert result.returncode == ("exits with 1" in command or is_idle), (
        result.stdout + result.stderr
    )
    assert ("Nothing was driven" in result.stdout) == is_idle
    assert "Report: " in result.stdout


@pytest.mark.long
def test_the_actuator_guide_leads_to_the_verdicts_that_it_shows(tmp_path):
    guide = PAGES["docs/choosing-an-actuator.md"]
    payload, servo = re.findall(r"```toml\n(.*?)```", guide, re.S)
    assert seatloop("init", cwd=tmp_path).returncode == 0
    with (tmp_path / "rig.toml").open("a") as rig:
        rig.write(payload)
    (tmp_path / "servo.toml").write_text(servo)
    for command, shown in re.findall(r"^\$ seatloop (.*?)\n(.*?)(?=^\$|^```)", guide, re.M | re.S):
        result = seatloop(*shlex.split(command), cwd=tmp_path)
        assert result.returncode == 0, result.stdout + result.stderr
        for verdict in re.findall(r"^[A-Z][A-Z, ]+[A-Z]  ", shown, re.M):
            assert verdict in result.stdout, command
    choice = summary_in(tmp_path / "choice")
    assert choice["figures"]["verdict"]["texts"] == ["too weak", "heat not judged"]
    assert choice["best"] == "servo"


@pytest.mark.long
def test_the_plugins_examples_pass(tmp_path):
    examples = "\n\n".join(re.findall(r"```python\n(.*?)```", PAGES["docs/testing.md"], re.S))
    (tmp_path / "test_examples.py").write_text(examples)
    command = [sys.executable, "-m", "pytest"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert f" {examples.count('def test_')} passed" in result.stdout, result.stdout
