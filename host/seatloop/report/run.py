"""The report of a run on a board: what `check`, `demo` and `drive` leave in report.html."""

import contextlib
import itertools
import json
from collections.abc import Iterator
from dataclasses import astuple
from pathlib import Path

from pydantic import TypeAdapter

from seatloop.judge.firmware.crash_log import CrashFacts, DesktopCrashFacts
from seatloop.profile.actuators import kind_named
from seatloop.profile.extras import in_actuator_order
from seatloop.report import diagnosis
from seatloop.report.cue import CUE, add_cue, cue_tiles
from seatloop.report.diagnosis import CHANNELS
from seatloop.report.facts import add_settings, add_what_ran_where, motor_name
from seatloop.report.page import Cell, Marked, Page, Tile
from seatloop.report.run_charts import PERCENT_OF_TRAVEL, RunCharts, crash_span, crashes_by_tracker
from seatloop.report.trace import Trace
from seatloop.report.verdicts import three_verdicts
from seatloop.run.summary import RunSummary
from seatloop.system.words import rounded

_MAX_CRASHES_LISTED = 100
_CROOKED_DEG = 15
_MOTION, _TIMELINE, _MOTORS, _COUNTS = (
    "Commanded and measured",
    "Timeline",
    "Motors",
    "Limits and link",
)
_AGREEMENT, _AGREEMENT_CHARTS = "Firmware and reference", "Firmware and reference, over time"
_EVIDENCE = {"motion": _MOTION, "heat": _MOTORS, "ticks": _COUNTS, "samples": _COUNTS}
_COUNTERS = {
    "rejected_interval": "Samples rejected: too soon or too late after the last",
    "rejected_not_finite": "Samples rejected: not a number",
    "rejected_speed": "Samples rejected: over estimator.max_speed_kmh",
    "rejected_acceleration": "Samples rejected: over estimator.max_acceleration_g, as in a crash",
    "bad_frames": "Damaged frames that the board ignored",
    "bad_reports": "Damaged frames that this computer ignored",
    "dropped_samples": "Samples dropped because the board's queue was full",
    "dropped_ticks": "Tick reports dropped because the board's queue was full",
    "dropped_events": "Crash events dropped because the board's queue was full",
    "imu_errors": "Ticks with no live reading from the IMU",
}
# These mean nothing on a virtual board, whose clock stands still while it computes.
_TIMING_COUNTERS = {
    "missed_deadlines": "Ticks that missed their deadline",
    "tick_us_max": "Longest tick, in microseconds",
    "latency_us_max": "Longest delay from a live sample to the outputs, in microseconds",
}


@contextlib.contextmanager
def reporting_run(folder: Path) -> Iterator[None]:
    """Writes the report on the way out, even if the run was interrupted or raised an error."""
    try:
        yield
    finally:
        if (folder / "summary.json").exists():
            write_run_report(folder)


def write_run_report(folder: Path) -> None:
    """Makes report.html from the folder's summary.json and trace.csv."""
    stored = json.loads((folder / "summary.json").read_text(encoding="utf-8"))
    summary = TypeAdapter(RunSummary).validate_python(stored)
    failure = summary.failure
    trace = Trace(folder / "trace.csv", failure.time_s if failure else None)
    charts = RunCharts(summary, trace) if trace.rows else None

    page = _page_with_verdict(summary, charts)
    _add_motion(page, summary, trace, charts)
    span_s = charts.span_s if charts else None
    add_cue(page, summary.cue, folder, span_s, rig_lag_ms=summary.motion.lag_ms)
    if summary.cue_scale:
        page.section("Fit to the car").text(str(summary.cue_scale))
    _add_timeline(page, summary, charts)
    _add_agreement(page, summary, trace, charts)
    if charts:
        page.section(
            "g-g diagram",
            "The dots are smoothed readings. Peaks come from raw samples and leave out "
            "collisions, so they need not lie on the outline.",
        ).charts(charts.gg())
    _add_motors(page, summary)
    page.section(_COUNTS).table(("What was counted", "Count"), _counts(summary))
    _add_facts(page, summary)
    page.lead_with(*_evidence(summary))
    page.write(folder / "report.html")


def _evidence(summary: RunSummary) -> list[str]:
    """The sections that show why the verdict is what it is."""
    failure, motion = summary.failure, summary.motion.verdict
    if failure and diagnosis.is_mismatch(failure):
        return [_AGREEMENT, _AGREEMENT_CHARTS]
    if failure:
        first = _EVIDENCE.get(failure.channel, _TIMELINE)
        return [first] + [_MOTION] * (motion == "wrong" and first != _MOTION)
    if summary.mode == "drive" and summary.cue.score is not None:
        return [CUE]  # a driver wants to know about the ride before the arithmetic
    return [_MOTION] * (motion == "follows") + [_AGREEMENT]


def _add_motors(page: Page, summary: RunSummary) -> None:
    if not summary.needs:
        return
    named = f"The motor is: {name}. " if (name := motor_name(summary.profile)) else ""
    page.section(
        _MOTORS, f"{named}Heat is a share of the rated rise, after half an hour like this run."
    ).table(
        ("Motor", "RMS current, A", "RMS torque, N m", "Heat, %"),
        [
            (str(number), *("-" if part is None else rounded(part) for part in astuple(need)))
            for number, need in enumerate(summary.needs, 1)
        ],
    )


def _add_facts(page: Page, summary: RunSummary) -> None:
    source = summary.input
    length_s = max(0, source.end_s - source.start_s)
    played = ("Input", f"{length_s:,.1f} s and {summary.samples:,} samples: {source.format}")
    add_settings(add_what_ran_where(page, summary.board, summary.rig, played), summary.profile)


def _page_with_verdict(summary: RunSummary, charts: RunCharts | None) -> Page:
    source, board, failure = summary.input, summary.board, summary.failure
    firmware = summary.firmware
    kind = f"{summary.mode} · {summary.rig} · {board.kind} {board.profile}"
    sentence = " ".join([*diagnosis.outcome(summary), source.carriage]).strip()
    verdict = summary.verdict.title()
    page = Page(kind, summary.title, verdict, sentence, "bad" if failure else "good")
    page.findings = three_verdicts(summary)
    page.next_step, page.warnings = diagnosis.next_step(summary), summary.warnings
    if failure and failure.reference is not None:
        values = (failure.channel, failure.firmware, failure.reference, failure.tolerance)
        page.top.table(
            ("First at", "Channel", "Firmware", "Reference", "Tolerance"),
            [[f"{failure.time_s:.3f} s", *("0" if v is None else str(v) for v in values)]],
        )
        if charts and (close_up := charts.close_up(failure.channel)):
            page.top.charts(close_up)

    hardest = max(firmware.crashes, key=lambda crash: crash.peak_g, default=None)
    page.top.tiles(
        *cue_tiles(summary.cue),
        *(
            Tile(
                CHANNELS[peak][0],
                f"{getattr(firmware, peak):.2f} g",
                f"reference {getattr(summary.reference, peak):.2f} g",
            )
            for peak in ("peak_braking_g", "peak_cornering_g")
        ),
        Tile(
            "Crashes",
            f"{len(firmware.crashes):,}",
            f"peak of {_at_least(hardest)}{hardest.peak_g:.1f} g" if hardest else "",
        ),
    )
    return page


def _add_timeline(page: Page, summary: RunSummary, charts: RunCharts | None) -> None:
    section = page.section(_TIMELINE)
    if charts:
        section.charts(charts.timeline())
    else:
        section.text("The run ended before any tick was recorded, so there is nothing to draw.")
    if summary.stops:
        stops: list[list[Cell]] = [
            [
                f"{stop.time_s:.3f} s",
                Marked(stop.name, "plain" if stop.name == "parked" else "bad"),
                stop.message,
            ]
            for stop in summary.stops
        ]
        section.table(("Time", "Stop", "Why, and what to do"), stops)

    crashes = [
        (crash, name) for name, found in crashes_by_tracker(summary).items() for crash in found
    ]
    crashes.sort(key=lambda found: round(found[0].start_s, 1))
    if crashes:
        section.table(
            ("Crash", "Seen by", "Impacts", "Peak", "Delta-v", "Details"),
            [_crash_row(*found) for found in crashes[:_MAX_CRASHES_LISTED]],
        )
        section.text(
            "The firmware's simplified crash detector must match the reference. "
            + (
                "The desktop's full tracker watches both ends of the car, so it may differ."
                if summary.desktop
                else "The desktop's full tracker needs telemetry, so it didn't run."
            )
            + (" summary.json has the later crashes." if crashes[_MAX_CRASHES_LISTED:] else "")
        )
    else:
        section.text("No crash was detected.")

    if summary.borderline_ticks:
        section.text(
            f"Borderline ticks: {summary.borderline_ticks:,}. On each, a value lay within rounding "
            "of a threshold, and the reference took the firmware's decision."
        )
        section.table(
            ("Time", "Decision"),
            [(f"{tick.time_s:.3f} s", tick.decision) for tick in summary.borderline],
            folded=f"The first {len(summary.borderline)}",
        )


def _at_least(crash: CrashFacts) -> str:
    return "at least " if crash.clipped else ""


def _crash_row(crash: CrashFacts, tracker: str) -> list[Cell]:
    start_s, end_s = crash_span(crash)
    details = ["the sensor clipped" if crash.clipped else None]
    if isinstance(crash, DesktopCrashFacts):
        speed = None if crash.speed_mps is None else f"at {crash.speed_mps * 3.6:.0f} km/h"
        touched = f"touched {', '.join(crash.touched)}" if crash.touched else None
        details = [crash.place, speed, touched]
    at_least = _at_least(crash)
    return [
        f"{start_s:.2f} to {end_s:.2f} s",
        tracker,
        str(crash.impacts),
        f"{at_least}{crash.peak_g:.1f} g",
        f"{at_least}{crash.delta_v_mps:.2f} m/s",
        ", ".join(detail for detail in details if detail),
    ]


def _add_agreement(page: Page, summary: RunSummary, trace: Trace, charts: RunCharts | None) -> None:
    section = page.section(
        _AGREEMENT,
        "The reference is a separate, floating-point version of the firmware, which runs on this "
        "computer and is given the inputs that each tick used.",
    )
    tolerances = summary.tolerance
    rows: list[list[Cell]] = []
    for channel, (name, unit) in CHANNELS.items():
        if channel != "duty_pct" or kind_named(summary.profile["actuators"]["kind"]).closes_loop:
            error, tolerance = summary.max_error[channel], tolerances[channel]
            used = Marked(
                f"{100 * error / tolerance:,.0f} %", "bad" if error > tolerance else "good"
            )
            rows.append([name, f"{error:.5f}", f"{tolerance:g} {unit}", used])
    if summary.ticks:
        section.table(("Channel", "Largest error", "Tolerance", "Of tolerance"), rows)
    if not charts:
        return
    section = page.section(
        _AGREEMENT_CHARTS,
        "The table of errors covers every compared tick. These charts show the trace"
        + (", reduced to the extremes of each interval." if trace.signals.is_thinned else "."),
    )
    for channel, sign in (("long_g", "braking is negative"), ("lat_g", "right is positive")):
        section.charts(
            charts.agreement(channel, f"{CHANNELS[channel][0]}, g ({sign})"),
            charts.error({channel: "error"}, "g", tolerances[channel]),
        )
    names = _actuator_names(summary, trace)
    numbers = {f"actuator_{number}": str(number) for number in names}
    section.charts(
        *(
            charts.agreement(f"actuator_{number}", f"{name}, % of travel", PERCENT_OF_TRAVEL)
            for number, name in names.items()
        ),
        charts.error(numbers, "% of travel", tolerances["actuator_pct"], PERCENT_OF_TRAVEL),
    )
    section.charts(
        charts.agreement("roll_deg", "Roll, degrees (left side up is positive)"),
        charts.agreement("pitch_deg", "Pitch, degrees (nose down is positive)"),
        charts.error({"roll_deg": "roll", "pitch_deg": "pitch"}, "degrees", tolerances["pose_deg"]),
    )


def _actuator_names(summary: RunSummary, trace: Trace) -> dict[int, str]:
    """By number. The extras come last."""
    numbers = list(
        itertools.takewhile(lambda n: f"actuator_{n}" in trace.signals, itertools.count(1))
    )
    fitted = in_actuator_order(summary.profile.get("extras", {}))
    extras = dict(zip(reversed(numbers), reversed(fitted), strict=False))
    return {
        n: f"Actuator {n}" + (f" ({extras[n].replace('_', ' ')})" if n in extras else "")
        for n in numbers
    }


def _add_motion(page: Page, summary: RunSummary, trace: Trace, charts: RunCharts | None) -> None:
    section, failure = page.section(_MOTION), summary.failure
    if not (failure and summary.motion.message in failure.message):
        section.text(summary.motion.message)
    if not charts:
        return
    if not why_not_measured(summary, trace):
        tilts = {"roll_deg": "Roll, degrees", "pitch_deg": "Pitch, degrees"}
        section.charts(*(charts.measured(tilt, title) for tilt, title in tilts.items()))
        roll_deg, pitch_deg = trace.rest_deg.values()
        gaps = " and ".join(f"{trace.rms_miss_deg(t):.2f}° in {t[:-4]}" for t in tilts)
        gap = f"With the lag left in, the RMS gap between the lines is {gaps}."
        if summary.motion.verdict == "wrong":
            gap = "Where the lines part, the rig didn't do as it was told."
        section.text(
            f"{gap} At rest the IMU read {roll_deg:.1f}° of roll and {pitch_deg:.1f}° of pitch, "
            "and these offsets are subtracted."
        )
        if max(abs(roll_deg), abs(pitch_deg)) > _CROOKED_DEG:
            section.note(
                "The IMU is far from level, which mixes its axes. Run `seatloop calibrate`."
            )
    names = _actuator_names(summary, trace)
    if pots := [charts.pot(n, name) for n, name in names.items() if f"pot_{n}" in trace.signals]:
        section.charts(*pots)


def why_not_measured(summary: RunSummary, trace: Trace) -> str:
    """Why the IMU didn't measure the rig's roll and pitch, or an empty string if it did."""
    source = summary.input.source
    reasons = {
        "the IMU was the input, and stood for the car": source in ("imu", "injected_imu"),
        "no IMU answered": not summary.board.imu,
        "the profile says that the IMU is off the rig": summary.profile["imu"]["off_rig"],
        "the outputs were off, and nothing moved": not summary.board.outputs,
        "the actuators were driven directly, with no pose to compare": source != "telemetry",
        "the IMU gave no reading while the rig was at rest": not trace.rest_deg,
    }
    return next((reason for reason, holds in reasons.items() if holds), "")


def _counts(summary: RunSummary) -> Iterator[tuple[str, str]]:
    for limit, count in summary.limited_ticks.items():
        share = f" ({100 * count / summary.ticks:.1f} %)" if count and summary.ticks else ""
        yield f"Ticks at the {limit} limit", f"{count:,}{share}"
    yield "Borderline ticks", f"{summary.borderline_ticks:,}"
    yield "Ticks whose reports were lost", f"{summary.lost_ticks:,}"
    yield "Time that went unchecked after lost reports", f"{summary.unchecked_s:.2f} s"
    yield "Samples averaged into others, to fit the board's rate", f"{summary.thinned_samples:,}"
    yield "Samples that the board never took", f"{summary.lost_samples:,}"
    for name, count in (summary.packets or {}).items():
        yield f"The game's packets: {name.replace('_', ' ')}", f"{count:,}"
    is_timed = summary.board.kind != "virtual"
    for name, meaning in (_COUNTERS | (_TIMING_COUNTERS if is_timed else {})).items():
        yield meaning, f"{summary.counters[name]:,}" if name in summary.counters else "not reported"
