from contextlib import nullcontext
from unittest import mock

import pytest

from seatloop.drive import race
from seatloop.drive.drive import Command
from seatloop.drive.playback import playback_of
from seatloop.inputs import Recording
from seatloop.samples import GRAVITY_MPS2, ImuSample, Interruption, TelemetrySample
from seatloop_sim import Controls
from support.driving import quick_profile, stepped


def playback(kind, samples):
    return playback_of(Recording("test", "made up", kind, None, samples, []), quick_profile())


def braking_at_half_a_g():
    for n in range(61):
        yield TelemetrySample(time_s=n / 100, velocity_mps=(20 - GRAVITY_MPS2 * n / 200, 0, 0))


@pytest.mark.slow
def test_a_recording_waits_for_arming_and_then_plays_whole_at_its_own_pace(tmp_path):
    feed = playback("telemetry", braking_at_half_a_g)
    feed.waits_for_arming = True
    echoed = []
    feed.echo = lambda sample: echoed.append(bench.session.time_s - sample.time_s)
    with stepped(feed, tmp_path) as bench:
        bench.start(arm=False).wait(0.5)
        assert bench.session.samples == 0
        bench.drive.tell(Command.ARM)
        bench.wait(0.65)
        assert not bench.drive.is_ending and min(bench.pins()) > 5
        bench.wait(0.1)
        assert bench.drive.is_ending
        summary = bench.finish()
        assert not bench.plant.is_powered
    assert echoed == pytest.approx([0] * 61, abs=0.002)
    assert (summary["verdict"], summary["samples"], summary["lost_samples"]) == ("pass", 61, 0)
    assert summary["firmware"]["peak_braking_g"] == pytest.approx(0.5, abs=0.005)


@pytest.mark.slow
@pytest.mark.parametrize("source", ["imu", "injected_imu"])
def test_an_imu_file_moves_the_rig_through_the_chip_or_as_counts(source, tmp_path):
    def braking():
        for n in range(201):
            force = (-0.5 * GRAVITY_MPS2 * (n > 120), 0.0, GRAVITY_MPS2)
            yield ImuSample(time_s=n / 200, specific_force_mps2=force)

    as_if_physical = mock.patch("seatloop.drive.playback.SimulatedPort", type(None))
    with stepped(playback("imu", braking), tmp_path) as bench:
        with nullcontext() if source == "imu" else as_if_physical:
            bench.start().wait(0.7)
        assert bench.pins() == pytest.approx([0, 0], abs=0.1)
        bench.wait(0.5)
        assert bench.drive.is_ending and min(bench.pins()) > 5
        summary = bench.finish()
    assert (summary["verdict"], summary["samples"]) == ("pass", 201)
    assert summary["input"]["source"] == source


@pytest.mark.slow
def test_a_page_that_goes_silent_lets_go_of_the_car(tmp_path, monkeypatch):
    now_s = 0.0
    monkeypatch.setattr(race, "time", mock.Mock(perf_counter=lambda: now_s))
    feed = race.RaceFeed(quick_profile())
    feed.race.countdown_s = 0
    with stepped(feed, tmp_path) as bench:
        feed.hold(Controls(throttle=1))
        bench.start().wait(0.7)
        assert max(bench.pins()) < -5
        now_s = race.SILENCE_S + 0.01
        bench.wait(0.3)
        assert feed.interruption is Interruption.PAUSE
        assert bench.pins() == pytest.approx([0, 0], abs=0.05)
