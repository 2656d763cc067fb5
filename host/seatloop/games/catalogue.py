"""Finds a game's decoder by its name."""

from functools import cache
from importlib import import_module

from seatloop.errors import InputError
from seatloop.games.decoder import Decoder
from seatloop.games.settings import GameSettings, shipped_games, shipped_settings


def live_games() -> tuple[str, ...]:
    """The names of the games that send UDP."""
    return tuple(_decoders())


def make_decoder(game: str, settings: GameSettings | None = None) -> Decoder:
    """A decoder for one stream, with the shipped settings unless others are given."""
    if game not in _decoders():
        raise InputError(
            f"{game!r} is not a game with live telemetry. Choose from {', '.join(live_games())}."
        )
    return _decoders()[game](settings or shipped_settings(game))


@cache
def _decoders() -> dict[str, type[Decoder]]:
    return {
        game: import_module(f"seatloop.games.{game}").DECODER
        for game in shipped_games()
        if shipped_settings(game).port is not None
    }
