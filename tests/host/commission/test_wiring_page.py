"""A builder wires what the page shows, so it must be what the shipped profiles say."""

import re
from pathlib import Path
from xml.etree import ElementTree

import pytest

from seatloop.profile import load_profile
from seatloop.profile.loading import shipped_names

DOCS = Path(__file__).parents[3] / "docs"


@pytest.mark.parametrize("board", sorted(set(shipped_names("board")) - {"pico-step"}))
def test_each_boards_table_and_diagram_show_its_profiles_pins(board):
    pins = load_profile(board, "seat-mover").pins
    diagram = f"images/wiring-{'pico' if board == 'pico2' else board}.svg"
    sections = (DOCS / "wiring.md").read_text(encoding="utf-8").split("\n## ")
    (section,) = (section for section in sections if f"({diagram})" in section)

    rows = re.findall(r"^\| (.+) \| ([\d, ]+) \|$", section, re.MULTILINE)
    expected = {
        "Servos": pins.servos,
        **{f"Motor {n}: PWM, direction, enable": three for n, three in enumerate(pins.motors, 1)},
        **({"Pots": pins.pots} if pins.pots else {}),
        **({"Dead-man": (pins.dead_man,)} if pins.dead_man else {}),
        "SDA, SCL": (pins.sda, pins.scl),
        "Emergency stop": (pins.emergency_stop,),
        "Button": (pins.button,),
    }
    assert {job: tuple(map(int, numbers.split(","))) for job, numbers in rows} == expected

    labels = ElementTree.parse(DOCS / diagram).findall(".//*[@id]")
    assert {label.get("id"): int(label.text.lstrip("GPIO")) for label in labels} == {
        **{f"servo-{n}": pin for n, pin in enumerate(pins.servos, 1)},
        "sda": pins.sda,
        "scl": pins.scl,
        "emergency-stop": pins.emergency_stop,
        "button": pins.button,
    }


@pytest.mark.parametrize(("board", "column"), [("pico", 0), ("pico2", 0), ("pico-step", 1)])
def test_the_step_drives_table_shows_the_profiles_pins(board, column):
    pins = load_profile(board, "four-post-step").pins
    page = (DOCS / "wiring.md").read_text(encoding="utf-8")
    rows = re.findall(
        r"^\| (?:Drive \d.*?|Release|Belts' enable) \|([\d, ]+)\|([\d, ]+)\|$", page, re.M
    )
    assert [tuple(map(int, row[column].split(","))) for row in rows if row[column].strip()] == [
        *pins.steppers,
        (pins.drive_release,),
        (pins.belt_enable,),
    ]


def test_the_step_drives_diagram_shows_the_picos_pins():
    pins = load_profile("pico", "four-post-step").pins
    labels = ElementTree.parse(DOCS / "images/wiring-step-dir.svg").findall(".//*[@id]")
    assert {label.get("id"): int(label.text.lstrip("GP")) for label in labels} == {
        **dict(zip(("step", "direction", "ready", "home"), pins.steppers[0], strict=True)),
        "release": pins.drive_release,
        "belt-enable": pins.belt_enable,
    }
