"""The report of a run on a board: what `check`, `demo` and `drive` leave in report.html."""

import contextlib
import json
from collections.abc import Iterator
from dataclasses import astuple
from pathlib import Path

from pydantic import TypeAdapter

from seatloop.judge.firmware.crash_log import CrashFacts, DesktopCrashFacts
from seatloop.profile.actuators import kind_named
from seatloop.report import diagnosis
from seatloop.report.cue import add_cue, cue_tiles
from seatloop.report.diagnosis import CHANNELS
from seatloop.report.facts import add_settings, add_what_ran_where
from seatloop.report.page import Cell, Marked, Page, Tile
from seatloop.report.run_charts import PERCENT_OF_TRAVEL, RunCharts, crash_span, crashes_by_tracker
from seatloop.report.trace import Trace
from seatloop.run.summary import RunSummary
from seatloop.system.words import rounded

_MAX_CRASHES_LISTED = 100
_CROOKED_DEG = 15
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
    add_cue(page, summary.cue, folder, charts.span_s if charts else (0, 1))
    _add_timeline(page, summary, charts)
    _add_agreement(page, summary, trace, charts)
    if charts:
        page.section(
            "g-g diagram",
            "The dots are smoothed readings. Peaks come from raw samples and leave out "
            "collisions, so they need not lie on the outline.",
        ).charts(charts.gg())
    _add_motion(page, summary, trace, charts)
    if summary.cue_scale:
        page.section("Fit to the car").text(str(summary.cue_scale))
    if summary.needs:
        page.section(
            "Motors", "Heat is of the rated rise, after half an hour like this run."
        ).table(
            ("Motor", "RMS current, A", "RMS torque, N m", "Heat, %"),
            [
                (str(number), *("-" if part is None else rounded(part) for part in astuple(need)))
                for number, need in enumerate(summary.needs, 1)
            ],
        )
    page.section("Limits and link").table(("What was counted", "Count"), _counts(summary))
    add_settings(add_what_ran_where(page, summary.board, summary.rig), summary.profile)
    page.write(folder / "report.html")


def _page_with_verdict(summary: RunSummary, charts: RunCharts | None) -> Page:
    source, board, failure = summary.input, summary.board, summary.failure
    firmware = summary.firmware
    kind = f"{summary.mode} · {summary.rig} · {board.kind} {board.profile}"
    sentences = [*_verdict_sentences(summary), diagnosis.firmware_note(board)]
    sentence = " ".join(filter(None, sentences))
    page = Page(kind, source.name, summary.verdict.title(), sentence, "bad" if failure else "good")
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
        Tile(
            "Length",
            f"{max(0, source.end_s - source.start_s):,.1f} s",
            f"{summary.samples:,} samples, {source.format}",
        ),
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


def _verdict_sentences(summary: RunSummary) -> list[str]:
    if summary.failure:
        return [diagnosis.failure_sentence(summary.failure), diagnosis.largest_error(summary)]
    errors = summary.max_error
    agreement = f"The firmware agrees with the reference on all {summary.ticks:,} ticks compared"
    if summary.mode == "drive":  # a driver wants to know about the ride before the arithmetic
        cue = summary.cue.message if summary.input.source == "telemetry" else ""
        return [cue, summary.input.carriage, summary.motion.message, f"{agreement}."]
    return [
        f"{agreement}: G within {max(errors['long_g'], errors['lat_g']):.4f} g, and actuators "
        f"within {errors['actuator_pct']:.3f} % of travel.",
        summary.input.carriage,
        summary.motion.message,
    ]


def _add_timeline(page: Page, summary: RunSummary, charts: RunCharts | None) -> None:
    section = page.section("Timeline")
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

    if count := summary.borderline_ticks:
        section.text(
            f"Borderline ticks: {count:,}. On each, a value lay within rounding of a threshold, "
            "and the reference took the firmware's decision."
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
        "Firmware and reference",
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
    section.text(
        "The table covers every compared tick. The charts show trace.csv"
        + (", reduced to the extremes of each interval." if trace.signals.is_thinned else ".")
        + (" Crashes are shaded." if summary.firmware.crashes else "")
    )
    for channel, sign in (("long_g", "braking is negative"), ("lat_g", "right is positive")):
        section.charts(
            charts.agreement(channel, f"{CHANNELS[channel][0]} ({sign})"),
            charts.error({channel: "error"}, "g", tolerances[channel]),
        )
    numbers = {f"actuator_{n}": str(n) for n in range(1, 7) if f"actuator_{n}" in trace.signals}
    section.charts(
        *(
            charts.agreement(name, f"Actuator {number}, % of travel", PERCENT_OF_TRAVEL)
            for name, number in numbers.items()
        ),
        charts.error(numbers, "% of travel", tolerances["actuator_pct"], PERCENT_OF_TRAVEL),
    )
    section.charts(
        charts.agreement("roll_deg", "Roll, degrees (left side up is positive)"),
        charts.agreement("pitch_deg", "Pitch, degrees (nose down is positive)"),
        charts.error({"roll_deg": "roll", "pitch_deg": "pitch"}, "degrees", tolerances["pose_deg"]),
    )


def _add_motion(page: Page, summary: RunSummary, trace: Trace, charts: RunCharts | None) -> None:
    section = page.section("Commanded and measured")
    section.text(summary.motion.message)
    if why_not_measured(summary, trace) or not charts:
        return
    roll_deg, pitch_deg = trace.rest_deg.values()
    section.text(
        f"At rest the IMU read {roll_deg:.1f}° of roll and {pitch_deg:.1f}° of pitch, and these "
        "offsets are subtracted. The gap between the lines is the following error, which comes "
        "mostly from the actuators' lag and backlash."
    )
    if max(abs(roll_deg), abs(pitch_deg)) > _CROOKED_DEG:
        section.note("The IMU is far from level, which mixes its axes. Run `seatloop calibrate`.")
    section.charts(
        *(
            charts.measured(tilt, f"{name}, degrees ({trace.rms_miss_deg(tilt):.2f}° RMS apart)")
            for tilt, name in (("roll_deg", "Roll"), ("pitch_deg", "Pitch"))
        )
    )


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
