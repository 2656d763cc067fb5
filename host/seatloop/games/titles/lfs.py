"""Live for Speed's OutSim, classic or with `OutSim Opts`, and its OutGauge for the pedals."""

from math import hypot, tau
from struct import Struct

from seatloop.games.car import Car, CarDecoder
from seatloop.games.chassis import Chassis, chassis_in, fronts_first
from seatloop.games.fields import JunkError, require, unpack
from seatloop.games.motion import Track
from seatloop.games.settings import GameSettings
from seatloop.games.titles.outgauge import Controls, OutGauge, is_outgauge
from seatloop.rotations import from_angles
from seatloop.samples import TelemetrySample

_MAGIC = b"LFST"
_HEADER, _ID, _INPUTS, _DRIVE, _WHEELS = 0x1, 0x2, 0x10, 0x20, 0x80
_BLOCK_BYTES = (4, 4, 4, 60, 20, 12, 8, 160, 8)  # by bit of the options
_CLASSIC_SIZES = (64, 68)
_OPTIONS_BY_SIZE = {272: 0xFF, 280: 0x1FF}
_MOTION = Struct("<I 12f 3i")
_PEDALS = Struct("<2f 8x f")
_DRIVE_BLOCK = Struct("<B 3x f")
_WHEELS_BLOCK = Struct("<" + 4 * "f 28x f 4x")
_METRE = 65536


class LfsDecoder(CarDecoder):
    clock_wrap_s = 2**32 / 1000

    def __init__(self, settings: GameSettings) -> None:
        super().__init__(settings)
        self._gauge = OutGauge()
        self._gauge_controls = Controls()

    def is_companion(self, packet: bytes) -> bool:
        return is_outgauge(packet) and not self.recognises(packet)

    def _options(self, packet: bytes) -> int:
        if options := self.settings.outsim_options:
            require(len(packet) == _bytes_in(options))
            return options
        if len(packet) in _CLASSIC_SIZES and not packet.startswith(_MAGIC):
            return 0
        if len(packet) in _OPTIONS_BY_SIZE:
            return _OPTIONS_BY_SIZE[len(packet)]
        raise JunkError

    def _parse(self, packet: bytes) -> Car:
        options = self._options(packet)
        require(any(packet) and (not options & _HEADER or packet.startswith(_MAGIC)))
        start = 4 * (options & (_HEADER | _ID)).bit_count()
        time_ms, *motion, x, y, z = unpack(_MOTION, packet, start)
        (heading, pitch, roll), (vx, vy, vz) = motion[3:6], motion[9:]
        # The classic packet has no magic number, so only its values can vouch for it.
        require(max(map(abs, motion[3:6])) <= tau and hypot(*motion) < 1e5)
        pedals = unpack(_PEDALS, packet, start + _MOTION.size) if options & _INPUTS else None
        controls = Controls(*pedals) if pedals else self._gauge_controls
        chassis = Chassis(gear=controls.gear, rpm=controls.rpm, car=self._gauge_controls.car)
        for block, layout, read in (
            (_DRIVE, _DRIVE_BLOCK, _drive),
            (_WHEELS, _WHEELS_BLOCK, _wheels),
        ):
            if options & block:
                chassis |= chassis_in(packet, layout, read, _bytes_in(options % block))
        # The game has x to the right and y forward, and its pitch is positive with the nose up.
        return Car(
            clock=time_ms / 1000,
            track=Track((y / _METRE, -x / _METRE, z / _METRE), (vy, -vx, vz)),
            attitude=from_angles(roll, -pitch, heading),
            details={
                "throttle": controls.throttle,
                "brake": controls.brake,
                "handbrake": controls.handbrake,
                **chassis,
            },
        )

    def _decode(self, packet: bytes, arrival_s: float) -> list[TelemetrySample]:
        if self.is_companion(packet):
            self._gauge.read(packet, arrival_s)
            return []
        self._gauge_controls = self._gauge.controls(arrival_s)
        return super()._decode(packet, arrival_s)


def _bytes_in(options: int) -> int:
    return sum(size for bit, size in enumerate(_BLOCK_BYTES) if options >> bit & 1)


def _drive(gear: int, engine_radps: float) -> Chassis:
    return Chassis(gear=gear - 1, rpm=engine_radps * 60 / tau)


def _wheels(*fields: float) -> Chassis:
    """The order, taken to be rear left, rear right, front left, front right, is unconfirmed."""
    return Chassis(suspension_m=fronts_first(fields[0::2]), slip=fronts_first(fields[1::2]))


DECODER = LfsDecoder
