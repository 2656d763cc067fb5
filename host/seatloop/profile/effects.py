"""The `[effects]` table: a gain for each effect, and the band that they are kept within."""

import functools
from importlib.metadata import EntryPoint, entry_points
from typing import Annotated, Self

from pydantic import AfterValidator, ConfigDict, Field, model_validator

from seatloop.profile.section import Section, of_a_workable_size

_Gain = Annotated[float, Field(ge=0, le=4), AfterValidator(of_a_workable_size)]


@functools.cache
def registered_effects() -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group="seatloop.effects")}


class EffectsSettings(Section):
    """Every key but `band_hz` is the name of a `seatloop.effects` entry point."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, _Gain] = Field(init=False)

    band_hz: float | None = Field(default=None, ge=2, le=15)
    """Defaults to the actuator's bandwidth, from `[plant]`."""

    @property
    def gains(self) -> dict[str, float]:
        """The gain of each effect that is on."""
        return {name: gain for name, gain in self.__pydantic_extra__.items() if gain}

    @model_validator(mode="after")
    def _are_installed(self) -> Self:
        for name in self.gains:
            if name not in registered_effects():
                raise ValueError(
                    f"there is no effect {name!r}. Install the package that adds it, or choose "
                    f"from {', '.join(sorted(registered_effects()))}"
                )
        return self
