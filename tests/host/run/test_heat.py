"""A run's motors, against the current that the lever rule gives."""

from dataclasses import asdict
from math import log

import pytest
from pytest import approx

from seatloop.board.client import Board
from seatloop.board.port import open_port
from seatloop.board.session import Session
from seatloop.drive.feed import Feed
from seatloop.drive.status import StatusMaker
from seatloop.profile import load_profile
from seatloop.run.run import Run
from seatloop.run.summary import InputFacts
from seatloop.ticks.states import Source
from support.checks import QUICK, checked
from support.laps import motor
from support.twins import G, pushed

STILL = [pushed(n / 50) for n in range(250)]
HOLDING_A = 100 * G * 0.1 / 2 * 60 / 300 / (60 / 25)  # 100 kg at 100 mm, and 2.4 N m for each amp


class Idle(Feed):
    def advance(self, *_):
        pass


def holding(rated_a):
    leaning = ("payload.center_mm=[-100, 0, 0]", "motor.no_load_current_a=0")
    return (
        *motor(52, 60, 25, rated_a),
        *leaning,
        "plant.pot_noise_counts=0",
        "actuators.min_duty=0",
        "imu.off_rig=true",
        "safety.ramp_s=1.5",  # a sudden lift would take more than the holding current
    )


@pytest.mark.slow
@pytest.mark.parametrize(("rated_a", "verdict"), [(3.9, "pass"), (3.7, "fail")])
def test_a_check_fails_a_motor_that_would_overheat_in_a_race(tmp_path, rated_a, verdict):
    summary = checked(tmp_path, STILL, *holding(rated_a), rig="seat-mover-wiper")
    need = summary["needs"][0]
    assert need["rms_current_a"] == approx(HOLDING_A, rel=0.02)
    # Half an hour is two of its time constants.
    assert need["heat_pct"] == approx(86.5 * (HOLDING_A / rated_a) ** 2, rel=0.04)
    assert summary["verdict"] == verdict
    assert verdict == "pass" or "overheats in" in summary["failure"]["message"]


@pytest.mark.slow
def test_a_motor_with_no_rating_is_not_passed_in_silence(tmp_path):
    summary = checked(
        tmp_path, STILL, *holding(3), "motor.rated_current_a=none", rig="seat-mover-wiper"
    )
    assert summary["needs"][0]["heat_pct"] is None
    assert any("heat isn't judged" in warning for warning in summary["warnings"])


@pytest.mark.slow
def test_a_step_drive_reports_the_torque_that_holds_its_quarter_of_the_weight(tmp_path):
    needs = checked(tmp_path, STILL, rig="four-post-step")["needs"]
    assert [need["rms_torque_nm"] for need in needs] == approx(
        [40 * G / 1256.6 / 0.9] * 4, rel=0.05
    )


@pytest.mark.slow
def test_a_drive_says_so_while_there_is_time_and_does_not_fail(tmp_path):
    profile = load_profile("pico", "seat-mover-wiper", overrides=(*QUICK, *holding(2)))
    facts = InputFacts("still", "a test")
    with Board(open_port("sim://", profile)) as board:
        session = Session(board, profile, Source.TELEMETRY, outputs=True, mends=True, lead_in_s=0.2)
        run = Run(session, facts, tmp_path)
        session.arm(due_tick=session.zero_tick)
        session.send_on_time((pushed(n / 50) for n in range(600)), session.send_telemetry)
        notice = StatusMaker(Idle(profile, facts), "").of(run, is_ending=False).heat
        summary = asdict(run.close())
    # It heads for 4.17 times its rated rise, with a time constant of 15 minutes.
    minutes = float(notice.partition("overheats in ")[2].split()[0])
    assert minutes == approx(15 * log(4.17 / 3.17) - 0.2, rel=0.06)
    assert summary["verdict"] == "pass"
    assert any("overheats" in warning for warning in summary["warnings"])
