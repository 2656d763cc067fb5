"""What the phone apps share: one table for each sensor, each with times of its own."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from math import hypot
from statistics import median

from seatloop.inputs.imu.spikes import ACCELEROMETER, GYROSCOPE, Reading, without_spikes
from seatloop.inputs.recording import from_zero, in_time_order
from seatloop.inputs.source import Source
from seatloop.inputs.tables.table import Column, Table
from seatloop.rotations import between
from seatloop.samples import ImuSample, Vector

_ZERO: Vector = (0.0, 0.0, 0.0)
_LONGEST_HOLD_S = 0.25
_LONGEST_RATE_STEP_S = 1.1


def readings(
    table: Table, columns: Sequence[Column | None], scale: float = 1.0
) -> Iterator[Reading]:
    """From columns of time, X, Y and Z, for a phone that lies face up with its top forward."""
    rows = table.whole_rows(columns)
    turned = ((time_s, from_phone(x * scale, y * scale, z * scale)) for time_s, x, y, z in rows)
    return in_time_order(turned, table.source)


def from_phone(right: float, top: float, screen: float) -> Vector:
    return (top, -right, screen)


def typical_size(sensor: Iterable[Reading]) -> float | None:
    """The median magnitude at the start, which shows the unit and whether gravity is there."""
    sizes = [hypot(*vector) for _, vector in islice(sensor, 200)]
    return median(sizes) if sizes else None


def imu_samples(
    source: Source, force: Iterable[Reading], rates: Iterable[Reading]
) -> Iterator[ImuSample]:
    force = without_spikes(force, ACCELEROMETER, source)
    rates = _resting_in_holes(source, without_spikes(rates, GYROSCOPE, source))
    for time_s, (force_mps2, rates_radps) in from_zero(paired(force, rates)):
        yield ImuSample(time_s=time_s, specific_force_mps2=force_mps2, rates_radps=rates_radps)


def _resting_in_holes(source: Source, rates: Iterable[Reading]) -> Iterator[Reading]:
    """A rate that was interpolated over a hole would make up a turn."""
    before_s = None
    for time_s, vector in rates:
        if before_s is not None and time_s - before_s > _LONGEST_RATE_STEP_S:
            source.warn("The gyroscope's log has a gap, in which the phone is taken not to turn.")
            yield from ((before_s + _LONGEST_HOLD_S, _ZERO), (time_s - _LONGEST_HOLD_S, _ZERO))
        before_s = time_s
        yield time_s, vector


def paired(
    leader: Iterable[Reading], follower: Iterable[Reading]
) -> Iterator[tuple[float, tuple[Vector, Vector]]]:
    """Interpolates one sensor at the times of another. Far beyond its own ends it reads zero."""
    rest = iter(follower)
    before, after = None, next(rest, None)
    for time_s, vector in leader:
        while after and after[0] <= time_s:
            before, after = after, next(rest, None)
        if before and after:
            share = (time_s - before[0]) / (after[0] - before[0])
            yield time_s, (vector, between(before[1], after[1], share))
        elif (nearest := before or after) and abs(nearest[0] - time_s) < _LONGEST_HOLD_S:
            yield time_s, (vector, nearest[1])
        else:
            yield time_s, (vector, _ZERO)
