"""The shared memory of Assetto Corsa, Competizione and Rally, which use the same names.

The pages have no clock, so the rate of their counter is measured. The signs of the acceleration
are those measured in Assetto Corsa's UDP telemetry.

Rally leaves the status at "off" while it is driven, and is said to stop the counter at times.
"""

from math import inf
from statistics import fmean
from struct import Struct
from typing import ClassVar

from seatloop.games.car import Car, CarDecoder
from seatloop.games.chassis import Chassis, chassis_in
from seatloop.games.cleaning.damage import PER_MPS, damage_total
from seatloop.games.fields import require, unpack
from seatloop.games.maps import Map
from seatloop.games.memory import MemoryDecoder, bytes_in
from seatloop.games.motion import Track, from_y_up
from seatloop.games.settings import GameSettings
from seatloop.rotations import from_angles, rotate, scaled
from seatloop.samples import GRAVITY_MPS2, Interruption, TelemetrySample

_COUNTER, _STATUS_AT = Struct("<I"), 4
_OFF = bytes(4)
_STEP_S = 0.003
_NEW_GAME_S = 2.0  # after this much silence, it may be another of the three
_PHYSICS_BYTES = 580  # all of Assetto Corsa's page, and the start of the later games'
_PHYSICS = Struct("<I 2f 32x 3f 152x 3f 4x 5f 176x 12f 100x 3f i")
_CHASSIS = Struct("<16x 2i 160x 4f")
_LIVE = 2
_STATES = {0: Interruption.MENU, 1: Interruption.REPLAY, _LIVE: None, 3: Interruption.PAUSE}
_DAMAGE_UNIT = PER_MPS / 3.6  # its figure is taken to be the speed of the hit in km/h


class CompetizioneDecoder(MemoryDecoder, CarDecoder):
    map_names: ClassVar[tuple[str, ...]] = ("acpmf_physics", "acpmf_graphics")
    counts_steps = True
    may_be_rally: ClassVar[bool] = True

    def __init__(self, settings: GameSettings) -> None:
        super().__init__(settings)
        self._last = b""
        self._last_s = self._status_s = -inf
        self._added_steps = 0
        self._is_stalled = False

    def counter(self, maps: list[Map]) -> bytes:
        physics, graphics = maps
        is_rally = self.may_be_rally and bytes_in(graphics, _STATUS_AT, 4) == _OFF
        return bytes_in(physics, 0, _PHYSICS_BYTES if is_rally else _COUNTER.size)

    def copy(self, maps: list[Map]) -> list[bytes]:
        """The physics page, followed by the status from the graphics page."""
        physics, graphics = maps
        return [bytes_in(physics, 0, _PHYSICS_BYTES) + bytes_in(graphics, _STATUS_AT, 4)]

    def _decode(self, packet: bytes, arrival_s: float) -> list[TelemetrySample]:
        require(len(packet) == _PHYSICS.size)
        has_status = not packet.endswith(_OFF)
        if has_status or self._status_s == self._last_s > arrival_s - _NEW_GAME_S:
            self._status_s = self._last_s = arrival_s  # this game means it when it says "off"
            self._last, self._added_steps = b"", 0
        elif self.may_be_rally:
            packet = self._as_if_live(packet, arrival_s)
        return super()._decode(packet, arrival_s)

    def _as_if_live(self, packet: bytes, arrival_s: float) -> bytes:
        """Rally's page, with a status, and with a count that rises whenever the page changes."""
        (count,), last = _COUNTER.unpack_from(packet), self._last
        if last and packet != last:
            counted = count - _COUNTER.unpack_from(last)[0]
            if self._is_stalled or not counted:
                self._added_steps += max(1, round((arrival_s - self._last_s) / _STEP_S)) - counted
            self._is_stalled = not counted
        self._last, self._last_s = packet, arrival_s
        count = (count + self._added_steps) % 2**32
        return _COUNTER.pack(count) + packet[_COUNTER.size : -len(_OFF)] + _COUNTER.pack(_LIVE)

    def _parse(self, packet: bytes) -> Car | Interruption:
        require(len(packet) == _PHYSICS.size)
        count, throttle, brake, *fields, status = unpack(_PHYSICS, packet)
        require(status in _STATES)
        # Outside driving the page is zeroed, and the status can lag behind that.
        if not any(fields):
            return _STATES[status] or Interruption.MENU
        heading, pitch, roll = fields[3:6]
        attitude = from_angles(roll, -pitch, -heading)
        *zones, whole = fields[6:11]  # the fifth seems to be the sum of the four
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
                **damage_total(max(sum(zones), whole) * _DAMAGE_UNIT),
                **chassis_in(packet, _CHASSIS, _chassis),
            },
            acceleration_mps2=scaled(from_y_up(*fields[:3]), GRAVITY_MPS2),
            state=_STATES[status],
        )


def _chassis(gear: int, rpm: int, *travels_m: float) -> Chassis:
    return Chassis(gear=gear - 1, rpm=rpm, suspension_m=travels_m)


DECODER = CompetizioneDecoder
