"""Scores the cue during a run, in constant memory."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

import numpy as np

from seatloop.board.bandwidth import sample_delay_s
from seatloop.judge.cue.flaws import Flaw, flaws_in, saturation_of
from seatloop.judge.cue.lag import Correlator
from seatloop.judge.cue.rows import Rows, RowTaker
from seatloop.judge.cue.score import Feeling, Tally, share_of
from seatloop.judge.cue.verdict import (
    AXES,
    AxisCue,
    Basis,
    CueVerdict,
    HighHead,
    LagParts,
    message_for,
)
from seatloop.profile import Profile
from seatloop.reference.board import ReferenceBoard
from seatloop.rig.mechanics import MARGIN, ROW_HZ, Mechanics, carried_to, inner, motion_at
from seatloop.rig.payload import centre_of_rotation_mm, payload_of
from seatloop.system.envelope import Array

FELT_HZ = ROW_HZ // 2

_LEAST_S = 0.5
_HIGH_HEAD_M = 0.2  # above the place that is scored
# The correlator's columns: the seat's six axes, then surge and sway after the cueing, then surge
# and sway after the limiter.
_CAR_COLUMNS = [0, 1, 2, 3, 4, 5, 0, 1, 0, 1]
_SEAT, _CUEING, _LIMITER = (0, 1), (6, 7), (8, 9)

Listener = Callable[[Rows, Array, Array, Array], None]
"""Called with rows at FELT_HZ, the felt motions of the car and the seat, and the flaws."""


class CueJudge:
    def __init__(self, profile: Profile, basis: Basis, *, chunk_s: float = 8) -> None:
        """Rows are analysed `chunk_s` at a time. A live run must keep that short."""
        rig = profile.rig
        self.listeners: list[Listener] = []
        self._profile, self._basis = profile, basis
        self._share = share_of(rig)
        self._saturation = saturation_of(profile.cueing)
        self._head_m = np.divide(rig.head_offset_mm, 1000)
        places_mm = payload_of(profile).head_mm, centre_of_rotation_mm(rig)
        self._high_head_m = np.subtract(*places_mm) / 1000
        self._taker = RowTaker(profile.leg_count, rig.travel)
        self._chunk_rows = 2 * round(chunk_s * FELT_HZ) + 4 * MARGIN
        self._table: list[tuple[float, ...]] = []
        self._work: Iterator[None] = iter(())
        self._rest: Array | None = None
        self._feeling = Feeling(FELT_HZ)
        self._tally, self._high_tally = Tally(), Tally()
        self._correlator = Correlator(FELT_HZ, len(_CAR_COLUMNS))
        self._flaws = np.zeros((len(Flaw), len(AXES)))
        self._rows = self._ages_s = 0.0

    def tune(self, profile: Profile) -> None:
        self._saturation = saturation_of(profile.cueing)

    def take(
        self, time_s: float, board: ReferenceBoard, seat: Sequence[float], *, is_heeded: bool = True
    ) -> None:
        """Add a row, at ROW_HZ. `seat` is IMU force and rates, a model's positions, or empty."""
        self._table.append(self._taker.row_of(time_s, board, seat, is_heeded=is_heeded))
        if len(self._table) >= self._chunk_rows:
            self._begin_chunk()
        next(self._work, None)

    def catch_up(self) -> None:
        """Analyse the rows that are waiting, except those that a derivative still needs."""
        self._begin_chunk()
        deque(self._work, maxlen=0)

    def verdict(self, *, source_delay_s: float = 0, sensor_delay_s: float = 0) -> CueVerdict:
        """The verdict on the rows analysed so far."""
        score = self._tally.score()
        if self._rows < _LEAST_S * FELT_HZ or score is None:
            cause = "the car never moved" if self._rows and score is None else "the rig hardly ran"
            return CueVerdict(message=f"The cue has no score, because {cause}.")
        game_s, link_s = self._ages_s / self._rows + source_delay_s, sample_delay_s(self._profile)

        def lag_ms(columns: Sequence[int], less_s: float = sensor_delay_s) -> float | None:
            lag_s = self._correlator.lag_s(columns)
            return None if lag_s is None else _ms(game_s + link_s + lag_s - less_s)

        total, cued, limited, parts = lag_ms(_SEAT), lag_ms(_CUEING, 0), lag_ms(_LIMITER, 0), None
        if total is not None and cued is not None and limited is not None:
            actuator = None if self._basis == "command" else round(total - limited, 1)
            cueing = round(cued - _ms(game_s) - _ms(link_s), 1)
            parts = LagParts(_ms(game_s), _ms(link_s), cueing, round(limited - cued, 1), actuator)
        shares_pct = (100 * self._flaws[1:] / self._rows).round(1).T.tolist()
        is_high = self._high_head_m[2] - self._head_m[2] > _HIGH_HEAD_M
        high_head = HighHead(round(1000 * self._high_head_m[2]), self._high_tally.score() or 0)
        return CueVerdict(
            score=score,
            lag_ms=total,
            message=message_for(score, total, self._basis),
            basis=self._basis,
            share=round(self._share, 4),
            scored_s=round(self._rows / FELT_HZ, 1),
            axes={
                name: AxisCue(self._tally.score(axis), lag_ms([axis]), *shares_pct[axis])
                for axis, name in enumerate(AXES)
            },
            lag_parts_ms=parts,
            high_head=high_head if is_high else None,
        )

    @cached_property
    def _mechanics(self) -> Mechanics:
        return Mechanics(self._profile.rig, payload_of(self._profile))

    def _begin_chunk(self) -> None:
        count = (len(self._table) - 4 * MARGIN) // 2 * 2
        if count > 0:
            deque(self._work, maxlen=0)
            self._work = self._analyse(self._table[: count + 4 * MARGIN])
            del self._table[:count]

    def _analyse(self, table: list[tuple[float, ...]]) -> Iterator[None]:
        """Analyse a chunk. It yields between steps, so a live game's packets wait for only one."""
        rows = self._taker.unpack(np.array(table))
        yield
        cued = motion_at(self._head_m, rows.poses)
        yield
        # Newton's method is slow, and one step is enough when only the limiter's lag is needed.
        steps = None if self._basis == "command" else 1
        poses = self._mechanics.poses_at(rows.commanded, steps)
        yield
        limited = motion_at(self._head_m, poses)
        yield
        if self._basis == "imu":
            if self._rest is None:
                self._rest = np.append(rows.seat[:, :3][: 4 * MARGIN].mean(axis=0), [0, 0, 0])
            imu_m = np.divide(self._profile.rig.imu_mm, 1000)
            seat = carried_to(self._head_m - imu_m, rows.seat - self._rest)
        elif self._basis == "model":
            seat = motion_at(self._head_m, self._mechanics.poses_at(rows.seat))
        else:
            seat = limited
        high = carried_to(self._high_head_m - self._head_m, seat)
        yield

        rows = Rows(*(inner(inner(column)) for column in rows))
        motions = self._share * rows.car, inner(cued), inner(limited), inner(seat), high
        car, cued, limited, seat, high = self._feeling(*(_halved(each) for each in motions))
        yield
        rows = Rows(*(column[::2] for column in rows))._replace(car=_halved(rows.car))
        counted = rows.is_counted > 0
        is_clipped = (np.abs(rows.car) > self._saturation) | (rows.is_limited[:, None] > 0)
        flaws = flaws_in(car, seat, is_clipped, self._share) * counted[:, None]

        self._tally.add(car[counted], seat[counted])
        self._high_tally.add(car[counted], high[counted])
        yield
        followers = np.hstack([seat, cued[:, :2], limited[:, :2]])
        self._correlator.add(car[:, _CAR_COLUMNS], followers, counted)
        self._flaws += [np.sum(flaws == flaw, axis=0) for flaw in Flaw]
        self._rows += int(counted.sum())
        self._ages_s += float(rows.age_s[counted].sum())
        yield
        for listener in self.listeners:
            listener(rows, car, seat, flaws)


def _halved(rows: Array) -> Array:
    return (rows[::2] + rows[1::2]) / 2


def _ms(seconds: float) -> float:
    return round(1000 * seconds, 1)
