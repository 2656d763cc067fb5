"""An opened recording, and the promises that it keeps about time."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import chain, islice
from math import inf, isfinite
from typing import Literal, NamedTuple, TypeVar

from seatloop.errors import InputError
from seatloop.games.cleaning.chatter import with_chatter_excused
from seatloop.games.cleaning.glitches import GlitchFilter
from seatloop.inputs.source import Source
from seatloop.profile import Profile
from seatloop.samples import Interruption, Sample, TelemetrySample

MAX_DURATION_S = 24 * 3600
MAX_RATE_HZ = 50_000
MAX_REPEATS = 100_000

_RATE_WINDOW, _PREVIEW = 2000, 1000  # samples
_LONGEST_SHUFFLE_S = 0.1  # loggers with several threads write rows slightly out of order

Kind = Literal["telemetry", "imu"]
Row = TypeVar("Row")


class Carriage(NamedTuple):
    """What an IMU's recording says of the `[imu]` settings of these names."""

    carried_by: Literal["car", "hand"]
    level: bool = False


@dataclass(frozen=True, slots=True)
class Recording:
    name: str
    format: str
    """In words, for the report."""
    kind: Kind
    game: str | None
    """The name of the game profile that applies."""
    samples: Callable[[], Iterator[Sample]]
    """Streams from the start on each call. Times start at 0 and strictly increase."""
    warnings: list[str]
    """Filled while the samples are read, each once."""
    carriage: Carriage | None = None
    """Of an IMU."""
    profiles: Mapping[str, Profile] | None = None
    """For each game that its samples name."""


def recording(
    source: Source,
    description: str,
    kind: Kind,
    samples: Callable[[], Iterable[Sample]],
    game: str | None = None,
) -> Recording:
    """Wraps a reader in the limits on duration and rate, and checks that it has a first sample."""

    def limited() -> Iterator[Sample]:
        return _within_limits(samples(), source.name)

    if next(limited(), None) is None:
        cause = " ".join(source.warnings) or "Record again, and check that the logger is running."
        raise InputError(f"{source.name} ({description}) holds no samples. {cause}")
    return Recording(source.name, description, kind, game, limited, source.warnings)


def is_all_replay(opened: Recording) -> bool:
    """Whether it holds the motion of a game's replay, and no driving."""
    has_replay = False
    for sample in opened.samples():
        if not isinstance(sample, TelemetrySample) or not sample.interruption:
            return False
        has_replay |= _is_replayed_motion(sample)
    return has_replay


def as_if_driven(opened: Recording) -> Recording:
    def samples() -> Iterator[Sample]:
        for sample in opened.samples():
            if isinstance(sample, TelemetrySample) and _is_replayed_motion(sample):
                sample = replace(sample, interruption=None)
            yield sample

    return replace(opened, samples=samples)


def _is_replayed_motion(sample: TelemetrySample) -> bool:
    has_motion = sample.velocity_mps or sample.acceleration_mps2
    return sample.interruption is Interruption.REPLAY and bool(has_motion)


def without_glitches(
    samples: Iterable[TelemetrySample], source: Source, *, finds_slow_hits: bool = True
) -> Iterator[TelemetrySample]:
    rest = iter(samples)
    preview = list(islice(rest, _PREVIEW))
    glitches = GlitchFilter(preview, finds_slow_hits=finds_slow_hits)
    for sample in with_chatter_excused(chain(preview, rest)):
        yield from glitches.feed(sample)
        source.warn(glitches.warning)
    yield from glitches.flush()


def in_time_order(rows: Iterable[tuple[float, Row]], source: Source) -> Iterator[tuple[float, Row]]:
    """Drops rows whose time repeats an earlier one, and refuses a clock that runs backwards."""
    latest_s, skipped = -inf, 0
    for time_s, row in rows:
        skipped += 1
        if skipped > MAX_REPEATS:
            raise InputError(
                f"{source.name} has {MAX_REPEATS:,} rows running with no new time, which is the "
                "limit. Check its time column."
            )
        if not isfinite(time_s):
            source.warn("Rows with no time were skipped.")
        elif time_s > latest_s:
            latest_s, skipped = time_s, 0
            yield time_s, row
        elif time_s >= latest_s - _LONGEST_SHUFFLE_S:
            source.warn("Rows that repeat an earlier time were skipped.")
        else:
            raise InputError(
                f"{source.name}: time runs backwards, from {latest_s:.3f} s to {time_s:.3f} s. "
                "Sort the rows by time, or split the file where the logger restarted."
            )


def from_zero(rows: Iterable[tuple[float, Row]]) -> Iterator[tuple[float, Row]]:
    start_s = None
    for time_s, row in rows:
        if start_s is None:
            start_s = time_s
        yield time_s - start_s, row


def _within_limits(samples: Iterable[Sample], name: str) -> Iterator[Sample]:
    window_start_s, latest_s = 0.0, -inf
    for count, sample in enumerate(samples, 1):
        if sample.time_s > MAX_DURATION_S:
            raise InputError(
                f"{name} reaches {sample.time_s / 3600:.4g} hours, and the limit is "
                f"{MAX_DURATION_S // 3600}. Check the unit of its times, or split it."
            )
        if count % _RATE_WINDOW == 0:
            if sample.time_s - window_start_s < 0.99 * _RATE_WINDOW / MAX_RATE_HZ:
                raise InputError(
                    f"{name} has {_RATE_WINDOW:,} samples in {sample.time_s - window_start_s:.3g} "
                    f"s, and the limit is {MAX_RATE_HZ:,} a second. Check the unit of its times."
                )
            window_start_s = sample.time_s
        if sample.time_s > latest_s:  # subtracting the start can round two times into one
            latest_s = sample.time_s
            yield sample
