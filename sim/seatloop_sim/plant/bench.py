"""Everything on the bench but the board: actuators, the platform, the IMU and the switches."""

from collections.abc import Callable, Iterator
from math import cos, sin
from typing import Literal

from seatloop.profile import Profile
from seatloop.samples import ImuSample
from seatloop_sim.imu import Chip, MotionLog, Playback, make_chip
from seatloop_sim.kinds.controller import stand_in_for
from seatloop_sim.plant.actuator import Actuator
from seatloop_sim.plant.pins import STEP_S, Pins
from seatloop_sim.plant.platform import Platform

_SETTLING_STEPS = 100


class Plant:
    """Built and wired as the profile says. Change its parts to make it differ."""

    def __init__(self, profile: Profile, *, imu: str | None = "mpu6050", seed: int = 0) -> None:
        self.profile = profile
        self.steps = 0
        self.pins = Pins()
        self.platform = Platform(profile)
        self.actuators: list[Actuator] = []
        for bank in profile.banks:
            kind = bank.actuators.part(Actuator, bank.actuators.simulator)
            self.actuators += [kind(bank, n, seed + n) for n in range(bank.actuator_count)]
        for leg in self.actuators[: profile.leg_count]:
            leg.join(self.actuators[: profile.leg_count])
        self.controller = stand_in_for(profile.leg_bank, self.actuators)
        """The rig's own controller, if it has one."""
        self.imu_yaw_rad = 0.0
        """How far the IMU is turned to the left on its mounting."""
        self._short: dict[int, tuple[float, float]] = {}
        if any(positions := [actuator.position for actuator in self.actuators]):
            for _ in range(_SETTLING_STEPS):  # or the IMU would feel the jump to the start pose
                self.platform.step(positions)
        self._felt = MotionLog(STEP_S)
        self.imu: Chip | None = make_chip(imu, self._felt, seed=seed) if imu else None
        self.bus: Literal["working", "unplugged", "held"] = "working"
        self.stop_pressed = False
        self.button_pressed = False
        self.jumper: tuple[int, int] | None = None
        """A wire from an output pin to an input pin."""
        self.watchers: list[Callable[[Plant], None]] = []
        """Called after every step."""

    @property
    def time_s(self) -> float:
        return self.steps * STEP_S

    @property
    def is_powered(self) -> bool:
        """Whether any actuator is being driven."""
        return any(actuator.is_powered(self.pins) for actuator in self.actuators)

    def step(self) -> None:
        if self.controller:
            self.controller.step()
        for actuator in self.actuators:
            actuator.step(self.pins)
        self.pins.end_step()
        positions = [actuator.position for actuator in self.actuators]
        for index, (start, share) in self._short.items():
            positions[index] = start + share * (positions[index] - start)
        felt = self.platform.step(positions)
        self._felt.append(_turned(felt, self.imu_yaw_rad) if self.imu_yaw_rad else felt)
        self.steps += 1
        for watcher in self.watchers:
            watcher(self)

    def steps_without_pins(self) -> int:
        """How many of the next steps don't depend on the board's pins."""
        return min(actuator.steps_without_pins(self.pins) for actuator in self.actuators)

    def swap(self, first: int, second: int) -> None:
        """Exchange all the wires of two actuators."""
        one, other = self.actuators[first], self.actuators[second]
        for name in one.WIRES:
            vars(one)[name], vars(other)[name] = vars(other)[name], vars(one)[name]

    def shorten(self, index: int, share: float) -> None:
        """From where it stands, let only this share of an actuator's motion reach the platform."""
        self._short[index] = (self.actuators[index].position, share)

    def analog_inputs(self) -> list[tuple[int, int]]:
        return [reading for actuator in self.actuators for reading in actuator.analog_inputs()]

    def grounded_pins(self) -> list[int]:
        """The input pins that are held low. Contacts that share one are in series."""
        pins = self.profile.pins
        contacts = [
            (pins.emergency_stop, not self.stop_pressed),
            (pins.button, self.button_pressed),
        ]
        for actuator in self.actuators:
            contacts += actuator.contacts()
        opened = {pin for pin, is_closed in contacts if not is_closed}
        return [pin for pin, _ in contacts if pin is not None and pin not in opened]

    def chip_at(self, address: int) -> Chip | None:
        answers = self.imu and self.bus == "working" and self.imu.address == address
        return self.imu if answers else None

    def play_imu(self, samples: Iterator[ImuSample], start_s: float) -> None:
        """Take the IMU off the rig and move it as a recording says, adding no error of its own."""
        if self.imu:
            self.imu.motion = Playback(samples, start_s)
            self.imu.ideal = True


def _turned(felt: tuple[float, ...], yaw_rad: float) -> tuple[float, ...]:
    """The specific force and the rates, as an IMU that is turned about z reads them."""
    (x, y, z, roll, pitch, yaw), c, s = felt, cos(yaw_rad), sin(yaw_rad)
    return (c * x + s * y, c * y - s * x, z, c * roll + s * pitch, c * pitch - s * roll, yaw)
