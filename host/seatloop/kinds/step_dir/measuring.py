"""The model that `measure` fits to a step and direction drive."""

from seatloop.kinds.step_dir import drives_of
from seatloop.measure.positioner import PositionerMeasuring
from seatloop.profile import Profile


class StepMeasuring(PositionerMeasuring):
    """For these drives, the fitted lag is the drive's own command smoothing."""

    slack_name = "Backlash"

    def __init__(self, profile: Profile) -> None:
        super().__init__(profile)
        self.resolution = 1 / min(drives_of(profile).pulses_per_unit)
