"""What an H-bridge passes on of the board's duty."""

from seatloop.kinds.motor import Motors

# What an IBT-2's high and low sides take off each pulse: mid-range in its datasheet.
_HIGH_SIDE_S, _LOW_SIDE_S = 2e-6, 6e-6


class Bridge:
    def __init__(self, motors: Motors) -> None:
        lossy_hz = motors.pwm_hz * (motors.wiring == "ibt2")
        self._forward, self._backward = lossy_hz * _HIGH_SIDE_S, lossy_hz * _LOW_SIDE_S

    def delivered(self, duty: float) -> float:
        """`duty` has the sign that the board gives it."""
        return max(0.0, duty - self._forward) if duty > 0 else min(0.0, duty + self._backward)

    def either_way(self, duty: float) -> float:
        """The mean of a motor that is wired one way round and one that is wired the other."""
        return (self.delivered(duty) - self.delivered(-duty)) / 2
