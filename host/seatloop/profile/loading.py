"""Finds a profile's files, lays them over each other, and validates the result."""

import contextlib
import difflib
import functools
import operator
import os
import re
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, get_args

import pydantic
from pydantic_core import ErrorDetails

import seatloop_boards
from seatloop.errors import InputError, ProfileError
from seatloop.profile.actuators import MotorFigure, kind_named
from seatloop.profile.checks import problems
from seatloop.profile.model import Profile, Unwired
from seatloop.system.printable import printable
from seatloop.system.text import read_text

PROFILE_VERSION = 1
SHIPPED = Path(seatloop_boards.__file__).parent
FOLDERS = {
    "board": "boards",
    "rig": "rigs",
    "actuator": "actuators",
    "cueing": "cueing",
    "game": "games",
}
_DEFAULTS = {"board": "pico", "rig": "seat-mover"}
_WIRING = ("board", "pins", "link")
_CHOICES = (
    "carried_by",
    "chip",
    "control_lines",
    "geometry",
    "homing",
    "kind",
    "on_stop",
    "protocol",
    "wiring",
)
_AS_TYPED = str.maketrans("\u00a0\u201c\u201d\u2212", ' ""-')

Table = dict[str, Any]
Model = TypeVar("Model", bound=pydantic.BaseModel)


@dataclass(frozen=True)
class _Layer:
    origin: str
    table: Table


def shipped_names(kind: str) -> list[str]:
    return sorted(path.stem for path in (SHIPPED / FOLDERS[kind]).glob("*.toml"))


def find_file(kind: str, choice: str | Path | None) -> Path:
    """A path as given, a shipped name, or else the current folder's `board.toml` or `rig.toml`.

    A shipped rig gives way to the current folder's copy of it.
    """
    if choice is None and (local := Path(f"{kind}.toml")).is_file():
        return local
    if choice is None:
        choice = _DEFAULTS[kind]
    if name := shipped_name(kind, choice):
        copies = own_copies(name) if kind == "rig" else []
        return copies[0] if copies else SHIPPED / FOLDERS[kind] / f"{name}.toml"
    if Path(choice).is_file():
        return Path(choice)
    raise ProfileError(
        f"There is no {kind} profile {str(choice)!r}. Give the path of a TOML file, or one of: "
        f"{', '.join(shipped_names(kind))}."
    )


def shipped_name(kind: str, choice: str | Path) -> str | None:
    """If `choice` is a shipped profile's name or its path."""
    name = Path(choice).stem
    is_its_path = os.path.realpath(choice) == os.path.realpath(
        SHIPPED / FOLDERS[kind] / f"{name}.toml"
    )
    return name if name in shipped_names(kind) and (str(choice) == name or is_its_path) else None


def own_copies(shipped_rig: str) -> list[Path]:
    """The current folder's: `rig-NAME.toml`, and then `rig.toml` if it holds that rig."""
    apart, usual = Path(f"rig-{shipped_rig}.toml"), Path("rig.toml")
    copies = [apart] if apart.is_file() else []
    # By its text first, so that a mistake in another rig's file doesn't stop this one.
    if usual.is_file() and shipped_rig in text_of(usual):
        table = read_tables(usual).get("rig")
        copies += [usual] if isinstance(table, dict) and table.get("name") == shipped_rig else []
    return copies


def board_file(choice: str | Path | None, rig_tables: Table) -> Path:
    if choice is None and not Path("board.toml").is_file():
        choice = default_board(rig_tables)
    return find_file("board", choice)


def default_board(rig_tables: Table) -> str:
    """The shipped board that a rig is wired to."""
    is_named = _has(rig_tables, ["rig", "default_board"])
    return str(rig_tables["rig"]["default_board"]) if is_named else _DEFAULTS["board"]


def game_file(game: str) -> Path:
    """The current folder's `game-NAME.toml`, or else the shipped profile."""
    local = Path(f"game-{game}.toml")
    return local if local.is_file() else find_file("game", game)


def load_profile(
    board: str | Path | None = None,
    rig: str | Path | Table | None = None,
    *,
    game: str | None = None,
    overrides: Sequence[str] = (),
    needs_board: bool = True,
) -> Profile:
    """Later layers win: cueing preset, board, rig, game, then each `section.key=value`.

    A rig given as tables is one that a run recorded, with its game's settings already in it.
    """
    of_rig = _Layer("the run", rig) if isinstance(rig, dict) else _read(find_file("rig", rig))
    layers = [_read(board_file(board, of_rig.table)), of_rig]
    if game and not isinstance(rig, dict):
        layers.append(_read(game_file(game)))
    changes = [_override(text) for text in overrides]
    layers += changes
    cueing = _merge(layers).get("cueing")
    preset = cueing.get("preset", "moderate") if isinstance(cueing, dict) else "moderate"
    layers.insert(0, _read(find_file("cueing", str(preset))))
    merged = _with_measured(_merge(layers), changes)
    merged.pop("game", None)
    profile = _parse(Profile if needs_board else Unwired, merged, layers)
    if not _has(_merge(changes), ["board", "rate_hz"]):
        rate_hz = min(profile.board.rate_hz, profile.rig.max_rate_hz)
        capped = profile.board.model_copy(update={"rate_hz": rate_hz})
        profile = profile.model_copy(update={"board": capped})
    return _usable(profile)


def load_game_table(model: type[Model], game: str, overrides: Sequence[str] = ()) -> Model:
    """The `[game]` table of a game's profile."""
    layers = [_read(game_file(game)), *map(_override, overrides)]
    return _parse(model, _merge(layers).get("game", {}), layers, ("game",))


def keys_set(keys: Iterable[str], table: Table) -> list[str]:
    """Those of the dotted keys that the table sets."""
    return [key for key in keys if _has(table, key.split("."))]


def override_tables(overrides: Sequence[str]) -> Table:
    return _merge([_override(text) for text in overrides])


def read_tables(path: Path) -> Table:
    """A file's tables as written, without validating their settings."""
    return _read(path).table


def with_tables(profile: Profile, tables: Table, origin: Path) -> Profile:
    """A copy of the profile, overridden by `tables`, which came from the file `origin`."""
    layers = [_Layer("the profile", profile.model_dump()), _Layer(printable(str(origin)), tables)]
    return validated(_merge(layers), layers, type(profile))


def validated(
    table: Table, layers: Sequence[_Layer] = (), model: type[Profile] = Profile
) -> Profile:
    return _usable(_parse(model, table, layers))


def _usable(profile: Profile) -> Profile:
    for problem in problems(profile):
        raise ProfileError(f"The profile can't be used: {problem}")
    return profile


def on_any_board(profile: Profile) -> Profile | None:
    """The rig on its own board, or else on a shipped one that has the pins for it."""
    boards = [read_tables(find_file("board", name)) for name in shipped_names("board")]
    for board in ({}, *sorted(boards, key=lambda board: -board["board"]["rate_hz"])):
        table = profile.model_dump() | {key: board[key] for key in _WIRING if key in board}
        table["board"]["rate_hz"] = min(table["board"]["rate_hz"], profile.board.rate_hz)
        with contextlib.suppress(ProfileError):
            return validated(table)
    return None


def with_changes(profile: Profile, *overrides: str) -> Profile:
    """A copy with each `section.key=value` applied."""
    layers = [_Layer("the profile", profile.model_dump()), *map(_override, overrides)]
    return validated(_with_measured(_merge(layers), layers[1:]), layers, type(profile))


def _with_measured(table: Table, changes: Sequence[_Layer]) -> Table:
    """A `--set` of a motor's figure must act, even on a rig whose `[motor]` implies another."""
    keys = [key for key in get_args(MotorFigure) if _has(_merge(changes), ["plant", key])]
    measured = table["plant"].get("measured", ()) if keys and table.get("motor") else None
    if isinstance(measured, list | tuple):
        table["plant"]["measured"] = [*measured, *(key for key in keys if key not in measured)]
    return table


def text_of(path: Path) -> str:
    try:
        return read_text(path)
    except InputError as error:
        raise ProfileError(str(error)) from error


def _read(path: Path) -> _Layer:
    try:
        table = _parse_toml(text_of(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ProfileError(
            f"{path} is not valid TOML: {error}. Numbers take a decimal point, and text goes in "
            "straight quotes. `seatloop init` writes a working copy to compare with."
        ) from error
    except ValueError as error:  # Python's own limit on the digits of an integer
        raise _too_many_digits(path) from error
    table = _in_lower_case(table, path)
    version = table.pop("version", PROFILE_VERSION)
    if str(version).strip() != str(PROFILE_VERSION):
        raise ProfileError(
            f"{path} is a version {version!r} profile, and this seatloop reads version "
            f"{PROFILE_VERSION}. Upgrade seatloop."
        )
    return _Layer(printable(str(path)), table)


def _parse_toml(text: str) -> Table:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        # Text pasted from a web page or a word processor may have code fences or curly quotes.
        return tomllib.loads(re.sub(r"(?m)^```.*", "", text).translate(_AS_TYPED))


def _in_lower_case(table: Table, origin: object) -> Table:
    """Lower-case the table's keys, and each value that is chosen from a fixed set of words."""
    result: Table = {}
    for written, value in table.items():
        key = printable(written.lower())
        if _is_too_long(value):
            raise _too_many_digits(f"{origin}: {key}")
        if key in result:
            raise ProfileError(f"{origin} sets {key} twice, in different cases. Remove one.")
        if isinstance(value, dict):
            value = _in_lower_case(value, origin)
        elif isinstance(value, str):
            word = value.strip().lower()
            if key in _CHOICES or (key == "preset" and word in shipped_names("cueing")):
                value = word
            if key == "preset" and printable(value) != value:  # a run must record its path
                raise ProfileError(
                    f"The preset {printable(value)} has a name that isn't plain UTF-8 text. "
                    "Rename the file."
                )
            value = printable(re.sub(r"[\t\n]", " ", value))
        result[key] = value
    return result


def _is_too_long(value: object) -> bool:
    """A huge hexadecimal integer gets past the parser's digit limit, but can't be printed."""
    if isinstance(value, list):
        return any(_is_too_long([*v.values()] if isinstance(v, dict) else v) for v in value)
    return isinstance(value, int) and value.bit_length() > 64


def _too_many_digits(where: object) -> ProfileError:
    return ProfileError(
        f"{where} holds a whole number that is too long: TOML's limit is 19 digits. Correct it "
        "and try again."
    )


def _override(text: str) -> _Layer:
    path, equals, written = text.partition("=")
    keys = path.strip().lower().split(".")
    if not equals or len(keys) < 2 or not all(keys):
        raise ProfileError(f"--set {text} is not of the form section.key=value.")
    value: Any
    try:
        value = tomllib.loads(f"value = {written}")["value"]
    except (tomllib.TOMLDecodeError, RecursionError):
        value = None if written.strip() == "none" else written.strip()
    except ValueError as error:
        raise _too_many_digits(f"--set {path}") from error
    for key in reversed(keys):
        value = {key: value}
    return _Layer(f"--set {printable(text)}", _in_lower_case(value, f"--set {path}"))


def _merge(layers: Sequence[_Layer]) -> Table:
    def lay(under: Table, over: Table) -> Table:
        return under | {
            key: (
                lay(under[key], value)
                if isinstance(value, dict) and isinstance(under.get(key), dict)
                else value
            )
            for key, value in over.items()
        }

    merged: Table = {}
    for layer in layers:
        merged = lay(merged, layer.table)
    return merged


def _parse(
    model: type[Model], table: Any, layers: Sequence[_Layer], prefix: tuple[str, ...] = ()
) -> Model:
    try:
        return model.model_validate(table)
    except pydantic.ValidationError as error:
        # A misspelt key is also a missing one, and the spelling is the better clue.
        details = min(error.errors(), key=lambda found: found["type"] != "extra_forbidden")
        raise ProfileError(_explain(model, details, layers, prefix)) from None


def _explain(
    model: type[Model], details: ErrorDetails, layers: Sequence[_Layer], prefix: tuple[str, ...]
) -> str:
    keys = [*prefix, *(part for part in details["loc"] if isinstance(part, str))]
    if keys[:1] in (["rig"], ["motor"]) and len(keys) > 1:
        del keys[1]  # pydantic inserts the union's tag: the geometry, or the motor type
    name = ".".join(keys)
    origin = next((layer.origin for layer in reversed(layers) if _has(layer.table, keys)), None)
    where = f"In {origin}, " if origin else "In the profile, "
    message = details["msg"].removeprefix("Value error, ").replace("Input should", "it should")
    if details["type"] == "extra_forbidden":
        schema = model.model_json_schema()
        tables = [schema, *schema.get("$defs", {}).values()]
        if keys[:-1] in (["actuators"], ["extras", "belts"]):
            own = functools.reduce(operator.getitem, keys[:-1], _merge(layers))
            tables.append(kind_named(own["kind"]).model_json_schema())
        known = {key for table in tables for key in table.get("properties", {})} - {keys[-1]}
        close = difflib.get_close_matches(keys[-1], sorted(known), n=1)
        advice = f"Did you mean {close[0]}?" if close else "docs/profiles.md lists them all."
        return f"{where}{name} is not a setting. {advice}"
    if details["type"] == "missing" and keys[0] in ("motor", "extras"):
        return f"{where}{name} is missing. docs/profiles.md lists what that table needs."
    if details["type"] == "missing":
        return f"{where}{name} is missing. `seatloop init` writes a complete profile to start from."
    if isinstance(details["input"], Mapping):
        return f"{where}[{name}] is wrong: {message}."
    return f"{where}{name} is {details['input']!r}, but {message}. Correct it and try again."


def _has(table: Any, keys: Sequence[str]) -> bool:
    return not keys or (
        isinstance(table, dict) and keys[0] in table and _has(table[keys[0]], keys[1:])
    )
