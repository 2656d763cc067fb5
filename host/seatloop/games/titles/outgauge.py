"""OutGauge, the dashboard packet that brings pedals and gear in Live for Speed and BeamNG.drive."""

from math import inf
from struct import Struct
from typing import NamedTuple

from seatloop.games.chassis import car_named
from seatloop.games.fields import require, unpack

_SIZES = (92, 96)
_LAYOUT = Struct("<10x B 5x f 24x I 2f")
_CAR_NAME = slice(4, 8)
_REVERSE_GEAR, _NEUTRAL_GEAR = 0, 1
_HANDBRAKE_LIGHT = 4
_STALE_S = 1.0


class Controls(NamedTuple):
    throttle: float | None = None
    brake: float | None = None
    handbrake: float | None = None
    reversing: bool | None = None
    """By the gear. None in neutral."""
    gear: int | None = None
    rpm: float | None = None
    car: str | None = None
    """BeamNG gives every car the same name."""


def is_outgauge(packet: bytes) -> bool:
    return len(packet) in _SIZES


class OutGauge:
    """The latest controls, for as long as they keep coming."""

    def __init__(self) -> None:
        self._controls = Controls()
        self._arrival_s = -inf

    def read(self, packet: bytes, arrival_s: float) -> None:
        if not any(packet):  # BeamNG, while a vehicle loads
            return
        gear, rpm, lights, throttle, brake = unpack(_LAYOUT, packet)
        require(0 <= throttle <= 1.01 and 0 <= brake <= 1.01)
        reversing = None if gear == _NEUTRAL_GEAR else gear == _REVERSE_GEAR
        handbrake = float(lights & _HANDBRAKE_LIGHT != 0)
        gear, car = gear - _NEUTRAL_GEAR, car_named(packet[_CAR_NAME])["car"]
        self._controls = Controls(throttle, brake, handbrake, reversing, gear, rpm, car)
        self._arrival_s = arrival_s

    def controls(self, arrival_s: float) -> Controls:
        return self._controls if arrival_s - self._arrival_s < _STALE_S else Controls()
