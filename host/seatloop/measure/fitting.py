"""Fits the model's parameters to the step responses, by Levenberg-Marquardt."""

from dataclasses import dataclass

import numpy as np

from seatloop.measure.mode import Array
from seatloop.measure.models import STEP_S, Model
from seatloop.measure.steps import StepResponses

_FIRST_GUESSES = 120
_MAX_ROUNDS = 20
_MIN_PROGRESS = 0.01
_DAMPINGS = np.geomspace(1e-5, 10, 7)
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


def fit_model(model: Model, steps: StepResponses) -> Fit:
    problem = _Problem(model, steps)
    lows, highs = np.array([parameter.likely for parameter in model.parameters.values()]).T
    guesses = np.random.default_rng(0).uniform(lows, highs, (_FIRST_GUESSES, len(lows)))
    # Estimate the scale from the largest step. The model's speeds are before that scaling.
    scale = np.abs(steps.mean[-1, :, -1]).mean() / np.ptp(steps.commands[-1])
    guesses[:, problem.names.index("scale")] *= scale
    guesses[:, problem.names.index("top_speed")] /= scale
    best = _descend(problem, guesses, model.starts)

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


def _descend(problem: "_Problem", guesses: Array, starts: int) -> Array:
    """Descend from the best few guesses at once, which takes little longer than from one."""
    guesses = problem.bounded(guesses)
    costs = problem.costs(guesses)
    order = costs.argsort()[:starts]
    points, costs, going = guesses[order], costs[order], np.arange(starts)
    for _ in range(_MAX_ROUNDS):
        around = zip(points[going], *problem.linearised(points[going]), strict=True)
        tries = problem.bounded(np.array([problem.tries(*each) for each in around]))
        tried = problem.costs(np.concatenate(tries)).reshape(len(going), -1)
        lowest, before = tried.min(axis=1), costs[going]
        is_better = lowest < before
        points[going[is_better]] = tries[is_better, tried.argmin(axis=1)[is_better]]
        costs[going] = np.minimum(lowest, before)
        going = going[lowest < (1 - _MIN_PROGRESS) * before]
        if not len(going):
            break
    return np.asarray(points[costs.argmin()])


class _Problem:
    """Candidates are rows of parameters. Residuals have a row for each size and direction."""

    def __init__(self, model: Model, steps: StepResponses) -> None:
        self.names = list(model.parameters)
        self._model = model
        self._lows, self._highs, self._spreads = np.array(
            [(each.low, each.high, each.spread) for each in model.parameters.values()]
        ).T
        self._measured = steps.mean
        # The earlier cycles bring the model's dead band and integrator to the rig's state.
        self._commands = np.tile(steps.commands.reshape(len(steps.commands), -1), model.cycles)
        self._weights = np.ptp(steps.commands, axis=(1, 2))[:, None, None] ** -0.5

    def moves(self, candidates: Array, headroom: float = 1) -> Array:
        named = dict(zip(self.names, candidates.T, strict=True))
        positions = self._model.simulate(named, self._commands, headroom)
        hold = self._measured.shape[-1]
        cuts = positions[..., -2 * hold :].reshape(len(candidates), *self._measured.shape)
        return cuts - cuts[..., :1]

    def bounded(self, candidates: Array) -> Array:
        return np.clip(candidates, self._lows, self._highs)

    def costs(self, candidates: Array) -> Array:
        return np.asarray(np.square(self._residuals(candidates)).sum(axis=(1, 2)))

    def linearised(self, points: Array) -> tuple[Array, Array]:
        """The residuals at each point, and their Jacobian per spread of each parameter."""
        here, nudges = points[:, None], np.diag(self._spreads * _NUDGE)
        ahead, behind = here + nudges, np.maximum(here - nudges, self._lows)
        candidates = np.concatenate([here, ahead, behind], axis=1)
        residuals = self._residuals(np.concatenate(candidates))
        residuals = residuals.reshape(*candidates.shape[:2], *residuals.shape[1:])
        rises = np.subtract(*np.split(residuals[:, 1:], 2, axis=1))
        runs = np.diagonal(ahead - behind, axis1=1, axis2=2) / self._spreads
        return residuals[:, 0], np.moveaxis(rises / runs[..., None, None], 1, -1)

    def tries(self, here: Array, residuals: Array, slopes: Array) -> list[Array]:
        """Trial points, from least to most damped. A parameter held by its bound stays put."""
        slopes = slopes.reshape(-1, len(here))
        downhill = -residuals.ravel() @ slopes
        free = np.where(downhill < 0, here > self._lows, here < self._highs)
        curvature = slopes.T @ slopes * np.outer(free, free)
        typical = np.trace(curvature) / len(here) * np.eye(len(here))
        changes = [
            np.linalg.lstsq(curvature + damping * typical, downhill * free)[0] * self._spreads
            for damping in _DAMPINGS
        ]
        return [here + share * change for change in changes for share in (1, 0.4)]

    def jackknife(self, best: Array) -> Array:
        """Each parameter's uncertainty, leaving out each kind of step. A poor model raises it."""
        (residuals,), (slopes,) = self.linearised(best[None])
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
