"""Live G readings and a run's peaks."""

from collections import Counter
from enum import StrEnum
from math import hypot
from typing import Literal

from seatloop.profile.detection import EstimatorSettings
from seatloop.reference.arbiter import Arbiter, Decision
from seatloop.reference.motion import Acceleration, Differentiator, Motion
from seatloop.reference.peaks import Peak
from seatloop.samples import GRAVITY_MPS2, TelemetrySample
from seatloop.ticks.readings import Reader, Reading


class Rejection(StrEnum):
    INTERVAL = "interval"
    NOT_FINITE = "not_finite"
    SPEED = "speed"
    ACCELERATION = "acceleration"


class Estimator:
    """Longitudinal G is positive when speeding up, and lateral G towards the car's right.

    Peaks are magnitudes, so they are never negative. These are estimates, not measurements.
    """

    def __init__(self, settings: EstimatorSettings, arbiter: Arbiter) -> None:
        self.settings = settings
        self.long_g = self.lateral_g = 0.0
        self.braking, self.cornering = Peak(settings), Peak(settings)
        self.rejections: Counter[Rejection] = Counter()
        self.outcome: Rejection | Literal["accepted", "baseline", "interrupted"] = "interrupted"
        """What became of the last sample."""
        self._armed = False
        self._arbiter = arbiter

    def take(self, motion: Motion, colliding: bool) -> None:
        reading = motion.reading
        if reading.restarted:
            self.braking, self.cornering = Peak(self.settings), Peak(self.settings)
            self.rejections.clear()
        for peak in (self.braking, self.cornering):
            if reading.interrupted:
                peak.settle()
            else:
                peak.pass_time(reading.interval_s, colliding=colliding)

        if reading.interrupted:
            self.outcome = "interrupted"
            self._suspend()
        elif rejection := self._judge(motion):
            self.outcome = rejection
            self.rejections[rejection] += 1
            self._suspend()
        elif self._armed and motion.acceleration:
            self.outcome = "accepted"
            self._accept(reading, motion.acceleration)
        else:
            self.outcome = "baseline"
            self._armed = True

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
            return None  # this sample only sets the baseline velocity
        in_step = settings.min_interval_s <= reading.interval_s <= settings.max_interval_s
        if self._armed and not in_step:
            return Rejection.INTERVAL
        if motion.acceleration:
            size_g = round(hypot(*motion.acceleration.horizontal_mps2) / GRAVITY_MPS2, 9)
            if self._arbiter.decide(Decision.OVER_G, size_g - settings.max_acceleration_g):
                return Rejection.ACCELERATION
        return None

    def _accept(self, reading: Reading, acceleration: Acceleration) -> None:
        settings = self.settings
        long_g = acceleration.horizontal_mps2[0] / GRAVITY_MPS2
        lateral_g = -acceleration.horizontal_mps2[1] / GRAVITY_MPS2
        weight = reading.interval_s / (settings.smoothing_s + reading.interval_s)
        self.long_g += weight * (long_g - self.long_g)
        self.lateral_g += weight * (lateral_g - self.lateral_g)

        speed_mps = reading.speed_mps
        if (
            -long_g > self.braking.sure_g
            and not self.braking.is_ringing
            and not reading.brake_released
            and (speed_mps is None or reading.forward_speed_mps >= settings.braking_speed_mps)
            and self._arbiter.decide(Decision.SLOWING, -long_g - settings.braking_g)
        ):
            self.braking.offer(-long_g)
        if speed_mps is None or speed_mps >= settings.cornering_speed_mps:
            self.cornering.offer(abs(lateral_g))


class GForceEstimator(Estimator):
    """The estimator on its own, fed with telemetry samples.

    It can't know when the samples end, so a peak shows at once. If a collision follows, the peaks
    from its onset are withdrawn.
    """

    def __init__(self, settings: EstimatorSettings | None = None) -> None:
        super().__init__(settings or EstimatorSettings(), Arbiter())
        self._reader = Reader()
        self._differentiator = Differentiator(self.settings.max_interval_s)

    @property
    def peak_braking_g(self) -> float:
        return self.braking.so_far_g

    @peak_braking_g.setter
    def peak_braking_g(self, size_g: float) -> None:
        self.braking = Peak(self.settings, size_g)

    @property
    def peak_cornering_g(self) -> float:
        return self.cornering.so_far_g

    @peak_cornering_g.setter
    def peak_cornering_g(self, size_g: float) -> None:
        self.cornering = Peak(self.settings, size_g)

    def update(self, sample: TelemetrySample, *, colliding: bool = False) -> None:
        """A sample that is `colliding`, or adds to the game's damage, is part of a collision."""
        reading = self._reader.read(sample)
        self.take(self._differentiator.take(reading), colliding or bool(reading.new_damage))
