"""Saves settings into the user's own profiles, keeping their comments and layout."""

import os
from collections.abc import Iterable, Iterator, Mapping, MutableMapping, Sequence
from pathlib import Path
from typing import Any, Literal

import tomlkit
from pydantic import BaseModel
from tomlkit.exceptions import TOMLKitError

from seatloop.errors import ProfileError
from seatloop.profile.loading import (
    PROFILE_VERSION,
    Table,
    find_file,
    game_file,
    keys_set,
    override_tables,
    shipped_name,
    text_of,
)
from seatloop.system.disk import write_file
from seatloop.system.words import tidied

Kind = Literal["board", "rig", "game"]


def save_settings(
    kind: Literal["rig", "game"], choice: str | Path | None, changes: Mapping[str, object]
) -> Path:
    """Set each dotted key, or remove it if its value is None. Returns the file written.

    `choice` is what `--rig` was given, or a game's name. The file is the one that this choice
    reads. If that is a shipped one, it is a new copy in the current folder, which the same choice
    reads from then on.
    """
    source = target = game_file(str(choice)) if kind == "game" else find_file(kind, choice)
    if name := shipped_name(kind, source):
        target = Path(f"{kind}-{name}.toml" if choice else f"{kind}.toml")
    write_copy(source, target, changes)
    return target


def overriding(keys: Iterable[str], overrides: Sequence[str]) -> str:
    """A sentence to follow a save, if the command's own `--set` would hide any of it."""
    hidden = ", ".join(keys_set(keys, override_tables(overrides)))
    return f" Leave out --set {hidden}, which would override it." if hidden else ""


def write_tables(path: Path, tables: Table) -> None:
    _replace(path, tomlkit.dumps({"version": PROFILE_VERSION, **tidied(tables)}))


def write_copy(source: Path, target: Path, changes: Mapping[str, object]) -> None:
    """Copy a profile, with each dotted key set, or removed if its value is None."""
    document = _parse(source)
    for name, value in changes.items():
        _set(document, name, value, target)
    _replace(target, tomlkit.dumps(document))


def differences(old: BaseModel | Table, new: BaseModel | Table) -> dict[str, tuple[Any, Any]]:
    """The old and new value of each setting that differs, by dotted key. Unset is None."""

    def compare(old: Any, new: Any, name: str) -> Iterator[tuple[str, tuple[Any, Any]]]:
        if isinstance(new, dict) and isinstance(old := old or {}, dict):
            for key in {**old, **new}:
                yield from compare(old.get(key), new.get(key), f"{name}.{key}".lstrip("."))
        elif old != new:
            yield name, (old, new)

    old_tables, new_tables = (
        each.model_dump(mode="json", exclude_none=True) if isinstance(each, BaseModel) else each
        for each in (old, new)
    )
    return dict(compare(old_tables, new_tables, ""))


def local_name(kind: Kind, name: str) -> Path:
    """Where commands look in the current folder, when no option says otherwise."""
    return Path(f"game-{name}.toml" if kind == "game" else f"{kind}.toml")


def _parse(path: Path) -> tomlkit.TOMLDocument:
    try:
        return tomlkit.parse(text_of(path))
    except (TOMLKitError, RecursionError) as error:
        raise ProfileError(
            f"{path} is not valid TOML: {error}. Nothing was saved. Correct it and try again."
        ) from error


def _set(table: MutableMapping[str, Any], name: str, value: object, path: Path) -> None:
    *sections, key = name.split(".")
    for depth, section in enumerate(sections, start=1):
        section = _spelling(table, section)
        if section not in table:
            if value is None:
                return
            table[section] = tomlkit.table(is_super_table=depth < len(sections))
        if not isinstance(table[section], MutableMapping):
            raise ProfileError(f"In {path}, {section} is not a table, so {name} can't be saved.")
        table = table[section]
    if value is None:
        table.pop(_spelling(table, key), None)
    else:
        table[_spelling(table, key)] = tidied(value)


def _spelling(table: Mapping[str, Any], key: str) -> str:
    """The key as the file spells it. Profiles ignore case, so an edit must match any case."""
    return next((written for written in table if written.lower() == key.lower()), key)


def _replace(path: Path, text: str) -> None:
    try:
        if path.exists() and not os.access(path, os.W_OK):
            raise PermissionError("it is read-only")
        newline = "\r\n" if path.exists() and b"\r" in path.read_bytes() else "\n"
        write_file(path, text.replace("\n", newline).encode())
    except OSError as error:
        raise ProfileError(
            f"{path} can't be saved: {error.strerror or error}. It is unchanged. Close any "
            "program that has it open, and check its permissions and the disk."
        ) from error
