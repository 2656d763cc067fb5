"""Finds a lasting step in the rig's tilt that no command asked for, as lost pulses leave."""

import numpy as np

from seatloop.judge.slopes import Array

_BEFORE_ROWS, _GAP_ROWS, _AFTER_ROWS = 40, 24, 40  # the slip falls within the gap
ROWS = _BEFORE_ROWS + _GAP_ROWS + _AFTER_ROWS
_DELAY_ROWS = np.array([0, 1, 2, 3, 5, 8])
_LEAST_SLIP = 0.15  # of the way from neutral to an end
_GAINS = (0.6, 1.5)
_CLEAR_OF_MISFIT = 5
_SAME_DIRECTION = 0.95


class SlipFinder:
    def __init__(self, turns_deg: Array) -> None:
        """How the rig turns for a position of 1, with a row for each leg."""
        self._turns_deg = turns_deg
        self._rows = np.r_[-ROWS : -ROWS + _BEFORE_ROWS, -_AFTER_ROWS:0]
        # An offset, the gyroscope's drift, and the step.
        shapes = np.column_stack([self._rows**0, self._rows, self._rows >= -_AFTER_ROWS])
        solve = np.linalg.pinv(shapes.astype(float))
        self._step_of, self._without_all = solve[2], np.eye(len(shapes)) - shapes @ solve
        self._without_drift = np.eye(len(shapes)) - shapes[:, :2] @ np.linalg.pinv(shapes[:, :2])

    def find(self, lifts: Array, felt_deg: Array) -> str | None:
        """What has happened, if the latest rows show it. `lifts` is by row, model and leg."""
        turned = felt_deg[self._rows]
        asked = (lifts @ self._turns_deg)[self._rows - _DELAY_ROWS[:, None]]
        asked = asked.transpose(1, 0, 2, 3).reshape(len(self._rows), -1, 3)
        misses = _least_misses(turned, asked, self._without_all)
        step_deg = self._step_of @ misses
        size_deg = float(np.linalg.norm(step_deg))
        if size_deg**2 <= _CLEAR_OF_MISFIT**2 * ((self._without_all @ misses) ** 2).sum(1).mean():
            return None
        # A commanded step in the gap looks the same, if the rig's scale is a little off.
        left_deg = self._step_of @ _least_misses(turned, asked, self._without_drift)
        reaches_deg = np.linalg.norm(self._turns_deg, axis=1)
        along_deg = np.abs(self._turns_deg @ step_deg) / reaches_deg
        # Opposite posts tilt a frame alike.
        legs = np.flatnonzero(along_deg > _SAME_DIRECTION * along_deg.max())
        if min(size_deg, np.linalg.norm(left_deg)) < _LEAST_SLIP * reaches_deg[legs].min():
            return None
        return (
            f"The rig tilted by {size_deg:.1f} degrees more than it was asked, and stayed so: "
            f"actuator {' or '.join(str(leg + 1) for leg in legs)} has lost steps. Park it and "
            "arm again, which homes it. Check its coupling, its cable's shield, and "
            "actuators.pulse_us against the drive's manual."
        )


def _least_misses(turned: Array, asked: Array, projection: Array) -> Array:
    """What is left of `turned` by the model and gain that fit it best, under that projection."""
    seen = (projection @ asked.reshape(len(asked), -1)).reshape(asked.shape)
    shared = np.einsum("rma,ra->m", seen, projection @ turned)
    power = np.einsum("rma,rma->m", seen, seen)
    gains = np.clip((shared + 1e-3) / (power + 1e-3), *_GAINS)
    best = int((gains**2 * power - 2 * gains * shared).argmin())
    return np.asarray(turned - gains[best] * asked[:, best])
