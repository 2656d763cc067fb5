"""As the nose passes the vertical, the heading swings round. That is no crash."""

from math import cos, pi, sin

import pytest

from seatloop.rotations import cross, from_angles, rotate, scaled, to_angles, transpose, unit
from seatloop.samples import TelemetrySample
from seatloop_fw import wire
from support.findings import findings
from support.twins import FirmwareTwin, G, ReferenceTwin, profile_with

SPEED_MPS, PULL_MPS2 = 25, 3.5 * G


def loop(rate_hz, helix_rad, as_velocity, lost_mps=0.0):
    """The car is pulled toward its roof. It loses `lost_mps` sideways with its nose straight up."""
    heading, rate_radps = from_angles(0, 0, 0.4), PULL_MPS2 / SPEED_MPS
    for step in range(round(2 * pi / rate_radps * rate_hz)):
        angle = rate_radps * step / rate_hz
        forward = rotate(heading, unit((cos(angle), helix_rad, sin(angle))))
        up = rotate(heading, (-sin(angle), 0, cos(angle)))
        roll, pitch, yaw = to_angles(transpose((forward, cross(up, forward), up)))
        x, y, z = scaled(forward, SPEED_MPS)
        yield TelemetrySample(
            time_s=step / rate_hz,
            velocity_mps=(x, y - lost_mps * (angle > pi / 2), z) if as_velocity else None,
            acceleration_mps2=None if as_velocity else (0, 0, PULL_MPS2),
            roll_rad=roll,
            pitch_rad=pitch,
            yaw_rad=yaw,
        )


def crashes_of(samples):
    twins = [kind(profile_with()) for kind in (FirmwareTwin, ReferenceTwin)]
    for twin in twins:
        twin.feed(samples)
    return [len(findings(samples).crashes), *(t.kinds().count(wire.CRASH_STARTED) for t in twins)]


@pytest.mark.sampled(every=3)
@pytest.mark.parametrize("as_velocity", [True, False])
@pytest.mark.parametrize(("rate_hz", "helix_rad"), [(60, 0), (60, 0.1), (200, 0.02), (20, 0.05)])
def test_a_smooth_loop_is_no_crash(rate_hz, helix_rad, as_velocity):
    assert crashes_of(list(loop(rate_hz, helix_rad, as_velocity))) == [0, 0, 0]


def test_a_hit_with_the_nose_vertical_is_one():
    assert crashes_of(list(loop(60, 0, as_velocity=True, lost_mps=4))) == [1, 1, 1]
