"""BeamNG.drive's MotionSim, with OutGauge for the pedals if it is switched on too.

No recording has confirmed the signs of the packet's angles, rates or vertical acceleration, so
none of them is used: the attitude comes from the up vector and the direction of travel, and the
vertical acceleration from the world velocity. What remains open are the signs of the other two
accelerations, which `[game.axes]` corrects.
"""

from collections import deque
from math import dist, hypot
from struct import Struct
from typing import NamedTuple

from seatloop.games.cleaning.clocks import (
    PERSISTENCE_S,
    ArrivalClock,
    LossEstimate,
    Repeats,
)
from seatloop.games.cleaning.hits import HitFinder
from seatloop.games.decoder import Decoder
from seatloop.games.fields import require, unpack
from seatloop.games.motion import LONGEST_STEP_S, Track, teleported, travel_time_s
from seatloop.games.settings import GameSettings
from seatloop.games.titles.outgauge import OutGauge, is_outgauge
from seatloop.rotations import Matrix, across, added, cross, dot, scaled, to_angles, transpose, unit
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
        self._hits = HitFinder(clock_error_s=0.0)
        self._forward: Vector | None = None

    def is_companion(self, packet: bytes) -> bool:
        return is_outgauge(packet)

    def _parse(self, packet: bytes) -> _Car:
        require(len(packet) == _SIZE and packet.startswith(_MAGIC))
        x, y, z, vx, vy, vz, right, forward, up_x, up_y, up_z = unpack(_LAYOUT, packet)
        up = (up_x, up_y, up_z)
        require(abs(hypot(*up) - 1) < 0.05)
        return _Car(Track((x, y, z), (vx, vy, vz)), forward, -right, unit(up))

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
        velocity, up_mps2 = car.track.velocity_mps, 0.0
        if previous and not interruption:
            if travel_s is not None and travel_s > 0:
                step_s = travel_s
                self._losses.note(step_s)
            elif travel_s is not None or teleported(previous, car.track, step_s):
                interruption, self._forward = Interruption.RECOVERY, None
            up_mps2 = dot(added(velocity, previous.velocity_mps, -1), car.up) / step_s
        if interruption:
            self._hits.forget()
        controls = self._gauge.controls(arrival_s)
        attitude = self._attitude(car, controls.reversing)
        roll, pitch, yaw = to_angles(attitude)
        reported_mps2 = (car.forward_mps2, car.left_mps2, up_mps2)
        sample = TelemetrySample(
            time_s=time_s,
            step_s=step_s if previous and not interruption else None,
            acceleration_mps2=self._hits.reconcile(
                velocity, attitude, reported_mps2, step_s, sees_resets=False
            ),
            forward_speed_mps=dot(velocity, transpose(attitude)[0]),
            position_m=car.track.position_m,
            roll_rad=roll,
            pitch_rad=pitch,
            yaw_rad=yaw,
            throttle=controls.throttle,
            brake=controls.brake,
            handbrake=controls.handbrake,
            interruption=interruption,
            gear=controls.gear,
            rpm=controls.rpm,
        )
        return [sample]

    def _attitude(self, car: _Car, reversing: bool | None) -> Matrix:
        """The nose points along the direction of travel, or against it when the car backs up."""
        travel_mps = across(car.track.velocity_mps, car.up)
        speed_mps = hypot(*travel_mps)
        if speed_mps >= _SLOWEST_HEADING_MPS:
            if reversing is None:
                turned_back = self._forward is not None and dot(travel_mps, self._forward) < 0
                reversing = turned_back and speed_mps < _FASTEST_REVERSE_MPS
            self._forward = scaled(travel_mps, (-1 if reversing else 1) / speed_mps)
        guesses = (
            across(guess, car.up) for guess in (self._forward or (1, 0, 0), (0, 0, 1), (1, 0, 0))
        )
        forward = unit(next(guess for guess in guesses if hypot(*guess) > 0.1))
        self._forward = self._forward and forward
        return transpose((forward, cross(car.up, forward), car.up))


def _travel_s(before: Track, after: Track) -> float | None:
    """The physics time between two points on one path, negative if they are out of order."""
    if dist(before.position_m, after.position_m) < _SHORTEST_MOVE_M:
        return None
    travel_s = travel_time_s(before, after)
    if travel_s is None or not 1e-4 < abs(travel_s) <= LONGEST_STEP_S:
        return None
    return None if teleported(before, after, travel_s) else travel_s


DECODER = BeamNgDecoder
