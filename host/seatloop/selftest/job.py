"""Takes a board through the self-test's steps, whatever becomes of it on the way."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from seatloop.board.client import Board
from seatloop.board.flashing.firmware import see_it_start
from seatloop.board.port import Port
from seatloop.commission import doctor
from seatloop.commission.bench import Workshop
from seatloop.errors import BoardError
from seatloop.profile import Profile
from seatloop.selftest import arithmetic, imu, runs, safety, timing
from seatloop.selftest.checks import Check, from_finding, holds, not_tested
from seatloop.selftest.examination import Examination, why_not_reset
from seatloop.selftest.person import Person
from seatloop_fw import wire
from seatloop_sim import SimulatedPort

Step = Callable[[Examination], Iterator[Check]]

_AGAIN = "If it fails in the same way again, send us selftest.zip."
_LOST = "Check the USB cable and the board's supply, and run this again."


def check_parts(examination: Examination) -> Iterator[Check]:
    """A part that is missing is no failure, unless the rig is to move."""
    board, profile = examination.board, examination.profile
    bench = Workshop(board)
    bench.start(profile)
    if not board.imu["name"] and not board.imu.get("scan") and "error" not in board.imu:
        missing = doctor.missing_imu(board, profile)
        yield from (not_tested(name, missing.detail) for name in ("IMU", "Gravity") if missing)
    else:
        findings = [finding for finding in doctor.check_imu(bench) if finding.subject != "I2C"]
        examination.has_imu = not findings[0].failed
        yield from map(from_finding, findings)
    for finding in doctor.check_inputs(bench):
        if finding.failed and not examination.may_move:
            yield not_tested(finding.subject, f"{finding.detail} {finding.remedy}")
        elif finding.failed or finding.subject not in ("Stop", "Dead-man"):  # those come later
            yield from_finding(finding)
    examination.has_stop = not bench.latest.inputs.flags & wire.STOP_OPEN
    bench.finish()


STEPS: dict[Step, tuple[str, ...]] = {
    timing.check_ticks: (*timing.TICK_CHECKS, "Memory"),  # first, as it finds a rate that holds
    check_parts: ("IMU", "Gravity"),
    runs.check_lap: ("Lap",),
    timing.check_link: ("Link", "Round trip"),
    imu.check_at_rest: imu.REST_CHECKS,
    arithmetic.check_arithmetic: ("Arithmetic",),
    safety.check_hang: safety.HANG_CHECKS,
    safety.check_stop: ("Stop",),
    runs.check_rig: ("Armed lap",),
    runs.check_hand: runs.HAND_CHECKS,  # after the rig, as it takes the IMU off
}
"""In order, each with the checks that it always gives."""


@dataclass
class SelfTest:
    """Its results can be written at any moment, even after an exception."""

    profile: Profile
    folder: Path
    person: Person
    may_move: bool = False
    jumper: tuple[int, int] | None = None
    on_check: Callable[[Check], object] = lambda _: None
    examination: Examination | None = None
    is_finished: bool = False
    warnings: list[str] = field(default_factory=list)
    _checks: list[Check] = field(default_factory=list)

    @property
    def checks(self) -> list[Check]:
        """Those made so far, and then the others as not tested."""
        names = [name for names in STEPS.values() for name in names]
        made = {check.name for check in self._checks}
        left = [
            name
            for name in ("MicroPython", "Firmware", "Pins", *names, "Files")
            if name not in made
        ]
        return self._checks + [not_tested(name, "The test was cut short.") for name in left]

    def run(self, port: Port, on_board: Callable[[Board], object] = lambda _: None) -> None:
        """Closes the port."""
        device, is_simulated = port.name, isinstance(port, SimulatedPort)
        try:
            board = Board(port)
        except BoardError as error:
            self._add(holds("Firmware", False, str(error), "Run `seatloop flash`."))
            is_there = True
        else:
            with board:
                on_board(board)
                if not is_simulated:
                    port.name = "the board's port"  # the runs record it, and it may name a host
                is_there = self._examine(board)
        if is_simulated:
            self._add(not_tested("Files", "A simulated board is given them as it starts."))
        elif why := why_not_reset(self.profile, may_move=self.may_move):
            self._add(not_tested("Files", why))
        elif is_there:
            self._check_files(device)
        self.is_finished = True

    def _examine(self, board: Board) -> bool:
        """Whether the test may go on."""
        self.examination = examination = Examination(
            board, self.profile, self.person, self.folder, self.may_move, self.jumper,
            checks=self._checks,
        )  # fmt: skip
        for finding in doctor.check_identity(board, self.profile):
            if finding.subject in ("Rate", "Trips"):
                self.warnings.append(finding.detail)
            else:
                self._add(from_finding(finding))
            if finding.failed:
                return False  # another chip's pins mustn't be opened
        try:
            self._add(safety.check_pins(examination))
        except BoardError as error:
            self._add(holds("Pins", False, str(error)))
        if self._failures():
            return False
        for step, names in STEPS.items():
            failures = self._failures()
            try:
                for check in step(examination):
                    self._add(check)
            except BoardError as error:
                self._add(holds(self._first_missing(names), False, str(error), _AGAIN))
            # A failure may have left it in mid-run, or gone.
            if self._failures() > failures and not examination.answers():
                try:
                    examination.revive()
                except BoardError as error:
                    self._add(holds("Board", False, str(error), _LOST))
                    return False
        return True

    def _check_files(self, device: str) -> None:
        findings = list(doctor.check_installation(device, self.profile, is_running=True))
        for finding in findings:
            self._add(replace(from_finding(finding), name="Files"))
        if self.examination and not any(finding.failed for finding in findings):
            try:
                see_it_start(device, self.profile)
            except BoardError as error:
                self._add(holds("Board", False, str(error), _LOST))

    def _first_missing(self, names: tuple[str, ...]) -> str:
        made = {check.name for check in self._checks}
        return next((name for name in names if name not in made), "Board")

    def _failures(self) -> int:
        return sum(check.status == "fail" for check in self._checks)

    def _add(self, check: Check) -> None:
        """The first word on each name stands, unless a failure follows."""
        if check.status == "fail" or check.name not in {each.name for each in self._checks}:
            self._checks[:] = [each for each in self._checks if each.name != check.name] + [check]
            self.on_check(check)
