"""The safety states. docs/safety.md says what they guarantee."""

from seatloop.profile import Profile
from seatloop.ticks.states import State
from seatloop_fw import wire

_AT_REST = frozenset({State.DISARMED, State.FAULT})
_WORRIES = wire.STOP_OPEN | wire.OVERLOADED | wire.LINK_SILENT


class Supervisor:
    def __init__(self, profile: Profile, state: State, reason: int, outputs_enabled: bool) -> None:
        self.state = state
        self.reason = reason
        self.live = False
        """Whether the source is giving motion."""
        self._outputs_enabled = outputs_enabled
        self._ramp_ticks = profile.ticks(profile.safety.ramp_s)
        self._settle_ticks = profile.ticks(profile.safety.settle_s)
        self._imu_timeout_ticks = profile.ticks(profile.imu.timeout_s)
        self._park_ticks = round(profile.park_ramp_s * profile.board.rate_hz)
        self._let_down_ticks = round(profile.let_down_s * profile.board.rate_hz)
        self._homes = profile.actuators.homes
        self._faded_in = self._engaged = self._parked = self._settled = self._blind = 0
        self.is_engaged = False
        """Whether the limiter moves the rig: from the arming ramp until a park has settled."""
        self.is_letting_down = False
        """Whether the rig has parked, and the actuators are lowering it by themselves."""
        self.parking = 0.0
        """How far the rig has gone to its park position."""
        self.blend = 0.0
        """The share of the motion that reaches the rig."""
        self.offset = 1.0
        """The remaining weight of the position at arming, which ramps from 1 to 0."""

    @property
    def armed(self) -> bool:
        return self.state not in _AT_REST

    @property
    def driving(self) -> bool:
        return self._outputs_enabled and self.state not in _AT_REST

    def step(self, inputs: int, command: int, *, blind: bool, trip: int) -> None:
        self._blind = self._blind + 1 if blind else 0
        if command or trip or blind or inputs & _WORRIES:
            self._react(inputs, command, trip)
        if self.blend == 1 and self.live and self.state is State.RUNNING:
            return  # the usual case: running, with the ramps finished
        if inputs & wire.NOT_READY and not self._engaged:
            if self.state is State.PARKING:
                self._turn_off()
            elif self.state is State.ARMING and self._homes:
                self.state = State.HOMING
        elif self.armed:
            self._ramp(is_ready=not inputs & wire.NOT_READY)
        self.is_letting_down = self._settled >= self._settle_ticks
        self.is_engaged = self._engaged > 0 and not self.is_letting_down
        self.parking = _smoothstep(self._parked / (self._park_ticks or 1))
        self.blend = _smoothstep(self._faded_in / self._ramp_ticks)
        self.offset = 1 - _smoothstep(self._engaged / self._ramp_ticks)

    def _react(self, inputs: int, command: int, trip: int) -> None:
        if command == wire.CLEAR and self.state is State.FAULT:
            self._enter(State.DISARMED, wire.NO_REASON)
        elif command == wire.ARM and self.state is State.DISARMED:
            self._enter(State.ARMING, wire.NO_REASON)

        if self.armed and inputs & wire.STOP_OPEN and self._outputs_enabled:
            self._enter(State.FAULT, wire.EMERGENCY_STOP)
        elif self.armed and trip:
            self._enter(State.FAULT, trip)
        elif self.armed and inputs & wire.OVERLOADED:
            self._enter(State.FAULT, wire.OVERRUN)
        elif command == wire.STOP and self.state is not State.FAULT:
            self._enter(State.FAULT, wire.HOST_STOP)
        elif self.armed and self.reason in (wire.NO_REASON, wire.PARKED):
            if inputs & wire.LINK_SILENT:
                self._enter(State.PARKING, wire.LINK_LOST)
            elif self._blind >= self._imu_timeout_ticks:
                self._enter(State.PARKING, wire.IMU_LOST)
            elif command == wire.PARK:
                self._enter(State.PARKING, wire.PARKED)

    def _ramp(self, *, is_ready: bool) -> None:
        if self.state is State.HOMING:
            self.state = State.ARMING
        parking = self.state is State.PARKING
        self._engaged += self._engaged < self._ramp_ticks
        if self.live and not parking:
            self._faded_in += self._faded_in < self._ramp_ticks
        elif self._faded_in:
            self._faded_in -= 1
        if self._engaged < self._ramp_ticks:
            return
        if not parking:
            self.state = State.RUNNING if self.live else State.HOLDING
        elif not self._faded_in and self._parked < self._park_ticks:
            self._parked += 1
        elif not self._faded_in:
            self._settled += 1
            if self._settled >= self._settle_ticks + (0 if is_ready else self._let_down_ticks):
                self._turn_off()

    def _turn_off(self) -> None:
        self._enter(State.DISARMED if self.reason == wire.PARKED else State.FAULT, self.reason)

    def _enter(self, state: State, reason: int) -> None:
        self.state, self.reason = state, reason
        if not self.armed:
            self._faded_in = self._engaged = self._parked = self._settled = 0


def _smoothstep(share: float) -> float:
    return share * share * (3 - 2 * share)
