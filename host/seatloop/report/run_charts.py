"""The charts of a run's report."""

from collections.abc import Iterable, Mapping, Sequence
from math import nan
from typing import Any

import numpy as np

from seatloop.judge.firmware.crash_log import CrashFacts
from seatloop.report.charts import SERIES, Chart, Line, Rule, either_side
from seatloop.report.trace import Trace
from seatloop.run.summary import RunSummary

PERCENT_OF_TRAVEL = 50  # a position runs from -1 to 1

_MAX_SHADED = 50
_STATE_COLOURS = {
    "disarmed": "muted",
    "homing": "teal",
    "arming": "blue",
    "running": "good",
    "holding": "purple",
    "parking": "olive",
    "fault": "bad",
}


def crash_span(crash: CrashFacts) -> tuple[float, float]:
    return crash.start_s, crash.end_s or crash.start_s


def crashes_by_tracker(summary: RunSummary) -> dict[str, Sequence[CrashFacts]]:
    """The crashes that each detector found. A detector that didn't run is left out."""
    desktop = {"desktop": summary.desktop.crashes} if summary.desktop else {}
    return {"firmware": summary.firmware.crashes, "reference": summary.reference.crashes, **desktop}


class RunCharts:
    def __init__(self, summary: RunSummary, trace: Trace) -> None:
        self._summary, self._trace = summary, trace
        failure = summary.failure
        self._rules = [Rule("x", failure.time_s, "first failure", "bad")] if failure else []
        for name, _, time_s in (fault.partition("@") for fault in summary.faults):
            self._rules.append(Rule("x", float(time_s), f"{name} injected", "purple"))
        if summary.games[1:]:
            self._rules += [Rule("x", each.time_s, each.game, "teal") for each in summary.games]
        self._crashes = [crash_span(c) for c in summary.firmware.crashes[:_MAX_SHADED]]
        margin_s = (trace.end_s - trace.start_s) / 200 or 0.5
        self.span_s = (trace.start_s - margin_s, trace.end_s + margin_s)

    def agreement(self, channel: str, title: str, scale: float = 1) -> Chart:
        lines = [
            self._line("reference", f"ref_{channel}", scale, "orange", "wide"),
            self._line("firmware", channel, scale, "blue"),
        ]
        return self._over_time(title, lines, height=180)

    def error(
        self, channels: Mapping[str, str], unit: str, tolerance: float, scale: float = 1
    ) -> Chart:
        """`channels` maps each channel to its name in the legend."""
        lines = [
            self._line(name, f"error_{channel}", scale, colour)
            for (channel, name), colour in zip(channels.items(), SERIES, strict=False)
        ]
        signals = self._trace.signals
        largest = scale * max(np.nanmax(abs(signals[f"error_{name}"][1])) for name in channels)
        reach = 1.25 * max(tolerance, float(largest))
        return self._over_time(
            f"Firmware minus reference, {unit}",
            lines,
            either_side("y", tolerance, f"tolerance, {tolerance:g}", "muted"),
            height=130,
            y_range=(-reach, reach),
        )

    def measured(self, tilt: str, title: str) -> Chart:
        lines = [
            self._line("commanded", tilt, 1, "blue"),
            self._line("measured by the IMU", f"measured_{tilt}", 1, "orange"),
        ]
        return self._over_time(title, lines, height=200)

    def pot(self, number: int, name: str) -> Chart:
        lines = [
            self._line("commanded", f"actuator_{number}", PERCENT_OF_TRAVEL, "blue"),
            self._line("measured by its pot", f"pot_{number}", PERCENT_OF_TRAVEL, "orange"),
        ]
        return self._over_time(f"{name} and its pot, % of travel", lines, height=160)

    def close_up(self, channel: str) -> Chart | None:
        rows = self._trace.close_up
        if rows is None or not len(rows) or f"ref_{channel}" not in self._trace.signals:
            return None
        lines = [
            Line("reference", rows["time_s"], rows[f"ref_{channel}"], "orange", "wide"),
            Line("firmware", rows["time_s"], rows[channel]),
        ]
        unit = {"g": "g", "deg": "degrees"}.get(channel.rpartition("_")[2], "from -1 to 1")
        rules = self._rules[:1]  # a fault may have been injected long before
        return Chart(f"{channel} around the failure, {unit}", lines, "Time, s", rules=rules)

    def gg(self) -> Chart:
        cloud, firmware = self._trace.cloud, self._summary.firmware
        braking_g, cornering_g = firmware.peak_braking_g, firmware.peak_cornering_g
        rules = []
        if braking_g:
            rules.append(Rule("y", -braking_g, f"peak braking, {braking_g:.2f} g", "pink"))
        if cornering_g:
            rules += either_side("x", cornering_g, f"peak cornering, {cornering_g:.2f} g", "teal")
        reach = 1.1 * max(0.1, braking_g, cornering_g, abs(cloud.outline).max(initial=0))
        lines = [
            Line("furthest reached", cloud.outline[:, 0], cloud.outline[:, 1], "muted", "band"),
            Line("live G", cloud.points[:, 0], cloud.points[:, 1], "blue", "cloud"),
        ]
        return Chart(
            "The firmware's G",
            lines,
            "Lateral, g (right is positive)",
            "Longitudinal, g (braking is negative)",
            rules,
            height=480,
            y_range=(-reach, reach),
            square=True,
        )

    def timeline(self) -> Chart:
        summary, spans = self._summary, self._trace.state_spans()
        lanes = ["State"]
        lines = [
            _bars(state, [span[1:] for span in spans if span[0] == state], 0, colour)
            for state, colour in _STATE_COLOURS.items()
            if any(span[0] == state for span in spans)
        ]
        if stops_s := [stop.time_s for stop in summary.stops]:
            lines.append(Line("stop", stops_s, [0] * len(stops_s), "ink", "points"))
        has_crashes = any(crashes_by_tracker(summary).values())
        for tracker, crashes in crashes_by_tracker(summary).items():
            if has_crashes:
                lines.append(_bars("crash", map(crash_span, crashes), len(lanes), "warn"))
                lanes.append(tracker.capitalize())
        if close_s := [tick.time_s for tick in summary.borderline]:
            lines.append(Line("borderline", close_s, [len(lanes)] * len(close_s), "pink", "points"))
            lanes.append("Borderline")
        return Chart(
            "States" + ", and each detector's crashes" * has_crashes,
            lines,
            rules=self._rules,
            height=34 + 28 * len(lanes),
            timeline=self.span_s,
            y_range=(len(lanes) - 0.5, -0.5),
            y_labels=dict(enumerate(lanes)),
        )

    def _line(self, name: str, signal: str, scale: float, *look: Any) -> Line:
        times_s, values = self._trace.signals[signal]
        return Line(name, times_s, values * scale, *look)

    def _over_time(
        self, title: str, lines: Sequence[Line], rules: Sequence[Rule] = (), **options: Any
    ) -> Chart:
        options |= {"shaded": self._crashes, "shade_name": "crash", "timeline": self.span_s}
        return Chart(title, lines, rules=[*rules, *self._rules], **options)


def _bars(name: str, spans: Iterable[tuple[float, float]], lane: int, colour: str) -> Line:
    times_s = [time_s for span in spans for time_s in (*span, nan)]
    return Line(name, times_s, [lane] * len(times_s), colour, "bars")
