"""The model that `measure` fits to a servo."""

from seatloop.kinds.servo import servos_of
from seatloop.measure.mode import Array
from seatloop.measure.models import STEP_S, Candidates
from seatloop.measure.positioner import PositionerMeasuring
from seatloop.profile import Profile

_DUTY_STEPS = 65535


class ServoMeasuring(PositionerMeasuring):
    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        servos = servos_of(profile)
        self.frame_s = 1 / servos.pwm_hz
        self.resolution = 1e6 / servos.pwm_hz / _DUTY_STEPS / min(servos.us_per_unit)
        self.delay_note = f"It includes the mean wait for a {servos.pwm_hz} Hz frame."

    def simulate(self, candidates: Candidates, commands: Array, headroom: float) -> Array:
        if self.profile.board.chip == "esp32":
            commands = self._paced(commands)
        return super().simulate(candidates, commands, headroom)

    def _paced(self, commands: Array) -> Array:
        """Model a classic ESP32, which accepts a new pulse width only a frame after the last."""
        tick_steps = round(1 / self.profile.board.rate_hz / STEP_S)
        hold_steps = (int(self.frame_s / STEP_S) // tick_steps + 1) * tick_steps
        paced = commands.copy()
        for row in paced:
            free_step = 0
            for step in range(tick_steps, len(row), tick_steps):
                if step >= free_step and row[step] != row[step - 1]:
                    free_step = step + hold_steps
                    row[step:free_step] = row[step]
        return paced
