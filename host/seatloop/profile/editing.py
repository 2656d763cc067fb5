"""Saves settings into the user's own profiles, keeping their comments and layout."""

import os
import shutil
from collections.abc import Iterator, Mapping, MutableMapping
from pathlib import Path
from typing import Any, Literal

import tomlkit
from pydantic import BaseModel
from tomlkit.exceptions import TOMLKitError

from seatloop.errors import InputError, ProfileError
from seatloop.profile.loading import SHIPPED, find_file, game_file
from seatloop.text import read_text

Kind = Literal["board", "rig", "game"]


def save_settings(kind: Kind, choice: str | Path | None, changes: Mapping[str, object]) -> Path:
    """Set each dotted key, or remove it if its value is None. Returns the file written.

    `choice` is what `--board` or `--rig` was given, or a game's name. A shipped profile is never
    edited. A copy in the current folder is edited instead, and is created if necessary.
    """
    source = game_file(str(choice)) if kind == "game" else find_file(kind, choice)
    target = _own_copy(kind, source) if source.is_relative_to(SHIPPED) else source
    write_copy(target if target.exists() else source, target, changes)
    return target


def write_copy(source: Path, target: Path, changes: Mapping[str, object]) -> None:
    """Copy a profile, with each dotted key set, or removed if its value is None."""
    document = _parse(source)
    for name, value in changes.items():
        _set(document, name, value, target)
    _replace(target, tomlkit.dumps(document))


def differences(old: BaseModel, new: BaseModel) -> dict[str, tuple[Any, Any]]:
    """The old and new value of each setting that differs, by dotted key. Unset is None."""

    def compare(old: Any, new: Any, name: str) -> Iterator[tuple[str, tuple[Any, Any]]]:
        if isinstance(new, dict):
            old = old or {}
            for key in {**old, **new}:
                yield from compare(old.get(key), new.get(key), f"{name}.{key}".lstrip("."))
        elif old != new:
            yield name, (old, new)

    old_tables, new_tables = (
        each.model_dump(mode="json", exclude_none=True) for each in (old, new)
    )
    return dict(compare(old_tables, new_tables, ""))


def local_name(kind: Kind, name: str) -> Path:
    """Where commands look in the current folder, when no option says otherwise."""
    return Path(f"game-{name}.toml" if kind == "game" else f"{kind}.toml")


def _own_copy(kind: Kind, shipped: Path) -> Path:
    usual = local_name(kind, shipped.stem)
    if not usual.exists():
        return usual
    # One rig's settings must not land in the file of another.
    document = _parse(usual)
    table = document.get(_spelling(document, kind))
    is_same = isinstance(table, Mapping) and table.get(_spelling(table, "name")) == shipped.stem
    return usual if is_same else Path(f"{kind}-{shipped.name}")


def _parse(path: Path) -> tomlkit.TOMLDocument:
    try:
        return tomlkit.parse(read_text(path))
    except InputError as error:
        raise ProfileError(str(error)) from error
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
        table[_spelling(table, key)] = list(value) if isinstance(value, tuple) else value


def _spelling(table: Mapping[str, Any], key: str) -> str:
    """The key as the file spells it. Profiles ignore case, so an edit must match any case."""
    return next((written for written in table if written.lower() == key.lower()), key)


def _replace(path: Path, text: str) -> None:
    """Write atomically, so that a full disk or a power cut leaves the old file intact."""
    real = path.resolve()  # write through a symlink, rather than replace it
    draft = real.with_name(f".{real.name}.{os.getpid()}")
    try:
        if real.exists() and not os.access(real, os.W_OK):
            raise PermissionError("it is read-only")
        newline = "\r\n" if real.exists() and b"\r" in real.read_bytes() else "\n"
        with draft.open("w", encoding="utf-8", newline=newline) as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        if real.exists():
            shutil.copymode(real, draft)
        draft.replace(real)
    except OSError as error:
        raise ProfileError(
            f"{path} can't be saved: {error.strerror or error}. It is unchanged. Close any "
            "program that has it open, and check its permissions and the disk."
        ) from error
    finally:
        draft.unlink(missing_ok=True)
