"""Physics that several decoders need."""

from math import dist, hypot
from typing import NamedTuple

from seatloop.games.decoder import require
from seatloop.rotations import Matrix, cross, dot, transpose
from seatloop.samples import Vector

_TELEPORT_M = 1.0


class Track(NamedTuple):
    """Where a car is and how it moves, in the world frame."""

    position_m: Vector
    velocity_mps: Vector


def from_y_up(x: float, y: float, z: float) -> Vector:
    """Turns a vector of a right-handed frame with y up, and z forward, into ours."""
    return (z, x, y)


def attitude_from(forward: Vector, right: Vector) -> Matrix:
    """The body-to-world matrix. Raises JunkError unless these are unit vectors at right angles."""
    require(abs(hypot(*forward) - 1) < 0.02 and abs(hypot(*right) - 1) < 0.02)
    require(abs(dot(forward, right)) < 0.05)
    left = (-right[0], -right[1], -right[2])
    return transpose((forward, left, cross(forward, left)))


def travel_time_s(before: Track, after: Track) -> float | None:
    """How long the move took, by distance over speed. None when too slow or too violent to tell."""
    (ax, ay, az), (bx, by, bz) = before.velocity_mps, after.velocity_mps
    mean = ((ax + bx) / 2, (ay + by) / 2, (az + bz) / 2)
    speed_mps = hypot(*mean)
    if speed_mps < 1 or dist(before.velocity_mps, after.velocity_mps) > 0.4 * speed_mps:
        return None
    return (dot(after.position_m, mean) - dot(before.position_m, mean)) / speed_mps**2


def teleported(before: Track, after: Track, step_s: float, slack_m: float = 0.0) -> bool:
    """Whether the car is somewhere that its velocity can't have taken it."""
    (x, y, z), (ax, ay, az), (bx, by, bz) = *before, after.velocity_mps
    half_s = step_s / 2
    expected = (x + (ax + bx) * half_s, y + (ay + by) * half_s, z + (az + bz) * half_s)
    # A hit may have come at either end of the step.
    hit_m = dist(before.velocity_mps, after.velocity_mps) * half_s
    return dist(after.position_m, expected) > _TELEPORT_M + hit_m + slack_m
