"""Finds the model's parameters that best explain the steps, by Levenberg and Marquardt's method."""

from dataclasses import dataclass

import numpy as np

from seatloop.lab.measuring.mode import Array
from seatloop.lab.measuring.models import STEP_S, Model
from seatloop.lab.measuring.steps import StepResponses

_FIRST_GUESSES = 120
_MAX_ROUNDS = 25
_MIN_PROGRESS = 0.002
_DAMPINGS = np.geomspace(1e-5, 10, 7)
_NUDGE = 0.01  # of a parameter's spread: enough to stride over the corners that friction makes
_SAMPLE_STEPS = 5
_SPEED_WEIGHT_S = 0.03  # speeds pin the timing down, and positions the dead band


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


def fit_model(model: Model, steps: StepResponses) -> Fit:
    problem = _Problem(model, steps)
    lows, highs = np.array([parameter.likely for parameter in model.parameters.values()]).T
    guesses = np.random.default_rng(0).uniform(lows, highs, (_FIRST_GUESSES, len(lows)))
    # The largest step shows the scale, and speeds in the model are before it.
    scale = np.abs(steps.mean[-1, :, -1]).mean() / np.ptp(steps.commands[-1])
    guesses[:, problem.names.index("scale")] *= scale
    guesses[:, problem.names.index("top_speed")] /= scale
    best, cost = problem.best_of(guesses)

    for _ in range(_MAX_ROUNDS):
        residuals, slopes = problem.linearised(best)
        changes = [problem.change(best, residuals, slopes, damping) for damping in _DAMPINGS]
        tries = [best + share * change for change in changes for share in (1, 0.4)]
        last_cost, (best, cost) = cost, problem.best_of(np.array([best, *tries]))
        if cost > (1 - _MIN_PROGRESS) * last_cost:
            break

    moves = problem.moves(best[None])[0]
    measured, left = (
        np.diff(each[..., ::_SAMPLE_STEPS]) for each in (steps.mean, steps.mean - moves)
    )
    return Fit(
        dict(zip(problem.names, best.tolist(), strict=True)),
        dict(zip(problem.names, problem.jackknife(best).tolist(), strict=True)),
        moves,
        problem.moves(best[None], headroom=10)[0],
        float(np.linalg.norm(left) / np.linalg.norm(measured)),
    )


class _Problem:
    """Candidates are rows of parameters. Residuals have a row for each size and direction."""

    def __init__(self, model: Model, steps: StepResponses) -> None:
        self.names = list(model.parameters)
        self._model = model
        self._lows, self._highs, self._spreads = np.array(
            [(each.low, each.high, each.spread) for each in model.parameters.values()]
        ).T
        self._measured = steps.mean
        # A first step down leaves the model on the same side of its dead band as the rig was.
        up, down = steps.commands[:, 0], steps.commands[:, 1]
        self._commands = np.concatenate([up[:, -1:], down, up, down], axis=1)
        self._weights = np.ptp(steps.commands, axis=(1, 2))[:, None, None] ** -0.5

    def moves(self, candidates: Array, headroom: float = 1) -> Array:
        named = dict(zip(self.names, candidates.T, strict=True))
        positions = self._model.simulate(named, self._commands, headroom)
        hold = self._measured.shape[-1]
        cuts = positions[..., -2 * hold :].reshape(len(candidates), *self._measured.shape)
        return cuts - cuts[..., :1]

    def best_of(self, candidates: Array) -> tuple[Array, float]:
        candidates = np.clip(candidates, self._lows, self._highs)
        costs = np.square(self._residuals(candidates)).sum(axis=(1, 2))
        return candidates[costs.argmin()], float(costs.min())

    def linearised(self, here: Array) -> tuple[Array, Array]:
        """The residuals, and their slopes for a change of one spread in each parameter."""
        nudges = np.diag(self._spreads * _NUDGE)
        ahead = here + nudges
        behind = np.maximum(here - nudges, self._lows)
        residuals = self._residuals(np.vstack([here, ahead, behind]))
        rises = np.subtract(*np.split(residuals[1:], 2))
        return residuals[0], np.moveaxis(rises, 0, -1) / np.diag(ahead - behind) * self._spreads

    def change(self, here: Array, residuals: Array, slopes: Array, damping: float) -> Array:
        """A parameter that presses on its bound stays out of it."""
        slopes = slopes.reshape(-1, len(here))
        downhill = -residuals.ravel() @ slopes
        free = np.where(downhill < 0, here > self._lows, here < self._highs)
        curvature = slopes.T @ slopes * np.outer(free, free)
        curvature += damping * np.trace(curvature) / len(here) * np.eye(len(here))
        return np.asarray(np.linalg.lstsq(curvature, downhill * free)[0] * self._spreads)

    def jackknife(self, best: Array) -> Array:
        """How far the fit moves as each kind of step is left out, so a poor model shows in it."""
        residuals, slopes = self.linearised(best)
        kinds = len(residuals)
        changes = []
        for kind in range(kinds):
            kept = np.delete(slopes, kind, axis=0).reshape(-1, len(best))
            left = np.delete(residuals, kind, axis=0).ravel()
            changes.append(np.linalg.lstsq(kept, left, rcond=1e-3)[0] * self._spreads)
        return np.asarray(np.std(changes, axis=0) * np.sqrt(kinds - 1))

    def _residuals(self, candidates: Array) -> Array:
        gaps = ((self.moves(candidates) - self._measured) * self._weights)[..., ::_SAMPLE_STEPS]
        speeds = np.diff(gaps) / (_SAMPLE_STEPS * STEP_S)
        both = np.concatenate([gaps, speeds * _SPEED_WEIGHT_S], axis=-1)
        return both.reshape(len(candidates), -1, both.shape[-1])
