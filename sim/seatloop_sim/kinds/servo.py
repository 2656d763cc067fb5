"""A hobby servo. Positions are in the rig's units, from neutral."""

from typing import Protocol, cast

from seatloop.profile import Profile
from seatloop_sim.kinds.positioner import Positioner
from seatloop_sim.plant.pins import STEP_S, Pins

_FRAME_END = 0.999999


class _Settings(Protocol):
    center_us: tuple[float, ...]
    us_per_unit: tuple[float, ...]
    reversed: tuple[bool, ...]


class Servo(Positioner):
    """It takes one pulse a frame."""

    WIRES = ("pin",)

    def __init__(self, profile: Profile, index: int, seed: int) -> None:
        super().__init__(profile, index, seed)
        servos = cast(_Settings, profile.actuators)
        self.pin = profile.pins.servos[index]
        self.center_us = servos.center_us[index]
        self.us_per_unit = servos.us_per_unit[index] * (-1 if servos.reversed[index] else 1)
        self._heard: float | None = None
        self._frame_phase = 1.0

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
        self._frame_phase += self._frames_a_step(pins)
        if self._frame_phase >= _FRAME_END:
            self._frame_phase -= 1
            self._heard = self.command(pins)
        self.follow(self._heard)
