"""The parts of a page that several reports have: what ran where, and the settings."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from seatloop.report.page import Page, Section
from seatloop.run.summary import LIVE_AXES, LIVE_CAR, LIVE_IMU, BoardFacts, RunSummary

_BOARDS = {
    "virtual": (
        "The firmware's own files ran on this computer, against a simulated rig and IMU. That "
        "tests its logic and arithmetic. It proves nothing about deadlines, the machine code that "
        "a chip runs, wiring or real actuators."
    ),
    "emulated": (
        "The firmware ran on the stock MicroPython image in an RP2040 emulator, against a "
        "simulated rig and IMU. That tests its machine code, its allocation and its timing in "
        "emulated cycles. It proves nothing about real silicon, USB, wiring or real actuators."
    ),
    "physical": (
        "The firmware ran on a real board, in real time. That tests its arithmetic, its deadlines "
        "and the link. The rig's own motion is known only if an IMU on the rig measured it."
    ),
}
_LIVE_FORMATS = (LIVE_IMU.format, LIVE_CAR.format, LIVE_AXES.format)  # a game is known by packets


def is_live(summary: RunSummary) -> bool:
    """Whether the input came from a game or a person, and not from a recording."""
    return summary.packets is not None or summary.input.format in _LIVE_FORMATS


def add_what_ran_where(page: Page, board: BoardFacts, rig: str) -> Section:
    section = page.section("What ran where")
    section.note(f"{board.kind.capitalize()} board. {_BOARDS[board.kind]}", "plain")
    rig += "" if board.kind == "physical" else ", simulated"
    firmware = f"The copy in {board.firmware_folder}," if board.firmware_folder else "Running"
    section.table(
        ("Part", "What it was"),
        [
            ("Board", f"{board.profile} on {board.port}: {board.machine}"),
            ("Firmware", f"{firmware} on {board.runtime}, {board.rate_hz:,} ticks a second"),
            ("Rig", f"{rig}, with its outputs {'on' if board.outputs else 'off'}"),
            ("IMU", board.imu or "None answered"),
        ],
    )
    return section


def add_settings(section: Section, profile: Mapping[str, Any]) -> None:
    section.table(("Setting", "Value"), flattened(profile).items(), folded="Every setting")


def flattened(table: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    """Each setting by the name that `--set` takes, with its value as text."""
    settings: dict[str, str] = {}
    for key, value in table.items():
        if isinstance(value, Mapping):
            settings |= flattened(value, f"{prefix}{key}.")
        elif value is not None:
            settings[prefix + key] = value if isinstance(value, str) else json.dumps(value)
    return settings


def listed(words: Sequence[str], conjunction: str = "and") -> str:
    """Such as "a, b and c"."""
    return f"{', '.join(words[:-1])} {conjunction} {words[-1]}" if words[1:] else "".join(words)


def rounded(value: float) -> str:
    """Three significant figures, or a whole number from 1,000 up. It never has an exponent."""
    return f"{value:,.0f}" if abs(value) >= 999.5 else f"{round(value, 4) + 0.0:.3g}"
