"""Thins signals of any length to a few thousand points, and loses no peak."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

MAX_POINTS = 6000


class Envelope:
    """Keeps each stretch's lowest and highest point. Stretches double as the signals grow."""

    def __init__(self) -> None:
        self._points: dict[str, tuple[Array, Array]] = {}
        self._stretch = 2

    def __contains__(self, name: str) -> bool:
        return name in self._points

    def __getitem__(self, name: str) -> tuple[Array, Array]:
        """A signal's times and values."""
        return self._points[name]

    @property
    def is_thinned(self) -> bool:
        return self._stretch > 2

    def add(self, times_s: Array, signals: Mapping[str, Array]) -> None:
        """The next part of every signal."""
        for name, values in signals.items():
            old_times, old_values = self._points.get(name, (np.empty(0), np.empty(0)))
            new_times, new_values = _extremes(times_s, values, self._stretch)
            self._points[name] = np.append(old_times, new_times), np.append(old_values, new_values)
        while any(len(times) > MAX_POINTS for times, _ in self._points.values()):
            self._stretch *= 2
            self._points = {name: _extremes(*points, 4) for name, points in self._points.items()}


def _extremes(times_s: Array, values: Array, stretch: int) -> tuple[Array, Array]:
    if stretch == 2:
        return times_s, values
    stretches = np.pad(values, (0, -len(values) % stretch), mode="edge").reshape(-1, stretch)
    within = np.sort([stretches.argmin(axis=1), stretches.argmax(axis=1)], axis=0)
    chosen = (within + np.arange(0, len(values), stretch)).T.ravel()
    return times_s[chosen], values[chosen]
