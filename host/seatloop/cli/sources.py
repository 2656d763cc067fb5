"""What a command's INPUT argument can name: a file, a folder or the built-in car."""

from pathlib import Path
from typing import TYPE_CHECKING

from seatloop.cli.options import Setup
from seatloop.errors import InputError

if TYPE_CHECKING:
    from collections.abc import Iterator

    from seatloop.games.settings import GameSettings
    from seatloop.inputs import Recording
    from seatloop.profile import Profile
    from seatloop.samples import Sample


def is_car(name: str) -> bool:
    return (name == "car" or name.startswith("car:")) and not Path(name).exists()


def game_settings(setup: Setup) -> dict[str, "GameSettings"]:
    """Every game's, with the current folder's copies and any `--set game...` applied."""
    from seatloop.games.settings import GameSettings
    from seatloop.profile.loading import load_game_table, shipped_names

    return {
        game: load_game_table(GameSettings, game, setup.overrides) for game in shipped_names("game")
    }


def open_input(setup: Setup, name: str, seed: int = 0) -> tuple["Recording", "Profile"]:
    """A recording, and the profile for it. A run brings its own rig, unless one is named."""
    from seatloop.inputs import Recording, open_recording
    from seatloop.inputs.run_mcap import recorded_rig
    from seatloop.profile.loading import shipped_names
    from seatloop_sim import MANOEUVRES

    if not is_car(name):
        recording = open_recording(Path(name), game_settings(setup))
        game = recording.game if recording.game in shipped_names("game") else None
        return recording, setup.profile(game, recorded_rig(Path(name)))
    manoeuvre = name.partition(":")[2] or "lap"
    if manoeuvre not in MANOEUVRES:
        raise InputError(
            f"The built-in car has no manoeuvre {manoeuvre!r}. It has: {', '.join(MANOEUVRES)}."
        )

    def drive() -> "Iterator[Sample]":
        return MANOEUVRES[manoeuvre](seed=seed)

    recording = Recording(f"car:{manoeuvre}", "the built-in car", "telemetry", None, drive, [])
    return recording, setup.profile()
