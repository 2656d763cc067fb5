"""A whole profile: a board, a rig, and how they behave."""

from seatloop.profile.actuators import Actuators, PlantSettings
from seatloop.profile.chips import CHIPS, Chip
from seatloop.profile.cueing import CueingSettings
from seatloop.profile.detection import CrashSettings, EstimatorSettings
from seatloop.profile.geometry import Rig
from seatloop.profile.hardware import (
    BoardSettings,
    ImuSettings,
    LinkSettings,
    PinSettings,
    SafetySettings,
)
from seatloop.profile.section import Section


class Profile(Section):
    board: BoardSettings
    pins: PinSettings
    rig: Rig
    actuators: Actuators
    link: LinkSettings = LinkSettings()
    imu: ImuSettings = ImuSettings()
    safety: SafetySettings = SafetySettings()
    cueing: CueingSettings = CueingSettings()
    estimator: EstimatorSettings = EstimatorSettings()
    crash: CrashSettings = CrashSettings()
    plant: PlantSettings = PlantSettings()

    @property
    def chip(self) -> Chip:
        return CHIPS[self.board.chip]

    @property
    def actuator_count(self) -> int:
        return len(self.rig.legs)

    @property
    def has_motors(self) -> bool:
        return self.actuators.kind == "motor"

    def ticks(self, seconds: float) -> int:
        """A duration in whole ticks, of which there is at least one."""
        return max(1, round(seconds * self.board.rate_hz))
