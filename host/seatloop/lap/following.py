"""A short course of steps and waves, which shows how well a position loop follows."""

from dataclasses import astuple, dataclass
from math import tau

import numpy as np

from seatloop.lap.compiling import frozen
from seatloop.lap.model import model_of
from seatloop.lap.player import follow
from seatloop.profile import Profile
from seatloop.system.envelope import Array

_LEVELS = (0, 0.1, 0, -0.2, 0, 0.35, -0.35, 0)  # of the travel
_HOLD_S = 0.8
_WAVE_HZ, _WAVE_TRAVEL, _WAVES = 1, 0.2, 4
_NOISE_S = 0.02  # a pot's readings are averaged for this long


@dataclass(frozen=True)
class Following:
    overshoot_pct: float
    """Of the step that overshoots most."""
    lag_ms: float
    """Behind the wave."""
    error_pct: float
    """RMS, of the travel from neutral."""


def course_of(profile: Profile) -> Array:
    """From -1 to 1, for each tick, and within the speed limit."""
    hold, rate_hz = profile.ticks(_HOLD_S), profile.board.rate_hz
    reach = profile.stride(profile.rig.speed_limit) * np.arange(1, hold + 1)
    steps = [
        a + np.clip(b - a, -reach, reach) for a, b in zip((0, *_LEVELS), _LEVELS, strict=False)
    ]
    times_s = np.arange(_WAVES * rate_hz // _WAVE_HZ) / rate_hz
    size = min(_WAVE_TRAVEL, profile.rig.speed_limit / profile.rig.travel / (2 * tau * _WAVE_HZ))
    return np.concatenate(
        [*steps, size * np.minimum(1, times_s) * np.sin(tau * _WAVE_HZ * times_s)]
    )


def judged(profile: Profile, commanded: Array, reached: Array) -> Following:
    """Each has a row for each tick of the course, and a column for each leg that moved."""
    hold, span = profile.ticks(_HOLD_S), profile.ticks(_NOISE_S)
    stepped = len(_LEVELS) * hold
    levels = commanded[hold - 1 : stepped : hold]
    held = reached[hold:stepped].reshape(len(levels) - 1, hold // span, span, -1).mean(axis=2)
    overshoots = (held - levels[1:, None]) / np.diff(levels, axis=0)[:, None]
    waves = slice(stepped + profile.ticks(2 / _WAVE_HZ), None)
    turn = np.exp(1j * tau * _WAVE_HZ * np.arange(len(reached))[waves] / profile.board.rate_hz)
    lags_s = np.angle((turn @ reached[waves]) / (turn @ commanded[waves])) / (tau * _WAVE_HZ)
    overshoot, error = overshoots.max(initial=0), np.sqrt(np.mean((reached - commanded) ** 2))
    figures = 100 * overshoot, 1000 * lags_s.max(), 100 * error
    return Following(*(round(float(figure), 3) for figure in figures))


def following_of(profile: Profile) -> Following:
    """On the model: the worse of all legs moving together, and of every other one opposed."""
    found = []
    for other in (1, -1):
        commanded = np.outer(course_of(profile), np.resize([1, other], profile.leg_count))
        model = frozen(model_of(profile))
        shafts = follow(model, commanded * profile.rig.travel, model.tick_steps).shafts
        found.append(judged(profile, commanded, shafts / profile.rig.travel))
    return Following(*map(max, *map(astuple, found)))
