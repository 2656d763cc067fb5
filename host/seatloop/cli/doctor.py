"""`seatloop doctor`."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from seatloop.cli.console.prompts import Keyboard, open_keyboard
from seatloop.cli.options import (
    Setup,
    announce,
    arm_option,
    map_option,
    refuse,
    with_setup_but_results,
)
from seatloop.errors import BoardError

if TYPE_CHECKING:
    from seatloop.board.client import Board
    from seatloop.commission.findings import Finding
    from seatloop.profile import Profile

_COLOURS = {"ok": "green", "note": "yellow", "fail": "red"}


class _Checklist:
    """Prints each finding as it comes."""

    def __init__(self) -> None:
        self.failures = 0

    def add(self, findings: Iterable["Finding"]) -> bool:
        """Whether none of these failed."""
        before = self.failures
        for finding in findings:
            self.failures += finding.failed
            label = finding.outcome.upper() if finding.failed else finding.outcome
            click.secho(f"{label:<6}", fg=_COLOURS[finding.outcome], nl=False)
            click.echo(f"{finding.subject:<13}{finding.detail}")
            if finding.remedy:
                click.echo(f"{'':<19}{finding.remedy}")
        return self.failures == before


@click.command()
@click.option("--from", "game", metavar="GAME", help="Find a game's axes instead, as you drive.")
@click.option("--listen", metavar="ADDRESS", help="With --from: where its telemetry arrives.")
@map_option
@arm_option
@with_setup_but_results
def doctor(
    setup: Setup, game: str | None, listen: str | None, map_path: Path | None, arm: bool
) -> None:
    """Check a board, its IMU and its wiring, and say how to mend what is wrong.

    It asks before it moves the actuators, unless --arm is given.
    """
    if game:
        from seatloop.cli.game_doctor import settle_axes

        unused = ("port", "board", "rig", "firmware", "faults", "arm")
        refuse(*unused, because="--from needs no board")
        settle_axes(setup, game, listen, map_path)
        return
    if listen or map_path:
        raise click.UsageError(f"{'--listen' if listen else '--map'} goes with --from GAME.")
    checklist = _Checklist()
    _examine(setup, arm, checklist)
    if checklist.failures:
        click.echo(f"{checklist.failures} failed. Mend the first, and run this again.")
        raise SystemExit(1)
    click.echo("Healthy.")


def _examine(setup: Setup, arm: bool, checklist: _Checklist) -> None:
    from seatloop.board.client import Board
    from seatloop.board.flashing.firmware import see_it_start
    from seatloop.board.flashing.repl import serial_device
    from seatloop.board.port import is_simulated, open_port
    from seatloop.commission.bench import require_faults_took_effect
    from seatloop.commission.doctor import check_identity, check_installation
    from seatloop.commission.findings import Finding

    profile, name = setup.profile(), setup.port or "auto"
    if not checklist.add(_list_ports(name)):
        return
    port = open_port(name, profile, firmware=setup.firmware, faults=setup.faults)
    silence = None
    try:
        board = Board(port)
    except BoardError as error:
        silence = Finding("fail", "Firmware", str(error))
    else:
        with board, open_keyboard() as keyboard:
            announce(board, profile)
            if not checklist.add(check_identity(board, profile)):
                return
            try:
                _check_running_board(board, profile, keyboard, arm, checklist)
            except BoardError as error:
                checklist.add([Finding("fail", "Board", str(error))])
            require_faults_took_effect(board)
    # Last, because the REPL restarts the board, which forgets why it last stopped.
    with serial_device(port.name, profile, firmware=setup.firmware) as device:
        is_installed = checklist.add(check_installation(device, profile, is_running=not silence))
    if silence and is_installed:
        checklist.add([silence])
    elif is_installed and not is_simulated(name):
        see_it_start(port.name, profile)  # or the next command could find it still booting


def _list_ports(name: str) -> list["Finding"]:
    from seatloop.board.flashing.bootloaders import bootsel_drives
    from seatloop.board.port import usb_ports
    from seatloop.commission.findings import Finding

    ports = [f"{port.device} ({port.description})" for port in usb_ports()]
    click.echo(f"USB serial ports: {', '.join(ports) or 'none'}")
    if name != "auto" or ports:
        return []
    return [
        Finding(
            "fail", "MicroPython", f"{drive.path} is a bare bootloader.", "Run `seatloop flash`."
        )
        for drive in bootsel_drives()
    ]


def _check_running_board(
    board: "Board", profile: "Profile", keyboard: Keyboard, arm: bool, checklist: _Checklist
) -> None:
    from seatloop.commission.bench import Workshop, begin_faults
    from seatloop.commission.doctor import (
        check_imu,
        check_inputs,
        check_link,
        check_memory,
    )
    from seatloop.commission.findings import Finding
    from seatloop.commission.kind import commissioning_of
    from seatloop.commission.wiring_check import SHARE_OF_TRAVEL, check_actuators

    begin_faults(board)
    bench = Workshop(board, keyboard.take_stop)
    bench.start(profile)
    has_imu = checklist.add(check_imu(bench)) and board.imu["name"] and not profile.imu.off_rig
    is_safe = checklist.add(check_inputs(bench))
    is_safe &= checklist.add(check_link(bench, profile))
    checklist.add(check_memory(board))
    if not is_safe:
        checklist.add([Finding("note", "Actuators", "Not moved, until the above is mended.")])
        return
    question = (
        f"Move each actuator by {100 * SHARE_OF_TRAVEL:.0f} % of its travel? Keep the seat empty "
        "and hands clear. Space stops it."
    )
    board.slow_down()  # the answer may take a while
    would_move = has_imu or commissioning_of(profile).moves_without_imu
    if arm or board.kind == "virtual" or not would_move or keyboard.confirm(question):
        checklist.add(check_actuators(bench, profile, has_imu=bool(has_imu)))
    else:
        checklist.add([Finding("note", "Actuators", "Not moved.", "Answer y, or add --arm.")])
