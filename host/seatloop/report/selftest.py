"""The report of `seatloop selftest`, and the words that it shares with the terminal."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from seatloop.report.facts import add_settings
from seatloop.report.page import Cell, Marked, Page, Tile, Tone
from seatloop.selftest.checks import Check

TONES: dict[str, Tone] = {"pass": "good", "fail": "bad", "unfinished": "warn", "not tested": "warn"}

_HEADINGS = {"fail": "Checks that failed", "pass": "Checks that passed", "not tested": "Not tested"}
_PARTS = {
    "kind": "Kind of board",
    "profile": "Board",
    "runtime": "Runtime",
    "machine": "Machine",
    "imu": "IMU",
    "rate_hz": "Ticks a second",
    "system": "Computer",
}


def figure(value: float | str | None, unit: str = "") -> str:
    if value is None:
        return ""
    return (
        value
        if value == "never"
        else f"{value if isinstance(value, str) else f'{value:g}'} {unit}".strip()
    )


def prediction(check: Check) -> str:
    return figure(check.predicted) + (", which differs" if check.differs else "")


def sentence(summary: Mapping[str, Any]) -> str:
    kind = summary["board"]["kind"]
    is_simulated = kind in ("virtual", "emulated")
    caveat = f" The board was {kind}, so this proves nothing about a real one." * is_simulated
    return f"{summary['message']}{caveat}"


def next_step(summary: Mapping[str, Any]) -> str:
    for check in summary["checks"]:
        if check["status"] == "fail":
            return f"Mend the first failure, {check['name']}. {check['remedy']}".strip()
    if summary["verdict"] == "unfinished":
        return "Run it again, to its end."
    if summary["board"]["kind"] != "physical":
        return "To test a real board, run `seatloop flash`, and then `seatloop selftest`."
    return "Send us selftest.zip, as CONTRIBUTING.md says. A pass is as useful as a failure."


def write_selftest_report(folder: Path, summary: Mapping[str, Any]) -> None:
    board, verdict = summary["board"], summary["verdict"]
    checks = [Check(**check) for check in summary["checks"]]
    subject = f"{board['kind'] or 'silent'} {board['profile']}"
    kind = f"selftest · {summary['rig']}"
    page = Page(kind, subject, verdict.capitalize(), sentence(summary), TONES[verdict])
    page.next_step, page.warnings = next_step(summary), summary["warnings"]
    statuses = [check.status for check in checks]
    page.top.tiles(
        Tile("Passed", str(statuses.count("pass"))),
        Tile("Failed", str(statuses.count("fail")), tone="bad" if "fail" in statuses else "plain"),
        Tile("Not tested", str(statuses.count("not tested"))),
        Tile("Unlike the prediction", str(sum(check.differs for check in checks))),
    )
    for status, heading in _HEADINGS.items():
        if rows := [_row(check) for check in checks if check.status == status]:
            is_folded = status != "fail" and ("fail" in statuses or status != "pass")
            section = page.section(f"{heading} ({len(rows)})", folded=is_folded)
            section.table(list(rows[0]), [list(row.values()) for row in rows])
            if status != "not tested":
                section.text(
                    "Predictions come from the emulated Pico and from the IMU's datasheet. A "
                    "figure that is a quarter away from one is marked, and fails nothing."
                )
    section = page.section("What ran where", folded=True)
    facts = {**board, **summary["versions"]}
    section.table(
        ("Part", "What it was"),
        [(_PARTS.get(key, key), str(fact)) for key, fact in facts.items() if fact],
    )
    add_settings(section, summary["profile"])
    page.write(folder / "report.html")


def _row(check: Check) -> dict[str, Cell]:
    """By the heading of each column."""
    notes = f"{check.detail} {check.remedy}".strip()
    if check.status == "not tested":
        return {"Check": check.name, "Why not": notes}
    return {
        "Check": Marked(check.name, TONES[check.status]),
        "Value": figure(check.value, check.unit),
        "Limit": figure(check.limit),
        "Predicted": Marked(prediction(check), "warn") if check.differs else prediction(check),
        "Notes": notes,
    }
