"""`seatloop measure`, as it is typed."""

import tomllib

import pytest
from click.testing import CliRunner

from seatloop import cli
from seatloop.board.client import Board
from seatloop.cli.console.prompts import Keyboard
from seatloop.profile import load_profile
from seatloop.profile.loading import find_file
from support.browser import browser, visit  # noqa: F401
from support.commands import seatloop, summary_in, trace_in

SLOW_TICKS = ("--set", "board.rate_hz=250")


def measure(*arguments):
    return CliRunner().invoke(cli.seatloop, ["measure", *SLOW_TICKS, *map(str, arguments)])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("measure")
    hidden = ("top_speed=180", "lag_s=0.035", "delay_s=0.015", "dead_band=0.8")
    result = measure("--actuator", 2, "--out", folder, *(f"--set=plant.{each}" for each in hidden))
    assert result.exit_code == 0, result.output
    return folder


@pytest.mark.slow
def test_it_finds_a_servos_hidden_settings(folder):
    summary = summary_in(folder)
    figures = {name: figure["value"] for name, figure in summary["figures"].items()}
    assert summary["kind"] == "measure"
    # At 250 Hz, a change waits 0, 4, 8, 12 or 16 ms for the next frame.
    assert figures["delay_ms"] == pytest.approx(15 + 8, abs=2)
    assert figures["top_speed"] == pytest.approx(180, rel=0.1)
    assert figures["dead_band"] == pytest.approx(0.8, rel=0.15)
    assert all(figure["uncertainty"] > 0 for figure in summary["figures"].values())


@pytest.mark.slow
def test_only_the_chosen_actuator_moves_and_it_ends_parked(folder):
    trace = trace_in(folder / "run")
    assert set(trace["actuator_1"]) == {0}
    assert max(trace["actuator_2"]) > 0.5
    assert (trace["state"][-1], trace["actuator_2"][-1]) == ("disarmed", 0)


@pytest.mark.slow
def test_the_fitted_table_can_be_pasted_into_a_rig_profile(folder, tmp_path):
    fitted = (folder / "actuator.toml").read_text()
    assert tomllib.loads(fitted)["version"] == 1
    rig = find_file("rig", "seat-mover").read_text().partition("\n[plant]")[0]
    (tmp_path / "rig.toml").write_text(rig + fitted[fitted.index("\n[plant]") :])
    plant = load_profile("pico", tmp_path / "rig.toml").plant
    assert (plant.top_speed, plant.lag_s) == pytest.approx((180, 0.035), rel=0.1)


@pytest.mark.long
def test_the_report_draws_its_charts_offline(folder, browser):  # noqa: F811
    address = (folder / "report.html").as_uri()
    with visit(browser, address) as seen:
        seen.page.wait_for_selector(".main-svg")
        assert "Bandwidth" in seen.page.inner_text("body")
    assert (seen.errors, seen.requests) == ([], [address])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--actuator", 3), "actuators 1 to 2"),
        (("--set", "imu.off_rig=true"), "imu.off_rig"),
        (("--port", "sim://?imu=none"), "No IMU answered"),
        (("--fault", "imu-unplugged@0.3"), "the IMU had missed"),
        (("--fault", "actuator-jammed@0"), "felt nothing"),
    ],
)
def test_what_cannot_be_measured_is_refused_with_its_cause(arguments, message, tmp_path):
    result = measure("--out", tmp_path, *arguments)
    assert result.exit_code == 2
    assert message in result.output
    assert not (tmp_path / "actuator.toml").exists()


@pytest.mark.slow
def test_a_stop_gives_its_reason_and_no_figures_and_keeps_earlier_results(tmp_path):
    (tmp_path / "actuator.toml").write_text("earlier")
    process = seatloop("measure", *SLOW_TICKS, "--fault", "emergency-stop@0.5", "--out", tmp_path)
    assert process.returncode == 1
    assert "The emergency stop is pressed" in process.stdout
    assert summary_in(tmp_path)["figures"] == {}
    assert not (tmp_path / "actuator.toml").exists()
    assert (tmp_path / "earlier-1" / "actuator.toml").read_text() == "earlier"


@pytest.mark.parametrize(
    ("arguments", "key", "moves"), [((), None, False), ((), "y", True), (("--arm",), None, True)]
)
def test_a_physical_rig_moves_only_when_told_and_stops_at_a_key(
    arguments, key, moves, tmp_path, monkeypatch
):
    monkeypatch.setattr(Board, "kind", "physical")
    monkeypatch.setattr(Keyboard, "_read_until_the_end", lambda _: None)
    monkeypatch.setattr(Keyboard, "wait", lambda _: key)
    monkeypatch.setattr(Keyboard, "take_stop", lambda _: True)
    result = measure("--out", tmp_path, *arguments)
    assert (tmp_path / "run").exists() == moves
    assert ("Stop was pressed" if moves else "--arm") in result.output
