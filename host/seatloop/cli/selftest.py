"""`seatloop selftest`."""

import contextlib
import sys
from typing import TYPE_CHECKING

import click

from seatloop.cli.console.prompts import Keyboard, open_keyboard
from seatloop.cli.console.terminal import show_end, show_next_step, show_verdict
from seatloop.cli.options import Setup, announce, arm_option, with_setup_but
from seatloop.system.printable import printable

if TYPE_CHECKING:
    from pathlib import Path

    from seatloop.selftest.checks import Check
    from seatloop.selftest.person import Person

_COLOURS = {"pass": "green", "not tested": "yellow", "fail": "red"}
_STATUS_COLUMNS = 60


@click.command()
@click.option(
    "--jumper",
    type=click.IntRange(0, 63),
    nargs=2,
    metavar="PIN PIN",
    help="Two GPIOs that you have joined, with nothing else on them. [default: ask]",
)
@arm_option
@with_setup_but("faults")
def selftest(setup: Setup, jumper: tuple[int, int] | None, arm: bool) -> None:
    """Prove a board, in about three minutes, and write one file to send back.

    A bare board on a USB cable is enough. It resets the board, and moves nothing without --arm.
    """
    from seatloop.board.port import is_simulated, open_port
    from seatloop.cli.own_rig import require_one_build
    from seatloop.report import selftest as report
    from seatloop.run.folder import files_of_run, write_summary
    from seatloop.selftest import runs
    from seatloop.selftest.job import SelfTest
    from seatloop.selftest.person import StandIn
    from seatloop.selftest.results import ZIP_FILE, summary_of, write_zip
    from seatloop.selftest.safety import require_spare
    from seatloop_sim import SimulatedPort

    profile, name = setup.profile(), setup.port or "auto"
    if jumper:
        require_spare(jumper, profile, [])
    if not is_simulated(name):
        require_one_build(setup.rig)
    files = [ZIP_FILE, *(file for folder in runs.FOLDERS for file in files_of_run(folder))]
    with (
        contextlib.closing(open_port(name, profile, firmware=setup.firmware)) as port,
        setup.results(f"selftest-{profile.board.name}", (), files) as results,
        open_keyboard() as keyboard,
    ):
        folder = results.draft
        private = [str(path.resolve()) for path in (folder, setup.firmware) if path]
        private += [] if is_simulated(name) else [port.name]
        person = StandIn(port) if isinstance(port, SimulatedPort) else _person_at(keyboard)
        test = SelfTest(profile, folder, person, arm, jumper, _show)
        try:
            test.run(port, lambda board: announce(board, profile))
        finally:
            summary = summary_of(test, private)
            write_summary(folder, summary)
            report.write_selftest_report(folder, summary)
            write_zip(folder)
        _report_runs(folder)
    verdict = summary["verdict"]
    show_verdict(verdict, report.TONES[verdict], report.sentence(summary))
    show_next_step(report.next_step(summary))
    click.echo(f"To send: {(results.folder / ZIP_FILE).resolve()}")
    show_end(summary["warnings"], results.folder)
    if verdict != "pass":
        raise SystemExit(1)


def _report_runs(folder: "Path") -> None:
    from seatloop.report import write_run_report
    from seatloop.selftest.runs import FOLDERS

    for name in FOLDERS:
        if (folder / name / "summary.json").exists():
            write_run_report(folder / name)


def _show(check: "Check") -> None:
    from seatloop.report.selftest import figure, prediction

    _replace_status("")
    label = check.status.upper() if check.status == "fail" else check.status
    click.secho(f"{label:<12}", fg=_COLOURS[check.status], nl=False)
    words = check.detail
    if isinstance(check.value, int | float):
        predicted = "" if check.predicted is None else f"; predicted {prediction(check)}"
        words = f"{figure(check.value, check.unit)} (limit {figure(check.limit)}{predicted})"
        words += f". {check.detail}" if check.status == "fail" else ""
    click.echo(f"{check.name:<16}{printable(words)}")
    if check.remedy:
        click.echo(f"{'':<28}{check.remedy}")


def _replace_status(status: str) -> None:
    if sys.stdout.isatty():
        click.echo(f"\r{status:<{_STATUS_COLUMNS}}\r", nl=False)


def _person_at(keyboard: Keyboard) -> "Person":
    from seatloop.selftest.person import Person

    class AtTheKeyboard(Person):
        def agrees(self, question: str) -> bool:
            # A script can't press a switch or vouch for a wire.
            return keyboard.is_terminal and keyboard.confirm(question)

        def tell(self, text: str) -> None:
            _replace_status("")
            click.echo(text, err=True)

        def show(self, status: str) -> None:
            _replace_status(status)

        def wants_stop(self) -> bool:
            return keyboard.take_stop()

    return AtTheKeyboard()
