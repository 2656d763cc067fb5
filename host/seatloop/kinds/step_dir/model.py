"""A step and direction drive, whose lag is its own smoothing of the command."""

from collections.abc import Sequence

from seatloop.kinds.step_dir import drives_of
from seatloop.lap.positioner import Positioner
from seatloop.profile import Profile


class StepModel(Positioner):
    slack_name = "Backlash"

    def __init__(self, profile: Profile, starts: Sequence[float], headroom: float = 1.0) -> None:
        super().__init__(profile, starts, headroom)
        self.resolution = 1 / min(drives_of(profile).pulses_per_unit)
