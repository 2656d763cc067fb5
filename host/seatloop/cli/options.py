"""The options that commands share, and the board and profile that they name."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from seatloop.run.choices import Choices

if TYPE_CHECKING:
    from contextlib import AbstractContextManager

    from seatloop.board.client import Board
    from seatloop.profile import Profile
    from seatloop.run.folder import Results

Command = Callable[..., None]


class Setup(Choices):
    """The choices of a command, which has a terminal to speak on."""

    def connect(self, profile: "Profile", default_port: str = "sim://") -> "Board":
        """Open the port, and say on standard error which board is there."""
        from seatloop.board.port import is_simulated
        from seatloop.cli.own_rig import require_one_build

        if self.controller or not is_simulated(self.port or default_port):
            require_one_build(self.rig)
        board = self.open_board(profile, default_port)
        announce(board, profile)
        return board

    def require_controller(self, profile: "Profile") -> None:
        if profile.actuators.is_relayed and not self.controller:
            raise click.UsageError(
                f"The {profile.rig.name} rig has a controller of its own. Name it, as in "
                "--controller smc3:COM4."
            )

    def results(
        self, label: str, inputs: Iterable[Path] = (), more_names: Iterable[str] = ()
    ) -> "AbstractContextManager[Results]":
        """`more_names` are the command's own files, beyond those that any run leaves."""
        from seatloop.run.folder import RESULT_FILES, results_folder

        names = (*RESULT_FILES, *more_names)
        return results_folder(self.out, label, overwrite=self.overwrite, inputs=inputs, names=names)


def announce(board: "Board", profile: "Profile") -> None:
    from seatloop_fw import wire

    click.echo(
        f"Board: {board.kind} {profile.board.name} on {board.port.name}, "
        f"{board.identity.runtime}, {profile.board.rate_hz} Hz. Rig: {profile.rig.name}.",
        err=True,
    )
    if board.identity.last_reason > wire.PARKED:
        stop = profile.explain(board.identity.last_reason)
        click.echo(f"Its last run ended in a stop: {stop}", err=True)


_OPTIONS = {
    "port": click.option(
        "--port", metavar="PORT", help="sim://, emu://, auto, COM3, /dev/ttyACM0 or a URL."
    ),
    "board": click.option("--board", metavar="NAME|FILE", help="[default: board.toml, or a Pico]"),
    "rig": click.option("--rig", metavar="NAME|FILE", help="[default: rig.toml, or seat-mover]"),
    "overrides": click.option(
        "--set", "overrides", multiple=True, metavar="SECTION.KEY=VALUE", help="Change a setting."
    ),
    "out": click.option(
        "--out",
        type=click.Path(file_okay=False, path_type=Path),
        help="Where results go. [default: a new folder in runs]",
    ),
    "overwrite": click.option(
        "--overwrite", is_flag=True, help="Replace results in --out; don't set them aside."
    ),
    "firmware": click.option(
        "--firmware",
        type=click.Path(path_type=Path),
        metavar="DIR",
        help="Run another copy of seatloop_fw on a simulated board.",
    ),
    "faults": click.option(
        "--fault", "faults", multiple=True, metavar="NAME@TIME", help="Inject one, if simulated."
    ),
}


def with_setup_but(*unused: str) -> Callable[[Command], Command]:
    """Adds the shared options but these, and passes them on as one `setup` argument."""

    def add_options(command: Command) -> Command:
        @functools.wraps(command)
        def wrapper(**arguments: Any) -> None:
            from seatloop.cli.own_rig import say_which_copy

            names = [field.name for field in fields(Setup) if field.name in arguments]
            setup = Setup(**{name: arguments.pop(name) for name in names})
            if not setup.out:
                refuse("overwrite", because="without --out, the results get a new folder")
            say_which_copy(setup.rig)
            command(setup, **arguments)

        for name in reversed(_OPTIONS):
            if name not in unused:
                wrapper = _OPTIONS[name](wrapper)
        return wrapper

    return add_options


with_setup = with_setup_but()
with_setup_but_results = with_setup_but("out", "overwrite")


def refuse(*names: str, because: str) -> None:
    """Raises if the user gave any of these parameters, which would be ignored."""
    context = click.get_current_context()
    for parameter in context.command.params:
        source = context.get_parameter_source(parameter.name or "")
        if parameter.name in names and source is ParameterSource.COMMANDLINE:
            raise click.UsageError(
                f"{parameter.opts[0]} would do nothing: {because}. Leave it out."
            )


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
