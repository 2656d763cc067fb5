"""Classical washout, with crash softening ahead of it. docs/cueing.md has the filters."""

from math import asin, copysign, cos, radians, sin, tau

from seatloop.profile.cueing import CUES, CueingSettings, Rotation, Tilt, Translation
from seatloop.reference.arbiter import Arbiter, Decision
from seatloop.reference.motion import clamp
from seatloop.samples import GRAVITY_MPS2, Vector

Pose = tuple[float, float, float, float, float, float]
"""Surge, sway and heave in millimetres; roll, pitch and yaw in radians."""

# Which of the three forces and three rates feeds each cue.
_INPUTS = dict(zip(CUES, (0, 1, 2, 3, 4, 5, 1, 0), strict=True))
_MAX_INPUTS = (16 * GRAVITY_MPS2,) * 3 + (16.0,) * 3


def soft_limit(value: float, limit: float) -> float:
    """Unchanged up to half the limit, then a parabola that levels off at the limit."""
    size = min(abs(value), 1.5 * limit)
    return copysign(size - max(0.0, size - limit / 2) ** 2 / (2 * limit), value)


class _Channel:
    """One cue: a gain, a soft limit, then a high-pass and up to three low-passes."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.index = CUES.index(name)
        self.cue = self._output = 0.0
        self._weights: list[tuple[int, float]] = []
        self._memory = [0.0] * 4

    def tune(self, axis: Translation | Rotation | Tilt, interval_s: float) -> None:
        corner = axis.corner_radps
        if isinstance(axis, Translation):
            # s/(s + wb) * s^2/(s + w)^2, integrated twice
            self.gain, self.limit = axis.gain * 1000 / corner**2, axis.limit_mm
            corners = [corner * axis.return_ratio, corner, corner]
        elif isinstance(axis, Tilt):
            # Speeding up tips the seat back, which is negative pitch.
            sign = -1 if self.name == "pitch_tilt" else 1
            self.gain, self.limit = sign * axis.gain / GRAVITY_MPS2, sin(radians(axis.limit_deg))
            corners = [0, corner, corner]
        else:
            # s/(s + w), integrated once. A car can turn for ever, so yaw gets a second one.
            self.gain, self.limit = axis.gain / corner, radians(axis.limit_deg)
            corners = [corner if self.name == "yaw" else 0, corner, 0]
        corners.append(tau * (axis.smoothing_hz or 0))
        # Only these two can be turned on in mid-run. Each starts from its input, with no jump.
        for index, value in ((0, self.cue), (3, self._output)):
            if index not in dict(self._weights):
                self._memory[index] = value
        self._weights = [
            (index, corner * interval_s / (2 + corner * interval_s))
            for index, corner in enumerate(corners)
            if corner
        ]

    def step(self) -> float:
        value, memory = self.cue, self._memory
        for index, weight in self._weights:
            change = weight * (value - memory[index])
            low = memory[index] + change
            memory[index] = low + change
            value = low if index else value - low
        self._output = value
        return value


class Washout:
    """Call `feel` with each sample of the car, and `step` once a tick."""

    def __init__(
        self, settings: CueingSettings, rate_hz: float, arbiter: Arbiter | None = None
    ) -> None:
        self.in_impact = False
        """Set it from a crash detector. What is being felt then is held as the jolt."""
        self.level = 1.0
        """The share of the latest sample that a crash let through."""
        self._rate_hz = rate_hz
        self._channels = {name: _Channel(name) for name in CUES}
        self._outputs = [0.0] * len(CUES)
        self._arbiter = arbiter or Arbiter()
        self._felt: tuple[float, ...] | None = None
        self._jolt_left = self._hold_left = self._recover_left = 0
        self._roll_tilt = self._pitch_tilt = 0.0
        self.tune(settings)

    def tune(self, settings: CueingSettings) -> None:
        """Change the settings. The pose doesn't jump, because they act ahead of the filters."""
        self._settings = settings
        self._tilt_step_rad = radians(settings.tilt_rate_dps) / self._rate_hz
        self._active = [self._channels[name] for name in settings.axes()]
        for channel, axis in zip(self._active, settings.axes().values(), strict=True):
            channel.tune(axis, 1 / self._rate_hz)

    def feel(self, force_mps2: Vector, rates_radps: Vector) -> None:
        """The car's specific force less 1 g upward, and its body rates, until the next."""
        self._felt = (*force_mps2, *rates_radps)

    def step(self) -> Pose:
        if self._jolt_left:
            self._jolt_left -= 1
        elif self._hold_left:
            self._hold_left -= 1
        elif self._recover_left:
            self._recover_left -= 1
        if self.in_impact:
            self._soften()
        if self._felt:
            self._shape(self._felt)
            self._felt = None
        for channel in self._active:
            self._outputs[channel.index] = channel.step()

        surge, sway, heave, roll, pitch, yaw, roll_sine, pitch_sine = self._outputs
        most = self._tilt_step_rad
        pitch_tilt = asin(clamp(pitch_sine, 1))
        roll_tilt = asin(clamp(roll_sine / cos(pitch_tilt), 1))
        self._pitch_tilt += clamp(pitch_tilt - self._pitch_tilt, most)
        self._roll_tilt += clamp(roll_tilt - self._roll_tilt, most)
        return (surge, sway, heave, roll + self._roll_tilt, pitch + self._pitch_tilt, yaw)

    def _shape(self, felt: tuple[float, ...]) -> None:
        """A crash's first sample is held as one jolt. Then comes silence, and then a fade in."""
        settings = self._settings
        holding_jolt = self._jolt_left
        recover_ticks = self._ticks(settings.crash_recover_s)
        level = 0.0 if self._hold_left else max(0.0, 1 - self._recover_left / recover_ticks)
        self.level = level
        excess_g = max(map(abs, felt[:3])) / GRAVITY_MPS2 - settings.crash_gate_g
        if self._arbiter.decide(Decision.JOLTED, excess_g):
            self._soften()
        if not holding_jolt:
            for channel in self._active:
                index = _INPUTS[channel.name]
                wanted = channel.gain * clamp(felt[index], _MAX_INPUTS[index])
                channel.cue = level * soft_limit(wanted, channel.limit)

    def _soften(self) -> None:
        if not self._hold_left:
            self._jolt_left = self._ticks(self._settings.crash_jolt_s)
        self._hold_left = self._ticks(self._settings.crash_hold_s)
        self._recover_left = self._ticks(self._settings.crash_recover_s)

    def _ticks(self, seconds: float) -> int:
        return max(1, round(seconds * self._rate_hz))
