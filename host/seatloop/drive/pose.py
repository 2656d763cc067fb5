"""Where the rig really is, and not where it was told to be. docs/driving.md has the method."""

from math import asin, atan2, cos, exp, expm1, radians, sin, tan, tau

import numpy as np

from seatloop.board.records import TickRecord
from seatloop.board.session import Observer, Session
from seatloop.drive.gyroscope import Trim
from seatloop.drive.whereabouts import Whereabouts
from seatloop.profile import Profile
from seatloop.reference.board import ReferenceBoard
from seatloop.reference.cueing import Pose
from seatloop.reference.kinematics import Kinematics
from seatloop.reference.motion import clamp
from seatloop.rig.loads import loads_of
from seatloop.rig.mechanics import ROW_HZ
from seatloop.system.envelope import Array
from seatloop.ticks.states import Source
from seatloop_fw import wire

_CROSSOVER_S = 2 / tau  # the gyroscope is believed above 0.5 Hz, and the actuators below
_MOST_CORRECTION_RAD = radians(3)
_LEVELLING_S = 5.0  # over which the accelerometer's offset is learnt
_GRAVITY_DOUBT_RAD = radians(0.3)
_SPEED_SMOOTHING_S = 0.008
_CATCH_UP_S = 0.03  # for the rig's speed to become that of its setpoints
_LINK_S = 0.001  # from a tick to its report's arrival, at best
_CLOCK_DRIFT = 1e-3  # far more than two crystals differ by
_STALEST_S = 0.05
_BLIND_S = 0.05
_FIRST_STEPS = 10


class TruePose(Observer):
    """Until it is given a run to `watch`, the rig is taken to be where it rests."""

    def __init__(self, profile: Profile) -> None:
        self.actuators = Whereabouts(profile)
        self._profile, self._legs = profile, profile.leg_count
        self._loads, self._kinematics = loads_of(profile), Kinematics(profile.rig)
        self._row_ticks = profile.ticks(1 / ROW_HZ)
        self._on_legs = np.zeros(6)
        for _ in range(_FIRST_STEPS):
            self._placed = self._place()
        self._asked = self._asked_for()
        self._speed, self._asked_speed = np.zeros(6), np.zeros(6)
        self._correction, self._rates = np.zeros(3), np.zeros(3)
        self._trim = Trim(profile.actuators.closes_loop)
        self._lean_offset: Array | None = None
        self._session: Session | None = None
        self._row_s = self._least_delay_s = 0.0
        self._row_tick: int | None = None
        self._read_tick: int | None = None

    def watch(self, session: Session, reference: ReferenceBoard) -> None:
        """After the reference has become an observer of that session."""
        self._session, self._reference = session, reference
        is_on_rig = session.start.source not in (Source.IMU, Source.INJECTED_IMU)
        self._has_imu = is_on_rig and not self._profile.imu.off_rig
        session.add_observer(self)

    def take_tick(self, record: TickRecord) -> None:
        assert self._session
        self.actuators.take(record, self._reference)
        if record.inputs.flags & wire.IMU_READ and self._has_imu:
            self._read_tick = record.tick
        if record.tick % self._row_ticks == 0:
            self._add_row(record.tick, self._session)

    def at(self, ahead_s: float = 0.0) -> Pose:
        """The pose that long from now: millimetres and radians, from neutral."""
        if self._session and self._row_tick is not None:
            waited_s = self._session.board.port.now_s() - self._least_delay_s - self._row_s
            ahead_s = (ahead_s + waited_s + _LINK_S) * (waited_s < _STALEST_S)
        coasting_s = -_CATCH_UP_S * expm1(-ahead_s / _CATCH_UP_S)
        pose = self._placed + (self.actuators.age_s + coasting_s) * self._speed
        pose += (ahead_s - coasting_s) * self._asked_speed
        x, y, z, roll, pitch, yaw = pose.tolist()
        rolled, pitched, yawed = self._correction.tolist()
        return x, y, z, roll + rolled, pitch + pitched, yaw + yawed

    def _add_row(self, tick: int, session: Session) -> None:
        is_next = self._row_tick == tick - self._row_ticks
        self._row_tick, self._row_s = tick, session.time_of(tick)
        # Reports come in batches. The one that came soonest ties the board's clock to ours.
        delay_s = session.board.port.now_s() - session.time_of(session.board.order.newest_tick)
        slipped_s = self._least_delay_s + _CLOCK_DRIFT / ROW_HZ
        is_late = delay_s - slipped_s > _STALEST_S
        self._least_delay_s = min(slipped_s, delay_s) if is_next and not is_late else delay_s

        placed, asked = self._place(), self._asked_for()
        moved = placed - self._placed
        weight = -expm1(-1 / ROW_HZ / _SPEED_SMOOTHING_S)
        self._speed += weight * (moved * ROW_HZ * is_next - self._speed)
        self._asked_speed += weight * ((asked - self._asked) * ROW_HZ * is_next - self._asked_speed)
        self._placed, self._asked = placed, asked
        is_seen = self._read_tick is not None and session.time_of(self._read_tick) > (
            self._row_s - _BLIND_S
        )
        self._correct(moved[3:], session.start.scales.age_s if is_seen and is_next else None)

    def _correct(self, turned: Array, age_s: float | None) -> None:
        """By what the IMU felt and the actuators don't show, such as backlash and flex."""
        kept, toward = exp(-1 / ROW_HZ / _CROSSOVER_S), 0.0 * turned
        if age_s is not None:
            rates = self._trim.applied(raw := self._felt_rates())
            if self.actuators.is_following:
                self._trim.learn(raw, turned * ROW_HZ)
            felt = (rates + self._rates) / 2 / ROW_HZ + (rates - self._rates) * (
                age_s - self.actuators.age_s
            )
            self._correction += felt - turned
            self._rates = self._speed[3:] = rates
            toward[:2] = self._sag()
        most = _MOST_CORRECTION_RAD + np.abs(toward)
        self._correction = np.clip(toward + kept * (self._correction - toward), -most, most)

    def _felt_rates(self) -> Array:
        """Of roll, pitch and yaw."""
        (x, y, z), (roll, pitch) = self._reference.inertial.rates_radps, self._placed[3:5]
        turning = y * sin(roll) + z * cos(roll)
        return np.array(
            [x + turning * tan(pitch), y * cos(roll) - z * sin(roll), turning / cos(pitch)]
        )

    def _sag(self) -> list[float]:
        """How far gravity says that the rig leans, beyond actuators that may have let go."""
        x, y, z = self._reference.inertial.up
        gap = np.array([atan2(y, z), -asin(clamp(x, 1))]) - self._placed[3:5]
        if self._lean_offset is None or (
            self.actuators.is_first_look and not self.actuators.are_known
        ):
            self._lean_offset = gap
        if self.actuators.are_known:
            self._lean_offset += (gap - self._lean_offset) / ROW_HZ / _LEVELLING_S
            return [0.0, 0.0]
        return [
            each - clamp(each, _GRAVITY_DOUBT_RAD) for each in (gap - self._lean_offset).tolist()
        ]

    def _place(self) -> Array:
        """Forward kinematics, by one step of Newton's method from the last row's pose."""
        positions, lifts = self.actuators.positions, self._loads.lifts
        x, y, z, roll, pitch, yaw = self._on_legs.tolist()
        reached, _ = self._kinematics.solve((x, y, z, roll, pitch, yaw))
        wanted, reached_lifts = lifts(np.array([positions[: self._legs], reached]))
        self._on_legs += (wanted - reached_lifts) @ self._loads.poses
        return np.array(self._profile.on_slides(self._on_legs.tolist(), positions))

    def _asked_for(self) -> Array:
        """The setpoints' pose, roughly: only its speed is used."""
        setpoints = self.actuators.setpoints
        pose = self._loads.lifts(np.array(setpoints[: self._legs])) @ self._loads.poses
        return np.array(self._profile.on_slides(pose.tolist(), setpoints))
