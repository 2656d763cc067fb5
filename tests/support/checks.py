"""A check of made-up telemetry, in this process and with no report, so that many are quick."""

from dataclasses import asdict
from math import sin

from seatloop.board.client import Board
from seatloop.board.port import open_port
from seatloop.inputs import Recording
from seatloop.profile import load_profile
from seatloop.run.playing import check_recording
from support.twins import pushed

QUICK = ("board.rate_hz=250", "safety.ramp_s=0.2", "imu.rest_s=0.1")


def bends(seconds=3.0, rate_hz=50):
    """Braking, cornering and bumps, each at its own pace."""
    times_s = [n / rate_hz for n in range(round(seconds * rate_hz))]
    return [pushed(t, 0.7 * sin(3 * t), sin(4.3 * t), 0.3 * sin(7 * t)) for t in times_s]


def checked(
    folder, samples, *changes, rig="seat-mover", url="sim://", faults=(), spoil=None, outputs=True
):
    """The summary. `spoil(plant)` makes the bench differ from its profile."""
    profile = load_profile(rig=rig, overrides=(*QUICK, *changes))
    recording = Recording("made-up", "test", "telemetry", None, lambda: iter(samples), [])
    with Board(open_port(url, profile, faults=faults)) as board:
        if spoil:
            spoil(board.port.plant)
        end_s = samples[-1].time_s
        summary = check_recording(board, profile, recording, folder, outputs=outputs, end_s=end_s)
    return asdict(summary)
