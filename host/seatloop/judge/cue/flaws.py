"""Where a cue is false, missing or clipped."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from seatloop.judge.cue.score import RATE_WEIGHT_M, SHARE
from seatloop.profile.cueing import CueingSettings
from seatloop.reference.cueing import chains_of
from seatloop.samples import GRAVITY_MPS2
from seatloop.system.envelope import Array

_NOTICEABLE = np.repeat([0.15 * GRAVITY_MPS2, 0.3 * RATE_WEIGHT_M], 3)  # in the car
_TOO_LITTLE = 0.25


class Flaw(IntEnum):
    NONE = 0
    FALSE = 1
    MISSING = 2
    CLIPPED = 3


def saturation_of(cueing: CueingSettings) -> Array:
    """For each axis, the car's force or rate at which a cue runs into its soft limit."""
    sizes = np.full(6, np.inf)
    for chain in chains_of(cueing).values():
        if chain.gain:
            sizes[chain.source] = min(sizes[chain.source], chain.limit / abs(chain.gain))
    return sizes


def flaws_in(car: Array, seat: Array, is_clipped: NDArray[np.bool_]) -> Array:
    """Classify each row's flaws. Both motions are as felt, and `car` is scaled by SHARE."""
    noticeable = SHARE * _NOTICEABLE
    is_false = (np.abs(seat) > noticeable) & (car * seat < _TOO_LITTLE * seat**2)
    is_due = np.abs(car) > noticeable
    is_missing = is_due & (car * seat < _TOO_LITTLE * car**2)
    flaws = np.select(
        [is_false, is_missing, is_due & is_clipped], [Flaw.FALSE, Flaw.MISSING, Flaw.CLIPPED]
    )
    return flaws.astype(float)
