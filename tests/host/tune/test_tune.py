"""`seatloop tune`, as a user runs it."""

import shutil
import tomllib
from itertools import combinations, islice
from pathlib import Path
from random import Random

import pytest

from seatloop.lap.candidate import within_top_speed
from seatloop.lap.model import model_of
from seatloop.lap.search import Search
from seatloop.lap.space import Space, changed
from seatloop.lap.trial import Track
from seatloop.lap.tuning import Tuning
from seatloop.profile import load_profile
from seatloop.tune.job import GENERATIONS
from support.checks import bends
from support.commands import seatloop, summary_in
from support.laps import bumpy, lap_of, manoeuvre, motor
from support.recordings import recording

STORED_RIG = Path(__file__).parents[2] / "stored" / "version-1" / "rig.toml"
STORED_WIPER = STORED_RIG.with_name("rig-wiper.toml")


def searched(*changes, seed=1, generations=3):
    profile = load_profile("pico", "seat-mover", overrides=changes)
    space, track = Space(profile), Track(profile, [lap_of(bends(10.1))], None)
    return space.profile_at(Search(space, track, 150, seed).run(generations, lambda _: None).point)


@pytest.mark.slow
def test_the_search_repeats_with_its_seed():
    assert searched() == searched() != searched(seed=2)


@pytest.mark.slow
def test_the_result_does_not_depend_on_the_cueing_that_it_starts_from():
    other = ("cueing.preset=gentle", "cueing.roll.gain=2", "cueing.roll_tilt.invert=true")
    crashes = {"crash_hold_s": 0.5, "preset": "smooth"}  # which aren't tuned
    assert (
        changed(searched(*other, "cueing.pitch.smoothing_hz=2").cueing, crashes)
        == searched().cueing
    )


@pytest.mark.slow
@pytest.mark.parametrize("rig", ["mine/rig.toml", "stewart"])
def test_a_users_profile_in_the_folder_is_never_replaced(tmp_path, rig):
    (tmp_path / "mine").mkdir()
    shutil.copy(STORED_RIG, tmp_path / "mine")
    result = seatloop("tune", "car", "--rig", rig, "--out", "mine", "--overwrite", cwd=tmp_path)
    assert (result.returncode, "never replaces" in result.stderr) == (2, True)
    assert [path.name for path in (tmp_path / "mine").iterdir()] == ["rig.toml"]
    assert (tmp_path / "mine" / "rig.toml").read_bytes() == STORED_RIG.read_bytes()


@pytest.mark.slow
def test_an_input_that_is_too_short_is_refused_with_the_limit(tmp_path):
    result = seatloop("tune", "car", "--end", 4, cwd=tmp_path)
    assert (result.returncode, "at least 10 s" in result.stderr) == (2, True)


@pytest.mark.slow
def test_effects_that_take_too_much_of_an_actuator_are_turned_down():
    def fitted(max_load):
        profile = load_profile(overrides=("payload.mass_kg=100", "effects.road=1"))
        own = {"rig_file": Path(), "as_written": profile, "laps": [lap_of(bumpy(11))]}
        tuning = Tuning(profile=profile, max_load=max_load, **own)
        return tuning.fitted(tuning.track(profile))[0].effects.gains["road"]

    assert fitted(100) == 1 > fitted(3) > 0


@pytest.mark.long
@pytest.mark.sampled(every=2, others="study")
@pytest.mark.parametrize("seed", range(2))
def test_a_stronger_and_faster_motor_never_tunes_to_a_lower_score(seed):
    draw = Random(seed).uniform
    rpm, torque_nm, lap = draw(35, 55), draw(12, 25), lap_of(islice(manoeuvre(), 2000))
    scores = []
    for _ in range(3):
        stall_a = rpm * torque_nm / 120
        profile = load_profile(
            "pico", "seat-mover-wiper", overrides=motor(rpm, torque_nm, stall_a, stall_a / 4)
        )
        space = Space(changed(within_top_speed(profile), model_of(profile).suited(profile)))
        track = Track(profile, [lap], None)
        found = Search(space, track, 150, 0).run(GENERATIONS, lambda _: None)
        scores.append(found.figures.score)
        rpm, torque_nm = rpm * draw(1.1, 1.3), torque_nm * draw(1.5, 3)
    print(scores)
    assert all(later >= earlier - 1 for earlier, later in combinations(scores, 2))


@pytest.mark.long
def test_a_tuning_of_release_1s_wiper_is_better_on_another_stretch(tmp_path):
    lap = recording("games/dirt2-clean.pcapng")
    options = ("--rig", STORED_WIPER, "--start", 10, "--end", 55, "--out", "tuned")
    result = seatloop("tune", lap, *options, cwd=tmp_path)
    assert (result.returncode, "50 %" in result.stderr) == (0, True), result.stdout + result.stderr
    summary, tuned = summary_in(tmp_path / "tuned"), tmp_path / "tuned" / "rig.toml"
    assert summary["confirmation"]["verdict"] == "pass"
    assert "STRENGTH AND HEAT NOT JUDGED" in result.stdout
    assert summary["after"]["limited_pct"] <= 1
    assert summary["cue"]["lag_ms"] <= 150
    assert (
        load_profile("pico", tuned).model_dump(mode="json")["cueing"]
        == summary["profile"]["cueing"]
    )
    comments = [line.partition("#")[2] for line in STORED_WIPER.read_text().splitlines()]
    assert all(comment in tuned.read_text() for comment in comments)
    quickest, *_, latest = summary["trade_off"]
    assert quickest["lag_ms"] < 150 < latest["lag_ms"] and quickest["score"] < latest["score"]

    cues = []
    for name, rig in (("old", STORED_WIPER), ("new", tuned)):
        options = ("--rig", rig, "--start", 125, "--end", 155, "--out", tmp_path / name)
        assert seatloop("check", lap, *options).returncode == 0
        cues.append(summary_in(tmp_path / name)["cue"])
    print([(cue["score"], cue["lag_ms"], cue["head_swing_g"]) for cue in cues])
    assert cues[1]["score"] >= cues[0]["score"] + 3
    assert cues[1]["lag_ms"] < cues[0]["lag_ms"]


@pytest.mark.long
def test_size_and_tune_give_the_same_figures_before_and_after(tmp_path):
    lap = (recording("games/dirt2-hits.pcap"), "--start", 35, "--end", 60)
    options = ("--rig", STORED_WIPER, "--actuator", "example-wiper")
    assert (
        seatloop("tune", *lap, *options, "--max-lag-ms", 5, "--out", tmp_path / "t").returncode == 0
    )
    summary, tuned = summary_in(tmp_path / "t"), tmp_path / "t" / "rig.toml"
    assert tomllib.loads(tuned.read_text())["motor"]["stall_torque_nm"] == 23
    assert "the least lag found" in summary["message"]
    assert summary["after"]["cue"]["lag_ms"] < summary["before"]["cue"]["lag_ms"]
    assert summary["after"]["peak_load"] <= 23  # through its crashes too
    for name, rig in (("before", options), ("after", ("--rig", tuned))):
        seatloop("size", *lap, *rig, "--out", tmp_path / name)
        sized, trial = summary_in(tmp_path / name), summary[name]
        assert (sized["peak_load"], sized["margins"]) == (trial["peak_load"], trial["margins"])
        assert sized["cue"] == trial["cue"]
    assert sized["verdict"] == "within limits"


@pytest.mark.long
def test_an_actuator_that_cannot_hold_the_weight_is_said_to_be_hopeless(tmp_path):
    result = seatloop("tune", "car:slalom", "--rig", "four-post", "--force", 50, "--out", tmp_path)
    assert (result.returncode, summary_in(tmp_path)["verdict"]) == (1, "over its limits")
