from seatloop.profile.loading import find_file
from support.commands import seatloop


def test_init_copies_the_commented_profiles_and_never_replaces_one(tmp_path):
    (tmp_path / "board.toml").write_text(mine := find_file("board", "esp32").read_text() + "# mine")
    result = seatloop("init", "--rig", "stewart", "--game", "dirt", cwd=tmp_path)
    assert result.returncode == 0
    assert "Kept board.toml" in result.stdout
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "board.toml": mine,
        "rig.toml": find_file("rig", "stewart").read_text(),
        "game-dirt.toml": find_file("game", "dirt").read_text(),
    }


def test_a_rig_that_the_board_cannot_drive_writes_nothing(tmp_path):
    result = seatloop("init", "--board", "esp32-c3", "--rig", "stewart", cwd=tmp_path)
    assert result.returncode == 2
    assert "has 6 actuators" in result.stderr
    assert not list(tmp_path.iterdir())


def test_a_file_whose_rig_is_no_table_is_refused_with_the_cause(tmp_path):
    (tmp_path / "mine.toml").write_text('version = 1\nrig = "stewart"\n')
    result = seatloop("init", "--rig", "mine.toml", cwd=tmp_path)
    assert result.returncode == 2
    assert "mine.toml" in result.stderr and "Traceback" not in result.stderr
