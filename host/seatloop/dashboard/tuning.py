"""The cueing sliders: their ranges, their effect on a profile, and saving or keeping them."""

import contextlib
from collections.abc import Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from seatloop.board.settings import compile_settings
from seatloop.errors import ProfileError
from seatloop.profile import Profile, load_profile
from seatloop.profile.cueing import Axis, Rotation
from seatloop.profile.editing import overriding, save_settings, write_copy, write_tables
from seatloop.profile.loading import (
    Table,
    find_file,
    game_file,
    keys_set,
    read_tables,
    shipped_names,
    with_changes,
)

_MOST_GAIN = 4.0


class Slider(NamedTuple):
    key: str
    label: str
    unit: str
    value: float
    least: float
    most: float
    step: float
    saved: float | None = None
    """The value at the start or at the last save, if the slider has left it."""


class Tuning:
    """What the sliders have made of a profile. Not for two threads at once."""

    def __init__(
        self,
        profile: Profile,
        board: str | None,
        rig: str | None,
        overrides: Sequence[str] = (),
        *,
        game: str | None = None,
        recorded: Table | None = None,
    ) -> None:
        """`board`, `rig` and `overrides` are what `--board`, `--rig` and `--set` were given.

        `recorded` is the rig that a replayed run brought, if that is the one in use.
        """
        self.profile = profile
        self._board, self._rig, self._overrides = board, rig, overrides
        self._played = game
        self._game = game if game in shipped_names("game") and not recorded else None
        self._recorded = recorded
        self._changes: dict[str, float] = {}
        self._kept: Path | None = None
        self._most_gain = {
            name: _most_gain(getattr(profile.cueing, name)) for name in profile.cueing.axes()
        }
        self._saved = self._values()

    def is_for(self, profile: Profile, game: str | None) -> bool:
        return (self.profile, self._played) == (profile, game)

    def sliders(self) -> list[Slider]:
        return [
            each
            if each.value == self._saved[each.key]
            else each._replace(saved=self._saved[each.key])
            for each in self._unmarked()
        ]

    def _values(self) -> dict[str, float]:
        return {slider.key: slider.value for slider in self._unmarked()}

    def _unmarked(self) -> list[Slider]:
        cueing = self.profile.cueing
        sliders = [
            Slider("cueing.gain", "Overall gain", "", cueing.gain, 0, 3, 0.05),
            Slider("cueing.quickness", "Quickness", "", cueing.quickness, 0.25, 3, 0.05),
            Slider("cueing.tilt_rate_dps", "Tilt rate", "°/s", cueing.tilt_rate_dps, 1, 200, 1),
            Slider("cueing.smoothing_hz", "Smoothing", "Hz", cueing.smoothing_hz, 0, 60, 1),
        ]
        for name, most in self._most_gain.items():
            label, gain = name.replace("_", " ").capitalize(), getattr(cueing, name).gain
            step = 0.001 if most < 1 else 0.01
            sliders.append(Slider(f"cueing.{name}.gain", label, "", gain, 0, most, step))
        return sliders

    def change(self, values: Mapping[str, Any]) -> Profile:
        """Raises ProfileError, and changes nothing, if the board couldn't take the result."""
        keys = list(self._saved)
        for key, value in values.items():
            if key not in keys or type(value) not in (int, float):
                raise ProfileError(f"The sliders are {', '.join(keys)}, and each takes a number.")
        profile = with_changes(self.profile, *(f"{key}={value}" for key, value in values.items()))
        compile_settings(profile)
        self.profile = profile
        self._changes |= values
        return profile

    def save(self) -> str:
        """Saves only the sliders that were moved, so the rest go on following the preset.

        Returns where it wrote them, and how to use that file.
        """
        if not self._changes:
            raise ProfileError("No slider has been moved, so there is nothing to save.")
        self._require_own_file()
        of_game = self._changes_of_game()
        of_rig = {key: value for key, value in self._changes.items() if key not in of_game}
        paths = [save_settings("rig", self._rig, of_rig)] if of_rig else []
        paths += [save_settings("game", self._game, of_game)] if of_game else []
        self._saved = self._values()
        self._discard_kept()
        use = "The same command now starts with it, when run from this folder."
        if self._recorded:
            use = f"A replayed run brings its own rig, so add --rig {paths[0]} to use it."
        places = " and ".join(str(path.resolve()) for path in paths)
        return f"Saved in {places}. {use}{overriding(self._changes, self._overrides)}"

    def keep_unsaved(self, folder: Path) -> str:
        """Writes a whole rig's profile there, if anything is unsaved. Returns how to use it.

        It has no result's name, so no later run replaces it or sets it aside.
        """
        if self._values() == self._saved:
            self._discard_kept()
            return ""
        names = (folder / f"tuning-{number}.toml" for number in count(1))
        path = self._kept = self._kept or next(name for name in names if not name.exists())
        if self._recorded:
            tables = self.profile.model_dump(mode="json", exclude_none=True)
            write_tables(path, {name: tables[name] for name in self._recorded if name in tables})
        else:
            write_copy(find_file("rig", self._rig), path, self._changes)
        quoted = f'"{path}"' if " " in str(path) else path
        message = (
            f"Your tuning wasn't saved, so it is kept with the results. To use it, run the same "
            f"command with --rig {quoted} from this folder."
        )
        if hidden := ", ".join(self._changes_of_game()):
            message += (
                f" Remove {hidden} from {game_file(str(self._game))}, which would override it."
            )
        return message + overriding(self._changes, self._overrides)

    def _discard_kept(self) -> None:
        if self._kept:
            with contextlib.suppress(OSError):
                self._kept.unlink()
            self._kept = None

    def _changes_of_game(self) -> dict[str, float]:
        """Those that the game's profile sets, since it overrides the rig's."""
        tables = read_tables(game_file(self._game)) if self._game else {}
        return {key: self._changes[key] for key in keys_set(self._changes, tables)}

    def _require_own_file(self) -> None:
        """A replayed run brings its own rig, and --set can add an axis."""
        in_file = load_profile(self._board, self._rig)
        as_named = load_profile(self._board, self._rig, overrides=self._overrides)
        has_more_axes = self.profile.cueing.axes().keys() - in_file.cueing.axes().keys()
        if has_more_axes or as_named.rig != self.profile.rig:
            raise ProfileError(
                f"These sliders are for another rig, or other axes, than the profile of "
                f"{in_file.rig.name} has, so nothing was saved. Name this rig's own profile with "
                "--rig."
            )


def _most_gain(axis: Axis) -> float:
    """Three times the gain at the start, and at least three times a usual gain."""
    usual = 0.3 if isinstance(axis, Rotation) else 0.1
    return min(_MOST_GAIN, round(3 * max(axis.gain, usual), 3))
