"""The end of a park, in which each motor gives way to its load as a damper would."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from math import copysign, degrees

import numpy as np

from seatloop.profile.geometry import Rig
from seatloop.reference.motion import clamp
from seatloop.rig.mechanics import Mechanics
from seatloop.rig.payload import payload_for

SEAT_DPS = 3.0
"""The fastest that the setpoints tilt the seat. A shaft adds a third while its support fades."""
STILL_S = 0.4
"""A shaft that has stood for this long with no support needs no power."""
_MOST_TRAVELS_A_SECOND = 0.5
_NUDGE = 0.01


@lru_cache(maxsize=8)
def sink_speed(rig: Rig) -> float:
    """In half-travels a second, for whichever mix of rising and falling legs tilts it most."""
    nudges = _NUDGE * rig.travel * np.array(list(product((-1, 1), repeat=len(rig.legs))))
    turns_rad = Mechanics(rig, payload_for(rig)).poses_at(nudges, newton_steps=1)[:, 3:]
    tilt_deg = degrees(np.linalg.norm(turns_rad, axis=1).max()) / _NUDGE
    return min(SEAT_DPS / tilt_deg, _MOST_TRAVELS_A_SECOND, rig.speed_limit / rig.travel / 2)


@dataclass
class Sinker:
    """One motor's setpoint and supporting duty. A positive duty raises the pot's count.

    Give it the board's own rounded steps, as it must see the shaft move on the same tick.
    """

    counts: float
    support: float
    stride_counts: float
    fade: float
    progress_counts: float
    friction: float

    def __post_init__(self) -> None:
        self.is_idle = False
        """It has no support and hasn't moved, so the pot's noise mustn't shake it loose."""
        self._start_counts, self._assist = self.counts, 0.0

    def step(self, shaft_counts: int) -> None:
        self.counts += clamp(shaft_counts - self.counts, self.stride_counts)
        had_support, gap = bool(self.support), self._assist - self.support
        self.support += clamp(gap, self.fade)
        sunk = self.counts - self._start_counts
        is_near = abs(sunk) < self.progress_counts
        if not gap and not is_near:
            # Or a light load would take minutes. With all its friction gone, it could never rest.
            self._assist = copysign(self.friction / 2, sunk)
        self.is_idle = is_near and not (had_support or self._assist)
