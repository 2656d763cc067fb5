"""The report of `seatloop measure`, from its summary alone."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from seatloop.measure.summary import MeasureSummary
from seatloop.measure.sweep import Point
from seatloop.report.charts import Chart, Line, Rule
from seatloop.report.diagnosis import (
    failure_sentence,
    firmware_note,
    step_after_failure,
)
from seatloop.report.facts import add_settings, add_what_ran_where
from seatloop.report.measure_figures import figure_text
from seatloop.report.page import Marked, Page, Tile
from seatloop.run.injection import injection_note
from seatloop.system.words import listed

_HEADLINE_FIGURES = ("total_lag_ms", "bandwidth_hz", "top_speed")


def next_step(summary: MeasureSummary) -> str:
    if summary.failure:
        return step_after_failure(summary.failure, summary.board, summary.faults)
    return (
        "To see whether this actuator is fast enough for a lap, give the actuator.toml beside the "
        "report to `seatloop size --actuator`. `seatloop compare` ranks it against another."
    )


def write_measure_report(path: Path, summary: MeasureSummary) -> None:
    actuator, failure = summary.actuator, summary.failure
    subject = f"{summary.rig}, actuator {actuator.number}"
    outcome = failure_sentence(failure) if failure else _sentence(summary)
    sentence = f"{injection_note(summary.faults)} {outcome} {firmware_note(summary.board)}".strip()
    if failure:
        page = Page("measure", subject, "Not measured", sentence, "bad")
    else:
        page = Page("measure", subject, "Measured", sentence, "good")
    page.next_step, page.warnings = next_step(summary), summary.warnings
    if not failure:
        tiles = [Tile(f.label, figure_text(f, "±"), f.note) for f in summary.figures.values()]
        page.top.tiles(*tiles[:4])
        page.top.tiles(*tiles[4:])
        page.top.text(_method(summary))
        _add_gains(page, summary)
        _add_sweep(page, summary)
        _add_steps(page, summary)
        _add_plant(page, summary)
    section = add_what_ran_where(page, summary.board, summary.rig)
    section.text("The run itself, tick by tick, is in `run/report.html`.")
    add_settings(section, summary.profile)
    page.write(path)


def _sentence(summary: MeasureSummary) -> str:
    simulated = "" if summary.board.kind == "physical" else "simulated "
    figures = (summary.figures[key] for key in _HEADLINE_FIGURES)
    facts = [f"the {figure.label.lower()} is {figure_text(figure, '±')}" for figure in figures]
    return f"For this {simulated}{summary.actuator.kind}, {listed(facts)}."


def _method(summary: MeasureSummary) -> str:
    text = "The gyroscope on the rig measured these figures. Each ± is one standard deviation."
    if len(summary.actuator.moved) > 1:
        first, second = summary.actuator.moved
        text += f" Posts {first} and {second} moved opposite ways, so each figure is their mean."
    return text


def _add_gains(page: Page, summary: MeasureSummary) -> None:
    if not (gains := summary.gains):
        return
    section = page.section("Gains", gains.message)
    if gains.is_better:
        section.text("To use them, copy them into the rig's profile, or measure with `--save`.")
    rows: list[tuple[str, ...]] = []
    for key, value in gains.settings.items():
        table, name = key.split(".")
        rows.append((f"`{key}`", f"{summary.profile[table][name]:g}", f"{value:g}"))
    if gains.before and gains.after:
        both = gains.before, gains.after
        rows[:0] = [
            ("Lag at the pot, behind a 1 Hz wave", *(f"{each.lag_ms:.0f} ms" for each in both)),
            ("Overshoot of a step", *(f"{each.overshoot_pct:.0f} %" for each in both)),
        ]
    section.table(("", "Before", "After"), rows)


def _add_sweep(page: Page, summary: MeasureSummary) -> None:
    points, bandwidth = summary.response, summary.figures["bandwidth_hz"]
    section = page.section(
        "Sweep",
        "The measured motion relative to the board's setpoint, with the IMU's own delay removed. "
        "Higher frequencies use smaller amplitudes, to stay under the top speed.",
    )
    rules = [Rule("y", -3.01, "3 dB down")]
    if bandwidth.status == "measured" and bandwidth.value:
        rules.append(Rule("x", bandwidth.value, "Bandwidth", "orange"))
    lost_hz = [point.frequency_hz for point in points if point.lost_in_noise]
    if lost_hz:
        listing = ", ".join(f"{hz:g}" for hz in lost_hz)
        section.note(
            f"These frequencies were lost in noise, and are shaded: {listing} Hz.", "plain"
        )
    half_gap = (points[1].frequency_hz / points[0].frequency_hz) ** 0.5
    shaded = [(hz / half_gap, hz * half_gap) for hz in lost_hz]
    chart = partial(Chart, x_title="Frequency, Hz", log_x=True, shaded=shaded, height=240)
    section.charts(
        chart("Gain, dB", _tone_lines(points, "gain_db", "gain_uncertainty_db"), rules=rules),
        chart("Phase, degrees", _tone_lines(points, "phase_deg", "phase_uncertainty_deg")),
        chart("Cross-coupling, %", _tone_lines(points, "cross_coupling_pct")),
    )
    header = ("Hz", f"Amplitude, {summary.actuator.unit}", "Gain, dB", "Phase, degrees", "")
    rows = [
        (
            f"{point.frequency_hz:g}",
            f"{point.amplitude:.2f}",
            f"{point.gain_db:.2f} ± {point.gain_uncertainty_db:.2f}",
            f"{point.phase_deg:.1f} ± {point.phase_uncertainty_deg:.1f}",
            Marked("Lost in noise", "warn") if point.lost_in_noise else "",
        )
        for point in points
    ]
    section.table(header, rows, folded="Every frequency")


def _tone_lines(points: Sequence[Point], key: str, doubt_key: str = "") -> list[Line]:
    frequencies_hz = [point.frequency_hz for point in points]
    values = [np.nan if point.lost_in_noise else getattr(point, key) for point in points]
    doubts = [getattr(point, doubt_key) for point in points] if doubt_key else None
    return [
        Line("", frequencies_hz, values),
        Line("Measured", frequencies_hz, values, style="points", error=doubts),
    ]


def _add_steps(page: Page, summary: MeasureSummary) -> None:
    unit = summary.actuator.unit
    section = page.section(
        "Steps",
        "Each chart is the mean of the upward steps of one size. The delay and the dead band come "
        f"from the fitted model, whose speeds are {summary.misfit_pct:.1f} % off those measured.",
    )
    charts = []
    for step in summary.steps:
        times_ms = np.arange(len(step.measured)) * step.interval_s * 1000
        lines = [
            Line("Setpoint", times_ms, step.commanded, "muted", "dashed"),
            Line("Measured", times_ms, step.measured, "blue", "wide"),
            Line("Fitted", times_ms, step.fitted, "orange"),
        ]
        charts.append(Chart(f"Position, {unit}, in a step of {step.size:.3g}", lines, "Time, ms"))
    section.charts(*charts)


def _add_plant(page: Page, summary: MeasureSummary) -> None:
    section = page.section(
        "Fitted actuator",
        "These are in `actuator.toml`. Put its `[plant]` table in a rig profile to simulate this "
        "actuator, or give the file to `seatloop size --actuator`.",
        folded=True,
    )
    if "friction_duty" in summary.plant:
        section.text("The position loop masks most friction and load, so those fits are rough.")
    rows = [(f"`plant.{name}`", f"{value:g}") for name, value in summary.plant.items()]
    section.table(("Setting", "Value"), rows)
