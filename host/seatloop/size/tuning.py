"""How much of a lap's peak load comes from the cueing's corners."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from seatloop.lap.demand import Demand
from seatloop.lap.playback import CHUNK_TICKS, play
from seatloop.profile import Profile
from seatloop.rig.mechanics import MARGIN, ROW_HZ
from seatloop.rig.payload import Payload
from seatloop.samples import Sample


def peak_load_with(
    factor: float,
    profile: Profile,
    payload: Payload,
    kind: str,
    samples: Iterator[Sample],
    start_s: float,
) -> float:
    """The peak load with every corner multiplied by `factor`. It runs at ROW_HZ, to be quick."""
    axes = {
        name: axis.model_copy(update={"corner_radps": factor * axis.corner_radps})
        for name, axis in profile.cueing
        if hasattr(axis, "corner_radps")
    }
    board = profile.board.model_copy(update={"rate_hz": ROW_HZ})
    cueing = profile.cueing.model_copy(update=axes)
    profile = profile.model_copy(update={"board": board, "cueing": cueing})

    demand, ticks = Demand(profile, payload), play(profile, kind, samples, start_s)
    table = np.zeros((2 * MARGIN, 6 + profile.leg_count))
    while rows := [(*tick.pose, *tick.wanted) for tick in islice(ticks, CHUNK_TICKS)]:
        table = np.concatenate([table[-2 * MARGIN :], rows])
        demand.add(table[:, :6], table[:, 6:])
    return demand.peak_load()
