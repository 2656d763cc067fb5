"""A whole profile: a board, a rig, and how they behave."""

from pydantic import SerializeAsAny, field_validator

from seatloop.profile.actuators import Actuators, PlantSettings, kind_named
from seatloop.profile.cueing import CueingSettings
from seatloop.profile.datasheet import Motor, PayloadSettings
from seatloop.profile.detection import CrashSettings, EstimatorSettings
from seatloop.profile.hardware import (
    ImuSettings,
    LinkSettings,
    SafetySettings,
)
from seatloop.profile.installation import Installation


class Profile(Installation):
    actuators: SerializeAsAny[Actuators]
    link: LinkSettings = LinkSettings()
    imu: ImuSettings = ImuSettings()
    safety: SafetySettings = SafetySettings()
    cueing: CueingSettings = CueingSettings()
    estimator: EstimatorSettings = EstimatorSettings()
    crash: CrashSettings = CrashSettings()
    plant: PlantSettings = PlantSettings()
    motor: Motor | None = None
    payload: PayloadSettings = PayloadSettings()

    @property
    def park_positions(self) -> list[float]:
        """From -1 to 1, for each actuator."""
        legs = self.actuators.park_positions[: self.leg_count] or [0.0] * self.leg_count
        return [*legs, *(extra.safe_position for extra in self.extras.fitted().values())]

    @field_validator("actuators", mode="before")
    @classmethod
    def _as_its_kind(cls, table: object) -> object:
        return (
            kind_named(table.get("kind")).model_validate(table)
            if isinstance(table, dict)
            else table
        )
