"""How a candidate motor follows the board's commands."""

from collections import deque
from math import expm1

from seatloop.kinds.motor import motors_of
from seatloop.lap.actuator import Candidate
from seatloop.profile import Profile
from seatloop.reference.motion import clamp


class CandidateMotor(Candidate):
    """A motor in the board's position loop, without friction or the terms that offset it."""

    def __init__(self, profile: Profile) -> None:
        self._plant, self._loop, self._travel = (
            profile.plant,
            motors_of(profile),
            profile.rig.travel,
        )
        self._interval_s = 1 / profile.board.rate_hz
        self._waiting = deque([0.0] * round(self._plant.delay_s / self._interval_s))
        self._weight = -expm1(-self._interval_s / self._plant.lag_s)
        self._speed = self._shaft = self._position = 0.0

    def step(self, commanded: float) -> float:
        loop, plant = self._loop, self._plant
        effort = loop.proportional * (commanded - self._shaft) - loop.derivative_s * self._speed
        self._waiting.append(clamp(effort / self._travel, loop.max_duty))
        self._speed += (self._waiting.popleft() * plant.top_speed - self._speed) * self._weight
        # Clamp to the travel, or a loop that is unstable with this motor would diverge.
        self._shaft = clamp(self._shaft + self._speed * self._interval_s, self._travel)
        self._position = self._shaft + clamp(self._position - self._shaft, plant.dead_band / 2)
        return self._position
