"""rFactor 2, through the shared memory plugin.

Some cars are reported to send a wrong acceleration, so motion comes from the velocity.
"""

from struct import Struct
from typing import ClassVar

from seatloop.games.car import Car, CarDecoder
from seatloop.games.chassis import Chassis, car_named, chassis_in, surfaces
from seatloop.games.cleaning.damage import damage_of_parts
from seatloop.games.fields import require, unpack
from seatloop.games.maps import Map
from seatloop.games.memory import MemoryDecoder, bytes_in, numbers_in
from seatloop.games.motion import Track, attitude_from, from_z_rearward
from seatloop.rotations import rotate, scaled
from seatloop.samples import Interruption

RECORD_BYTES = 1888
NO_PLAYER = bytes(RECORD_BYTES + 4)

_MOST_CARS = 128
_WRITES = Struct("<2I")  # how many have begun, and how many have ended
_INTEGER = Struct("<i")
_CAR_COUNT_AT, _RECORDS_AT, _SCORING_AT = 12, 16, 12
_SESSION = Struct("<104x i B 6x B")
_FIRST_STANDING = 548
_STANDING = Struct("<i 192x 2B 309x B 76x")
_RECORD = Struct("<12x d 140x 6d 24x 9d 84x 2d 140x 8B 1336x 4B")
_CHASSIS = Struct("<352x i d 484x" + 4 * "d 168x B 83x")
_CAR_NAME = slice(32, 96)  # unconfirmed
_PAUSED_PHASE, _PLAYER_CONTROL = 9, 0
_WORST_DENT = 2
_KERB, _LOOSE = (5,), (2, 3, 4)


class RFactorDecoder(MemoryDecoder, CarDecoder):
    """A packet is the player's telemetry record, followed by four flags from the scoring."""

    map_names: ClassVar[tuple[str, ...]] = ("$rFactor2SMMP_Telemetry$", "$rFactor2SMMP_Scoring$")

    def counter(self, maps: list[Map]) -> bytes:
        return bytes_in(maps[0], 0, _WRITES.size)

    def copy(self, maps: list[Map]) -> list[bytes]:
        telemetry, scoring = maps
        for memory in maps:
            begun, ended = numbers_in(memory, _WRITES)
            require(begun == ended)
        player, flags = player_in(scoring, _SCORING_AT, _SCORING_AT + _FIRST_STANDING)
        (count,) = numbers_in(telemetry, _INTEGER, _CAR_COUNT_AT)
        # The two maps needn't list the cars in the same order.
        for index in range(min(count, _MOST_CARS)):
            offset = _RECORDS_AT + index * RECORD_BYTES
            if numbers_in(telemetry, _INTEGER, offset) == (player,):
                return [bytes_in(telemetry, offset, RECORD_BYTES) + flags]
        return [NO_PLAYER]

    def _parse(self, packet: bytes) -> Car | Interruption:
        require(len(packet) == _RECORD.size)
        time_s, *fields, phase, is_in_car, control, is_in_garage = unpack(_RECORD, packet)
        rows = fields[6:15]
        if phase == _PAUSED_PHASE:
            return Interruption.PAUSE
        if is_in_garage or not any(rows) or not (is_in_car or control):
            return Interruption.MENU
        forward, right = (scaled(from_z_rearward(*rows[column::3]), -1) for column in (2, 0))
        attitude = attitude_from(forward, right)
        velocity_mps = rotate(attitude, from_z_rearward(*fields[3:6]))
        return Car(
            clock=time_s,
            track=Track(from_z_rearward(*fields[:3]), velocity_mps),
            attitude=attitude,
            details={
                "throttle": fields[15],
                "brake": fields[16],
                **damage_of_parts(fields[17:], _WORST_DENT),
                **chassis_in(packet, _CHASSIS, _chassis),
                **car_named(packet[_CAR_NAME]),
            },
            state=None if control == _PLAYER_CONTROL else Interruption.REPLAY,
        )


def player_in(scoring: Map, session_at: int, standings_at: int) -> tuple[int | None, bytes]:
    """The id of the player's car, and a packet's four flags."""
    count, phase, is_in_car = numbers_in(scoring, _SESSION, session_at)
    standings = bytes_in(scoring, standings_at, min(count, _MOST_CARS) * _STANDING.size)
    for car, is_player, control, is_in_garage in _STANDING.iter_unpack(standings):
        if is_player:
            return car, bytes([phase, is_in_car, control, is_in_garage])
    return None, bytes(4)


def _chassis(gear: int, rpm: float, *wheels: float) -> Chassis:
    return Chassis(
        gear=gear,
        rpm=rpm,
        suspension_m=wheels[::2],
        surface=surfaces(wheels[1::2], _KERB, _LOOSE),
    )


DECODER = RFactorDecoder
