"""Fits the model's parameters to the step responses."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares

from seatloop.lap.compiling import frozen
from seatloop.lap.model import STEP_S, Parameter, model_of
from seatloop.lap.player import follow
from seatloop.measure.plan import REPEATS
from seatloop.measure.steps import StepResponses, peak_speeds
from seatloop.profile import Profile
from seatloop.profile.actuators import PlantSettings
from seatloop.system.envelope import Array

_FIRST_GUESSES = 120
_MAX_ROUNDS = 30
_MIN_PROGRESS = 0.002
_NUDGE = 0.03  # finite-difference step, in spreads: wide enough to span friction's kinks
_SAMPLE_STEPS = 5
_SPEED_WEIGHT_S = 0.03  # speeds determine the timing, and positions the dead band


@dataclass(frozen=True)
class Fit:
    values: dict[str, float]
    uncertainties: dict[str, float]
    moves: Array
    """The model's steps, shaped like the measured mean."""
    unlimited_moves: Array
    """The same, had the actuator no top speed."""
    misfit: float
    """The share of the measured speeds that the model doesn't explain, as a root mean square."""


def fit_model(profile: Profile, steps: StepResponses) -> Fit:
    """The profile's [plant] and [motor] play no part."""
    problem = _Problem(profile, steps)
    guesses = np.random.default_rng(0).uniform(
        *problem.likely, (_FIRST_GUESSES, len(problem.names))
    )
    # Estimate the scale from the largest step. The model's speeds are before that scaling.
    scale = np.abs(steps.mean[-1, :, -1]).mean() / np.ptp(steps.commands[-1])
    guesses[:, problem.names.index("scale")] *= scale
    guesses[:, problem.names.index("top_speed")] /= scale
    starts = sorted(
        guesses.clip(*problem.bounds), key=lambda at: np.linalg.norm(problem.misses(at))
    )
    fits = (
        least_squares(
            problem.misses, start, problem.slopes, problem.bounds,
            x_scale=problem.spreads, ftol=_MIN_PROGRESS, max_nfev=_MAX_ROUNDS,
        )
        for start in starts[: problem.model.guesses]
    )  # fmt: skip
    best = min(fits, key=lambda fit: fit.cost).x

    moves = problem.moves(best)
    measured, left = (
        np.diff(each[..., ::_SAMPLE_STEPS]) for each in (steps.mean, steps.mean - moves)
    )
    return Fit(
        dict(zip(problem.names, best.tolist(), strict=True)),
        dict(zip(problem.names, problem.jackknife(best).tolist(), strict=True)),
        moves,
        problem.moves(best, headroom=10.0),
        float(np.linalg.norm(left) / np.linalg.norm(measured)),
    )


class _Problem:
    """The model has a leg for each size of step, and for each phase of the actuator's frames."""

    def __init__(self, profile: Profile, steps: StepResponses) -> None:
        self._profile = profile.model_copy(update={"motor": None})
        self.model = model = model_of(self._profile)
        travel = profile.rig.travel
        parameters = {
            "lag_s": Parameter(0.002, 1, (0.01, 0.1)),
            "dead_band": Parameter(0, travel / 4, (0, travel / 30)),
            "scale": Parameter(0.05, 20, (0.95, 1.05)),
        } | model.parameters(float(peak_speeds(steps.mean).max()))
        self.names = list(parameters)
        table = np.array([(each.low, each.high, *each.likely) for each in parameters.values()]).T
        self.bounds, self.likely = (table[0], table[1]), (table[2], table[3])
        self.spreads = table[3] - table[2]
        self._measured, self._phases = steps.mean, REPEATS if model.frame_s else 1
        # The earlier cycles bring the model's dead band and integrator to the rig's state.
        commands = np.tile(steps.commands.reshape(len(steps.commands), -1), model.cycles)
        self._commands = np.repeat(commands, self._phases, axis=0).T[:: model.tick_steps].copy()
        self._weights = np.ptp(steps.commands, axis=(1, 2))[:, None, None] ** -0.5

    def moves(self, point: Array, headroom: float = 1.0) -> Array:
        values = dict(zip(self.names, point.tolist(), strict=True))
        # A delay may be a little negative, or noise would bias one of 0.
        scale, early_s = values.pop("scale"), min(0.0, values["delay_s"])
        values["delay_s"] -= early_s
        plant = PlantSettings(pot_noise_counts=0).model_copy(update=values)
        profile, starts = self._profile.model_copy(update={"plant": plant}), self._commands[0]
        model = model_of(profile, starts.tolist(), headroom)
        model.phases = [(leg + 0.5) / self._phases % 1 for leg in range(len(starts))]
        model.phases = model.phases if model.frame_s else [0.0] * len(starts)
        positions = follow(frozen(model), self._commands, 1).positions.T
        positions = positions.reshape(len(self._measured), self._phases, -1).mean(axis=1)
        steps = np.arange(positions.shape[1])
        last = steps[-self._measured[0].size :] - early_s / STEP_S
        cuts = np.reshape([np.interp(last, steps, row) for row in positions], self._measured.shape)
        return np.asarray(scale * (cuts - cuts[..., :1]))

    def misses(self, point: Array) -> Array:
        gaps = ((self.moves(point) - self._measured) * self._weights)[..., ::_SAMPLE_STEPS]
        speeds = np.diff(gaps) / (_SAMPLE_STEPS * STEP_S)
        return np.concatenate([gaps, speeds * _SPEED_WEIGHT_S], axis=-1).ravel()

    def slopes(self, point: Array) -> Array:
        nudges = np.diag(_NUDGE * self.spreads)
        ends = zip(point + nudges, np.maximum(point - nudges, self.bounds[0]), strict=True)
        return np.transpose([(self.misses(a) - self.misses(b)) / np.sum(a - b) for a, b in ends])

    def jackknife(self, best: Array) -> Array:
        """Each parameter's uncertainty, leaving out each kind of step. A poor model raises it."""
        misses, slopes = self.misses(best), self.slopes(best) * self.spreads
        count = 2 * len(self._measured)
        kinds = np.arange(len(misses)) * count // len(misses)
        changes = [
            np.linalg.lstsq(slopes[kinds != kind], misses[kinds != kind], rcond=1e-3)[0]
            for kind in range(count)
        ]
        return np.asarray(np.std(changes, axis=0) * self.spreads * np.sqrt(count - 1))
