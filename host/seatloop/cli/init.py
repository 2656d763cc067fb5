"""`seatloop init`."""

import os
from pathlib import Path

import click

from seatloop.system.disk import write_file


@click.command()
@click.option("--board", metavar="NAME|FILE", help="[default: pico, unless the rig needs another]")
@click.option("--rig", default="seat-mover", metavar="NAME|FILE", show_default=True)
@click.option("--game", "games", multiple=True, metavar="NAME", help="Also copy a game's profile.")
def init(board: str | None, rig: str, games: tuple[str, ...]) -> None:
    """Copy commented profiles into this folder, where later commands find them.

    A file that is already here is never replaced.
    """
    from seatloop.profile import load_profile
    from seatloop.profile.editing import local_name
    from seatloop.profile.loading import default_board, find_file, read_tables

    board = board or default_board(read_tables(find_file("rig", rig)))
    copies = {
        local_name("board", board): find_file("board", board),
        local_name("rig", rig): find_file("rig", rig),
    }
    load_profile(*(target if target.exists() else source for target, source in copies.items()))
    for game in games:
        source = find_file("game", game)
        copies[local_name("game", source.stem.removeprefix("game-"))] = source
    for target, source in copies.items():
        _copy(source, target)
    click.echo("Edit them to match your build, then run `seatloop flash` and `seatloop selftest`.")


def _copy(source: Path, target: Path) -> None:
    if os.path.lexists(target):
        click.echo(f"Kept {target}, which was here. Move it away to get a fresh {source.stem}.")
    else:
        write_file(target, source.read_bytes())
        click.echo(f"Wrote {target} ({source.stem}).")
