"""The model that `measure` fits to any actuator that closes its own loop."""

import numpy as np

from seatloop.measure.mode import Array
from seatloop.measure.models import STEP_S, Candidates, Measuring, Model, Parameter, scaled, within
from seatloop.measure.plan import REPEATS


class PositionerMeasuring(Measuring):
    def model(self, speed: float) -> Model:
        parameters = self.shared_parameters() | {
            "delay_s": Parameter(-0.004, 0.4, (0, 0.06)),
            "top_speed": Parameter(speed / 20, 20 * speed, (0.95 * speed, 1.3 * speed)),
            "inertia_s": Parameter(STEP_S, 0.2, (0.002, 0.02)),
        }
        return Model(parameters, self.simulate)

    def amend(self, plant: dict[str, float], least_speed: float | None) -> None:
        # Simulated frames begin on a tick, so the plant's mean wait is half a tick short of half a
        # frame. Add that to the delay.
        half_tick_s = 0.5 / self.profile.board.rate_hz if self.frame_s else 0
        plant["delay_s"] = max(0.0, plant["delay_s"] + half_tick_s)
        if least_speed:
            plant["top_speed"] = least_speed  # the fit has no data above this speed

    def comments(self, is_lower_bound: bool) -> dict[str, str]:
        delay = {"delay_s": "without the wait for a frame, which the plant adds"}
        return {"top_speed": "; a lower bound" * is_lower_bound} | (delay if self.frame_s else {})

    def simulate(self, candidates: Candidates, commands: Array, headroom: float) -> Array:
        return _follow(self.frame_s, candidates, commands, headroom)


def _follow(frame: float, candidates: Candidates, commands: Array, headroom: float) -> Array:
    """Model a positioner: it takes a setpoint each frame, at a speed proportional to the error."""
    times_s = np.arange(commands.shape[1]) * STEP_S
    framed_s = times_s[None]
    if frame:
        phases_s = (np.arange(REPEATS)[:, None] + 0.5) / REPEATS * frame
        framed_s = np.floor((times_s - phases_s) / frame + 1e-9) * frame + phases_s
    heard = commands[:, np.maximum(0, np.round(framed_s / STEP_S)).astype(int)]
    targets = np.stack([_delayed(heard, delay_s) for delay_s in candidates["delay_s"]])

    lag_s, top_speed, dead_band, inertia_s = (
        candidates[name][:, None, None] for name in ("lag_s", "top_speed", "dead_band", "inertia_s")
    )
    slack, limit, weight = dead_band / 2, top_speed * headroom, STEP_S / inertia_s
    positions = np.empty((len(times_s), *targets.shape[:-1]))
    position, speed = targets[..., 0], np.zeros(targets.shape[:-1])
    for step, target in enumerate(np.moveaxis(targets, -1, 0)):
        positions[step] = position
        error = target - position
        speed += (within((error - within(error, slack)) / lag_s, limit) - speed) * weight
        position = position + speed * STEP_S
    return scaled(positions.mean(axis=-1), candidates)


def _delayed(values: Array, delay_s: float) -> Array:
    count = values.shape[-1]
    late, whole = np.modf(np.clip(np.arange(count) - delay_s / STEP_S, 0, count - 1.001))
    index = whole.astype(int)
    return np.asarray(values[..., index] * (1 - late) + values[..., index + 1] * late)
