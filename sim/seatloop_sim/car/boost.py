"""Joins nitro and the rival's slipstream to a car."""

from math import cos, sin

from seatloop_sim.car.nitro import Nitro, NitroFrame
from seatloop_sim.car.vehicle import Vehicle

_DRAFT_BONUS = 0.15
_DRAFT_FULL_M, _DRAFT_ENDS_M = 8.0, 30.0
_DRAFT_HALF_WIDTH_M = 2.0
_DRAFT_MIN_SPEED_MPS = 12.0


def draft(car: Vehicle, leader: Vehicle) -> float:
    """The drive bonus for following: full when close behind, and fading with distance."""
    cosine, sine = cos(leader.yaw_rad), sin(leader.yaw_rad)
    east_m, north_m = leader.x_m - car.x_m, leader.y_m - car.y_m
    behind_m, aside_m = east_m * cosine + north_m * sine, north_m * cosine - east_m * sine
    slower_mps = min(leader.forward_speed_mps, car.vx_mps * cosine + car.vy_mps * sine)
    if behind_m <= 0 or abs(aside_m) > _DRAFT_HALF_WIDTH_M or slower_mps < _DRAFT_MIN_SPEED_MPS:
        return 0.0
    nearness = (_DRAFT_ENDS_M - behind_m) / (_DRAFT_ENDS_M - _DRAFT_FULL_M)
    return _DRAFT_BONUS * max(0.0, min(1.0, nearness))


def apply_boost(
    nitro: Nitro, car: Vehicle, rival: Vehicle | None, step_s: float, *, racing: bool = True
) -> None:
    """Runs the meter for one step on the car's controls, and gives the car what it earns."""
    controls = car.controls
    frame = NitroFrame(
        key_down=controls.nitro,
        forward_speed_mps=car.forward_speed_mps,
        throttle=controls.throttle,
        brake=controls.brake,
        handbrake=controls.handbrake,
        draft=draft(car, rival) if rival else 0.0,
        racing=racing,
    )
    nitro.update(frame, step_s)
    car.drive_bonus, car.cap_bonus = nitro.drive_bonus, nitro.cap_bonus
