"""A motor from its datasheet, against two examples worked by hand from the textbook relations."""

from math import cos, log, pi

import numpy as np
import pytest
from click.testing import CliRunner
from pytest import approx

from seatloop.cli import seatloop as command
from seatloop.lap.candidate import with_actuator
from seatloop.profile import load_profile
from seatloop.profile.loading import find_file, shipped_names
from seatloop.rig.drivetrain import drivetrain_of
from seatloop.rig.heat import Heating
from seatloop.rig.mechanics import MARGIN, ROW_HZ
from seatloop.size.advice import advise
from seatloop_sim.plant.bench import Plant
from support.browser import browser, read_report  # noqa: F401
from support.checks import bends, checked
from support.commands import summary_in
from support.laps import study_of

WIPER = find_file("actuator", "example-wiper").read_text()
WIPER_SETTINGS = [
    f"motor.{line.partition('#')[0].replace(' ', '')}" for line in WIPER.splitlines()[6:]
]
SHORT = ("car:slalom", "--start", 4, "--end", 8, "--set", "board.rate_hz=250")


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def size(*arguments):
    words = ["size", *map(str, arguments), "--out", "size", "--overwrite"]
    return CliRunner().invoke(command, words, catch_exceptions=False)


def sized(*arguments):
    result = size(*arguments)
    assert result.exit_code == 0, result.output
    return summary_in("size")


def with_example(rig, example, *changes):
    profile = load_profile("pico", rig, overrides=changes)
    return with_actuator(profile, find_file("actuator", example))


def test_a_wipers_constants_are_those_of_the_textbook():
    train = drivetrain_of(with_example("seat-mover", "example-wiper"))
    motor = train.motor
    constants = motor.resistance_ohm, motor.nm_per_a, motor.v_per_radps, motor.gear_efficiency
    assert constants == approx((0.6, 1.243, 2.078, 0.598), rel=0.002)
    at_8_nm = np.array([8.0]), np.array([199.6])
    assert (train.currents_a(*at_8_nm)[0], train.usage(*at_8_nm)[0]) == approx((7.93, 1), rel=0.002)


def test_a_current_is_what_the_back_emf_leaves_of_the_duty():
    """12 V at 60 %, less 2.078 V s at 100 deg/s, over 0.6 ohm: 5.955 A, or 1.419 of its rating."""
    profile = with_example("seat-mover-wiper", "example-wiper")
    heating = Heating(profile, drivetrain_of(profile))
    shafts = np.outer(np.arange(ROW_HZ + 2 * MARGIN) * 100 / ROW_HZ, [1, -1])
    effort = heating.add(shafts, np.tile([0.6, 0.95], (len(shafts), 1)))
    assert effort.currents_a[0] == approx([5.955, 20], abs=0.002)  # the second is being reversed
    assert effort.torques_nm[0, 0] == approx(1.243 * (5.955 - 1.5), rel=0.002)
    heat = heating.heat_at(heating.strains[0])
    assert heat.final_rise_k == approx(80 * 1.419, rel=0.002)
    assert heat.too_hot_after_s == approx(600 * log(1.419 / 0.419), rel=0.005)
    assert heating.heat_at(1.419, warmth=0.5).too_hot_after_s == round(600 * log(0.919 / 0.419))


def test_a_motor_that_holds_a_weight_draws_the_current_of_the_lever_rule():
    # 100 kg at 70 mm is 6.865 N m on each crank, and with no friction 20 A give 23.
    changes = (*WIPER_SETTINGS, "motor.no_load_current_a=0", "plant.pot_noise_counts=0")
    payload = {"mass_kg": 100, "center_mm": (-70, 0, 0)}
    study = study_of("seat-mover-wiper", lambda _: (0,) * 6, 8, *changes, **payload)
    assert study.needs()[0].rms_current_a == approx(6.865 / (23 / 20), rel=0.01)
    supply = advise(load_profile(rig="seat-mover-wiper", overrides=changes), study).supply
    peak_a = study.needs()[0].peak_current_a
    assert (supply.current_a, supply.fuse_a) == (approx(2.5 * peak_a, rel=0.01), 7.5)


def test_a_ball_screws_rotor_triples_its_torque():
    sfx = find_file("actuator", "example-sfx100").read_text().splitlines()[6:]
    changes = [f"motor.{line.replace(' ', '')}" for line in sfx]
    changes += ["plant.lag_s=0.002", "plant.inertia_s=0.001", "plant.dead_band=0"]
    changes += ["actuators.pwm_hz=333", "plant.top_speed=250"]
    study = study_of(
        "four-post", lambda t: (0, 0, 10 * (1 - cos(6 * pi * t)), 0, 0, 0), 2, *changes, mass_kg=200
    )
    train, need = study.demand.train, study.needs()[0]

    assert (train.ratio, train.inertia_kgm2 * train.ratio**2) == approx((1256.6, 406.8), rel=0.001)
    assert 7.2 * train.load_per_nm == approx(8143, rel=0.001)
    motion = need.peak_speed, need.peak_rpm, need.peak_acceleration
    assert motion == approx((188.5, 2262, 3553), rel=0.01)
    torques = need.static_torque_nm, need.peak_load / train.load_per_nm, need.rms_torque_nm
    assert torques == approx((0.434, 1.741, 1.021), rel=0.01)
    assert train.fall(50 * 9.80665, 50) == approx(980, rel=0.02)


@pytest.mark.parametrize(("torque_nm", "result"), [(15, "holds"), (19, "may creep"), (23, "drops")])
def test_gears_that_lose_over_half_the_power_hold_with_it_off(torque_nm, result):
    options = ("--actuator", "example-wiper", "--set", f"motor.stall_torque_nm={torque_nm}")
    assert sized("car", "--end", 0.2, *options)["motor"]["unpowered"]["result"] == result


@pytest.mark.slow
def test_backlash_changes_neither_the_peak_torque_nor_the_verdict():
    options = (*SHORT, "--rig", "seat-mover-wiper", "--set", "cueing.preset=moderate")
    tight, loose = (sized(*options, "--set", f"plant.dead_band={deg}") for deg in (0, 2))
    assert tight["peak_load"] == loose["peak_load"] == max(n["peak_load"] for n in tight["needs"])
    assert (tight["verdict"], tight["margins"]) == (loose["verdict"], loose["margins"])
    assert f"{tight['margins'][0]['name']} decides" in tight["message"]
    assert tight["tuning"]["halved_load"] < tight["peak_load"] < tight["tuning"]["doubled_load"]


@pytest.mark.parametrize(
    ("offset_mm", "verdict"), [(0, "within limits"), (-70, "too hot"), (-260, "too weak")]
)
def test_a_steady_load_heats_a_motor_and_a_larger_one_stalls_it(offset_mm, verdict):
    # A crank bears 100 kg * offset / 300 mm * 60 mm / 2: 6.9 N m, or 5.5 A, at 70 mm.
    options = ("--actuator", "example-wiper", "--mass", 100, "--center-of-mass", offset_mm, 0, 350)
    assert sized("car", "--end", 0.5, *options)["verdict"] == verdict


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("stall_torque_nm = 23", "stall_torque_nm = 230", "more power out than in"),
        ("no_load_current_a = 1.5", "no_load_current_a = 1500", "must be under stall_current_a"),
        ("rated_current_a = 5", "rated_current_a = 50", "must lie between"),
        ("voltage_v = 12", "voltage_v = -12", "motor.voltage_v is -12"),
        ("voltage_v = 12\n", "", "motor.voltage_v is missing"),
        ("voltage_v", "volts_v", "Did you mean voltage_v?"),
        ("gear_ratio = 60", "efficiency = 90", "motor.efficiency is 90"),
        ("gear_ratio = 60", "lead_mm = 5", "has cranks"),
        ("gear_ratio = 60", "screw_length_mm = 250", "need each other"),
    ],
)
def test_impossible_figures_are_refused_with_the_cause(tmp_path, old, new, said):
    (tmp_path / "motor.toml").write_text(WIPER.replace(old, new))
    result = size("car", "--actuator", "motor.toml")
    assert result.exit_code == 2
    assert said in result.output


def test_a_second_opinion_of_its_strength_is_refused():
    assert "leave out" in size("car", "--actuator", "example-wiper", "--torque", 9).output


@pytest.mark.slow
@pytest.mark.parametrize("name", shipped_names("actuator"))
def test_each_example_says_that_it_is_one_and_can_be_sized(name):
    assert find_file("actuator", name).read_text().startswith("# An example, not a datasheet")
    rig = "four-post" if "sfx" in name else "seat-mover-wiper"
    assert sized("car", "--end", 0.2, "--rig", rig, "--actuator", name)["margins"]


@pytest.mark.slow
def test_the_report_draws_the_lap_under_the_motors_line(browser, tmp_path):  # noqa: F811
    sized(*SHORT, "--rig", "four-post-step")
    report = read_report(browser, tmp_path / "size", width=360)
    assert "Torque at its shaft, N m" in report.charts
    assert all(f"{subject}\t" in report.text for subject in ("Supply", "Heat", "Power off"))


@pytest.mark.slow
@pytest.mark.parametrize(("offset_mm", "verdict"), [(-20, "pass"), (-300, "fail")])
def test_check_takes_the_profiles_motor_and_payload(tmp_path, offset_mm, verdict):
    changes = (*WIPER_SETTINGS, f"payload.center_mm=[{offset_mm}, 0, 350]", "cueing.gain=0.3")
    assert checked(tmp_path, bends(), *changes, rig="seat-mover-wiper")["verdict"] == verdict


@pytest.mark.parametrize(("offset_mm", "sags"), [(-200, False), (-260, True)])
def test_a_servo_sags_once_its_load_is_over_its_stall_torque(offset_mm, sags):
    # 19.6 and 25.5 N m
    changes = [*WIPER_SETTINGS, "payload.mass_kg=100", f"payload.center_mm=[{offset_mm}, 0, 350]"]
    plant = Plant(load_profile("pico", "seat-mover", overrides=changes))
    plant.pins.set(2, 1500 / 20_000, 50)
    for _ in range(1000):
        plant.step()
    assert (plant.actuators[0].position < -10) == sags
