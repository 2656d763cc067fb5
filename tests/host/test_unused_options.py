"""An option that would do nothing is refused, and a changed copy of the firmware is explained."""

import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import seatloop_fw
from seatloop.cli import seatloop


@pytest.mark.parametrize(
    "line",
    [
        *(f"{name} --out x" for name in ("doctor", "flash", "calibrate", "jog", "simulate")),
        "selftest --fault reset",
        "check car --overwrite",
        "check car --column time=T",
        "check lap.csv --seed 1",
        "check --imu-live 1 --end 3",
        "doctor --from dirt --port auto",
        "calibrate --from poses.csv --fault reset",
        "simulate --pty --socket 0",
        "simulate --blank --firmware x",
    ],
)
def test_it_is_refused_by_name_and_nothing_is_written(line, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(seatloop, line.split())
    option = [word for word in line.split() if word.startswith("--")][-1]
    assert result.exit_code == 2 and not list(tmp_path.iterdir())
    assert f"{option} would do nothing" in result.stderr or "No such option" in result.stderr


@pytest.mark.slow
def test_a_copy_with_one_more_setting_is_not_told_to_reflash(tmp_path):
    copy = shutil.copytree(Path(seatloop_fw.__file__).parent, tmp_path / "seatloop_fw")
    text = (copy / "settings.py").read_text()
    (copy / "settings.py").write_text(
        text.replace("    CLOCK_MHZ =", "    NEW = word()\n    CLOCK_MHZ =")
    )
    result = CliRunner().invoke(seatloop, ["check", "car:slalom", "--firmware", str(copy)])
    assert result.exit_code == 2 and "eflash" not in result.stderr
    assert "lays out its settings" in result.stderr and "pip install -e ." in result.stderr
