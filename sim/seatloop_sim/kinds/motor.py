"""A geared DC motor on an H-bridge, with a pot on its shaft. Positions are in the rig's units."""

import random
from collections import deque
from math import copysign, inf
from typing import Protocol, cast

from seatloop.profile import Profile
from seatloop.rig.strength import plant_of, strength_of
from seatloop_sim.kinds.gate import Gate
from seatloop_sim.plant.actuator import Actuator
from seatloop_sim.plant.pins import STEP_S, Pins

_END_STOP = 1.6  # travels from neutral
_BELT_PULL = 0.4  # the driver's body on a tight belt, as a share of the stall torque; assumed
_FULL_SCALE_COUNTS = 4095
# What a BTS7960 takes off each pulse: mid-range for its slew resistor (datasheet 4.2.3).
_HIGH_SIDE_LOSS_S = 2e-6
_LOW_SIDE_LOSS_S = 6e-6


class _Settings(Protocol):
    wiring: str
    pot_center: tuple[int, ...]
    counts_per_unit: tuple[float, ...]
    pot_reversed: tuple[bool, ...]
    reversed: tuple[bool, ...]


class Motor(Actuator):
    WIRES = ("pins", "pot_pin")

    def __init__(self, profile: Profile, index: int, seed: int) -> None:
        super().__init__(profile, index, seed)
        motors = cast(_Settings, profile.actuators)
        self._gate = Gate(profile)
        self.pins = profile.pins.motors[index]
        self.pot_pin = profile.pins.pots[index]
        self.shaft = 0.0
        """The gearbox shaft's position. The crank follows it across the backlash."""
        self.pot_is_loose = False
        self.direction = -1 if motors.reversed[index] else 1
        self.pot_center = motors.pot_center[index]
        self.counts_per_unit = motors.counts_per_unit[index] * (
            -1 if motors.pot_reversed[index] else 1
        )
        self._is_ibt2 = motors.wiring == "ibt2"
        self._physics = plant_of(profile, strength_of(profile, index))
        self._end_stop = _END_STOP * profile.travels[index]
        self._slack = -profile.travels[index] if index in profile.belts else inf
        self._delayed: deque[float | None] = deque([None] * round(profile.plant.delay_s / STEP_S))
        self._speed = 0.0
        self._last_duty = 0.0
        self._random = random.Random(seed)

    def drive(self, pins: Pins) -> float | None:
        """The share of the supply that the pins ask for. None while the bridge is off."""
        return self._drive_at(pins.duty(self.pins[0]), pins)

    def _delivered(self, pins: Pins) -> float | None:
        """The mean drive over a step, allowing for the PWM's update delay and switching losses."""
        duty, frequency_hz = pins.duty(self.pins[0]), pins.frequency_hz(self.pins[0])
        stale_share = min(1, 1 / (frequency_hz * STEP_S)) if frequency_hz else 0
        drive = self._drive_at(duty + stale_share * (self._last_duty - duty), pins)
        self._last_duty = duty
        if drive and self._is_ibt2:
            loss = frequency_hz * (_HIGH_SIDE_LOSS_S if drive > 0 else _LOW_SIDE_LOSS_S)
            drive = copysign(max(0.0, abs(drive) - loss), drive)
        return drive

    def _drive_at(self, duty: float, pins: Pins) -> float | None:
        if not self._gate.is_open:
            return None
        first, second = pins.duty(self.pins[1]), pins.duty(self.pins[2])
        if self._is_ibt2:
            return duty - first if second else None
        return duty * (first - second) if first or second else None

    def reverse(self) -> None:
        """Reverse the motor and its pot together, as if its crank pointed the other way."""
        self.direction *= -1
        self.counts_per_unit *= -1

    def is_powered(self, pins: Pins) -> bool:
        return self.drive(pins) is not None

    def suffer(self, fault: str) -> bool:
        self.pot_is_loose |= fault == "pot-loose"
        self.direction *= -1 if fault == "motor-reversed" else 1
        return fault in ("pot-loose", "motor-reversed")

    def analog_inputs(self) -> list[tuple[int, int]]:
        return [(self.pot_pin, self.pot_counts())]

    def pot_counts(self) -> int:
        if self.pot_is_loose:
            return 0  # the resistor on the wiper pulls it to ground
        counts = self.pot_center + self.shaft * self.counts_per_unit
        counts += self._random.gauss(0, self._physics.pot_noise_counts)
        return max(0, min(_FULL_SCALE_COUNTS, round(counts)))

    def step(self, pins: Pins) -> None:
        physics = self._physics
        self._gate.step(pins)
        self._delayed.append(self._delivered(pins))
        drive = self._delayed.popleft()
        # Torques are in duty: 1 is the stall torque. An open bridge gives no back-EMF braking.
        torque = -physics.load_duty
        if drive is not None:
            torque += self.direction * drive - self._speed / physics.top_speed
        elif self.shaft > self._slack:  # the body also damps it
            torque -= _BELT_PULL + self._speed / physics.top_speed
        gain = physics.top_speed * STEP_S / physics.lag_s
        speed = self._speed + torque * gain
        self._speed = copysign(max(0.0, abs(speed) - physics.friction_duty * gain), speed)
        if self.jammed or abs(self.shaft + self._speed * STEP_S) > self._end_stop:
            self._speed = 0.0
        self.shaft += self._speed * STEP_S
        slack = physics.dead_band / 2
        self.position = max(self.shaft - slack, min(self.shaft + slack, self.position))
