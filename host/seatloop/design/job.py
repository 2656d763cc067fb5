"""One design: a search for each actuator, and the weakest that does the job, confirmed."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from seatloop.design.dimensions import DesignSpace, Ranges, built
from seatloop.errors import ProfileError
from seatloop.lap.before import try_before
from seatloop.lap.search import Found, Search
from seatloop.lap.summary import TuneSummary
from seatloop.lap.trial import LIMITS, Figures, Track
from seatloop.lap.tuning import Tuning
from seatloop.profile import Profile
from seatloop.rig.drivetrain import drivetrain_of
from seatloop.run.folder import write_summary

GENERATIONS = 130

_AS_GOOD = 3  # points
_NUDGE = 0.15  # of a dimension's range
_NEAR, _NEAR_MS = 0.04, 8  # to a limit, for it to count as what holds the result back


@dataclass(frozen=True)
class Nudge:
    """What one other value of a dimension does, with all else as designed."""

    value: float
    score: float
    exceeds: list[str]


@dataclass(frozen=True)
class Designed:
    label: str
    before: float
    after: float
    least: float
    most: float
    nudges: list[Nudge]


@dataclass(frozen=True)
class Option:
    name: str
    power_w: float | None
    """A quarter of its highest torque times its top speed."""
    score: float
    lag_ms: float
    does_the_job: bool


@dataclass(frozen=True, kw_only=True)
class DesignSummary(TuneSummary):
    dimensions: dict[str, Designed]
    limited_by: list[str]
    actuator: str
    actuators: list[Option]


@dataclass(frozen=True)
class _Result:
    tuning: Tuning
    own_track: Track
    space: DesignSpace
    track: Track
    found: Found


def design(
    tunings: Mapping[str, Tuning], ranges: Ranges, folder: Path, progress: Callable[[float], object]
) -> DesignSummary:
    """`tunings` is by the actuator's name. Progress is from 0 to 1."""
    results: dict[str, _Result] = {}
    share = 0.9 / len(tunings)
    for name, tuning in tunings.items():
        own_track = tuning.track(tuning.profile)
        start, track = tuning.fitted(own_track)
        search = Search(space := DesignSpace(start, ranges), track, tuning.max_lag_ms, tuning.seed)
        found = search.run(GENERATIONS, lambda at: progress((len(results) + at) * share))
        results[name] = _Result(tuning, own_track, space, track, found)
    options = _options(results)
    chosen = next((each for each in options if each.does_the_job), options[-1]).name
    result = results[chosen]
    tuning, designed = result.tuning, result.space.profile_at(result.found.point)
    # The effects are sized by the geometry.
    track = tuning.track(designed) if designed.effects.gains else result.track
    before = try_before(result.own_track, tuning.profile, folder)
    tuned = tuning.conclude(designed, track, before, folder)
    if len(options) > 1 and any(each.does_the_job for each in options):
        tuned = replace(
            tuned, message=f"{tuned.message} The weakest that does the job is {chosen}."
        )
    dimensions = dict(_dimensions(result, designed))
    summary = DesignSummary(
        **vars(replace(tuned, kind="design")),
        dimensions=dimensions,
        limited_by=_limited_by(result, dimensions),
        actuator=chosen,
        actuators=options,
    )
    write_summary(folder, asdict(summary))
    return summary


def _options(results: Mapping[str, _Result]) -> list[Option]:
    """The weakest comes first. The job is to keep the limits and the lag, and score as the best."""
    figures = {name: result.found.figures for name, result in results.items()}
    fit = [name for name, each in results.items() if not _exceeded(figures[name], each.tuning)]
    fit = fit or [name for name in results if not figures[name].exceeded]
    best, options = max((figures[name].score for name in fit), default=0), []
    for name, (score, lag_ms, _) in figures.items():
        train = drivetrain_of(results[name].tuning.profile)
        power_w = round(train.most_torque_nm * train.top_radps / 4, 1) if train else None
        options.append(
            Option(name, power_w, score, lag_ms, name in fit and score >= best - _AS_GOOD)
        )
    return sorted(options, key=lambda each: (each.power_w is None, each.power_w or 0))


def _dimensions(result: _Result, designed: Profile) -> Iterator[tuple[str, Designed]]:
    sizes = result.space.sizes_at(result.found.point)
    for name in result.space.free:
        label, own, least, most = result.space.dimensions[name]
        nudges = []
        for way in (-1, 1):
            value = round(sizes[name] + way * _NUDGE * (most - least), 2 * (name == "reduction"))
            try:
                _, figures = result.track.try_out(
                    built(designed, sizes | {name: value}), explains=False
                )
            except ProfileError:
                continue
            gain = round(figures.score - result.found.figures.score, 1)
            nudges.append(Nudge(value, gain, _exceeded(figures, result.tuning)))
        yield name, Designed(label, own, sizes[name], least, most, nudges)


def _limited_by(result: _Result, dimensions: Mapping[str, Designed]) -> list[str]:
    _, lag_ms, excesses = result.found.figures
    # Time at the board's limits can't fall below none, so it is never far from its limit.
    nearness = (_NEAR / 4, *[_NEAR] * (len(LIMITS) - 1))
    limits = [name for name, at, near in zip(LIMITS, excesses, nearness, strict=True) if at > -near]
    limits += ["the lag"] * (lag_ms > result.tuning.max_lag_ms - _NEAR_MS)
    for name, each in dimensions.items():
        if min(each.after - each.least, each.most - each.after) <= _NEAR * (each.most - each.least):
            limits.append(f"the range of {name}")
    return limits


def _exceeded(figures: Figures, tuning: Tuning) -> list[str]:
    return figures.exceeded + ["the lag"] * (figures.lag_ms > tuning.max_lag_ms)
