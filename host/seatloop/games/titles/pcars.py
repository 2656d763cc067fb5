"""Project CARS (protocol 1), and Project CARS 2 and Automobilista 2 (protocol 2).

The packets are numbered but carry no usable clock, so motion comes from their own acceleration.
That protocol 2 keeps the axes of protocol 1 is unconfirmed.
"""

from collections import deque
from functools import partial
from operator import mul
from struct import Struct
from typing import NamedTuple

from seatloop.games.chassis import Chassis, car_by_engine, chassis_in, slip_of, surfaces
from seatloop.games.cleaning.clocks import ArrivalClock
from seatloop.games.cleaning.damage import damage_of_parts
from seatloop.games.cleaning.hits import HitFinder
from seatloop.games.decoder import Decoder
from seatloop.games.fields import require, unpack
from seatloop.games.motion import LONGEST_STEP_S, Track, from_z_rearward
from seatloop.games.settings import GameSettings
from seatloop.games.titles.pcars_state import GameState
from seatloop.rotations import from_angles
from seatloop.samples import Interruption, TelemetrySample, Vector

_PHYSICS = Struct("<15f")
_STATES = {
    1: Interruption.MENU,
    3: Interruption.PAUSE,
    4: Interruption.MENU,
    5: Interruption.RESTART,
    6: Interruption.REPLAY,
    7: Interruption.REPLAY,
}

_OLD_SIZE, _OLD_NAME_SIZES, _OLD_NUMBERS = 1367, (1347, 1028), 64
_OLD_HEADER = Struct("<2x 2B b 107x 2B")
_OLD_POSITION = Struct("<3h 10x")
_OLD_PHYSICS_AT, _OLD_CARS_AT = 136, 464

_NEW_SIZES, _NEW_NUMBERS = (555, 556, 559), 2**32
_NEW_HEADER = Struct("<4x I 2x B x b 16x 2B 339x B 171x 3f")
_NEW_PHYSICS_AT, _TYPE_AT, _STATE_AT = 52, 10, 14
_TELEMETRY_TYPE, _STATE_TYPE, _LAST_TYPE, _STATE_BYTES = 0, 4, 8, 24

_OLD_CHASSIS = Struct("<120x f 2H B 95x 4B 16x 4f 148x 4f")
_NEW_CHASSIS = Struct("<36x f 2H x B 94x 4B 16x 4f 136x 4f")
_OLD_DAMAGE, _NEW_DAMAGE = Struct("<324x 4B 128x B"), Struct("<204x 4B 163x B")  # suspension, aero
_REVERSE_GEAR = 15
_KERBS, _LOOSE = (10, 25, 40, 41), (7, 8)
_ROLLING_MPS = 10.0
_RADIUS_WEIGHT = 0.01

_LARGEST_SKIP = 1000


class _Packet(NamedTuple):
    number: int
    numbers: int
    """Where the numbering wraps."""
    state: Interruption | None
    position_m: Vector
    physics: tuple[float, ...]
    throttle: float
    brake: float
    handbrake: float | None


class ProjectCarsDecoder(Decoder):
    def __init__(self, settings: GameSettings) -> None:
        super().__init__(settings)
        self._clock = ArrivalClock()
        # Protocol 1 sends whole metres, and either can repeat or skip a step of the physics.
        self._hits = HitFinder(clock_error_s=0.04, position_error_m=2.0)
        self._recent: deque[int] = deque(maxlen=_OLD_NUMBERS // 4)
        self._name_packets = 0
        self._state = GameState()
        self._radii_m: list[float] = []

    def is_companion(self, packet: bytes) -> bool:
        if len(packet) in _OLD_NAME_SIZES and packet[2] & 3:
            return True
        if len(packet) < _STATE_BYTES or len(packet) == _OLD_SIZE:
            return False
        part, parts, packet_type = packet[8 : _TYPE_AT + 1]
        return _TELEMETRY_TYPE < packet_type <= _LAST_TYPE and part <= parts < 16

    def _parse(self, packet: bytes) -> _Packet:
        return _parse_old(packet) if len(packet) == _OLD_SIZE else _parse_new(packet)

    def _decode(self, packet: bytes, arrival_s: float) -> list[TelemetrySample]:
        if self.is_companion(packet):
            if len(packet) in _OLD_NAME_SIZES:
                self._name_packets += 1  # each takes the place, and the number, of a motion packet
            elif len(packet) == _STATE_BYTES and packet[_TYPE_AT] == _STATE_TYPE:
                self._state.announce(_STATES.get(packet[_STATE_AT] & 7), arrival_s)
            return []
        parsed = self._parse(packet)
        periods = self._periods_since_last(parsed, arrival_s)
        if periods is None:
            return []
        time_s, step_s, interruption = self._clock.place(arrival_s, periods)
        is_old = len(packet) == _OLD_SIZE
        if is_old:  # it gives its state in every packet
            self._state.announce(None, arrival_s)
        track = Track(parsed.position_m, from_z_rearward(*parsed.physics[6:9]))
        state = self._state.follow(track, parsed.physics, arrival_s, is_viewed=not parsed.state)
        doubt = state if state is Interruption.STATE_UNKNOWN else None
        if interruption := parsed.state or (None if doubt else state) or interruption:
            self._hits.forget()
            return [TelemetrySample(time_s=time_s, interruption=interruption)]

        pitch, yaw, roll = parsed.physics[:3]
        pitch_rate, yaw_rate, roll_rate = parsed.physics[9:12]
        acceleration, interruption = self._hits.check(
            track,
            from_angles(roll, -pitch, -yaw),
            from_z_rearward(*parsed.physics[12:]),
            step_s,
        )
        layout, harms = (_OLD_CHASSIS, _OLD_DAMAGE) if is_old else (_NEW_CHASSIS, _NEW_DAMAGE)
        sample = TelemetrySample(
            time_s=time_s,
            acceleration_mps2=acceleration,
            forward_speed_mps=-parsed.physics[5],
            position_m=parsed.position_m,
            roll_rad=roll,
            pitch_rad=-pitch,
            yaw_rad=-yaw,
            rates_radps=(-roll_rate, pitch_rate, yaw_rate),
            throttle=parsed.throttle,
            brake=parsed.brake,
            handbrake=parsed.handbrake,
            interruption=interruption or doubt,
            **damage_of_parts(harms.unpack_from(packet), 255),
            **chassis_in(packet, layout, partial(self._chassis, parsed.brake)),
        )
        return [sample]

    def _chassis(
        self, brake: float, speed_mps: float, rpm: int, top_rpm: int, *fields: float
    ) -> Chassis:
        (gears, gear), rates_radps = divmod(int(fields[0]), 16), fields[5:9]
        # The tyres' radii aren't sent, so they are learnt while the car rolls with no brake on.
        if speed_mps > _ROLLING_MPS and not brake and min(map(abs, rates_radps)) > 1:
            seen_m = [speed_mps / abs(rate) for rate in rates_radps]
            self._radii_m = [
                radius + _RADIUS_WEIGHT * (seen - radius)
                for radius, seen in zip(self._radii_m or seen_m, seen_m, strict=True)
            ]
        return car_by_engine(top_rpm, gears) | Chassis(
            gear=-1 if gear == _REVERSE_GEAR else gear,
            rpm=rpm,
            surface=surfaces(fields[1:5], _KERBS, _LOOSE),
            slip=slip_of(map(mul, rates_radps, self._radii_m), speed_mps) or None,
            suspension_m=tuple(-travel for travel in fields[9:]),
        )

    def _periods_since_last(self, parsed: _Packet, arrival_s: float) -> int | None:
        """None for a packet that is out of sequence. After a silence, any number will do."""
        periods = 1
        if self._recent and self._clock.silence_s(arrival_s) <= LONGEST_STEP_S:
            if parsed.number in self._recent:
                self.counts.duplicate += 1
                return None
            periods = (parsed.number - self._recent[-1]) % parsed.numbers
            if not 0 < periods <= min(parsed.numbers // 2, _LARGEST_SKIP):
                self.counts.note_late()
                return None
            self.counts.lost += max(0, periods - 1 - self._name_packets)
        else:
            self._recent.clear()
        self._name_packets = 0
        while (
            self._recent and (parsed.number - self._recent[0]) % parsed.numbers > _OLD_NUMBERS / 2
        ):
            self._recent.popleft()  # or it would be met again when the numbering wraps
        self._recent.append(parsed.number)
        return periods


def _parse_old(packet: bytes) -> _Packet:
    number_and_type, state, viewed, brake, throttle = unpack(_OLD_HEADER, packet)
    require(number_and_type & 3 == _TELEMETRY_TYPE)
    position = unpack(_OLD_POSITION, packet, _OLD_CARS_AT + max(viewed, 0) * _OLD_POSITION.size)
    return _Packet(
        number=number_and_type >> 2,
        numbers=_OLD_NUMBERS,
        state=_STATES.get(state & 7, Interruption.MENU if viewed < 0 else None),
        position_m=from_z_rearward(*map(float, position)),
        physics=_physics(packet, _OLD_PHYSICS_AT),
        throttle=throttle / 255,
        brake=brake / 255,
        handbrake=None,
    )


def _parse_new(packet: bytes) -> _Packet:
    require(len(packet) in _NEW_SIZES)
    number, packet_type, viewed, brake, throttle, handbrake, x, y, z = unpack(_NEW_HEADER, packet)
    require(packet_type == _TELEMETRY_TYPE)
    return _Packet(
        number=number,
        numbers=_NEW_NUMBERS,
        state=Interruption.MENU if viewed < 0 else None,
        position_m=from_z_rearward(x, y, z),
        physics=_physics(packet, _NEW_PHYSICS_AT),
        throttle=throttle / 255,
        brake=brake / 255,
        handbrake=handbrake / 255,
    )


def _physics(packet: bytes, offset: int) -> tuple[float, ...]:
    """Angles, body velocity, world velocity, rates and body acceleration: three numbers each."""
    physics = unpack(_PHYSICS, packet, offset)
    require(max(map(abs, physics[:3])) < 7)
    return physics


DECODER = ProjectCarsDecoder
