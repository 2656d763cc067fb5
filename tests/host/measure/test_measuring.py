"""The analysis, on gyroscope readings made from a transfer function and the rig's dimensions."""

from math import atan, degrees, pi, radians, tau

import numpy as np
import pytest

from seatloop import rotations
from seatloop.errors import BoardError
from seatloop.measure.analysis import analyse
from seatloop.measure.driving import Observations
from seatloop.measure.figures import Figure
from seatloop.measure.mode import Mode
from seatloop.measure.plan import Plan
from seatloop.measure.witness import Capture, read_probe
from seatloop.profile import load_profile
from seatloop.profile.loading import shipped_names
from seatloop.report.measure_figures import figure_text

RATE_HZ = 1000
IMU_AGE_S = 0.004
LAG_S, DELAY_S = 0.04, 0.02
LEVER_MM = 1000  # from the three-post rig's front post to the line between the others


def lagging(s):
    return np.exp(-s * DELAY_S) / (1 + s * LAG_S)


def measured(response=lagging, *, mounting=rotations.IDENTITY, roll_share=0.0, noise_dps=0.05):
    profile = load_profile(
        "pico", "three-post", overrides=[f"board.rate_hz={RATE_HZ}", "actuators.pwm_hz=333"]
    )
    mode = Mode(profile.rig, 0)
    plan = Plan(profile, mode.reach)
    rest, probe = plan.add_probe()
    plan.add_steps_and_tones(profile.rig.speed_limit)
    commanded, most = [0.0], profile.rig.speed_limit / RATE_HZ
    for position in plan.positions[1:]:
        commanded.append(min(commanded[-1] + most, max(commanded[-1] - most, position)))

    s = 1j * tau * np.fft.rfftfreq(len(commanded), 1 / RATE_HZ)
    held_and_aged = np.exp(-s * (0.5 / RATE_HZ + IMU_AGE_S))
    speeds = np.fft.irfft(np.fft.rfft(commanded) * s * response(s) * held_and_aged, len(commanded))
    rates = np.outer(speeds / LEVER_MM, (roll_share, -1, 0)) @ np.array(mounting)
    rates += np.radians(np.random.default_rng(0).normal((3, -2, 1), noise_dps, rates.shape))
    capture = Capture(RATE_HZ, np.array(commanded), rates, IMU_AGE_S)
    return analyse(
        profile, mode, Observations(plan, read_probe(capture, mode, rest, probe), capture)
    )


@pytest.fixture(scope="module")
def found():
    return measured(roll_share=0.1)


@pytest.mark.slow
def test_gain_and_phase_are_those_of_the_transfer_function(found):
    for tone in found["response"]:
        radps = tau * tone["frequency_hz"]
        assert not tone["lost_in_noise"]
        assert tone["gain_db"] == pytest.approx(20 * np.log10(abs(lagging(1j * radps))), abs=0.15)
        lag_deg = degrees(radps * DELAY_S + atan(radps * LAG_S))
        assert tone["phase_deg"] == pytest.approx(-lag_deg, abs=1)


def test_the_figures_are_those_of_the_transfer_function(found):
    figures = found["figures"]
    assert figures["bandwidth_hz"]["value"] == pytest.approx(1 / (tau * LAG_S), rel=0.02)
    assert figures["delay_ms"]["value"] == pytest.approx(1000 * DELAY_S, abs=2)
    assert figures["total_lag_ms"]["value"] == pytest.approx(1000 * (DELAY_S + LAG_S), abs=1.5)
    assert figures["cross_coupling_pct"]["value"] == pytest.approx(10, abs=0.5)
    assert figures["dead_band"]["status"] == "upper_bound"
    assert figures["top_speed"]["status"] == "lower_bound"
    assert found["warnings"] == []


@pytest.mark.slow
def test_an_imu_on_its_back_and_a_wrong_scale_are_named_and_spoil_nothing():
    mounting = rotations.from_angles(pi, radians(20), radians(70))
    found = measured(lambda s: 0.7 * lagging(s), mounting=mounting)
    figures = found["figures"]
    assert figures["bandwidth_hz"]["value"] == pytest.approx(1 / (tau * LAG_S), rel=0.02)
    assert figures["scale"]["value"] == pytest.approx(70, abs=1)
    assert figures["cross_coupling_pct"]["value"] < 1
    mounted, scaled = found["warnings"]
    assert "seatloop calibrate" in mounted
    assert "us_per_unit" in scaled


@pytest.mark.slow
def test_an_actuator_that_is_sluggish_is_not_said_to_be_at_its_top_speed():
    found = measured(lambda s: 1 / (1 + 0.2 * s))
    assert found["figures"]["top_speed"]["status"] == "lower_bound"
    assert "never reached" in found["figures"]["top_speed"]["note"]


@pytest.mark.slow
def test_tones_under_the_noise_are_marked_and_the_rest_are_within_their_uncertainty():
    def steep(s):
        return 1 / (1 + 0.05 * s) ** 3

    tones = measured(steep, noise_dps=0.8)["response"]
    assert not tones[0]["lost_in_noise"]
    assert tones[-1]["lost_in_noise"]
    for tone in (tone for tone in tones if not tone["lost_in_noise"]):
        true_deg = -3 * degrees(atan(0.05 * tau * tone["frequency_hz"]))
        assert tone["phase_deg"] == pytest.approx(true_deg, abs=4 * tone["phase_uncertainty_deg"])


def test_a_rig_that_stands_still_is_an_error_and_not_a_figure():
    with pytest.raises(BoardError, match="felt nothing"):
        measured(lambda s: 0 * s)


def test_one_of_four_posts_moves_against_the_one_diagonally_opposite():
    rig = load_profile("pico", "four-post").rig
    assert Mode(rig, 1).shares == pytest.approx([0, 1, -1, 0], abs=1e-6)


@pytest.mark.parametrize("name", shipped_names("rig"))
def test_the_plan_takes_a_minute_and_stays_inside_each_rigs_travel(name):
    profile = load_profile(rig=name, overrides=["board.rate_hz=250"])
    plan = Plan(profile, Mode(profile.rig, profile.leg_count - 1).reach)
    plan.add_probe()
    plan.add_steps_and_tones(profile.rig.speed_limit)
    assert 50 < len(plan.positions) / profile.board.rate_hz < 65
    assert max(map(abs, plan.positions)) <= 0.75 * profile.rig.travel
    assert plan.positions[0] == plan.positions[-1] == 0


@pytest.mark.parametrize(
    ("value", "uncertainty", "status", "text"),
    [
        (12.1234, 0.61, "measured", "12.1 +/- 0.6 ms"),
        (221.6, 3.9, "measured", "222 +/- 4 ms"),
        (1234.5, 21, "lower_bound", "at least 1230 ms"),
        (None, None, "lost_in_noise", "lost in noise"),
    ],
)
def test_a_figure_shows_no_more_digits_than_it_has(value, uncertainty, status, text):
    figure = Figure("Delay", "ms", value, uncertainty, status)
    assert figure_text(figure) == text
