"""No number in a settings file ends in anything but a profile that compiles, or a clear refusal."""

from array import array

import pytest

from seatloop.board.settings import compile_settings
from seatloop.errors import ProfileError
from seatloop.games.settings import GameSettings
from seatloop.lap.candidate import with_actuator
from seatloop.profile.actuators import PlantSettings
from seatloop.profile.loading import load_game_table, load_profile, shipped_names, with_changes

ABSURD = ("1e308", "-1e308", "1e-320", '"1e308"', "9" * 5000, "0x" + "f" * 5000, "9" * 400, "nan")
EXTREME = ("1e-30", "1e15", "-1e15")
LONGEST_MESSAGE = 400


def settings_with(number, table, keys=()):
    """`key=value` for each number of the table in turn. In a list, it stands first."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from settings_with(number, value, (*keys, key))
        elif (text := first_replaced(value, number)) is not None:
            yield f"{'.'.join((*keys, key))}={text}"


def first_replaced(value, number):
    if isinstance(value, list):
        first = first_replaced(value[0], number) if value else None
        return first and f"[{', '.join([first, *map(str, value[1:])])}]"
    return None if isinstance(value, str | bool) else number


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("rig", shipped_names("rig"))
def test_every_key_refuses_an_absurd_number_by_name(rig):
    profile = load_profile(rig=rig)
    table = profile.model_dump(mode="json", exclude_none=True)
    for setting in (each for number in ABSURD for each in settings_with(number, table)):
        with pytest.raises(ProfileError, match=setting.partition("=")[0]) as refusal:
            with_changes(profile, setting)
        assert len(str(refusal.value)) < LONGEST_MESSAGE


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("rig", shipped_names("rig"))
def test_what_is_let_through_fits_the_boards_words(rig):
    profile = load_profile(rig=rig)
    table = profile.model_dump(mode="json")
    for setting in (each for number in EXTREME for each in settings_with(number, table)):
        try:
            words = compile_settings(with_changes(profile, setting))
        except ProfileError:
            continue
        assert array("i", words).tolist() == words


@pytest.mark.parametrize("number", ABSURD, ids=lambda number: number[:8])
def test_so_does_every_kind_of_file(tmp_path, monkeypatch, number):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "game-dirt.toml"
    loaders = {
        "version": lambda: load_profile(path),
        "link.timeout_s": lambda: load_profile(game="dirt"),
        "game.port": lambda: load_game_table(GameSettings, "dirt"),
    }
    for key in PlantSettings.model_fields:
        loaders[f"plant.{key}"] = lambda: with_actuator(load_profile(), path)
    for key, load in loaders.items():
        others = 'game.title = "a"\ngame.hint = "b"'
        path.write_text(f"{key} = {number}\n{others}")
        with pytest.raises(ProfileError, match=r"game-dirt\.toml"):
            load()
