"""`seatloop tune`, as a user runs it."""

import shutil
import tomllib
from pathlib import Path

import pytest

from seatloop.lap.search import Search
from seatloop.lap.space import Space, changed
from seatloop.lap.trial import Track
from seatloop.profile import load_profile
from support.checks import bends
from support.commands import seatloop, summary_in
from support.laps import lap_of
from support.recordings import recording

STORED_RIG = Path(__file__).parents[2] / "stored" / "version-1" / "rig.toml"
STORED_WIPER = STORED_RIG.with_name("rig-wiper.toml")


def searched(*changes, seed=1, generations=3):
    profile = load_profile("pico", "seat-mover", overrides=changes)
    space, track = Space(profile), Track(profile, [lap_of(bends(10.1))], None)
    return space.profile_at(Search(space, track, 150, seed).run(generations, lambda _: None).point)


def test_the_search_repeats_with_its_seed():
    assert searched() == searched() != searched(seed=2)


def test_the_result_does_not_depend_on_the_cueing_that_it_starts_from():
    other = ("cueing.preset=gentle", "cueing.roll.gain=2", "cueing.roll_tilt.invert=true")
    crashes = {"crash_hold_s": 0.5, "preset": "direct"}  # which aren't tuned
    assert (
        changed(searched(*other, "cueing.pitch.smoothing_hz=2").cueing, crashes)
        == searched().cueing
    )


@pytest.mark.parametrize("rig", ["mine/rig.toml", "stewart"])
def test_a_users_profile_in_the_folder_is_never_replaced(tmp_path, rig):
    (tmp_path / "mine").mkdir()
    shutil.copy(STORED_RIG, tmp_path / "mine")
    result = seatloop("tune", "car", "--rig", rig, "--out", "mine", "--overwrite", cwd=tmp_path)
    assert (result.returncode, "never replaces" in result.stderr) == (2, True)
    assert [path.name for path in (tmp_path / "mine").iterdir()] == ["rig.toml"]
    assert (tmp_path / "mine" / "rig.toml").read_bytes() == STORED_RIG.read_bytes()


def test_an_input_that_is_too_short_is_refused_with_the_limit(tmp_path):
    result = seatloop("tune", "car", "--end", 4, cwd=tmp_path)
    assert (result.returncode, "at least 10 s" in result.stderr) == (2, True)


@pytest.mark.long
def test_a_tuning_of_release_1s_wiper_is_better_on_another_stretch(tmp_path):
    lap = recording("games/dirt2-clean.pcapng")
    options = ("--rig", STORED_WIPER, "--start", 10, "--end", 70, "--out", "tuned")
    result = seatloop("tune", lap, *options, cwd=tmp_path)
    assert (result.returncode, "50 %" in result.stderr) == (0, True), result.stdout + result.stderr
    summary, tuned = summary_in(tmp_path / "tuned"), tmp_path / "tuned" / "rig.toml"
    assert (summary["verdict"], summary["confirmation"]["verdict"]) == ("improved", "pass")
    assert summary["after"]["limited_pct"] <= 1
    assert (
        load_profile("pico", tuned).model_dump(mode="json")["cueing"]
        == summary["profile"]["cueing"]
    )
    comments = [line.partition("#")[2] for line in STORED_WIPER.read_text().splitlines()]
    assert all(comment in tuned.read_text() for comment in comments)

    cues = []
    for name, rig in (("old", STORED_WIPER), ("new", tuned)):
        options = ("--rig", rig, "--start", 120, "--end", 150, "--out", tmp_path / name)
        assert seatloop("check", lap, *options).returncode == 0
        cues.append(summary_in(tmp_path / name)["cue"])
    print([(cue["score"], cue["lag_ms"]) for cue in cues])
    assert cues[1]["score"] >= cues[0]["score"] + 5
    assert cues[1]["lag_ms"] <= 0.6 * cues[0]["lag_ms"]


@pytest.mark.long
def test_a_tuning_fits_the_datasheets_motor_as_size_judges_it(tmp_path):
    options = ("--rig", "seat-mover-wiper", "--actuator", "example-wiper")
    seatloop("size", "car", *options, "--out", tmp_path / "before")
    assert summary_in(tmp_path / "before")["verdict"] == "too weak"
    assert seatloop("tune", "car", *options, "--out", tmp_path / "tuned").returncode == 0
    tuned = tmp_path / "tuned" / "rig.toml"
    assert tomllib.loads(tuned.read_text())["motor"]["stall_torque_nm"] == 23
    seatloop("size", "car", "--rig", tuned, "--out", tmp_path / "after")
    assert summary_in(tmp_path / "after")["verdict"] == "within limits"


@pytest.mark.long
def test_an_actuator_that_cannot_hold_the_weight_is_said_to_be_hopeless(tmp_path):
    result = seatloop("tune", "car:slalom", "--rig", "four-post", "--force", 50, "--out", tmp_path)
    assert (result.returncode, summary_in(tmp_path)["verdict"]) == (1, "over its limits")
