"""The report of `seatloop size`."""

from collections.abc import Sequence
from pathlib import Path

from seatloop.judge.cue.verdict import AXES
from seatloop.report.charts import SERIES, Chart, Line, Rule, Style, either_side
from seatloop.report.cue import CUE, add_cue, cue_tiles
from seatloop.report.facts import add_settings, motor_name
from seatloop.report.page import Marked, Page, Tile, Tone
from seatloop.report.size_motor import advice_rows, torque_speed_chart
from seatloop.samples import Vector
from seatloop.size.study import Study
from seatloop.size.summary import Cause, SizeSummary
from seatloop.system.words import rounded

_TONES: dict[str, Tone] = {
    "within limits": "good",
    "too weak": "bad",
    "too hot": "bad",
    "wrong way": "bad",
}
_STRENGTH, _NEEDS, _CANDIDATE = "Strength", "What each actuator needs", "The candidate"
_REMEDIES: dict[Cause, str] = {
    "static load": (
        "Balance the seat over its pivot, or carry the weight on a spring. No cueing can help with "
        "the static load."
    ),
    "crash": (
        "It copes with the driving. To soften the jolt, lower `cueing.tilt_rate_dps` or "
        "`cueing.crash_jolt_s`, or let `seatloop tune` do it."
    ),
    "effect": "Lower the gains in `[effects]`, or `effects.band_hz`, or run `seatloop tune`.",
    "cueing": (
        "`seatloop tune` with the same lap and actuator finds the best cueing that it can play. To "
        "keep this cueing, try a stronger actuator, or more reduction."
    ),
}


def headline(verdict: str, unjudged: Sequence[str], tone: Tone) -> tuple[str, Tone]:
    """A verdict that left something out says so, and isn't green."""
    if not unjudged:
        return verdict, tone
    missing = f"{' and '.join(unjudged)} not judged"
    words = missing if verdict.endswith("not judged") else f"{verdict}, {missing}"
    return words, "bad" if tone == "bad" else "warn"


def size_headline(summary: SizeSummary) -> tuple[str, Tone]:
    return headline(summary.verdict, summary.unjudged, _TONES.get(summary.verdict, "warn"))


def next_step(summary: SizeSummary) -> str:
    if summary.cause:
        return _REMEDIES[summary.cause]
    if summary.verdict == "too weak":  # with no cause among the legs
        return "Give that belt or slide a stronger actuator, or ask less of it under `[extras]`."
    if summary.verdict == "wrong way":
        return "Check `invert` in the profile's `[cueing]` tables, and size the lap again."
    if summary.verdict == "limited":
        return (
            "Try a faster actuator or more travel. To keep this one, run `seatloop tune` with the "
            "same lap and actuator, which fits the cueing to its limits."
        )
    if "strength" in summary.unjudged and summary.limited_pct.load is not None:
        return "To judge each belt and slide, give its table under `[extras]` a `max_load`."
    if "strength" in summary.unjudged:
        rating = "--force" if summary.units["load"] == "N" else "--torque"
        return (
            f"Choose an actuator rated above {rounded(summary.peak_load)} {summary.units['load']}, "
            f"and size again with `--actuator` or `{rating}` to see its margin."
        )
    if summary.unjudged:
        return "To judge its heat, give `--actuator` a `[motor]` table with a continuous rating."
    return (
        "Size your hardest lap too before you buy. To choose between actuators, size each one and "
        "give the folders to `seatloop compare`."
    )


def need_labels(summary: SizeSummary) -> dict[str, tuple[str, str]]:
    """The name and unit of each requirement that the summary has a value for."""
    units = summary.units
    position, load = units["position"], units["load"]
    effort = "force" if load == "N" else "torque"
    labels = {
        "stroke": ("Stroke", position),
        "peak_speed": ("Peak speed", f"{position}/s"),
        "peak_acceleration": ("Peak acceleration", f"{position}/s2"),
        "static_load": (f"Static {effort}", load),
        "peak_load": (f"Peak {effort}", load),
        "rms_load": (f"RMS {effort}", load),
        "peak_power_w": ("Peak power", "W"),
        "peak_current_a": ("Peak current", "A"),
        "rms_current_a": ("RMS current", "A"),
        "peak_voltage_v": ("Peak voltage", "V"),
    }
    motor = summary.profile.get("motor") or {}
    if motor.get("lead_mm") or motor.get("reduction", 1) != 1:  # with no gears, these repeat
        labels |= {
            "peak_rpm": ("Peak speed of the motor", "rpm"),
            "static_torque_nm": ("Static torque of the motor", "N m"),
            "peak_torque_nm": ("Peak torque of the motor", "N m"),
            "rms_torque_nm": ("RMS torque of the motor", "N m"),
        }
    return {
        key: label
        for key, label in labels.items()
        if all(getattr(need, key) is not None for need in summary.leg_needs)
    }


def need_rows(summary: SizeSummary, labels: dict[str, tuple[str, str]]) -> list[list[str]]:
    """A heading, and then a row for each requirement."""
    legs = map(str, range(1, len(summary.leg_needs) + 1))
    rows = [["Actuator", *legs, *(name.capitalize() for name in summary.extras)]]
    for key, (name, unit) in labels.items():
        values = (getattr(need, key) for need in summary.needs)
        rows.append([f"{name}, {unit}", *("-" if at is None else rounded(at) for at in values)])
    return rows


def finding_rows(summary: SizeSummary) -> list[tuple[str, str]]:
    """What to buy, and what to expect."""
    units = summary.units
    rows = list(advice_rows(summary.motor, units["position"])) if summary.motor else []
    if summary.peak_load:
        tuning = summary.tuning
        share = max(0.0, 1 - tuning.static_load / summary.peak_load)
        text = (
            f"Motion causes {100 * share:.0f} % of the peak load of {rounded(summary.peak_load)} "
            f"{units['load']}, and the static weight causes the rest. The peak would be "
            f"{rounded(tuning.halved_load)} with the cueing's corner frequencies halved, and "
            f"{rounded(tuning.doubled_load)} with them doubled."
        )
        if tuning.washout_load is not None:
            washout_load = rounded(tuning.washout_load)
            text += f" With a washout in place of the direct cue, it would be {washout_load}."
        rows.append(("Tuning", text))
    return rows


def write_size_report(folder: Path, summary: SizeSummary, study: Study) -> None:
    (verdict, tone), candidate = size_headline(summary), summary.candidate
    kind = f"size · {summary.rig} · {motor_name(summary.profile) or candidate.name}"
    subject = summary.input.name
    page = Page(kind, subject, verdict.capitalize(), summary.message, tone)
    page.next_step, page.warnings = next_step(summary), summary.warnings
    page.top.tiles(
        *cue_tiles(summary.cue)[:2],
        *(
            Tile(
                name,
                f"{rounded(max(getattr(n, key) for n in summary.leg_needs))} {unit}",
                "the most needed",
            )
            for key, (name, unit) in need_labels(summary).items()
            if key in ("stroke", "peak_speed", "peak_load")
        ),
        Tile("At a limit", f"{summary.limited_pct.any:.1f} %", "of the lap"),
    )
    charts = _Charts(summary, study)
    _add_strength(page, summary, study)
    _add_needs(page, summary, charts)
    _add_candidate(page, summary, charts)
    add_cue(page, summary.cue, folder, (summary.input.start_s, summary.input.end_s))
    _add_feeling(page, summary, charts)
    _add_assumptions(page, summary)
    evidence = {"wrong way": [CUE], "limited": [_NEEDS, _CANDIDATE]}
    page.lead_with(*evidence.get(summary.verdict, [_STRENGTH, _NEEDS]))
    page.write(folder / "report.html")


class _Charts:
    def __init__(self, summary: SizeSummary, study: Study) -> None:
        self._study = study
        self._span_s = (summary.input.start_s, summary.input.end_s)
        self._numbers = range(1, len(summary.leg_needs) + 1)

    def of_each(self, stem: str, title: str, rules: list[Rule]) -> Chart:
        lines = [self._line(str(n), f"{stem}_{n}", SERIES[n - 1]) for n in self._numbers]
        return Chart(title, lines, rules=rules, timeline=self._span_s)

    def pair(self, title: str, ideal: str, actual: str) -> Chart:
        lines = [
            self._line("a perfect actuator", ideal, "orange", "wide"),
            self._line("the candidate", actual, "blue"),
        ]
        return Chart(title, lines, height=180, timeline=self._span_s)

    def moves(self, axis: str) -> bool:
        return bool(abs(self._study.signals[f"ideal_{axis}"][1]).max() > 1e-3)

    def speed_shares(self, unit: str, speed_limit: float) -> Chart:
        shares = self._study.speeds.shares_over()
        count = int((shares > 0).sum()) + 1
        return Chart(
            "Share of the lap that needs more than a given speed, %",
            [Line("", self._study.speeds.SIZES[:count:4], 100 * shares[:count:4], "blue", "area")],
            f"Speed of the fastest actuator, {unit}",
            rules=[Rule("x", speed_limit, "speed limit", "bad")],
        )

    def _line(self, name: str, signal: str, colour: str, style: Style = "line") -> Line:
        return Line(name, *self._study.signals[signal], colour, style)


def _add_strength(page: Page, summary: SizeSummary, study: Study) -> None:
    section = page.section(_STRENGTH)
    if summary.margins:
        section.table(
            ("Figure", "Needed", "Available", "Unit", "Margin"),
            [
                (
                    *(each.name, rounded(each.needed), rounded(each.available), each.unit),
                    Marked(f"{each.margin_pct:+.0f} %", "bad" if each.margin_pct < 0 else "good"),
                )
                for each in summary.margins
            ],
        )
    if summary.motor:
        section.charts(torque_speed_chart(study))
    if rows := finding_rows(summary):
        section.table(("Subject", "What to expect"), rows)


def _add_needs(page: Page, summary: SizeSummary, charts: _Charts) -> None:
    section = page.section(
        _NEEDS,
        "Stroke and speed are what the cueing asks for. Acceleration and load are what it takes to "
        "follow the board's setpoints, after its limits. A motor's own torque and current are what "
        "it gives in closed loop. None has a safety margin or the joints' friction in it.",
    )
    units, candidate = summary.units, summary.candidate
    labels = need_labels(summary)
    labels = {key: (key.capitalize(), units["position"]) for key in ("lowest", "highest")} | labels
    heading, *rows = need_rows(summary, labels)
    section.table(heading, rows)
    speed_unit, rating = labels["peak_speed"][1], candidate.max_load
    section.charts(
        charts.of_each(
            "wanted",
            f"Position, {units['position']}",
            either_side("y", candidate.travel, "travel limit", "bad"),
        ),
        charts.of_each(
            "speed",
            f"Speed, {speed_unit}",
            either_side("y", candidate.speed_limit, "speed limit", "bad"),
        ),
        charts.of_each(
            "load",
            f"Load, {units['load']} (lifting is positive)",
            either_side("y", rating, "the candidate's rating", "bad") if rating else [],
        ),
    )
    section.charts(charts.speed_shares(speed_unit, candidate.speed_limit))


def _add_candidate(page: Page, summary: SizeSummary, charts: _Charts) -> None:
    plant, candidate, units = summary.profile["plant"], summary.candidate, summary.units
    unit, shares = units["position"], summary.limited_pct
    section = page.section(
        _CANDIDATE,
        f"The candidate's top speed is {plant['top_speed']:.4g} {unit}/s, its time constant "
        f"{rounded(1000 * plant['lag_s'])} ms, its delay {rounded(1000 * plant['delay_s'])} ms and "
        f"its dead band {plant['dead_band']:g} {unit}.",
    )
    rows = [
        ("Travel", f"{candidate.travel:g} {unit} each way", f"{shares.travel:.1f} %"),
        ("Speed", f"{candidate.speed_limit:g} {unit}/s", f"{shares.speed:.1f} %"),
    ]
    if rating := candidate.max_load:
        rows.append(("Load", f"{rating:g} {units['load']}", f"{shares.load:.1f} %"))
    section.table(("Limit", "Value", "Share of the lap at it"), rows)
    section.charts(
        *(
            charts.pair(f"Actuator {number}, {unit}", f"wanted_{number}", f"reached_{number}")
            for number in range(1, len(summary.leg_needs) + 1)
        )
    )


def _add_feeling(page: Page, summary: SizeSummary, charts: _Charts) -> None:
    felt = summary.felt
    section = page.section(
        "The candidate against a perfect actuator",
        f"The head's motion is passed through {felt.model} (the otolith's constants, and who "
        "wrote each model, are unconfirmed). The error is measured against the same cueing on "
        "perfect actuators, not against the car. Another model would give other figures.",
    )
    section.tiles(
        *(
            Tile(
                f"RMS error in felt {name}",
                f"{rounded(error)} {unit}",
                f"{share:.1f} % of the cue" if share else "",
            )
            for name, error, share, unit in (
                ("force", felt.force_error_mps2, felt.force_error_pct, "m/s²"),
                ("rate", felt.rate_error_dps, felt.rate_error_pct, "deg/s"),
            )
        )
    )
    units = ("force, m/s²",) * 3 + ("rate, deg/s",) * 3
    if moving := [
        charts.pair(f"Felt {axis} {unit}", f"ideal_{axis}", f"felt_{axis}")
        for axis, unit in zip(AXES, units, strict=True)
        if charts.moves(axis)
    ]:
        section.charts(*moving)


def _add_assumptions(page: Page, summary: SizeSummary) -> None:
    payload = summary.payload
    section = page.section("What ran where")
    section.note(
        "No board ran, and nothing was measured. The reference played the lap on this computer, "
        "with a rigid payload and a model of the actuator.",
        "plain",
    )

    def listed(values: Vector) -> str:
        return ", ".join(f"{part:g}" for part in values)

    section.table(
        ("Payload", "Value", "Option"),
        [
            ("Mass", f"{payload.mass_kg:g} kg", "`--mass`"),
            ("Centre of mass", f"{listed(payload.center_mm)} mm", "`--center-of-mass`"),
            ("Inertia", f"{listed(payload.inertia_kgm2)} kg m²", "`--inertia`"),
            ("Head", f"{listed(payload.head_mm)} mm", "`--head`"),
        ],
    )
    add_settings(section, summary.profile)
