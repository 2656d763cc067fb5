"""The parts of a page that several reports have: what ran where, and the settings."""

from collections.abc import Mapping
from typing import Any

from seatloop.report.page import Page, Section
from seatloop.run.summary import BoardFacts
from seatloop.system.words import flattened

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


def add_what_ran_where(
    page: Page, board: BoardFacts, rig: str, *others: tuple[str, str]
) -> Section:
    section = page.section("What ran where", folded=True)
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
            *others,
        ],
    )
    return section


def motor_name(profile: Mapping[str, Any]) -> str:
    return str((profile.get("motor") or {}).get("name") or "")


def add_settings(section: Section, profile: Mapping[str, Any]) -> None:
    section.table(("Setting", "Value"), flattened(profile).items(), folded="Every setting")
