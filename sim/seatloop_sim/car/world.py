"""Cars on a track, moved on together."""

from itertools import combinations
from math import ceil, cos, sin, tau
from random import Random

from seatloop.samples import Surface
from seatloop_sim.car import contact
from seatloop_sim.car.suspension import WHEELS_M
from seatloop_sim.car.track import Track
from seatloop_sim.car.vehicle import Vehicle

COUNTDOWN_S = 3.0

_LONGEST_STEP_S = 0.0025
_KERB_HEIGHT_M = 0.025
_KERB_RIDGE_M = 0.012
_KERB_RIDGE_SPACING_M = 1.1
_UNEVENNESS_M = 0.003


def physics_steps(interval_s: float) -> tuple[int, float]:
    """How many equal steps an interval takes, and their length."""
    count = max(1, ceil(interval_s / _LONGEST_STEP_S - 1e-9))
    return (count, interval_s / count)


class World:
    """The seed decides how the road undulates."""

    def __init__(self, track: Track, seed: int) -> None:
        self.track = track
        self.cars: list[Vehicle] = []
        random = Random(seed)
        self._long_wave_per_m = tau / random.uniform(14, 22)
        self._short_wave_per_m = tau / random.uniform(4, 7)

    def add_car(self, name: str, distance_m: float = 0.0, offset_m: float = 0.0) -> Vehicle:
        car = Vehicle(name)
        self.cars.append(car)
        self.place(car, distance_m, offset_m)
        return car

    def place(self, car: Vehicle, distance_m: float, offset_m: float) -> None:
        """Puts a car down at rest, facing along the track."""
        car.place(*self.track.point(distance_m, offset_m), self.track.heading_rad(distance_m))
        car.distance_m, car.offset_m = distance_m, offset_m
        car.suspension.settle(self._feel_road(car))

    def is_facing_forward(self, car: Vehicle) -> bool:
        return cos(car.yaw_rad - self.track.heading_rad(car.distance_m)) > 0

    def forget_touches(self) -> None:
        """Touches add up until this is called, so that a brief one between samples is reported."""
        for car in self.cars:
            car.touching.clear()

    def step(self, step_s: float) -> None:
        for car in self.cars:
            car.step(self._feel_road(car), step_s)
            car.distance_m, car.offset_m = self.track.locate(car.x_m, car.y_m, car.distance_m)
            contact.hit_walls(car, self.track, step_s)
        for car, other in combinations(self.cars, 2):
            contact.hit_each_other(car, other, step_s)

    def _feel_road(self, car: Vehicle) -> list[float]:
        """Sets the car's surfaces, and returns the road's height under each wheel."""
        askew_rad = car.yaw_rad - self.track.heading_rad(car.distance_m)
        cosine, sine = cos(askew_rad), sin(askew_rad)
        heights_m = []
        for wheel, (ahead_m, left_m) in enumerate(WHEELS_M):
            distance_m = car.distance_m + ahead_m * cosine - left_m * sine
            offset_m = car.offset_m + ahead_m * sine + left_m * cosine
            height_m = _UNEVENNESS_M * (
                sin(distance_m * self._long_wave_per_m)
                + sin(distance_m * self._short_wave_per_m + offset_m) / 2
            )
            if share := self.track.on_kerb(distance_m, offset_m):
                ridge_m = _KERB_RIDGE_M * sin(tau * distance_m / _KERB_RIDGE_SPACING_M)
                height_m += share * (_KERB_HEIGHT_M + ridge_m)
            car.surface[wheel] = Surface.KERB if share else Surface.ROAD
            heights_m.append(height_m)
        return heights_m
