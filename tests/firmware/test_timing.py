"""Deadlines, and how the main program keeps out of the tick's way. The test owns the clock."""

import sys
from array import array
from importlib.util import module_from_spec
from types import SimpleNamespace

import pytest

from seatloop.board.settings import compile_settings
from seatloop.profile import load_profile
from seatloop_fw import wire
from seatloop_fw.settings import BoardSettings
from seatloop_fw.signals import Signal
from support.firmware import console

from seatloop_fw import program, tick  # isort: skip
from seatloop_fw.hal.imu import Imu  # isort: skip
from seatloop_fw.inbox import post_command  # isort: skip

WRAP_US = 2**30
DRIVING, REASON = Signal.DRIVING, Signal.REASON


def after_ticks(*spans_us):
    """The timing of a 1 kHz board, once ticks have started and ended at these times."""
    timing = array("i", [1000, -1, 730] + [0] * (tick.Timing.WORDS - 3))
    for started_us, ended_us in spans_us:
        tick._keep_time(timing, started_us % WRAP_US, ended_us % WRAP_US)
    return timing


@pytest.mark.parametrize("zero_us", [0, WRAP_US - 1500])
@pytest.mark.parametrize(("ends_us", "missed"), [(2000, 0), (2001, 1)])
def test_a_tick_misses_its_deadline_if_it_ends_after_the_next_is_due(zero_us, ends_us, missed):
    spans_us = [(0, 500), (1300, ends_us), (2050, 2400)]
    timing = after_ticks(*((zero_us + start, zero_us + end) for start, end in spans_us))
    assert (timing[tick.Timing.MISSED_DEADLINES], timing[tick.Timing.TICK_US_MAX]) == (
        missed,
        ends_us - 1300,
    )


def test_a_first_tick_that_was_late_does_not_hide_later_ones():
    timing = after_ticks((300, 800), (1000, 1500), (2300, 3100))
    assert timing[tick.Timing.MISSED_DEADLINES] == 1


@pytest.mark.parametrize(("late", "punctual", "backlog"), [(60, 0, 50), (60, 10, 40), (5, 10, 0)])
def test_punctual_ticks_work_off_the_backlog_of_late_ones(late, punctual, backlog):
    lengths_us = [1001] * late + [500] * punctual
    timing = after_ticks(*((1000 * n, 1000 * n + us) for n, us in enumerate(lengths_us)))
    assert timing[tick.Timing.BACKLOG] == backlog


@pytest.mark.parametrize(
    ("longest_us", "now_us", "allowed"),
    [(500, 910, True), (500, 911, False), (900, 740, True), (900, 741, False), (500, 2001, True)],
)
def test_work_must_leave_the_next_tick_time_to_finish(longest_us, now_us, allowed):
    console.now_us = now_us
    assert tick.has_time_for(after_ticks((0, longest_us)), 360, 0) == allowed


def test_work_that_would_not_fit_waits_for_the_next_tick_and_no_longer(monkeypatch):
    timing, console.now_us = after_ticks((0, 500)), 950

    def sleep_us(duration_us):
        console.now_us += duration_us
        if console.now_us == 1000:
            tick._keep_time(timing, 1000, 1950)

    monkeypatch.setattr(program, "sleep_us", sleep_us)
    program._wait_for_time(timing, 360, 0)
    assert console.now_us == 1000


def test_after_a_tick_the_link_is_polled_again_before_any_report_is_packed(monkeypatch):
    timing, calls = after_ticks((0, 500)), []

    def has_input():
        calls.append("poll")
        timing[tick.Timing.STARTED_US] = 1000  # it cuts into the first poll
        return False

    def pack():
        calls.append("pack")
        timing[tick.Timing.STARTED_US] = 2000
        fake.error = RuntimeError("enough")

    fake = SimpleNamespace(outbox=SimpleNamespace(pack=pack), inbox=None, timing=timing, error=None)
    monkeypatch.setattr(program, "has_input", has_input)
    monkeypatch.setattr(program, "sleep", lambda: calls.append("idle"))
    with pytest.raises(RuntimeError, match="enough"):
        program._stream(None, SimpleNamespace(sample_kind=wire.AXES_FRAME, is_fast=False), fake)
    assert calls == ["poll", "poll", "pack"]


@pytest.mark.parametrize(("backlog", "reason"), [(49, wire.NO_REASON), (50, wire.OVERRUN)])
def test_a_lasting_backlog_stops_the_rig(backlog, reason):
    settings = array("i", compile_settings(load_profile("pico", "seat-mover")))
    for pin in (BoardSettings.STOP_PIN, BoardSettings.BUTTON_PIN, BoardSettings.SDA_PIN):
        settings[pin] = -1
    driving = []
    actuators = SimpleNamespace(drive=lambda signals: driving.append(signals[DRIVING]))
    actuators.restart, actuators.senses, actuators.confirm = lambda _: None, False, None
    running = tick.Tick(settings, Imu(settings), actuators)
    running.restart(wire.FROM_AXES | wire.OUTPUTS_ENABLED)
    running.paused = False
    post_command(running.inbox, wire.ARM, wire.DUE_NOW, False)
    running.run(None)
    running.timing[tick.Timing.BACKLOG] = backlog
    running.run(None)
    assert running.pipeline.signals[REASON] == reason
    assert list(map(bool, driving)) == [True, not reason]


def program_on(chip, sleep, monkeypatch):
    sleeper = SimpleNamespace(forget_interrupts=None, sleep=sleep)
    monkeypatch.setitem(sys.modules, "seatloop_fw.hal.rp2_sleep", sleeper)
    for name in ("RP2", chip):
        monkeypatch.setattr(f"seatloop_fw.hal.chip.IS_{name}", True)
    on_chip = module_from_spec(program.__spec__)
    program.__spec__.loader.exec_module(on_chip)
    return on_chip


def test_on_an_rp2040_the_link_was_quiet_until_just_before_a_sleep_ended(monkeypatch):
    on_rp2040 = program_on("RP2040", console.idle, monkeypatch)
    timing, console.now_us = after_ticks((0, 500)), 600
    assert on_rp2040._rest(timing, 0, 550) == 1600 - on_rp2040._WAKING_US
    assert timing[tick.Timing.SPARE_US] == 1000


def test_on_an_rp2350_whose_sleep_ends_at_once_an_empty_pass_is_spare_time(monkeypatch):
    on_rp2350 = program_on("RP2350", lambda: None, monkeypatch)
    timing = after_ticks((0, 500))
    for polled_us in range(500, 1000, 100):
        console.now_us = polled_us + 100
        assert on_rp2350._rest(timing, 0, polled_us) == polled_us
    assert timing[tick.Timing.SPARE_US] == 500
