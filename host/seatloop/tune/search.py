"""Searches the cueing's settings with CMA-ES."""

from collections.abc import Callable
from math import inf

import numpy as np
from cmaes import CMA

from seatloop.board.settings import compile_settings
from seatloop.errors import ProfileError
from seatloop.profile import Profile
from seatloop.profile.cueing import CueingSettings
from seatloop.tune.estimate import Estimator
from seatloop.tune.space import Space

_FIRST_SPREAD = 0.15
_REFUSED = 1000  # penalty for settings that a board can't represent


def search(
    profile: Profile,
    estimator: Estimator,
    seed: int,
    generations: int,
    progress: Callable[[float], object],
) -> CueingSettings:
    """The best of a search with a washout and one with the direct cue. Progress is from 0 to 1."""
    best, best_merit = profile.cueing, -inf
    for direct in (False, True):
        space = Space(profile, direct=direct)
        bounds = np.tile([0.0, 1.0], (len(space.start), 1))
        optimiser = CMA(space.start, _FIRST_SPREAD, bounds=bounds, seed=seed % 2**32)
        for generation in range(generations):
            costs = []
            for _ in range(optimiser.population_size):
                cueing = space.cueing_at(point := optimiser.ask())
                merit = estimator.merit(cueing)
                if merit > best_merit:
                    if fits_a_board(profile, cueing):
                        best, best_merit = cueing, merit
                    else:
                        merit -= _REFUSED
                costs.append((point, -merit))
            optimiser.tell(costs)
            progress((direct + generation / generations) / 2)
    return best


def fits_a_board(profile: Profile, cueing: CueingSettings) -> bool:
    try:
        compile_settings(profile.model_copy(update={"cueing": cueing}))
    except ProfileError:
        return False
    return True
