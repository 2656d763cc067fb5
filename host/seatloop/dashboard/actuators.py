"""Where the rig and each actuator really are, what they are told, and how far homing has got."""

import contextlib
from typing import Any

from seatloop.board.records import TickRecord
from seatloop.drive.drive import Drive
from seatloop.drive.pose import TruePose
from seatloop.errors import ProfileError
from seatloop.run.run import Run
from seatloop.ticks.states import State
from seatloop_fw import wire

UNCOMMANDED = (State.DISARMED, State.FAULT, State.HOMING)
"""In these, the positions that a board reports are only where its next ramp will start."""


class ActuatorWatch:
    """Of one run. Positions and commands are from -1 to 1, for the legs and then the extras."""

    def __init__(self, run: Run, drive: Drive) -> None:
        self._run = run
        self._record: TickRecord | None = None
        self._state = State.DISARMED
        self._at_switch: set[int] = set()
        self._last_commands = list(run.session.start.positions)
        self._pose: TruePose | None = None
        with contextlib.suppress(ProfileError):  # its legs don't fix its pose, so it is drawn level
            self._pose = drive.true_pose()

    def take(self, record: TickRecord) -> None:
        self._record = record
        if outputs := record.outputs:
            if outputs.state is State.HOMING and self._state is not State.HOMING:
                self._at_switch.clear()
            self._state = outputs.state
            if outputs.state not in UNCOMMANDED:
                self._last_commands = outputs.positions
        if self._state is State.HOMING:
            self._at_switch.update(filter(record.inputs.is_home, range(wire.MAX_ACTUATORS)))

    def describe(self) -> dict[str, Any]:
        """The page draws the rig from `pose` and `positions`, and from nothing else."""
        positions, origin = self._positions()
        return {
            "pose": self._pose.at() if self._pose else (0.0,) * 6,
            "positions": positions,
            "positionsFrom": origin,
            "commands": None if self._state in UNCOMMANDED else self._last_commands,
            "homing": self._homing(),
        }

    def _positions(self) -> tuple[list[float], str]:
        """The best that is known, and where it came from."""
        session = self._run.session
        if (loop := self._run.comparison.reference.loop) and self._record:
            measured = loop.positions(self._record.inputs.pot_counts)
            return [*measured, *self._last_commands[len(measured) :]], "measured by its sensor"
        if session.simulation:
            actuators = session.simulation.plant.actuators
            return [
                actuators[index].position / travel
                for _, members, travel, *_ in session.profile.limits
                for index in members
            ], "in the simulator"
        if self._pose:
            pairs = zip(self._pose.actuators.positions, session.profile.travels, strict=True)
            return [position / travel for position, travel in pairs], "by its model"
        return self._last_commands, "as last commanded"

    def _homing(self) -> str:
        profile = self._run.session.profile
        if not profile.actuators.homes:
            return ""
        if self._state is State.HOMING:
            count = profile.leg_bank.actuator_count
            found = len(self._at_switch.intersection(range(count)))
            return f"Homing: {found} of {count} drives have reached their low end."
        if self._state in UNCOMMANDED:
            return "The drives find their low ends when you arm the rig."
        return "Homed."
