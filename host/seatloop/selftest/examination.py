"""What the steps of a self-test share."""

import contextlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from seatloop.board.client import Board
from seatloop.errors import BoardError
from seatloop.profile import Profile
from seatloop.profile.loading import validated
from seatloop.run.summary import RunSummary
from seatloop.selftest.checks import Check
from seatloop.selftest.person import Person
from seatloop_sim import SimulatedPort

_ANSWER_S = 2
_RETURN_S = 10  # for a USB port to reappear


@dataclass
class Examination:
    board: Board
    profile: Profile
    person: Person
    folder: Path
    may_move: bool = False
    jumper: tuple[int, int] | None = None
    """The pins that the user has said are joined."""
    has_imu: bool = False
    """Whether one gives live readings."""
    has_stop: bool = False
    """Whether its circuit was closed at the start."""
    flashed_pins: list[int] = field(default_factory=list)
    """The outputs of the profile that the board boots with."""
    checks: list[Check] = field(default_factory=list)
    figures: dict[str, Any] = field(default_factory=dict)
    runs: dict[str, RunSummary] = field(default_factory=dict)

    def seconds(self, physical: float, simulated: float) -> float:
        """A simulated board has no rare events to wait for, and may be slow."""
        return physical if self.board.kind == "physical" else simulated

    def ask(self, question: str) -> bool:
        """Only between runs, since nothing reads the board meanwhile."""
        if self.board.kind != "physical" and not isinstance(self.board.port, SimulatedPort):
            return False  # nobody can touch a board behind `seatloop simulate`
        self.board.slow_down()
        return self.person.agrees(question)

    def await_board(self) -> None:
        self.board.greet_again(_RETURN_S)

    def answers(self) -> bool:
        try:
            self.board.greet_again(_ANSWER_S)
        except BoardError:
            return False
        return True

    def revive(self) -> None:
        """Raises if the board has gone."""
        if not why_not_reset(self.profile, may_move=self.may_move):
            with contextlib.suppress(BoardError, OSError):
                self.board.restart_program()
        self.await_board()


def without_outputs(profile: Profile) -> Profile:
    """The same rig, with a driver that has no pins."""
    profile = profile.leg_bank
    actuators = {"kind": "controller", "reversed": [False] * profile.actuator_count}
    return validated(profile.model_dump() | {"actuators": actuators})


def why_not_reset(profile: Profile, *, may_move: bool) -> str:
    """Nothing, unless a reset could itself move the rig."""
    if may_move or profile.pins.drive_enable is None:
        return ""
    return (
        "It restarts the board, and drives on pins.drive_enable would drop what they hold. Lower "
        "the rig, and add --arm."
    )
