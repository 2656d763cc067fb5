"""Searches a space of settings with CMA-ES, for the best score within a rig's limits and a lag."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from cmaes import CMA

from seatloop.board.settings import compile_settings
from seatloop.errors import ProfileError
from seatloop.lap.space import Space
from seatloop.lap.trial import Figures, Track
from seatloop.system.envelope import Array

_FIRST_SPREAD = 0.15
_CORRECTED_EVERY = 12  # generations
_FINALISTS = 6
_SHRINKING = (0.97, 0.93, 0.86, 0.75, 0.6, 0.4, 0.2)
# A limit outweighs the lag, and the lag outweighs any score that it could buy.
_POINTS_FOR_EXCESS, _POINTS_A_MS = 200, 0.6
_LAG_MARGIN_MS = 1
_REFUSED = -1e4


class Found(NamedTuple):
    point: Array
    figures: Figures


class Search:
    """It glances at a sample of the laps, and corrects what it sees by the whole of them."""

    def __init__(self, space: Space, track: Track, max_lag_ms: float, seed: int) -> None:
        self._space, self._track, self._max_lag_ms, self._seed = space, track, max_lag_ms, seed
        self._lag_error_ms = 0.0
        self._excess_errors: Array | float = 0.0

    def run(
        self,
        generations: int,
        progress: Callable[[float], object],
        start: Array | None = None,
        spread: float = _FIRST_SPREAD,
    ) -> Found:
        """Progress is from 0 to 1."""
        mean = (self._space.start if start is None else start).clip(0.02, 0.98)
        optimiser = CMA(mean, spread, seed=self._seed % 2**32)
        best, recent = mean, []
        with ThreadPoolExecutor(min(8, os.cpu_count() or 1)) as pool:
            for generation in range(generations):
                if generation % _CORRECTED_EVERY == 0:
                    self._correct(best)
                asked = [optimiser.ask() for _ in range(optimiser.population_size)]
                points = [np.clip(each, 0, 1) for each in asked]
                merits = np.array(list(pool.map(self._merit_at, points)))
                strayed = np.square(np.subtract(asked, points)).sum(axis=1)
                optimiser.tell(list(zip(asked, 100 * strayed - merits, strict=True)))
                recent.append(best := points[merits.argmax()])
                progress((generation + 1) / generations)
            finalists = filter(None, pool.map(self.whole, [mean, *recent[-_FINALISTS:]]))
            found = max(finalists, key=lambda each: self._rank(each.figures), default=None)
        if not found:
            raise ProfileError(
                "No settings were found that a board can hold. Check the [rig] table."
            )
        point = found.point
        for factor in _SHRINKING:
            if found.figures.exceeded:
                found = self.whole(self._space.shrunk(point, factor)) or found
        return found

    def whole(self, point: Array) -> Found | None:
        try:
            compile_settings(profile := self._space.profile_at(point))
            return Found(point, self._track.try_out(profile, explains=False)[1])
        except ProfileError:
            return None

    def _rank(self, figures: Figures) -> tuple[bool, bool, float]:
        is_quick = not figures.exceeded and figures.lag_ms <= self._max_lag_ms
        return not figures.exceeded, is_quick, figures.score if is_quick else self._merit(*figures)

    def _correct(self, point: Array) -> None:
        if found := self.whole(point):
            glanced = self._track.glance(self._space.profile_at(point))
            self._lag_error_ms = found.figures.lag_ms - glanced.lag_ms
            self._excess_errors = found.figures.excesses - glanced.excesses

    def _merit_at(self, point: Array) -> float:
        try:
            score, lag_ms, excesses = self._track.glance(self._space.profile_at(point))
        except ProfileError:
            return _REFUSED
        return self._merit(score, lag_ms + self._lag_error_ms, excesses + self._excess_errors)

    def _merit(self, score: float, lag_ms: float, excesses: Array) -> float:
        late_ms = lag_ms + _LAG_MARGIN_MS - self._max_lag_ms
        penalty = _POINTS_FOR_EXCESS * excesses.clip(min=0).sum() + _POINTS_A_MS * max(0, late_ms)
        return float(score - penalty)
