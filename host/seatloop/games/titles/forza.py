"""Forza's Data Out: Sled, Dash, Horizon and Motorsport (2023).

The timestamp moves in steps of about 16 ms, too coarse to differentiate by, so motion comes from
the packet's own acceleration.
"""

from struct import Struct
from typing import NamedTuple

from seatloop.games.chassis import Chassis, car_numbered, chassis_in
from seatloop.games.cleaning.clocks import PERSISTENCE_S, GameClock, LossEstimate
from seatloop.games.cleaning.hits import HitFinder
from seatloop.games.decoder import Decoder
from seatloop.games.fields import require, unpack
from seatloop.games.motion import Track
from seatloop.games.settings import GameSettings
from seatloop.rotations import from_angles, rotate
from seatloop.samples import Interruption, Surface, TelemetrySample, Vector

CLOCK_WRAP_S = 2**32 / 1000

_SLED = Struct("<iI 12x 12f")
_DASH = Struct("<3f 52x f 3x 2B x B")
_DASH_OFFSETS = {232: None, 311: 232, 324: 244, 331: 232}  # by the size of the packet
_CHASSIS = Struct("<16x f 64x 4f 16x 4i 16x 4f 32x 4f")
_CAR_ORDINAL = Struct("<212x i")
_GEAR_AT = 75  # in the dash
_GEARS = {0: -1, 11: 0}
_SLIP_AT_THE_LIMIT = 0.15  # which the game calls 1
_TIMESTAMP_STEP_S = 0.016


class Dash(NamedTuple):
    x_m: float
    y_m: float
    z_m: float
    race_time_s: float
    throttle: float
    """Each pedal runs from 0 to 255."""
    brake: float
    handbrake: float


class Frame(NamedTuple):
    """One packet's fields, or one logged row's, in the game's axes: x right, y up, z forward."""

    race_on: bool
    clock_s: float
    acceleration_mps2: Vector
    velocity_mps: Vector
    rates_radps: Vector
    yaw_pitch_roll_rad: Vector
    dash: Dash | None


class ForzaDecoder(Decoder):
    def __init__(self, settings: GameSettings) -> None:
        super().__init__(settings)
        self._clock = GameClock(self.counts, wrap_s=CLOCK_WRAP_S)
        self._losses = LossEstimate(self.counts)
        self._hits = HitFinder(clock_error_s=_TIMESTAMP_STEP_S)
        self._previous: Frame | None = None
        self._race_time_s = 0.0
        self._changed_s = self._sent_s = 0.0

    def _parse(self, packet: bytes) -> Frame:
        require(len(packet) in _DASH_OFFSETS)
        race_on, timestamp_ms, *motion = unpack(_SLED, packet)
        require(race_on in (0, 1))
        offset = _DASH_OFFSETS[len(packet)]
        dash = Dash(*unpack(_DASH, packet, offset)) if offset else None
        return frame_from(race_on, timestamp_ms, motion, dash)

    def _decode(self, packet: bytes, arrival_s: float) -> list[TelemetrySample]:
        frame, chassis = self._parse(packet), chassis_in(packet, _CHASSIS, chassis_from)
        chassis |= chassis_in(packet, _CAR_ORDINAL, car_numbered)
        if offset := _DASH_OFFSETS[len(packet)]:
            chassis["gear"] = gear_from(packet[offset + _GEAR_AT])
        return self.convert(frame, arrival_s, chassis)

    def convert(
        self, frame: Frame, arrival_s: float, chassis: Chassis | None = None
    ) -> list[TelemetrySample]:
        previous, dash = self._previous, frame.dash
        if previous and frame.clock_s == previous.clock_s and frame != previous:
            return []  # above 64 frames a second, several share a timestamp
        moment = self._clock.place(frame.clock_s, arrival_s)
        if moment is None:
            return []
        self._previous = frame
        time_s, step_s, interruption = moment
        if not frame.race_on:
            self._hits.forget()
            self._sent_s = time_s
            return [TelemetrySample(time_s=time_s, interruption=Interruption.MENU)]
        if previous and any(frame.velocity_mps) and frame[2:] == previous[2:]:
            if not interruption and time_s - self._changed_s < PERSISTENCE_S:
                return []  # packets, and loggers that poll, can outpace the physics
            interruption = Interruption.FROZEN
        else:
            step_s, self._changed_s = time_s - self._sent_s, time_s
        self._sent_s = time_s
        if dash:
            race_step_s, self._race_time_s = dash.race_time_s - self._race_time_s, dash.race_time_s
            if race_step_s < 0:
                interruption = (
                    Interruption.RESTART if dash.race_time_s < 1 else Interruption.FLASHBACK
                )
            elif race_step_s > 0.001 and abs(race_step_s - step_s) < 1.5 * _TIMESTAMP_STEP_S:
                step_s = race_step_s
                if previous and not interruption:
                    self._losses.note(step_s)

        yaw, pitch, roll = frame.yaw_pitch_roll_rad
        acceleration, velocity = _ours(*frame.acceleration_mps2), _ours(*frame.velocity_mps)
        position = _ours(dash.x_m, dash.y_m, dash.z_m) if dash else None
        attitude = from_angles(-roll, pitch, -yaw)
        world_mps = rotate(attitude, velocity)
        if interruption:
            self._hits.forget()
        elif position:
            track = Track(position, world_mps)
            acceleration, interruption = self._hits.check(track, attitude, acceleration, step_s)
        else:
            acceleration = self._hits.reconcile(
                world_mps, attitude, acceleration, step_s, sees_resets=False
            )
        pitch_rate, yaw_rate, roll_rate = frame.rates_radps
        sample = TelemetrySample(
            time_s=time_s,
            step_s=step_s if previous and not interruption else None,
            acceleration_mps2=acceleration,
            forward_speed_mps=velocity[0],
            position_m=position,
            roll_rad=-roll,
            pitch_rad=pitch,
            yaw_rad=-yaw,
            rates_radps=(-roll_rate, pitch_rate, -yaw_rate),
            throttle=dash.throttle / 255 if dash else None,
            brake=dash.brake / 255 if dash else None,
            handbrake=dash.handbrake / 255 if dash else None,
            interruption=interruption,
            **chassis or Chassis(),
        )
        return [sample]


def frame_from(
    race_on: float, timestamp_ms: float, motion: list[float], dash: Dash | None
) -> Frame:
    """`motion` is the packet's twelve numbers from the acceleration to the roll."""
    ax, ay, az, vx, vy, vz, wx, wy, wz, yaw, pitch, roll = motion
    vectors = (ax, ay, az), (vx, vy, vz), (wx, wy, wz), (yaw, pitch, roll)
    return Frame(bool(race_on), timestamp_ms / 1000, *vectors, dash)


def chassis_from(rpm: float, *wheels: float) -> Chassis:
    """Each wheel's slip, then whether each is on a kerb, the roughness, and the suspension."""
    return Chassis(
        rpm=rpm,
        slip=tuple(max(-1.0, _SLIP_AT_THE_LIMIT * slip) for slip in wheels[:4]),
        surface=tuple(
            Surface.KERB if on_kerb else Surface.LOOSE if roughness else Surface.ROAD
            for on_kerb, roughness in zip(wheels[4:8], wheels[8:12], strict=True)
        ),
        suspension_m=wheels[12:],
    )


def gear_from(number: float) -> int:
    return _GEARS.get(round(number), round(number))


def _ours(right: float, up: float, forward: float) -> Vector:
    return (forward, -right, up)


DECODER = ForzaDecoder
