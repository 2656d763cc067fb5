"""The whole board in floating point: given what a tick took in, what it should have put out."""

from collections.abc import Callable, Sequence
from math import hypot

from seatloop.profile import Profile
from seatloop.reference.arbiter import Arbiter
from seatloop.reference.crash_detector import CrashDetector
from seatloop.reference.crash_records import CrashEvent
from seatloop.reference.cueing import Pose, Washout
from seatloop.reference.effects import EffectsStage
from seatloop.reference.estimator import Estimator
from seatloop.reference.extras import ExtraAxes
from seatloop.reference.inertial import Inertial
from seatloop.reference.kinematics import Kinematics
from seatloop.reference.limiter import Limiter
from seatloop.reference.loop import Loop
from seatloop.reference.motion import Differentiator, Motion, interruption
from seatloop.reference.safety import Supervisor
from seatloop.rig.payload import head_from_pivot_m
from seatloop.ticks import RunStart, TickInputs
from seatloop.ticks.readings import Reading
from seatloop.ticks.states import Source, State
from seatloop_fw import wire

Axes = Sequence[float]


class ReferenceBoard:
    def __init__(
        self, profile: Profile, start: RunStart, notify: Callable[[CrashEvent], None]
    ) -> None:
        self._notify = notify
        self.restart(profile, start)

    def restart(self, profile: Profile, start: RunStart) -> None:
        """Begin as the board does at a START."""
        rate_hz, legs = profile.board.rate_hz, profile.leg_bank
        self.arbiter = arbiter = Arbiter()
        self._follows_imu = start.source in (Source.IMU, Source.INJECTED_IMU)
        self.inertial = Inertial(
            profile.imu,
            start.calibration,
            start.scales,
            rate_hz,
            arbiter,
            is_source=self._follows_imu,
        )
        self.supervisor = Supervisor(profile, start.state, start.reason, start.outputs_enabled)
        self.limiter = Limiter(profile, start.positions or [0.0] * profile.actuator_count)
        self.loop = None
        if profile.actuators.closes_loop:
            self.loop = profile.actuators.part(Loop, ".reference")(legs, arbiter)
        self.pose: Pose = (0, 0, 0, 0, 0, 0)
        self.car: Motion | None = None
        """The latest sample that the cueing was given. None after an interruption."""
        self.next_game: Profile | None = None
        """The profile that the next SWITCH takes up."""
        self._source = start.source
        self._takes_axes, self._is_probing = (start.source is s for s in (Source.AXES, Source.DUTY))
        self._interval_s = 1 / rate_hz
        self._travel = profile.rig.travel
        self._kinematics = Kinematics(profile.rig)
        self._targets = [0.0] * profile.actuator_count
        self._bank_count = legs.actuator_count
        self._slack_belts = [-1.0] * (profile.actuator_count - legs.actuator_count)
        self._homed = [-1.0] * legs.actuator_count if profile.actuators.homes else None
        self._axes: Axes = [0.0] * profile.actuator_count
        self.switch(profile)

    def switch(self, profile: Profile) -> None:
        """Begin afresh the stages whose settings may differ from game to game."""
        rate_hz, arbiter = profile.board.rate_hz, self.arbiter
        self.next_game = None
        self.detector = CrashDetector(
            "car", profile.crash, self._notify, trimmed=True, arbiter=arbiter
        )
        self.estimator = Estimator(profile.estimator, arbiter)
        head_m = hypot(*head_from_pivot_m(profile))
        self.washout = Washout(profile.cueing, rate_hz, arbiter, head_m=head_m)
        self._effects = EffectsStage(profile) if profile.effects.gains else None
        self._extras = ExtraAxes(profile.extras, rate_hz) if profile.extras.fitted() else None
        self._differentiator = Differentiator(profile.estimator.max_interval_s)
        self._stale_ticks = profile.ticks(profile.safety.stale_s)
        self._silent_ticks = self._sequence = 0

    def step(self, time_s: float, inputs: TickInputs, sample: Reading | Axes | None) -> None:
        """`sample` is the one that this tick took from the link, if it took one."""
        self.arbiter.firmware, self.arbiter.adopted = inputs.decisions, None
        imu_was_read = bool(inputs.flags & wire.IMU_READ)
        if imu_was_read:
            self.inertial.update(inputs.counts)
        motion = self._motion(time_s, inputs, sample)
        if inputs.command == wire.END_INPUT:
            motion = interruption(time_s)
        elif inputs.command == wire.SWITCH and self.next_game:
            self.switch(self.next_game)
        if motion:
            self._follow(motion)
        self.supervisor.step(
            inputs.flags,
            inputs.command,
            blind=not imu_was_read and self._source is Source.IMU,
            trip=self.loop.trip if self.loop else inputs.trip,
        )
        self._move(inputs)
        self.washout.in_impact = self.detector.in_impact

    def catch_up(self, state: State, reason: int, peaks_g: tuple[float, float]) -> None:
        """After lost reports, copy the board's latched state. The filters converge unaided."""
        self.supervisor.state, self.supervisor.reason = state, reason
        self.estimator.braking.sure_g, self.estimator.cornering.sure_g = peaks_g

    def _motion(
        self, time_s: float, inputs: TickInputs, sample: Reading | Axes | None
    ) -> Motion | None:
        if self._follows_imu and inputs.flags & wire.IMU_READ:
            self._silent_ticks = 0
            rates_radps = self.inertial.rates_radps
            reading = Reading(time_s=time_s, interval_s=self._interval_s, rates_radps=rates_radps)
            return Motion(reading, self.inertial.acceleration())
        if sample is None:
            self._silent_ticks += 1
            if self._silent_ticks != self._stale_ticks:
                return None
            self._differentiator.forget()
            return interruption(time_s)
        self._silent_ticks = 0
        if not isinstance(sample, Reading):
            self._axes, self.supervisor.live = sample, True
            return None
        if (inputs.sequence - self._sequence) & wire.SEQUENCE_MASK != 1:
            self._differentiator.forget()
        self._sequence = inputs.sequence
        sample.time_s = time_s
        return self._differentiator.take(sample)

    def _follow(self, motion: Motion) -> None:
        self.estimator.take(motion, colliding=self.detector.take(motion))
        if motion.broken:
            self.washout.ease()
        if motion.reading.interrupted:
            self.supervisor.live, self.car = False, None
        elif motion.acceleration:
            self.supervisor.live, self.car = True, motion
            if self._effects:
                self._effects.feel(motion.reading.effects)
            felt_mps2, reading = motion.acceleration.felt_mps2, motion.reading
            self.washout.feel(felt_mps2, reading.rates_radps, reading.cue_scale)
            if self._extras:
                self._extras.feel(felt_mps2, reading)

    def _move(self, inputs: TickInputs) -> None:
        supervisor, limiter, loop = self.supervisor, self.limiter, self.loop
        blend = supervisor.blend
        share = blend * limiter.scale
        pose = self.washout.step()
        if self._effects:
            pose = self._effects.add_to(pose, self.washout.level)
        x, y, z, roll, pitch, yaw = pose
        self.pose = (x * share, y * share, z * share, roll * share, pitch * share, yaw * share)
        extras = self._extras.step(self.washout.level) if self._extras else ()
        probing = self._is_probing
        if supervisor.is_engaged and not probing:
            if self._takes_axes:
                targets, strain = [axis * blend for axis in self._axes], 0.0
            else:
                targets = self._targets
                strain = self._kinematics.place(self.pose, targets, self._travel)
                if extras:
                    targets[-len(extras) :] = [position * blend for position in extras]
            limiter.move(targets, strain, supervisor.offset, supervisor.parking)
        else:
            found = loop.positions(inputs.pot_counts) if loop else self._homed or limiter.positions
            limiter.rest(found[: self._bank_count] + self._slack_belts)

        applied = inputs.efforts or inputs.duties
        if loop and supervisor.is_letting_down and supervisor.driving and not probing:
            loop.let_down(inputs.pot_counts, applied)
        elif loop and supervisor.driving:
            axes = self._axes[: self._bank_count]
            commands = [axis * blend for axis in axes] if probing else inputs.commanded
            loop.step(commands, inputs.pot_counts, applied, probing=probing)
        elif loop:
            loop.rest(inputs.pot_counts)
