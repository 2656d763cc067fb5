"""Scores the cue, a part of a lap at a time and in constant memory."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from seatloop.board.bandwidth import sample_delay_s
from seatloop.judge.cue.flaws import Flaw, flaws_in, saturation_of
from seatloop.judge.cue.lag import Correlator
from seatloop.judge.cue.rows import Rows
from seatloop.judge.cue.score import SHARE, Feeling, Tally
from seatloop.judge.cue.verdict import (
    AXES,
    AxisCue,
    Basis,
    CueVerdict,
    LagParts,
    Swing,
    message_for,
)
from seatloop.profile import Profile
from seatloop.rig.mechanics import ROW_HZ, carried_to, inner, motion_of, smoothed
from seatloop.rig.payload import head_from_pivot_m
from seatloop.samples import GRAVITY_MPS2
from seatloop.system.envelope import Array
from seatloop.system.filters import Spread

FELT_HZ = ROW_HZ // 2

_LEAST_S = 0.5
_LEAST_CHANGES = np.repeat([0.04 * GRAVITY_MPS2, 0.02], 3)  # RMS, for an axis to have a lag
# A car that stands still leans and shivers a little, and a score of that would be one of noise.
_LEAST_MOTION = np.repeat([0.02 * GRAVITY_MPS2, 0.02], 3)
_HARDEST_MPS2 = 6 * GRAVITY_MPS2
# The correlator's columns: the seat's six axes, then surge and sway after the cueing, then surge
# and sway after the limiter.
_CAR_COLUMNS = [0, 1, 2, 3, 4, 5, 0, 1, 0, 1]
_CUEING, _LIMITER = 6, 8

Listener = Callable[[Rows, Array, Array, Array], None]
"""Called with rows at FELT_HZ, the felt motions of the car and the head, and the flaws."""


class CueJudge:
    def __init__(self, profile: Profile, basis: Basis, *, explains: bool = True) -> None:
        """Unless it `explains`, it gives only the scores, the lag and the swing, and is quicker."""
        self.listeners: list[Listener] = []
        self._profile, self._basis, self._explains = profile, basis, explains
        self._head_m = np.array(head_from_pivot_m(profile))
        self._sensor_m = np.divide(profile.rig.imu_mm, 1000) * (basis == "imu")
        self._feeling = Feeling(FELT_HZ)
        self._at_head, self._at_seat, self._swings = Tally(), Tally(), Spread()
        self._columns = _CAR_COLUMNS if explains else _CAR_COLUMNS[:2]
        self._correlator = Correlator(FELT_HZ, len(self._columns))
        self._flaws = np.zeros((len(Flaw), len(AXES)))
        self._rows = self._ages_s = 0.0
        self._has_moved = False

    def tune(self, profile: Profile) -> None:
        self._profile = profile

    def add(self, rows: Rows) -> None:
        deque(self.steps(rows), maxlen=0)

    def steps(self, rows: Rows) -> Iterator[None]:
        """As `add`, but it yields often, so that a live game's packets wait for only one step."""
        if self._basis == "imu":
            forces, rates = np.hsplit(rows.seat, 2)
            sensed = np.hstack([smoothed(forces, as_acceleration=True), smoothed(rates)])
        else:
            sensed = motion_of(rows.seat)
        seat, head = (carried_to(at_m - self._sensor_m, sensed) for at_m in (0, self._head_m))
        yield
        stages = [inner(motion_of(poses)) for poses in (rows.cued, rows.limited) * self._explains]
        car = _halved(inner(inner(rows.car)).clip(-_HARDEST_MPS2, _HARDEST_MPS2))
        rows = Rows(*(inner(inner(column))[::2] for column in rows))._replace(car=car)
        counted, seat, head = rows.is_counted > 0, _halved(seat), _halved(head)
        self._has_moved = self._has_moved or bool((np.abs(car[counted]) > _LEAST_MOTION).any())
        self._swings.add(np.linalg.norm((head - seat)[counted, :3], axis=1) / GRAVITY_MPS2)
        yield
        followers = np.hstack([seat, *(_halved(stage[:, :2]) for stage in stages)])
        varied = (car / _LEAST_CHANGES)[:, self._columns]
        self._correlator.add(varied, followers[:, : len(self._columns)], counted)
        yield
        car, seat, head = self._feeling(SHARE * car, seat, head)
        self._at_head.add(car[counted], head[counted])
        self._at_seat.add(car[counted], seat[counted])
        self._rows += int(counted.sum())
        self._ages_s += float(rows.age_s[counted].sum())
        if self._explains:
            yield
            is_saturated = np.abs(rows.car) > saturation_of(self._profile.cueing)
            flaws = flaws_in(car, head, is_saturated | (rows.is_limited[:, None] > 0))
            self._flaws += [np.sum(flaws[counted] == flaw, axis=0) for flaw in Flaw]
            for listener in self.listeners:
                yield
                listener(rows, car, head, flaws)

    def verdict(self, *, source_delay_s: float = 0, sensor_delay_s: float = 0) -> CueVerdict:
        """The verdict on the rows so far."""
        score = self._at_head.score() if self._has_moved else None
        if self._rows < _LEAST_S * FELT_HZ or score is None:
            cause = "the car never moved" if self._rows and score is None else "the rig hardly ran"
            return CueVerdict(message=f"The cue has no score, because {cause}.")
        game_s, link_s = self._ages_s / self._rows + source_delay_s, sample_delay_s(self._profile)

        def lag_ms(columns: Sequence[int], less_s: float = sensor_delay_s) -> float | None:
            lag_s = self._correlator.lag_s(columns)
            return None if lag_s is None else _ms(game_s + link_s + lag_s - less_s)

        each = [lag_ms([axis]) for axis in (0, 1)]
        shown = [axis for axis, lag in enumerate(each) if lag is not None]
        total, parts, axes = lag_ms(shown), None, {}
        if self._explains:
            cued, limited = (lag_ms([at + axis for axis in shown], 0) for at in (_CUEING, _LIMITER))
            if total is not None and cued is not None and limited is not None:
                actuator = None if self._basis == "command" else round(total - limited, 1)
                cueing = round(cued - _ms(game_s) - _ms(link_s), 1)
                parts = LagParts(
                    _ms(game_s), _ms(link_s), cueing, round(limited - cued, 1), actuator
                )
            shares_pct = (100 * self._flaws[1:] / self._rows).round(1).T.tolist()
            for axis, name in enumerate(AXES):
                (false, missing, clipped), lag = shares_pct[axis], lag_ms([axis])
                at_head, at_seat = self._at_head.score(axis), self._at_seat.score(axis)
                axes[name] = AxisCue(at_head, lag, false, missing, clipped, at_seat)
        swing = Swing(round(self._swings.rms, 3), round(self._swings.exceeded_for(0.01), 3))
        return CueVerdict(
            score=score,
            seat_score=self._at_seat.score(),
            lag_ms=total,
            head_swing_g=swing,
            message=message_for(score, total, each, swing, self._basis),
            basis=self._basis,
            share=SHARE,
            scored_s=round(self._rows / FELT_HZ, 1),
            axes=axes,
            lag_parts_ms=parts,
        )

    def bounded_lag_ms(self) -> float:
        """The lag, however unclear it is, so that no search can gain by blurring it."""
        age_s = self._ages_s / max(1, self._rows) + sample_delay_s(self._profile)
        lag_s = self._correlator.lag_s([0, 1], if_clear=False) or 0
        return max(_ms(lag_s + age_s), self.verdict().lag_ms or 0)


def _halved(rows: Array) -> Array:
    return (rows[::2] + rows[1::2]) / 2


def _ms(seconds: float) -> float:
    return round(1000 * seconds, 1)
