"""A geared DC motor on an H-bridge, with a pot on its shaft. Positions are in the rig's units."""

import random
from collections import deque
from collections.abc import Sequence
from math import copysign, cos, inf, sin
from typing import Protocol, cast

from seatloop.profile import Profile
from seatloop.rig.strength import burden_of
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
        self.lift = self.lift_acceleration = 0.0
        """Of its end of the rod, in the shaft's unit."""
        self._physics, self._burden = profile.plant, burden_of(profile, index)
        self._legs: list[tuple[Motor, float, float]] = []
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

    def join(self, legs: Sequence[Actuator]) -> None:
        burden = self._burden
        if any(burden.inertia):
            motors = cast(Sequence[Motor], legs)
            self._legs = list(zip(motors, burden.stiffness, burden.inertia, strict=True))

    def step(self, pins: Pins) -> None:
        burden, speed_before = self._burden, self._speed
        self._gate.step(pins)
        self._delayed.append(self._delivered(pins))
        drive = self._delayed.popleft()
        # Torques are in duty: 1 is the stall torque. An open bridge gives no back-EMF braking.
        weight, torque, inertia = burden.weight, 0.0, burden.own_inertia
        lever, swirl = self._crank() if self._legs else (1.0, 0.0)
        for leg, stiffness, shared in self._legs:
            weight += stiffness * leg.lift
            torque -= lever * shared * (swirl if leg is self else leg.lift_acceleration)
            inertia += shared * lever**2 * (leg is self)
        torque -= (1 - burden.locking) * lever * weight
        friction = burden.friction + burden.locking * abs(lever * weight)
        if drive is not None:
            torque += self.direction * drive - self._speed / burden.top_speed
        elif self.shaft > self._slack:  # the body also damps it
            torque -= _BELT_PULL + self._speed / burden.top_speed
        speed = self._speed + torque * STEP_S / inertia
        self._speed = copysign(max(0.0, abs(speed) - friction * STEP_S / inertia), speed)
        if self.jammed or abs(self.shaft + self._speed * STEP_S) > self._end_stop:
            self._speed = 0.0
        self.shaft += self._speed * STEP_S
        self.lift_acceleration = lever * (self._speed - speed_before) / STEP_S + swirl
        slack = self._physics.dead_band / 2
        self.position = max(self.shaft - slack, min(self.shaft + slack, self.position))

    def _crank(self) -> tuple[float, float]:
        """Update the lift. Returns its slope, and its acceleration at a steady shaft speed."""
        turn, lean = self._burden.radians, self._burden.lean_rad
        angle, square = turn * self.shaft + lean, cos(lean)
        self.lift = (sin(angle) - sin(lean)) / (turn * square) if turn else self.shaft
        return cos(angle) / square, -sin(angle) / square * turn * self._speed**2
