"""Whoever answers a self-test's questions, and does what it asks."""

from collections.abc import Iterator
from math import cos, pi, radians, sin, tau
from typing import Literal

from seatloop.samples import GRAVITY_MPS2, ImuSample
from seatloop_sim import SimulatedPort

Gesture = Literal["tilt", "shake", "tap"]

_TILT_RAD = radians(45)
_SHAKE_G, _SHAKE_HZ = 1.0, 4
_TAP_G, _TAP_S, _TAP_AT_S = 10, 0.012, 0.1
_STEP_S = 0.001


class Person:
    """This one is absent. A real one only needs telling, so only a stand-in does the deeds."""

    def agrees(self, question: str) -> bool:
        return False

    def tell(self, text: str) -> None: ...

    def show(self, status: str) -> None:
        """A line that replaces the last."""

    def wants_stop(self) -> bool:
        return False

    def fit_jumper(self, output_pin: int, input_pin: int) -> None: ...

    def work_stop(self, *, pressed: bool) -> None: ...

    def move_imu(self, gesture: Gesture, seconds: float) -> None: ...


class StandIn(Person):
    """Does to a simulated bench what a person would do to a real one."""

    def __init__(self, port: SimulatedPort) -> None:
        self._port = port

    def agrees(self, question: str) -> bool:
        return True

    def fit_jumper(self, output_pin: int, input_pin: int) -> None:
        self._port.board.fit_jumper(output_pin, input_pin)

    def work_stop(self, *, pressed: bool) -> None:
        self._port.plant.stop_pressed = pressed

    def move_imu(self, gesture: Gesture, seconds: float) -> None:
        self._port.play_imu(_motion(gesture, seconds), self._port.now_s())
        if imu := self._port.plant.imu:
            imu.ideal = False


def _motion(gesture: Gesture, seconds: float) -> Iterator[ImuSample]:
    """Each begins and ends level, and at rest."""
    for step in range(round(seconds / _STEP_S) + 1):
        time_s = step * _STEP_S
        roll_rad = roll_radps = push_g = 0.0
        if gesture == "tilt":
            roll_rad = _TILT_RAD * sin(pi * time_s / seconds) ** 2
            roll_radps = _TILT_RAD * pi / seconds * sin(tau * time_s / seconds)
        elif gesture == "shake":
            push_g = _SHAKE_G * sin(tau * _SHAKE_HZ * time_s) * sin(pi * time_s / seconds)
        elif 0 <= time_s - _TAP_AT_S <= _TAP_S:
            push_g = -_TAP_G * sin(pi * (time_s - _TAP_AT_S) / _TAP_S)
        x, y, z = (GRAVITY_MPS2 * part for part in (push_g, sin(roll_rad), cos(roll_rad)))
        yield ImuSample(
            time_s=time_s, specific_force_mps2=(x, y, z), rates_radps=(roll_radps, 0, 0)
        )
