"""The start of an IMU's log, and what it shows: where gravity lies, and what carried the IMU."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, islice, takewhile

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.linalg import norm
from numpy.typing import NDArray

from seatloop.samples import GRAVITY_MPS2, ImuSample, Vector

Rows = NDArray[np.float64]
Flags = NDArray[np.bool_]

FEWEST_BLOCKS = 4
TURNING_RADPS = 0.08

_BLOCK_S = 0.25
_STRETCH_S, _STRETCH_SAMPLES = 300, 300_000
_ENOUGH_MOTION_S = 60
_CALM_SHARE = 0.01  # a push of 0.14 g adds this much to the size of gravity
_STILL_MPS2, _STILL_SHARE = 0.05 * GRAVITY_MPS2, 0.15
_CLEAR_RATIO = 2  # of two principal axes' lengths
_LASTING_BLOCKS, _LASTING_SIZE = 8, 1.04  # 0.3 g for 2 s would take a hand 6 m
_TUMBLING_RADPS = 0.6
_SHAKING_MPS2 = 0.4 * GRAVITY_MPS2
_HELD_OVER_DEG, _TURNED_OVER_DEG = 25, 60
_HANDLED_SHARE = 0.2


class Survey:
    """Means over quarters of a second. It reads on until it has seen enough motion."""

    def __init__(self, samples: Iterable[ImuSample]) -> None:
        self.times_s: list[float] = []
        """Of the first stretch's samples."""
        self.has_gyroscope = False
        means = np.empty((0, 7))
        for rows in _stretches(iter(samples)):
            self.times_s = self.times_s or rows[:, 0].tolist()
            self.has_gyroscope |= bool(rows[:, 4:].any())
            blocks = rows[:, 0] // _BLOCK_S
            _, starts, counts = np.unique(blocks, return_index=True, return_counts=True)
            means = np.concatenate([means, np.add.reduceat(rows, starts) / counts[:, None]])
            if _is_moving(means[:, 1:4]).sum() * _BLOCK_S >= _ENOUGH_MOTION_S:
                break
        self.forces: Rows = means[:, 1:4]
        self.rates: Rows = means[:, 4:]
        self._sizes = norm(self.forces, axis=1)
        self.is_long_enough = len(means) >= FEWEST_BLOCKS
        self.rest_size = _calmest(self._sizes) if len(means) else 0.0
        """What it reads at its calmest. Driving can only add to gravity, being at right angles."""

    @cached_property
    def resting_mps2(self) -> Vector | None:
        """The reading at rest or at a steady speed, if there is enough of either."""
        forces = self.forces[norm(self.rates, axis=1) < TURNING_RADPS]
        if not len(forces):
            return None
        sizes = norm(forces, axis=1)
        calm = forces[abs(sizes - _calmest(sizes)) <= _CALM_SHARE * _calmest(sizes)]
        resting = np.median(calm, axis=0)
        is_near = norm(self.forces - resting, axis=1) < _STILL_MPS2
        return as_vector(resting) if is_near.mean() >= _STILL_SHARE else None

    @cached_property
    def gravity_mps2(self) -> Vector:
        """A racing car never rests, but it turns about "up", and is pushed across it."""
        if self.resting_mps2:
            return self.resting_mps2
        middle = np.median(self.forces, axis=0)
        corners = self.rates[norm(self.rates, axis=1) > TURNING_RADPS]
        spins, spin_axes = np.linalg.eigh(corners.T @ corners)
        pushes, push_axes = np.linalg.eigh((self.forces - middle).T @ (self.forces - middle))
        if len(corners) >= FEWEST_BLOCKS and spins[2] > _CLEAR_RATIO**2 * spins[1]:
            up = spin_axes[:, 2]
        elif pushes[1] > _CLEAR_RATIO**2 * pushes[0] + len(self.forces) * _STILL_MPS2**2:
            up = push_axes[:, 0]
        else:
            return as_vector(middle)
        return as_vector(up * (up @ middle))

    @cached_property
    def was_pushed(self) -> bool:
        """Whether the force ever changed, within a second, by more than its turning explains."""
        turning = np.cross(self.forces, self.rates) * _BLOCK_S
        steps = np.diff(self.forces, axis=0) - (turning[1:] + turning[:-1]) / 2
        totals = np.pad(np.cumsum(steps, axis=0), ((FEWEST_BLOCKS, 0), (0, 0)))
        changes = norm(totals[FEWEST_BLOCKS:] - totals[:-FEWEST_BLOCKS], axis=1)
        return bool((changes > _STILL_MPS2).any())

    @cached_property
    def was_handled(self) -> bool:
        """Whether it moved as no car does, for longer than it moved as no hand can."""
        is_handled = self._is_tumbling | self._is_shaken() | self._is_turned_over()
        is_moving = is_handled | _is_moving(self.forces)
        handled = is_handled.sum()
        return bool(
            handled >= max(FEWEST_BLOCKS, _HANDLED_SHARE * is_moving.sum())
            and handled * _BLOCK_S > self.driven_s
        )

    @cached_property
    def driven_s(self) -> float:
        """The time in pushes that last longer than an arm could keep up."""
        if len(self.forces) < _LASTING_BLOCKS:
            return 0
        spans = sliding_window_view(self.forces, _LASTING_BLOCKS, axis=0)
        means = spans.mean(axis=2)
        least = np.einsum("nij,ni->nj", spans, means).min(axis=1)
        is_lasting = least > _LASTING_SIZE * GRAVITY_MPS2 * norm(means, axis=1)
        is_lasting &= ~sliding_window_view(self._is_tumbling, _LASTING_BLOCKS).any(axis=1)
        return _BLOCK_S * int(np.count_nonzero(np.convolve(is_lasting, np.ones(_LASTING_BLOCKS))))

    @cached_property
    def _usual_up(self) -> Rows:
        usual = np.median(self.forces, axis=0)
        return np.asarray(usual / (norm(usual) or 1))

    @cached_property
    def _is_tumbling(self) -> Flags:
        return np.asarray(norm(np.cross(self.rates, self._usual_up), axis=1) > _TUMBLING_RADPS)

    def _is_shaken(self) -> Flags:
        changes = np.diff(np.cross(self.forces, self._usual_up), axis=0)
        return np.pad((changes[1:] * changes[:-1]).sum(axis=1) < -(_SHAKING_MPS2**2), 1)

    def _is_turned_over(self) -> Flags:
        """It reads gravity alone, and from another side. On a crest a car may, for a moment."""
        changes = norm(np.diff(self.forces, axis=0, prepend=self.forces[:1]), axis=1)
        least_deg = np.where(changes < 3 * _STILL_MPS2, _HELD_OVER_DEG, _TURNED_OVER_DEG)
        is_over = self.forces @ self._usual_up < self._sizes * np.cos(np.radians(least_deg))
        return np.asarray(is_over & (abs(self._sizes - GRAVITY_MPS2) < _STILL_MPS2))


def as_vector(values: Rows) -> Vector:
    x, y, z = values.tolist()
    return (x, y, z)


def _calmest(sizes: Rows) -> float:
    return float(np.quantile(sizes, 0.1, method="lower"))


def _stretches(samples: Iterator[ImuSample]) -> Iterator[Rows]:
    """Rows of time, force and rates, few enough at a time to keep the memory flat."""

    def until(end_s: float) -> Iterator[ImuSample]:
        return takewhile(lambda sample: sample.time_s < end_s, islice(samples, _STRETCH_SAMPLES))

    for first in samples:
        stretch = chain([first], until(first.time_s + _STRETCH_S))
        rows = ((each.time_s, *each.specific_force_mps2, *each.rates_radps) for each in stretch)
        yield np.fromiter(rows, np.dtype((float, 7))).clip(-1e9, 1e9)


def _is_moving(forces: Rows) -> Flags:
    return np.asarray(norm(forces - np.median(forces, axis=0), axis=1) > _STILL_MPS2)
