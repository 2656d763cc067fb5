"""The step responses, cut out of a capture and aligned in time."""

from dataclasses import dataclass

import numpy as np

from seatloop.lap.model import STEP_S
from seatloop.measure.plan import REPEATS, Steps
from seatloop.measure.witness import SPEED_WINDOW_S, Witness
from seatloop.system.envelope import Array


@dataclass(frozen=True)
class StepResponses:
    """Time runs in steps of `STEP_S`, from the tick that began each step."""

    commands: Array
    """Shaped (sizes, up and down, time)."""
    moves: Array
    """The distance moved, shaped (repeats, sizes, up and down, time)."""

    @property
    def mean(self) -> Array:
        return np.asarray(self.moves.mean(axis=0))


def cut_steps(witness: Witness, blocks: list[Steps]) -> StepResponses:
    capture = witness.capture
    tick_steps = round(1 / capture.rate_hz / STEP_S)
    commands, moves = [], []
    for block in blocks:
        ticks = slice(block.ticks[0], block.ticks[-1] + block.hold_ticks)
        positions = witness.positions(ticks, tick_steps)
        felt_s = ticks.start / capture.rate_hz + np.arange(len(positions)) * STEP_S
        felt_s -= capture.imu_age_s
        times_s = np.arange(block.hold_ticks * tick_steps) * STEP_S
        cuts = np.array(
            [np.interp(tick / capture.rate_hz + times_s, felt_s, positions) for tick in block.ticks]
        )
        moves.append((cuts - cuts[:, :1]).reshape(REPEATS, 2, -1))
        asked = [capture.commanded[tick : tick + block.hold_ticks] for tick in block.ticks[-2:]]
        commands.append(np.repeat(asked, tick_steps, axis=1))
    return StepResponses(np.array(commands), np.stack(moves, axis=1))


def peak_speeds(moves: Array) -> Array:
    """The highest speed sustained for `SPEED_WINDOW_S`, along the last axis."""
    window = round(SPEED_WINDOW_S / STEP_S)
    gone = np.abs(moves[..., window:] - moves[..., :-window])
    return np.asarray(gone.max(axis=-1) / SPEED_WINDOW_S)
