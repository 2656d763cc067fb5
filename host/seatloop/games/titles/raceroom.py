"""RaceRoom's shared memory, version 3.

Only the axes of its acceleration are documented. Its velocity and angles are taken to follow
Project CARS, whose physics has the same ancestor, and its yaw rate is derived.
"""

from math import tau
from struct import Struct

from seatloop.games.car import Car, CarDecoder
from seatloop.games.chassis import Chassis, car_by_engine, chassis_in, slip_of, surfaces
from seatloop.games.cleaning.damage import damage_of_parts
from seatloop.games.fields import require, unpack
from seatloop.games.maps import Map
from seatloop.games.memory import MemoryDecoder, bytes_in
from seatloop.games.motion import Track, from_z_rearward, turning_rates
from seatloop.rotations import from_angles, rotate
from seatloop.samples import Interruption

_VERSION = 3
_PACKET_BYTES = 2012
_TICKS_AT, _TICKS_BYTES, _TICK_S = 44, 4, 1 / 400
_STATE = Struct("<i 16x 3i 4x i 4x i")
_MOTION = Struct("<56x 3d 24x 3d 1260x i 36x 6f 48x f 4x f 480x 2f")
_CHASSIS = Struct("<392x 4d 968x 2f 8x i 236x 4f 288x 4i")
_ENGINE = Struct("<1400x f 8x i")  # the top revs and the gears; unconfirmed
_PLAYER_CONTROL, _UNKNOWN_GEAR = 0, -2
_KERB, _LOOSE = (5,), (2, 3, 4)


class RaceRoomDecoder(MemoryDecoder, CarDecoder):
    map_names = ("$R3E",)

    def counter(self, maps: list[Map]) -> bytes:
        return bytes_in(maps[0], 0, _TICKS_AT + _TICKS_BYTES)  # the flags, too

    def copy(self, maps: list[Map]) -> list[bytes]:
        return [bytes_in(maps[0], 0, _PACKET_BYTES)]

    def objection(self, packet: bytes) -> str | None:
        version = int.from_bytes(packet[:4], "little")
        if version in (0, _VERSION):
            return None
        advice = "Update the game" if version < _VERSION else "Upgrade seatloop"
        return f"RaceRoom's map is version {version}, and version {_VERSION} is needed. {advice}."

    def _parse(self, packet: bytes) -> Car | Interruption:
        version, is_paused, is_in_menus, is_in_replay, is_in_garage, ticks = unpack(_STATE, packet)
        require(len(packet) == _PACKET_BYTES and version == _VERSION)
        # Any field is -1 where it is unavailable.
        if is_in_menus > 0 or is_in_garage > 0 or ticks <= 0:
            return Interruption.MENU
        if is_paused > 0:
            return Interruption.PAUSE
        fields = unpack(_MOTION, packet)
        control, pitch, yaw, roll = fields[6:10]
        throttle, brake, *healths = fields[13:]
        attitude = from_angles(roll, -pitch, -yaw)
        velocity, acceleration = from_z_rearward(*fields[3:6]), from_z_rearward(*fields[10:13])
        is_watching = is_in_replay > 0 or control != _PLAYER_CONTROL
        return Car(
            clock=ticks * _TICK_S,
            track=Track(from_z_rearward(*fields[:3]), rotate(attitude, velocity)),
            attitude=attitude,
            details={
                "throttle": throttle if throttle >= 0 else None,
                "brake": brake if brake >= 0 else None,
                **(damage_of_parts((1 - h for h in healths), 1) if min(healths) >= 0 else {}),
                **chassis_in(packet, _CHASSIS, _chassis),
                **chassis_in(packet, _ENGINE, _car),
            },
            acceleration_mps2=acceleration,
            rates_radps=turning_rates(acceleration[1], velocity[0]),
            state=Interruption.REPLAY if is_watching else None,
        )


def _car(top_radps: float, gears: int) -> Chassis:
    return car_by_engine(top_radps * 60 / tau, gears)


def _chassis(*fields: float) -> Chassis:
    speed_mps, engine_radps, gear = fields[4:7]
    return Chassis(
        gear=None if gear == _UNKNOWN_GEAR else round(gear),
        rpm=engine_radps * 60 / tau,
        suspension_m=fields[:4],
        slip=slip_of(fields[7:11], speed_mps),
        surface=surfaces(fields[11:], _KERB, _LOOSE),
    )


DECODER = RaceRoomDecoder
