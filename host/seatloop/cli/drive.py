"""`seatloop drive`."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, fields
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from seatloop.cli.candidate import Number
from seatloop.cli.console.terminal import show_summary
from seatloop.cli.options import (
    Setup,
    arm_option,
    column_option,
    controller_option,
    map_option,
    refuse,
    with_setup,
)
from seatloop.errors import InputError
from seatloop.run.choices import game_settings, is_car, open_input
from seatloop.system.keyboard import is_console
from seatloop.system.printable import printable

if TYPE_CHECKING:
    from seatloop.dashboard.desk import Desk
    from seatloop.dashboard.server import Server
    from seatloop.drive.drive import Drive
    from seatloop.drive.feed import Feed
    from seatloop.games.live.network import Address
    from seatloop.samples import TelemetrySample

_RECONNECT_S = 1.2  # a page tries once a second


@dataclass(frozen=True)
class _Input:
    """The options that say where the motion comes from."""

    name: str
    listen: str | None
    forward: tuple[str, ...]
    map_path: Path | None
    template: str | None
    number_format: str | None
    bits: int | None
    seed: int


@click.command()
@click.option(
    "--from",
    "name",
    required=True,
    metavar="SOURCE",
    help="A game (such as iracing, acc or gt7), auto, car, car:NAME, a recording, or axes.",
)
@click.option(
    "--listen",
    is_flag=False,
    flag_value="0.0.0.0",
    metavar="[HOST][:PORT]",
    help="Where to listen. Alone, it means every network.  [default: 127.0.0.1, the game's port]",
)
@click.option("--forward", multiple=True, metavar="HOST:PORT", help="Relay the packets there too.")
@map_option
@column_option
@click.option("--template", help='For axes: the sender\'s string, such as "A<Axis1a>B<Axis2a>".')
@click.option(
    "--format",
    "number_format",
    type=click.Choice(["binary", "decimal", "hex"], case_sensitive=False),
    help="For axes: how the sender writes numbers.",
)
@click.option("--bits", type=int, help="For axes: the sender's bit depth.")
@click.option(
    "--send-racer",
    "racer_ini",
    type=click.Path(path_type=Path),
    metavar="RACER_INI",
    help="Also send the telemetry as Racer would with these settings.",
)
@click.option(
    "--seconds", type=click.FloatRange(min=0, min_open=True), help="Park and end after this long."
)
@click.option("--dashboard", is_flag=True, help="Watch, arm and tune the rig in a browser.")
@click.option(
    "--dashboard-port",
    type=click.IntRange(0, 65535),
    metavar="PORT",
    help="Serve the dashboard there.  [default: 20018, or any free port]",
)
@click.option("--vr", is_flag=True, help="Write the rig's true pose for OpenXR-MotionCompensation.")
@click.option(
    "--vr-map",
    "vr_path",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Write that block to a file instead.",
)
@click.option(
    "--vr-ahead-ms",
    type=Number(0, 100),
    default=0,
    metavar="MS",
    help="Write the pose of this much later, for the headset's own delay.  [default: 0]",
)
@click.option("--seed", type=int, default=0, help="For the built-in car.")
@controller_option
@arm_option
@with_setup
def drive(
    setup: Setup,
    racer_ini: Path | None,
    seconds: float | None,
    dashboard: bool,
    dashboard_port: int | None,
    vr: bool,
    vr_path: Path | None,
    vr_ahead_ms: float,
    arm: bool,
    **options: Any,
) -> None:
    """Move the rig in real time, checked against the reference and recorded.

    A game drives the board that is plugged in, and anything else a simulated one, unless --port
    says otherwise. Ctrl-C parks the rig and ends; a second one stops it at once.
    """
    from seatloop.drive import console
    from seatloop.drive.drive import Command, Drive
    from seatloop.drive.game import GameFeed
    from seatloop.drive.vr import open_block, reader_settings
    from seatloop.report import reporting_run

    source = _Input(**{field.name: options[field.name] for field in fields(_Input)})
    dashboard |= dashboard_port is not None
    if not (vr := vr or vr_path is not None):
        refuse("vr_ahead_ms", because="there is no --vr")
    with ExitStack() as stack:
        feed = stack.enter_context(_choose_feed(setup, source, by_hand=dashboard))
        for warning in feed.warnings:
            click.echo(f"Warning: {printable(warning)}", err=True)
        if racer_ini:
            feed.echo = stack.enter_context(_as_racer(racer_ini, feed))
        if dashboard:
            from seatloop.dashboard.server import open_server

            server = stack.enter_context(open_server(dashboard_port))
        setup.require_controller(feed.profile)
        block = stack.enter_context(open_block(vr_path, vr_ahead_ms / 1000)) if vr else None
        if block:
            click.echo(reader_settings(feed.profile), err=True)
        default_port = "auto" if isinstance(feed, GameFeed) else "sim://"
        board = stack.enter_context(setup.connect(feed.profile, default_port))
        label = f"drive-{Path(feed.facts.name).stem}"
        results = stack.enter_context(setup.results(label, [Path(source.name)]))
        folder = results.draft

        has_keys = is_console()
        arm |= not board.moves_a_real_rig and not dashboard
        can_move = arm or has_keys or dashboard
        feed.waits_for_arming = can_move and not arm
        how_to_arm = "press Arm" if dashboard else "press Enter to arm"
        if feed.profile.pins.button is not None:
            how_to_arm += ", or the rig's button"
        if not can_move:
            how_to_arm = "the outputs stay off; add --arm to let the rig move"
        loop = Drive(
            board,
            feed,
            folder,
            outputs=can_move,
            how_to_arm=how_to_arm,
            seconds=seconds or inf,
            vr=block,
        )
        if arm:
            loop.tell(Command.ARM)
        stack.enter_context(console.parking_on_signals(loop))
        if dashboard:
            server.serve(_open_desk(setup, loop, source.name, results.folder))
            click.echo(f"Dashboard: {server.url}", err=True)
            if has_keys:
                threading.Thread(target=_open_browser, args=[server], daemon=True).start()
        if has_keys:
            click.echo(console.KEY_HELP, err=True)
            stack.enter_context(console.taking_keys(loop))
        with reporting_run(folder), console.showing_status(loop, sys.stderr):
            summary = loop.see_through()
    show_summary(summary, results.folder)
    if summary.failure:
        raise SystemExit(1)


def _open_desk(setup: Setup, loop: "Drive", name: str, folder: Path) -> "Desk":
    """However the command ends, it then says how to use any tuning that wasn't saved."""
    from seatloop.dashboard.desk import Desk
    from seatloop.drive.playback import Playback
    from seatloop.inputs.run_mcap import recorded_rig

    may_bring_rig = isinstance(loop.feed, Playback) and not is_car(name) and not setup.rig
    recorded = recorded_rig(Path(name)) if may_bring_rig else None
    desk = Desk(loop, setup.board, setup.rig, setup.overrides, recorded=recorded, folder=folder)

    @click.get_current_context().call_on_close
    def tell_of_unsaved() -> None:
        if message := desk.keep_unsaved():
            click.echo(message)

    return desk


def _open_browser(server: "Server") -> None:
    """Unless a page from an earlier drive reconnects first."""
    if not server.has_page.wait(_RECONNECT_S):
        click.launch(server.url)


def _choose_feed(setup: Setup, source: _Input, *, by_hand: bool) -> "Feed":
    from seatloop.games.catalogue import live_games
    from seatloop.games.live.listener import AUTO, Listener
    from seatloop.games.live.network import split_address

    name = source.name
    if not is_car(name):
        refuse("seed", because="only the built-in car is random")
    if not Path(name).exists():
        refuse("columns", because="only a file has columns")
    host, port = split_address(source.listen)
    forward = [_forward_address(text) for text in source.forward]
    described = [
        value is not None for value in (source.template, source.number_format, source.bits)
    ]
    if not all(described) if name == "axes" else any(described):
        raise click.UsageError(
            "--from axes goes with all of --template, --format and --bits, set as they are in "
            "the program that sends."
        )
    if source.template is not None and source.number_format and source.bits is not None:
        from seatloop.drive.axes import AxesFeed
        from seatloop.drive.axis_strings import AxisTemplate

        template = AxisTemplate(source.template, source.number_format, source.bits)
        return AxesFeed(template, setup.profile(), host, port, forward)
    if name.lower() in (AUTO, *live_games()):
        from seatloop.drive.game import GameFeed

        listener = Listener(
            name.lower(), host, port, forward, game_settings(setup), source.map_path
        )
        return GameFeed(listener, setup.profile)

    if not is_car(name) and not Path(name).exists():
        raise InputError(
            f"{name!r} is neither a file nor a game with live telemetry. --from takes a recording, "
            f"car, car:NAME, axes, auto or one of: {', '.join(live_games())}."
        )
    if source.listen or forward:
        raise click.UsageError(f"--listen and --forward are for games and axes, not for {name}.")
    if source.map_path:
        raise click.UsageError(f"--map is for games, not for {name}.")
    if by_hand and name == "car" and is_car(name):
        from seatloop.drive.race import RaceFeed

        return RaceFeed(setup.profile(), source.seed)
    from seatloop.drive.playback import playback_of

    return playback_of(*open_input(setup, name, source.seed, plays_replay=False))


def _forward_address(text: str) -> "Address":
    from seatloop.games.live.network import split_address

    host, port = split_address(text)
    if not port:
        raise InputError(f"--forward {text} has no port. Write HOST:PORT, such as 127.0.0.1:20778.")
    return host, port


@contextmanager
def _as_racer(ini: Path, feed: "Feed") -> Iterator[Callable[["TelemetrySample"], None]]:
    from seatloop.games.live.network import Relay
    from seatloop.games.racer_sender import RacerEncoder, RacerSender
    from seatloop.ticks.states import Source

    if feed.source is not Source.TELEMETRY:
        raise InputError(
            f"--send-racer needs a car's telemetry, and {feed.facts.name} has none. Drive from a "
            "game, the built-in car or a recording of either."
        )
    chair = RacerSender.from_ini(ini)
    encoder = RacerEncoder(chair.time_per_update_ms)
    with closing(Relay([(chair.host, chair.port)])) as relay:
        yield lambda sample: relay.send(encoder.packet_for(sample))
