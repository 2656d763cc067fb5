"""Thinned signals whose lines break wherever there were no rows."""

from collections.abc import Mapping

import numpy as np

from seatloop.system.envelope import Array, Envelope

_GAP_S = 0.2  # several rows, even on the slowest link
_MAX_GAPS = 200


class BrokenEnvelope(Envelope):
    """Each signal has a NaN in each gap."""

    def __init__(self) -> None:
        super().__init__()
        self.gaps_s: list[tuple[float, float]] = []
        """The longest ones, which are all that a chart can show."""
        self._last_s: float | None = None

    def __getitem__(self, name: str) -> tuple[Array, Array]:
        times_s, values = super().__getitem__(name)
        middles_s = sorted((start + end) / 2 for start, end in self.gaps_s)
        places = np.searchsorted(times_s, middles_s)
        return np.insert(times_s, places, middles_s), np.insert(values, places, np.nan)

    def add(self, times_s: Array, signals: Mapping[str, Array]) -> None:
        super().add(times_s, signals)
        joined_s = np.append(times_s[0] if self._last_s is None else self._last_s, times_s)
        self._last_s = float(times_s[-1])
        for index in np.flatnonzero(np.diff(joined_s) > _GAP_S):
            self.gaps_s.append((float(joined_s[index]), float(joined_s[index + 1])))
        self.gaps_s = sorted(self.gaps_s, key=lambda gap: gap[0] - gap[1])[:_MAX_GAPS]
