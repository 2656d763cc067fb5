"""The model that `measure` fits to a motor."""

from functools import partial

import numpy as np

from seatloop.kinds.motor.control import Controller
from seatloop.measure.mode import Array
from seatloop.measure.models import STEP_S, Candidates, Measuring, Model, Parameter, scaled, within
from seatloop.profile import Profile


class MotorMeasuring(Measuring):
    slack_name = "Backlash"
    delay_note = "From a change of duty to a change of torque."
    bandwidth_note = ", with the board's position loop closed"

    def model(self, speed: float) -> Model:
        parameters = self.shared_parameters() | {
            "delay_s": Parameter(0, 0.1, (0, 0.015)),
            "top_speed": Parameter(speed / 2, 10 * speed, (speed, 1.7 * speed)),
            "friction_duty": Parameter(0, 0.9, (0.02, 0.2)),
            "load_duty": Parameter(-0.9, 0.9, (-0.1, 0.1)),
        }
        return Model(parameters, partial(_motor, self.profile), cycles=3, starts=8)

    def comments(self, is_lower_bound: bool) -> dict[str, str]:
        return {"top_speed": " at full duty, before friction and load"}


def _motor(profile: Profile, candidates: Candidates, commands: Array, headroom: float) -> Array:
    """A DC motor with friction, a load and backlash, inside the board's position loop."""
    lag_s, top_speed, backlash, friction, load = (
        candidates[name][:, None]
        for name in ("lag_s", "top_speed", "dead_band", "friction_duty", "load_duty")
    )
    tick_s, travel = 1 / profile.board.rate_hz, profile.rig.travel
    tick_steps = round(tick_s / STEP_S)
    gain = top_speed * STEP_S / lag_s
    drag, slack = friction * gain, backlash / 2
    late, whole = np.modf(candidates["delay_s"] / STEP_S)
    late, whole, everyone = late[:, None], whole.astype(int), np.arange(len(late))

    shape = (len(late), len(commands))
    positions = np.empty((commands.shape[1], *shape))
    # Negative indexes read the zeros.
    duties = np.zeros((commands.shape[1] + whole.max() + 1, *shape))
    speed, duty = np.zeros((2, *shape))
    shaft = position = commands[:, 0] + np.zeros(shape)
    measured = shaft / travel
    controller = Controller(profile, measured, within, headroom)
    kept = 0.5 if profile.chip.port == "esp32" else 0  # the weight of the ESP32's ADC smoothing
    for step, command in enumerate(commands.T / travel):
        positions[step] = position
        if step % tick_steps == 0:
            measured = kept * measured + (1 - kept) * shaft / travel
            duty = controller.duty(command, measured)
        duties[step] = duty
        newer, older = duties[step - whole, everyone], duties[step - whole - 1, everyone]
        speed = speed + (newer + (older - newer) * late - load - speed / top_speed) * gain
        speed -= within(speed, drag)
        shaft = shaft + speed * STEP_S
        position = shaft + within(position - shaft, slack)
    return scaled(positions, candidates)
