"""BeamNG.drive's MotionSim, with OutGauge for the pedals if it is switched on too.

No recording has confirmed the signs of the packet's angles, rates or vertical acceleration, so
none of them is used: heading comes from the direction of travel, tilt from the up vector, and
vertical acceleration from the world velocity. What remains open is the horizontal acceleration's
two signs, which `[game.axes]` corrects.
"""

from collections import deque
from math import asin, atan2, cos, dist, hypot, pi, remainder, sin, tau
from struct import Struct
from typing import NamedTuple

from seatloop.games.clocks import (
    PERSISTENCE_S,
    ArrivalClock,
    LossEstimate,
    Repeats,
)
from seatloop.games.decoder import Decoder
from seatloop.games.fields import require, unpack
from seatloop.games.motion import LONGEST_STEP_S, Track, teleported, travel_time_s
from seatloop.games.outgauge import OutGauge, is_outgauge
from seatloop.games.settings import GameSettings
from seatloop.samples import Interruption, TelemetrySample, Vector

_SIZE = 88
_MAGIC = b"BNG1"
_LAYOUT = Struct("<4x 8f 4x 3f")
_SHORTEST_MOVE_M = 0.005  # below this, the rounding of positions spoils distance over speed
_SLOWEST_HEADING_MPS = 1.0
_FASTEST_REVERSE_MPS = 12.0


class _Car(NamedTuple):
    track: Track
    forward_mps2: float
    left_mps2: float
    up: Vector


class BeamNgDecoder(Decoder):
    def __init__(self, settings: GameSettings) -> None:
        super().__init__(settings)
        self._clock = ArrivalClock()
        self._losses = LossEstimate(self.counts)
        self._repeats = Repeats(self.counts)
        self._gauge = OutGauge()
        self._recent: deque[bytes] = deque(maxlen=64)
        self._previous: Track | None = None
        self._yaw_rad: float | None = None

    def is_companion(self, packet: bytes) -> bool:
        return is_outgauge(packet)

    def _parse(self, packet: bytes) -> _Car:
        require(len(packet) == _SIZE and packet.startswith(_MAGIC))
        x, y, z, vx, vy, vz, right, forward, up_x, up_y, up_z = unpack(_LAYOUT, packet)
        require(abs(hypot(up_x, up_y, up_z) - 1) < 0.05)
        return _Car(Track((x, y, z), (vx, vy, vz)), forward, -right, (up_x, up_y, up_z))

    def _decode(self, packet: bytes, arrival_s: float) -> list[TelemetrySample]:
        if is_outgauge(packet):
            self._gauge.read(packet, arrival_s)
            return []
        car = self._parse(packet)
        silence_s = self._clock.silence_s(arrival_s)
        if packet in self._recent:
            if not self._repeats.persist(silence_s):
                return []
            time_s = self._clock.place(arrival_s).time_s
            return [TelemetrySample(time_s=time_s, interruption=Interruption.FROZEN)]
        previous = self._previous
        travel_s = _travel_s(previous, car.track) if previous else None
        if travel_s is not None and travel_s < 0 and silence_s < PERSISTENCE_S:
            self.counts.note_late()
            return []
        self._repeats.end()
        self._recent.append(packet)
        self._previous = car.track

        time_s, step_s, interruption = self._clock.place(arrival_s)
        up_mps2 = 0.0
        if previous and not interruption:
            if travel_s is not None and travel_s > 0:
                step_s = travel_s
                self._losses.note(step_s)
            elif travel_s is not None or teleported(previous, car.track, step_s):
                interruption, self._yaw_rad = Interruption.RECOVERY, None
            up_mps2 = (car.track.velocity_mps[2] - previous.velocity_mps[2]) / step_s
        controls = self._gauge.controls(arrival_s)
        yaw = self._heading_rad(car.track.velocity_mps, controls.reversing)
        (vx, vy, _), (up_x, up_y, up_z) = car.track.velocity_mps, car.up
        sample = TelemetrySample(
            time_s=time_s,
            step_s=step_s if previous and not interruption else None,
            acceleration_mps2=(car.forward_mps2, car.left_mps2, up_mps2),
            forward_speed_mps=vx * cos(yaw) + vy * sin(yaw),
            position_m=car.track.position_m,
            roll_rad=asin(max(-1.0, min(1.0, up_x * sin(yaw) - up_y * cos(yaw)))),
            pitch_rad=atan2(up_x * cos(yaw) + up_y * sin(yaw), up_z),
            yaw_rad=yaw,
            throttle=controls.throttle,
            brake=controls.brake,
            handbrake=controls.handbrake,
            interruption=interruption,
            gear=controls.gear,
            rpm=controls.rpm,
        )
        return [sample]

    def _heading_rad(self, velocity: Vector, reversing: bool | None) -> float:
        """The direction of travel, or its opposite if the car seems to be backing up."""
        speed_mps = hypot(velocity[0], velocity[1])
        if speed_mps >= _SLOWEST_HEADING_MPS:
            course = atan2(velocity[1], velocity[0])
            if reversing is None:
                turned_back = self._yaw_rad is not None and cos(course - self._yaw_rad) < 0
                reversing = turned_back and speed_mps < _FASTEST_REVERSE_MPS
            self._yaw_rad = remainder(course + pi, tau) if reversing else course
        return self._yaw_rad or 0.0


def _travel_s(before: Track, after: Track) -> float | None:
    """The physics time between two points on one path, negative if they are out of order."""
    if dist(before.position_m, after.position_m) < _SHORTEST_MOVE_M:
        return None
    travel_s = travel_time_s(before, after)
    if travel_s is None or not 1e-4 < abs(travel_s) <= LONGEST_STEP_S:
        return None
    return None if teleported(before, after, travel_s) else travel_s


DECODER = BeamNgDecoder
