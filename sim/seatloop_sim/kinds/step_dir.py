"""A step and direction drive on a screw, as the manual of the AASD servo drive describes it."""

from typing import Protocol, cast

from seatloop.profile import Profile
from seatloop_sim.kinds.positioner import Positioner
from seatloop_sim.kinds.pulse_counter import PulseCounter
from seatloop_sim.plant.pins import STEP_S, Pins

_SCOPE_US = 0.02  # the resolution of the emulator's edge times
_SWITCH_GAP = 1.5  # from where a home switch opens to the hard stop, in the rig's unit
_FLEX = 0.05  # of the frame, when a screw pushes on its stop with its rated torque
_OVERLOAD_ERROR = 1.0
_OVERLOAD_S = 4.0  # at its peak torque, before it trips
_USUAL_FALL = 1000.0  # an SFX-100's under 50 kg, in mm/s^2
_SLIP_TRAVELS = 0.4


class _Settings(Protocol):
    pulses_per_unit: tuple[float, ...]
    reversed: tuple[bool, ...]
    pulse_us: float
    direction_setup_us: float
    homing: str
    home_margin: float


class StepDrive(Positioner):
    """A leg starts on its lower stop, as if it had dropped. The plant's lag is the smoothing."""

    WIRES = ("pins",)

    def __init__(self, profile: Profile, index: int, seed: int) -> None:
        super().__init__(profile, index, seed)
        drives, travel = cast(_Settings, profile.actuators), profile.travels[index]
        self.pins, self._enable_pin = profile.pins.steppers[index], profile.pins.drive_enable
        self.counter = PulseCounter(drives.pulse_us - _SCOPE_US, drives.direction_setup_us)
        self.has_alarm = self.home_is_dead = False
        self._units_a_pulse = (-1 if drives.reversed[index] else 1) / drives.pulses_per_unit[index]
        self._has_switch = drives.homing == "switch"
        self._home = -travel - drives.home_margin
        self.highest = -self._home + _SWITCH_GAP * self._has_switch
        self.lowest = -self.highest
        self._slip = _SLIP_TRAVELS * travel
        is_leg = index < profile.leg_count
        self._fall = self.strength.fall if self.strength else _USUAL_FALL * is_leg
        self.position = self.lowest if is_leg else profile.park_positions[index] * travel
        self.target = self.position
        self._overloaded_s = 0.0

    def is_powered(self, pins: Pins) -> bool:
        return bool(pins.duty(cast(int, self._enable_pin))) and not self.has_alarm

    def step(self, pins: Pins) -> None:
        pulses = self.counter.count(pins, self.pins[0], self.pins[1])
        if self.is_powered(pins):
            self.target += pulses * self._units_a_pulse
            self.follow(self.target)
            self.meet_end_stops()
            is_stalled = abs(self.target - self.position) > _OVERLOAD_ERROR and abs(self.speed) < 1
            self._overloaded_s = self._overloaded_s + STEP_S if is_stalled else 0.0
            self.has_alarm |= self._overloaded_s >= _OVERLOAD_S
        else:
            self.speed = self.speed - self._fall * STEP_S if self._fall and not self.jammed else 0.0
            self.position += self.speed * STEP_S
            self.meet_end_stops()
            self.target = self.position
            self.forget_targets()

    def contacts(self) -> list[tuple[int, bool]]:
        if self._has_switch:  # it is normally closed
            is_closed = self.position > self._home or self.home_is_dead
        else:
            is_pressing = not self.lowest - _FLEX < self.target < self.highest + _FLEX
            is_closed = is_pressing and abs(self.position) == self.highest and not self.home_is_dead
        return [(self.pins[2], not self.has_alarm), (self.pins[3], is_closed)]

    def reverse(self) -> None:
        self._units_a_pulse *= -1

    def suffer(self, fault: str) -> bool:
        self.home_is_dead |= fault == "home-switch-open"
        self.has_alarm |= fault == "drive-alarm"
        if fault == "steps-lost":  # toward the end at which it has more room
            self.target += self._slip if self.position < 0 else -self._slip
        return fault in ("home-switch-open", "drive-alarm", "steps-lost")
