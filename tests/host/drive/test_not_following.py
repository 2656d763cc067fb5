"""A drive stops a rig that doesn't follow, and doesn't pass if it drove nothing."""

from contextlib import contextmanager

import pytest
from pytest import approx

from seatloop.drive.drive import Command
from seatloop.drive.playback import playback_of
from seatloop.inputs import Recording
from seatloop.profile import load_profile
from seatloop.samples import Interruption, TelemetrySample
from support.captures import circle
from support.checks import QUICK, bends
from support.driving import stepped, stepped_game


@contextmanager
def driving(folder, samples, rig="seat-mover", faults=()):
    recording = Recording("test", "made up", "telemetry", None, lambda: iter(samples), [])
    feed = playback_of(recording, load_profile("pico", rig, overrides=QUICK))
    with stepped(feed, folder, faults) as bench:
        yield bench.start()


def until_stopped(bench, most_s=4):
    end_s = bench.plant.time_s + most_s
    while str(bench.session.state) != "fault" and bench.plant.time_s < end_s:
        bench.wait(0.1)
    return bench.status()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "said"),
    [
        ("actuator-jammed", "Actuator 1 is jammed or dead"),
        ("actuator-reversed", "Actuator 1 is reversed"),
        ("actuators-swapped", "Actuators 1 and 2 are swapped"),
        ("actuator-short", "Actuator 1 moves far less"),
    ],
)
def test_a_drive_stops_a_rig_that_does_not_follow(tmp_path, fault, said):
    with driving(tmp_path, bends(9), faults=[f"{fault}@0"]) as bench:
        status = until_stopped(bench)
        summary = bench.finish()
    assert (status.state, status.motion[: len(said)]) == ("fault", said)
    assert summary["failure"]["channel"] == "motion"
    (stop,) = summary["stops"]
    assert stop["name"] == "not-following" and said in stop["message"]


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["actuator-jammed", "steps-lost"])
def test_step_drives_are_held_and_not_parked_against_the_fault(tmp_path, fault):
    with driving(tmp_path, bends(12), "four-post-step", [f"{fault}@2.5"]) as bench:
        assert until_stopped(bench, 7).state == "fault"
        held = [drive.counter.net for drive in bench.plant.actuators]
        summary = bench.finish()
        assert [drive.counter.net for drive in bench.plant.actuators] == approx(held, abs=1)
        assert all(drive.is_powered(bench.plant.pins) for drive in bench.plant.actuators)
    assert [stop["name"] for stop in summary["stops"]] == ["not-following"]


@pytest.mark.slow
def test_the_verdict_clears_once_the_remedy_has_worked_and_a_second_fault_is_found(tmp_path):
    def arm_again():
        bench.drive.tell(Command.ARM)
        bench.wait(0.2)

    with driving(tmp_path, bends(20), faults=["actuator-jammed@0"]) as bench:
        first, second = bench.plant.actuators
        until_stopped(bench)
        arm_again()
        assert bench.status().motion, "arming mends nothing"
        assert until_stopped(bench).state == "fault"
        first.jammed = False
        arm_again()
        bench.wait(3)
        assert (bench.status().state, bench.status().motion) == ("running", "")
        second.jammed = True
        assert until_stopped(bench).motion.startswith("Actuator 2 is jammed or dead")
        second.jammed = False
        arm_again()
        bench.wait(3)
        summary = bench.finish()
    assert (summary["verdict"], summary["motion"]["verdict"]) == ("fail", "follows")
    assert [stop["name"] for stop in summary["stops"]] == ["not-following"] * 3 + ["parked"]


@pytest.mark.parametrize(
    ("arm", "count", "said"), [(True, 0, "no motion came"), (False, 15, "wasn't armed")]
)
def test_a_drive_with_no_game_or_no_arming_does_not_pass(tmp_path, arm, count, said):
    with stepped_game("dirt", tmp_path) as bench:
        bench.start(arm=arm).wait(0.2)
        bench.play([packet for _, packet in circle("dirt", count)])
        summary = bench.finish()
    assert summary["verdict"] == "fail"
    assert said in summary["failure"]["message"]


def test_a_drive_of_nothing_but_a_pause_does_not_pass(tmp_path):
    paused = [TelemetrySample(time_s=n / 50, interruption=Interruption.PAUSE) for n in range(15)]
    with driving(tmp_path, paused) as bench:
        bench.wait(0.5)
        assert "paused" in bench.finish()["failure"]["message"]
