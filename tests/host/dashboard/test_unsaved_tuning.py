"""Tuning outlives its drive, whether or not it was saved."""

import json
import shlex
import time
import urllib.request
from pathlib import Path

import pytest

from seatloop.dashboard.tuning import Tuning
from seatloop.inputs.run_mcap import recorded_rig
from seatloop.profile import load_profile
from support.driving import running

STORED_RUN = Path(__file__).parents[2] / "stored" / "version-1" / "run.mcap"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def tuned(rig=None, game=None, recorded=None):
    profile = load_profile(rig=rig or recorded, game=game)
    tuning = Tuning(profile, None, rig, game=game, recorded=recorded)
    tuning.change({"cueing.gain": 0.5})
    return tuning


@pytest.mark.slow
@pytest.mark.parametrize("is_killed", [False, True])
def test_a_drive_keeps_the_tuning_and_says_how_to_use_it(is_killed, tmp_path):
    with running(tmp_path, "--from", "car", "--dashboard-port", 0) as drive:
        url = drive.expect(r"Dashboard: (\S+)/\s")[1]
        drive.expect(r"[1-9]\.\d s \|")  # the first status can come before there are sliders
        body = json.dumps({"cueing.gain": 0.5}).encode()
        request = urllib.request.Request(f"{url}/tune", body, {"Origin": url})
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request).close()
        if is_killed:
            while not Path(kept := "out/tuning-1.toml").exists():
                time.sleep(0.05)
        else:
            drive.process.terminate()
            kept = drive.expect(r"wasn't saved.* --rig (\S+) ")[1]
    assert load_profile(rig=kept).cueing.gain == 0.5
    assert load_profile().cueing.gain != 0.5


def test_each_drives_tuning_has_a_file_of_its_own_until_it_is_saved():
    (folder := Path("my runs")).mkdir()
    first, second = tuned("stewart"), tuned()
    words = shlex.split(first.keep_unsaved(folder).partition("--rig ")[2])
    assert load_profile(rig=words[0]) == first.profile
    for gain in (0.25, 0.75):
        second.change({"cueing.gain": gain})
        second.keep_unsaved(folder)
    assert load_profile(rig=folder / "tuning-2.toml") == second.profile
    second.save()
    assert second.keep_unsaved(folder) == ""
    assert [path.name for path in folder.iterdir()] == ["tuning-1.toml"]


@pytest.mark.parametrize("rig", ["stewart", "seat-mover-wiper", None])
def test_a_replayed_runs_tuning_is_kept_with_that_runs_own_rig(rig):
    recorded = recorded_rig(STORED_RUN)
    if rig:
        tables = load_profile(rig=rig).model_dump(mode="json")
        recorded = {name: tables[name] for name in recorded}
    tuning = tuned(recorded=recorded)
    tuning.keep_unsaved(Path())
    assert load_profile(rig="tuning-1.toml") == tuning.profile


def test_a_slider_that_the_games_profile_sets_is_saved_there():
    Path("game-dirt.toml").write_text("[cueing]\ngain = 2\n")
    tuning = tuned(game="dirt")
    tuning.change({"cueing.quickness": 0.5})
    assert "Remove cueing.gain from game-dirt.toml" in tuning.keep_unsaved(Path())
    tuning.save()
    assert load_profile(game="dirt") == tuning.profile
    assert load_profile().cueing.quickness == 0.5


def test_a_slider_is_unsaved_until_it_is_saved_or_put_back():
    def marks():
        return {each.key: each.saved for each in tuning.sliders() if each.saved is not None}

    tuning = tuned()
    assert marks() == {"cueing.gain": 1}
    assert tuning.keep_unsaved(Path())
    tuning.change({"cueing.gain": 1})
    assert (marks(), tuning.keep_unsaved(Path()), [*Path().iterdir()]) == ({}, "", [])
    tuning.change({"cueing.gain": 0.1 + 0.2})
    tuning.save()
    assert marks() == {}
    assert "gain = 0.3\n" in Path("rig.toml").read_text()
