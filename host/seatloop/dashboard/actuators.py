"""Where each actuator really is, and how far homing has got."""

from typing import Any

from seatloop.board.records import TickRecord
from seatloop.run.run import Run
from seatloop.ticks.states import State
from seatloop_fw import wire
from seatloop_sim import SimulatedPort


class ActuatorWatch:
    def __init__(self) -> None:
        self._record: TickRecord | None = None
        self._state = State.DISARMED
        self._at_switch: set[int] = set()

    def take(self, record: TickRecord) -> None:
        self._record = record
        if record.outputs:
            state = record.outputs.state
            if state is State.HOMING and self._state is not State.HOMING:
                self._at_switch.clear()
            self._state = state
        if self._state is State.HOMING:
            self._at_switch.update(filter(record.inputs.is_home, range(wire.MAX_ACTUATORS)))

    def describe(self, run: Run) -> dict[str, Any]:
        positions, origin = self._positions(run)
        return {"positions": positions, "positionsFrom": origin, "homing": self._homing(run)}

    def _positions(self, run: Run) -> tuple[list[float], str]:
        """From -1 to 1, with where they came from. A servo or a step drive reports none."""
        profile, port = run.session.profile, run.session.board.port
        if (loop := run.comparison.reference.loop) and self._record:
            return loop.positions(self._record.inputs.pot_counts), "measured by its sensor"
        if isinstance(port, SimulatedPort):
            legs = port.plant.actuators[: profile.leg_count]
            return [leg.position / profile.rig.travel for leg in legs], "in the simulator"
        return [], ""

    def _homing(self, run: Run) -> str:
        profile = run.session.profile
        if not profile.actuators.homes:
            return ""
        if self._state is State.HOMING:
            count = profile.actuator_count
            found = len(self._at_switch.intersection(range(count)))
            return f"Homing: {found} of {count} drives have reached their low end."
        if self._state in (State.DISARMED, State.FAULT):
            return "The drives find their low ends when you arm the rig."
        return "Homed."
