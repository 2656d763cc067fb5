"""A computer driver."""

from math import atan2, hypot, inf, remainder, sin, sqrt, tau

from seatloop_sim.car.suspension import WHEELBASE_M
from seatloop_sim.car.track import ROAD_EDGE_M, Track
from seatloop_sim.car.vehicle import Controls, Vehicle

KERB_LINE_M = ROAD_EDGE_M - 0.2
"""The offset that puts one side's wheels on a kerb."""

_CORNERING_MPS2 = 8.5
_BRAKING_MPS2 = 7.5
_LOOK_AHEAD_M, _LOOK_AHEAD_S = 3.0, 0.4
_REACTION_S = 0.25
_PEDAL_PER_MPS = 0.7
_UNDERSTEER_RAD_PER_MPS2 = 0.003
_LANE_CHANGE_M = 40.0


class Autopilot:
    """Steers for a point ahead (pure pursuit), and brakes in time for each corner."""

    def __init__(self, car: Vehicle, track: Track, pace: float = 1.0) -> None:
        self._car = car
        self._track = track
        self._speeds_mps = [pace * speed_mps for speed_mps in _speed_limits_mps(track)]

    @property
    def aim_m(self) -> float:
        """How far along the track the driver is looking."""
        return self._car.distance_m + _LOOK_AHEAD_M + _LOOK_AHEAD_S * self._car.speed_mps

    def follow(self, speed_mps: float = inf, offset_m: float = 0.0) -> Controls:
        """Drives at an offset from the centre line, as near `speed_mps` as the corners allow."""
        car = self._car
        x_m, y_m = self._track.point(self.aim_m, offset_m)
        bearing_rad = atan2(y_m - car.y_m, x_m - car.x_m) - car.yaw_rad
        return self._drive(2 * sin(bearing_rad) / hypot(x_m - car.x_m, y_m - car.y_m), speed_mps)

    def race(self) -> Controls:
        """Drives flat out, leaving the centre line to ride each kerb."""
        aim_m = self.aim_m % self._track.length_m
        offset_m = 0.0
        for start_m, end_m, side in self._track.kerbs:
            nearness = 1 - max(start_m - aim_m, aim_m - end_m, 0.0) / _LANE_CHANGE_M
            if nearness > 0:
                offset_m += side * KERB_LINE_M * nearness**2 * (3 - 2 * nearness)
        return self.follow(offset_m=offset_m)

    def veer(self, angle_rad: float, speed_mps: float) -> Controls:
        """Holds an angle to the track, positive to the left, whatever lies that way."""
        car = self._car
        error_rad = remainder(
            self._track.heading_rad(car.distance_m) + angle_rad - car.yaw_rad, tau
        )
        return self._drive(2 * error_rad / (self.aim_m - car.distance_m), speed_mps)

    def _drive(self, curvature_per_m: float, speed_mps: float) -> Controls:
        car = self._car
        now_mps = car.speed_mps
        wheel_rad = curvature_per_m * (WHEELBASE_M + _UNDERSTEER_RAD_PER_MPS2 * now_mps**2)
        limit_mps = min(
            self._speeds_mps[self._track.index(car.distance_m)],
            self._speeds_mps[self._track.index(car.distance_m + _REACTION_S * now_mps)],
        )
        pedal = _PEDAL_PER_MPS * (min(speed_mps, limit_mps) - car.forward_speed_mps)
        return Controls(
            steer=max(-1.0, min(1.0, wheel_rad / car.lock_rad)),
            throttle=max(0.0, min(1.0, pedal)),
            brake=max(0.0, min(1.0, -pedal)),
        )


def _speed_limits_mps(track: Track) -> list[float]:
    """At each station, the top speed from which every corner ahead can still be made."""
    limits_mps = [
        sqrt(_CORNERING_MPS2 / abs(station.curvature_per_m)) if station.curvature_per_m else inf
        for station in track.stations
    ]
    count = len(limits_mps)
    # Twice round, because braking for the first corner may begin before the line.
    for index in reversed(range(-count, count - 1)):
        braked_mps = sqrt(limits_mps[index + 1] ** 2 + 2 * _BRAKING_MPS2 * track.spacing_m)
        limits_mps[index] = min(limits_mps[index], braked_mps)
    return limits_mps
