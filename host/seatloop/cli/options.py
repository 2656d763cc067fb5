"""The options that commands share, and the board and profile that they name."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from seatloop.choices import Choices

if TYPE_CHECKING:
    from seatloop.board.client import Board
    from seatloop.profile import Profile

Command = Callable[..., None]


class Setup(Choices):
    """The choices of a command, which has a terminal to speak on."""

    def connect(self, profile: "Profile", default_port: str = "sim://") -> "Board":
        """Open the port, and say on standard error which board is there."""
        board = self.open_board(profile, default_port)
        announce(board, profile)
        return board

    def require_controller(self, profile: "Profile") -> None:
        if profile.actuators.is_relayed and not self.controller:
            raise click.UsageError(
                f"The {profile.rig.name} rig has a controller of its own. Name it, as in "
                "--controller smc3:COM4."
            )

    def folder(self, label: str, inputs: Iterable[Path] = ()) -> Path:
        """No other run can have it until this command ends."""
        from seatloop.judge.folder import results_folder

        folder = results_folder(self.out, label, overwrite=self.overwrite, inputs=inputs)
        return click.get_current_context().with_resource(folder)


def announce(board: "Board", profile: "Profile") -> None:
    from seatloop.states import explain
    from seatloop_fw import wire

    click.echo(
        f"Board: {board.kind} {profile.board.name} on {board.port.name}, "
        f"{board.identity.runtime}, {profile.board.rate_hz} Hz. Rig: {profile.rig.name}.",
        err=True,
    )
    if board.identity.last_reason > wire.PARKED:
        click.echo(f"Its last run ended in a stop: {explain(board.identity.last_reason)}", err=True)


_OPTIONS = (
    click.option(
        "--port", metavar="PORT", help="sim://, emu://, auto, COM3, /dev/ttyACM0 or a URL."
    ),
    click.option("--board", metavar="NAME|FILE", help="[default: board.toml, or pico]"),
    click.option("--rig", metavar="NAME|FILE", help="[default: rig.toml, or seat-mover]"),
    click.option(
        "--set", "overrides", multiple=True, metavar="SECTION.KEY=VALUE", help="Change a setting."
    ),
    click.option(
        "--out",
        type=click.Path(file_okay=False, path_type=Path),
        help="Where results go. [default: a new folder in runs]",
    ),
    click.option(
        "--overwrite", is_flag=True, help="Replace results in --out; don't set them aside."
    ),
    click.option(
        "--firmware",
        type=click.Path(path_type=Path),
        metavar="DIR",
        help="Run another copy of seatloop_fw on a simulated board.",
    ),
    click.option(
        "--fault", "faults", multiple=True, metavar="NAME@TIME", help="Inject one, if simulated."
    ),
)


def _say_if_tuned(rig: str | None) -> None:
    if rig is None:
        return
    from seatloop.profile.loading import shipped_names, tuned_copy

    if rig in shipped_names("rig") and tuned_copy(rig).is_file():
        click.echo(
            f"Using your {tuned_copy(rig)} in place of the shipped {rig}. Rename or delete it to "
            "go back.",
            err=True,
        )


def with_setup(command: Command) -> Command:
    """Adds the shared options, and passes them on as one `setup` argument."""

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> None:
        names = [field.name for field in fields(Setup) if field.name in arguments]
        setup = Setup(**{name: arguments.pop(name) for name in names})
        _say_if_tuned(setup.rig)
        command(setup, **arguments)

    for option in reversed(_OPTIONS):
        wrapper = option(wrapper)
    return wrapper


arm_option = click.option("--arm", is_flag=True, help="Let a physical rig move.")
controller_option = click.option(
    "--controller",
    metavar="smc3:PORT|thanos:PORT",
    help="Move the rig through its own controller.",
)
map_option = click.option(
    "--map",
    "map_path",
    type=click.Path(path_type=Path),
    help="For a game under Proton: the file that mirrors its shared memory, or the folder.",
)


def _channels_and_columns(
    _context: click.Context, _option: click.Parameter, texts: tuple[str, ...]
) -> tuple[tuple[str, str], ...]:
    parts = [text.partition("=") for text in texts]
    for channel, _, column in parts:
        if not column:
            raise click.BadParameter(f"{channel!r} names no column. Write it like time=T:ms.")
    return tuple((channel.strip().lower(), column.strip()) for channel, _, column in parts)


column_option = click.option(
    "--column",
    "columns",
    multiple=True,
    callback=_channels_and_columns,
    metavar="CHANNEL=[-]NAME[:UNIT]",
    help='Say which column of a CSV is a channel, as in "lateral=-Acc Y:g".',
)
