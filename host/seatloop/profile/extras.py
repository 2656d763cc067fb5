"""The `[extras]` tables: belts and slides, which move independently of the platform."""

from pydantic import Field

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


class Belt(Extra):
    """It is slack at -1 and tightest at 1."""

    safe_position: float = Field(default=-1, ge=-1, le=1)
    full_g: float = Field(default=1.5, ge=0.2, le=6)
    cornering_share: float = Field(default=0.5, ge=0, le=1)


class TractionLoss(Extra):
    """At 1 the rear has slid to the left."""

    full_deg: float = Field(default=10, ge=2, le=45)


class SurgeSlide(Extra):
    """At 1 it has slid forward."""

    full_g: float = Field(default=1, ge=0.2, le=6)
    return_s: float = Field(default=0.5, ge=0.1, le=5)


class ExtrasSettings(Section):
    left_belt: Belt | None = None
    right_belt: Belt | None = None
    traction_loss: TractionLoss | None = None
    surge_slide: SurgeSlide | None = None

    def fitted(self) -> dict[str, Extra]:
        """The fitted extras, in actuator order. They come after the legs."""
        return {name: extra for name, extra in self if extra}
