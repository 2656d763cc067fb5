"""Tries a profile on some laps, of which the last third is held back."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from seatloop.errors import InputError
from seatloop.judge.cue.judge import CueJudge, Listener
from seatloop.judge.cue.verdict import CueVerdict
from seatloop.lap.demand import HEAT, RARELY_PCT, Demand, Margin
from seatloop.lap.player import Player
from seatloop.lap.space import MOST_SWING_G
from seatloop.lap.tape import Lap, Tape
from seatloop.profile import Profile
from seatloop.system.envelope import Array

LIMITS = ("the travel and speed limits", "strength", "heat", "the head's swing")

_HELD_BACK = 1 / 3
_SHORTEST_S = 10
_SAMPLE_S = {2: 56, 3: 48, 4: 40, 6: 32}  # by the number of legs, each of which takes time
_MOST_USED = 0.92  # of the strength, the rating and the swing, to leave room for another lap


@dataclass(frozen=True)
class Trial:
    cue: CueVerdict
    """On the whole input, as `size` gives it."""
    searched: CueVerdict
    held_back: CueVerdict
    longest_lag_ms: float
    """The longer of the lags on the whole input and on its held-back part."""
    limited_pct: float
    peak_load: float
    margins: list[Margin]

    @property
    def is_within_limits(self) -> bool:
        is_gentle = not self.cue.head_swing_g or self.cue.head_swing_g.p99 <= MOST_SWING_G
        is_strong = all(margin.margin_pct >= 0 for margin in self.margins)
        return self.limited_pct <= RARELY_PCT and is_strong and is_gentle


class Figures(NamedTuple):
    """What a search goes by."""

    score: float
    lag_ms: float
    excesses: Array
    """By how much it goes past each of LIMITS, as a share. Negative where it has room."""

    @property
    def exceeded(self) -> list[str]:
        """The limits have a margin, of which a result may use a little."""
        return [name for name, excess in zip(LIMITS, self.excesses, strict=True) if excess > 0.02]


def held_back_from_s(lap: Lap) -> float:
    return lap.end_s - _HELD_BACK * (lap.end_s - lap.start_s)


class Track:
    """The laps, heard once. It serves any profile with the same effects and rate."""

    def __init__(self, profile: Profile, laps: Sequence[Lap], max_load: float | None) -> None:
        for lap in laps:
            if lap.recording.kind != "telemetry":
                raise InputError(
                    f"{lap.recording.name} is an IMU's recording, and tuning takes a car's "
                    "telemetry. Record a lap with `seatloop drive`, and name its run.mcap."
                )
        if (length_s := sum(lap.end_s - lap.start_s for lap in laps)) < _SHORTEST_S:
            raise InputError(
                f"The input lasts {length_s:.1f} s, and tuning takes at least {_SHORTEST_S} s. "
                "Give it a whole lap."
            )
        self.laps, self.max_load = laps, max_load
        self._tapes = [np.concatenate(list(lap.tapes(profile))) for lap in laps]
        pairs = zip(self._tapes, laps, strict=True)
        searched = np.concatenate(
            [tape[tape["time_s"] < held_back_from_s(at)] for tape, at in pairs]
        )
        # Eight evenly spaced stretches stand for a long input.
        stretch = profile.ticks(_SAMPLE_S[profile.leg_count] / 8)
        starts = np.linspace(0, len(searched) - stretch, 8).astype(int)
        is_long = len(searched) > 8 * stretch
        self._sample: Tape = searched[
            (starts[:, None] + range(stretch)).ravel() if is_long else ...
        ]

    def glance(self, profile: Profile) -> Figures:
        """From a sample of the searched part."""
        motion, demand = Player(profile).play(self._sample), Demand(profile, self.max_load)
        judge = CueJudge(profile, "model", explains=False)
        if motion:
            demand.add(motion)
            judge.add(motion.rows)
        return _figures(demand, judge, judge)

    def try_out(
        self, profile: Profile, listener: Listener | None = None, *, explains: bool = True
    ) -> tuple[Trial, Figures]:
        """The held-back part goes to `listener`. It counts in the lag and limits, not the score."""
        demand = Demand(profile, self.max_load)
        judges = [CueJudge(profile, "model", explains=explains) for _ in range(3)]
        judges[2].listeners += [listener] if listener else []
        for lap, tape in zip(self.laps, self._tapes, strict=True):
            if motion := Player(profile).play(tape):
                demand.add(motion)
                rows, is_held_back = motion.rows, motion.rows.time_s >= held_back_from_s(lap)
                parts = rows.time_s > -np.inf, ~is_held_back, is_held_back
                for judge, counts in zip(judges, parts, strict=True):
                    judge.add(rows._replace(is_counted=rows.is_counted * counts))
        whole, searched, held_back = (judge.verdict() for judge in judges)
        if searched.score is None or held_back.score is None:
            raise InputError(
                "The car must be driving both in the first two thirds of the input and in the "
                "last third, which is held back. Choose such a part with --start and --end."
            )
        figures = _figures(demand, judges[1], judges[0], judges[2])
        limits = figures.lag_ms, demand.pct_at("board"), demand.peak.load, demand.margins()
        return Trial(whole, searched, held_back, *limits), figures


def _figures(demand: Demand, scored: CueJudge, *timed: CueJudge) -> Figures:
    """Heat is that of the hardest stretch, since a `check` takes any stretch for a whole race."""
    strength = [each.needed / each.available for each in demand.margins() if each.name != HEAT]
    if train := demand.train:  # a crash's jolt is too brief to show in the margins
        strength.append(demand.peak.load / (train.most_torque_nm * train.load_per_nm))
    heat = 0.0
    if (heating := demand.heating) and heating.rating:
        heat = np.sqrt(max(*heating.hardest, *heating.strains) * heating.race_share)
    swing_g = max(swing.p99 if (swing := judge.verdict().head_swing_g) else 0 for judge in timed)
    used = np.array([max(strength, default=0), heat, swing_g / MOST_SWING_G])
    excesses = np.append((demand.pct_at("board") - RARELY_PCT / 2) / 20, used - _MOST_USED)
    lag_ms = max(judge.bounded_lag_ms() for judge in timed)
    return Figures(scored.verdict().score or 0.0, lag_ms, excesses)
