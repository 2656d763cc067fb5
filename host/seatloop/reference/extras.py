"""Belts and slides. docs/rigs.md has the signal that each follows."""

from math import cos, expm1, radians, sin, tan

from seatloop.profile.extras import Belt, Extra, ExtrasSettings, SurgeSlide, TractionLoss
from seatloop.reference.motion import clamp
from seatloop.samples import GRAVITY_MPS2, Vector
from seatloop.ticks.readings import Reading

_REAR_AXLE_M = 1.4  # behind the middle of a car
_CREEPING_MPS = 2.0
_SLOW_MPS = 5.0  # below it, a slip angle is mostly noise and is faded out
_FASTEST_MPS = 400.0


def rear_slip(reading: Reading) -> float:
    """The tangent of the angle at which the rear axle slides to the left."""
    if not reading.is_velocity or reading.forward_speed_mps < _CREEPING_MPS:
        return 0.0
    (east, north, _), yaw = reading.vector, reading.attitude_rad[2]
    left_mps = north * cos(yaw) - east * sin(yaw) - reading.rates_radps[2] * _REAR_AXLE_M
    return clamp(left_mps / min(_FASTEST_MPS, max(_SLOW_MPS, reading.forward_speed_mps)), 1)


class ExtraAxes:
    """Call `feel` with each sample of the car, and `step` once a tick."""

    def __init__(self, settings: ExtrasSettings, rate_hz: int) -> None:
        self._fitted, self._interval_s = settings.fitted(), 1 / rate_hz
        self._felt: list[float] | None = None
        self._wanted = [0.0] * len(self._fitted)
        self._smoothed, self._sustained = self._wanted.copy(), self._wanted.copy()

    def feel(self, force_mps2: Vector, reading: Reading) -> None:
        inputs = force_mps2[0] / GRAVITY_MPS2, force_mps2[1] / GRAVITY_MPS2, rear_slip(reading)
        self._felt = [clamp(_signal(*each, *inputs), 1) for each in self._fitted.items()]

    def step(self, level: float) -> list[float]:
        """Positions, from -1 to 1. `level` is the crash softening's gain."""
        if self._felt:
            self._wanted, self._felt = [level * part for part in self._felt], None
        smoothed, sustained = self._smoothed, self._sustained
        for index, extra in enumerate(self._fitted.values()):
            gap = self._wanted[index] - smoothed[index]
            smoothed[index] -= gap * expm1(-self._interval_s / extra.smoothing_s)
            if isinstance(extra, SurgeSlide):
                gap = smoothed[index] - sustained[index]
                sustained[index] -= gap * expm1(-self._interval_s / extra.return_s)
        return [now - held for now, held in zip(smoothed, sustained, strict=True)]


def _signal(name: str, extra: Extra, forward_g: float, left_g: float, slip: float) -> float:
    if isinstance(extra, Belt):  # a turn throws the driver against the outer belt
        outward_g = left_g if name == "right_belt" else -left_g
        return (extra.cornering_share * outward_g - forward_g) / extra.full_g
    if isinstance(extra, TractionLoss):
        return slip / tan(radians(extra.full_deg))
    assert isinstance(extra, SurgeSlide)
    return forward_g / extra.full_g
