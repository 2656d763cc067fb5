"""A running game's telemetry."""

from collections.abc import Callable
from dataclasses import replace
from time import perf_counter
from typing import Self

from seatloop.board.session import Session
from seatloop.drive.feed import Feed
from seatloop.drive.garage import Garage
from seatloop.games.decoder import PacketCounts
from seatloop.games.live.listener import AUTO, Listener
from seatloop.profile import Profile
from seatloop.run.summary import InputFacts

_LONGEST_SKIP_S = 0.1  # a flood never ends


class GameFeed(Feed):
    def __init__(self, listener: Listener, profile_for: Callable[[str | None], Profile]) -> None:
        """`profile_for` takes the game's name, or None while it is unknown."""
        super().__init__(profile_for(listener.game), _facts(listener))
        self._listener = listener
        self._profile_for = profile_for
        self._offset_s: float | None = None
        self._garage = Garage(self.warnings) if self.profile.cueing.fit_to_car else None

    def __enter__(self) -> Self:
        self._listener.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self._listener.__exit__()

    @property
    def hint(self) -> str:
        return f"{self._listener.whereabouts} {self._listener.hint}"

    @property
    def why_held(self) -> str:
        return self._listener.why_held or ""

    @property
    def counts(self) -> PacketCounts:
        return self._listener.counts

    @property
    def delay_s(self) -> float:
        return self._listener.delay_s

    def prepare(self, timeout_s: float) -> bool:
        """The board takes a game's limits only as a run starts, so "auto" must know it first."""
        if self.facts.game is None:
            self._listener.poll(timeout_s)
            if game := self._listener.game:
                self.profile, self.facts = self._profile_for(game), _facts(self._listener)
        return self.facts.game is not None

    def skip_backlog(self) -> None:
        deadline_s = perf_counter() + _LONGEST_SKIP_S
        received = -1
        while received != self.counts.received and perf_counter() < deadline_s:
            received = self.counts.received
            self._listener.poll(0)

    def advance(self, session: Session, timeout_s: float) -> None:
        for sample in self._listener.poll(timeout_s):
            if self._offset_s is None:  # so that all of a run's results share one clock
                self._offset_s = session.time_s - sample.time_s
            # The grip goes in the sample, so that the recording has all that set the cue's scale.
            grip_g = self._garage.grip_g(self.facts.name, sample.car) if self._garage else None
            time_s = sample.time_s + self._offset_s
            sample = replace(sample, time_s=time_s, remembered_grip_g=grip_g)
            session.send_telemetry(sample)
            self._note(sample)
        self.warnings += [text for text in self._listener.warnings if text not in self.warnings]

    def finish(self, session: Session) -> None:
        if self._garage and session.fit:
            self._garage.keep(self.facts.name, session.fit.grips_g)


def _facts(listener: Listener) -> InputFacts:
    way = "live shared memory" if listener.reads_memory else "live UDP telemetry"
    return InputFacts(listener.game or AUTO, way, listener.game)
