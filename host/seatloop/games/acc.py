"""The shared memory of Assetto Corsa, Competizione and Rally, which use the same names.

The pages have no clock, so the rate of their counter is measured. The signs of the acceleration
are those measured in Assetto Corsa's UDP telemetry.
"""

from statistics import fmean
from struct import Struct
from typing import ClassVar

from seatloop.games.car import Car, CarDecoder
from seatloop.games.chassis import Chassis, chassis_in
from seatloop.games.damage import PER_MPS, damage_total
from seatloop.games.fields import require, unpack
from seatloop.games.maps import Map
from seatloop.games.memory import MemoryDecoder, bytes_in
from seatloop.games.motion import Track, from_y_up
from seatloop.rotations import from_angles, rotate, scaled
from seatloop.samples import GRAVITY_MPS2, Interruption

_COUNTER_BYTES, _STATUS_AT = 4, 4
_PHYSICS_BYTES = 580  # all of Assetto Corsa's page, and the start of the later games'
_PHYSICS = Struct("<I 2f 32x 3f 152x 3f 4x 5f 176x 12f 100x 3f i")
_CHASSIS = Struct("<16x 2i 160x 4f")
_STATES = {0: Interruption.MENU, 1: Interruption.REPLAY, 2: None, 3: Interruption.PAUSE}
_DAMAGE_UNIT = PER_MPS / 3.6  # its figure is taken to be the speed of the hit in km/h


class CompetizioneDecoder(MemoryDecoder, CarDecoder):
    map_names: ClassVar[tuple[str, ...]] = ("acpmf_physics", "acpmf_graphics")
    counts_steps = True

    def counter(self, maps: list[Map]) -> bytes:
        return bytes_in(maps[0], 0, _COUNTER_BYTES)

    def copy(self, maps: list[Map]) -> list[bytes]:
        """The physics page, followed by the status from the graphics page."""
        physics, graphics = maps
        return [bytes_in(physics, 0, _PHYSICS_BYTES) + bytes_in(graphics, _STATUS_AT, 4)]

    def _parse(self, packet: bytes) -> Car | Interruption:
        require(len(packet) == _PHYSICS.size)
        count, throttle, brake, *fields, status = unpack(_PHYSICS, packet)
        require(status in _STATES)
        # Outside driving the page is zeroed, and the status can lag behind that.
        if not any(fields):
            return _STATES[status] or Interruption.MENU
        heading, pitch, roll = fields[3:6]
        attitude = from_angles(roll, -pitch, -heading)
        contact_points = fields[11:23]
        return Car(
            clock=count,
            track=Track(
                from_y_up(*(fmean(contact_points[axis::3]) for axis in range(3))),
                rotate(attitude, from_y_up(*fields[23:])),
            ),
            attitude=attitude,
            details={
                "throttle": throttle,
                "brake": brake,
                **damage_total(sum(fields[6:11]) * _DAMAGE_UNIT),
                **chassis_in(packet, _CHASSIS, _chassis),
            },
            acceleration_mps2=scaled(from_y_up(*fields[:3]), GRAVITY_MPS2),
            state=_STATES[status],
        )


def _chassis(gear: int, rpm: int, *travels_m: float) -> Chassis:
    return Chassis(gear=gear - 1, rpm=rpm, suspension_m=travels_m)


DECODER = CompetizioneDecoder
