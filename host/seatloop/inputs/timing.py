"""A part of a recording, and an IMU's samples at the rate of a board's tick."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from math import inf
from statistics import fmean

from seatloop.errors import InputError
from seatloop.inputs.recording import Recording
from seatloop.rotations import between
from seatloop.samples import ImuSample, Sample, Vector


def span_of(recording: Recording, start_s: float = 0, end_s: float = inf) -> float:
    """When the chosen part ends. It reads it all, so bad input is found before anything moves."""
    last_s = count = 0.0
    for sample in part_of(recording.samples(), start_s, end_s):
        last_s, count = sample.time_s, count + 1
    if count < 2:
        where = f" from {start_s:g} to {end_s:g} s" if start_s or end_s < inf else ""
        raise InputError(
            f"{recording.name} is too short: it has {'one sample' if count else '0 samples'}"
            f"{where}, and a check needs at least 2. Use a longer recording, or change "
            "--start and --end."
        )
    return last_s


def one_per_tick(
    samples: Iterator[ImuSample], start_s: float, period_s: float
) -> Iterator[ImuSample]:
    """One sample a tick: the mean of those in it, so as not to alias, or else interpolated."""
    before = next(samples)
    inside = [before]
    tick = 0
    for after in samples:
        while after.time_s > (time_s := start_s + tick * period_s) + period_s / 2:
            if len(inside) > 1:
                force_mps2 = _mean(sample.specific_force_mps2 for sample in inside)
                rates_radps = _mean(sample.rates_radps for sample in inside)
            else:
                share = max(0.0, (time_s - before.time_s) / (after.time_s - before.time_s))
                force_mps2 = between(before.specific_force_mps2, after.specific_force_mps2, share)
                rates_radps = between(before.rates_radps, after.rates_radps, share)
            yield ImuSample(time_s=time_s, specific_force_mps2=force_mps2, rates_radps=rates_radps)
            inside = []
            tick += 1
        inside.append(after)
        before = after
    yield replace(before, time_s=start_s + tick * period_s)


def _mean(vectors: Iterable[Vector]) -> Vector:
    x, y, z = map(fmean, zip(*vectors, strict=True))
    return (x, y, z)


def part_of(samples: Iterator[Sample], start_s: float, end_s: float) -> Iterator[Sample]:
    for sample in samples:
        if sample.time_s > end_s:
            return
        if sample.time_s >= start_s:
            yield sample
