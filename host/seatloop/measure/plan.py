"""What the actuator is asked to do: a probe, then steps and tones sized by what the probe found."""

from dataclasses import dataclass, field
from math import ceil, floor, pi, tau

import numpy as np

from seatloop.lap.following import course_of
from seatloop.lap.model import model_of
from seatloop.profile import Profile
from seatloop.system.envelope import Array

REPEATS = 5
FREQUENCIES_HZ = tuple(np.geomspace(0.5, 22, 16).round(2).tolist())
"""The tones stay below half a servo's frame rate, to avoid aliasing."""

_STEP_SHARES = (1 / 12, 1 / 3.5, 1)  # of the largest
_STEP_HOLD_S = 0.8
_STEP_RUN_S = 0.4  # at top speed, which leaves the rest of the hold to settle in
_STEP_REACH = 0.75
_TONE_TRAVEL = 0.2
_TONE_SPEED = 0.6  # of the speed that the probe reached
_TONE_FADE_S = 0.2
_TONE_SETTLE_S = 0.4
_TONE_LISTEN_S = 0.9
_MAX_SEND_HZ = 250
_KEEP_ALIVE_S = 0.01


@dataclass(frozen=True)
class Steps:
    """Up and down in turn, `REPEATS` times."""

    size: float
    ticks: list[int]
    hold_ticks: int


@dataclass(frozen=True)
class Tone:
    """One sine. `ticks` spans the whole cycles after it has settled."""

    frequency_hz: float
    amplitude: float
    ticks: slice


@dataclass
class Plan:
    profile: Profile
    reach: float
    positions: list[float] = field(default_factory=list)
    """One for each tick of the run, in the actuator's unit."""
    steps: list[Steps] = field(default_factory=list)
    tones: list[Tone] = field(default_factory=list)

    def add_probe(self) -> tuple[slice, slice]:
        """Add a gentle move and one step. Returns the ticks of the rest before, and the probe's."""
        self._hold(0, self.profile.safety.ramp_s + 0.5)
        rest = self._hold(0, 0.6)
        self._ease(-self.reach / 2, 0.8)
        self._hold(self.reach / 2, 1.0)
        self._ease(0, 0.6)
        probe = slice(rest.stop, len(self.positions))
        self._hold(0, 0.3)
        return rest, probe

    def add_steps_and_tones(self, speed: float) -> None:
        """`speed` is one that both the actuator and the board can reach."""
        self._hold(0, self.profile.safety.ramp_s)  # in case the motion faded out during the wait
        largest = min(2 * _STEP_REACH * self.reach, speed * _STEP_RUN_S)
        for share in _STEP_SHARES:
            self._add_steps(share * largest)
        self._ease(0, 0.8)
        self._add_tones(speed)

    def add_course(self) -> slice:
        """Add the course that gains are judged on. Returns its ticks."""
        first = self._hold(0, self.profile.safety.ramp_s + 0.5).stop
        self.positions += (self.reach * course_of(self.profile)).tolist()
        return slice(first, self._hold(0, 0.5).start)

    def sends(self, first_tick: int) -> list[tuple[int, float]]:
        """(tick, position) to send: the changes that the link has room for, and keep-alives."""
        profile = self.profile
        gap = ceil(profile.board.rate_hz / min(_MAX_SEND_HZ, profile.link.max_telemetry_hz))
        keep_alive = max(gap, profile.ticks(_KEEP_ALIVE_S))
        on_time = {tick for steps in self.steps for tick in steps.ticks}
        sends = [(first_tick, self.positions[first_tick])]
        for tick in range(first_tick + 1, len(self.positions)):
            last_tick, last = sends[-1]
            position = self.positions[tick]
            if tick in on_time or tick - last_tick >= (keep_alive if position == last else gap):
                sends.append((tick, position))
        return sends

    def _add_steps(self, size: float) -> None:
        """A servo sees a step at its next frame, so spread the steps evenly across the frame."""
        rate_hz, frame = self.profile.board.rate_hz, model_of(self.profile).frame_s
        hold_s = ceil(_STEP_HOLD_S / frame) * frame if frame else _STEP_HOLD_S
        self._hold(-size / 2, hold_s)
        first = len(self.positions)
        ticks = [
            first + floor(number * (hold_s + frame / (2 * REPEATS)) * rate_hz + 1e-6)
            for number in range(2 * REPEATS + 1)
        ]
        for number, end in enumerate(ticks[1:]):
            self.positions += [size / 2 * (-1) ** number] * (end - len(self.positions))
        self.steps.append(Steps(size, ticks[:-1], int(np.diff(ticks).min())))

    def _add_tones(self, speed: float) -> None:
        rate_hz = self.profile.board.rate_hz
        phase = before = 0.0
        for frequency_hz in FREQUENCIES_HZ:
            amplitude = min(_TONE_TRAVEL * self.reach, _TONE_SPEED * speed / (tau * frequency_hz))
            listen_ticks = round(ceil(_TONE_LISTEN_S * frequency_hz) / frequency_hz * rate_hz)
            times_s = np.arange(self.profile.ticks(_TONE_SETTLE_S) + listen_ticks) / rate_hz
            envelope = before + (amplitude - before) * _eased(times_s / _TONE_FADE_S)
            self.positions += (envelope * np.sin(phase + tau * frequency_hz * times_s)).tolist()
            phase, before = phase + tau * frequency_hz * len(times_s) / rate_hz, amplitude
            end = len(self.positions)
            self.tones.append(Tone(frequency_hz, amplitude, slice(end - listen_ticks, end)))
        self._ease(0, _TONE_FADE_S)

    def _hold(self, position: float, seconds: float) -> slice:
        first = len(self.positions)
        self.positions += [position] * self.profile.ticks(seconds)
        return slice(first, len(self.positions))

    def _ease(self, position: float, seconds: float) -> None:
        start, shares = self.positions[-1], np.linspace(0, 1, self.profile.ticks(seconds))
        self.positions += (start + (position - start) * _eased(shares)).tolist()


def _eased(shares: Array) -> Array:
    return np.asarray((1 - np.cos(pi * np.minimum(shares, 1))) / 2)
