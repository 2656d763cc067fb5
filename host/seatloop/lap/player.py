"""Plays a lap through the board's own cueing and limits, and through the model of the actuators."""

from math import hypot
from typing import Any, NamedTuple

import numpy as np

from seatloop.judge.cue.rows import Rows
from seatloop.lap.compiling import compiled, frozen
from seatloop.lap.model import STEP_S, Followed, Model, model_of
from seatloop.lap.tape import Tape
from seatloop.profile import Profile
from seatloop.profile.extras import ExtrasSettings
from seatloop.reference.cueing import Washout
from seatloop.reference.effects import EffectsStage
from seatloop.reference.kinematics import Kinematics
from seatloop.reference.limiter import Limiter
from seatloop.rig.loads import loads_of
from seatloop.rig.mechanics import MARGIN, ROW_HZ
from seatloop.rig.payload import head_from_pivot_m
from seatloop.system.envelope import Array

_ROW_STEPS = round(1 / ROW_HZ / STEP_S)


class Motion(NamedTuple):
    """Rows at ROW_HZ, in the rig's units, with the margins that `Rows` has."""

    rows: Rows
    in_crash: Array
    limits: Array
    """The share of each row's ticks at the travel limit, at the speed limit, and out of reach."""
    ideal: Array
    """The pose that the cueing asks for, ahead of any limit."""
    wanted: Array
    """The positions for that pose."""
    commanded: Array
    """What the board's limits let through."""
    legs: Followed


class Player:
    """It plays the tapes of one lap in turn, from neutral. Only the legs move."""

    def __init__(self, profile: Profile) -> None:
        profile = profile.model_copy(update={"extras": ExtrasSettings()})
        self._board, self._model = frozen(_Board(profile)), frozen(model_of(profile))
        self._loads, self._legs = loads_of(profile), profile.leg_count
        self._row_ticks = profile.ticks(1 / ROW_HZ)
        self._margins: list[Any] = []

    def play(self, tape: Tape) -> Motion | None:
        """None for a tape that is too short to hold a row."""
        row_ticks, legs = self._row_ticks, self._legs
        if not (count := len(tape) // (2 * row_ticks) * 2):
            return None
        tape = tape[: count * row_ticks]
        table, commanded = np.zeros((10 + 2 * legs, count)), np.empty((len(tape), legs))
        _command(self._board, tape, commanded, table)
        followed = follow(self._model, commanded, _ROW_STEPS)
        heard = [tape[name][::row_ticks] for name in ("time_s", "is_counted", "age_s", "car")]
        parts = [*heard, tape["in_crash"][::row_ticks], table.T, commanded[::row_ticks], *followed]
        margins = self._margins or [np.repeat(part[:1], 4 * MARGIN, axis=0) for part in parts]
        # Columns are long and few, so NumPy is quickest with each in one piece.
        parts = [
            np.asfortranarray(np.concatenate(pair)) for pair in zip(margins, parts, strict=True)
        ]
        self._margins = [part[-4 * MARGIN :] for part in parts]

        time_s, is_counted, age_s, car, in_crash, table, commanded, *rest = parts
        limits, scale, ideal, targets, wanted = np.hsplit(table, [3, 4, 10, 10 + legs])
        followed, loads, cued = Followed(*rest), self._loads, scale * ideal
        # The legs are never far from their targets, whose pose is known.
        lifts = loads.lifts(targets)
        limited, seat = (
            cued + (loads.poses.T @ (loads.lifts(positions) - lifts).T).T
            for positions in (commanded, followed.positions)
        )
        rows = Rows(
            time_s, is_counted, age_s, car, limits[:, 0] + limits[:, 1], cued, limited, seat
        )
        return Motion(rows, in_crash, limits, ideal, wanted, commanded, followed)


def follow(model: Model, commanded: Array, row_steps: int) -> Followed:
    """Moves a `frozen` model on. `commanded` has a row for each tick."""
    rows = len(commanded) * model.tick_steps // row_steps
    table = np.zeros((len(Followed._fields), commanded.shape[1], rows))
    _follow(model, np.ascontiguousarray(commanded), row_steps, table)
    return Followed(*table.swapaxes(1, 2))


class _Cueing(Washout):
    def _is_jolt(self, excess_g: float) -> bool:
        """There is no firmware to defer to."""
        return excess_g > 0


class _Board:
    """The reference's stages from the cueing on."""

    def __init__(self, profile: Profile) -> None:
        head_m = hypot(*head_from_pivot_m(profile))
        self.washout = _Cueing(profile.cueing, profile.board.rate_hz, head_m=head_m)
        self.effects, self.has_effects = EffectsStage(profile), bool(profile.effects.gains)
        self.kinematics = Kinematics(profile.rig)
        self.limiter = Limiter(profile, [0.0] * profile.leg_count)
        self.targets, self.wanted = [0.0] * profile.leg_count, [0.0] * profile.leg_count
        self.travel = float(profile.rig.travel)


@compiled
def _command(board: _Board, tape: Tape, commanded: Array, table: Array) -> None:
    washout, limiter, targets, wanted = board.washout, board.limiter, board.targets, board.wanted
    row_ticks, legs = len(tape) // table.shape[1], len(targets)
    for number, tick in enumerate(tape):
        if tick.is_broken:
            washout.ease()
        if tick.is_fresh:
            car = tick.car
            washout.feel((car[0], car[1], car[2]), (car[3], car[4], car[5]), tick.scale)
            if board.has_effects:
                board.effects.feel(tick.effects)
        x, y, z, roll, pitch, yaw = pose = board.effects.add_to(washout.step(), washout.level)
        washout.in_impact = tick.in_impact > 0
        scale, blend, row = limiter.scale, tick.blend, number // row_ticks
        by = blend * scale
        cued = (x * by, y * by, z * by, roll * by, pitch * by, yaw * by)
        strain = board.kinematics.place(cued, targets, board.travel)
        limiter.move(targets, strain, 0.0, 0.0)
        table[0, row] += limiter.is_at_travel_limit / row_ticks
        table[1, row] += limiter.is_at_speed_limit / row_ticks
        for leg in range(legs):
            commanded[number, leg] = limiter.positions[leg] * board.travel
        if number % row_ticks == 0:
            if scale < 1:
                ideal = (x * blend, y * blend, z * blend, roll * blend, pitch * blend, yaw * blend)
                strain = board.kinematics.place(ideal, wanted, board.travel)
            table[2, row], table[3, row] = strain > 1, scale
            for axis in range(6):
                table[4 + axis, row] = pose[axis] * blend
            for leg in range(legs):
                table[10 + leg, row] = targets[leg] * board.travel
                table[10 + legs + leg, row] = (wanted if scale < 1 else targets)[leg] * board.travel


@compiled
def _follow(model: Model, commanded: Array, row_steps: int, table: Array) -> None:
    for step in range(table.shape[2] * row_steps):
        row = step // row_steps
        for leg in range(len(model.shafts)):
            if step % row_steps == 0:
                table[0, leg, row] = model.positions[leg]
            table[1, leg, row] += model.shafts[leg] / row_steps
        model.step(commanded[step // model.tick_steps])
        model.steps += 1
        for leg in range(len(model.shafts)):
            table[2, leg, row] += model.duties[leg] / row_steps
            table[3, leg, row] += model.usages[leg] / row_steps
