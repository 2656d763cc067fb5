"""Assetto Corsa's remote telemetry, which the game sends only after a handshake.

It has acceleration and speed, but no velocity, attitude or rates. Its only clock is the lap time.
The acceleration is that of one step of the physics, so a hit can fall between two packets. It is
found in the speed and the direction of the path.
"""

from math import atan2, cos, dist, pi, remainder, sin, tau
from struct import Struct
from typing import NamedTuple

from seatloop.games.chassis import Chassis, car_named, chassis_in
from seatloop.games.cleaning.clocks import GameClock, LossEstimate
from seatloop.games.cleaning.hits import HitFinder
from seatloop.games.decoder import Decoder
from seatloop.games.fields import require, unpack
from seatloop.games.motion import from_y_up, overshot, turning_rates
from seatloop.games.settings import GameSettings
from seatloop.rotations import from_angles
from seatloop.samples import GRAVITY_MPS2, Interruption, TelemetrySample, Vector

_UPDATE_BYTES, _WELCOME_BYTES, _LAP_EVENT_BYTES = 328, 408, 212
_UPDATE = Struct("<4x i 8x f 8x 3f 2i 8x 2f 12x i 236x 3f")
_CHASSIS = Struct("<68x f 4x i 52x 4f 144x 4f")
_CAR_NAME = slice(100)  # in the welcome; unconfirmed
_REQUEST = Struct("<3i")
_DEVICE, _VERSION = 1, 1
_HANDSHAKE, _SUBSCRIBE, _DISMISS = 0, 1, 3
_REVERSE_GEAR = 0
_NEAR_THE_LINE_S = 1.0
_FRAME_S = 1 / 60
_CLOCK_ERROR_S = 0.004
_SHORTEST_MOVE_M = 0.005  # over less, the rounding of positions spoils the direction
_FASTEST_REVERSE_MPS = 12.0
_UNEVEN = 0.55


class _Car(NamedTuple):
    lap_time_s: float
    last_lap_s: float
    speed_mps: float
    acceleration_mps2: Vector
    position_m: Vector
    throttle: float
    brake: float


class AssettoCorsaDecoder(Decoder):
    greeting = _REQUEST.pack(_DEVICE, _VERSION, _HANDSHAKE)
    farewell = _REQUEST.pack(_DEVICE, _VERSION, _DISMISS)

    def __init__(self, settings: GameSettings) -> None:
        super().__init__(settings)
        self._clock = GameClock(self.counts)
        self._losses = LossEstimate(self.counts)
        self._hits = HitFinder(_CLOCK_ERROR_S)
        self._course_rad: float | None = None
        self._nose_rad = self._step_s = 0.0
        self._previous: _Car | None = None
        self._previous_arrival_s = 0.0
        self._lap_start_s = 0.0
        self._earlier_lap_start_s = 0.0
        self._name: str | None = None

    def is_companion(self, packet: bytes) -> bool:
        return len(packet) in (_WELCOME_BYTES, _LAP_EVENT_BYTES)

    def reply_to(self, packet: bytes) -> bytes | None:
        if len(packet) != _WELCOME_BYTES:
            return None
        name = car_named(packet[_CAR_NAME], "utf-16-le")["car"] or ""
        self._name = name.partition("%")[0] or None  # junk may follow a percent sign
        return _REQUEST.pack(_DEVICE, _VERSION, _SUBSCRIBE)

    def _parse(self, packet: bytes) -> _Car:
        require(len(packet) == _UPDATE_BYTES and packet.startswith(b"a"))
        fields = unpack(_UPDATE, packet)
        # The game's documents swap the names of the first two accelerations.
        size, speed, left_g, up_g, forward_g, lap_ms, last_lap_ms = fields[:7]
        throttle, brake, gear = fields[7:10]
        require(size == _UPDATE_BYTES)
        return _Car(
            lap_time_s=lap_ms / 1000,
            last_lap_s=last_lap_ms / 1000,
            speed_mps=-speed if gear == _REVERSE_GEAR else speed,
            acceleration_mps2=(
                forward_g * GRAVITY_MPS2,
                left_g * GRAVITY_MPS2,
                up_g * GRAVITY_MPS2,
            ),
            position_m=from_y_up(*fields[10:]),
            throttle=throttle,
            brake=brake,
        )

    def _decode(self, packet: bytes, arrival_s: float) -> list[TelemetrySample]:
        if self.is_companion(packet):
            return []
        car = self._parse(packet)
        moment = self._clock.place(self._running_time_s(car, arrival_s), arrival_s)
        if moment is None:
            return []
        time_s, step_s, interruption = moment
        previous, self._previous, self._previous_arrival_s = self._previous, car, arrival_s
        if previous and not interruption:
            if _teleported(previous, car, step_s):
                interruption = Interruption.RECOVERY
            else:
                self._losses.note(step_s)
        acceleration_mps2 = self._reconciled(None if interruption else previous, car, step_s)
        sample = TelemetrySample(
            time_s=time_s,
            acceleration_mps2=acceleration_mps2,
            forward_speed_mps=car.speed_mps,
            rates_radps=turning_rates(acceleration_mps2[1], car.speed_mps),
            position_m=car.position_m,
            throttle=car.throttle,
            brake=car.brake,
            interruption=interruption,
            **Chassis(car=self._name) | chassis_in(packet, _CHASSIS, _chassis),
        )
        return [sample]

    def _reconciled(self, previous: _Car | None, car: _Car, step_s: float) -> Vector:
        if previous is None:
            self._hits.forget()
            self._course_rad = None
            return car.acceleration_mps2
        # A direction is that of the middle of its step, so a long step's turn shows in the next.
        is_even = step_s > _UNEVEN * self._step_s
        speed_mps, self._step_s = abs(car.speed_mps), step_s
        (x0, y0, _), (x1, y1, _) = previous.position_m, car.position_m
        if dist((x0, y0), (x1, y1)) > _SHORTEST_MOVE_M:
            course_rad = atan2(y1 - y0, x1 - x0)
            if self._course_rad is None:
                self._hits.forget()
            if self._course_rad is None or speed_mps > _FASTEST_REVERSE_MPS:
                is_backing = car.speed_mps < 0
            else:  # as when it bounces off a wall
                is_backing = abs(remainder(course_rad - self._nose_rad, tau)) > pi / 2
            self._course_rad, self._nose_rad = course_rad, course_rad + pi * is_backing
        course_rad = self._course_rad or 0.0
        velocity_mps = (speed_mps * cos(course_rad), speed_mps * sin(course_rad), 0.0)
        attitude = from_angles(0, 0, self._nose_rad)
        return self._hits.reconcile(
            velocity_mps, attitude, car.acceleration_mps2, step_s, finds_hits=is_even
        )

    def _running_time_s(self, car: _Car, arrival_s: float) -> float:
        """Joins the laps into one clock."""
        previous = self._previous
        if previous is None or _teleported(previous, car, _NEAR_THE_LINE_S):
            return self._lap_start_s + car.lap_time_s
        change_s = car.lap_time_s - previous.lap_time_s
        if car.lap_time_s < _NEAR_THE_LINE_S < -change_s:
            # An out lap ends without becoming the last lap.
            timed = 0 <= car.last_lap_s - previous.lap_time_s < _NEAR_THE_LINE_S
            self._earlier_lap_start_s = self._lap_start_s
            self._lap_start_s += car.last_lap_s if timed else previous.lap_time_s + _FRAME_S
        elif previous.lap_time_s < _NEAR_THE_LINE_S < change_s:
            return self._earlier_lap_start_s + car.lap_time_s  # overtaken at the line
        elif car.lap_time_s == previous.lap_time_s == 0 and car != previous:
            # The lap clock has not been started yet.
            self._lap_start_s += max(arrival_s - self._previous_arrival_s, 0.002)
        return self._lap_start_s + car.lap_time_s


def _chassis(rpm: float, gear: int, *wheels: float) -> Chassis:
    return Chassis(gear=gear - 1, rpm=rpm, slip=wheels[:4], suspension_m=wheels[4:])


def _teleported(before: _Car, after: _Car, step_s: float) -> bool:
    speed_mps = max(abs(before.speed_mps), abs(after.speed_mps))
    return overshot(before.position_m, after.position_m, speed_mps, step_s)


DECODER = AssettoCorsaDecoder
