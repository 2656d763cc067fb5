"""A hobby servo. Positions are in the rig's units, from neutral."""

from collections import deque
from typing import Protocol, cast

from seatloop.profile import Profile
from seatloop_sim.plant.actuator import Actuator
from seatloop_sim.plant.pins import STEP_S, Pins

INERTIA_S = 0.004
"""How long its speed takes to follow its controller. Without it the IMU would feel blows."""
_FRAME_END = 0.999999


class _Settings(Protocol):
    center_us: tuple[float, ...]
    us_per_unit: tuple[float, ...]
    reversed: tuple[bool, ...]


class Servo(Actuator):
    """It takes one pulse a frame, ignores a change inside its dead band, and lags."""

    WIRES = ("pin",)

    def __init__(self, profile: Profile, index: int, seed: int) -> None:
        super().__init__(profile, index, seed)
        servos, physics = cast(_Settings, profile.actuators), profile.plant
        self.pin = profile.pins.servos[index]
        self.center_us = servos.center_us[index]
        self.us_per_unit = servos.us_per_unit[index] * (-1 if servos.reversed[index] else 1)
        self._physics = physics
        self._delayed: deque[float | None] = deque([None] * round(physics.delay_s / STEP_S))
        self._heard: float | None = None
        self._frame_phase = 1.0
        self._speed = 0.0

    def command(self, pins: Pins) -> float | None:
        """What the pulse on its pin asks for, if there is one."""
        pulse_us = pins.pulse_us(self.pin)
        return (pulse_us - self.center_us) / self.us_per_unit if pulse_us else None

    def reverse(self) -> None:
        self.us_per_unit *= -1

    def is_powered(self, pins: Pins) -> bool:
        return pins.duty(self.pin) > 0

    def steps_without_pins(self, pins: Pins) -> int:
        return max(0, int((_FRAME_END - self._frame_phase) / self._frames_a_step(pins)))

    def _frames_a_step(self, pins: Pins) -> float:
        return STEP_S * pins.frequency_hz(self.pin) or 1

    def step(self, pins: Pins) -> None:
        physics = self._physics
        self._frame_phase += self._frames_a_step(pins)
        if self._frame_phase >= _FRAME_END:
            self._frame_phase -= 1
            self._heard = self.command(pins)
        self._delayed.append(self._heard)
        target = self._delayed.popleft()

        wanted = 0.0
        if target is not None and not self.jammed:
            error = target - self.position
            slack = physics.dead_band / 2
            error = error - slack if error > slack else error + slack if error < -slack else 0.0
            wanted, most = error / physics.lag_s, physics.top_speed
            wanted = most if wanted > most else -most if wanted < -most else wanted
        self._speed += (wanted - self._speed) * STEP_S / INERTIA_S
        self.position += self._speed * STEP_S
