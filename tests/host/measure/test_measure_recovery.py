"""`seatloop measure` against actuators whose settings it is never shown. `-s` prints the errors."""

import tomllib
from math import ceil, sin, tau
from random import Random
from types import SimpleNamespace

import numpy as np
import pytest

from seatloop.board.client import Board
from seatloop.board.port import open_port
from seatloop.board.session import Session
from seatloop.profile import load_profile
from seatloop.run.run import Run
from seatloop.run.summary import InputFacts
from seatloop.ticks.states import Source
from support.commands import seatloop, summary_in

pytestmark = pytest.mark.long

# Rig, board, IMU, actuator, and whether it is faster than the board's limit
CASES = [
    ("seat-mover", "pico", "mpu6050", 1, False),
    ("seat-mover", "esp32", "lsm6dsox", 2, True),
    ("three-post", "pico", "icm42688p", 2, False),
    ("four-post", "pico", "mpu6500", 3, False),
    ("four-post", "esp32", "mpu6050", 1, False),
    ("stewart", "pico", "lsm6dsox", 4, False),
    ("stewart", "pico", "mpu6050", 1, True),
    ("stewart-linear", "esp32", "icm42688p", 6, False),
    ("seat-mover-wiper", "pico", "mpu6050", 1, False),
    ("seat-mover-wiper", "pico", "icm42688p", 2, False),
    ("seat-mover-wiper", "esp32", "mpu6050", 1, False),
    ("seat-mover-wiper", "pico", "lsm6dsox", 2, False),
    ("seat-mover-wiper", "pico", "mpu6500", 1, True),
]


def hidden_settings(profile, seed, is_fast):
    draw = Random(seed).uniform
    speed = profile.rig.speed_limit * (draw(1.4, 1.8) if is_fast else draw(0.35, 0.9))
    plant = {"top_speed": speed, "dead_band": draw(0.002, 0.02) * profile.rig.travel}
    if profile.actuators.closes_loop:
        plant |= {"lag_s": draw(0.02, 0.06), "delay_s": round(draw(0, 0.01), 3)}
        plant |= {"friction_duty": draw(0.04, 0.14), "load_duty": draw(0, 0.08)}
    else:
        plant |= {"lag_s": draw(0.012, 0.07), "delay_s": round(draw(0, 0.04), 3)}
    return [f"plant.{name}={value}" for name, value in plant.items()]


def true_speed(profile):
    """A motor's back-EMF takes up the duty that friction leaves. A load helps as it hinders."""
    plant = profile.plant
    share = profile.actuators.max_duty - plant.friction_duty if profile.actuators.closes_loop else 1
    return plant.top_speed * share


def true_delay_ms(profile):
    """The virtual board's frames begin on a tick, so a change waits 0, 1, ... ticks for one."""
    frame_s = 1 / profile.actuators.pwm_hz
    wait_s = 0 if profile.actuators.closes_loop else (frame_s - 1 / profile.board.rate_hz) / 2
    return 1000 * (profile.plant.delay_s + wait_s)


def true_gain_db(profile, index, frequency_hz, amplitude, folder):
    """From the plant's own positions, in a run of its own."""
    folder.mkdir()
    settle_s, listen_s = 1.8, ceil(1.5 * frequency_hz) / frequency_hz
    rate_hz = min(250, profile.link.max_telemetry_hz)
    times_s = np.arange(0.1, settle_s + listen_s + 0.2, 1 / rate_hz).tolist()
    with Board(open_port("sim://", profile)) as board:
        session = Session(board, profile, Source.AXES, outputs=True)
        run = Run(session, InputFacts("sine", "test"), folder)
        seen = []
        session.simulation.plant.watchers.append(
            lambda plant: seen.append((plant.time_s, plant.actuators[index].position))
        )

        def send(point, tick):
            axes = [0.0] * profile.actuator_count
            axes[index] = amplitude / profile.rig.travel * sin(tau * frequency_hz * point.time_s)
            session.send_axes(axes, tick)

        session.arm()
        session.send_on_time((SimpleNamespace(time_s=time_s) for time_s in times_s), send)
        run.close()
    time_s, positions = np.array(seen[round(1000 * settle_s) :][: round(1000 * listen_s)]).T
    phasor = 2 * np.mean((positions - positions.mean()) * np.exp(1j * tau * frequency_hz * time_s))
    return 20 * np.log10(abs(phasor) / amplitude)


@pytest.mark.parametrize("seed", range(len(CASES)), ids=lambda seed: f"{seed}-{CASES[seed][0]}")
def test_the_imu_alone_gives_a_hidden_actuators_figures(seed, tmp_path):
    rig, board, imu, number, is_fast = CASES[seed]
    settings = hidden_settings(load_profile(board, rig), seed, is_fast)
    profile = load_profile(board, rig, overrides=settings)
    process = seatloop(
        *("measure", "--port", f"sim://?imu={imu}&seed={seed}", "--board", board, "--rig", rig),
        *("--actuator", number, "--out", tmp_path, *(f"--set={each}" for each in settings)),
    )
    assert process.returncode == 0, process.stdout + process.stderr
    summary = summary_in(tmp_path)
    delay, bandwidth, speed, dead_band = (
        summary["figures"][name] for name in ("delay_ms", "bandwidth_hz", "top_speed", "dead_band")
    )
    fitted = tomllib.loads((tmp_path / "actuator.toml").read_text())["plant"]

    # The true bandwidth is within 10 % if the true gain passes half power between these two.
    bracket_hz = (bandwidth["value"] / 1.1, bandwidth["value"] / 0.9)
    tones = np.log([(tone["frequency_hz"], tone["amplitude"]) for tone in summary["response"]]).T
    above_db, below_db = (
        true_gain_db(
            profile, number - 1, hz, np.exp(np.interp(np.log(hz), *tones)), tmp_path / name
        )
        for hz, name in zip(bracket_hz, ("slower", "faster"), strict=True)
    )
    true_hz = np.interp(-3.01, (below_db, above_db), bracket_hz[::-1])
    print(
        f"\ndelay {delay['value'] - true_delay_ms(profile):+.1f} (+/- {delay['uncertainty']:.1f})"
        f", bandwidth {bandwidth['value'] / true_hz - 1:+.1%} of {true_hz:.1f} Hz"
        f", top speed {speed['value'] / true_speed(profile) - 1:+.1%} ({speed['status']})"
        f", plant.top_speed {fitted['top_speed'] / profile.plant.top_speed - 1:+.1%}"
        f", plant.lag_s {fitted['lag_s'] / profile.plant.lag_s - 1:+.1%}"
        f", dead band {dead_band['value']:.2f} (+/- {dead_band['uncertainty']:.2f})"
        f" of {profile.plant.dead_band:.2f}"
    )

    assert delay["value"] == pytest.approx(true_delay_ms(profile), abs=2)
    assert fitted["delay_s"] == pytest.approx(profile.plant.delay_s, abs=0.002)
    assert bandwidth["status"] == "measured"
    assert above_db > -3.01 > below_db
    if is_fast:
        assert speed["status"] == "lower_bound"
        assert 0.9 * profile.rig.speed_limit < speed["value"] < true_speed(profile)
        assert "at least" in process.stdout
        assert "board's own limit" in process.stdout
    else:
        assert speed["status"] == "measured"
        assert speed["value"] == pytest.approx(true_speed(profile), rel=0.1)
        assert fitted["top_speed"] == pytest.approx(profile.plant.top_speed, rel=0.1)
    assert summary["warnings"] == []
