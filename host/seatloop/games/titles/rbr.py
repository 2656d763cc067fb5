"""Richard Burns Rally, with the NGP physics plugin.

The length of its physics step isn't published, and its race time jumps at penalties, so the step is
measured. That its yaw angle runs opposite to its yaw rate is inferred.
"""

from math import hypot, radians
from struct import Struct

from seatloop.games.car import Car, CarDecoder
from seatloop.games.chassis import Chassis, chassis_in
from seatloop.games.fields import require, unpack
from seatloop.games.motion import Track
from seatloop.rotations import from_angles, rotate, scaled
from seatloop.samples import GRAVITY_MPS2, Interruption, Vector

_SIZE = 664
_MOTION = Struct("<I 24x 3f 24x 15f")
_CHASSIS = Struct("<44x i 88x f 12x" + 4 * "f 124x")


class RichardBurnsDecoder(CarDecoder):
    counts_steps = True

    def _parse(self, packet: bytes) -> Car | Interruption:
        require(len(packet) == _SIZE and any(packet))
        step, throttle, brake, handbrake, x, y, z, *motion = unpack(_MOTION, packet)
        roll, pitch, yaw = map(radians, motion[:3])
        roll_rate, pitch_rate, yaw_rate = map(radians, motion[6:9])
        # The packet has no magic number, so only its values can vouch for it.
        require(all(0 <= pedal <= 1.01 for pedal in (throttle, brake, handbrake)))
        require(max(map(abs, motion[:3])) <= 360 and hypot(*motion) < 1e5)
        attitude = from_angles(roll, -pitch, -yaw)
        return Car(
            clock=step,
            track=Track((x, y, z), rotate(attitude, _ours(*motion[3:6]))),
            attitude=attitude,
            details={"throttle": throttle, "brake": brake, "handbrake": handbrake}
            | dict(chassis_in(packet, _CHASSIS, _chassis)),
            acceleration_mps2=scaled(_ours(*motion[9:]), GRAVITY_MPS2),
            rates_radps=(roll_rate, -pitch_rate, yaw_rate),
        )


def _ours(forward: float, right: float, up: float) -> Vector:
    return (forward, -right, up)


def _chassis(gear: int, rpm: float, *deflections_m: float) -> Chassis:
    """A spring's deflection is its extension, which falls under load."""
    return Chassis(gear=gear - 1, rpm=rpm, suspension_m=tuple(-each for each in deflections_m))


DECODER = RichardBurnsDecoder
