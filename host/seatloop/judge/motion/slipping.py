"""Detects lost steps as they happen, as a step in the rig's tilt that was not commanded."""

import numpy as np

from seatloop.judge.motion.fitting import GAINS
from seatloop.judge.motion.slopes import Array

ROWS = 96
_SLIP_ROWS = 4  # how long a slip takes
_SETTLED_ROWS = 16  # that must follow it, to show that it lasts
_DELAY_ROWS = np.array([0, 1, 2, 3, 5, 8])
LEAST_SLIP = 0.15  # of the way from neutral to an end
_CLEAR_OF_MISFIT = 8
_CLEARLY_BETTER = 1 / 2
_RUSHING, _RUSH_ROWS = 0.9, 3
_CATCH_UP_ROWS = 40  # for which a slow drive may still be on its way
_LIKE_A_STEP = 1 / 4
_LIKE_A_JAM = 0.4
_SAME_DIRECTION = 0.95


class SlipFinder:
    """Fits the tilt by least squares, for every actuator model, slip time and leg."""

    def __init__(self, turns_deg: Array, top_stride: float) -> None:
        """Takes each leg's tilt at a position of 1, and the speed limit per row."""
        self._turns_deg, self._rushing_stride = turns_deg, _RUSHING * top_stride
        self._reaches_deg = np.linalg.norm(turns_deg, axis=1)
        self._directions = turns_deg / self._reaches_deg[:, None]
        self._rows = np.arange(-ROWS, 0)
        drift = np.column_stack([self._rows**0, self._rows]).astype(float)  # the gyroscope's
        self._without_drift = np.eye(ROWS) - drift @ np.linalg.pinv(drift)
        self._moments = self._rows[_SLIP_ROWS:-_SLIP_ROWS:2]
        steps = np.clip((self._rows - self._moments[:, None]) / _SLIP_ROWS, 0, 1)
        self._steps = steps @ self._without_drift
        self._step_norms = np.linalg.norm(self._steps, axis=1)
        self._steps /= self._step_norms[:, None]

    def find(self, lifts: Array, felt_deg: Array) -> str | None:
        """Describe a slip, if the latest rows show one. `lifts` is by row, model and leg."""
        strides = np.diff(lifts[-ROWS - _CATCH_UP_ROWS :, 0], axis=0) / self._rushing_stride
        is_rush = (np.abs(strides).max(axis=1) > 1) & (np.ptp(strides, axis=1) > 0.5)
        if is_rush.sum() >= _RUSH_ROWS:
            return None  # in a fast tilt, a drive slower than the speed limit looks like a slip
        turned = self._without_drift @ felt_deg[self._rows]
        asked = (lifts @ self._turns_deg)[self._rows[:, None] - _DELAY_ROWS].reshape(ROWS, -1)
        asked = (self._without_drift @ asked).reshape(ROWS, -1, 3)
        products = (
            (turned**2).sum(),
            np.einsum("rma,ra->m", asked, turned),
            np.einsum("rma,rma->m", asked, asked),
        )
        sound_misfit_deg = _fit(*products)[1].min()
        if sound_misfit_deg < LEAST_SLIP * self._reaches_deg.min() / _CLEAR_OF_MISFIT:
            return None

        # Fit again with a step removed, for each slip time, leg and model.
        turned_step = (self._steps @ turned @ self._directions.T)[..., None]
        asked_step = self._directions @ np.tensordot(self._steps, asked, 1).swapaxes(1, 2)
        gains, misfits_deg = _fit(
            products[0] - turned_step**2,
            products[1] - turned_step * asked_step,
            products[2] - asked_step**2,
        )
        best = moment, leg, model = np.unravel_index(misfits_deg.argmin(), misfits_deg.shape)
        slip_deg = (turned_step - gains * asked_step)[best] / self._step_norms[moment]
        size_deg = abs(slip_deg)
        if (
            self._moments[moment] > -_SETTLED_ROWS - _SLIP_ROWS
            or size_deg < LEAST_SLIP * self._reaches_deg[leg]
            or size_deg < _CLEAR_OF_MISFIT * misfits_deg[best]
            or misfits_deg[best] > _CLEARLY_BETTER * sound_misfit_deg
            or self._may_be_skew(moment, asked[:, model], size_deg)
            or self._may_be_a_jam(moment, lifts[self._rows, 0], slip_deg * self._directions[leg])
        ):
            return None
        return describe_slip(self._turns_deg, self._turns_deg[leg], size_deg)

    def _may_be_skew(self, moment: np.intp, asked_deg: Array, size_deg: float) -> bool:
        """An IMU that is askew reads part of a commanded step about another axis."""
        step = self._steps[moment] @ asked_deg
        rest_deg = np.linalg.norm(asked_deg - np.outer(self._steps[moment], step)) / ROWS**0.5
        step_deg = np.linalg.norm(step) / self._step_norms[moment]
        return bool(size_deg < step_deg / 2 and rest_deg < _LIKE_A_STEP * step_deg)

    def _may_be_a_jam(self, moment: np.intp, lifts: Array, slip_deg: Array) -> bool:
        """A jammed leg is out by just the step that it was sent."""
        sent = self._steps[moment] @ lifts / self._step_norms[moment]
        misses_deg = np.linalg.norm(sent[:, None] * self._turns_deg + slip_deg, axis=1)
        return bool(misses_deg.min() < _LIKE_A_JAM * np.linalg.norm(slip_deg))


def describe_slip(turns_deg: Array, direction: Array, size_deg: float) -> str:
    numbers = " or ".join(str(leg + 1) for leg in _legs_that_tilt(turns_deg, direction))
    return (
        f"The rig tilted by {size_deg:.1f} degrees more than commanded, and stayed there: "
        f"actuator {numbers} has lost steps, or is jammed. Check that nothing blocks it, its "
        "coupling, its cable's shield, and actuators.pulse_us against the drive's manual. Then arm "
        "again, which homes it."
    )


def _legs_that_tilt(turns_deg: Array, direction: Array) -> Array:
    """Opposite posts tilt a frame alike."""
    likeness = np.abs(turns_deg @ direction) / np.linalg.norm(turns_deg, axis=1)
    return np.flatnonzero(likeness > _SAME_DIRECTION * likeness.max())


def _fit(turned_squared: Array, shared: Array, asked_squared: Array) -> tuple[Array, Array]:
    """The best plausible gain from commanded to measured tilt, and the RMS residual."""
    gains = np.clip((shared + 1e-3) / (asked_squared + 1e-3), *GAINS)
    squares = turned_squared - 2 * gains * shared + gains**2 * asked_squared
    return gains, np.sqrt(np.maximum(squares, 0) / ROWS)
