"""F1 2020 to F1 25. The header's format year decides the layout, whichever game sent it."""

from struct import Struct
from typing import NamedTuple

from seatloop.games.chassis import Chassis, chassis_in, fronts_first, surfaces
from seatloop.games.clocks import PERSISTENCE_S, GameClock, LossEstimate, Moment
from seatloop.games.decoder import Decoder
from seatloop.games.fields import JunkError, require, unpack
from seatloop.games.motion import HitFinder, Track, attitude_from, from_y_up
from seatloop.games.settings import GameSettings
from seatloop.rotations import Matrix, body_rates, dot, to_angles
from seatloop.samples import GRAVITY_MPS2, Interruption, TelemetrySample, Vector

_MOTION_ID, _SESSION_ID, _EVENT_ID, _CAR_TELEMETRY_ID, _LAST_ID = 0, 1, 3, 6, 15
_EXTENDED_MOTION_ID = 13
_CARS = 22
_CAR_MOTION = Struct("<6f 6h 3f 12x")
_PEDALS = Struct("<2x f 4x f")
_PAUSED_AND_SPECTATING = Struct("<14x 2B")
_WHEELS = Struct("<4f 48x 4f")
_KERB, _LOOSE = (1,), range(3, 9)
_UNIT = 32767
_FRAME_S = 1 / 60


class _Year(NamedTuple):
    header: Struct
    motion_bytes: int
    telemetry_bytes: int
    telemetry_stride: int
    drivetrain: Struct = Struct("<15x b H 38x 4B")
    """Gear, rpm and surfaces, in a car's telemetry."""


_SHORT_HEADER, _LONG_HEADER = Struct("<5x B 8s f 4x B x"), Struct("<6x B 8s f 8x B x")
_YEARS = {
    2020: _Year(_SHORT_HEADER, 1464, 1307, 58, Struct("<15x b H 36x 4B")),
    **dict.fromkeys((2021, 2022), _Year(_SHORT_HEADER, 1464, 1347, 60)),
    **dict.fromkeys((2023, 2024, 2025), _Year(_LONG_HEADER, 1349, 1352, 60)),
}


class _Header(NamedTuple):
    year: _Year
    packet_id: int
    session: bytes
    time_s: float
    player: int


class _Car(NamedTuple):
    track: Track
    attitude: Matrix
    forward: Vector
    acceleration_mps2: Vector


class F1Decoder(Decoder):
    def __init__(self, settings: GameSettings) -> None:
        super().__init__(settings)
        self._clock = GameClock(self.counts)
        self._losses = LossEstimate(self.counts)
        self._hits = HitFinder(clock_error_s=_FRAME_S)
        self._previous: _Car | None = None
        self._session: bytes | None = None
        self._ended_session: bytes | None = None
        self._ended_at_s = 0.0
        self._flashed_back = False
        self._suspension: Interruption | None = None
        self._throttle: float | None = None
        self._brake: float | None = None
        self._chassis = Chassis()

    def is_companion(self, packet: bytes) -> bool:
        try:
            return _header(packet).packet_id != _MOTION_ID
        except JunkError:
            return False

    def _parse(self, packet: bytes) -> _Car | None:
        """None while the player only watches."""
        year, packet_id, _, _, player = _header(packet)
        require(packet_id == _MOTION_ID and len(packet) == year.motion_bytes)
        if player >= _CARS:
            return None
        fields = unpack(_CAR_MOTION, packet, year.header.size + player * _CAR_MOTION.size)
        forward = from_y_up(*(part / _UNIT for part in fields[6:9]))
        right = from_y_up(*(part / _UNIT for part in fields[9:12]))
        left_mps2, forward_mps2, up_mps2 = (g * GRAVITY_MPS2 for g in fields[12:])
        return _Car(
            Track(from_y_up(*fields[:3]), from_y_up(*fields[3:6])),
            attitude_from(forward, right),
            forward,
            (forward_mps2, left_mps2, up_mps2),
        )

    def _decode(self, packet: bytes, arrival_s: float) -> list[TelemetrySample]:
        header = _header(packet)
        if header.packet_id != _MOTION_ID:
            self._read_companion(header, packet)
            return []
        car = self._parse(packet)
        moment = self._place(header, arrival_s)
        if moment is None:
            return []
        time_s, step_s, interruption = moment
        interruption = interruption or self._suspension
        previous, self._previous = self._previous, car
        if car is None or interruption:
            self._hits.forget()
            return [
                TelemetrySample(time_s=time_s, interruption=interruption or Interruption.REPLAY)
            ]
        acceleration, interruption = self._hits.check(
            car.track, car.attitude, car.acceleration_mps2, step_s
        )
        rates = None
        if previous and not interruption:
            rates = body_rates(previous.attitude, car.attitude, step_s)
            self._losses.note(step_s)
        # Until 2022, the player's wheels follow the last car. Later they have their own packet.
        wheels_at = header.year.header.size + _CARS * _CAR_MOTION.size
        self._chassis |= chassis_in(packet, _WHEELS, _wheels, wheels_at)
        roll, pitch, yaw = to_angles(car.attitude)
        sample = TelemetrySample(
            time_s=time_s,
            acceleration_mps2=acceleration,
            forward_speed_mps=dot(car.track.velocity_mps, car.forward),
            position_m=car.track.position_m,
            roll_rad=roll,
            pitch_rad=pitch,
            yaw_rad=yaw,
            rates_radps=rates,
            throttle=self._throttle,
            brake=self._brake,
            interruption=interruption,
            **self._chassis,
        )
        return [sample]

    def _place(self, header: _Header, arrival_s: float) -> Moment | None:
        if header.session == self._ended_session and arrival_s - self._ended_at_s < PERSISTENCE_S:
            self.counts.note_late()
            return None
        flashed_back, self._flashed_back = self._flashed_back, False
        session, self._session = self._session, header.session
        if session not in (None, header.session):
            self._ended_session, self._ended_at_s, self._suspension = session, arrival_s, None
            return self._clock.jump(header.time_s, arrival_s, Interruption.RESTART)
        if flashed_back:
            return self._clock.jump(header.time_s, arrival_s, Interruption.FLASHBACK)
        moment = self._clock.place(header.time_s, arrival_s)
        if moment and moment.interruption == Interruption.RESTART and header.time_s > 1:
            return moment._replace(interruption=Interruption.FLASHBACK)  # one with no event
        return moment

    def _read_companion(self, header: _Header, packet: bytes) -> None:
        start = header.year.header.size
        if header.packet_id == _CAR_TELEMETRY_ID and header.player < _CARS:
            require(len(packet) == header.year.telemetry_bytes)
            offset = start + header.player * header.year.telemetry_stride
            self._throttle, self._brake = unpack(_PEDALS, packet, offset)
            self._chassis |= chassis_in(packet, header.year.drivetrain, _drivetrain, offset)
        elif header.packet_id == _EXTENDED_MOTION_ID and header.year.header is _LONG_HEADER:
            self._chassis |= chassis_in(packet, _WHEELS, _wheels, start)
        elif header.packet_id == _SESSION_ID:
            paused, spectating = unpack(_PAUSED_AND_SPECTATING, packet, start)
            self._suspension = (
                Interruption.PAUSE if paused else Interruption.REPLAY if spectating else None
            )
        elif header.packet_id == _EVENT_ID and packet.startswith(b"FLBK", start):
            self._flashed_back = True


def _wheels(*fields: float) -> Chassis:
    return Chassis(suspension_m=fronts_first(fields[:4], 0.001), slip=fronts_first(fields[4:]))


def _drivetrain(gear: int, rpm: int, *codes: int) -> Chassis:
    return Chassis(gear=gear, rpm=rpm, surface=surfaces(fronts_first(codes), _KERB, _LOOSE))


def _header(packet: bytes) -> _Header:
    year = _YEARS.get(int.from_bytes(packet[:2], "little"))
    if year is None or len(packet) < year.header.size:
        raise JunkError
    header = _Header(year, *year.header.unpack_from(packet))
    require(header.packet_id <= _LAST_ID and 0 <= header.time_s < 1e7)
    return header


DECODER = F1Decoder
