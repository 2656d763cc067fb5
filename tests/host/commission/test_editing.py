import os
import tomllib
from pathlib import Path

import pytest

from seatloop.dashboard.tuning import Tuning
from seatloop.errors import ProfileError
from seatloop.profile import load_profile
from seatloop.profile.editing import save_settings, write_copy
from seatloop.profile.loading import SHIPPED, find_file, shipped_names
from support.commands import seatloop

SEAT_MOVER = SHIPPED / "rigs" / "seat-mover.toml"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_shipped_rig_is_copied_and_only_the_changed_line_differs():
    shipped = SEAT_MOVER.read_text()
    path = save_settings("rig", None, {"actuators.reversed": (True, True)})
    assert path == Path("rig.toml")
    assert path.read_text() == shipped.replace("[false, true]", "[true, true]")
    assert SEAT_MOVER.read_text() == shipped


def test_new_tables_are_added_and_none_removes_a_key():
    save_settings("rig", None, {"crash.min_damage": 200, "cueing.roll.invert": True})
    save_settings("rig", None, {"cueing.preset": None, "absent.key": None})
    profile = load_profile()
    assert (profile.crash.min_damage, profile.cueing.roll.invert) == (200, True)
    assert "preset" not in tomllib.loads(Path("rig.toml").read_text())["cueing"]


def reversed_by_jog(*options):
    result = seatloop("jog", "--port", "sim://", "--set=board.rate_hz=250", *options, input="rs")
    assert result.returncode == 0, result.stderr
    return result


def as_release_2_saved(name, old, new):
    Path(name).write_text(SEAT_MOVER.read_text().replace(old, new))


@pytest.mark.slow
@pytest.mark.parametrize("rig", [None, "seat-mover"])
def test_what_jog_and_the_dashboard_save_both_apply_to_the_same_command(rig):
    reversed_by_jog(*(["--rig", rig] if rig else []))
    tuning = Tuning(load_profile(rig=rig), None, rig)
    tuning.change({"cueing.gain": 0.5})
    tuning.save()
    assert len(list(Path().iterdir())) == 1
    for later in (None, "seat-mover"):
        profile = load_profile(rig=later)
        assert (profile.actuators.reversed, profile.cueing.gain) == ((True, True), 0.5)


@pytest.mark.parametrize("by_path", [False, True])
def test_each_shipped_rig_is_read_from_where_it_was_saved(by_path):
    rigs = {name: find_file("rig", name) if by_path else name for name in shipped_names("rig")}
    for name, choice in rigs.items():
        for key in ("gain", "quickness"):
            assert save_settings("rig", choice, {f"cueing.{key}": 0.5}) == Path(f"rig-{name}.toml")
        tables = tomllib.loads(find_file("rig", choice).read_text())
        assert tables["rig"]["name"] == name
        assert tables["cueing"]["gain"] == tables["cueing"]["quickness"] == 0.5


@pytest.mark.parametrize("name", ["rig.toml", "rig-seat-mover.toml"])
def test_either_file_that_release_2_saved_is_found_and_added_to(name):
    as_release_2_saved(name, "[false, true]", "[true, true]")
    assert load_profile(rig="seat-mover").actuators.reversed == (True, True)
    assert save_settings("rig", "seat-mover", {"cueing.gain": 0.5}) == Path(name)


@pytest.mark.slow
def test_two_copies_that_disagree_are_named_and_move_no_real_rig():
    as_release_2_saved("rig.toml", "[false, true]", "[true, true]")
    as_release_2_saved("rig-seat-mover.toml", "[cueing]", "[cueing]\ngain = 0.5")
    for options in ([], ["--rig=seat-mover"]):
        result = seatloop("size", "car:slalom", "--end=0.2", *options)
        assert result.returncode == 0
        assert "differ in actuators.reversed, cueing.gain" in result.stderr
    result = seatloop("jog", "--rig=seat-mover", "--port", Path("no-board").absolute())
    assert result.returncode == 2 and "give --rig the file that is right" in result.stderr


@pytest.mark.parametrize("text", ['[rig]\nname = "seat-mover-wiper"', "[rig", "rig = 1"])
def test_the_file_of_another_rig_is_neither_read_nor_changed(text):
    Path("rig.toml").write_text(text)
    assert find_file("rig", "seat-mover") == SEAT_MOVER
    assert save_settings("rig", "seat-mover", {}) == Path("rig-seat-mover.toml")
    assert Path("rig.toml").read_text() == text


def test_a_mistake_in_the_copy_does_not_bring_back_the_shipped_rig():
    as_release_2_saved("rig.toml", "[false, true]", "[true, true")
    with pytest.raises(ProfileError, match=r"rig\.toml is not valid"):
        load_profile(rig="seat-mover")


@pytest.mark.slow
def test_jog_says_when_an_option_would_hide_what_it_saved():
    result = reversed_by_jog("--set", "Actuators.Reversed=[false, false]")
    assert "Leave out --set actuators.reversed" in result.stdout


def test_a_game_is_saved_where_later_commands_look():
    path = save_settings("game", "dirt", {"game.axes.left": "-y"})
    assert path == Path("game-dirt.toml")
    assert tomllib.loads(path.read_text())["game"]["axes"]["left"] == "-y"


def test_a_file_from_notepad_keeps_its_text_its_case_and_its_line_endings():
    Path("mine.toml").write_bytes("# Zoë's\r\n[Rig]\r\nCrank_MM = 60 # 6 cm\r\n".encode("utf-16"))
    save_settings("rig", "mine.toml", {"rig.crank_mm": 55})
    assert Path("mine.toml").read_bytes() == "# Zoë's\r\n[Rig]\r\nCrank_MM = 55 # 6 cm\r\n".encode()


def test_a_save_that_fails_leaves_the_old_file_and_nothing_else(monkeypatch):
    before = save_settings("rig", None, {}).read_text()

    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(ProfileError, match="No space left"):
        save_settings("rig", None, {"rig.crank_mm": 55})
    assert [path.read_text() for path in Path().iterdir()] == [before]


def test_a_computed_number_is_saved_short_and_a_typed_one_exactly(tmp_path):
    computed = {
        "plant.top_speed": 389.99999999999994,
        "rig.joint_mm": (0.1 + 0.2, 1234.5678, 1 / 3),
    }
    write_copy(find_file("rig", None), tmp_path / "rig.toml", computed)
    text = (tmp_path / "rig.toml").read_text()
    assert "top_speed = 390.0" in text and "joint_mm = [0.3, 1234.5678, 0.333333]" in text
