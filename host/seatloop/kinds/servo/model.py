"""A hobby servo, which takes a setpoint with each pulse."""

from collections.abc import Sequence

from seatloop.kinds.servo import servos_of
from seatloop.lap.model import STEP_S
from seatloop.lap.positioner import Positioner
from seatloop.profile import Profile

_DUTY_STEPS = 65535


class ServoModel(Positioner):
    def __init__(self, profile: Profile, starts: Sequence[float], headroom: float = 1.0) -> None:
        super().__init__(profile, starts, headroom)
        servos = servos_of(profile)
        self.frame_s = 1 / servos.pwm_hz
        self.resolution = 1e6 / servos.pwm_hz / _DUTY_STEPS / min(servos.us_per_unit)
        self.delay_note = f"It includes the mean wait for a {servos.pwm_hz} Hz frame."
        # A classic ESP32 accepts a new pulse width only a frame after the last.
        frame_ticks = int(self.frame_s / STEP_S) // self.tick_steps + 1
        self._hold_steps = frame_ticks * self.tick_steps * (profile.board.chip == "esp32")
        self._widths, self._free_steps = list(starts), [0.0] * len(starts)

    def _sent(self, index: int, commanded: float) -> float:
        if self.steps >= self._free_steps[index] and commanded != self._widths[index]:
            self._widths[index], self._free_steps[index] = commanded, self.steps + self._hold_steps
        return self._widths[index]
