"""A running game's telemetry."""

from collections.abc import Callable
from dataclasses import replace
from math import inf
from time import perf_counter
from typing import Self

from seatloop.board.session import Session
from seatloop.board.settings import require_switchable
from seatloop.drive.feed import Feed
from seatloop.drive.garage import Garage
from seatloop.effects.grip import CarFit
from seatloop.errors import ProfileError
from seatloop.games.decoder import PacketCounts
from seatloop.games.live.listener import AUTO, Listener
from seatloop.profile import Profile
from seatloop.run.summary import InputFacts

_LONGEST_SKIP_S = 0.1  # a flood never ends
_APART_S = 0.01  # the last game's clock may have run ahead of the board's


class GameFeed(Feed):
    def __init__(self, listener: Listener, profile_for: Callable[[str | None], Profile]) -> None:
        """`profile_for` takes the game's name, or None while it is unknown."""
        super().__init__(profile_for(listener.game), _facts(listener))
        self._listener = listener
        self._profile_for = profile_for
        self._offset_s: float | None = None
        self._garage: Garage | None = None
        self._game, self._latest_s = listener.game, -inf
        self._refusals: dict[str, str] = {}
        self._profiles: dict[str, Profile] = {}
        self.games = self._profiles if listener.game is None else None
        self._open_garage(self.profile)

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
        listener = self._listener
        return self._refusals.get(listener.game or "") or listener.why_held or listener.rivalry

    @property
    def counts(self) -> PacketCounts:
        return self._listener.counts

    @property
    def delay_s(self) -> float:
        return self._listener.delay_s

    def prepare(self, timeout_s: float) -> bool:
        """The first game's profile may change anything, so the board waits for it."""
        if self.facts.game is None:
            self._listener.poll(timeout_s)
            if game := self._listener.game:
                self.profile, self.facts = self._profile_for(game), _facts(self._listener)
                self._profiles[game] = self.profile
        return self.facts.game is not None

    def skip_backlog(self) -> None:
        deadline_s = perf_counter() + _LONGEST_SKIP_S
        received = -1
        while received != self.counts.received and perf_counter() < deadline_s:
            received = self.counts.received
            self._listener.poll(0)

    def advance(self, session: Session, timeout_s: float) -> None:
        samples = self._listener.poll(timeout_s)
        game = self._listener.game or AUTO
        for sample in samples if game == self._game or self._follow(session, game) else ():
            if self._offset_s is None:  # so that all of a run's results share one clock
                self._offset_s = max(session.time_s, self._latest_s + _APART_S) - sample.time_s
            # The grip goes in the sample, so that the recording has all that set the cue's scale.
            grip_g = self._garage.grip_g(game, sample.car) if self._garage else None
            time_s = self._latest_s = sample.time_s + self._offset_s
            named = None if self.games is None else game
            sample = replace(sample, time_s=time_s, remembered_grip_g=grip_g, game=named)
            session.send_telemetry(sample)
            self._note(sample)
        news = (*self._listener.warnings, self._listener.rivalry, *self._refusals.values())
        self.warnings += [text for text in news if text and text not in self.warnings]

    def finish(self, session: Session) -> None:
        self._remember(session.fit)

    def _follow(self, session: Session, game: str) -> bool:
        """True once the board has this game's profile. Until then the rig goes to neutral."""
        if game in self._refusals or session.is_lost:
            return False
        try:
            if game not in self._profiles:
                require_switchable(session.profile, profile := self._profile_for(game), game)
                self._profiles[game] = profile
        except ProfileError as error:
            self._refusals[game] = f"{game} can't drive the rig. {error}"
            return False
        fit = session.fit
        if self._game:
            self._profiles[self._game] = session.profile  # with any tuning, for when it returns
        if not session.take_up(game):
            return False
        self._remember(fit)
        self.profile, self.facts = session.profile, _facts(self._listener)
        self._game, self._offset_s = game, None
        self._open_garage(self.profile)
        return True

    def _open_garage(self, profile: Profile) -> None:
        self._garage = Garage(self.warnings) if profile.cueing.fit_to_car else None

    def _remember(self, fit: CarFit | None) -> None:
        if self._garage and self._game and fit:
            self._garage.keep(self._game, fit.grips_g)


def _facts(listener: Listener) -> InputFacts:
    way = "live shared memory" if listener.reads_memory else "live UDP telemetry"
    return InputFacts(listener.game or AUTO, way, listener.game)
