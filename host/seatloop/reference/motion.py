"""A car's acceleration, from its telemetry."""

from dataclasses import dataclass

from seatloop import rotations
from seatloop.samples import GRAVITY_MPS2, Vector
from seatloop.ticks.readings import Reading

_MAX_ACCELERATION_MPS2 = 2500.0  # per world axis; beyond any crash, and bounds every sum
_MIN_INTERVAL_S = 0.0001


@dataclass(slots=True, kw_only=True)
class Acceleration:
    horizontal_mps2: Vector
    """Forward and left. An IMU that isn't level also has some of it along its z."""
    vertical_mps2: float
    felt_mps2: Vector
    """Specific force in the body frame, less 1 g upward."""
    clipped: bool = False


@dataclass(slots=True)
class Motion:
    """The motion derived from one sample."""

    reading: Reading
    acceleration: Acceleration | None = None
    broken: bool = False
    """A discontinuity: earlier samples don't connect with later ones."""


def interruption(time_s: float) -> Motion:
    return Motion(Reading(time_s=time_s, interval_s=0.0, interrupted=True), broken=True)


class Differentiator:
    def __init__(self, gap_s: float) -> None:
        self._gap_s = gap_s
        self._velocity_mps: Vector | None = None

    def forget(self) -> None:
        """Drop the previous velocity, so that the next sample only sets a baseline."""
        self._velocity_mps = None

    def take(self, reading: Reading) -> Motion:
        before = self._velocity_mps
        self._velocity_mps = reading.vector if reading.is_velocity else None
        if reading.interrupted or not reading.finite or reading.interval_s > self._gap_s:
            return Motion(reading, broken=True)
        if reading.interval_s < _MIN_INTERVAL_S:
            return Motion(reading)
        if not reading.is_velocity:
            return Motion(reading, _in_car_axes(reading.vector, reading.attitude_rad))
        if before is None:
            return Motion(reading)
        x, y, z = (
            (now - then) / reading.interval_s
            for now, then in zip(reading.vector, before, strict=True)
        )
        return Motion(reading, _in_car_axes((x, y, z), reading.attitude_rad))


def _in_car_axes(world_mps2: Vector, attitude_rad: Vector) -> Acceleration:
    x, y, z = (clamp(part, _MAX_ACCELERATION_MPS2) for part in world_mps2)
    heading = rotations.from_angles(0, 0, -attitude_rad[2])
    to_body = rotations.transpose(rotations.from_angles(*attitude_rad))
    felt = rotations.rotate(to_body, (x, y, z + GRAVITY_MPS2))
    return Acceleration(
        horizontal_mps2=rotations.rotate(heading, (x, y, 0.0)),
        vertical_mps2=z,
        felt_mps2=(felt[0], felt[1], felt[2] - GRAVITY_MPS2),
    )


def clamp(value: float, limit: float) -> float:
    return limit if value > limit else -limit if value < -limit else value
