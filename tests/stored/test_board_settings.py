"""A board's stored settings mean what they did, whatever the layout has become."""

import contextlib
import json
import shutil
from pathlib import Path

import pytest

import support.firmware  # noqa: F401 - it must come before the firmware
from seatloop.board.flashing.files import firmware_files
from seatloop.board.settings import compile_settings
from seatloop.profile import load_profile
from seatloop.profile.loading import read_tables
from seatloop_fw import store
from seatloop_fw.kinds.motor.settings import MotorSettings
from seatloop_fw.kinds.rp2_step_dir.settings import StepSettings
from seatloop_fw.layout import word
from seatloop_fw.settings import (
    BoardSettings,
    KindSettings,
    RecordSettings,
    SafetySettings,
    Settings,
)
from seatloop_sim.boards.virtual import VirtualBoard
from seatloop_sim.plant.bench import Plant
from support.extras import with_extras
from support.mutants import firmware_with

STORED = Path(__file__).parent
RIGS = {"seat-mover": "rig.toml", "seat-mover-wiper": "rig-wiper.toml"}
RELEASE_2_RIGS = STORED.parent / "support" / "rigs"
SMC3 = {"kind": "controller", "protocol": "smc3", "reversed": [False, False]}
AS_THEY_WERE = (
    "board.clock_mhz=none",
    "board.rate_hz=1000",
    "board.standalone=true",
    "imu.off_rig=true",
)


def as_it_was(rig, *changes):
    path = STORED / "version-1" / RIGS[rig]
    return load_profile("pico", path, overrides=(*AS_THEY_WERE, *changes))


def with_no_host(settings):
    """Without the shape of the reports, which a host always sends first."""
    settings[Settings.RECORD : Settings.SENSOR] = [0] * RecordSettings.WORDS
    settings[BoardSettings.REPORT_TICKS] = 0
    # How gently a rig is lowered needs its geometry, so a migration only makes sure that it is.
    slots = [Settings.SAFETY + SafetySettings.LET_DOWN_TICKS]
    kind_hash = settings[Settings.KIND + KindSettings.KIND_HASH]
    if kind_hash == MotorSettings.HASH:
        slots += [Settings.KIND + MotorSettings.FADE_Q26]
        slots += [Settings.KIND + MotorSettings.SINK_STEP_Q12 + index for index in range(2)]
    if kind_hash == StepSettings.HASH:
        slots += [Settings.KIND + StepSettings.LOWERING_TICKS + index for index in range(6)]
    for slot in slots:
        settings[slot] = int(settings[slot] > 0)
    return settings


@pytest.mark.parametrize(
    ("name", "rig", "changes"),
    [
        ("seatloop_settings.json", "seat-mover", ()),
        ("seatloop_settings_wiper.json", "seat-mover-wiper", ("actuators.pwm_hz=20000",)),
    ],
)
def test_version_1_becomes_what_its_profile_gives_now(tmp_path, monkeypatch, name, rig, changes):
    shutil.copy(STORED / "version-1" / name, tmp_path / store.SETTINGS_FILE)
    monkeypatch.chdir(tmp_path)
    profile = as_it_was(rig, "pins.dead_man=none", *changes)
    # Some words have gained bits, or are rounded with more care.
    expected = compile_settings(profile)
    assert with_no_host(store.load_settings()) == pytest.approx(with_no_host(expected), rel=2e-3)


@pytest.mark.parametrize("name", ["seat-mover", "seat-mover-wiper", "release-2-seat-mover"])
def test_version_2_still_opens(tmp_path, monkeypatch, name):
    """A word that is added anywhere but at the end of its section fails here."""
    shutil.copy(STORED / "version-2" / f"{name}.json", tmp_path / store.SETTINGS_FILE)
    rig = name.removeprefix("release-2-")
    monkeypatch.chdir(tmp_path)
    profile = as_it_was(rig, "actuators.pwm_hz=5000") if "wiper" in rig else as_it_was(rig)
    assert with_no_host(store.load_settings()) == with_no_host(compile_settings(profile))


@pytest.mark.parametrize(
    ("name", "rig", "changes"),
    [
        ("seat-mover-wiper", RELEASE_2_RIGS / "seat-mover-wiper.toml", ()),
        ("four-post-step", STORED / "version-2/rig-step.toml", ()),
        (
            "four-post-step-belt",
            STORED / "version-2/rig-step.toml",
            (*with_extras("four-post-step", "left_belt"), "actuators.on_stop=release"),
        ),
        ("controller", read_tables(RELEASE_2_RIGS / "seat-mover.toml") | {"actuators": SMC3}, ()),
    ],
)
def test_every_kind_of_release_2_keeps_its_wiring(tmp_path, monkeypatch, name, rig, changes):
    shutil.copy(STORED / "version-2" / f"release-2-{name}.json", tmp_path / store.SETTINGS_FILE)
    monkeypatch.chdir(tmp_path)
    overrides = ("board.standalone=true", "imu.off_rig=true", *changes)
    profile = load_profile(STORED / "version-2/board.toml", rig, overrides=overrides)
    assert with_no_host(store.load_settings()) == with_no_host(compile_settings(profile))


@pytest.mark.parametrize(
    ("name", "rig"),
    [
        ("seat-mover", "version-1/rig.toml"),
        ("seat-mover-wiper", "version-1/rig-wiper.toml"),
        ("four-post-step", "version-2/rig-step.toml"),
    ],
)
def test_the_last_layout_with_no_sections_opens_word_for_word(tmp_path, monkeypatch, name, rig):
    shutil.copy(STORED / "version-2" / f"let-down-{name}.json", tmp_path / store.SETTINGS_FILE)
    monkeypatch.chdir(tmp_path)
    overrides = ("board.standalone=true", "imu.off_rig=true")
    profile = load_profile(STORED / "version-2/board.toml", STORED / rig, overrides=overrides)
    expected = compile_settings(profile)
    expected[Settings.RECORD : Settings.SENSOR] = [0] * RecordSettings.WORDS
    if profile.actuators.closes_loop:  # it was stored with one leg's time, until it is flashed anew
        expected[Settings.SAFETY + SafetySettings.LET_DOWN_TICKS] = 12224
    assert store.load_settings() == expected


def as_a_later_firmware_opens(profile, firmware):
    files, printed = firmware_files(profile, source=firmware), b""
    files["main.py"] = b"""
import json
from seatloop_fw import store
print("opened", json.dumps(store.load_settings()))
"""
    with contextlib.closing(VirtualBoard(Plant(profile), files, "cpython")) as board:
        while b">>> " not in printed and board.time_s() < 10:
            board.step()
            printed += board.cable.host_read()
    return json.loads(printed.split(b"opened ")[1].split(b"\n")[0])


@pytest.mark.slow
def test_words_appended_to_a_section_and_to_a_kind_need_no_migration(tmp_path):
    last = "    STALE_TICKS = word()\n"
    firmware = firmware_with(tmp_path, "settings.py", last, last + "    NEW = word(2)\n")
    with (firmware / "kinds/motor/settings.py").open("a") as file:
        file.write("    NEWER = word()\n")

    class Later(MotorSettings):
        NEWER = word()

    profile = as_it_was("seat-mover-wiper")
    expected = compile_settings(profile)
    expected[Settings.KIND + KindSettings.KIND_HASH] = Later.HASH
    expected[Settings.RECORD : Settings.SENSOR] = [0] * RecordSettings.WORDS
    expected[Settings.CRASH : Settings.CRASH] = [0, 0]
    assert as_a_later_firmware_opens(profile, firmware) == expected


def test_a_word_in_the_middle_of_a_section_is_refused_and_not_misread(tmp_path):
    last = "    STALE_TICKS = word()\n"
    firmware = firmware_with(tmp_path, "settings.py", last, "    NEW = word()\n" + last)
    assert as_a_later_firmware_opens(as_it_was("seat-mover"), firmware) is None


def test_version_3_with_belts_of_their_own_kind_opens(tmp_path, monkeypatch):
    shutil.copy(STORED / "version-3" / store.SETTINGS_FILE, tmp_path)
    monkeypatch.chdir(tmp_path)
    profile = load_profile(STORED / "version-3/board.toml", STORED / "version-3/rig.toml")
    assert with_no_host(store.load_settings()) == with_no_host(compile_settings(profile))
