"""Rigs of seven and eight actuators, and belts that are of another kind than the legs."""

from math import atan, degrees

import pytest

from seatloop.board.client import Board
from seatloop.board.port import open_port
from seatloop.board.session import Session
from seatloop.errors import ProfileError
from seatloop.profile import load_profile
from seatloop.profile.loading import on_any_board, with_changes
from seatloop.ticks.states import Source, State
from seatloop_sim.kinds.servo import Servo
from support.commands import seatloop, summary_in, trace_in
from support.driving import QUICK_RAMPS
from support.extras import EXTRAS, SERVO_BELTS, with_extras

QUICK_HOMING = ("actuators.wake_s=0.01", "actuators.homing_speed=50")
# Eight drives take every pin of a Pico, so there is no IMU and no stop.
EIGHT_DRIVES = (
    *with_extras("stewart-step", *EXTRAS[2:]),
    f"pins.steppers={[[n, n + 1, 28, n + 2] for n in range(0, 21, 3)] + [[21, 26, 28, 27]]}",
    *(f"pins.{name}=none" for name in ("sda", "scl", "emergency_stop", "button")),
)
SEVEN_DRIVES = with_extras("four-post-step", *EXTRAS[:3])


def sets(*changes):
    return [f"--set={change}" for change in changes]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rig", "changes", "count"),
    [
        ("stewart-step", (*EIGHT_DRIVES, *QUICK_HOMING), 8),
        ("seat-mover-wiper", SERVO_BELTS, 4),
    ],
)
def test_each_actuator_moves_and_agrees_with_the_reference(rig, changes, count, tmp_path):
    arguments = (
        "car:slalom",
        "--start",
        5,
        "--end",
        7,
        "--rig",
        rig,
        *sets(*changes, *QUICK_RAMPS),
    )
    result = seatloop("check", *arguments, "--out", tmp_path)
    assert result.returncode == 0, result.stdout + result.stderr
    trace = trace_in(tmp_path)
    for number in range(1, count + 1):
        pairs = zip(trace["state"], trace[f"actuator_{number}"], strict=True)
        assert len({position for state, position in pairs if state == "running"}) > 50


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["stop", "tick-exception"])
def test_a_stop_slackens_belts_whose_servos_hold_without_pulses(ending):
    profile = load_profile(rig="seat-mover-wiper", overrides=(*SERVO_BELTS, *QUICK_RAMPS))
    with Board(open_port("sim://", profile)) as board:
        plant = board.port.plant
        belts = plant.actuators[2:]
        assert all(isinstance(belt, Servo) for belt in belts)
        for belt in belts:
            belt.position, belt.slack = -30, None
        session = Session(board, profile, Source.AXES, outputs=True)
        session.arm()
        while session.time_s < 0.8:
            session.send_axes([0, 0, 1, 0.5])
            session.pump()
        assert (session.state, [belt.position for belt in belts]) == (
            State.RUNNING,
            pytest.approx([30, 15], abs=1),
        )
        session.stop() if ending == "stop" else board.port.board.raise_in_tick()
        for _ in range(900):
            board.port.read()
        assert [belt.position for belt in belts] == pytest.approx([-30, -30], abs=1)
        assert not plant.is_powered


def test_a_slide_swings_the_frame_about_its_front_pivot():
    profile = load_profile(rig="four-post-full")
    x, y, z, roll, _, yaw = profile.on_slides([0, 0, 7, 0.1, 0, 0], [0, 0, 0, 0, 60, 0, 0])
    # The centre is halfway from the pivot to the slide, and a rear that goes left turns it right.
    assert (x, y, z, roll) == pytest.approx((0, 30, 7, 0.1), abs=0.8)
    assert degrees(yaw) == pytest.approx(-degrees(atan(60 / 1200)))


@pytest.mark.parametrize(
    ("rig", "changes", "said"),
    [
        ("stewart", with_extras("stewart", *EXTRAS[:3]), "9 actuators .* at most 8"),
        ("four-post-step", SEVEN_DRIVES, "lists 5.* Belts on servos"),
        ("seat-mover", SERVO_BELTS, "as the legs' is"),
        ("four-post-full", ["extras.belts.center_us=[1500]"], "1 entries, but the rig has 2 belts"),
        ("four-post-full", ["extras.belts.centre_us=[1500]"], "Did you mean center_us"),
        ("four-post-full", ["extras.left_belt=none", "extras.right_belt=none"], "drives no belt"),
        ("four-post-full", ["pins.servos=[27, 0]"], "servo 2 is on pin 0, and so is drive 1"),
    ],
)
def test_what_no_board_could_drive_is_refused(rig, changes, said):
    with pytest.raises(ProfileError, match=said):
        load_profile(rig=rig, overrides=changes)


def test_a_job_that_needs_no_board_finds_one_to_confirm_on_or_goes_without():
    def board_for(rig, *changes):
        profile = load_profile("esp32", rig, overrides=changes, needs_board=False)
        wired = on_any_board(with_changes(profile, "cueing.gain=0.5"))
        return wired and wired.board.name

    assert board_for("seat-mover") == "esp32"
    assert board_for("stewart-step") == "pico-step"
    assert board_for("four-post-step", *SEVEN_DRIVES) is None


@pytest.mark.slow
def test_size_covers_belts_and_slides_whatever_the_pins(tmp_path):
    changes = (*SEVEN_DRIVES, "extras.left_belt.pull_n=200", "extras.left_belt.max_load=120")
    arguments = ("car:slalom", "--end", 8, "--rig", "four-post-step", *sets(*changes))
    result = seatloop("size", *arguments, "--out", tmp_path)
    summary = summary_in(tmp_path)
    left, _, slide = summary["needs"][4:]
    assert summary["extras"] == ["left belt", "right belt", "traction loss"]
    # A belt is a spring, which is slack at the low end of its 47 mm.
    assert left["static_load"] == 100
    assert left["peak_load"] == pytest.approx(100 * (1 + left["highest"] / 47), rel=0.02)
    # A third of 160 kg is accelerated, against 2 % of friction.
    newtons = 160 / 3 * (slide["peak_acceleration"] / 1000 + 0.2)
    assert slide["peak_load"] == pytest.approx(newtons, rel=0.3)
    assert (summary["verdict"], "left belt's load decides" in summary["message"]) == (
        "too weak",
        True,
    )
    assert "Traction loss" in result.stdout
    assert "Traction loss" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.slow
def test_a_belt_with_less_to_spare_than_the_legs_decides(tmp_path):
    arguments = ("car:slalom", "--end", 8, "--rig", "four-post-full", "--out", tmp_path)
    seatloop("size", *arguments, *sets("extras.left_belt.max_load=90"))
    summary = summary_in(tmp_path)
    assert summary["margins"][0]["margin_pct"] > 0
    assert summary["message"].startswith("The left belt's load decides")


@pytest.mark.slow
def test_a_report_numbers_belts_of_their_own_kind_last(tmp_path):
    arguments = ("car:slalom", "--end", 1, "--rig", "four-post-full", "--out", tmp_path)
    seatloop("check", *arguments, *sets("actuators.homing_speed=50"))
    page = (tmp_path / "report.html").read_text("utf-8")
    for name in ("4,", "5 (traction loss)", "6 (left belt)", "7 (right belt)"):
        assert f"Actuator {name}" in page


@pytest.mark.slow
def test_jog_sets_up_the_belts_and_init_brings_the_rigs_board(tmp_path):
    assert "(pico-step)" in seatloop("init", "--rig", "four-post-full", cwd=tmp_path).stdout
    seatloop("jog", "--belts", "--port", "sim://", input="h]]c2rs", cwd=tmp_path)
    belts = load_profile(tmp_path / "board.toml", tmp_path / "rig.toml").extras.belts
    assert (belts.center_us, belts.reversed) == ((1550, 1500), (False, False))
