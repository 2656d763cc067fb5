"""DC motors with friction, backlash and the payload, inside the board's position loop."""

from collections.abc import Sequence
from math import cos, sin

import numpy as np

from seatloop.kinds.motor import motors_of
from seatloop.kinds.motor.bridge import Bridge
from seatloop.kinds.motor.control import Controller
from seatloop.kinds.motor.gains import best_gains, gains_for
from seatloop.lap.model import STEP_S, Delay, Model, Parameter
from seatloop.profile import Profile
from seatloop.reference.motion import clamp
from seatloop.rig.strength import burden_of

_END_STOP = 1.6  # travels from neutral; assumed
_NOISE = np.random.default_rng(0).standard_normal(1021)


class _Motor:
    def __init__(self, profile: Profile, index: int, start: float, headroom: float) -> None:
        self.burden = burden_of(profile, index)
        self.measured = start / profile.rig.travel
        self.controller = Controller(profile, self.measured, headroom)
        self.delay = Delay(profile.plant.delay_s, 0.0)
        self.output = self.speed = self.lift = self.lift_acceleration = 0.0


class MotorModel(Model):
    slack_name = "Backlash"
    delay_note = "From a change of duty to a change of torque."
    bandwidth_note = ", with the board's position loop closed"
    cycles, guesses = 3, 8

    def __init__(self, profile: Profile, starts: Sequence[float], headroom: float = 1.0) -> None:
        super().__init__(profile, starts, headroom)
        settings, self._travel = motors_of(profile), float(profile.rig.travel)
        self._motors = [_Motor(profile, n, start, headroom) for n, start in enumerate(starts)]
        self._are_joined = any(self._motors[0].burden.inertia)
        self._bridge, self._max_duty = Bridge(settings), settings.max_duty
        self._slack = profile.plant.dead_band / 2
        self._noise = _NOISE * profile.plant.pot_noise_counts / abs(settings.pot_spans(profile)[0])
        self._kept = 0.5 * (profile.chip.port == "esp32")  # the weight of the ESP32's ADC smoothing

    def step(self, commanded: Sequence[float]) -> None:
        for index, motor in enumerate(self._motors):
            if self.steps % self.tick_steps == 0:
                noise = self._noise[(self.steps + 97 * index) % len(self._noise)]
                read = self.shafts[index] / self._travel + noise
                motor.measured = read + self._kept * (motor.measured - read)
                motor.output = motor.controller.duty(
                    commanded[index] / self._travel, motor.measured
                )
                self.usages[index] = motor.controller.asked / self._max_duty
            self.duties[index] = self._bridge.either_way(motor.output)
            self._turn(index, motor, motor.delay.passed_on(self.duties[index]))
            play = clamp(self.positions[index] - self.shafts[index], self._slack)
            self.positions[index] = self.shafts[index] + play

    def _turn(self, index: int, motor: _Motor, duty: float) -> None:
        """The other legs pull on it with their latest accelerations, as in Gauss-Seidel."""
        burden, shaft = motor.burden, self.shafts[index]
        lever, motor.lift, motor.lift_acceleration = 1.0, shaft, 0.0
        if burden.radians:
            angle, scale = burden.radians * shaft + burden.lean_rad, 1 / cos(burden.lean_rad)
            lever, sine = scale * cos(angle), scale * sin(angle)
            motor.lift = (sine - scale * sin(burden.lean_rad)) / burden.radians
            motor.lift_acceleration = -sine * burden.radians * motor.speed**2
        weight, pull, inertia = burden.weight, 0.0, burden.own_inertia
        if self._are_joined:
            inertia += lever**2 * burden.inertia[index]
            for leg, other in enumerate(self._motors):
                weight += burden.stiffness[leg] * other.lift
                pull += burden.inertia[leg] * other.lift_acceleration
        load = lever * (pull + (1 - burden.locking) * weight)
        speed = motor.speed + (duty - load - motor.speed / burden.top_speed) * STEP_S / inertia
        friction = burden.friction + burden.locking * abs(lever * weight)
        speed -= clamp(speed, friction * STEP_S / inertia)
        if abs(shaft + speed * STEP_S) > _END_STOP * self._travel:
            speed = 0.0
        motor.lift_acceleration += lever * (speed - motor.speed) / STEP_S
        motor.speed, self.shafts[index] = speed, shaft + speed * STEP_S

    def parameters(self, speed: float) -> dict[str, Parameter]:
        return {
            "delay_s": Parameter(0, 0.1, (0, 0.015)),
            "top_speed": Parameter(speed / 2, 10 * speed, (speed, 1.7 * speed)),
            "friction_duty": Parameter(0, 0.9, (0.02, 0.2)),
            "load_duty": Parameter(-0.9, 0.9, (-0.1, 0.1)),
        }

    @staticmethod
    def suited(profile: Profile, *, roughly: bool = False) -> dict[str, float]:
        return gains_for(profile) if roughly else best_gains(profile)

    def comments(self, is_lower_bound: bool) -> dict[str, str]:
        return {"top_speed": " at full duty, before friction and load"}
