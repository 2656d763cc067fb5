"""What a tuning or a design changed in a profile, in words."""

from collections.abc import Iterator, Mapping
from typing import Any

from seatloop.profile.cueing import CUES
from seatloop.report.page import Page
from seatloop.system.words import listed, setting_text

Changes = Mapping[str, tuple[Any, Any]]

_MOST_LISTED = 6
# The name and unit of each setting that a driver would feel, by its key without the axis.
_FELT = {
    "gain": ("Overall gain", ""),
    "quickness": ("Quickness", ""),
    "direct": ("Direct cue, in place of a washout", ""),
    "swing_g": ("Most swing of the head", " g"),
    "tracking_radps": ("How quickly the rig tracks the cue", " rad/s"),
    "tilt_rate_dps": ("Fastest tilt", " deg/s"),
    "lead_s": ("How far the cue looks ahead", " s"),
    "smoothing_hz": ("Smoothing", " Hz"),
}
_OF_AN_AXIS = {
    "gain": ("gain", ""),
    "limit_deg": ("limit", " deg"),
    "limit_mm": ("limit", " mm"),
}
_OTHER_TABLES = {
    "motor": "the motor's datasheet",
    "plant": "the model of the actuator",
    "actuators": "the actuators' own settings",
    "effects": "the road effects",
    "rig": "the rig's dimensions or limits",
    "payload": "the payload",
}


def add_changes(page: Page, changes: Changes) -> None:
    section = page.section("What changed")
    if not changes:
        section.text("No setting changed.")
        return
    felt = sorted(_felt(changes), key=lambda row: -row[0])[:_MOST_LISTED]
    if felt:
        section.table(("Largest changes to the cueing", "Before", "After"), [r[1:] for r in felt])
    tables = {key.partition(".")[0] for key in changes}
    if others := [words for table, words in _OTHER_TABLES.items() if table in tables]:
        section.text(f"rig.toml {'also ' * bool(felt)}changes {listed(others)}.")
    section.table(
        ("Setting", "Before", "After"),
        [(f"`{key}`", *map(_shown, values)) for key, values in changes.items()],
        folded=f"Every key that changed ({len(changes)})",
    )


def _felt(changes: Changes) -> Iterator[tuple[float, str, str, str]]:
    """The size of each change, from 0 to 1, and its row."""
    for key, (old, new) in changes.items():
        match key.split("."):
            case ["cueing", name] if name in _FELT:
                label, unit = _FELT[name]
            case ["cueing", axis, name] if axis in CUES and name in _OF_AN_AXIS:
                label, unit = _OF_AN_AXIS[name]
                label = f"{axis.replace('_', ' ').capitalize()}: {label}"
            case _:
                continue
        size = abs((new or 0) - (old or 0)) / (max(old or 0, new or 0) or 1)
        yield size, label, _shown(old, unit), _shown(new, unit)


def _shown(value: Any, unit: str = "") -> str:
    if value is None or isinstance(value, bool):
        return {None: "not set", True: "on", False: "off"}[value]
    return setting_text(value).removesuffix(".0" * isinstance(value, float)) + unit
