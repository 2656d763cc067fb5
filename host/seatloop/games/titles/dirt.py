"""DiRT Rally and DiRT Rally 2.0, with `extradata="3"`.

The packet's g fields leave out collisions in 2.0, so motion comes from its velocity. Its running
time is stamped on sending, and strays from the physics by a factor of two either way: it places
events, and is never divided by.
"""

from math import ceil, dist, hypot
from struct import Struct
from typing import NamedTuple

from seatloop.games.chassis import Chassis, car_by_engine, chassis_in, fronts_first, slip_of
from seatloop.games.cleaning.clocks import PERSISTENCE_S, GameClock, LossEstimate
from seatloop.games.decoder import Decoder
from seatloop.games.fields import require, unpack
from seatloop.games.motion import (
    LONGEST_STEP_S,
    Track,
    attitude_from,
    from_y_up,
    teleported,
    travel_time_s,
)
from seatloop.games.settings import GameSettings
from seatloop.rotations import Matrix, body_rates, to_angles
from seatloop.samples import Interruption, TelemetrySample

_SIZE = 264
_LAYOUT = Struct("<2f 8x 3f 4x 9f 48x f 4x f 8x 2f")
_CHASSIS = Struct("<28x f 36x 4f 16x 4f 16x f 12x f 100x 3f")
_REVERSE_GEAR = 10  # in the first game; 2.0 sends -1
_PHYSICS_STEP_S = 1 / 60


class _Car(NamedTuple):
    running_time_s: float
    stage_time_s: float
    track: Track
    attitude: Matrix
    throttle: float
    brake: float
    reports_no_g: bool


class DirtDecoder(Decoder):
    def __init__(self, settings: GameSettings) -> None:
        super().__init__(settings)
        self._clock = GameClock(self.counts)
        self._losses = LossEstimate(self.counts)
        self._previous: _Car | None = None

    def _parse(self, packet: bytes) -> _Car:
        require(len(packet) == _SIZE)
        fields = unpack(_LAYOUT, packet)
        position, velocity, right, forward = (from_y_up(*fields[i : i + 3]) for i in (2, 5, 8, 11))
        throttle, brake, lateral_g, longitudinal_g = fields[14:]
        return _Car(
            running_time_s=fields[0],
            stage_time_s=fields[1],
            track=Track(position, velocity),
            attitude=attitude_from(forward, right),
            throttle=throttle,
            brake=brake,
            reports_no_g=lateral_g == longitudinal_g == 0,
        )

    def _decode(self, packet: bytes, arrival_s: float) -> list[TelemetrySample]:
        car = self._parse(packet)
        moment = self._clock.place(car.running_time_s, arrival_s)
        if moment is None:
            return []
        previous, step_s, rates, interruption = self._previous, None, None, moment.interruption
        if previous is not None and not interruption and _stands_still(previous, car):
            # Packets can outpace the physics, so a brief standstill is no pause.
            if car.running_time_s - previous.running_time_s < PERSISTENCE_S:
                return []
            return [TelemetrySample(time_s=moment.time_s, interruption=Interruption.PAUSE)]
        if previous is not None:
            step_s = _step_s(previous, car, moment.interval_s)
            interruption = _break_between(previous, car, step_s, interruption)
            if not interruption:
                rates = body_rates(previous.attitude, car.attitude, step_s)
                self._losses.note(step_s)
        self._previous = car
        roll, pitch, yaw = to_angles(car.attitude)
        sample = TelemetrySample(
            time_s=moment.time_s,
            step_s=None if interruption else step_s,
            velocity_mps=car.track.velocity_mps,
            position_m=car.track.position_m,
            roll_rad=roll,
            pitch_rad=pitch,
            yaw_rad=yaw,
            rates_radps=rates,
            throttle=car.throttle,
            brake=car.brake,
            interruption=interruption,
            **chassis_in(packet, _CHASSIS, _chassis),
        )
        return [sample]


def _chassis(speed_mps: float, *fields: float) -> Chassis:
    gear, tens_of_rpm, top, idle, gears = fields[8:]
    return car_by_engine(10 * top, gears, 10 * idle) | Chassis(
        gear=-1 if gear == _REVERSE_GEAR else round(gear),
        rpm=10 * tens_of_rpm,
        suspension_m=fronts_first(fields[:4], 0.001),
        slip=slip_of(fronts_first(fields[4:8]), speed_mps),
    )


def _stands_still(before: _Car, after: _Car) -> bool:
    """Whether the physics has stopped. A car waiting at the start, at exactly 0 m/s, has not."""
    if after.track != before.track:
        return False
    return any(after.track.velocity_mps) or after.stage_time_s == before.stage_time_s > 0


def _step_s(before: _Car, after: _Car, interval_s: float) -> float:
    """Physics time between two packets.

    The stage clock is exact, but stops outside the timed stage and jumps at penalties. Distance
    over speed always runs, but says nothing at rest or in a hard hit. With neither, the interval
    is rounded up to whole steps, which can only understate an acceleration.
    """
    longest_s = 2 * interval_s + 3 * _PHYSICS_STEP_S
    stage_s = after.stage_time_s - before.stage_time_s
    travel_s = travel_time_s(before.track, after.track)
    if travel_s is not None and not 0.001 < travel_s < longest_s:
        travel_s = None
    if 0.001 < stage_s < longest_s and (travel_s is None or travel_s < 1.3 * stage_s):
        return _snapped(stage_s)
    if travel_s is not None:
        return _snapped(travel_s)
    return ceil(interval_s / _PHYSICS_STEP_S - 0.01) * _PHYSICS_STEP_S or _PHYSICS_STEP_S


def _snapped(step_s: float) -> float:
    """Removes the rounding of 32-bit floats from a whole number of physics steps."""
    whole_s = max(1, round(step_s / _PHYSICS_STEP_S)) * _PHYSICS_STEP_S
    return whole_s if abs(step_s - whole_s) < 0.15 * _PHYSICS_STEP_S else step_s


def _break_between(
    before: _Car, after: _Car, step_s: float, by_clock: Interruption | None
) -> Interruption | None:
    moved = teleported(before.track, after.track, step_s)
    if (moved or by_clock) and after.stage_time_s < before.stage_time_s:
        return Interruption.RESTART if after.stage_time_s < 1 else Interruption.FLASHBACK
    if by_clock:
        return by_clock
    put_down_in_place = (
        after.reports_no_g
        and hypot(*after.track.velocity_mps) < 0.5
        and dist(before.track.velocity_mps, after.track.velocity_mps) > 1
    )
    if moved or put_down_in_place:
        return Interruption.RECOVERY
    return Interruption.GAP if step_s > LONGEST_STEP_S else None


DECODER = DirtDecoder
