"""Live G readings and a run's peaks."""

from collections import Counter
from enum import StrEnum
from math import hypot

from seatloop.profile.detection import EstimatorSettings
from seatloop.readings import Reader, Reading
from seatloop.reference.arbiter import Arbiter, Decision
from seatloop.reference.motion import Acceleration, Differentiator, Motion
from seatloop.samples import GRAVITY_MPS2, TelemetrySample


class Rejection(StrEnum):
    INTERVAL = "interval"
    NOT_FINITE = "not_finite"
    SPEED = "speed"
    ACCELERATION = "acceleration"


class Estimator:
    """Longitudinal G is positive when speeding up, and lateral G towards the car's right.

    Peaks are sizes, so they are never negative. These are estimates, not measurements.
    """

    def __init__(self, settings: EstimatorSettings, arbiter: Arbiter) -> None:
        self.settings = settings
        self.long_g = self.lateral_g = 0.0
        self.peak_braking_g = self.peak_cornering_g = 0.0
        self.rejections: Counter[Rejection] = Counter()
        self._armed = False
        self._arbiter = arbiter

    def take(self, motion: Motion, colliding: bool) -> None:
        reading = motion.reading
        if reading.restarted:
            self.peak_braking_g = self.peak_cornering_g = 0.0
            self.rejections.clear()
        if reading.interrupted:
            self._suspend()
        elif rejection := self._judge(motion):
            self.rejections[rejection] += 1
            self._suspend()
        elif not self._armed:
            self._armed = True
        elif motion.acceleration:
            self._accept(reading, motion.acceleration, colliding)

    def _suspend(self) -> None:
        self._armed = False
        self.long_g = self.lateral_g = 0.0

    def _judge(self, motion: Motion) -> Rejection | None:
        settings, reading = self.settings, motion.reading
        if not reading.finite:
            return Rejection.NOT_FINITE
        if round((reading.speed_mps or 0) * 3.6, 9) > settings.max_speed_kmh:
            return Rejection.SPEED
        if not self._armed and reading.is_velocity:
            return None  # it is only to be the baseline
        in_step = settings.min_interval_s <= reading.interval_s <= settings.max_interval_s
        if self._armed and not in_step:
            return Rejection.INTERVAL
        if motion.acceleration:
            size_g = round(hypot(*motion.acceleration.horizontal_mps2) / GRAVITY_MPS2, 9)
            if self._arbiter.decide(Decision.OVER_G, size_g - settings.max_acceleration_g):
                return Rejection.ACCELERATION
        return None

    def _accept(self, reading: Reading, acceleration: Acceleration, colliding: bool) -> None:
        settings = self.settings
        long_g = acceleration.horizontal_mps2[0] / GRAVITY_MPS2
        lateral_g = -acceleration.horizontal_mps2[1] / GRAVITY_MPS2
        weight = reading.interval_s / (settings.smoothing_s + reading.interval_s)
        self.long_g += weight * (long_g - self.long_g)
        self.lateral_g += weight * (lateral_g - self.lateral_g)
        if colliding:
            return

        speed_mps = reading.speed_mps
        if (
            -long_g > self.peak_braking_g
            and not reading.brake_released
            and (speed_mps is None or reading.forward_speed_mps >= settings.braking_speed_mps)
            and self._arbiter.decide(Decision.SLOWING, -long_g - settings.braking_g)
        ):
            self.peak_braking_g = -long_g
        if speed_mps is None or speed_mps >= settings.cornering_speed_mps:
            self.peak_cornering_g = max(self.peak_cornering_g, abs(lateral_g))


class GForceEstimator(Estimator):
    """The estimator on its own, fed with telemetry samples."""

    def __init__(self, settings: EstimatorSettings | None = None) -> None:
        super().__init__(settings or EstimatorSettings(), Arbiter())
        self._reader = Reader()
        self._differentiator = Differentiator(self.settings.max_interval_s)

    def update(self, sample: TelemetrySample, *, colliding: bool = False) -> None:
        """A sample that is `colliding`, or adds to the game's damage, sets no peak."""
        if reading := self._reader.read(sample):
            self.take(self._differentiator.take(reading), colliding or bool(reading.new_damage))
