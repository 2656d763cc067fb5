"""Deadlines, allocation and latency on the emulated Pico, in its own clock."""

import json
from bisect import bisect

import pytest

from seatloop.board import frames
from seatloop.board.client import Board
from seatloop.board.port import open_port
from seatloop.board.records import TickRecord
from seatloop.check.benchmark import measure_ticks
from seatloop.errors import BoardError
from seatloop.profile import load_profile
from seatloop.ticks.readings import Reader
from seatloop.ticks.states import Source
from seatloop_fw import wire
from seatloop_sim import MANOEUVRES
from support import campaign_drives
from support.commands import require_emulator, seatloop
from support.mutants import firmware_with

pytestmark = pytest.mark.long


@pytest.fixture(autouse=True)
def _emulator():
    require_emulator()


@pytest.mark.parametrize("rig", ["seat-mover", "seat-mover-wiper", "stewart", "four-post-step"])
def test_a_rig_holds_1_khz_with_room_to_spare_and_beats_floating_point_tenfold(rig):
    result = seatloop("benchmark", "--json", "--port", "emu://", "--rig", rig)
    assert result.returncode == 0, result.stderr
    figures = json.loads(result.stdout)
    print(figures)
    assert (figures["kind"], figures["imu"]) == ("emulated", "MPU-6050")
    assert (figures["rate_hz"], figures["clock_mhz"]) == (1000, 200)
    assert figures["ticks"] >= 2000
    assert figures["missed_deadlines"] == figures["dropped_ticks"] == 0
    assert figures["flash_cache"] and figures["reports_kept_up"]
    assert figures["alloc_bytes_per_tick"] == 0
    assert figures["cpu_busy_pct"] <= 80
    assert figures["latency_us_max"] <= 2200
    assert figures["baseline_compute_us"] > 10 * figures["compute_us"]
    assert figures["baseline_difference_pct"] < 0.1, "the baseline must do the same sums"


@pytest.mark.parametrize(("rig", "rate_hz"), [("stewart-step", 1000), ("four-post-full", 500)])
def test_a_whole_rig_misses_no_deadline_at_the_rate_that_it_ships_with(rig, rate_hz):
    profile = load_profile(rig=rig, overrides=campaign_drives.QUICK)
    with Board(open_port("emu://", profile)) as board:
        campaign_drives.put_slides_at_home(board.port.plant)
        figures = measure_ticks(board, profile, 1, outputs=True)
    print(figures)
    assert (figures["rate_hz"], figures["imu"]) == (rate_hz, "MPU-6050")
    assert figures["missed_deadlines"] == figures["alloc_bytes_per_tick"] == 0
    assert figures["flash_cache"] and figures["reports_kept_up"]


def test_at_125_mhz_ticks_are_late_and_reports_fall_behind():
    """Why a Pico is sped up. If this fails, the firmware got faster or the model kinder."""
    profile = load_profile("pico", "seat-mover-wiper", overrides=["board.clock_mhz=125"])
    with Board(open_port("emu://", profile)) as board:
        figures = measure_ticks(board, profile, 0.5, outputs=True)
    print(figures)
    assert figures["missed_deadlines"] > 0
    assert not figures["reports_kept_up"]
    assert figures["cpu_busy_pct"] > 95


def test_the_boards_own_figure_for_its_load_is_near_the_time_that_its_core_is_awake():
    profile = load_profile("pico", "stewart")
    port, awake = open_port("emu://", profile), []

    def look():
        if port.plant.is_powered:
            awake.append(not port.board._mcu.core.waiting)
        alarm.schedule(61_803)

    alarm = port.board._clock.create_alarm(look)
    look()
    with Board(port) as board:
        figures = measure_ticks(board, profile, 0.5, outputs=True)
    assert figures["cpu_busy_pct"] == pytest.approx(100 * sum(awake) / len(awake), abs=3)


def test_200_mhz_at_the_usual_voltage_is_refused(tmp_path):
    firmware = firmware_with(tmp_path, "hal/speed.py", "const(0xC0)", "const(0xB0)")
    with pytest.raises(BoardError, match=r"200 MHz with its core at 1\.10 V"):
        Board(open_port("emu://", load_profile(), firmware=firmware))


def test_seen_from_outside_a_frame_reaches_the_pwm_register_within_two_ticks():
    """The board's own figure could flatter it. This one is timed at its USB port and its PWM."""
    profile, reader = load_profile("pico", "seat-mover"), Reader()
    period_s = 1 / profile.board.rate_hz
    samples = MANOEUVRES["slalom"](rate_hz=100)
    port = open_port("emu://", profile)
    written_s, sent_s, taken_on = [], {}, {}
    port.board.on_pwm_write = lambda: written_s.append(port.board.time_s())
    with Board(port) as board:
        board.configure(profile)
        port.model_flash_cache()
        zero_s = port.time_of(board.start(Source.TELEMETRY, outputs=True)[1])
        board.command(wire.ARM)
        for step in range(1020):  # the last few, for the last report
            if step % 10 == 0 and step < 1000:
                fields = frames.telemetry_fields(reader.read(next(samples)))
                port.delay_next_write(step * period_s)  # each at another phase of the tick
                sent_s[board.send_sample(wire.TELEMETRY_FRAME, fields)] = port.board.time_s()
            for record in board.poll():
                if isinstance(record, TickRecord) and record.inputs.flags & wire.SAMPLE_TAKEN:
                    taken_on[record.inputs.sequence] = record.tick

    # A tick's last write is the last before the next tick is due.
    latencies_s = [
        written_s[bisect(written_s, zero_s + (tick + 1) * period_s) - 1] - sent_s[sequence]
        for sequence, tick in taken_on.items()
    ]
    print(f"latency from {min(latencies_s) * 1e6:.0f} to {max(latencies_s) * 1e6:.0f} us")
    assert len(latencies_s) == 100
    assert 0 < min(latencies_s) < max(latencies_s) < 2 * period_s
