"""What a kind of actuator must say of itself, and the physics that a simulated board gives it.

A "unit" is the rig's: a degree for a crank, and a millimetre for anything else.
"""

import functools
from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from typing import ClassVar, Literal, NamedTuple, TypeVar

from pydantic import Field

from seatloop.errors import ProfileError
from seatloop.profile.installation import Installation
from seatloop.profile.section import Section
from seatloop_fw.settings import KindSettings

Part = TypeVar("Part")
KindWords = tuple[type[KindSettings], Mapping[str, int | Sequence[int]]]


class PinUse(NamedTuple):
    job: str
    pin: int
    role: Literal["pwm", "output", "pio", "uart", "adc", "input", "i2c"]

    @property
    def is_output(self) -> bool:
        return self.role in ("pwm", "output", "pio", "uart")


class Actuators(Section):
    """The `[actuators]` table. A kind is a subclass, named by a `seatloop.actuators` entry point.

    Each of its lists has an entry for each actuator.
    """

    firmware: ClassVar[str]
    """The package that runs on the board."""
    simulator: ClassVar[str]
    """The module with its `seatloop_sim.Actuator`."""
    scale_key: ClassVar[str]
    """The setting that says how far it moves."""
    closes_loop: ClassVar[bool] = False
    """Whether the board does, and so reports feedback and duty on every tick."""
    homes: ClassVar[bool] = False
    """Whether it only counts its position, and so must find its low end whenever it is armed."""
    is_relayed: ClassVar[bool] = False
    """Whether the host moves it, through another controller."""
    pin_lists: ClassVar[tuple[str, ...]] = ()
    """Those of `[pins]` that it takes an entry from for each actuator."""
    other_lists: ClassVar[tuple[str, ...]] = ()
    """Its settings that are lists, but not of its actuators."""

    kind: str

    def pins(self, installation: Installation) -> list[PinUse]:
        """Its driver is given the outputs in this order."""
        raise NotImplementedError

    def words(self, installation: Installation) -> KindWords:
        """Its driver's layout, and each value that this adds, by its name in lower case."""
        raise NotImplementedError

    def refusal(self, installation: Installation) -> str | None:
        """Why that chip can't drive it at all."""
        return None

    def problems(self, installation: Installation) -> Iterator[str]:
        """Why it can't be used so, and what to do."""
        yield from ()

    def weakened_trips(self) -> Iterator[str]:
        """Settings that are valid, and stored profiles may have, but that could let a fault by."""
        yield from ()

    def longest_homing_s(self, installation: Installation) -> float:
        return 0.0

    @property
    def top_duty(self) -> float:
        """The most of its supply that a motor is given."""
        return 1.0

    @property
    def park_positions(self) -> Sequence[float]:
        """From -1 to 1. With none, the rig parks at neutral."""
        return ()

    @property
    def mirrored(self) -> Sequence[bool]:
        """Which are mounted the other way round, so that a plug moved to one reverses it."""
        return ()

    def part(self, base: type[Part], module: str) -> type[Part]:
        """Its subclass of `base` in that module, which may be relative to its own package.

        A kind that has no such module gets `base`.
        """
        package = type(self).__module__
        if module.startswith(".") and not hasattr(import_module(package), "__path__"):
            return base
        names = vars(import_module(module, package)) if find_spec(module, package) else {}
        found = [
            each for each in names.values() if isinstance(each, type) and issubclass(each, base)
        ]
        return max(found, key=lambda each: len(each.__mro__), default=base)


@functools.cache
def registered_kinds() -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group="seatloop.actuators")}


def kind_named(name: object) -> type[Actuators]:
    if not isinstance(name, str) or name not in registered_kinds():
        written = "missing" if name is None else repr(name)
        raise ProfileError(
            f"actuators.kind is {written}. Choose one of {', '.join(sorted(registered_kinds()))}, "
            "or install the package that adds yours."
        )
    try:
        kind: type[Actuators] = registered_kinds()[name].load()
    except (ValueError, AssertionError) as error:  # pydantic would take these for a bad setting
        raise ImportError(f"The package of the kind {name!r} failed to load.") from error
    return kind


class PlantSettings(Section):
    """What simulated actuators really do. The firmware and the reference never see it."""

    top_speed: float = Field(default=350, gt=0)
    """Units a second."""
    lag_s: float = Field(default=0.025, ge=0.002, le=1)
    """A servo's first-order lag, or a motor's mechanical time constant."""
    delay_s: float = Field(default=0, ge=0, le=0.5)
    dead_band: float = Field(default=0.4, ge=0)
    """A servo's dead band or a motor's backlash, in units."""
    friction_duty: float = Field(default=0.08, ge=0, le=0.9)
    load_duty: float = Field(default=0.04, ge=-0.9, le=0.9)
    pot_noise_counts: float = Field(default=1.5, ge=0, le=100)
