"""Mends the rows that a polling logger repeats under new times.

Taken as they are, such rows read as no acceleration, and the next as twice the true one.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from math import dist, hypot

from seatloop.games.motion import Track, true_step_s
from seatloop.inputs.source import Source
from seatloop.rotations import added, between, scaled
from seatloop.samples import TelemetrySample, Vector

_LONGEST_RUN_S = 1.1  # a GPS receiver's slowest update
_MOVING_MPS = 0.5
_ZERO: Vector = (0.0, 0.0, 0.0)


def without_repeats(
    samples: Iterable[TelemetrySample], source: Source
) -> Iterator[TelemetrySample]:
    """For samples with a velocity. A repeat's is interpolated, so none is added or lost."""
    last: TelemetrySample | None = None
    repeats: list[TelemetrySample] = []
    usual_mps2, is_polled = _ZERO, False
    for sample in samples:
        if last and _repeats(last, sample) and sample.time_s - last.time_s <= _LONGEST_RUN_S:
            repeats.append(sample)
            continue
        run = [*repeats, sample]
        if last and not last.interruption and not sample.interruption:
            mean_mps2 = _acceleration(last, sample)
            if repeats and _are_stale(last, run, usual_mps2):
                source.warn(
                    "Rows repeat the one before under a new time, as from a logger that polls. "
                    "They were interpolated, but peaks may still read high."
                )
                run, is_polled = _interpolated(last, run), True
            if is_polled:
                run = _retimed(last, run)
            usual_mps2 = mean_mps2
        yield from run
        last, repeats = sample, []
    yield from repeats


def _repeats(before: TelemetrySample, after: TelemetrySample) -> bool:
    return (
        after.velocity_mps == before.velocity_mps
        and after.position_m == before.position_m
        and not (before.interruption or after.interruption)
        and hypot(*after.velocity_mps or _ZERO) > _MOVING_MPS
    )


def _are_stale(last: TelemetrySample, run: list[TelemetrySample], usual_mps2: Vector) -> bool:
    """With no position to show it, a steady speed can be real, and what follows it a hit."""
    if _repeats(last, run[-1]):
        return False
    spread_mps2, sudden_mps2 = _acceleration(last, run[-1]), _acceleration(run[-2], run[-1])
    carries_on = 2 * dist(spread_mps2, usual_mps2) < dist(sudden_mps2, usual_mps2)
    return (carries_on and any(usual_mps2)) or run[-1].position_m != last.position_m


def _interpolated(last: TelemetrySample, run: list[TelemetrySample]) -> list[TelemetrySample]:
    *repeats, end = run
    start_mps, end_mps = last.velocity_mps or _ZERO, end.velocity_mps or _ZERO
    shares = ((each.time_s - last.time_s) / (end.time_s - last.time_s) for each in repeats)
    return [
        *(
            replace(each, velocity_mps=between(start_mps, end_mps, share))
            for each, share in zip(repeats, shares, strict=True)
        ),
        end,
    ]


def _retimed(last: TelemetrySample, run: list[TelemetrySample]) -> list[TelemetrySample]:
    """A row's time is when it was polled. Distance over speed gives the game's own step."""
    end, span_s = run[-1], run[-1].time_s - last.time_s
    if not (last.position_m and last.velocity_mps and end.position_m and end.velocity_mps):
        return run
    tracks = Track(last.position_m, last.velocity_mps), Track(end.position_m, end.velocity_mps)
    travel_s = true_step_s(*tracks, span_s)
    if travel_s is None:
        return run
    return [
        replace(after, step_s=(after.time_s - before.time_s) * travel_s / span_s)
        for before, after in zip([last, *run], run, strict=False)
    ]


def _acceleration(before: TelemetrySample, after: TelemetrySample) -> Vector:
    change_mps = added(after.velocity_mps or _ZERO, before.velocity_mps or _ZERO, -1)
    return scaled(change_mps, 1 / (after.time_s - before.time_s))
