"""The grip of each game's cars, kept from one live drive to the next."""

import os
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import platformdirs
from pydantic import BaseModel, Field, ValidationError

from seatloop.effects.grip import LEAST_G, MOST_CARS, MOST_G
from seatloop.system.disk import explain, write_file

_VERSION = 1


class _Versioned(BaseModel):
    version: int = _VERSION


class _Stored(_Versioned):
    grip_g: dict[str, dict[str, Annotated[float, Field(ge=LEAST_G, le=MOST_G)]]]
    """By game, and then by car, with the latest last."""


class Garage:
    """Trouble with its file is only ever a warning, since a grip can be learnt again."""

    def __init__(self, warnings: list[str]) -> None:
        folder = os.environ.get("SEATLOOP_STATE") or platformdirs.user_state_path("seatloop")
        self._path = Path(folder) / "grip.json"
        self._warnings = warnings
        self._at_start = self._read() or _Stored(grip_g={})

    def grip_g(self, game: str, car: str | None) -> float | None:
        return self._at_start.grip_g.get(game, {}).get(car or "")

    def keep(self, game: str, grips_g: Mapping[str, float]) -> None:
        # It is read again, because another drive may have ended meanwhile.
        if not grips_g or (stored := self._read()) is None:
            return
        cars = [each for each in stored.grip_g.get(game, {}).items() if each[0] not in grips_g]
        cars += [(car, round(grip_g, 3)) for car, grip_g in grips_g.items()]
        stored.grip_g[game] = dict(cars[-MOST_CARS:])
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            write_file(self._path, stored.model_dump_json(indent=2).encode())
        except OSError as error:
            self._warn(f"The car's grip can't be remembered. {explain(error)}")

    def _read(self) -> _Stored | None:
        """None for a file that must be left as it is."""
        try:
            return self._parsed(self._path.read_bytes())
        except FileNotFoundError:
            return _Stored(grip_g={})
        except OSError as error:
            self._warn(f"The car's grip can't be remembered. {explain(error)}")
            return None

    def _parsed(self, content: bytes) -> _Stored | None:
        try:
            if (version := _Versioned.model_validate_json(content).version) <= _VERSION:
                return _Stored.model_validate_json(content)
        except ValidationError:
            aside = self._path.rename(self._path.with_stem(f"grip-damaged-{secrets.token_hex(4)}"))
            self._warn(
                f"{self._path} is damaged, so each car's grip will be learnt again. The file is "
                f"kept as {aside.name}."
            )
            return _Stored(grip_g={})
        self._warn(
            f"{self._path} is version {version}, and this seatloop reads version {_VERSION}, so "
            "no car's grip is remembered. Upgrade seatloop."
        )
        return None

    def _warn(self, text: str) -> None:
        if text not in self._warnings:
            self._warnings.append(text)
