"""From a car's samples to what its driver feels."""

from seatloop.profile.detection import EstimatorSettings
from seatloop.reference.motion import Differentiator
from seatloop.samples import TelemetrySample, Vector
from seatloop.ticks.readings import Reader


class FeltMotion:
    def __init__(self) -> None:
        self._reader = Reader()
        self._differentiator = Differentiator(EstimatorSettings().max_interval_s)

    def update(self, sample: TelemetrySample) -> tuple[Vector, Vector] | None:
        """Specific force less 1 g upward, and body rates, as `Washout.feel` takes them.

        None in a pause, and for the first velocity after a start or a gap.
        """
        motion = self._differentiator.take(self._reader.read(sample))
        if not motion.acceleration:
            return None
        return motion.acceleration.felt_mps2, motion.reading.rates_radps
