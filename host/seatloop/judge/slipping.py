"""Finds a lasting step in the rig's tilt that no command asked for, as lost pulses leave."""

import numpy as np

from seatloop.judge.slopes import Array

_BEFORE_ROWS, _GAP_ROWS, _AFTER_ROWS = 60, 24, 40  # the slip falls within the gap
ROWS = _BEFORE_ROWS + _GAP_ROWS + _AFTER_ROWS
_DELAY_ROWS = np.array([0, 1, 2, 3, 5, 8])
_LEAST_SLIP = 0.2  # of the way from neutral to an end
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
        self._step_of, self._rest_of = solve[2], np.eye(len(self._rows)) - shapes @ solve

    def find(self, lifts: Array, felt_deg: Array) -> str | None:
        """What has happened, if the latest rows show it. `lifts` is by row, model and leg."""
        turned = felt_deg[self._rows]
        asked = (lifts @ self._turns_deg)[self._rows - _DELAY_ROWS[:, None]]
        asked = asked.transpose(1, 0, 2, 3).reshape(len(self._rows), -1, 3)
        asked_rest = (self._rest_of @ asked.reshape(len(self._rows), -1)).reshape(asked.shape)
        turned_rest = self._rest_of @ turned
        shared = np.einsum("rma,ra->m", asked_rest, turned_rest)
        power = np.einsum("rma,rma->m", asked_rest, asked_rest)
        gains = np.clip((shared + 1e-3) / (power + 1e-3), 0.6, 1.5)
        squares = (turned_rest**2).sum() - 2 * gains * shared + gains**2 * power
        best = int(squares.argmin())

        step_deg = self._step_of @ (turned - gains[best] * asked[:, best])
        size_deg = float(np.linalg.norm(step_deg))
        if size_deg**2 <= _CLEAR_OF_MISFIT**2 * max(1e-9, squares[best]) / len(self._rows):
            return None
        reaches_deg = np.linalg.norm(self._turns_deg, axis=1)
        along_deg = np.abs(self._turns_deg @ step_deg) / reaches_deg
        # Opposite posts tilt a frame alike.
        legs = np.flatnonzero(along_deg > _SAME_DIRECTION * along_deg.max())
        if size_deg < _LEAST_SLIP * reaches_deg[legs].min():
            return None
        return (
            f"The rig tilted by {size_deg:.1f} degrees more than it was asked, and stayed so: "
            f"actuator {' or '.join(str(leg + 1) for leg in legs)} has lost steps. Park it and "
            "arm again, which homes it. Check its coupling, its cable's shield, and "
            "actuators.pulse_us against the drive's manual."
        )
