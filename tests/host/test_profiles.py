from itertools import product
from pathlib import Path

import pytest

from seatloop.board.bandwidth import plan_link
from seatloop.board.settings import compile_settings
from seatloop.errors import ProfileError
from seatloop.profile.loading import find_file, load_profile, shipped_names
from seatloop_fw.settings import Settings

WHOLE_RIGS = ("four-post-full", "stewart-step")
# The C3 has too few pins for these, and the S3's console too little speed.
UNSUPPORTED = {("esp32-c3", rig) for rig in ("seat-mover-wiper", "stewart", "stewart-linear")}
UNSUPPORTED |= {(board, "four-post-step") for board in ("esp32", "esp32-c3", "esp32-s3")}
UNSUPPORTED |= {("pico-step", rig) for rig in shipped_names("rig") if "step" not in rig}
UNSUPPORTED -= {("pico-step", "seat-mover"), ("pico-step", "four-post-full")}
UNSUPPORTED |= set(product(shipped_names("board"), WHOLE_RIGS)) - set(
    product(["pico-step"], WHOLE_RIGS)
)

PICO_AT_1_KHZ = Path(__file__).parents[1] / "stored/version-1/board.toml"


def compiled(*overrides, board="pico", rig="seat-mover"):
    return compile_settings(load_profile(board, rig, overrides=overrides))


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize(
    ("board", "rig"), list(product(shipped_names("board"), shipped_names("rig")))
)
def test_every_shipped_pair_compiles_with_every_preset_or_says_why_not(board, rig):
    for preset in shipped_names("cueing"):
        if (board, rig) in UNSUPPORTED:
            with pytest.raises(
                ProfileError, match=r"another board|bytes a second|pulses from PIO|and so is"
            ):
                compiled(board=board, rig=rig)
        else:
            words = compiled(f"cueing.preset={preset}", board=board, rig=rig)
            assert len(words) == Settings.WORDS
            assert max(map(abs, words)) < 2**30


@pytest.mark.parametrize(
    ("overrides", "board", "message"),
    [
        (
            ["rig.travle_deg=30"],
            "pico",
            r"rig.travle_deg is not a setting. Did you mean travel_deg",
        ),
        (["safety.ramp_s=0"], "pico", r"--set safety.ramp_s=0, safety.ramp_s is 0, .* 0.2"),
        (["safety.ramp_s=nan"], "pico", r"finite"),
        (["board.rate_hz=999"], "pico", r"250, 500 or 1000"),
        (["ramp_s=1"], "pico", r"section.key=value"),
        (["crash.min_damage=9000"], "pico", r"above max_damage"),
        (["cueing.preset=wild"], "pico", r"gentle, moderate"),
        (["cueing.yaw={gain=1, corner_radps=1, limit_deg=3}"], "pico", r"can't move in yaw"),
        (["cueing.roll.limit_deg=0.001"], "pico", r"Lower its gain"),
        (["pins.servos=[2, 20]"], "pico", r"SDA is on pin 20, and so is servo 2"),
        (["pins.servos=[2, 18]"], "pico", r"same PWM output"),
        (["pins.servos=[2, 40]"], "pico", r"doesn't have"),
        (["pins.scl=19"], "pico", r"not one I2C bus"),
        (["pins.scl=none"], "pico", r"go together"),
        (["imu.i2c_hz=100000"], "pico", r"too slow"),
        (["pins.servos=[12, 25]"], "esp32", r"boot strapping"),
        (["pins.emergency_stop=34"], "esp32", r"no pull-up"),
        (["board.rate_hz=1000", "link.fast_baud=none"], "esp32", r"115200 baud carries"),
        (["board.standalone=true"], "pico", r"chase its own motion"),
        (["actuators.center_us=[1500]"], "pico", r"has 1 entries"),
        (["actuators.center_us=[1500, 1700]"], "pico", r"servo 2 needs 495 us .* leave 350"),
        (["rig.speed_limit_dps=9000"], "pico", r"must be from"),
        (["rig.rod_mm=400"], "pico", r"can't reach its neutral pose.* level crank needs 500.0"),
        (["rig.rod_mm=530"], "pico", r"can't reach its neutral pose.* deg off level"),
        (["rig.joint_mm=[-300, 200, 50]"], "pico", r"above its shaft"),
        (["rig.crank_mm=5"], "pico", r"furthest joint"),
    ],
)
def test_a_bad_setting_is_named_with_its_limit(overrides, board, message):
    with pytest.raises(ProfileError, match=message):
        compiled(*overrides, board=board)


@pytest.mark.parametrize(
    ("override", "rig", "message"),
    [
        ("rig.rod_mm=40", "stewart", "can't reach its neutral pose"),
        ("cueing.heave.limit_mm=40", "stewart", "the most for this rig is 25"),
        ("actuators.pot_center=[900, 2048]", "seat-mover-wiper", "outside actuators.pot_range"),
        ("pins.pots=[26, 22]", "seat-mover-wiper", "no usable ADC"),
    ],
)
def test_other_rigs_have_their_own_checks(override, rig, message):
    with pytest.raises(ProfileError, match=message):
        compiled(override, rig=rig)


def test_the_current_folders_profiles_are_found_and_set_wins(tmp_path, monkeypatch):
    (tmp_path / "board.toml").write_bytes(find_file("board", "esp32").read_bytes())
    (tmp_path / "rig.toml").write_bytes(find_file("rig", "stewart").read_bytes())
    monkeypatch.chdir(tmp_path)
    profile = load_profile(game="forza", overrides=["Cueing.Preset = race", "cueing.gain=0.5"])
    assert (profile.board.name, profile.rig.name) == ("esp32", "stewart")
    assert (profile.cueing.gain, profile.cueing.tilt_rate_dps) == (0.5, 60)
    assert profile.estimator.max_acceleration_g > 6


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_profile_reads_the_same_however_an_editor_saved_it(tmp_path, encoding):
    text = "# 45\u00b0\n" + find_file("rig", "seat-mover").read_text()
    text = text.replace("[rig]", "[Rig]").replace("crank_mm", "Crank_MM").replace("\n", "\r\n")
    (tmp_path / "mine.toml").write_bytes(text.encode(encoding))
    assert load_profile(rig=tmp_path / "mine.toml") == load_profile(rig="seat-mover")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"servo"', '" Servo"'),
        ('"smooth"', '"SMOOTH"'),
        ("version = 1", 'version = "1"'),
        ("version = 1", "```toml\nversion = 1"),
        ('name = "seat-mover"', "name\u00a0= \u201cseat-mover\u201d"),
        ("-300", "\u2212300"),
    ],
)
def test_a_profile_reads_the_same_however_it_was_typed_or_pasted(tmp_path, old, new):
    text = find_file("rig", "seat-mover").read_text()
    (tmp_path / "mine.toml").write_text(text.replace(old, new), encoding="utf-8")
    assert old in text
    assert load_profile(rig=tmp_path / "mine.toml") == load_profile(rig="seat-mover")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version = 1", "version = 2", "Upgrade seatloop"),
        ("crank_mm = 60", "crank_mm = 60,5", "decimal point"),
        ("crank_mm = 60", "", "rig.crank_mm is missing"),
        ("crank_mm = 60", "crank_mm = 60\nCRANK_MM = 61", "twice"),
        ('geometry = "seat-mover"', 'geometry = "sofa"', "'stewart'"),
    ],
)
def test_a_bad_file_says_what_to_do(tmp_path, old, new, message):
    (tmp_path / "mine.toml").write_text(
        find_file("rig", "seat-mover").read_text().replace(old, new)
    )
    with pytest.raises(ProfileError, match=message):
        load_profile(rig=tmp_path / "mine.toml")


@pytest.mark.parametrize(
    ("board", "overrides", "rate_hz"),
    [
        ("pico", [], 1000),
        ("esp32", [], 250),
        ("pico", ["rig.max_rate_hz=500"], 500),
        ("pico", ["rig.max_rate_hz=500", "board.rate_hz=1000"], 1000),
        (PICO_AT_1_KHZ, ["rig.max_rate_hz=250"], 250),
        (PICO_AT_1_KHZ, [], 1000),
    ],
)
def test_a_rig_caps_the_boards_rate_unless_told_otherwise(board, overrides, rate_hz):
    assert load_profile(board, "stewart", overrides=overrides).board.rate_hz == rate_hz


def test_an_esp32_keeps_its_boot_baud_until_it_needs_more():
    slow = plan_link(load_profile("esp32"))
    fast = plan_link(load_profile("esp32", overrides=["board.rate_hz=1000"]))
    assert (slow.baud, fast.baud) == (115_200, 460_800)
    assert 250 / slow.output_ticks >= 100
