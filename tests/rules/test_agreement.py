"""The firmware against the reference, on motion far wilder than a recording's."""

import random
from math import sin

import pytest
from pytest import approx

from seatloop import rotations
from seatloop.profile.loading import shipped_names
from seatloop.samples import TelemetrySample
from seatloop.ticks.calibration import Calibration
from seatloop.ticks.states import Source
from seatloop_fw import wire
from support.twins import FirmwareTwin, ReferenceTwin, profile_with

LIVELY = ("safety.ramp_s=0.2", "cueing.preset=race", "imu.rest_s=0.1", "crash.timeout_s=0.2")
QUICK_SOFTENING = ("cueing.crash_hold_s=0.1", "cueing.crash_recover_s=0.1")
SERVO_RIGS = [name for name in shipped_names("rig") if "wiper" not in name]
TURNED = rotations.from_angles(0.3, -0.5, 2)
CALIBRATION = Calibration.from_words(
    Calibration(TURNED, TURNED, (0.04, -0.02, 0.1), (0.01, 0.02, -0.03)).to_words()
)


def waves(seed):
    """A function of a time, an index and a size, that swings both ways."""
    chance = random.Random(seed)
    shapes = [(chance.uniform(2, 9), chance.uniform(0, 6)) for _ in range(9)]
    return lambda time_s, index, size: size * sin(shapes[index][0] * time_s + shapes[index][1])


def blow(time_s):
    """Three samples long, and twice in a run."""
    return 1 if time_s % 1.6 > 1.3 and time_s % 1.6 < 1.324 else 0


def telemetry(time_s, wave):
    return {
        "sample": TelemetrySample(
            time_s=time_s,
            acceleration_mps2=tuple(wave(time_s, n, 22) + 90 * blow(time_s) for n in range(3)),
            rates_radps=tuple(wave(time_s, n, 3) for n in range(3, 6)),
            forward_speed_mps=20,
            roll_rad=wave(time_s, 6, 0.5),
            pitch_rad=wave(time_s, 7, 0.5),
            yaw_rad=wave(time_s, 8, 3),
        )
    }


def imu(time_s, wave):
    size = max(0, min(1, time_s - 0.35))  # at rest first
    force = [wave(time_s, n, 3000 * size) + 20_000 * blow(time_s) for n in range(3)]
    rates = [wave(time_s, n, 9000 * size) + 20 + wave(9 * time_s, n, 5) for n in range(3, 6)]
    return {"counts": [round(value) for value in (force[0], force[1], force[2] + 2048, *rates)]}


def assert_alike(firmware, reference):
    assert firmware.state is reference.state
    assert firmware.positions == approx(reference.positions, abs=0.002)
    assert firmware.up == approx(reference.up, abs=0.003)
    for name in ("long_g", "lateral_g", "peak_braking_g", "peak_cornering_g"):
        assert getattr(firmware, name) == approx(getattr(reference, name), abs=0.005), name


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rig", "source"),
    [*((rig, Source.TELEMETRY) for rig in SERVO_RIGS), ("stewart", Source.IMU)],
)
def test_every_tick_and_every_crash_agree(rig, source):
    profile = profile_with(*LIVELY, *QUICK_SOFTENING, "cueing.gain=2", rig=rig, board="esp32")
    twins = [
        Twin(profile, source, calibration=CALIBRATION, age_us=3300)
        for Twin in (FirmwareTwin, ReferenceTwin)
    ]
    wave, inputs = waves(rig), imu if source is Source.IMU else telemetry
    commands = {1: wire.ARM, 500: wire.STOP, 510: wire.CLEAR, 511: wire.ARM}
    for tick in range(900):
        for twin in twins:
            twin.tick(**inputs(tick / 250, wave), command=commands.get(tick, 0))
        assert_alike(*twins)

    firmware, reference = twins
    assert firmware.rejections == reference.rejections
    assert firmware.kinds().count(wire.CRASH_ENDED) == 2
    for ours, theirs in zip(firmware.events, reference.events, strict=True):
        assert (ours.kind, ours.tick, ours.first_tick) == (
            theirs.kind,
            theirs.tick,
            theirs.first_tick,
        )
        assert (ours.peak_g, ours.delta_v_mps) == approx(
            (theirs.peak_g, theirs.delta_v_mps), abs=0.02
        )
        assert ours.damage == approx(theirs.damage, rel=0.01)
