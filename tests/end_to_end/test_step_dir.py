"""Step and direction drives, through the whole firmware and judged at its pins."""

import contextlib
from math import sin

import pytest
from pytest import approx

from seatloop.board import frames
from seatloop.board.settings import compile_settings
from seatloop.errors import BoardError, ProfileError
from seatloop.profile import load_profile
from seatloop.ticks.states import Source, State
from seatloop_fw import wire
from seatloop_sim.faults import Fault
from support.boards import armed, wait
from support.campaign import run_schedule
from support.campaign_drives import ONE_ENABLE
from support.checks import bends, checked
from support.commands import require_emulator, seatloop, summary_in, trace_in
from support.extras import with_extras
from support.mutants import firmware_with
from support.recordings import recording

RIG = "four-post-step"
QUICK = ("safety.ramp_s=0.2", "actuators.wake_s=0.02", "actuators.homing_speed=50")
BELT = with_extras(RIG, "left_belt")
BOTH = ["sim://", pytest.param("emu://", marks=pytest.mark.long)]


def homed(url, *changes, name="pico", **options):
    if url == "emu://":
        require_emulator()
    board = armed(load_profile(name, RIG, overrides=(*QUICK, *changes)), url, **options)
    assert hold(board, [0] * 4, 0.7)[-1].outputs.state is State.RUNNING
    return board


def hold(board, axes, seconds):
    records = []
    for _ in range(round(seconds * 100)):
        board.send_sample(wire.AXES_FRAME, frames.axes_fields(axes))
        records += wait(board, 0.01)
    return records


def heights_mm(board):
    return [drive.position for drive in board.port.plant.actuators]


@pytest.mark.slow
@pytest.mark.parametrize("url", BOTH)
def test_pulses_at_the_pins_equal_those_commanded_through_200_000_with_reversals(url):
    changes = "pulses_per_unit=[600, 600, 700, 433.3]", "reversed=[false, true, false, true]"
    with homed(url, *(f"actuators.{change}" for change in changes)) as board:
        counters = [drive.counter for drive in board.port.plant.actuators]
        before = [(counter.net, counter.pulses) for counter in counters]
        for step in range(24):
            hold(board, [0.9 * sin(0.9 * step + 2 * leg) for leg in range(4)], 0.06)
        axes = [0.25, -0.5, 0.1875, 0.0625]
        hold(board, axes, 0.5)
    spans = [round(47 * scale) for scale in (600, -600, 700, -433.3)]
    assert sum(c.pulses - pulses for c, (_, pulses) in zip(counters, before, strict=True)) > 200_000
    assert [c.net - net for c, (net, _) in zip(counters, before, strict=True)] == [
        round(axis * span) for axis, span in zip(axes, spans, strict=True)
    ]
    assert not any(counter.missed or counter.misdirected for counter in counters)


@pytest.mark.slow
@pytest.mark.parametrize("url", BOTH)
def test_a_hung_tick_stops_the_pulses_within_3_ms(url):
    if url == "emu://":
        require_emulator()
    judge = run_schedule(["tick-hang@0.25"], RIG, url=url)
    assert judge.broken == {}
    assert -0.001 <= judge.drives.last_pulse_s - judge.hung_s <= 0.003


@pytest.mark.slow
@pytest.mark.parametrize(("on_stop", "ends_mm"), [("hold", 0), ("release", -50)])
def test_a_stop_holds_or_releases_as_the_profile_says(on_stop, ends_mm):
    with homed("sim://", f"actuators.on_stop={on_stop}") as board:
        board.port.plant.stop_pressed = True
        wait(board, 0.6)
        assert heights_mm(board) == approx([ends_mm] * 4, abs=0.5)
        board.finish()
        board.configure(load_profile("pico", RIG))
        wait(board, 0.2)
        assert heights_mm(board) == approx([ends_mm] * 4, abs=0.5), "a new profile mustn't drop it"


@pytest.mark.slow
@pytest.mark.parametrize("cause", ["park", "silence"])
def test_it_is_at_the_bottom_before_it_is_disabled(cause):
    with homed("sim://") as board:
        plant = board.port.plant
        hold(board, [0.9] * 4, 0.4)
        if cause == "park":
            board.command(wire.PARK)
        while plant.is_powered:
            board.poll() if cause == "park" else board.port.read()
        assert heights_mm(board) == approx([-47] * 4, abs=0.5)


@pytest.mark.slow
@pytest.mark.parametrize("homing", ["torque", "switch"])
def test_check_homes_ahead_of_the_inputs_clock(tmp_path, homing):
    options = ("--rig", RIG, "--set", f"actuators.homing={homing}", "--out", tmp_path)
    assert seatloop("check", "car:slalom", "--start", 5, "--end", 7, *options).returncode == 0
    trace = trace_in(tmp_path)
    homing_s = [t for t, s in zip(trace["time_s"], trace["state"], strict=True) if s == "homing"]
    assert homing_s[-1] - homing_s[0] > 0.6 and homing_s[-1] < 4
    assert trace["actuator_1"][trace["time_s"].index(5)] == approx(0, abs=0.01)
    assert summary_in(tmp_path)["motion"]["verdict"] == "follows"


@pytest.mark.slow
@pytest.mark.parametrize("time_s", [0, 2.0])
def test_lost_steps_fail_a_check_and_the_leg_is_named(tmp_path, time_s):
    summary = checked(tmp_path, bends(), rig=RIG, faults=[f"steps-lost@{time_s}"])
    assert summary["motion"]["verdict"] == "wrong"
    assert "actuator 1 or 4 has lost steps" in summary["failure"]["message"].lower()


def test_a_leg_that_is_wired_backwards_fails_to_home_and_is_named(tmp_path):
    summary = checked(tmp_path, bends(), rig=RIG, spoil=lambda plant: plant.actuators[2].reverse())
    assert [stop["name"] for stop in summary["stops"]] == ["homing-failed"]
    assert "drive 3" in summary["failure"]["message"]


@pytest.mark.slow
def test_a_traction_slide_homes_with_the_legs_and_parks_in_the_middle(tmp_path):
    plants = []
    changes = (*with_extras(RIG, "traction_loss"), *QUICK)
    summary = checked(tmp_path, bends(), *changes, rig=RIG, spoil=plants.append)
    assert (summary["verdict"], summary["motion"]["verdict"]) == ("pass", "follows")
    assert plants[0].actuators[4].position == approx(0, abs=1.5)


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        (["actuators.pulses_per_unit=[1000, 100, 100, 100]"], "drive 1 needs 240,000 pulses a"),
        (["actuators.pulse_us=30"], "needs 24,000 pulses a second at its speed limit"),
        (["actuators.pulses_per_unit=[100, 1, 100, 100]"], "drive 2 takes 47 pulses"),
        (["pins.steppers=[[0, 1, 2, 3]]"], "pins.steppers of the pico board lists 1"),
        (["pins.drive_release=none"], "need pins.drive_release"),
        (["pins.drive_release=3"], "and so is drive 1 home"),
        (["pins.drive_enable=28"], "two ways to wire one input"),
        ([*BELT, "pins.belt_enable=none"], "would stay tight while the board resets"),
        (["rig.acceleration_limit=none"], "need rig.acceleration_limit"),
        (["rig.acceleration_limit=9"], "acceleration limit is 9"),
        (["rig.speed_limit_mmps=30"], "homing_speed is 10, and the most is 7.5"),
    ],
)
def test_what_the_board_cannot_do_is_refused_with_the_cause(changes, said):
    with pytest.raises(ProfileError, match=said):
        compile_settings(load_profile("pico", RIG, overrides=changes))


@pytest.mark.slow
def test_pico_step_has_the_pins_for_four_posts_and_two_belts():
    changes = ["plant.lag_s=0.005"]  # homing in such haste, a slow drive would overshoot
    changes += with_extras(RIG, "left_belt", "right_belt")
    with homed("sim://", *changes, name="pico-step") as board:
        hold(board, [0, 0, 0, 0, 0.5, -0.25], 0.4)
        assert heights_mm(board)[4:] == approx([23.5, -11.75], abs=0.5)


def test_an_alarm_on_a_shared_ready_line_blames_no_one_drive():
    reasons = [load_profile(n, RIG).explain(wire.DRIVE_ALARM).reason for n in ("pico", "pico-step")]
    assert reasons[0].startswith("Drive 1 isn't")
    assert reasons[1].startswith("Drive 1, 2, 3 or 4 isn't")


def suffer(board, fault, seconds):
    board.port.faults.begin(board.port.now_s())
    board.port.faults.add(Fault(fault, 0))
    end_s = board.port.now_s() + seconds
    while board.port.now_s() < end_s:
        with contextlib.suppress(BoardError):
            board.poll()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "wiring"),
    [
        ("emergency-stop", ONE_ENABLE),
        ("tick-exception", ONE_ENABLE),
        *((fault, ()) for fault in ("emergency-stop", "reset", "tick-hang", "tick-exception")),
    ],
)
def test_the_legs_hold_and_the_belt_goes_slack(fault, wiring):
    """Even with `on_stop = "release"`, which a rig with a belt once had to say."""
    with homed("sim://", *BELT, "actuators.on_stop=release", *wiring) as board:
        hold(board, [0.8] * 4 + [1], 0.4)
        suffer(board, fault, 1)
        *legs, belt = heights_mm(board)
    assert legs == approx([0.8 * 47] * 4, abs=1.5)
    assert belt == approx(-47, abs=1.5)


@pytest.mark.sampled(every=2)
@pytest.mark.parametrize("url", BOTH)
def test_they_hold_while_the_program_is_interrupted_and_restarted_as_flash_does(url):
    with homed(url) as board:
        for keys in (b"\x03", b"\x04"):
            board.port.write(keys)
            end_s = board.port.now_s() + 0.4
            while board.port.now_s() < end_s:
                board.port.read()
        assert heights_mm(board) == approx([0] * 4, abs=1.5)


@pytest.mark.slow
def test_after_an_alarm_the_frame_ends_flat_and_homes_again():
    with homed("sim://") as board:
        hold(board, [0.8] * 4, 0.3)
        suffer(board, "drive-alarm", 0.8)
        assert heights_mm(board) == approx([-50, -47, -47, -47], abs=1.5)
        board.port.plant.actuators[0].has_alarm = False
        board.command(wire.CLEAR)
        board.command(wire.ARM)
        assert hold(board, [0] * 4, 0.8)[-1].outputs.state is State.RUNNING


@pytest.mark.slow
@pytest.mark.parametrize("backs_off", [True, False])
def test_homing_from_a_steep_tilt_overloads_a_drive_unless_it_backs_off(tmp_path, backs_off):
    pressing = ("kinds/rp2_step_dir/homing.py", "_relieve(state, index, signalling & bit)", "pass")
    firmware = None if backs_off else firmware_with(tmp_path, *pressing)
    with homed("sim://", "board.rate_hz=250", firmware=firmware) as board:
        hold(board, [0.9, 0.9, -0.9, -0.9], 0.4)
        board.command(wire.STOP)
        wait(board, 0.05)
        board.finish()
        board.configure(load_profile("pico", RIG, overrides=["board.rate_hz=250"]))
        board.start(Source.AXES, outputs=True)
        board.command(wire.ARM)
        reason = wait(board, 10.5)[-1].outputs.reason
        assert reason & 15 == (wire.NO_REASON if backs_off else wire.DRIVE_ALARM)


@pytest.mark.slow
def test_the_doctor_names_a_drive_that_is_not_ready():
    result = seatloop("doctor", "--port", "sim://", "--rig", RIG, "--fault", "drive-alarm@0")
    assert result.returncode == 1
    assert "Drive 1      Its ready line is open." in result.stdout


@pytest.mark.slow
def test_jog_finds_the_high_end_and_a_direction(tmp_path):
    options = ("--port", "sim://", "--rig", RIG, *(f"--set={change}" for change in QUICK))
    result = seatloop("jog", *options, input=f"1{']' * 16}e2rsq", cwd=tmp_path)
    assert result.returncode == 0, result.stderr
    saved = load_profile("pico", tmp_path / f"rig-{RIG}.toml")
    assert saved.rig.stroke_mm == approx(47 + 40, abs=0.1)
    assert saved.actuators.reversed == (False, True, False, False)


@pytest.mark.long
def test_measure_recovers_a_hidden_drive(tmp_path):
    hidden = ("top_speed=150", "lag_s=0.03", "delay_s=0.012", "dead_band=0.3")
    options = ("--rig", RIG, "--out", tmp_path, *(f"--set=plant.{each}" for each in hidden))
    assert seatloop("measure", *options).returncode == 0
    summary = summary_in(tmp_path)
    assert summary["figures"]["delay_ms"]["value"] == approx(12, abs=2)
    found = [summary["plant"][name] for name in ("top_speed", "lag_s", "dead_band")]
    assert found == approx([150, 0.03, 0.3], rel=0.1)
    assert summary["warnings"] == []


@pytest.mark.long
def test_a_few_seconds_of_a_real_lap_pass_on_the_emulated_pico(tmp_path):
    require_emulator()
    options = ("--start", 20, "--end", 23, "--port", "emu://", "--rig", RIG, "--out", tmp_path)
    assert seatloop("check", recording("games/dirt2-clean.pcapng"), *options).returncode == 0
    assert summary_in(tmp_path)["counters"]["missed_deadlines"] == 0
