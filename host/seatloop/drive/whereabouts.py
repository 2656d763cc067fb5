"""Where each actuator is: by its pot if it has one, and otherwise by the model of its kind."""

from math import expm1

from seatloop.board.records import TickRecord
from seatloop.lap.model import Model
from seatloop.lap.positioner import Positioner
from seatloop.profile import Profile
from seatloop.reference.board import ReferenceBoard
from seatloop.reference.motion import clamp
from seatloop.ticks.states import State

_POT_SMOOTHING_S = 0.01  # or a pot's noise would seem to rattle the crank across its backlash


class Whereabouts:
    """Its lists are in the rig's unit, from neutral."""

    def __init__(self, profile: Profile) -> None:
        self._profile, self._legs, self._travels = profile, profile.leg_count, profile.travels
        self._tick_s = 1 / profile.board.rate_hz
        self.setpoints = self._in_units(profile.park_positions)
        self.positions = list(self.setpoints)
        self.is_following = self.are_known = False
        """Whether the legs are driven along their setpoints; whether they are that, or measured."""
        self.is_first_look = True
        """Until they have been."""
        self._reason = 0
        self._easing = -expm1(-self._tick_s / profile.plant.lag_s)
        self.age_s = _POT_SMOOTHING_S * profile.actuators.closes_loop
        """How late `positions` are."""
        self._shafts: list[float] = []
        self._model: Model | None = None
        if not profile.actuators.closes_loop:
            kind = profile.actuators.part(Model, ".model")
            self._model = (Positioner if kind is Model else kind)(
                profile, self.positions[: self._legs]
            )

    def take(self, record: TickRecord, reference: ReferenceBoard) -> None:
        supervisor, loop = reference.supervisor, reference.loop
        self.is_following = is_following = supervisor.driving and supervisor.is_engaged
        if is_following and record.outputs:
            self.setpoints = self._in_units(record.outputs.positions)
        elif not is_following:
            self._go_unbidden(supervisor.state if supervisor.driving else None, supervisor.reason)
        self.are_known = is_following or loop is not None
        self.is_first_look &= not self.are_known

        known = self._smoothed(loop.positions(record.inputs.pot_counts)) if loop else []
        if self._model:
            for _ in range(self._model.tick_steps):
                self._model.step(self.setpoints)
                self._model.steps += 1
            known = self._model.positions
        slack = self._profile.plant.dead_band / 2 if loop else 0  # a pot is ahead of the backlash
        for index, position in enumerate(self.positions):
            if index < len(known):
                self.positions[index] = known[index] + clamp(position - known[index], slack)
            else:
                self.positions[index] += self._easing * (self.setpoints[index] - position)

    def _smoothed(self, pots: list[float]) -> list[float]:
        read, weight = self._in_units(pots), self._tick_s / (self._tick_s + _POT_SMOOTHING_S)
        pairs = zip(self._shafts or read, read, strict=True)
        self._shafts = [old + weight * (new - old) for old, new in pairs]
        return self._shafts

    def _go_unbidden(self, state: State | None, reason: int) -> None:
        """The moves that a board makes with no setpoint: homing, and what follows a stop."""
        profile, actuators = self._profile, self._profile.actuators
        if state is State.HOMING:
            step = actuators.creep_speed * self._tick_s
            pairs = zip(self.setpoints, self._travels, strict=True)
            self.setpoints = [max(-travel, setpoint - step) for setpoint, travel in pairs]
        elif state is None and reason and reason != self._reason:
            lowest = actuators.sinks_to(profile.leg_bank, profile.explain(reason))
            if lowest is not None:
                self.setpoints[: self._legs] = [lowest * profile.rig.travel] * self._legs
            for index in profile.belts:
                self.setpoints[index] = -self._travels[index]
        self._reason = reason if state is None else 0

    def _in_units(self, shares: list[float]) -> list[float]:
        return [share * travel for share, travel in zip(shares, self._travels, strict=False)]
