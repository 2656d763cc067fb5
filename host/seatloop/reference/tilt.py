"""Which way is up, where every acceleration but gravity averages out: in the hand, or on a rig."""

from math import hypot

from seatloop.reference.motion import clamp
from seatloop.samples import GRAVITY_MPS2, Vector

_MAX_FORCE_MPS2 = 8 * GRAVITY_MPS2
_MIN_GRAVITY_MPS2 = GRAVITY_MPS2 / 4


class TiltFilter:
    """A Butterworth low-pass of specific force, in a frame stabilised by the gyroscope."""

    def __init__(self, time_constant_s: float = 3.0) -> None:
        self.up: Vector = (0.0, 0.0, 0.0)
        """A unit vector in the sensor's frame, once there has been a reading."""
        self._time_constant_s = time_constant_s
        self._gravity: Vector | None = None
        self._trend: Vector = (0.0, 0.0, 0.0)

    def restart(self) -> None:
        """Reinitialise the gravity estimate from the next reading."""
        self._gravity = None

    def update(self, force_mps2: Vector, rates_radps: Vector, interval_s: float) -> None:
        x, y, z = force_mps2
        x, y, z = clamp(x, _MAX_FORCE_MPS2), clamp(y, _MAX_FORCE_MPS2), clamp(z, _MAX_FORCE_MPS2)
        if self._gravity is None:
            self._gravity, self._trend = (x, y, z), (0.0, 0.0, 0.0)
        else:
            gx, gy, gz = seen_after_turning(self._gravity, rates_radps, interval_s)
            tx, ty, tz = seen_after_turning(self._trend, rates_radps, interval_s)
            weight = interval_s / self._time_constant_s
            tx += 2 * weight * (x - gx - tx)
            ty += 2 * weight * (y - gy - ty)
            tz += 2 * weight * (z - gz - tz)
            self._trend = (tx, ty, tz)
            self._gravity = (gx + weight * tx, gy + weight * ty, gz + weight * tz)
        x, y, z = self._gravity
        size = max(hypot(x, y, z), _MIN_GRAVITY_MPS2)
        self.up = (x / size, y / size, z / size)


def seen_after_turning(vector: Vector, rates_radps: Vector, interval_s: float) -> Vector:
    """A fixed direction, as a turning sensor sees it one step later (the midpoint rule)."""
    (x, y, z), (roll, pitch, yaw) = vector, rates_radps
    roll, pitch, yaw = roll * interval_s, pitch * interval_s, yaw * interval_s
    middle_x = x + (y * yaw - z * pitch) / 2
    middle_y = y + (z * roll - x * yaw) / 2
    middle_z = z + (x * pitch - y * roll) / 2
    return (
        x + middle_y * yaw - middle_z * pitch,
        y + middle_z * roll - middle_x * yaw,
        z + middle_x * pitch - middle_y * roll,
    )
