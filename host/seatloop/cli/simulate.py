"""`seatloop simulate`."""

import contextlib
import signal

import click

from seatloop.cli.options import Setup, refuse, with_setup_but_results
from seatloop.errors import BoardError


@click.command()
@click.option(
    "--socket",
    "tcp_port",
    type=click.IntRange(0, 65535),
    default=0,
    metavar="NUMBER",
    help="The loopback port to listen on. [default: any free one]",
)
@click.option("--pty", is_flag=True, help="Serve a pty in place of a socket. Not on Windows.")
@click.option("--blank", is_flag=True, help="MicroPython alone, ready for `seatloop flash`.")
@with_setup_but_results
def simulate(setup: Setup, tcp_port: int, pty: bool, blank: bool) -> None:
    """Serve a simulated board as an ordinary serial port, until Ctrl-C.

    The first line printed is the port's name.
    """
    from seatloop.board.port import is_simulated, open_simulated_port
    from seatloop_sim import BoardServer

    url = setup.port or "sim://"
    if not is_simulated(url):
        raise BoardError(f"{url} is not a simulated board. Use --port sim:// or --port emu://.")
    if pty:
        refuse("tcp_port", because="--pty serves no socket")
    if blank:
        refuse("firmware", because="a --blank board has no firmware")
        url += "&blank=yes" if "?" in url else "?blank=yes"
    profile = setup.profile()
    kind = "emulated" if url.startswith("emu") else "virtual"
    click.echo(f"Board: {kind} {profile.board.name}. Rig: {profile.rig.name}.", err=True)
    port = open_simulated_port(url, profile, firmware=setup.firmware, faults=setup.faults)
    with contextlib.closing(port):
        server = BoardServer(port, None if pty else tcp_port)
        signal.signal(signal.SIGTERM, lambda *_: server.stop())
        click.echo(server.name)
        click.echo(f"Give other commands --port {server.name}. Ctrl-C ends it.", err=True)
        with contextlib.suppress(KeyboardInterrupt):
            server.serve()
    port.faults.require_effect()
