"""The firmware and the host meet what each real port does, by chip and MicroPython version."""

import contextlib
import re
from itertools import pairwise
from statistics import pstdev
from types import SimpleNamespace

import numpy as np
import pytest

from seatloop.board import frames
from seatloop.board.client import Board, BoardStoppedError
from seatloop.board.flashing.versions import SUPPORTED
from seatloop.board.port import open_port
from seatloop.commission.doctor import check_memory
from seatloop.profile import load_profile
from seatloop.profile.images import IMAGES
from seatloop.ticks.states import Source, State
from seatloop_fw import wire
from seatloop_sim.plant.pins import STEP_S
from support.boards import armed, wait
from support.campaign import run_schedule
from support.commands import require_emulator, seatloop, summary_in

ESP32S = ("esp32", "esp32-s3", "esp32-c3")
WIPER = "seat-mover-wiper"


def profile_of(board, rig="seat-mover", *changes):
    return load_profile(board, rig, overrides=["safety.ramp_s=0.2", *changes])


def hold(board, position, seconds):
    """Returns the ticks."""
    records = []
    for _ in range(round(seconds / 0.02)):
        board.send_sample(wire.AXES_FRAME, frames.axes_fields([position] * 2))
        records += wait(board, 0.02)
    return records


def state_after(records):
    return [record.outputs.state for record in records if record.outputs][-1]


def seconds_until_off(port, most_s=2.0):
    began_s = port.now_s()
    while port.plant.is_powered and port.now_s() - began_s < most_s:
        port.board.step()
    return port.now_s() - began_s


@pytest.mark.slow
@pytest.mark.parametrize("version", ["1.26", "1.28", "1.29"])
@pytest.mark.parametrize(
    ("board", "rig"), [("esp32", WIPER), ("esp32-s3", WIPER), *((b, "seat-mover") for b in ESP32S)]
)
def test_each_esp32_passes_a_check_as_shipped_and_finds_its_imu(tmp_path, board, rig, version):
    setup = ("--board", board, "--rig", rig, "--port", f"sim://?micropython={version}")
    result = seatloop("check", "car:slalom", "--start", 5, "--end", 7, *setup, "--out", tmp_path)
    summary = summary_in(tmp_path)
    assert (result.returncode, summary["stops"], summary["warnings"]) == (0, [], [])
    assert summary["counters"]["missed_deadlines"] == summary["counters"]["imu_errors"] == 0


@pytest.mark.sampled(every=5)
@pytest.mark.parametrize(
    ("board", "rig", "changes", "within_s"),
    [
        ("pico", WIPER, (), 0.005),
        ("pico2", WIPER, (), 0.005),
        ("pico", WIPER, ("board.rate_hz=250",), 0.009),
        ("esp32", WIPER, (), 0.05),
        ("esp32", WIPER, ("pins.dead_man=23",), 0.018),
        ("esp32-s3", WIPER, (), 0.05),
        ("esp32-c3", "seat-mover", (), 0.3),
    ],
)
def test_after_a_hang_the_outputs_go_off_in_time_and_stay_off(board, rig, changes, within_s):
    profile = profile_of(board, rig, *changes)
    with armed(profile) as link:
        hold(link, 0.3, 0.4)
        assert link.port.plant.is_powered
        link.port.board.hang()  # at the next tick
        assert seconds_until_off(link.port) <= within_s + 1 / profile.board.rate_hz + 1e-9
        with pytest.raises(BoardStoppedError, match="by its watchdog"):
            wait(link, 5)
        assert not link.port.plant.is_powered


@pytest.mark.long
@pytest.mark.parametrize("rate_hz", [500, 1000])
def test_the_emulated_picos_dead_man_falls_within_5_ms_of_a_hang_and_never_before(rate_hz):
    require_emulator()
    profile = profile_of("pico", WIPER, f"board.rate_hz={rate_hz}")
    with armed(profile, "emu://?cache=yes") as link:
        pico, edges, hung = link.port.board, [], []
        pico.watch_pin(profile.pins.dead_man, lambda high: edges.append((pico.time_s(), high)))
        hold(link, 0.3, 0.3)
        assert (edges, pico.plant.is_powered) == ([], True)
        pico.hang()
        trap = pico.on_pwm_write
        pico.on_pwm_write = lambda: (hung.append(pico.time_s()), trap())
        for _ in range(20):  # not until it is off, as a hang in mid-reversal leaves a bridge so
            pico.step()

        ((fell_s, is_high),) = edges
        assert not is_high
        assert not pico.plant.is_powered
        assert 0 < fell_s - hung[0] <= 0.005
        with pytest.raises(BoardStoppedError, match="by its watchdog"):
            wait(link, 5)


@pytest.mark.slow
def test_with_a_dead_man_the_campaign_makes_no_allowance_for_a_hang():
    for hang_s in (0.3, 0.42, 0.55):
        judge = run_schedule([f"tick-hang@{hang_s}"], WIPER)
        assert (judge.broken, judge.hung_s) == ({}, float("inf"))


@pytest.mark.parametrize("board", ["esp32", "esp32-s3"])
def test_after_a_panic_an_esp32_turns_off_the_pins_that_its_run_used(board):
    port = open_port("sim://", profile_of(board, WIPER))
    port.board.flash.joinpath("seatloop_settings.json").unlink()
    with contextlib.closing(port):
        link = Board(port)
        link.configure(port.plant.profile)
        link.start(Source.AXES, outputs=True)
        link.command(wire.ARM)
        hold(link, 0.3, 0.3)
        port.board.flash.joinpath("seatloop_fw", "program.py").write_text("1 / 0")
        port.board.restart_cpu()
        assert 0.5 < seconds_until_off(port) < 0.7  # the virtual chip boots in 0.6 s


@pytest.mark.parametrize("board", ESP32S)
def test_an_idle_esp32_has_no_watchdog_left_running(board):
    with armed(profile_of(board)) as link:
        link.command(wire.STOP)
        wait(link, 0.1)
        link.finish()
        link.port.board.idle_for(2 * 86_400)
        wait(link, 0.1)
        assert not link.ask(wire.HELLO)["watchdog_reset"]


@pytest.mark.parametrize("version", ["1.25", "1.28", "1.29"])
def test_a_classic_esp32s_servos_get_their_last_pulse_and_then_none(version):
    with armed(profile_of("esp32"), f"sim://?micropython={version}") as link:
        plant = link.port.plant
        for position in (0.5, -0.2, 0.3):
            hold(link, position, 0.6)
            asked = plant.actuators[0].command(plant.pins) / plant.profile.rig.travel
            assert asked == pytest.approx(position, abs=0.002)
        link.command(wire.STOP)
        assert seconds_until_off(link.port) <= 0.024 + 0.008
        assert link.counters()["missed_deadlines"] == 0


@pytest.mark.parametrize("version", ["1.25", "1.28"])
@pytest.mark.parametrize("board", ESP32S)
def test_a_disarmed_servo_gets_no_pulse_or_on_an_old_version_only_the_first(board, version):
    port = open_port(f"sim://?micropython={version}", profile_of(board))
    steps = []
    port.plant.watchers.append(lambda plant: steps.append(plant.is_powered))
    with contextlib.closing(port):
        while port.now_s() < 1.5:
            port.read()
    assert sum(steps) * STEP_S <= (0.022 if version == "1.25" else 0)


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("version", ["1.26", "1.28", "1.29"])
@pytest.mark.parametrize("board", ESP32S)
def test_a_held_bus_costs_an_esp32_no_more_than_its_imu(board, version):
    with armed(profile_of(board), f"sim://?micropython={version}") as link:
        hold(link, 0.3, 0.3)
        link.port.plant.bus = "held"
        assert state_after(hold(link, 0.3, 0.5)) == State.RUNNING
        assert link.counters()["tick_us_max"] < 4000


def test_a_c3_that_stalls_on_a_computer_that_has_stopped_reading_is_not_reset():
    with armed(profile_of("esp32-c3", "seat-mover", "link.timeout_s=2")) as link:
        cable = link.port.board.cable
        cable.host_is_reading = False
        hold(link, 0.3, 1.2)
        cable.host_is_reading = True
        assert state_after(hold(link, 0.3, 0.2)) == State.RUNNING
        assert link.counters()["missed_deadlines"] > 0


@pytest.mark.slow
def test_an_esp32s_noisy_pots_leave_a_held_rig_about_as_still_as_its_backlash():
    with armed(profile_of("esp32", WIPER)) as link:
        plant, shafts, drives = link.port.plant, [], []
        motor = plant.actuators[0]
        hold(link, 0.3, 1)
        plant.watchers.append(lambda _: shafts.append(motor.shaft))
        plant.watchers.append(lambda _: drives.append(motor.drive(plant.pins) or 0))
        assert state_after(hold(link, 0.3, 3)) == State.RUNNING
        plant.watchers.clear()
    assert max(shafts) - min(shafts) < 2 * plant.profile.plant.dead_band
    assert pstdev(drives) < plant.profile.actuators.effort_duty / 3


def test_the_shipped_bridges_drive_within_three_points_of_the_same_each_way():
    """A BTS7960's low side shortens a pulse by up to 5 us more than its high side does."""
    assert load_profile("pico", WIPER).actuators.pwm_hz * 5e-6 < 0.03


@pytest.mark.slow
@pytest.mark.parametrize("wiring", ["ibt2", "two-direction-pins"])
def test_slow_pwm_never_turns_a_bridge_round_in_the_period_that_changes_its_duty(wiring):
    profile = profile_of("pico", WIPER, "actuators.pwm_hz=1000", f"actuators.wiring={wiring}")
    with armed(profile) as link:
        plant, seen = link.port.plant, []
        plant.watchers.append(lambda _: seen.append(plant.actuators[0].drive(plant.pins) or 0))
        for position in (0.4, -0.4, 0.4):
            hold(link, position, 0.5)
    assert min(seen) < -0.3 < 0.3 < max(seen)
    assert all(before * after >= 0 for before, after in pairwise(seen))


def test_an_lsm6ds3tr_c_is_filtered_below_half_the_slowest_tick():
    with armed(profile_of("pico"), "sim://?imu=lsm6ds3tr-c") as link:
        accelerometer, _ = link.port.plant.imu._settings()
        assert link.imu["name"] == "LSM6DS3TR-C"
    assert 50 < accelerometer.low_pass.bandwidth_hz < 125


def test_an_icm_42688s_gyroscope_has_no_flat_spot_at_100_degrees_a_second():
    def spinning_up(time_s, count):
        """About x, by one degree a second each millisecond."""
        rates_dps = 1000 * (time_s - start_s) + np.arange(1 - count, 1)
        return np.outer(np.radians(rates_dps), [0, 0, 0, 1, 0, 0])

    def repeats():
        times_s = [start_s + ms / 1000 for ms in range(50, 150)]
        return len(times_s) - len({chip.read(0x25, 2, time_s) for time_s in times_s})

    with armed(profile_of("pico"), "sim://?imu=icm42688p") as link:
        chip, start_s = link.port.plant.imu, link.port.now_s() + 1
    chip.motion = SimpleNamespace(step_s=0.001, history=spinning_up)
    assert repeats() == 0
    chip.write(0x4D, b"\x91", start_s := start_s + 1)  # as it is after a reset
    assert repeats() == 2


@pytest.mark.sampled(every=2)
@pytest.mark.parametrize("mcu", ["ESP32-PICO-D4", "ESP32-PICO-V3-02", "ESP32-UNICORE"])
def test_a_classic_esp32_paces_its_pwm_whatever_its_package(mcu):
    with armed(profile_of("esp32"), f"sim://?micropython=1.29&mcu={mcu}") as link:
        assert state_after(hold(link, 0.3, 0.5)) == State.RUNNING
        assert link.counters()["missed_deadlines"] == 0


@pytest.mark.parametrize(
    ("board", "mcu"),
    [("esp32", "ESP32-D2WD"), ("esp32-c3", "ESP32-C3FH4"), ("esp32-s3", "ESP32-S3-PICO-1-N8R2")],
)
def test_a_hang_resets_an_esp32s_pins_whatever_its_package(board, mcu):
    with armed(profile_of(board), f"sim://?mcu={mcu}") as link:
        hold(link, 0.3, 0.1)
        assert link.port.plant.is_powered
        link.port.board.hang()
        end_s = link.port.now_s() + 0.35  # past the watchdog, and before the firmware has restarted
        while link.port.now_s() < end_s:
            link.port.board.step()
        assert not link.port.plant.is_powered


def test_nothing_is_sent_while_the_two_ends_have_different_baud_rates():
    profile = profile_of("esp32", WIPER)
    with Board(open_port("sim://", profile)) as link:
        cable, bauds = link.port.board.cable, set()
        note = lambda data: bauds.add((cable.host_baud, cable.board_baud)) or data  # noqa: E731
        cable.to_board.damage.append(note)
        link.configure(profile)
    assert bauds == {(115_200, 115_200), (460_800, 460_800)}


@pytest.mark.parametrize(("clock_mhz", "is_named"), [(200, True), (125, False)])
def test_a_pico_that_resets_is_told_of_its_flash_clock(clock_mhz, is_named, monkeypatch):
    with armed(profile_of("pico", "seat-mover", f"board.clock_mhz={clock_mhz}")) as link:
        monkeypatch.setattr(Board, "kind", "physical")
        link.port.board.reset()
        with pytest.raises(BoardStoppedError) as stopped:
            wait(link, 6)
    assert ("clock_mhz = 125 and rate_hz = 500" in str(stopped.value)) == is_named


@pytest.mark.parametrize("chip", IMAGES)
def test_flash_installs_a_supported_version(chip):
    oldest, newest = SUPPORTED[chip]
    assert oldest <= IMAGES[chip].version <= newest


@pytest.mark.parametrize("chip", ["esp32s3", "rp2350"])
def test_the_image_is_one_that_boots_on_small_or_slow_flash(chip):
    assert IMAGES[chip].version >= (1, 26)


@pytest.mark.slow
@pytest.mark.parametrize("command", ["flash", "doctor"])
@pytest.mark.parametrize(
    ("board", "version", "said"),
    [("esp32", "1.25", "1.26 to 1.29"), ("pico", "1.30", "1.25 to 1.29"), ("pico", "1.25", None)],
)
def test_flash_and_doctor_name_an_unsupported_version_and_go_on(command, board, version, said):
    result = seatloop(command, "--board", board, "--port", f"sim://?micropython={version}")
    output = result.stdout + result.stderr
    assert result.returncode == 0
    assert ("--reinstall" in output) == bool(said)
    assert not said or said in output


@pytest.mark.long
def test_doctor_shows_an_emulated_picos_free_memory():
    require_emulator()
    profile = profile_of("pico")
    with Board(open_port("emu://", profile)) as link:
        link.configure(profile)
        (finding,) = check_memory(link)
    heap_kb, executable_kb = map(int, re.findall(r"(\d+) kB", finding.detail))
    assert finding.outcome == "ok"
    assert 12 <= heap_kb == executable_kb < 264  # the RP2040's RAM


@pytest.mark.parametrize(("heap_bytes", "outcome"), [(12_288, "ok"), (12_287, "fail")])
def test_doctor_fails_a_board_that_has_no_heap_for_another_profile(heap_bytes, outcome):
    free = {"heap_bytes": heap_bytes, "executable_bytes": 4096}
    (finding,) = check_memory(SimpleNamespace(kind="physical", ask=lambda _: free))
    assert finding.outcome == outcome
    assert "4 kB executable" in finding.detail
