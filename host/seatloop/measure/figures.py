"""The headline figures. docs/sizing.md defines each."""

from dataclasses import dataclass
from itertools import pairwise
from math import hypot, log10, sqrt
from typing import Literal

import numpy as np

from seatloop.lap.model import model_of
from seatloop.measure.fitting import Fit
from seatloop.measure.plan import REPEATS
from seatloop.measure.steps import StepResponses, peak_speeds
from seatloop.measure.sweep import HALF_POWER_DB, Point, half_power_hz
from seatloop.profile import Profile

Status = Literal["measured", "lower_bound", "upper_bound", "lost_in_noise"]

# Calibration can't find a gyroscope's gain. This is a datasheet's 3 %, as a uniform distribution.
_GYROSCOPE_GAIN = 0.03 / sqrt(3)
_IMU_AGE_MS = 0.5  # uncertainty in the chip's filter delay and sampling phase
_SAME_SPEED = 0.03
_INTERPOLATION = 0.02  # relative error of a frequency interpolated between two tones


@dataclass(frozen=True)
class Figure:
    label: str
    unit: str
    value: float | None
    uncertainty: float | None
    """One standard deviation."""
    status: Status = "measured"
    note: str = ""


def delay(profile: Profile, fit: Fit) -> Figure:
    wait_ms = 500 * model_of(profile).frame_s
    # Steps can fall only on ticks, so where a frame begins within a tick stays unknown.
    phase_ms = 1000 / profile.board.rate_hz / sqrt(12) if wait_ms else 0
    return Figure(
        "Delay",
        "ms",
        1000 * fit.values["delay_s"] + wait_ms,
        hypot(1000 * fit.uncertainties["delay_s"], _IMU_AGE_MS, phase_ms),
        note=model_of(profile).delay_note,
    )


def total_lag(points: list[Point]) -> Figure:
    """The lag behind a 1 Hz sine: the one figure that compares a servo and a motor fairly."""
    tone = min(points, key=lambda point: abs(point.frequency_hz - 1))
    note = f"How far it trails a sine of {tone.frequency_hz:.1f} Hz: delay and lag together."
    if tone.lost_in_noise:
        return Figure("Total lag", "ms", None, None, "lost_in_noise", note)
    ms_per_deg = 1000 / 360 / tone.frequency_hz
    doubt = hypot(tone.phase_uncertainty_deg * ms_per_deg, _IMU_AGE_MS)
    return Figure("Total lag", "ms", -tone.phase_deg * ms_per_deg, doubt, note=note)


def bandwidth(profile: Profile, points: list[Point], fit: Fit) -> Figure:
    def figure(value: float | None, doubt: float | None, status: Status, note: str) -> Figure:
        return Figure("Bandwidth", "Hz", value, doubt, status, note)

    if frequency_hz := half_power_hz(points):
        nearest = min(points, key=lambda point: abs(point.frequency_hz / frequency_hz - 1))
        scale_db = 20 * log10(1 + fit.uncertainties["scale"] / fit.values["scale"])
        doubt_db = hypot(nearest.gain_uncertainty_db, scale_db)
        shifted = (half_power_hz(points, shift_db) for shift_db in (doubt_db, -doubt_db))
        doubt_hz = max((abs(hz - frequency_hz) for hz in shifted if hz), default=frequency_hz / 4)
        note = f"Where a sine of {nearest.amplitude:.2g} {profile.rig.unit} is 3 dB down"
        note += f"{model_of(profile).bandwidth_note}."
        return figure(
            frequency_hz, hypot(doubt_hz, _INTERPOLATION * frequency_hz), "measured", note
        )
    if points[0].lost_in_noise:
        return figure(None, None, "lost_in_noise", "Even the slowest tone was lost in noise.")
    if points[0].gain_db < HALF_POWER_DB:
        note = "The slowest tone was already 3 dB down."
        return figure(points[0].frequency_hz, 0, "upper_bound", note)
    for before, after in pairwise(points):
        if after.lost_in_noise:
            return figure(before.frequency_hz, 0, "lower_bound", "The next tone was lost in noise.")
    return figure(points[-1].frequency_hz, 0, "lower_bound", "It followed the fastest tone.")


def top_speed(profile: Profile, steps: StepResponses, fit: Fit) -> Figure:
    unit, limit = f"{profile.rig.unit}/s", profile.rig.speed_limit
    up, down = peak_speeds(steps.mean[-1]).tolist()
    speed = (up + down) / 2
    scatter = peak_speeds(steps.moves[:, -1]).mean(axis=1).std(ddof=1) / sqrt(REPEATS)
    doubt = hypot(scatter, _GYROSCOPE_GAIN * speed)
    # A sluggish actuator can stay under the board's speed limit without saturating. So check
    # whether the model would go faster with no top speed.
    gained = peak_speeds(fit.unlimited_moves[-1]) / peak_speeds(fit.moves[-1])
    key = "rig.speed_limit_dps" if unit == "deg/s" else "rig.speed_limit_mmps"
    if speed > (1 - _SAME_SPEED) * limit * fit.values["scale"]:
        note = (
            f"It kept up with the board's own limit of {limit:g} {unit}. Raise {key} to see more."
        )
    elif gained.min() < 1 + _SAME_SPEED:
        note = (
            f"Within its travel and the board's own limit of {limit:g} {unit}, it never reached "
            f"a limit of its own. Raise {key} to see more."
        )
    else:
        return Figure("Top speed", unit, speed, doubt, note=f"{up:.0f} up and {down:.0f} down.")
    return Figure("Top speed", unit, speed, doubt, "lower_bound", note)


def dead_band(profile: Profile, fit: Fit) -> Figure:
    label = model_of(profile).slack_name
    value, doubt = fit.values["dead_band"], fit.uncertainties["dead_band"]
    doubt = hypot(doubt, model_of(profile).resolution)
    if value < 2 * doubt:
        note = "Too small to tell from none."
        return Figure(label, profile.rig.unit, value + 2 * doubt, doubt, "upper_bound", note)
    return Figure(label, profile.rig.unit, value, doubt, note="The motion lost at a reversal.")


def cross_coupling(points: list[Point]) -> Figure:
    followed = [p for p in points if p.gain_db >= HALF_POWER_DB and not p.lost_in_noise]
    if not followed:
        return Figure("Cross-coupling", "%", None, None, "lost_in_noise", "No tone was followed.")
    worst = max(followed, key=lambda point: point.cross_coupling_pct)
    # Unequal gains on two axes turn a reading by up to half their difference.
    doubt = hypot(np.radians(worst.phase_uncertainty_deg), _GYROSCOPE_GAIN / sqrt(2))
    note = f"Turning about other axes, at its worst at {worst.frequency_hz:g} Hz."
    return Figure("Cross-coupling", "%", worst.cross_coupling_pct, 100 * doubt, note=note)


def scale(fit: Fit) -> Figure:
    value = fit.values["scale"]
    doubt = hypot(fit.uncertainties["scale"], _GYROSCOPE_GAIN * value)
    return Figure(
        "Scale", "%", 100 * value, 100 * doubt, note="How far it moves, of what is asked."
    )
