"""Which of the games that are running drives the rig."""

from collections.abc import Iterable
from math import inf

from seatloop.samples import TelemetrySample

HANDOVER_S = 1.0
"""How long a game keeps the rig once its driving has stopped."""


class Turns:
    """The first game to be heard has the turn, until another drives while it does not."""

    def __init__(self, game: str | None) -> None:
        self.game = game
        self.played = [game] if game else []
        """Each game that has had a turn, once."""
        self._began_s: dict[str, float] = {}
        self._driven_s: dict[str, float] = {}

    def take(self, game: str, samples: Iterable[TelemetrySample], now_s: float) -> bool:
        """Whether these samples are of the game whose turn it now is."""
        if any(sample.interruption is None for sample in samples):
            if not self.is_driving(game, now_s):
                self._began_s[game] = now_s
            self._driven_s[game] = now_s
        is_due = self.is_driving(game, now_s) and not self.is_driving(self.game, now_s)
        if self.game is None or is_due:
            self.game = game
            self.played += [game] * (game not in self.played)
        return game == self.game

    def is_driving(self, game: str | None, now_s: float) -> bool:
        return now_s - self._driven_s.get(game or "", -inf) < HANDOVER_S

    def rivals(self, now_s: float) -> list[str]:
        """The others that are driving, and that the game itself has gone on beside."""
        latest_s = self._driven_s.get(self.game or "", -inf)
        others = (game for game, began_s in self._began_s.items() if began_s < latest_s)
        return [game for game in others if game != self.game and self.is_driving(game, now_s)]
