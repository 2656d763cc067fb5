"""Closed tracks of straights and arcs, with kerbs, between two walls."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from math import atan2, cos, dist, remainder, sin, tan, tau
from typing import NamedTuple

Point = tuple[float, float]

# Distances from the centre line.
ROAD_EDGE_M = 5.0
KERB_EDGE_M = 6.5
WALL_M = 9.0

_SPACING_M = 0.5


class Corner(NamedTuple):
    """A vertex of the track's polygon, rounded off."""

    x_m: float
    y_m: float
    radius_m: float


class Kerb(NamedTuple):
    start_m: float
    end_m: float
    side: int
    """1 on the left and -1 on the right."""


class Station(NamedTuple):
    """A point of the centre line."""

    x_m: float
    y_m: float
    heading_rad: float
    curvature_per_m: float
    """Positive to the left."""


@dataclass(frozen=True, slots=True)
class Outline:
    """Lines to draw, in world coordinates. All but the kerbs are closed."""

    centre: list[Point]
    edges: tuple[list[Point], list[Point]]
    walls: tuple[list[Point], list[Point]]
    kerbs: list[list[Point]]


class Track:
    """It starts at the origin, which must lie on the straight from the last corner to the first.

    A place on it is a distance along the centre line, which keeps growing from lap to lap, and an
    offset to the left of that line.
    """

    def __init__(self, corners: Sequence[Corner], kerbs: Sequence[Kerb] = ()) -> None:
        self.kerbs = tuple(kerbs)
        pieces = _pieces(corners)
        self.length_m = sum(length_m for _, length_m in pieces)
        count = round(self.length_m / _SPACING_M)
        self.spacing_m = self.length_m / count
        self.stations: list[Station] = []
        start_m = 0.0
        for start, length_m in pieces:
            while len(self.stations) < count:
                into_m = len(self.stations) * self.spacing_m - start_m
                if into_m >= length_m:
                    break
                self.stations.append(_advance(start, into_m))
            start_m += length_m

    def index(self, distance_m: float) -> int:
        """Of the nearest station."""
        return round(distance_m / self.spacing_m) % len(self.stations)

    def heading_rad(self, distance_m: float) -> float:
        return self.stations[self.index(distance_m)].heading_rad

    def point(self, distance_m: float, offset_m: float = 0.0) -> Point:
        x_m, y_m, heading_rad, _ = self.stations[self.index(distance_m)]
        along_m = remainder(distance_m, self.spacing_m)
        cosine, sine = cos(heading_rad), sin(heading_rad)
        return (x_m + along_m * cosine - offset_m * sine, y_m + along_m * sine + offset_m * cosine)

    def locate(self, x_m: float, y_m: float, near_m: float) -> tuple[float, float]:
        """The distance and offset of a point that is within a few metres of `near_m`."""
        station = self.stations[self.index(near_m)]
        cosine, sine = cos(station.heading_rad), sin(station.heading_rad)
        east_m, north_m = x_m - station.x_m, y_m - station.y_m
        along_m, offset_m = east_m * cosine + north_m * sine, north_m * cosine - east_m * sine
        # In a corner, the inside is a shorter way round and the centre line bends from its tangent.
        into_m = along_m / (1 - station.curvature_per_m * offset_m)
        return (
            near_m - remainder(near_m, self.spacing_m) + into_m,
            offset_m - station.curvature_per_m * along_m * into_m / 2,
        )

    def on_kerb(self, distance_m: float, offset_m: float) -> float:
        """How fully a wheel is on a kerb, from 0 to 1. Kerbs have sloping sides and ends."""
        across = min(abs(offset_m) - ROAD_EDGE_M, KERB_EDGE_M - abs(offset_m)) / 0.3
        if across > 0:
            distance_m %= self.length_m
            for start_m, end_m, side in self.kerbs:
                if start_m < distance_m < end_m and side * offset_m > 0:
                    return min(1.0, across, (distance_m - start_m) / 2, (end_m - distance_m) / 2)
        return 0.0

    def outline(self) -> Outline:
        def line(
            offset_m: float, start_m: float = 0.0, end_m: float = self.length_m
        ) -> list[Point]:
            count = max(1, round((end_m - start_m) / 2))
            step_m = (end_m - start_m) / count
            return [self.point(start_m + step * step_m, offset_m) for step in range(count + 1)]

        kerb_m = (ROAD_EDGE_M + KERB_EDGE_M) / 2
        return Outline(
            centre=line(0.0),
            edges=(line(ROAD_EDGE_M), line(-ROAD_EDGE_M)),
            walls=(line(WALL_M), line(-WALL_M)),
            kerbs=[line(side * kerb_m, start_m, end_m) for start_m, end_m, side in self.kerbs],
        )


def _pieces(corners: Sequence[Corner]) -> list[tuple[Station, float]]:
    """The start and the length of each straight and arc."""
    here = Station(0.0, 0.0, atan2(corners[0].y_m, corners[0].x_m), 0.0)
    pieces = []
    for corner, following in zip(corners, (*corners[1:], corners[0]), strict=True):
        onward_rad = atan2(following.y_m - corner.y_m, following.x_m - corner.x_m)
        turn_rad = remainder(onward_rad - here.heading_rad, tau)
        straight_m = dist(here[:2], corner[:2]) - corner.radius_m * tan(abs(turn_rad) / 2)
        arc_m = corner.radius_m * abs(turn_rad)
        turn_in = _advance(here, straight_m)._replace(curvature_per_m=turn_rad / arc_m)
        pieces += [(here, straight_m), (turn_in, arc_m)]
        here = _advance(turn_in, arc_m)._replace(curvature_per_m=0.0)
    return [*pieces, (here, dist(here[:2], (0.0, 0.0)))]


def _advance(start: Station, length_m: float) -> Station:
    turn_rad = start.curvature_per_m * length_m
    chord_m = 2 * sin(turn_rad / 2) / start.curvature_per_m if turn_rad else length_m
    return Station(
        start.x_m + chord_m * cos(start.heading_rad + turn_rad / 2),
        start.y_m + chord_m * sin(start.heading_rad + turn_rad / 2),
        start.heading_rad + turn_rad,
        start.curvature_per_m,
    )


@cache
def circuit() -> Track:
    """A long straight, two left-handers, a right-hander and three more to the left."""
    corners = [
        Corner(160, 0, 24),
        Corner(160, 95, 26),
        Corner(85, 95, 30),
        Corner(50, 50, 30),
        Corner(-75, 62, 24),
        Corner(-75, 0, 24),
    ]
    return Track(corners, [Kerb(140, 172, 1), Kerb(312, 340, -1), Kerb(500, 530, 1)])


@cache
def proving_ground() -> Track:
    """Starts on a straight a kilometre long, with a kerb on either side near the start."""
    corners = [
        Corner(1100, 0, 60),
        Corner(1100, 150, 60),
        Corner(-100, 150, 60),
        Corner(-100, 0, 60),
    ]
    return Track(corners, [Kerb(70, 110, 1), Kerb(180, 220, -1)])


def circle(radius_m: float) -> Track:
    """Driven anticlockwise."""
    square = ((1, 0), (1, 2), (-1, 2), (-1, 0))
    return Track([Corner(x * radius_m, y * radius_m, radius_m) for x, y in square])
