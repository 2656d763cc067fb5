"""Finds a game's decoder by its name."""

from importlib import import_module

from seatloop.errors import InputError
from seatloop.games.decoder import Decoder
from seatloop.games.memory import MemoryDecoder
from seatloop.games.settings import GameSettings, shipped_games, shipped_settings


def live_games() -> tuple[str, ...]:
    return shipped_games()


def udp_games() -> tuple[str, ...]:
    """The others publish their telemetry in shared memory."""
    return tuple(game for game in live_games() if not issubclass(_decoder(game), MemoryDecoder))


def make_decoder(game: str, settings: GameSettings | None = None) -> Decoder:
    """A decoder for one stream, with the shipped settings unless others are given."""
    if game not in live_games():
        raise InputError(
            f"{game!r} is not a game with live telemetry. Choose from {', '.join(live_games())}."
        )
    return _decoder(game)(settings or shipped_settings(game))


def _decoder(game: str) -> type[Decoder]:
    decoder: type[Decoder] = import_module(f"seatloop.games.titles.{game}").DECODER
    return decoder
