"""How one part differs from a perfect one."""

from dataclasses import dataclass
from math import radians
from random import Random

from seatloop.samples import GRAVITY_MPS2, Vector

# Datasheets allow up to 20 °/s, but the recorded MPU-6050's worst axis is 3.3 °/s.
_LARGEST_GYRO_OFFSET_DPS = 3.5


@dataclass(frozen=True, slots=True, kw_only=True)
class SensorErrors:
    """An axis reads the truth times its gain, plus its offset. The defaults are perfect."""

    accel_offset_mps2: Vector = (0.0, 0.0, 0.0)
    accel_gain: Vector = (1.0, 1.0, 1.0)
    gyro_offset_radps: Vector = (0.0, 0.0, 0.0)
    gyro_gain: Vector = (1.0, 1.0, 1.0)


@dataclass(frozen=True, slots=True, kw_only=True)
class Tolerances:
    """A datasheet's typical figures, each meaning plus or minus."""

    accel_offset_mg: Vector
    gyro_offset_dps: float
    gain: float

    def draw(self, seed: int) -> SensorErrors:
        random = Random(seed)

        def around(centre: float, *spreads: float) -> Vector:
            x, y, z = (centre + random.uniform(-spread, spread) for spread in spreads)
            return (x, y, z)

        gyro_radps = radians(min(self.gyro_offset_dps, _LARGEST_GYRO_OFFSET_DPS))
        return SensorErrors(
            accel_offset_mps2=around(0, *(mg * GRAVITY_MPS2 / 1000 for mg in self.accel_offset_mg)),
            accel_gain=around(1, *[self.gain] * 3),
            gyro_offset_radps=around(0, *[gyro_radps] * 3),
            gyro_gain=around(1, *[self.gain] * 3),
        )
