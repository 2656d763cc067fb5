"""What the options of a command or of pytest name: a profile, a board and an input."""

import json
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from seatloop.errors import InputError

if TYPE_CHECKING:
    from collections.abc import Iterator

    from seatloop.board.client import Board
    from seatloop.games.settings import GameSettings
    from seatloop.inputs import Recording
    from seatloop.profile import Profile
    from seatloop.samples import Sample


@dataclass(frozen=True)
class Choices:
    port: str | None = None
    board: str | None = None
    rig: str | None = None
    overrides: tuple[str, ...] = ()
    out: Path | None = None
    overwrite: bool = False
    firmware: Path | None = None
    faults: tuple[str, ...] = ()
    controller: str | None = None
    columns: tuple[tuple[str, str], ...] = ()
    needs_board: bool = True

    def profile(self, game: str | None = None, rig: dict[str, Any] | None = None) -> "Profile":
        """Validated in full. `rig` stands in when none is named."""
        from seatloop.board.relay import with_controller
        from seatloop.board.settings import compile_settings, stage_settings
        from seatloop.profile import load_profile

        profile = load_profile(
            self.board,
            self.rig or rig,
            game=game,
            overrides=self.overrides,
            needs_board=self.needs_board,
        )
        if self.controller:
            profile = with_controller(profile, self.controller)
        (compile_settings if self.needs_board else stage_settings)(profile)
        return profile

    def open_board(self, profile: "Profile", default_port: str = "sim://") -> "Board":
        from seatloop.board.client import Board
        from seatloop.board.port import open_port
        from seatloop.board.relay import Relay

        name = self.port or default_port
        board = Board(open_port(name, profile, firmware=self.firmware, faults=self.faults))
        if self.controller:
            with ExitStack() as on_error:
                on_error.callback(board.close)
                board.relay = Relay(self.controller, profile, board.port)
                on_error.pop_all()
        return board


def is_car(name: str) -> bool:
    return (name == "car" or name.startswith("car:")) and not Path(name).exists()


def game_settings(choices: Choices) -> dict[str, "GameSettings"]:
    """Every game's, with the current folder's copies and any `--set game...` applied."""
    from seatloop.games.settings import GameSettings
    from seatloop.profile.loading import load_game_table, shipped_names

    return {
        game: load_game_table(GameSettings, game, choices.overrides)
        for game in shipped_names("game")
    }


def open_input(
    choices: Choices, name: str, seed: int = 0, *, plays_replay: bool = True
) -> tuple["Recording", "Profile"]:
    """A recording, and the profile for it. A run brings its own rig, unless one is named."""
    from seatloop.inputs import Recording, open_recording
    from seatloop.inputs.run_mcap import recorded_rig
    from seatloop.profile.loading import shipped_names
    from seatloop_sim import MANOEUVRES

    if not is_car(name):
        recording = open_recording(
            name, game_settings(choices), columns=dict(choices.columns), plays_replay=plays_replay
        )
        game = recording.game if recording.game in shipped_names("game") else None
        profile = choices.profile(game, recorded_rig(Path(name)))
        if choices.needs_board:
            recording = replace(recording, profiles=_games_in(Path(name), choices, profile))
        return recording, _as_carried(profile, recording, choices.overrides)
    manoeuvre = name.partition(":")[2] or "lap"
    if manoeuvre not in MANOEUVRES:
        raise InputError(
            f"The built-in car has no manoeuvre {manoeuvre!r}. It has: {', '.join(MANOEUVRES)}."
        )

    def drive() -> "Iterator[Sample]":
        return MANOEUVRES[manoeuvre](seed=seed)

    recording = Recording(f"car:{manoeuvre}", "the built-in car", "telemetry", None, drive, [])
    return recording, choices.profile()


def _games_in(path: Path, choices: Choices, first: "Profile") -> dict[str, "Profile"] | None:
    from seatloop.board.settings import require_switchable
    from seatloop.inputs.run_mcap import recorded_games

    profiles = {game: choices.profile(game, rig) for game, rig in recorded_games(path).items()}
    for game, profile in profiles.items():
        require_switchable(first, profile, game)
    return profiles or None


def _as_carried(profile: "Profile", recording: "Recording", overrides: Sequence[str]) -> "Profile":
    """An IMU's recording says what carried it. The profile's own word is for a live IMU."""
    from seatloop.profile.loading import keys_set, override_tables, with_changes

    if not recording.carriage:
        return profile
    found = {f"imu.{key}": value for key, value in recording.carriage._asdict().items()}
    chosen = keys_set(found, override_tables(overrides))
    return with_changes(
        profile, *(f"{key}={json.dumps(found[key])}" for key in found if key not in chosen)
    )
