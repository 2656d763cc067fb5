"""A step and direction drive on a screw, as the manual of the AASD servo drive describes it."""

from typing import Protocol, cast

from seatloop.profile import Profile
from seatloop_sim.kinds.positioner import Positioner
from seatloop_sim.kinds.pulse_counter import PulseCounter
from seatloop_sim.plant.pins import STEP_S, Pins

_SCOPE_US = 0.02  # the resolution of the emulator's edge times
_SWITCH_GAP = 1.5  # from where a home switch opens to the hard stop, in the rig's unit
_FLEX = 0.05  # of the frame, when a screw pushes on its stop with its rated torque
# Torques as multiples of the rated one, and how long the drive bears each (Pn008, Pn012 to Pn015)
_PEAK = 3
_OVERLOADS_S = {2: 8.0, _PEAK: 4.0}
_USUAL_FALL = 1000.0  # an SFX-100's under 50 kg, in mm/s^2
_SLIP_TRAVELS = 0.4


class _Settings(Protocol):
    pulses_per_unit: tuple[float, ...]
    reversed: tuple[bool, ...]
    pulse_us: float
    direction_setup_us: float
    homing: str
    home_margin: float
    brakes: bool


class StepDrive(Positioner):
    """A leg starts on its lower stop, as if it had dropped. The plant's lag is the smoothing."""

    WIRES = ("pins",)

    def __init__(self, profile: Profile, index: int, seed: int) -> None:
        super().__init__(profile, index, seed)
        drives, travel = cast(_Settings, profile.actuators), profile.travels[index]
        self.pins = profile.pins.steppers[index]
        self._enable_pin, self._enabling_level = _enable_of(profile, index)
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
        self._fall *= not drives.brakes
        self.position = self.lowest if is_leg else profile.park_positions[index] * travel
        self.target = self._smoothed = self.position
        self.torque = 0.0
        """What it pushes on a stop or a jam with, as a multiple of its rated torque."""
        self._overloaded_s = dict.fromkeys(_OVERLOADS_S, 0.0)

    def is_powered(self, pins: Pins) -> bool:
        return pins.duty(self._enable_pin) == self._enabling_level and not self.has_alarm

    def step(self, pins: Pins) -> None:
        pulses = self.counter.count(pins, self.pins[0], self.pins[1])
        if self.is_powered(pins):
            self.target += pulses * self._units_a_pulse
            self.follow(self.target)
            self.meet_end_stops()
            self._strain()
            return
        if self.slack is not None:
            self.follow(None)
        else:
            self.speed = self.speed - self._fall * STEP_S if self._fall and not self.jammed else 0.0
            self.position += self.speed * STEP_S
        self.meet_end_stops()
        self.target = self._smoothed = self.position
        self.torque = 0.0
        self.forget_targets()

    def _strain(self) -> None:
        """A position servo pushes harder for as long as any error remains, until it trips."""
        self._smoothed += (self.target - self._smoothed) * STEP_S / self.physics.lag_s
        error = self._smoothed - self.position
        is_overloaded = self.strength is not None and self.strength.load_share >= 1
        is_blocked = self.position == (self.highest if error > 0 else self.lowest)
        if self.jammed or is_blocked or (is_overloaded and error > 0):
            self.torque = min(_PEAK, abs(error) / _FLEX)
        else:
            self.torque = 0.0
        for level, most_s in _OVERLOADS_S.items():
            lasted_s = self._overloaded_s[level] + STEP_S if self.torque >= level else 0.0
            self._overloaded_s[level] = lasted_s
            self.has_alarm |= lasted_s >= most_s

    def contacts(self) -> list[tuple[int, bool]]:
        if self._has_switch:  # it is normally closed
            is_closed = self.position > self._home or self.home_is_dead
        else:
            is_closed = self.torque >= 1 and not self.home_is_dead
        return [(self.pins[2], not self.has_alarm), (self.pins[3], is_closed)]

    def reverse(self) -> None:
        self._units_a_pulse *= -1

    def suffer(self, fault: str) -> bool:
        self.home_is_dead |= fault == "home-switch-open"
        self.has_alarm |= fault == "drive-alarm"
        if fault == "steps-lost":  # toward the end at which it has more room
            self.target += self._slip if self.position < 0 else -self._slip
        return fault in ("home-switch-open", "drive-alarm", "steps-lost")


def _enable_of(profile: Profile, index: int) -> tuple[int, int]:
    """The pin that this drive's enable is wired to, and the level that enables it."""
    pins = profile.pins
    if index in profile.belts and pins.belt_enable is not None:
        return pins.belt_enable, 1
    if pins.drive_release is not None:
        return pins.drive_release, 0
    return cast(int, pins.drive_enable), 1
