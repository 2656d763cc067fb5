"""F1, 2018 to 2026. The header's format year decides the layout, whichever game it is."""

from math import hypot
from struct import Struct
from typing import NamedTuple

from seatloop.games.chassis import Chassis, chassis_in, fronts_first, surfaces
from seatloop.games.cleaning.clocks import PERSISTENCE_S, GameClock, LossEstimate, Moment
from seatloop.games.cleaning.damage import Damage, damage_of_parts
from seatloop.games.cleaning.hits import HitFinder
from seatloop.games.decoder import Decoder
from seatloop.games.fields import JunkError, require, unpack
from seatloop.games.motion import Track, attitude_from, from_y_up
from seatloop.games.settings import GameSettings
from seatloop.games.titles.f1_years import YEARS, Records, Year
from seatloop.rotations import Matrix, body_rates, dot, to_angles
from seatloop.samples import GRAVITY_MPS2, Interruption, TelemetrySample, Vector

_MOTION_ID, _SESSION_ID, _EVENT_ID, _CAR_TELEMETRY_ID, _LAST_ID = 0, 1, 3, 6, 16
_EXTENDED_MOTION_ID = 13
_SESSION = Struct("<8x B 5x 2B")
_WHEELS = Struct("<4f 48x 4f")
_KERB, _LOOSE = (1,), range(3, 9)
_UNIT = 32767
_FRAME_S = 1 / 60
_STOPPED_MPS = 1.0
_LEGACY_BYTES = 1289  # the one packet of F1 2017, which later games can imitate
_LATEST_LIKELY_YEAR = 2040


class _Header(NamedTuple):
    year: Year
    packet_id: int
    session: bytes
    time_s: float
    player: int

    def players(self, records: Records, packet: bytes) -> int:
        """Where the player's record starts."""
        require(len(packet) == records.packet_bytes)
        return self.year.header.size + self.player * records.stride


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
        self._damage = Damage()

    def is_companion(self, packet: bytes) -> bool:
        try:
            return _header(packet).packet_id != _MOTION_ID
        except JunkError:
            return False

    def objection(self, packet: bytes) -> str | None:
        year = int.from_bytes(packet[:2], "little")
        if max(YEARS) < year <= _LATEST_LIKELY_YEAR:
            name = f"format {year}"
        elif len(packet) == _LEGACY_BYTES:
            name = "legacy format, of 2017"
        else:
            return None
        return (
            f"These look like packets in F1's {name}, and formats {min(YEARS)} to {max(YEARS)} can "
            "be read. Choose one of those as the UDP Format, in the game's telemetry settings."
        )

    def _parse(self, packet: bytes) -> _Car | None:
        """None while the player only watches."""
        header = _header(packet)
        year, offset = header.year, header.players(header.year.motion, packet)
        require(header.packet_id == _MOTION_ID)
        if header.player >= year.cars:
            return None
        fields = unpack(year.motion.fields, packet, offset)
        forward = from_y_up(*(part / _UNIT for part in fields[6:9]))
        right = from_y_up(*(part / _UNIT for part in fields[9:12]))
        left_mps2, forward_mps2, up_mps2 = (g * GRAVITY_MPS2 / year.g_steps for g in fields[12:])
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
            self._damage = Damage()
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
        wheels_at = header.year.header.size + header.year.cars * header.year.motion.stride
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
            # The figure comes up to half a second late. By then a crash that has stopped the car
            # is over, and the figure would start another.
            **self._damage if hypot(*car.track.velocity_mps) > _STOPPED_MPS else Damage(),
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
        year, start = header.year, header.year.header.size
        is_driving = header.player < year.cars
        if header.packet_id == _CAR_TELEMETRY_ID and is_driving:
            offset = header.players(year.telemetry, packet)
            pedals = unpack(year.telemetry.fields, packet, offset)
            self._throttle, self._brake = (pedal / year.pedal_steps for pedal in pedals)
            self._chassis |= chassis_in(packet, year.drivetrain, _drivetrain, offset)
        elif header.packet_id == year.damage_id and is_driving:
            harms = unpack(year.damage.fields, packet, header.players(year.damage, packet))
            self._damage = damage_of_parts(harms, 100)
        elif header.packet_id == _EXTENDED_MOTION_ID:
            self._chassis |= chassis_in(packet, _WHEELS, _wheels, start)
        elif header.packet_id == _SESSION_ID:
            formula, paused, spectating = unpack(_SESSION, packet, start)
            self._chassis["car"] = f"class {formula}"  # such as F1, classic or F2; unconfirmed
            self._suspension = (
                Interruption.PAUSE if paused else Interruption.REPLAY if spectating else None
            )
        elif header.packet_id == _EVENT_ID and packet.startswith(b"FLBK", start):
            self._flashed_back = True


def _wheels(*fields: float) -> Chassis:
    return Chassis(suspension_m=fronts_first(fields[:4], 0.001), slip=fronts_first(fields[4:]))


def _drivetrain(gear: int, rpm: int, *codes: int) -> Chassis:
    return Chassis(gear=gear, rpm=rpm, surface=surfaces(fronts_first(codes), _KERB, _LOOSE) or None)


def _header(packet: bytes) -> _Header:
    year = YEARS.get(int.from_bytes(packet[:2], "little"))
    if year is None or len(packet) < year.header.size:
        raise JunkError
    header = _Header(year, *year.header.unpack_from(packet))
    require(header.packet_id <= _LAST_ID and 0 <= header.time_s < 1e7)
    return header


DECODER = F1Decoder
