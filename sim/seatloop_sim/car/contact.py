"""Hits on walls and between cars.

A car's outline is two discs, at the nose and the tail. Where one overlaps something, a stiff spring
and a damper push it out over some tens of milliseconds, so a hit is a pulse and not a jump.
"""

from math import copysign, cos, hypot, sin

from seatloop_sim.car.track import WALL_M, Point, Track
from seatloop_sim.car.vehicle import Vehicle

DAMAGE_PER_MPS = 10_000

_DISC_RADIUS_M = 0.95
_DISC_AHEAD_M = 0.9
_REACH_M = _DISC_RADIUS_M + _DISC_AHEAD_M
_STIFFNESS_PER_S2 = 1300.0
_DAMPING_PER_S = 12.0
_FRICTION = 0.45
_STICKING_MPS = 0.5  # friction fades below this, or it would chatter


def hit_walls(car: Vehicle, track: Track, step_s: float) -> None:
    if abs(car.offset_m) + _REACH_M < WALL_M:
        return
    for x_m, y_m in _discs(car):
        distance_m, offset_m = track.locate(x_m, y_m, car.distance_m)
        depth_m = abs(offset_m) + _DISC_RADIUS_M - WALL_M
        if depth_m > 0:
            heading_rad, side = track.heading_rad(distance_m), copysign(1, offset_m)
            normal = (side * sin(heading_rad), -side * cos(heading_rad))
            _press(car, None, (x_m, y_m), normal, depth_m, step_s)


def hit_each_other(car: Vehicle, other: Vehicle, step_s: float) -> None:
    if hypot(car.x_m - other.x_m, car.y_m - other.y_m) > 2 * _REACH_M:
        return
    for x_m, y_m in _discs(car):
        for other_x_m, other_y_m in _discs(other):
            apart_m = hypot(x_m - other_x_m, y_m - other_y_m)
            if 0 < apart_m < 2 * _DISC_RADIUS_M:
                normal = ((x_m - other_x_m) / apart_m, (y_m - other_y_m) / apart_m)
                _press(car, other, (x_m, y_m), normal, 2 * _DISC_RADIUS_M - apart_m, step_s)
                car.touching.add(other.name)
                other.touching.add(car.name)


def _discs(car: Vehicle) -> tuple[Point, Point]:
    east_m, north_m = _DISC_AHEAD_M * cos(car.yaw_rad), _DISC_AHEAD_M * sin(car.yaw_rad)
    return ((car.x_m + east_m, car.y_m + north_m), (car.x_m - east_m, car.y_m - north_m))


def _velocity_at(car: Vehicle | None, x_m: float, y_m: float) -> Point:
    if car is None:
        return (0.0, 0.0)
    return (
        car.vx_mps - car.yaw_rate_radps * (y_m - car.y_m),
        car.vy_mps + car.yaw_rate_radps * (x_m - car.x_m),
    )


def _press(
    car: Vehicle, other: Vehicle | None, disc: Point, normal: Point, depth_m: float, step_s: float
) -> None:
    """One step of a contact. The normal points into `car`, and no `other` means a wall."""
    east, north = normal
    at = (disc[0] - east * _DISC_RADIUS_M, disc[1] - north * _DISC_RADIUS_M)
    own_mps, other_mps = _velocity_at(car, *at), _velocity_at(other, *at)
    east_mps, north_mps = own_mps[0] - other_mps[0], own_mps[1] - other_mps[1]
    parting_mps = east_mps * east + north_mps * north
    sliding_mps = north_mps * east - east_mps * north

    push_mps = max(0.0, _STIFFNESS_PER_S2 * depth_m - _DAMPING_PER_S * parting_mps) * step_s
    if other is not None:
        push_mps /= 2  # both cars crumple, like two springs in a row
    rub_mps = -_FRICTION * push_mps * sliding_mps / max(abs(sliding_mps), _STICKING_MPS)
    impulse = (push_mps * east - rub_mps * north, push_mps * north + rub_mps * east)
    for body, sign in ((car, 1), (other, -1)):
        if body is not None:
            body.push(sign * impulse[0], sign * impulse[1], *at)
            body.damage += DAMAGE_PER_MPS * hypot(*impulse)
