"""Classical washout and the direct cue, after crash softening. docs/cueing.md has the filters."""

from math import asin, copysign, cos, radians, sin, tau
from typing import NamedTuple

from seatloop.profile.cueing import CUES, EASE_S, EASED_TILT_DPS, CueingSettings, Tilt, Translation
from seatloop.reference.arbiter import Arbiter, Decision
from seatloop.reference.motion import clamp
from seatloop.reference.tracker import Tracker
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


class Chain(NamedTuple):
    """One cue: a gain, a soft limit, then a high-pass and three low-passes."""

    source: int
    """The input's index among the three forces and the three rates."""
    gain: float
    limit: float
    corners_radps: tuple[float, float, float, float]
    """0 leaves a filter out."""


def chains_of(settings: CueingSettings) -> dict[str, Chain]:
    chains = {}
    for name, axis in settings.axes().items():
        corner = axis.corner_radps
        if isinstance(axis, Translation):
            # s/(s + wb) * s^2/(s + w)^2, integrated twice
            gain, limit = axis.gain * 1000 / corner**2, axis.limit_mm
            corners = (corner * axis.return_ratio, corner, corner)
        elif isinstance(axis, Tilt):
            # Speeding up tips the seat back, which is negative pitch.
            sign = -1 if name == "pitch_tilt" else 1
            gain, limit = sign * axis.gain / GRAVITY_MPS2, sin(radians(axis.limit_deg))
            corners = (0.0, corner, corner)
            if settings.direct:
                corners = (0.0, axis.direct_corner_radps, 0.0)
        else:
            # s/(s + w), integrated once. A car can turn indefinitely, so yaw gets a second
            # high-pass.
            gain, limit = axis.gain / corner, radians(axis.limit_deg)
            corners = (corner if name == "yaw" else 0.0, corner, 0.0)
        chains[name] = Chain(_INPUTS[name], gain, limit, (*corners, tau * (axis.smoothing_hz or 0)))
    return chains


class _Channel:
    def __init__(self) -> None:
        self.is_on = False
        self.chain = Chain(0, 0.0, 1.0, (0.0, 0.0, 0.0, 0.0))
        self.cue = 0.0
        self._weights, self._memory, self._outputs = [0.0] * 4, [0.0] * 4, [0.0] * 4

    def tune(self, chain: Chain, interval_s: float) -> None:
        self.chain, value = chain, self.cue
        for index, corner in enumerate(chain.corners_radps):
            if self._weights[index]:
                value = self._outputs[index]
            else:  # a newly enabled filter starts at its input, to avoid a jump
                self._memory[index] = self._outputs[index] = value
            self._weights[index] = corner * interval_s / (2 + corner * interval_s)

    def step(self) -> float:
        value, memory, outputs = self.cue, self._memory, self._outputs
        for index, weight in enumerate(self._weights):
            if weight:
                change = weight * (value - memory[index])
                low = memory[index] + change
                memory[index] = low + change
                value = outputs[index] = low if index else value - low
        return value


class Washout:
    """Call `feel` with each sample of the car, and `step` once a tick.

    `head_m` is the head's distance from the pivot, at which `swing_g` applies.
    """

    def __init__(
        self,
        settings: CueingSettings,
        rate_hz: float,
        arbiter: Arbiter | None = None,
        *,
        head_m: float = 0.8,
    ) -> None:
        self.in_impact = False
        """Set this from a crash detector. The current sample is then held as the crash's jolt."""
        self.level = 1.0
        """The gain that crash softening applied to the latest sample, from 0 to 1."""
        self._rate_hz = rate_hz
        self._channels = [_Channel() for _ in CUES]
        self._outputs = [0.0] * len(CUES)
        self._arbiter = arbiter or Arbiter()
        self._felt, self._is_fresh = [0.0] * 6, False
        self._scale = 1.0
        self._tracker = Tracker(head_m, rate_hz)
        self._jolt_left = self._hold_left = self._recover_left = 0
        self._roll_tilt = self._pitch_tilt = self._last_roll = self._last_pitch = 0.0
        self.tune(settings)
        self._ease_left = 0

    def tune(self, settings: CueingSettings) -> None:
        """Change the settings. The pose doesn't jump, because they act before the filters."""
        chains, rate_hz = chains_of(settings), self._rate_hz
        self._gate_g = settings.crash_gate_g
        self._jolt_ticks = self._ticks(settings.crash_jolt_s)
        self._hold_ticks = self._ticks(settings.crash_hold_s)
        self._recover_ticks = self._ticks(settings.crash_recover_s)
        self._ease_ticks = self._ticks(EASE_S) if settings.direct else 0
        self._tilt_step_rad = radians(settings.tilt_rate_dps) / rate_hz
        self._tune_tracker(settings)
        leads = settings.direct and not self._tracker.is_on
        self._lead_ticks = round(settings.lead_s * rate_hz) if leads else 0
        self._most_sines = [chains[name].limit if name in chains else 0 for name in CUES[6:]]
        for name, channel in zip(CUES, self._channels, strict=True):
            channel.is_on = name in chains
            if channel.is_on:
                channel.tune(chains[name], 1 / rate_hz)
        self.ease()

    def _tune_tracker(self, settings: CueingSettings) -> None:
        """The tracker and the tilt's rate limiter each take over where the other left off."""
        tracker, (roll, pitch) = self._tracker, self._outputs[3:5]
        if tracker.is_on:
            self._roll_tilt, self._pitch_tilt = tracker.roll_rad - roll, tracker.pitch_rad - pitch
        else:
            tracker.rest(roll + self._roll_tilt, pitch + self._pitch_tilt)
        tracker.tune(settings)

    def ease(self) -> None:
        """Rate-limit a direct tilt briefly, because the car's next sample may be a large step."""
        self._ease_left = self._ease_ticks

    def feel(self, force_mps2: Vector, rates_radps: Vector, scale: float = 1.0) -> None:
        """Set the car's specific force less 1 g upward, and body rates. They are held.

        `scale` multiplies the cues that come from the force. The crash gate ignores it.
        """
        for axis in range(3):
            self._felt[axis], self._felt[3 + axis] = force_mps2[axis], rates_radps[axis]
        self._scale, self._is_fresh = scale, True

    def step(self) -> Pose:
        if self._jolt_left:
            self._jolt_left -= 1
        elif self._hold_left:
            self._hold_left -= 1
        elif self._recover_left:
            self._recover_left -= 1
        if self.in_impact:
            self._soften()
        if self._is_fresh:
            self._shape()
            self._is_fresh = False
        for index, channel in enumerate(self._channels):
            if channel.is_on:
                self._outputs[index] = channel.step()

        surge, sway, heave, roll, pitch, yaw, roll_sine, pitch_sine = self._outputs
        roll_change, pitch_change = roll_sine - self._last_roll, pitch_sine - self._last_pitch
        self._last_roll, self._last_pitch = roll_sine, pitch_sine
        if self._lead_ticks:
            roll_sine = clamp(roll_sine + self._lead_ticks * roll_change, self._most_sines[0])
            pitch_sine = clamp(pitch_sine + self._lead_ticks * pitch_change, self._most_sines[1])
        most, is_eased = self._tilt_step_rad, self._ease_left > 0
        if is_eased:
            self._ease_left -= 1
            most = min(most, radians(EASED_TILT_DPS) / self._rate_hz)
        pitch_rad = asin(clamp(pitch_sine, 1.0))
        roll_rad = asin(clamp(roll_sine / cos(pitch_rad), 1.0))
        tracker = self._tracker
        if tracker.is_on:
            tracker.step(roll + roll_rad, pitch + pitch_rad, is_eased)
            return (surge, sway, heave, tracker.roll_rad, tracker.pitch_rad, yaw)
        self._pitch_tilt += clamp(pitch_rad - self._pitch_tilt, most)
        self._roll_tilt += clamp(roll_rad - self._roll_tilt, most)
        return (surge, sway, heave, roll + self._roll_tilt, pitch + self._pitch_tilt, yaw)

    def _shape(self) -> None:
        """Hold a crash's first sample as one jolt, then mute the cues, then fade them back in."""
        felt, holding_jolt = self._felt, self._jolt_left
        recovered = max(0.0, 1 - self._recover_left / self._recover_ticks)
        self.level = 0.0 if self._hold_left else recovered
        hardest_g = max(abs(felt[0]), abs(felt[1]), abs(felt[2])) / GRAVITY_MPS2
        if self._is_jolt(hardest_g - self._gate_g):
            self._soften()
        for channel in self._channels:
            if channel.is_on and not holding_jolt:
                chain = channel.chain
                wanted = chain.gain * clamp(felt[chain.source], _MAX_INPUTS[chain.source])
                if chain.source < 3:
                    wanted *= self._scale
                channel.cue = self.level * soft_limit(wanted, chain.limit)

    def _is_jolt(self, excess_g: float) -> bool:
        return self._arbiter.decide(Decision.JOLTED, excess_g)

    def _soften(self) -> None:
        self.ease()
        if not self._hold_left:
            self._jolt_left = self._jolt_ticks
        self._hold_left, self._recover_left = self._hold_ticks, self._recover_ticks

    def _ticks(self, seconds: float) -> int:
        return max(1, round(seconds * self._rate_hz))
