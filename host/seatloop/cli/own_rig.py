"""Says when the current folder's copy of a rig stands in for the shipped one."""

from pathlib import Path

import click

from seatloop.errors import ProfileError
from seatloop.profile.editing import differences
from seatloop.profile.loading import find_file, own_copies, read_tables, shipped_name

_BUILD_TABLES = ("rig", "actuators")  # what `jog` corrects


def say_which_copy(rig: str | None) -> None:
    """`rig` is what `--rig` was given."""
    try:
        name = _shipped_rig(rig)
        copies = own_copies(name) if name else []
    except ProfileError:
        return  # a command that needs the file says what is wrong with it
    if not copies:
        return
    used = find_file("rig", rig)
    if rig or used != Path("rig.toml"):
        click.echo(
            f"Using your {used} in place of the shipped {name}. Rename or delete it to go back.",
            err=True,
        )
    if keys := _disputed(copies):
        click.echo(f"Warning: {_dispute(copies, keys)} Only {used} is read.", err=True)


def require_one_build(rig: str | None) -> None:
    """For a real rig, which must not move without a direction that the other copy corrects."""
    name = shipped_name("rig", rig) if rig else None
    copies = own_copies(name) if name else []
    if keys := [key for key in _disputed(copies) if key.split(".")[0] in _BUILD_TABLES]:
        raise ProfileError(f"{_dispute(copies, keys)} Or give --rig the file that is right.")


def _shipped_rig(rig: str | None) -> str | None:
    if rig:
        return shipped_name("rig", rig)
    table = read_tables(find_file("rig", None)).get("rig")
    return shipped_name("rig", str(table.get("name"))) if isinstance(table, dict) else None


def _disputed(copies: list[Path]) -> list[str]:
    return list(differences(*map(read_tables, copies))) if len(copies) == 2 else []


def _dispute(copies: list[Path], keys: list[str]) -> str:
    return (
        f"{copies[0]} and {copies[1]} hold the same rig, and differ in {', '.join(keys)}. Put "
        "what you want in one, and delete the other."
    )
