"""A live run whose reports are lost, or whose game is too fast."""

import contextlib
from dataclasses import asdict
from math import sin

import pytest

from seatloop.board.client import Board
from seatloop.board.port import open_port
from seatloop.board.records import TickRecord
from seatloop.board.session import Session
from seatloop.profile import load_profile
from seatloop.run.run import Run
from seatloop.run.summary import InputFacts
from seatloop.ticks.states import Source
from seatloop_fw import wire
from support.driving import QUICK_RAMPS
from support.mutants import firmware_with
from support.twins import CLASSICAL, pushed

WRONG_FROM_TICK_375 = (
    "stages/estimator.py",
    "signals[Signal.LONG_Q16] = state[Slot.FORWARD_Q19] >> 3",
    "signals[Signal.LONG_Q16] = (state[Slot.FORWARD_Q19] >> 3)"
    " + (signals[Signal.TICK] // 375 << 12)",
)


@contextlib.contextmanager
def live(folder, *changes, board="pico", **options):
    profile = load_profile(board, overrides=(*QUICK_RAMPS, "board.rate_hz=250", *changes))
    with Board(open_port("sim://", profile, **options)) as link:
        facts = InputFacts("made-up", "test")
        run = Run(Session(link, profile, Source.TELEMETRY, outputs=True, mends=True), facts, folder)
        run.session.arm()
        yield run


def bend(time_s):
    return pushed(time_s, sin(3 * time_s), sin(4 * time_s))


def play(run, seconds, rate_hz=60, game_speed=1, sample_at=bend):
    """Returns when each sample that went to the board was sent."""
    port, sent_s = run.session.board.port, []
    end_s = port.now_s() + seconds
    while port.now_s() < end_s:
        while run.session.samples < (port.now_s() - run.session.plant_zero_s) * rate_hz:
            if run.session.send_telemetry(sample_at(run.session.samples * game_speed / rate_hz)):
                sent_s.append(port.now_s() - run.session.plant_zero_s)
        run.session.pump()
    return sent_s


def lose_frames(run, kind, count):
    def damage(data):
        nonlocal count
        if not count or data[0] != kind:
            return data
        count -= 1
        return data[:3] + data[4:]

    run.session.board.port.board.cable.to_host.damage.append(damage)


@pytest.mark.sampled(every=4)
@pytest.mark.parametrize("board", ["pico", "esp32"])
@pytest.mark.parametrize("count", [1, 5])
def test_damaged_reports_are_sent_again_and_every_tick_is_checked(tmp_path, board, count):
    with live(tmp_path, board=board) as run:
        ticks = []
        run.session.watchers.append(lambda record: ticks.append(record.tick))
        play(run, 0.5)
        lose_frames(run, wire.REPORT_FRAME, count)
        play(run, 1)
        summary = asdict(run.close())
    assert ticks == list(range(len(ticks)))
    assert len(ticks) > 350
    assert (summary["verdict"], summary["unchecked_s"]) == ("pass", 0)
    assert summary["lost_ticks"] >= count


@pytest.mark.slow
def test_firmware_that_goes_wrong_just_after_a_damaged_report_is_caught(tmp_path):
    firmware = firmware_with(tmp_path, *WRONG_FROM_TICK_375)
    with live(tmp_path, firmware=firmware, faults=["corrupt-report@1.4"]) as run:
        play(run, 1.7)
        failure = asdict(run.close())["failure"]
    assert failure["channel"] == "long_g"
    assert 1.5 <= failure["time_s"] < 1.52


@pytest.mark.slow
@pytest.mark.parametrize("is_sound", [True, False])
def test_reports_that_are_gone_for_good_count_as_unchecked(tmp_path, is_sound):
    firmware = None if is_sound else firmware_with(tmp_path, *WRONG_FROM_TICK_375)
    with live(tmp_path, *CLASSICAL, firmware=firmware) as run:
        play(run, 0.5)
        lose_frames(run, wire.REPORT_FRAME, 35)  # 0.56 s, which is too long to wait for
        play(run, 16 if is_sound else 1.7)
        summary = asdict(run.close())
    if is_sound:
        assert summary["failure"] is None
        assert 0.56 <= summary["unchecked_s"] < 8  # until the filters have forgotten the gap
        assert f"{summary['unchecked_s']:.2f} s went unchecked" in summary["warnings"][1]
    else:
        assert summary["failure"]["channel"] == "long_g"


def test_a_drive_that_mostly_went_unchecked_is_no_pass(tmp_path):
    with live(tmp_path) as run:
        play(run, 0.3)
        lose_frames(run, wire.REPORT_FRAME, 50)
        play(run, 1)
        assert run.comparison.is_catching_up
        assert "went unchecked" in asdict(run.close())["failure"]["message"]


def test_a_lost_crash_event_is_no_mismatch(tmp_path):
    with live(tmp_path) as run:
        lose_frames(run, wire.EVENT_FRAME, 1)
        play(run, 1, sample_at=lambda time_s: pushed(time_s, -20 * (0.5 < time_s < 0.55)))
        summary = asdict(run.close())
    assert summary["verdict"] == "pass"
    assert any("crash event was lost" in text for text in summary["warnings"])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rate_hz", "game_speed", "most_ticks"), [(333, 1, 2), (4000, 1, 2), (3000, 50, 6)]
)
def test_a_game_that_is_faster_than_the_tick_builds_no_queue(
    tmp_path, rate_hz, game_speed, most_ticks
):
    taken_s = []

    def note(record: TickRecord):
        if record.inputs.flags & wire.SAMPLE_TAKEN:
            taken_s.append(run.session.time_of(record.tick))

    with live(tmp_path) as run:
        run.session.watchers.append(note)
        sent_s = play(run, 4, rate_hz, game_speed, lambda t: pushed(t, sin(3 * t / game_speed)))
        summary = asdict(run.close())
    waits_s = [taken - sent for sent, taken in zip(sent_s, taken_s, strict=False)]
    assert max(waits_s[-100:]) <= most_ticks * 0.004 + 1e-6
    assert (summary["verdict"], summary["counters"]["dropped_samples"]) == ("pass", 0)
    assert summary["thinned_samples"] == summary["samples"] - len(sent_s) > 300
