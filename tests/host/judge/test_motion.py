"""The rig's motion is judged by its IMU alone. The plant's settings say what is true."""

import re
from math import cos, radians, sin

import numpy as np
import pytest
from pytest import approx

from seatloop.profile import load_profile
from seatloop.profile.loading import shipped_names
from seatloop.rotations import from_angles
from seatloop_sim.imu.catalogue import CHIP_NAMES
from support.checks import bends, checked
from support.commands import seatloop, summary_in
from support.recordings import recording
from support.twins import CLASSICAL, pushed

RIGS = shipped_names("rig")


def three_times_slower(rig):
    plant = load_profile(rig=rig).plant
    return f"plant.top_speed={plant.top_speed / 3}", f"plant.lag_s={3 * plant.lag_s}"


def spoiler(fault, first, second):
    def spoil(plant):
        if plant.profile.actuators.homes and plant.actuators[0].position < -1:
            if spoil not in plant.watchers:  # until it has homed and risen
                plant.watchers.append(spoil)
            return
        if spoil in plant.watchers:
            plant.watchers.remove(spoil)
        if fault == "jammed":
            plant.actuators[first].jammed = True
        elif fault == "reversed":
            plant.actuators[first].reverse()
        else:
            plant.swap(first, second)

    return spoil


def require_named(folder, rig, fault, first, second=None):
    summary = checked(folder, bends(), rig=rig, spoil=spoiler(fault, first, second))
    claim = f"actuator {first + 1} is {fault}"
    if fault == "swapped":
        claim = f"actuators {first + 1} and {second + 1} are swapped"
    elif fault == "jammed" and "wiper" in rig:
        claim = f"motor {first + 1} was driven but didn't move"
    assert (summary["verdict"], summary["motion"]["verdict"]) == ("fail", "wrong")
    assert claim in summary["motion"]["message"].lower()
    assert summary["motion"]["message"] in summary["failure"]["message"]
    # Either pair along one axis gives a stiff frame on four posts the very same motion.
    has_a_twin = rig.startswith("four-post") and fault == "swapped" and first + second != 3
    assert (", or actuator" in summary["motion"]["message"]) == has_a_twin


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["jammed", "reversed", "swapped"])
@pytest.mark.parametrize("rig", RIGS)
def test_a_bad_actuator_is_named_on_every_rig(tmp_path, rig, fault):
    last = load_profile(rig=rig).leg_count - 1
    require_named(tmp_path, rig, fault, *((0, last) if fault == "swapped" else (last,)))


@pytest.mark.long
@pytest.mark.parametrize("fault", ["jammed", "reversed", "swapped"])
@pytest.mark.parametrize("rig", RIGS)
def test_each_other_actuator_is_named_too(tmp_path, rig, fault):
    for index in range(load_profile(rig=rig).leg_count - 1):
        require_named(tmp_path, rig, fault, index, index + 1)


@pytest.mark.slow
def test_the_command_fails_on_a_jam_in_mid_run(tmp_path):
    span = ("--start", 4, "--end", 9, "--fault", "actuator-jammed@6")
    result = seatloop("check", "car:slalom", *span, "--out", tmp_path)
    assert result.returncode == 1
    assert "Actuator 1 is jammed or dead" in result.stdout
    assert 6 < summary_in(tmp_path)["failure"]["time_s"] < 8


def jam_all(plant):
    for actuator in plant.actuators:
        actuator.jammed = True


def cross_motor_wires(plant):
    first, second = plant.actuators
    first.pins, second.pins = second.pins, first.pins


def reverse_three(plant):
    for index in (0, 1, 3):
        plant.actuators[index].reverse()


@pytest.mark.parametrize(
    ("rig", "spoil", "said"),
    [
        ("seat-mover", jam_all, "The IMU felt no actuator move."),
        ("seat-mover-wiper", cross_motor_wires, "Motors 1 and 2 ran away together"),
        ("stewart", reverse_three, "doctor"),
    ],
)
def test_faults_of_several_actuators_fail_too(tmp_path, rig, spoil, said):
    summary = checked(tmp_path, bends(4), rig=rig, spoil=spoil)
    assert summary["motion"]["verdict"] == "wrong"
    assert said in summary["failure"]["message"]


@pytest.mark.slow
@pytest.mark.parametrize("delay_s", [0, 0.1, 0.35])
def test_a_slow_servo_follows_and_its_lag_is_what_its_parts_add_up_to(tmp_path, delay_s):
    changes = (*CLASSICAL, f"plant.delay_s={delay_s}", "plant.dead_band=0")
    summary = checked(tmp_path, bends(5), *changes)
    motion = summary["motion"]
    assert (summary["verdict"], motion["verdict"]) == ("pass", "follows")
    assert motion["lag_ms"] == approx(1000 * delay_s + 25 + 10, abs=6)  # its lag; half a frame
    assert motion["rms_error_deg"] < 0.05 * 5  # a gyroscope's scale and a crank's curve, on 5


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "chip"), list(enumerate(CHIP_NAMES)))
def test_no_chip_and_no_slow_rig_raises_an_alarm(tmp_path, seed, chip):
    rig, url = RIGS[seed % len(RIGS)], f"sim://?imu={chip}&seed={seed}"
    # Over 1,000 ticks, or a single borderline one would fail the run.
    summary = checked(tmp_path, bends(4), *three_times_slower(rig), rig=rig, url=url)
    assert (summary["verdict"], summary["motion"]["verdict"]) == ("pass", "follows")


@pytest.mark.long
@pytest.mark.parametrize("rig", RIGS)
def test_no_slow_rig_raises_an_alarm_through_a_real_crash(tmp_path, rig):
    changes = [f"--set={text}" for text in (*three_times_slower(rig), "board.rate_hz=250")]
    options = ("--start", 35, "--end", 55, "--rig", rig, "--out", tmp_path, *changes)
    assert seatloop("check", recording("games/dirt2-hits.pcap"), *options).returncode == 0
    assert summary_in(tmp_path)["motion"]["verdict"] == "follows"


@pytest.mark.sampled(every=5)
@pytest.mark.parametrize(
    ("changes", "options", "cause"),
    [
        ((), {"outputs": False}, "the outputs were off"),
        ((), {"url": "sim://?imu=none"}, "there is no IMU on it"),
        ((), {"url": "sim://?imu=none", "rig": "seat-mover-wiper"}, "Its pots kept within"),
        (("imu.off_rig=true",), {}, "there is no IMU on it"),
        (("cueing.gain=0.01",), {"spoil": jam_all}, "too little was asked"),
        ((), {"faults": ["imu-stuck@0.3"]}, "the IMU stopped"),
    ],
)
def test_what_could_not_be_seen_is_unmeasured(tmp_path, changes, options, cause):
    summary = checked(tmp_path, bends(2), *changes, **options)
    verdict, lag_ms, error_deg, message = summary["motion"].values()
    assert (summary["verdict"], verdict, lag_ms, error_deg) == ("pass", "unmeasured", None, None)
    assert cause in message


@pytest.mark.slow
def test_a_corner_alone_cannot_show_swapped_plugs_and_the_verdict_says_so(tmp_path):
    corner = [pushed(n / 50, left_g=n > 75) for n in range(150)]
    motion = checked(tmp_path, corner, faults=["actuators-swapped@0"])["motion"]
    assert motion["verdict"] == "follows"
    assert 'not have shown the fault "actuators 1 and 2 are swapped"' in motion["message"]


def flawed(yaw_deg=0, pitch_deg=0, shares=()):
    """Turns the IMU on its mounting, and scales what the first actuators give the platform."""
    mounting = np.array(from_angles(0, radians(pitch_deg), radians(yaw_deg)))

    def spoil(plant):
        step = plant.platform.step

        def spoilt(positions):
            scaled = [share * position for share, position in zip(shares, positions, strict=False)]
            felt = step([*scaled, *positions[len(scaled) :]])
            return tuple((np.reshape(felt, (2, 3)) @ mounting).ravel().tolist())

        plant.platform.step = spoilt

    return spoil


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rig", "yaw_deg", "pitch_deg"),
    [("seat-mover", 15, 0), ("four-post", -25, 0), ("stewart", 10, 25), ("three-post", 45, -15)],
)
def test_an_imu_that_is_askew_raises_no_alarm_and_delays_none(tmp_path, rig, yaw_deg, pitch_deg):
    options = {"rig": rig, "faults": ["actuator-jammed@3"]}
    straight = checked(tmp_path, bends(5), **options)["failure"]
    askew = checked(tmp_path, bends(5), spoil=flawed(yaw_deg, pitch_deg), **options)["failure"]
    assert "Actuator 1 is jammed or dead." in askew["message"]
    assert 3 < askew["time_s"] <= straight["time_s"] + 0.25  # one look


@pytest.mark.slow
@pytest.mark.parametrize("rig", ["seat-mover", "four-post-step"])
def test_an_imu_that_is_knocked_askew_in_mid_run_raises_no_alarm(tmp_path, rig):
    summary = checked(tmp_path, bends(6), rig=rig, faults=["imu-askew@2.5"])
    assert (summary["verdict"], summary["motion"]["verdict"]) == ("pass", "follows")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rig", "shares", "said"),
    [
        ("seat-mover", (0.35, 0.35), "The rig moves far less"),
        ("three-post", (1.9, 1.9, 1.9), "The rig moves far more"),
        ("seat-mover", (0.5,), "Actuator 1 moves far less"),
        ("four-post", (1, 1.9), "Actuator 2 moves far more"),
        ("stewart-linear", (1, 1, 0.4), "Actuator 3 moves far less"),
    ],
)
def test_a_wrong_scale_is_wrong_with_the_share_that_moved(tmp_path, rig, shares, said):
    motion = checked(tmp_path, bends(4), rig=rig, spoil=flawed(10, shares=shares))["motion"]
    assert motion["verdict"] == "wrong"
    assert motion["message"].startswith(said)
    share_pct = int(re.search(r"(\d+) %", motion["message"])[1])
    assert share_pct == approx(100 * shares[-1], rel=0.15)


@pytest.mark.slow
def test_a_short_actuator_can_be_injected_in_mid_run(tmp_path):
    summary = checked(tmp_path, bends(8), faults=["actuator-short@2"])
    assert "Actuator 1 moves far less" in summary["failure"]["message"]


@pytest.mark.slow
@pytest.mark.parametrize("share", [0.75, 1.3])
def test_a_rig_that_is_only_roughly_measured_follows(tmp_path, share):
    summary = checked(tmp_path, bends(4), spoil=flawed(shares=(share, share)))
    assert summary["motion"]["verdict"] == "follows"


@pytest.mark.slow
@pytest.mark.parametrize("faults", [["steps-lost@2"], ["steps-lost@2", "imu-askew@0"], []])
def test_a_slip_in_a_rush_is_found_once_the_rig_is_calm(tmp_path, faults):
    def driving(time_s):
        hard = 3.0 * (1.5 < time_s < 2.8)
        return pushed(
            time_s, hard * cos(9 * time_s), hard * sin(9 * time_s), hard * sin(7 * time_s)
        )

    samples = [driving(n / 50) for n in range(300)]
    changes = ("cueing.tilt_rate_dps=60", "cueing.roll_tilt.gain=0.1")
    motion = checked(tmp_path, samples, *changes, rig="four-post-step", faults=faults)["motion"]
    assert motion["verdict"] == ("wrong" if faults else "follows")
    assert ("actuator 1 or 4 has lost steps" in motion["message"]) == bool(faults)
