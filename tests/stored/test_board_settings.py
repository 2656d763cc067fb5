"""A board's stored settings mean what they did, whatever the layout has become."""

import shutil
from pathlib import Path

import pytest

import support.firmware  # noqa: F401 - it must come before the firmware
from seatloop.board.settings import compile_settings
from seatloop.profile import load_profile
from seatloop_fw import store
from seatloop_fw.settings import BoardSettings, RecordSettings, Settings

STORED = Path(__file__).parent
RIGS = {"seat-mover": "rig.toml", "seat-mover-wiper": "rig-wiper.toml"}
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
