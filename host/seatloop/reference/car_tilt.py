"""Which way is up in a car, where acceleration lasts. docs/estimator.md has the model."""

from math import hypot
from statistics import fmean
from typing import NamedTuple

from seatloop.reference.motion import clamp
from seatloop.reference.tilt import seen_after_turning
from seatloop.rotations import added, dot, scaled, unit
from seatloop.samples import GRAVITY_MPS2, Vector

_WINDOW_S = 0.1

# The states. Accelerations are in g here, and so speeds are in g s.
_FORWARD, _SIDEWAYS, _UP_X, _UP_Y, _ROLL_BIAS, _PITCH_BIAS, _YAW_BIAS = _STATES = range(7)
_WIDEST = (8, 8, 0.5, 0.5, 1 / 32, 1 / 32, 1 / 32)  # the standard deviations' limits
_FIRST_VARIANCE = (1, 1, 1, 0.5, 0.4, 0.4, 0.4)  # as a share of that limit's
_DRIFT = (0.006, 0.006, 0.0003, 0.0003, 0.00003, 0.00003, 0.00003)  # in one window
_DRIFT_PER_TILTING_S, _DRIFT_PER_YAW_S = 0.025, 0.01  # no gyroscope follows a turn exactly
_CLIPPED_VARIANCE = 1 / 16
# On a rough road a window can look steady by chance. If it could settle a state, the estimate would
# hang on such chances, and on rounding.
_CAUTION = 2
_MAX_PUSH_G, _MAX_RATE_RADPS, _MAX_BIAS_RADPS = 8, 1, 0.5
# Beyond these it has lost track: no car moves so, or falls for so long.
_MAX_FORWARD, _MAX_BACKWARD, _MAX_SIDEWAYS = 20, 4, 4
_FALLING_G, _MAX_FALLING_WINDOWS = -0.3, 30


class _Habit(NamedTuple):
    """Something that is usually near zero in a car, and so measures a state.

    Its spread grows with its own size, so a slide or a long stop is all but ignored.
    """

    state: int
    least: float
    per_itself: float
    per_yaw_radps: float = 0
    per_cornering_g: float = 0
    per_surplus_g: float = 0
    """The surplus is the force beyond 1 g, which a steady push has and a slope hasn't."""


_GOES_WHERE_IT_POINTS = _Habit(_SIDEWAYS, 0.025, 4, 0.35, 0.07)
_HOLDS_ITS_SPEED = _Habit(_UP_X, 0.008, 4, 0, 0.15, 150)
_DOESNT_CLIMB = _Habit(_UP_X, 0.55, 1.5)
_DOESNT_LEAN = _Habit(_UP_Y, 1, 3)
_DOESNT_ROLL = _Habit(_ROLL_BIAS, 0.002, 7.5, 0.85)
_DOESNT_PITCH = _Habit(_PITCH_BIAS, 0.002, 7.5, 0.85)
_GOES_STRAIGHT = _Habit(_YAW_BIAS, 0.05, 7.5)


class CarTilt:
    """The gyroscope turns "up", and a Kalman filter corrects it by how a car moves.

    Each window's correction is applied a window later, as a board needs that long to work it out.
    """

    def __init__(self, rate_hz: int) -> None:
        self.up: Vector = (0.0, 0.0, 1.0)
        self._interval_s = 1 / rate_hz
        self._window_ticks = round(_WINDOW_S * rate_hz)
        self._window: list[tuple[float, ...]] = []
        self._clipped = False
        self._begin()

    def _begin(self) -> None:
        """Know nothing, and suppose the car level."""
        self.bias_radps: Vector = (0.0, 0.0, 0.0)
        self._gravity: Vector = (0.0, 0.0, 1.0)
        self._forward, self._sideways = 0.375, 0.0  # a car that is moving is usually going forward
        self._falling_windows = 0
        self._correction = [0.0 for _ in _STATES]
        self._covariance = [
            [_FIRST_VARIANCE[i] * _WIDEST[i] ** 2 * (i == j) for j in _STATES] for i in _STATES
        ]

    def update(self, force_mps2: Vector, rates_radps: Vector, *, clipped: bool) -> None:
        """`rates_radps` must have had `bias_radps` taken off."""
        self._gravity = seen_after_turning(self._gravity, rates_radps, self._interval_s)
        self.up = unit(self._gravity)
        force_g = scaled(force_mps2, 1 / GRAVITY_MPS2)
        push_x, push_y, _ = added(force_g, self.up, -1)
        self._window.append((dot(force_g, self.up) - 1, push_x, push_y, *rates_radps))
        self._clipped |= clipped
        if len(self._window) == self._window_ticks:
            vertical_g, *means = map(fmean, zip(*self._window, strict=True))
            self._close_window(vertical_g, means)
            self._window, self._clipped = [], False

    def _close_window(self, vertical_g: float, means: list[float]) -> None:
        turn_rad = clamp(means[-1] * _WINDOW_S, 0.5)
        self._integrate(means[0], means[1], turn_rad)
        push_x, push_y, roll, pitch, yaw = self._correct(means)
        self._falling_windows = self._falling_windows + 1 if vertical_g < _FALLING_G else 0
        if self._is_lost():
            self._begin()
            return
        tilt_drift = hypot(_DRIFT_PER_TILTING_S * (abs(roll) + abs(pitch)), _DRIFT_PER_YAW_S * yaw)
        self._predict(clamp(turn_rad, 0.25), tilt_drift)
        surplus_g = min(max(0, vertical_g + push_x**2 / 2), 0.5)
        for habit, error in (
            (_GOES_WHERE_IT_POINTS, -self._sideways),
            (_HOLDS_ITS_SPEED, push_x),
            (_DOESNT_CLIMB, -self._gravity[0]),
            (_DOESNT_LEAN, -self._gravity[1]),
            (_DOESNT_ROLL, roll),
            (_DOESNT_PITCH, pitch),
            (_GOES_STRAIGHT, yaw),
        ):
            others = habit.per_yaw_radps * abs(yaw) + habit.per_cornering_g * abs(push_y)
            others += habit.per_surplus_g * surplus_g
            spread = hypot(habit.least, habit.per_itself * error, others)
            self._measure(habit.state, error, spread)

    def _integrate(self, push_x_g: float, push_y_g: float, turn_rad: float) -> None:
        """A leapfrog step, so that the speed holds while the car turns."""
        self._forward += (push_x_g * _WINDOW_S + turn_rad * self._sideways) / 2
        self._sideways += push_y_g * _WINDOW_S - turn_rad * self._forward
        self._forward += (push_x_g * _WINDOW_S + turn_rad * self._sideways) / 2

    def _correct(self, means: list[float]) -> list[float]:
        """Apply the last correction. Returns the window's means as they would then have been."""
        forward, sideways, up_x, up_y, *biases = self._correction
        self._correction = [0.0 for _ in _STATES]
        self._forward += forward
        self._sideways += sideways
        self._gravity = added(self.up, (up_x, up_y, 0))
        pairs = zip(self.bias_radps, biases, strict=True)
        roll, pitch, yaw = (clamp(bias + change, _MAX_BIAS_RADPS) for bias, change in pairs)
        self.bias_radps = (roll, pitch, yaw)
        limits = (_MAX_PUSH_G,) * 2 + (_MAX_RATE_RADPS,) * 3
        parts = zip(means, (up_x, up_y, *biases), limits, strict=True)
        return [clamp(mean - change, limit) for mean, change, limit in parts]

    def _is_lost(self) -> bool:
        return (
            self._falling_windows == _MAX_FALLING_WINDOWS
            or not -_MAX_BACKWARD <= self._forward <= _MAX_FORWARD
            or abs(self._sideways) > _MAX_SIDEWAYS
        )

    def _predict(self, turn_rad: float, tilt_drift: float) -> None:
        self._couple(_FORWARD, _UP_X, -_WINDOW_S)
        self._couple(_SIDEWAYS, _UP_Y, -_WINDOW_S)
        self._couple(_UP_Y, _ROLL_BIAS, -_WINDOW_S)
        self._couple(_UP_X, _PITCH_BIAS, _WINDOW_S)
        for x, y in ((_FORWARD, _SIDEWAYS), (_UP_X, _UP_Y)):
            self._couple(x, y, turn_rad)
            self._couple(y, x, -turn_rad)
        self._couple(_SIDEWAYS, _YAW_BIAS, self._forward * _WINDOW_S)
        for state, row in enumerate(self._covariance):
            row[state] += _DRIFT[state] ** 2
            if state in (_UP_X, _UP_Y):
                row[state] += tilt_drift**2
            if state < _ROLL_BIAS and self._clipped:
                row[state] += _CLIPPED_VARIANCE * _WIDEST[state] ** 2
            if (excess := row[state] / _WIDEST[state] ** 2 - 1) > 0:
                self._couple(state, state, -excess / 2)

    def _couple(self, target: int, source: int, share: float) -> None:
        """Follow a step that adds a share of one state to another."""
        rows = self._covariance
        rows[target][:] = [a + share * b for a, b in zip(rows[target], rows[source], strict=True)]
        for row in rows:
            row[target] += share * row[source]

    def _measure(self, state: int, error: float, spread: float) -> None:
        links = list(self._covariance[state])
        variance = _CAUTION**2 * links[state] + spread**2
        error -= self._correction[state]
        for other, row in enumerate(self._covariance):
            gain = links[other] / variance
            self._correction[other] += gain * error
            row[:] = [entry - gain * link for entry, link in zip(row, links, strict=True)]


def along_heading(horizontal: Vector, up: Vector) -> Vector:
    """Turn a horizontal vector from the body's axes to the heading and its left."""
    secant = 1 + up[0] ** 2 / 2  # of the pitch; a series, so that it stays bounded in a rollover
    return (secant * horizontal[0], secant * (up[2] * horizontal[1] - up[1] * horizontal[2]), 0.0)
