"""The one way from a car's samples to the readings that a profile's rig is given."""

from seatloop.effects.grip import CarFit
from seatloop.effects.mixer import mixer_for
from seatloop.profile import Profile
from seatloop.samples import TelemetrySample
from seatloop.ticks.readings import Reader, Reading


class RigReader(Reader):
    """Adds the profile's road effects, and the scale that fits the cue to the car."""

    def __init__(self, profile: Profile) -> None:
        super().__init__(mixer_for(profile))
        self.fit = CarFit() if profile.cueing.fit_to_car else None

    def read(self, sample: TelemetrySample) -> Reading:
        reading = super().read(sample)
        if self.fit:
            reading.cue_scale = self.fit.take(sample, reading)
        return reading
