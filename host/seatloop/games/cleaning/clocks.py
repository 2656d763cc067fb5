"""Honest time from the clocks that games really have."""

from collections import deque
from math import inf, remainder
from typing import NamedTuple

from seatloop.games.decoder import PacketCounts
from seatloop.games.motion import LONGEST_STEP_S
from seatloop.samples import Interruption

PERSISTENCE_S = 0.1
"""A repeat or a jump that lasts this long is the game's doing, and not the network's."""

_SHORTEST_STEP_S = 1e-5
_LONGEST_STALL_S = 1.0  # networks hold packets back for less, then deliver them in a burst
_LARGEST_LEAP_S = 2.0
_MOST_STRAYS = 200


class Moment(NamedTuple):
    time_s: float
    interval_s: float
    interruption: Interruption | None = None


class Repeats:
    """Tells a packet that the network doubled from a game that has frozen."""

    _MOST_COPIES = 3

    def __init__(self, counts: PacketCounts) -> None:
        self._counts = counts
        self._copies = 0
        self._frozen = False

    def persist(self, age_s: float) -> bool:
        """Notes one more copy of a packet that first came `age_s` ago."""
        if not self._frozen and self._copies >= self._MOST_COPIES and age_s > PERSISTENCE_S:
            self._frozen = True
            self._counts.duplicate -= self._copies
        if not self._frozen:
            self._copies += 1
            self._counts.duplicate += 1
        return self._frozen

    def end(self) -> None:
        self._copies, self._frozen = 0, False


class GameClock:
    """Orders packets by the time written in them.

    A packet from the past, or from far in the future, is dropped. When such packets keep coming
    and no others do, the game's clock has jumped, and this one follows it.
    """

    def __init__(
        self,
        counts: PacketCounts,
        *,
        wrap_s: float = inf,
        longest_step_s: float = LONGEST_STEP_S,
    ) -> None:
        self._counts = counts
        self._wrap_s = wrap_s
        self._longest_step_s = longest_step_s
        self._recent_s: deque[float] = deque(maxlen=64)
        self._strays: list[tuple[float, float]] = []
        self._time_s = 0.0
        self._arrival_s = 0.0
        self._repeats = Repeats(counts)

    def place(self, clock_s: float, arrival_s: float) -> Moment | None:
        """When a packet happened, or None if it is to be dropped."""
        if not self._recent_s:
            self._recent_s.append(clock_s)
            self._arrival_s = arrival_s
            return Moment(0.0, 0.0)
        interval_s = remainder(clock_s - self._recent_s[-1], self._wrap_s)
        silence_s = arrival_s - self._arrival_s
        if interval_s == 0:
            return self._repeat(arrival_s)
        if not 0 < interval_s <= max(silence_s, 0) + _LARGEST_LEAP_S:
            return self._stray(clock_s, arrival_s, backwards=interval_s < 0)
        self._accept(clock_s)
        if silence_s - interval_s > _LONGEST_STALL_S:
            return self._advance(silence_s, arrival_s, Interruption.GAP)
        too_long = interval_s > self._longest_step_s
        return self._advance(interval_s, arrival_s, Interruption.GAP if too_long else None)

    def jump(self, clock_s: float, arrival_s: float, why: Interruption) -> Moment:
        """Follows the game's clock at once, where the game has said that it jumped or stopped."""
        if not self._recent_s:
            self.place(clock_s, arrival_s)
            return Moment(0.0, 0.0, why)
        self._recent_s.clear()
        self._accept(clock_s)
        return self._advance(arrival_s - self._arrival_s, arrival_s, why)

    def _repeat(self, arrival_s: float) -> Moment | None:
        if self._repeats.persist(arrival_s - self._arrival_s):
            return self._advance(arrival_s - self._arrival_s, arrival_s, Interruption.FROZEN)
        return None

    def _stray(self, clock_s: float, arrival_s: float, *, backwards: bool) -> Moment | None:
        if self._strays and not 0 <= clock_s - self._strays[-1][0] <= _LARGEST_LEAP_S:
            self._strays.clear()
        self._strays.append((clock_s, arrival_s))
        if arrival_s - self._strays[0][1] >= PERSISTENCE_S or len(self._strays) > _MOST_STRAYS:
            why = Interruption.RESTART if backwards else Interruption.GAP
            return self.jump(clock_s, arrival_s, why)
        if not backwards:
            self._counts.junk += 1
        elif clock_s in self._recent_s:
            self._counts.duplicate += 1
        else:
            self._counts.note_late()
        return None

    def _accept(self, clock_s: float) -> None:
        self._recent_s.append(clock_s)
        self._strays.clear()
        self._repeats.end()

    def _advance(self, interval_s: float, arrival_s: float, why: Interruption | None) -> Moment:
        interval_s = max(interval_s, _SHORTEST_STEP_S)
        self._time_s += interval_s
        self._arrival_s = arrival_s
        return Moment(self._time_s, interval_s, why)


class ArrivalClock:
    """Even times for a game that sends no clock, from arrivals that jitter and come in bursts."""

    _WINDOW_S = 1.0
    _SHORTEST_PERIOD_S = 0.0004  # just under the 2000 Hz of the fastest game

    def __init__(self) -> None:
        self._window: deque[tuple[float, int]] = deque(maxlen=4096)
        self._start_s = 0.0
        self._time_s = 0.0

    def silence_s(self, arrival_s: float) -> float:
        return arrival_s - self._window[-1][0] if self._window else 0.0

    def place(self, arrival_s: float, periods: int = 1) -> Moment:
        """When a packet happened, given that it was sent `periods` after the last one placed."""
        window = self._window
        if not window:
            self._start_s = arrival_s
            window.append((arrival_s, 0))
            return Moment(0.0, 0.0)
        if self.silence_s(arrival_s) > LONGEST_STEP_S:
            return self.start_again(arrival_s, Interruption.GAP)
        behind_s = arrival_s - self._start_s - self._time_s
        window.append((arrival_s, window[-1][1] + periods))
        while arrival_s - window[1][0] > self._WINDOW_S:
            window.popleft()
        period_s = (arrival_s - window[0][0]) / (window[-1][1] - window[0][1])
        interval_s = periods * max(period_s, self._SHORTEST_PERIOD_S)
        # Running a little fast or slow keeps this clock with the wall's.
        interval_s *= 1 + max(-0.25, min(0.25, (behind_s - interval_s) / self._WINDOW_S))
        self._time_s += interval_s
        return Moment(self._time_s, interval_s)

    def start_again(self, arrival_s: float, why: Interruption) -> Moment:
        """Catches up with the wall clock, and measures the rate afresh."""
        if not self._window:
            return self.place(arrival_s)._replace(interruption=why)
        self._window.clear()
        self._window.append((arrival_s, 0))
        interval_s = max(arrival_s - self._start_s - self._time_s, _SHORTEST_STEP_S)
        self._time_s += interval_s
        return Moment(self._time_s, interval_s, why)


class CounterClock:
    """For a game that counts steps of unknown length. Their rate is measured as they arrive."""

    _STEP_S = 0.001  # only to put the counts on a scale that GameClock can order

    def __init__(self, counts: PacketCounts) -> None:
        self._order = GameClock(counts, wrap_s=2**32 * self._STEP_S)
        self._arrivals = ArrivalClock()

    def place(self, count: float, arrival_s: float) -> Moment | None:
        order = self._order.place(count * self._STEP_S, arrival_s)
        return order and self._timed(order, arrival_s)

    def jump(self, count: float, arrival_s: float, why: Interruption) -> Moment:
        return self._timed(self._order.jump(count * self._STEP_S, arrival_s, why), arrival_s)

    def _timed(self, order: Moment, arrival_s: float) -> Moment:
        if order.interruption:
            return self._arrivals.start_again(arrival_s, order.interruption)
        return self._arrivals.place(arrival_s, max(1, round(order.interval_s / self._STEP_S)))


class LossEstimate:
    """Counts the packets missing from a stream that doesn't number them."""

    _SETTLING_STEPS = 16

    def __init__(self, counts: PacketCounts) -> None:
        self._counts = counts
        self._usual_s = 0.0
        self._steps = 0

    def note(self, step_s: float) -> None:
        if self._steps == self._SETTLING_STEPS and step_s > 1.75 * self._usual_s:
            self._counts.lost += round(step_s / self._usual_s) - 1
            step_s = 1.75 * self._usual_s  # enough to follow a lasting change of rate
        self._steps = min(self._steps + 1, self._SETTLING_STEPS)
        self._usual_s += (step_s - self._usual_s) / self._steps
