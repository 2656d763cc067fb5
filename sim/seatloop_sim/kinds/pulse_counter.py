"""A drive's step and direction inputs, which miss what comes too quickly for them."""

from math import inf

from seatloop_sim.plant.pins import Pins


class PulseCounter:
    def __init__(self, pulse_us: float, set_up_us: float) -> None:
        self.pulses = self.missed = self.misdirected = 0
        """Counts of all pulses, those too short, and those inside the direction setup time."""
        self.net = 0
        self._pulse_us, self._set_up_us = pulse_us, set_up_us
        self._rose_us = self._fell_us = self._turned_us = -inf
        self._is_forward = self._goes_forward = False

    def count(self, pins: Pins, step_pin: int, direction_pin: int) -> int:
        """The pulses of this step. Those with the direction pin high are positive."""
        steps, turns = pins.edges(step_pin), pins.edges(direction_pin)
        if not turns:  # a reset lowers the direction pin without a timed edge
            self._is_forward = bool(pins.duty(direction_pin))
            if not steps:
                return 0
        total = 0
        edges = sorted([*((*edge, True) for edge in steps), *((*edge, False) for edge in turns)])
        for time_us, level, is_step in edges:
            if not is_step:
                self._is_forward, self._turned_us = bool(level), time_us
            elif level:
                is_settled = time_us - self._turned_us >= self._set_up_us
                self.misdirected += not is_settled
                self._goes_forward, self._rose_us = self._is_forward == is_settled, time_us
            else:
                self.pulses += 1
                if min(time_us - self._rose_us, self._rose_us - self._fell_us) < self._pulse_us:
                    self.missed += 1
                else:
                    total += 1 if self._goes_forward else -1
                self._fell_us = time_us
        self.net += total
        return total
