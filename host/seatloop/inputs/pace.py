"""What a log's rate, and the holes in it, keep it from showing."""

from collections.abc import Iterable
from itertools import islice, pairwise
from math import inf
from statistics import median

from seatloop.games.motion import SLOWEST_FOR_CRASHES_S
from seatloop.inputs.source import Source

_SHORTEST_HOLE_S = 0.25
_HOLE_STEPS = 2.5
_FEWEST_STEPS, _MOST_STEPS = 5, 500
_MOST_HOLES_NAMED = 3


class Pace:
    def __init__(self, source: Source, times_s: Iterable[float]) -> None:
        steps_s = [after - before for before, after in pairwise(islice(times_s, _MOST_STEPS))]
        self.step_s = median(steps_s) if len(steps_s) >= _FEWEST_STEPS else None
        """The usual one. None if there are too few to tell."""
        self.hole_s = max(_SHORTEST_HOLE_S, _HOLE_STEPS * (self.step_s or inf))
        self._source = source
        self._named_s: set[float] = set()

    def warn_if_hits_can_hide(self) -> None:
        """For a log of accelerations. A velocity shows a hit however slowly it is logged."""
        if self.step_s and self.step_s > SLOWEST_FOR_CRASHES_S:
            self._source.warn(
                f"At {1 / self.step_s:.3g} Hz, the log is too slow to be sure of showing a crash "
                "or a brief peak. Record at 50 Hz or more."
            )

    def is_hole(self, before_s: float, after_s: float) -> bool:
        """Warns of one."""
        if after_s - before_s <= self.hole_s:
            return False
        if before_s in self._named_s or len(self._named_s) < _MOST_HOLES_NAMED:
            self._named_s.add(before_s)
            self._source.warn(
                f"There is a gap in the log, with no samples from {before_s:.2f} to {after_s:.2f} "
                "s. The rig gets no motion for it."
            )
        else:
            self._source.warn("There are more gaps after those.")
        return True
