"""A board's stored settings mean what they did, whatever the layout has become."""

import shutil
from pathlib import Path

import pytest

import support.firmware  # noqa: F401 - it must come before the firmware
from seatloop.board.settings import compile_settings
from seatloop.profile import load_profile
from seatloop.profile.loading import find_file, read_tables
from seatloop_fw import store
from seatloop_fw.kinds.motor.settings import MotorSettings
from seatloop_fw.kinds.rp2_step_dir.settings import StepSettings
from seatloop_fw.settings import (
    BoardSettings,
    KindSettings,
    RecordSettings,
    SafetySettings,
    Settings,
)
from support.extras import with_extras

STORED = Path(__file__).parent
RIGS = {"seat-mover": "rig.toml", "seat-mover-wiper": "rig-wiper.toml"}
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
    """A change of layout fails here until it brings a migration."""
    shutil.copy(STORED / "version-2" / f"{name}.json", tmp_path / store.SETTINGS_FILE)
    rig = name.removeprefix("release-2-")
    monkeypatch.chdir(tmp_path)
    profile = as_it_was(rig, "actuators.pwm_hz=5000") if "wiper" in rig else as_it_was(rig)
    assert with_no_host(store.load_settings()) == with_no_host(compile_settings(profile))


@pytest.mark.parametrize(
    ("name", "rig", "changes"),
    [
        ("seat-mover-wiper", "seat-mover-wiper", ()),
        ("four-post-step", STORED / "version-2/rig-step.toml", ()),
        (
            "four-post-step-belt",
            STORED / "version-2/rig-step.toml",
            (*with_extras("four-post-step", "left_belt"), "actuators.on_stop=release"),
        ),
        ("controller", read_tables(find_file("rig", "seat-mover")) | {"actuators": SMC3}, ()),
    ],
)
def test_every_kind_of_release_2_keeps_its_wiring(tmp_path, monkeypatch, name, rig, changes):
    shutil.copy(STORED / "version-2" / f"release-2-{name}.json", tmp_path / store.SETTINGS_FILE)
    monkeypatch.chdir(tmp_path)
    overrides = ("board.standalone=true", "imu.off_rig=true", *changes)
    profile = load_profile(STORED / "version-2/board.toml", rig, overrides=overrides)
    assert with_no_host(store.load_settings()) == with_no_host(compile_settings(profile))
