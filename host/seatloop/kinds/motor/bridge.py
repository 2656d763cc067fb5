"""What an H-bridge passes on of the board's duty."""

from seatloop.kinds.motor import Motors

_IBT2_LOSS_S = 4e-6  # the mean of what its high and low sides take off each pulse


class Bridge:
    def __init__(self, motors: Motors) -> None:
        self._loss = motors.pwm_hz * _IBT2_LOSS_S * (motors.wiring == "ibt2")

    def delivered(self, duty: float) -> float:
        return duty - self._loss if duty > self._loss else min(0.0, duty + self._loss)
