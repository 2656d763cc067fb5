"""The figures that a comparison takes from each kind of summary, of any release."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

Stored = Mapping[str, Any]
"""A summary.json, or a table in it."""

_NEEDS = {
    "stroke": ("Stroke", "{position}"),
    "peak_speed": ("Peak speed", "{position}/s"),
    "peak_acceleration": ("Peak acceleration", "{position}/s2"),
    "static_load": ("Static load", "{load}"),
    "peak_load": ("Peak load", "{load}"),
    "rms_load": ("RMS load", "{load}"),
    "peak_power_w": ("Peak power", "W"),
    "peak_current_a": ("Peak current", "A"),
    "rms_current_a": ("RMS current", "A"),
    "peak_voltage_v": ("Peak voltage", "V"),
    "peak_rpm": ("Peak speed of the motor", "rpm"),
    "static_torque_nm": ("Static torque of the motor", "N m"),
    "peak_torque_nm": ("Peak torque of the motor", "N m"),
    "rms_torque_nm": ("RMS torque of the motor", "N m"),
}


@dataclass(frozen=True)
class Figure:
    label: str
    value: float | None = None
    unit: str = ""
    uncertainty: float | None = None
    """One standard deviation. Only `measure` reports one."""
    status: str = "measured"
    """Or as `measure` gives it, such as "lower_bound"."""
    words: str = ""
    """For a fact that is not a number."""


Figures = Iterator[tuple[str, Figure]]


def run_figures(summary: Stored) -> Figures:
    firmware = summary["firmware"]
    yield from _lap_figures(summary, [summary["input"]])
    yield from _limit_figures(summary)
    yield _heat_figure(need.get("heat_pct") for need in summary.get("needs") or ())
    yield from _need_figures(summary)
    yield from _board_figures(summary["board"])
    yield from _fault_figures(summary)
    yield "peak_braking_g", _amount("Peak braking", firmware["peak_braking_g"], "g")
    yield "peak_cornering_g", _amount("Peak cornering", firmware["peak_cornering_g"], "g")
    yield "crashes", _amount("Crashes", len(firmware["crashes"]))
    yield "stops", _amount("Stops", len(summary["stops"]))
    lag_ms = summary.get("motion", {}).get("lag_ms")
    yield "motion_lag_ms", _amount("Setpoint to seat", lag_ms, "ms")


def size_figures(summary: Stored) -> Figures:
    felt = summary.get("felt", {})
    yield from _lap_figures(summary, [summary["input"]])
    yield from _limit_figures(summary)
    yield "load_limited_pct", _amount("Over the rated load", summary["limited_pct"]["load"], "%")
    yield "force_error_pct", _amount("Error in felt force", felt.get("force_error_pct"), "%")
    yield "rate_error_pct", _amount("Error in felt rate", felt.get("rate_error_pct"), "%")
    yield from _margin_figures(margins_of(summary))
    yield "candidate", _fact("Candidate", summary["candidate"]["name"])
    yield from _need_figures(summary)


def tune_figures(summary: Stored) -> Figures:
    after, untuned = summary["after"], summary["before"]["held_back"]
    yield from _lap_figures(summary, summary["inputs"])
    yield "untuned_cue_score", _amount("Cue score before tuning", untuned.get("score"))
    yield "limited_pct", _amount("At a travel or speed limit", after["limited_pct"], "%")
    yield "peak_load", _amount("Peak load needed", after["peak_load"], summary["load_unit"])
    yield from _margin_figures(margins_of(summary))


def measure_figures(summary: Stored) -> Figures:
    yield "rig", _fact("Rig", summary["rig"])
    yield from _board_figures(summary["board"])
    yield from _fault_figures(summary)
    for key, figure in summary.get("figures", {}).items():
        value, uncertainty = _number(figure["value"]), _number(figure["uncertainty"])
        status = str(figure.get("status", "measured"))
        yield key, Figure(str(figure["label"]), value, str(figure["unit"]), uncertainty, status)


def selftest_figures(summary: Stored) -> Figures:
    yield "verdict", _fact("Verdict", summary["verdict"])
    yield "seatloop", _fact("seatloop", summary["seatloop"])
    yield from _board_figures(summary["board"])
    for check in summary["checks"]:
        name, value, status = str(check["name"]), check["value"], check["status"]
        if isinstance(value, int | float):
            yield name, _amount(name, value, check["unit"] + " (fails)" * (status == "fail"))
        else:
            yield name, _fact(name, status if value in (None, "yes", "no") else value)


def margins_of(summary: Stored) -> list[Stored]:
    """Of a candidate, or of the cueing that was tuned for it."""
    return list(summary.get("after", summary).get("margins", ()))


def _lap_figures(summary: Stored, laps: list[Stored]) -> Figures:
    cue = summary.get("cue", {})
    swing_g = cue.get("head_swing_g") or {}
    yield "verdict", _fact("Verdict", summary["verdict"])
    yield "input", _fact("Input", ", ".join(lap["name"] for lap in laps))
    if len(laps) == 1:
        yield "start_s", _amount("From", laps[0]["start_s"], "s")
        yield "end_s", _amount("To", laps[0]["end_s"], "s")
    yield "rig", _fact("Rig", summary["rig"])
    yield "cue_score", _amount("Cue score", cue.get("score"))
    yield "seat_score", _amount("Score at the seat", cue.get("seat_score"))
    yield "cue_lag_ms", _amount("Game to seat", cue.get("lag_ms"), "ms")
    yield "head_swing_rms_g", _amount("Head swing, RMS", swing_g.get("rms"), "g")
    yield "head_swing_p99_g", _amount("Head swing, 99th percentile", swing_g.get("p99"), "g")


def _limit_figures(summary: Stored) -> Figures:
    ticks = summary["ticks"]
    for limit in ("travel", "speed"):
        share_pct = 100 * summary["limited_ticks"][limit] / ticks if ticks else None
        yield f"{limit}_limited_pct", _amount(f"At the {limit} limit", share_pct, "%")


def _margin_figures(margins: list[Stored]) -> Figures:
    least_pct = min((margin["margin_pct"] for margin in margins), default=None)
    yield "strength_margin_pct", _amount("Smallest strength margin", least_pct, "%")
    # That margin is of RMS current or torque, and the heat goes with its square.
    yield _heat_figure((100 - m["margin_pct"]) ** 2 / 100 for m in margins if m["name"] == "Heat")


def _heat_figure(heats_pct: Iterable[float | None]) -> tuple[str, Figure]:
    return "heat_pct", _amount("Heat in a race, of its rating", _largest(heats_pct), "%")


def _need_figures(summary: Stored) -> Figures:
    needs = summary.get("needs") or []
    legs = needs[: len(needs) - len(summary.get("extras", ()))]
    for key, (label, unit) in _NEEDS.items():
        if (most := _largest(need.get(key) for need in legs)) is not None:
            yield key, _amount(f"{label} needed", most, unit.format_map(summary.get("units", {})))


def _board_figures(board: Stored) -> Figures:
    yield "board", _fact("Board", f"{board['kind']} {board['profile']}")
    if folder := board.get("firmware_folder"):
        yield "firmware_folder", _fact("Firmware copy", folder)


def _fault_figures(summary: Stored) -> Figures:
    if faults := summary.get("faults"):
        yield "faults", _fact("Injected faults", ", ".join(faults))


def _largest(values: Iterable[float | None]) -> float | None:
    return max((value for value in values if value is not None), key=abs, default=None)


def _amount(label: str, value: float | None, unit: str = "") -> Figure:
    return Figure(label, _number(value), str(unit))


def _fact(label: str, words: str) -> Figure:
    return Figure(label, words=str(words))


def _number(value: float | None) -> float | None:
    return None if value is None else float(value)
