"""EA Sports WRC's default `session_update` packet.

That its vectors are in the world frame is inferred from their descriptions. Whether its
acceleration includes gravity is unknown, so motion comes from the velocity.
"""

from math import dist
from struct import Struct

from seatloop.games.car import Car, CarDecoder
from seatloop.games.chassis import Chassis, car_by_engine, chassis_in, fronts_first, slip_of
from seatloop.games.fields import require, unpack
from seatloop.games.motion import Track, attitude_from, from_y_up, true_step_s
from seatloop.rotations import scaled
from seatloop.samples import Interruption

_SIZE = 237
_MOTION = Struct("<8x f 37x 6f 12x 6f 88x 2f 8x f")
_CHASSIS = Struct("<37x 3B x f 76x 4f 16x 4f 24x f")
_ENGINE = Struct("<40x B 144x 2f")  # the gears, and the top and idle revs; unconfirmed
_SHORTEST_TIMED_M = 0.05  # over less, the rounding of positions spoils distance over speed


class WrcDecoder(CarDecoder):
    def _parse(self, packet: bytes) -> Car | Interruption:
        require(len(packet) == _SIZE)
        time_s, *vectors, throttle, brake, handbrake = unpack(_MOTION, packet)
        position, velocity, left, forward = (from_y_up(*vectors[i : i + 3]) for i in (0, 3, 6, 9))
        return Car(
            clock=time_s,
            track=Track(position, velocity),
            attitude=attitude_from(forward, scaled(left, -1)),
            details={"throttle": throttle, "brake": brake, "handbrake": handbrake}
            | dict(chassis_in(packet, _CHASSIS, _chassis) | chassis_in(packet, _ENGINE, _car)),
        )

    def _step_s(self, before: Car, after: Car, interval_s: float) -> float:
        """The clock counts frames, and as a 32-bit float it is coarse after a few hours."""
        if dist(before.track.position_m, after.track.position_m) <= _SHORTEST_TIMED_M:
            return interval_s
        return true_step_s(before.track, after.track, interval_s) or interval_s


def _car(gears: int, top_rpm: float, idle_rpm: float) -> Chassis:
    return car_by_engine(top_rpm, gears, idle_rpm)


def _chassis(gear: int, neutral: int, reverse: int, speed_mps: float, *fields: float) -> Chassis:
    return Chassis(
        gear={reverse: -1, neutral: 0}.get(gear, gear),
        rpm=fields[8],
        suspension_m=fronts_first(fields[:4]),
        slip=slip_of(fronts_first(fields[4:8]), speed_mps),
    )


DECODER = WrcDecoder
