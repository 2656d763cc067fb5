"""Puts reported ticks in order, and tracks which to request again."""

from collections.abc import Iterable, Iterator

from seatloop.board.records import TickRecord

_PATIENCE_TICKS = 100  # the board's ring holds at least 128
_RETRY_TICKS = 40


class TickOrder:
    """With `mends`, ticks after a gap wait until it is filled. Duplicates are always dropped."""

    def __init__(self, *, mends: bool, first_tick: int = 0, lost_ticks: int = 0) -> None:
        self.lost_ticks = lost_ticks
        """Ticks that didn't arrive in order, whether or not they arrived later."""
        self.newest_tick = first_tick - 1
        self._patience_ticks = _PATIENCE_TICKS if mends else 0
        self._next_tick, self._ask_at_tick = first_tick, 0
        self._early: dict[int, TickRecord] = {}

    def take(self, records: Iterable[TickRecord]) -> Iterator[TickRecord]:
        for record in records:
            if record.tick > self.newest_tick:
                self.lost_ticks += record.tick - self.newest_tick - 1
                self.newest_tick = record.tick
            if record.tick >= self._next_tick:
                self._early[record.tick] = record
            if self._early and self.newest_tick - self._next_tick > self._patience_ticks:
                self._next_tick = min(self._early)
            while self._next_tick in self._early:
                self._next_tick += 1
                yield self._early.pop(self._next_tick - 1)

    def tick_to_ask_for(self) -> int | None:
        if not self._early:
            self._ask_at_tick = 0
        elif self.newest_tick >= self._ask_at_tick:
            self._ask_at_tick = self.newest_tick + _RETRY_TICKS
            return self._next_tick
        return None
