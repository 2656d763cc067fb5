"""One tuning, from laps to a profile that the virtual board has confirmed."""

from collections.abc import Callable
from dataclasses import asdict, replace
from pathlib import Path

from seatloop.lap.before import try_before
from seatloop.lap.search import Found, Search
from seatloop.lap.space import Space
from seatloop.lap.summary import Choice, TuneSummary
from seatloop.lap.trial import Track
from seatloop.lap.tuning import Tuning
from seatloop.run.folder import write_summary

GENERATIONS = 80

_OTHER_LAGS = (0.7, 1.4, 2)  # times the result's
_OTHER_GENERATIONS, _OTHER_SPREAD = 10, 0.08
_CLEARLY = 1  # points


def tune(tuning: Tuning, folder: Path, progress: Callable[[float], object]) -> TuneSummary:
    """Progress is from 0 to 1."""
    own = tuning.profile
    own_track = tuning.track(own)
    before = try_before(own_track, own, folder)
    start, track = tuning.fitted(own_track)
    space = Space(start)
    search = Search(space, track, tuning.max_lag_ms, tuning.seed)
    found = search.run(GENERATIONS, lambda done: progress(0.1 + 0.6 * done))
    trade_off = _trade_off(space, track, found, tuning.seed)
    progress(0.9)

    tuned = space.profile_at(found.point)
    is_own_fit = before.is_within_limits and not tuning.is_late(before)
    if is_own_fit and (before.searched.score or 0) > found.figures.score + _CLEARLY:
        tuned, track = own, own_track
    summary = replace(tuning.conclude(tuned, track, before, folder), trade_off=trade_off)
    write_summary(folder, asdict(summary))
    return summary


def _trade_off(space: Space, track: Track, found: Found, seed: int) -> list[Choice]:
    """Short searches for other lags. A result that is both later and worse is left out."""
    results = [found]
    for times in _OTHER_LAGS:
        search = Search(space, track, times * found.figures.lag_ms, seed)
        start = (results[-1] if times > _OTHER_LAGS[1] else found).point
        results.append(search.run(_OTHER_GENERATIONS, lambda _: None, start, _OTHER_SPREAD))
    choices: list[Choice] = []
    for score, lag_ms in sorted(
        (at[:2] for _, at in results if not at.exceeded), key=lambda at: at[1]
    ):
        choices += [Choice(lag_ms, score)] * all(score > each.score for each in choices)
    return choices
