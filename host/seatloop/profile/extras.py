"""The `[extras]` tables: belts and slides, which move independently of the platform."""

from collections.abc import Mapping

from pydantic import Field, SerializeAsAny, field_validator

from seatloop.profile.actuators import Actuators, as_its_kind
from seatloop.profile.section import Section


class Extra(Section):
    """Its figures are in the rig's unit: degrees with cranks, and otherwise millimetres."""

    travel: float = Field(gt=0)
    """From neutral to either end."""
    speed_limit: float = Field(gt=0)
    acceleration_limit: float | None = Field(default=None, gt=0)
    smoothing_s: float = Field(default=0.03, ge=0.005, le=1)
    safe_position: float = Field(default=0, ge=-1, le=1)
    """Where it parks."""
    max_load: float | None = Field(default=None, gt=0)
    """The most that its actuator gives, in N, or N m with cranks. Only `size` uses it."""


class Belt(Extra):
    """It is slack at -1 and tightest at 1."""

    safe_position: float = Field(default=-1, ge=-1, le=1)
    full_g: float = Field(default=1.5, ge=0.2, le=6)
    cornering_share: float = Field(default=0.5, ge=0, le=1)
    pull_n: float = Field(default=160, gt=0, le=1000)
    """Its tension at 1. Only `size` uses it."""


class TractionLoss(Extra):
    """At 1 the rear has slid to the left."""

    full_deg: float = Field(default=10, ge=2, le=45)
    pivot_ahead_mm: float = Field(default=600, ge=-3000, le=3000)
    """From the rig's centre of rotation to the pivot that the frame swings about."""
    arm_mm: float = Field(default=1200, ge=200, le=4000)
    """From that pivot back to the slide."""


class SurgeSlide(Extra):
    """At 1 it has slid forward."""

    full_g: float = Field(default=1, ge=0.2, le=6)
    return_s: float = Field(default=0.5, ge=0.1, le=5)


class ExtrasSettings(Section):
    left_belt: Belt | None = None
    right_belt: Belt | None = None
    traction_loss: TractionLoss | None = None
    surge_slide: SurgeSlide | None = None
    belts: SerializeAsAny[Actuators] | None = None
    """The belts' actuators, if they are of another kind than the legs'."""

    def fitted(self) -> dict[str, Extra]:
        return {name: getattr(self, name) for name in in_actuator_order(dict(self))}

    _as_its_kind = field_validator("belts", mode="before")(as_its_kind)


def in_actuator_order(tables: Mapping[str, object]) -> list[str]:
    """The extras that are fitted. They come after the legs, with belts of their own kind last."""
    names = [name for name, table in tables.items() if table and name != "belts"]
    return sorted(names, key=lambda name: bool(tables.get("belts")) and name.endswith("_belt"))
