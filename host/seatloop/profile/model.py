"""A whole profile: a board, a rig, and how they behave."""

from dataclasses import replace
from math import inf, sqrt, tau
from typing import Any, Self

from pydantic import SerializeAsAny, field_validator, model_validator

from seatloop.profile.actuators import Actuators, PlantSettings, as_its_kind
from seatloop.profile.cueing import CueingSettings
from seatloop.profile.datasheet import Motor, PayloadSettings
from seatloop.profile.detection import CrashSettings, EstimatorSettings
from seatloop.profile.effects import EffectsSettings
from seatloop.profile.extras import ExtrasSettings
from seatloop.profile.hardware import ImuSettings, LinkSettings, SafetySettings
from seatloop.profile.installation import Installation, Limits
from seatloop.ticks.states import Stop


class Profile(Installation):
    actuators: SerializeAsAny[Actuators]
    link: LinkSettings = LinkSettings()
    imu: ImuSettings = ImuSettings()
    safety: SafetySettings = SafetySettings()
    cueing: CueingSettings = CueingSettings()
    effects: EffectsSettings = EffectsSettings()
    estimator: EstimatorSettings = EstimatorSettings()
    crash: CrashSettings = CrashSettings()
    plant: PlantSettings = PlantSettings()
    motor: Motor | None = None
    payload: PayloadSettings = PayloadSettings()

    @property
    def leg_bank(self) -> Self:
        """The part of the rig that `[actuators]` drives: all but any belts of another kind."""
        if not self.extras.belts:
            return self
        none = dict.fromkeys(("left_belt", "right_belt", "belts"))
        return self.model_copy(update={"extras": self.extras.model_copy(update=none)})

    @property
    def banks(self) -> list["Profile"]:
        """A profile for each kind of actuator on the rig, with only that kind's actuators."""
        extras = self.extras
        if not extras.belts:
            return [self]
        belts = ExtrasSettings(left_belt=extras.left_belt, right_belt=extras.right_belt)
        tables: dict[str, Any] = dict(self) | {"actuators": extras.belts, "extras": belts}
        return [self.leg_bank, _BeltBank.model_construct(**tables)]

    @property
    def effects_band_hz(self) -> float:
        """The effects' bandwidth. A game's 60 samples a second can't carry much above 15 Hz."""
        return self.effects.band_hz or min(15.0, max(2.0, 1 / (tau * self.plant.lag_s)))

    @property
    def park_positions(self) -> list[float]:
        """From -1 to 1, for each actuator."""
        legs = self.actuators.park_positions[: self.leg_count] or [0.0] * self.leg_count
        return [*legs, *(extra.safe_position for extra in self.extras.fitted().values())]

    @property
    def park_s(self) -> float:
        """The longest that a park takes from neutral, apart from settling."""
        return self.park_ramp_s + self.let_down_s

    @property
    def let_down_s(self) -> float:
        return self.actuators.longest_let_down_s(self.leg_bank)

    @property
    def park_ramp_s(self) -> float:
        """The time from neutral to the park positions: one ramp, or more if the limits need it."""
        if not any(parks := self.park_positions):
            return 0.0
        needs_s = [self.safety.ramp_s]
        for limits in self.limits:
            if limits.table != "rig" or self.actuators.homes:
                distance = limits.travel * (1 + abs(parks[limits.members.start]))  # at most
                braking_s = 2 * sqrt(distance / (limits.acceleration or inf))
                needs_s.append(distance / limits.speed + braking_s)
        return max(needs_s)

    def explain(self, code: int) -> Stop:
        """Decode a stop code, with what it leaves powered on this rig and what will move next."""
        return self.with_aftermath(self.actuators.explain(self.leg_bank, code))

    def with_aftermath(self, stop: Stop) -> Stop:
        text = self.actuators.aftermath(self.leg_bank, stop)
        if self.extras.belts and stop.name == "board-reset":
            text += " The belts have no signal, and a servo that holds without one stays tight."
        elif self.extras.belts:
            text += " The belts are driven slack."
        return replace(stop, aftermath=text)

    @model_validator(mode="before")
    @classmethod
    def _with_one_head(cls, tables: Any) -> Any:
        """Stored profiles have a `rig.head_mm`, which places both the head and the pivot."""
        rig, payload = tables.get("rig"), tables.get("payload", {})
        head = rig.get("head_mm") if isinstance(rig, dict) else None
        if not isinstance(head, list | tuple) or not isinstance(payload, dict):
            return tables
        rig = {key: value for key, value in rig.items() if key != "head_mm"}
        geometry, has_height = rig.get("geometry"), any(head[2:])
        if geometry != "seat-mover":
            rig["pivot_mm"] = head[:2] if geometry == "posts" else head
        is_off_pivot = any(head) if geometry == "seat-mover" else geometry == "posts" and has_height
        if is_off_pivot and not payload.get("head_mm"):
            payload = payload | {"head_mm": head if has_height else head[:2]}
        return tables | {"rig": rig, "payload": payload}

    _as_its_kind = field_validator("actuators", mode="before")(as_its_kind)


class Unwired(Profile):
    """A profile for a job that needs no board, so that its pins are never checked."""


class _BeltBank(Profile):
    @property
    def leg_count(self) -> int:
        return 0

    @property
    def limits(self) -> list[Limits]:
        return [limits for limits in super().limits if limits.table != "rig"]
