"""Physics that several decoders need."""

from math import dist, hypot, isfinite
from typing import NamedTuple

from seatloop.games.fields import require
from seatloop.rotations import Matrix, added, cross, dot, from_angles, rotate, scaled, transpose
from seatloop.samples import GRAVITY_MPS2, Interruption, TelemetrySample, Vector

LONGEST_STEP_S = 0.25
"""No derivative is taken over more than this."""
SLOWEST_FOR_CRASHES_S = 0.045
"""A hit lasts about 80 ms, so with longer steps it can be a single sample."""
STANDSTILL_MPS = 0.1
WATCHED = (None, Interruption.REPLAY, Interruption.STATE_UNKNOWN)
"""A sample with one of these may hold true motion, which `check` can play."""

_TELEPORT_M = 1.0
_BEYOND_TYRES_MPS2, _SURE_HIT_MPS2 = 1.5 * GRAVITY_MPS2, 2.5 * GRAVITY_MPS2
_UNUSED_GRIP = 1.5
_WALKING_MPS = 3.0
_FASTEST_TURN_RADPS = 2.0


class Track(NamedTuple):
    """Where a car is and how it moves, in the world frame."""

    position_m: Vector
    velocity_mps: Vector


def least_slow_hit_mps2(hardest_mps2: float) -> float:
    """What a hit must exceed where only its mean over a long step is known.

    A dab of the brakes looks the same, so this depends on the hardest that the car has been driven.
    """
    return max(_BEYOND_TYRES_MPS2, min(_UNUSED_GRIP * hardest_mps2, _SURE_HIT_MPS2), hardest_mps2)


def from_y_up(x: float, y: float, z: float) -> Vector:
    """Turns a vector of a right-handed frame with y up, and z forward, into ours."""
    return (z, x, y)


def from_z_rearward(left: float, up: float, rearward: float) -> Vector:
    """The same for the left-handed frame of rFactor and the games that descend from it."""
    return (-rearward, left, up)


def attitude_from(forward: Vector, right: Vector) -> Matrix:
    """The body-to-world matrix. Raises JunkError unless these are unit vectors at right angles."""
    require(abs(hypot(*forward) - 1) < 0.02 and abs(hypot(*right) - 1) < 0.02)
    require(abs(dot(forward, right)) < 0.05)
    left = (-right[0], -right[1], -right[2])
    return transpose((forward, left, cross(forward, left)))


def step_between(before: TelemetrySample, after: TelemetrySample) -> float:
    return after.step_s or after.time_s - before.time_s


def acceleration_between(before: TelemetrySample | None, after: TelemetrySample) -> Vector | None:
    """In whichever frame the samples' motion is. None where unknown."""
    if after.interruption not in WATCHED:
        return None
    if after.velocity_mps is None:
        return after.acceleration_mps2
    if before is None or before.interruption not in WATCHED or before.velocity_mps is None:
        return None
    step_s = step_between(before, after)
    change_mps = added(after.velocity_mps, before.velocity_mps, -1)
    return scaled(change_mps, 1 / step_s) if step_s > 0 else None


def body_acceleration(before: TelemetrySample | None, after: TelemetrySample) -> Vector | None:
    """The acceleration at `after`, whichever way it carries its motion. None where unknown."""
    acceleration_mps2 = None if after.interruption else acceleration_between(before, after)
    if acceleration_mps2 is None or after.velocity_mps is None:
        return acceleration_mps2
    angles = (after.roll_rad, after.pitch_rad, after.yaw_rad)
    if (before and before.interruption) or not isfinite(sum(angles)):
        return None
    return rotate(transpose(from_angles(*angles)), acceleration_mps2)


def turning_rates(left_mps2: float, forward_speed_mps: float) -> Vector:
    """Body rates for a source that has none: the rate at which the car's path turns.

    That is the yaw rate unless the car slides. It fades out at walking pace.
    """
    yaw_radps = left_mps2 * forward_speed_mps / max(forward_speed_mps**2, _WALKING_MPS**2)
    return (0.0, 0.0, max(-_FASTEST_TURN_RADPS, min(_FASTEST_TURN_RADPS, yaw_radps)))


def travel_time_s(before: Track, after: Track) -> float | None:
    """How long the move took, by distance over speed. None when too slow or too violent to tell."""
    (ax, ay, az), (bx, by, bz) = before.velocity_mps, after.velocity_mps
    mean = ((ax + bx) / 2, (ay + by) / 2, (az + bz) / 2)
    speed_mps = hypot(*mean)
    if speed_mps < 1 or dist(before.velocity_mps, after.velocity_mps) > 0.4 * speed_mps:
        return None
    return (dot(after.position_m, mean) - dot(before.position_m, mean)) / speed_mps**2


def true_step_s(before: Track, after: Track, clocked_s: float) -> float | None:
    """The travel time, where it is near enough to a rough clock's step to be believed."""
    travel_s = travel_time_s(before, after)
    return travel_s if travel_s and 0.4 < travel_s / clocked_s < 2.5 else None


def teleported(before: Track, after: Track, step_s: float, slack_m: float = 0.0) -> bool:
    """Whether the car is somewhere that its velocity can't have taken it."""
    (x, y, z), (ax, ay, az), (bx, by, bz) = *before, after.velocity_mps
    half_s = step_s / 2
    expected = (x + (ax + bx) * half_s, y + (ay + by) * half_s, z + (az + bz) * half_s)
    # A hit may have come at either end of the step.
    hit_m = dist(before.velocity_mps, after.velocity_mps) * abs(half_s)
    return dist(after.position_m, expected) > _TELEPORT_M + hit_m + slack_m


def overshot(before_m: Vector, after_m: Vector, speed_mps: float, step_s: float) -> bool:
    """The test for a teleport where the direction of travel is unknown."""
    return dist(before_m, after_m) > 2 * _TELEPORT_M + 2 * speed_mps * step_s
