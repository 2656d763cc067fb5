"""Each fault ends as docs/testing.md says: at the pins, and in words."""

import json
import re
from pathlib import Path

import pytest
from mcap.reader import make_reader

from seatloop_sim.faults import FAULTS
from support.campaign import random_schedule, run_schedule
from support.changes import UNFED
from support.commands import require_emulator, seatloop, summary_in, trace_in
from support.extras import with_extras
from support.mutants import firmware_with

SLALOM = ("car:slalom", "--start", 5, "--end", 8)
WIPER = ("--rig", "seat-mover-wiper")
STEP = ("--rig", "four-post-step")
RAISE_ON_TICK_400 = (
    "tick.py",
    "        steer(signals, sample)\n",
    "        if signals[Signal.TICK] == 400:\n"
    "            self.no_such_method()\n"
    "        steer(signals, sample)\n",
)


def check_with(fault, folder, *options):
    result = seatloop("check", *SLALOM, "--fault", fault, "--out", folder, *options)
    return result, summary_in(folder)


@pytest.mark.sampled(every=7)
@pytest.mark.parametrize("seed", range(60))
def test_a_slice_of_the_campaign(seed):
    assert run_schedule(**random_schedule(seed)).broken == {}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mutation", "faults", "is_level", "broken"),
    [
        (
            ("codec.py", "    ):\n        return False\n", "    ):\n        pass\n"),
            [f"corrupt-byte@0.{n}" for n in range(30, 70, 4)],
            True,
            "moved by a damaged frame",
        ),
        (
            ("stages/safety.py", "cut = wire.EMERGENCY_STOP", "pass"),
            ["emergency-stop@0.4"],
            False,
            "not safe in time",
        ),
        (
            (
                "stages/limiter.py",
                "max_step = state[Slot.MAX_STEP_Q22 + group]",
                "max_step = 1 << 19",
            ),
            [],
            False,
            "past its speed limit",
        ),
    ],
    ids=["no CRC", "no emergency stop", "no speed limit"],
)
def test_the_campaign_catches_unsafe_firmware(tmp_path, mutation, faults, is_level, broken):
    firmware = firmware_with(tmp_path, *mutation)
    assert run_schedule(faults, is_level=is_level).broken == {}
    assert broken in run_schedule(faults, is_level=is_level, firmware=firmware).broken


@pytest.mark.slow
@pytest.mark.parametrize(
    ("mutation", "fault", "rig", "changes", "broken"),
    [
        (
            (
                "kinds/rp2_step_dir/goals.py",
                "| state[Slot.PHASE_TICKS] and not state[Slot.HOLDS]:",
                "| state[Slot.PHASE_TICKS]:",
            ),
            "emergency-stop@0.6",
            "four-post-step",
            (),
            "it fell",
        ),
        (
            ("kinds/rp2_step_dir/driver.py", "belts(signals[Signal.DRIVING])", "belts(1)"),
            "emergency-stop@0.6",
            "four-post-step",
            with_extras("four-post-step", "left_belt"),
            "a belt stayed tight",
        ),
        (
            ("kinds/rp2_step_dir/goals.py", "followed = 1  #", "followed = -1  #"),
            "drive-alarm@0.6",
            "four-post-step",
            (),
            "the frame stayed twisted",
        ),
        (
            ("kinds/motor/loop.py", "|= wire.NOT_READY", "|= 0"),
            "host-killed@0.3",
            "seat-mover-wiper",
            ["plant.load_duty=0.15"],
            "it fell",
        ),
    ],
    ids=["released legs", "a held belt", "no following down", "no letting down"],
)
def test_the_campaign_catches_what_gravity_does(tmp_path, mutation, fault, rig, changes, broken):
    firmware = firmware_with(tmp_path, *mutation)
    assert broken in run_schedule([fault], rig, changes=changes, firmware=firmware).broken


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "options", "stop", "remedy"),
    [
        ("cable-pulled", (), "link-lost", "USB cable"),
        ("host-killed", (), "link-lost", "USB cable"),
        ("reset", (), "board-reset", "supply of their own"),
        ("tick-exception", (), "firmware-error", "seatloop flash"),
        ("tick-hang", (), "board-reset", "watchdog"),
        ("emergency-stop", (), "emergency-stop", "Release it"),
        ("pot-loose", WIPER, "pot-range", "three wires"),
        ("motor-reversed", WIPER, "wrong-way", "Swap its two wires"),
        ("actuator-jammed", WIPER, "stalled", "fuse"),
        ("home-switch-open", STEP, "homing-failed", "home wire"),
        ("drive-alarm", STEP, "drive-alarm", "display"),
    ],
)
def test_a_stop_has_its_reason_and_remedy_on_the_terminal_and_in_the_recording(
    tmp_path, fault, options, stop, remedy
):
    result, summary = check_with(f"{fault}@6.2", tmp_path, *options)
    with (tmp_path / "run.mcap").open("rb") as file:
        events = [json.loads(m.data) for *_, m in make_reader(file).iter_messages(["/events"])]

    assert result.returncode == 1
    assert summary["stops"][0]["name"] == stop
    assert remedy in result.stdout
    assert "never armed" not in summary["motion"]["message"]
    assert ("its homing failed" in summary["motion"]["message"]) == (stop == "homing-failed")
    assert any(event["kind"] == "stop" and remedy in event["message"] for event in events)


@pytest.mark.sampled(every=5)
@pytest.mark.parametrize(
    ("fault", "within_s"), [("pot-loose", 0.02), ("motor-reversed", 0.3), ("actuator-jammed", 0.3)]
)
@pytest.mark.parametrize("board", ["pico", "esp32"])
def test_a_faulty_motors_bridge_is_cut_in_time(fault, within_s, board):
    # A jam shows once the motor is pushed, which a loop that lags does at once.
    judge = run_schedule([f"{fault}@0.35"], "seat-mover-wiper", board, changes=UNFED)
    assert judge.broken == {}
    assert 0.35 < judge.went_off_s - judge.zero_s <= 0.35 + within_s


@pytest.mark.slow
def test_a_sound_motor_keeps_its_speed_while_a_load_and_a_reversed_motor_carry_it_on():
    changes = ("plant.load_duty=-0.25", *UNFED, "cueing.swing_g=none")
    judge = run_schedule(["motor-reversed@0.562"], "seat-mover-wiper", "esp32", changes=changes)
    assert judge.broken == {}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "warning"),
    [
        *((name, "damaged on the link") for name in ("corrupt-byte", "half-frame", "boot-text")),
        *(
            (f"imu-{how}", "IMU gave no")
            for how in ("unplugged", "stuck", "brown-out", "holds-bus")
        ),
    ],
)
def test_while_a_game_drives_a_bad_frame_or_imu_is_only_a_warning(tmp_path, fault, warning):
    result, summary = check_with(f"{fault}@6.2", tmp_path)
    assert (result.returncode, summary["stops"]) == (0, [])
    assert warning in result.stderr
    assert trace_in(tmp_path)["state"][-50] == "running"


@pytest.mark.slow
@pytest.mark.parametrize("how", ["unplugged", "stuck", "brown-out", "holds-bus"])
def test_an_imu_that_drives_the_rig_and_fails_parks_it(tmp_path, how):
    options = ("--set", "imu.off_rig=true", "--fault", f"imu-{how}@1.2", "--out", tmp_path)
    assert seatloop("check", "--imu-live", 3, *options).returncode == 1
    assert [stop["name"] for stop in summary_in(tmp_path)["stops"]] == ["imu-lost"]
    assert "parking" in trace_in(tmp_path)["state"]


@pytest.mark.slow
def test_lost_reports_fail_a_check(tmp_path):
    result, summary = check_with("corrupt-report@6.2", tmp_path)
    assert (result.returncode, summary["failure"]["channel"]) == (1, "ticks")


@pytest.mark.slow
def test_the_clock_wrapping_changes_nothing(tmp_path):
    result, summary = check_with("clock-wrap@2", tmp_path)
    assert (result.returncode, summary["warnings"]) == (0, [])


@pytest.mark.slow
@pytest.mark.parametrize("fault", ["reset@500", "pot-loose@6", "power-cut-in-write"])
def test_a_fault_that_never_took_effect_is_an_error(tmp_path, fault):
    result, _ = check_with(fault, tmp_path)
    assert result.returncode == 2
    assert "never took effect" in result.stderr


def test_the_manual_lists_every_fault():
    page = (Path(__file__).parents[2] / "docs" / "testing.md").read_text(encoding="utf-8")
    assert FAULTS.keys() <= set(re.findall(r"`([a-z-]+)`", page))


@pytest.mark.long
@pytest.mark.parametrize(
    ("faults", "is_level"),
    [
        (["corrupt-byte@0.2", "lose-byte@0.3", "half-frame@0.4", "boot-text@0.5"], True),
        (["repeat-bytes@0.3", "corrupt-report@0.4", "clock-wrap@1.2", "imu-holds-bus@0.5"], False),
        (["cable-pulled@0.3"], False),
        (["host-killed@0.3"], False),
        (["host-not-reading@0.2"], False),
        (["tick-hang@0.3"], False),
        (["reset@0.3"], False),
        (["emergency-stop@0.3"], False),
    ],
    ids=lambda value: value[0].partition("@")[0] if isinstance(value, list) else "",
)
def test_the_emulated_pico_keeps_the_same_promises(faults, is_level):
    require_emulator()
    assert run_schedule(faults, is_level=is_level, url="emu://").broken == {}


@pytest.mark.slow
@pytest.mark.parametrize("url", ["sim://", pytest.param("emu://", marks=pytest.mark.long)])
def test_an_exception_in_the_tick_turns_the_outputs_off_within_two_ticks(tmp_path, url):
    if url == "emu://":
        require_emulator()
    firmware = firmware_with(tmp_path, *RAISE_ON_TICK_400)
    judge = run_schedule([], url=url, firmware=firmware, changes=["board.rate_hz=1000"])
    assert judge.broken.keys() == {"stopped for nothing"}
    assert judge.went_off_s - judge.zero_s == pytest.approx(0.4, abs=0.002)


@pytest.mark.slow
@pytest.mark.parametrize("edit", ["reversed", "center_us", "us_per_unit", "pwm_hz"])
def test_after_an_edit_a_servo_is_ramped_from_its_last_pulse(edit):
    judge = run_schedule([], edit=edit)
    assert judge.broken == {}
    assert min(map(abs, judge.left_at)) > 10
