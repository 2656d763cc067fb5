"""A live drive remembers each car's grip, and its recording replays without that memory."""

import json
from math import cos, sin

import pytest
from pytest import approx

from seatloop.drive.game import GameFeed
from seatloop.drive.garage import Garage
from seatloop.effects.reader import RigReader
from seatloop.games.live.listener import Listener
from seatloop.inputs import open_recording
from seatloop.profile import load_profile
from support import captures
from support.commands import seatloop, summary_in
from support.driving import QUICK_RAMPS, stepped
from support.layouts import laid_out

CAR = "900 to 7500 rpm, 6 gears"


def fitting(game):
    overrides = [*QUICK_RAMPS, "cueing.fit_to_car=true", "board.rate_hz=250"]
    return load_profile("pico", "seat-mover", game=game, overrides=overrides)


def cornering(grip_g, seconds):
    radius_m = 50**2 / (grip_g * captures.G)
    for step in range(50 * seconds):
        yaw = step / radius_m
        place = radius_m * sin(yaw), radius_m * (1 - cos(yaw))
        car = captures.Car(step / 50, *place, 50 * cos(yaw), 50 * sin(yaw), yaw)
        yield laid_out(0, (252, "3f", 750, 90, 6), over=captures.dirt(car))


def drive(folder, packets):
    """The scale after each sample, the last status line, and the summary."""
    listener, scales = Listener("dirt", port=0), []
    with stepped(GameFeed(listener, fitting), folder) as bench:
        bench.port = listener.ports[0]
        bench.start().drive.feed.echo = lambda _: scales.append(bench.session.fit.scale)
        bench.play(packets)
        return scales, bench.status().line(), bench.finish()


@pytest.mark.slow
def test_the_next_drive_starts_from_the_grip_and_replays_whatever_is_remembered_later(tmp_path):
    first, *_ = drive(tmp_path / "first", cornering(2.4, 2))
    assert (first[0], Garage([]).grip_g("dirt", CAR)) == (1, approx(2.4, abs=0.02))
    second, *_ = drive(tmp_path / "second", cornering(3.6, 2))
    assert second[0] == approx(1.8 / 2.4, abs=0.01)
    assert second[-1] < 0.9 * second[0]
    for name, scales in (("first", first), ("second", second)):
        reader, samples = RigReader(fitting("dirt")), open_recording(tmp_path / name / "run.mcap")
        assert [reader.read(sample).cue_scale for sample in samples.samples()] == scales


@pytest.mark.slow
def test_the_scale_is_shown_and_check_replays_it_without_the_memory(tmp_path, state_folder):
    Garage([]).keep("dirt", {CAR: 2.0})
    _, line, summary = drive(tmp_path / "drive", cornering(2.25, 3))
    assert "| scale 0.80 |" in line
    expected = {"start": 0.9, "end": 0.8, "lowest": 0.8, "highest": 0.9, "grip_g": 2.25}
    assert summary["cue_scale"] == approx(expected, abs=0.01)

    Garage([]).keep("dirt", {CAR: 0.5})
    remembered = (state_folder / "grip.json").read_bytes()
    check = seatloop("check", tmp_path / "drive/run.mcap", "--out", tmp_path / "check")
    assert summary_in(tmp_path / "check")["cue_scale"] == summary["cue_scale"]
    assert (check.returncode, (state_folder / "grip.json").read_bytes()) == (0, remembered)
    words = "the cue was scaled by 0.90 at first and 0.80 at the end."
    assert words in check.stdout
    assert words in (tmp_path / "check/report.html").read_text(encoding="utf-8")


def test_each_game_and_car_is_kept_apart_even_by_drives_that_overlap():
    one, other = Garage([]), Garage([])
    one.keep("gt7", {"1": 3.0, "2": 0.7})
    other.keep("forza", {"1": 1.1, "": 2.0})
    other.keep("gt7", {"2": 0.8})
    asked = [("gt7", "1"), ("gt7", "2"), ("gt7", None), ("forza", "1"), ("forza", None)]
    assert [Garage([]).grip_g(*each) for each in asked] == [3.0, 0.8, None, 1.1, 2.0]


def test_version_1_opens(state_folder):
    state_folder.mkdir()
    (state_folder / "grip.json").write_text('{"version": 1, "grip_g": {"gt7": {"3582": 3.05}}}')
    assert Garage([]).grip_g("gt7", "3582") == 3.05


@pytest.mark.parametrize(
    "content",
    [b"", b'{"version": 1, "grip_g": {"gt', b"\xff\0", b"[" * 9999, b'{"grip_g":{"a":{"1":NaN}}}'],
    ids=["empty", "cut short", "binary", "deep", "no number"],
)
def test_a_damaged_file_is_set_aside(state_folder, content):
    state_folder.mkdir()
    (state_folder / "grip.json").write_bytes(content)
    Garage(warnings := []).keep("gt7", {"1": 3.0})
    (aside,), (warning,) = state_folder.glob("grip-damaged-*.json"), warnings
    assert (aside.read_bytes(), Garage([]).grip_g("gt7", "1")) == (content, 3.0)
    assert aside.name in warning


def test_a_later_version_is_left_as_it_is(state_folder):
    state_folder.mkdir()
    (state_folder / "grip.json").write_text(content := json.dumps({"version": 2, "cars": []}))
    Garage(warnings := []).keep("gt7", {"1": 3.0})
    assert (state_folder / "grip.json").read_text() == content
    assert ["Upgrade seatloop" in warning for warning in warnings] == [True]


def test_a_folder_that_cannot_be_made_is_only_a_warning(state_folder):
    state_folder.write_text("a file in its place")
    Garage(warnings := []).keep("gt7", {"1": 3.0})
    assert "can't be remembered" in warnings[0]
