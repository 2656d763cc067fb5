"""The base class for kinds of actuator, and the settings of the simulated actuators' physics.

A "unit" is the rig's: a degree for a crank, and a millimetre for anything else.
"""

from __future__ import annotations

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from importlib.util import find_spec
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple, TypeVar

from pydantic import Field

from seatloop.errors import ProfileError
from seatloop.profile.section import Section
from seatloop.ticks.states import Stop, explain
from seatloop_fw.settings import KindSettings

if TYPE_CHECKING:
    from seatloop.profile.installation import Installation

MotorFigure = Literal["top_speed", "lag_s", "friction_duty", "load_duty"]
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

    Each list setting has one entry per actuator. The `installation` that its methods are given
    holds only the actuators of this table.
    """

    firmware: ClassVar[str]
    """The package that runs on the board."""
    simulator: ClassVar[str]
    """The module with its `seatloop_sim.Actuator`."""
    scale_key: ClassVar[str]
    """The name of the setting that scales the actuator's movement."""
    closes_loop: ClassVar[bool] = False
    """Whether the board closes the position loop, and so reports feedback and duty every tick."""
    homes: ClassVar[bool] = False
    """Whether position is only counted, so the actuator must home to its low end when armed."""
    is_relayed: ClassVar[bool] = False
    """Whether the host moves the actuator, through another controller."""
    pin_lists: ClassVar[tuple[str, ...]] = ()
    """The lists in `[pins]` from which this kind takes one entry per actuator."""
    other_lists: ClassVar[tuple[str, ...]] = ()
    """The list settings that don't have one entry per actuator."""

    kind: str

    @property
    def feeds_forward(self) -> bool:
        """Whether a closed loop also reports its effort: the part of the duty that trips judge."""
        return False

    def pins(self, installation: Installation) -> list[PinUse]:
        """The pins that this kind uses. The firmware driver gets the outputs in this order."""
        raise NotImplementedError

    def words(self, installation: Installation) -> KindWords:
        """The driver's settings layout, and this kind's values, keyed by lower-case field name."""
        raise NotImplementedError

    def refusal(self, installation: Installation) -> str | None:
        """Why the board can't drive this kind at all, or None if it can."""
        return None

    def problems(self, installation: Installation) -> Iterator[str]:
        """Each reason that these settings can't be used, with what to do about it."""
        yield from ()

    def weakened_trips(self) -> Iterator[str]:
        """Warnings for settings that could hide a fault. They stay valid for stored profiles."""
        yield from ()

    def explain(self, installation: Installation, code: int) -> Stop:
        stop = explain(code)
        return replace(stop, aftermath=self.aftermath(installation, stop))

    def aftermath(self, installation: Installation, stop: Stop) -> str:
        """What is still powered after this stop, and what will move next, in whole sentences."""
        if stop.parks:
            return "The rig eases to its park position and the outputs go off, so a load can sink."
        return "The board's outputs are off. Unless the actuators hold by themselves, a load sinks."

    def sinks_to(self, installation: Installation, stop: Stop) -> float | None:
        """Where this stop is known to leave the legs, from -1 to 1. None if they may stay."""
        return None

    def longest_homing_s(self, installation: Installation) -> float:
        return 0.0

    def longest_let_down_s(self, installation: Installation) -> float:
        """How long a park may wait, once it has settled, for the driver to lower the rig."""
        return 0.0

    @property
    def creep_speed(self) -> float:
        """How fast it homes, in units a second."""
        return 0.0

    @property
    def top_duty(self) -> float:
        """The highest duty that a motor is given."""
        return 1.0

    @property
    def park_positions(self) -> Sequence[float]:
        """Each actuator's park position, from -1 to 1. If empty, the rig parks at neutral."""
        return ()

    @property
    def mirrored(self) -> Sequence[bool]:
        """Which actuators are mounted mirrored, so that one moves backwards on another's plug."""
        return ()

    def part(self, base: type[Part], module: str) -> type[Part]:
        """This kind's subclass of `base` in `module`, which may be relative to the kind's package.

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


def as_its_kind(table: object) -> object:
    return kind_named(table.get("kind")).model_validate(table) if isinstance(table, dict) else table


class PlantSettings(Section):
    """The physics of the simulated actuators. The firmware and the reference never see it."""

    top_speed: float = Field(default=350, gt=0)
    """Units a second."""
    lag_s: float = Field(default=0.025, ge=0.002, le=1)
    """A servo's first-order lag, or a motor's mechanical time constant."""
    delay_s: float = Field(default=0, ge=0, le=0.5)
    inertia_s: float = Field(default=0.004, ge=0.001, le=0.2)
    """The time constant of a positioner's speed."""
    dead_band: float = Field(default=0.4, ge=0)
    """A servo's dead band or a motor's backlash, in units."""
    friction_duty: float = Field(default=0.08, ge=0, le=0.9)
    load_duty: float = Field(default=0.04, ge=-0.9, le=0.9)
    pot_noise_counts: float = Field(default=1.5, ge=0, le=100)
    measured: tuple[MotorFigure, ...] = ()
    """Those of these settings that stand, although a `[motor]` and its payload imply others."""
