"""A motor from its datasheet, against two examples worked by hand from the textbook relations."""

from math import pi

import numpy as np
import pytest
from click.testing import CliRunner
from pytest import approx

from seatloop.cli import seatloop as command
from seatloop.lap.actuator import with_actuator
from seatloop.lap.advice import advise, margins_of
from seatloop.lap.demand import Demand
from seatloop.profile import load_profile
from seatloop.profile.loading import find_file, shipped_names
from seatloop.rig.mechanics import MARGIN, ROW_HZ
from seatloop.rig.payload import payload_of
from seatloop_sim.plant.bench import Plant
from support.browser import browser, read_report  # noqa: F401
from support.checks import bends, checked
from support.commands import summary_in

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


def swung(rig, example, amplitude, hertz, *changes):
    """The demand, and every leg's position through whole cycles."""
    profile = load_profile("pico", rig, overrides=changes)
    profile = with_actuator(profile, find_file("actuator", example))
    times_s = (np.arange(-MARGIN, 2 * ROW_HZ + MARGIN) + 0.5) / ROW_HZ
    wanted = np.outer(amplitude * np.sin(2 * pi * hertz * times_s), [1] * profile.leg_count)
    return Demand(profile, payload_of(profile)), wanted


def test_a_wiper_that_swings_a_steady_load_is_strong_enough_and_overheats():
    demand, wanted = swung("seat-mover", "example-wiper", 15, 1)
    accelerations = -((2 * pi) ** 2) * np.radians(wanted[MARGIN:-MARGIN])
    demand.mechanics.loads, loads = lambda *_: 4 + 0.8 * accelerations, demand.mechanics.loads
    demand.add(None, wanted)
    demand.mechanics.loads = loads
    train, need = demand.drivetrain, demand.needs()[0]
    motor = train.motor

    constants = motor.resistance_ohm, motor.nm_per_a, motor.v_per_radps, motor.gear_efficiency
    assert constants == approx((0.6, 1.243, 2.078, 0.598), rel=0.002)
    at_8_nm = np.array([8.0]), np.array([199.6])
    assert (train.currents_a(*at_8_nm)[0], train.usage(*at_8_nm)[0]) == approx((7.93, 1), rel=0.002)
    assert (need.peak_load, need.rms_load) == approx((14.13, 8.20), rel=0.005)
    electric = need.peak_current_a, need.rms_current_a, need.peak_voltage_v
    assert electric == approx((12.86, 6.77, 8.80), rel=0.005)
    advice = advise(demand, train)
    assert (advice.heat.final_rise_k, advice.heat.too_hot_after_s) == approx((146.5, 474), rel=0.01)
    assert (advice.supply.current_a, advice.supply.fuse_a) == (approx(2.5 * 12.86, rel=0.01), 10)
    heat, line = margins_of(demand, None, "N m")
    assert (heat.name, heat.margin_pct < 0) == ("Heat", True)
    assert line.needed == approx(100 * 8.8 / 12, rel=0.005)


def test_a_ball_screws_rotor_triples_its_torque():
    payload = ("payload.mass_kg=200", "payload.inertia_kgm2=[18, 50, 50]")
    demand, wanted = swung("four-post", "example-sfx100", 10, 3, *payload)
    demand.add(np.pad(wanted[:, :1], ((0, 0), (2, 3))), wanted)
    train, need = demand.drivetrain, demand.needs()[0]

    assert (train.ratio, train.inertia_kgm2 * train.ratio**2) == approx((1256.6, 406.8), rel=0.001)
    assert 7.2 * train.load_per_nm == approx(8143, rel=0.001)
    motion = need.peak_speed, need.peak_rpm, need.peak_acceleration
    assert motion == approx((188.5, 2262, 3553), rel=0.01)
    torques = need.static_torque_nm, need.peak_torque_nm, need.rms_torque_nm
    assert torques == approx((0.434, 1.741, 1.021), rel=0.01)
    assert train.fall(50 * 9.80665, 50) == approx(980, rel=0.02)


@pytest.mark.parametrize(("torque_nm", "result"), [(15, "holds"), (19, "may creep"), (23, "drops")])
def test_gears_that_lose_over_half_the_power_hold_with_it_off(torque_nm, result):
    options = ("--actuator", "example-wiper", "--set", f"motor.stall_torque_nm={torque_nm}")
    assert sized("car", "--end", 0.2, *options)["motor"]["unpowered"]["result"] == result


def test_backlash_changes_neither_the_peak_torque_nor_the_verdict():
    options = (*SHORT, "--rig", "seat-mover-wiper", "--actuator", "example-wiper")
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
    options = ("--actuator", "example-wiper", "--center-of-mass", offset_mm, 0, 350)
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
    assert all(f"{subject}: " in report.text for subject in ("Supply", "Heat", "Power off"))


@pytest.mark.parametrize(("offset_mm", "verdict"), [(-20, "pass"), (-300, "fail")])
def test_check_takes_the_profiles_motor_and_payload(tmp_path, offset_mm, verdict):
    changes = (*WIPER_SETTINGS, f"payload.center_mm=[{offset_mm}, 0, 350]", "cueing.gain=0.3")
    assert checked(tmp_path, bends(), *changes, rig="seat-mover-wiper")["verdict"] == verdict


@pytest.mark.parametrize(("offset_mm", "sags"), [(-200, False), (-260, True)])
def test_a_servo_sags_once_its_load_is_over_its_stall_torque(offset_mm, sags):
    changes = [*WIPER_SETTINGS, f"payload.center_mm=[{offset_mm}, 0, 350]"]  # 19.6 and 25.5 N m
    plant = Plant(load_profile("pico", "seat-mover", overrides=changes))
    plant.pins.set(2, 1500 / 20_000, 50)
    for _ in range(1000):
        plant.step()
    assert (plant.actuators[0].position < -10) == sags
