"""Takes single wrong readings out of an accelerometer's or a gyroscope's."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from math import dist, inf, radians
from typing import NamedTuple

from seatloop.games.cleaning.glitches import glitch_warning
from seatloop.inputs.source import Source
from seatloop.rotations import between
from seatloop.samples import GRAVITY_MPS2, Vector

Reading = tuple[float, Vector]

_PROMINENCE = 8
_ROUGHNESS_WEIGHT = 0.1


class Sensor(NamedTuple):
    smallest_spike: float
    longest_step_s: float


# In a slower log, a real hit can be a single sample.
ACCELEROMETER = Sensor(0.5 * GRAVITY_MPS2, longest_step_s=0.045)
GYROSCOPE = Sensor(radians(60), longest_step_s=inf)


def without_spikes(
    readings: Iterable[Reading], sensor: Sensor, source: Source
) -> Iterator[Reading]:
    """A real jolt passes through the sensor's filter and rings, so it is never one sample alone."""
    rest = iter(readings)
    first = list(islice(rest, 3))
    if len(first) < 3:
        yield from first
        return
    before = first[2][1]  # so the first reading is judged by the next two
    start_s, now = first[0]
    time_s, roughness, warning = start_s, 0.0, None
    for next_s, after in chain(first[1:], rest):
        height = min(dist(now, before), dist(now, after))
        if (
            height > sensor.smallest_spike
            and height > _PROMINENCE * max(roughness, dist(before, after))
            and next_s - time_s < sensor.longest_step_s
        ):
            now = between(before, after, 0.5)
            source.warn(warning := warning or glitch_warning(time_s - start_s))
        yield time_s, now
        roughness += _ROUGHNESS_WEIGHT * (dist(now, before) - roughness)
        before, now, time_s = now, after, next_s
    yield time_s, now
