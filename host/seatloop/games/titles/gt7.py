"""Gran Turismo 7, which streams to whoever sends it a heartbeat.

Its reported heave can be false by 10 g, and the shortest packet has no acceleration, so motion
comes from the velocity.
"""

from math import hypot
from struct import Struct

from seatloop.games.car import Car, CarDecoder
from seatloop.games.chassis import Chassis, car_numbered, chassis_in, slip_of, surfaces
from seatloop.games.cleaning.chatter import Chatter
from seatloop.games.fields import require, unpack
from seatloop.games.motion import Track, attitude_from
from seatloop.games.settings import GameSettings
from seatloop.rotations import added, cross
from seatloop.samples import Interruption, TelemetrySample, Vector

_KEY = b"Simulator Interface Packet GT7 ver 0.0"[:32]
# Another program's heartbeat may have chosen the kind of packet, so all four are read.
_NONCE_MASKS = {296: 0xDEADBEAF, 316: 0xDEADBEEF, 344: 0x55FABB4F, 368: 0xDEADBEEF}
_SEED, _SEED_AT, _NONCE = Struct("<I"), 64, Struct("<2I")
_MAGIC = b"0S7G"
_MOTION = Struct("<4x 10f 68x i h 24x H x 2B")
_CHASSIS = Struct("<60x f 12x f 64x B 19x 12f")
_CAR_CODE = Struct("<292x i")
_SURFACES = slice(344, 348)
_LIVE, _PAUSED, _LOADING, _HANDBRAKE = 1, 2, 4, 64
_GEARS = {0: -1, 15: 0}
_RATE_HZ = 60


class GranTurismoDecoder(CarDecoder):
    greeting = b"C"  # the kind of packet that has the surfaces
    greeting_lapses = True

    def __init__(self, settings: GameSettings) -> None:
        super().__init__(settings)
        self._chatter = Chatter()

    def _decode(self, packet: bytes, arrival_s: float) -> list[TelemetrySample]:
        return list(map(self._chatter.excused, super()._decode(packet, arrival_s)))

    def _parse(self, packet: bytes) -> Car | Interruption:
        packet = _decrypted(packet)
        *motion, count, lap, flags, throttle, brake = unpack(_MOTION, packet)
        if flags & _LOADING or lap < 0:
            return Interruption.MENU
        if flags & _PAUSED:
            return Interruption.PAUSE
        x, y, z, w = motion[6:]
        require(abs(hypot(x, y, z, w) - 1) < 0.01)
        forward, right = (_ours(*_turned(axis, (x, y, z), w)) for axis in ((0, 0, -1), (1, 0, 0)))
        chassis = chassis_in(packet, _CHASSIS, _chassis)
        chassis |= chassis_in(packet, _CAR_CODE, car_numbered)
        if codes := packet[_SURFACES]:
            chassis["surface"] = surfaces(codes, kerbs=b"C", loose=b"GDSs")
        pedals = {"throttle": throttle / 255, "brake": brake / 255}
        return Car(
            clock=count / _RATE_HZ,
            track=Track(_ours(*motion[:3]), _ours(*motion[3:6])),
            attitude=attitude_from(forward, right),
            details={**pedals, "handbrake": float(flags & _HANDBRAKE != 0), **chassis},
            state=None if flags & _LIVE else Interruption.REPLAY,
        )


def _decrypted(packet: bytes) -> bytes:
    require(len(packet) in _NONCE_MASKS)
    from Crypto.Cipher import Salsa20  # late, since it is slow to import

    (seed,) = _SEED.unpack_from(packet, _SEED_AT)
    plain = Salsa20.new(_KEY, _NONCE.pack(seed ^ _NONCE_MASKS[len(packet)], seed)).decrypt(packet)
    require(plain.startswith(_MAGIC))
    return plain


def _turned(vector: Vector, imaginary: Vector, real: float) -> Vector:
    """By a unit quaternion."""
    return added(vector, cross(imaginary, added(cross(imaginary, vector), vector, real)), 2)


def _ours(right: float, up: float, rearward: float) -> Vector:
    return (-rearward, -right, up)


def _chassis(rpm: float, speed_mps: float, gears: int, *wheels: float) -> Chassis:
    treads_mps = (rate * radius for rate, radius in zip(wheels[:4], wheels[4:8], strict=True))
    return Chassis(
        gear=_GEARS.get(gears & 15, gears & 15),
        rpm=rpm,
        slip=slip_of(treads_mps, speed_mps),
        suspension_m=wheels[8:],
    )


DECODER = GranTurismoDecoder
