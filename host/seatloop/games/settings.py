"""The `[game]` table of a game's profile."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from seatloop.errors import InputError

SignedAxis = Literal["+x", "-x", "+y", "-y", "+z", "-z"]

_PROFILES = files("seatloop_boards") / "games"


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class Axes(_Table):
    """Which of the decoder's axes really points forward, left and up."""

    forward: SignedAxis = "+x"
    left: SignedAxis = "+y"
    up: SignedAxis = "+z"

    @model_validator(mode="after")
    def _each_axis_once(self) -> Self:
        if len({self.forward[1], self.left[1], self.up[1]}) < 3:
            raise ValueError("forward, left and up must use x, y and z once each")
        return self


class GameSettings(_Table):
    title: str
    hint: str
    """How to switch telemetry on. `{port}` stands for the port in use."""
    port: int | None = Field(default=None, ge=1, le=65535)
    """None for a game that publishes its telemetry in shared memory."""
    remote_port: int | None = Field(default=None, ge=1, le=65535)
    """Where to ask a game that sends its answers to `port`, as Gran Turismo 7 does."""
    map: str | None = None
    """A file that mirrors the game's shared memory, or the folder of such files."""
    axes: Axes = Axes()
    check_signs: bool = True
    """Whether to hold the rig if the acceleration contradicts the game's speed or heading."""
    address: str = "127.0.0.1"
    """The computer that runs a game which must be asked for telemetry, as Assetto Corsa must."""
    gravity_included: bool = False
    """Whether the acceleration that Racer sends reads 1 g upward at rest."""
    outsim_options: int | None = Field(default=None, ge=0, le=0x1FF)
    """Live for Speed's `OutSim Opts`, where the length of a packet doesn't give it away."""

    @field_validator("outsim_options")
    @classmethod
    def _has_time_and_motion(cls, options: int | None) -> int | None:
        if options and options & 0xC != 0xC:
            raise ValueError("OutSim Opts must include the time (0x4) and the motion (0x8)")
        return options


@cache
def shipped_games() -> tuple[str, ...]:
    names = (entry.name for entry in _PROFILES.iterdir())
    return tuple(sorted(name.removesuffix(".toml") for name in names if name.endswith(".toml")))


@cache
def shipped_settings(game: str) -> GameSettings:
    if game not in shipped_games():
        raise InputError(f"There is no game {game!r}. Choose from {', '.join(shipped_games())}.")
    profile = tomllib.loads((_PROFILES / f"{game}.toml").read_text(encoding="utf-8"))
    return GameSettings.model_validate(profile["game"])
