"""What turns an IMU's counts into motion in the board's frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import radians

from seatloop.rotations import IDENTITY, Matrix
from seatloop.samples import GRAVITY_MPS2, Vector

_MATRIX_ONE = 1 << 14
_OFFSET_ONE = 1 << 16


@dataclass(frozen=True)
class ImuScales:
    """From the chip's datasheet, at the ranges that the firmware sets."""

    mps2_per_count: float = GRAVITY_MPS2 / 2048
    radps_per_count: float = radians(1 / 16.4)
    age_s: float = 0.0
    """The filter's delay, and half the time between samples."""


def scales_of(chip: str | None) -> ImuScales:
    """By the name that the board gives. None is for injected counts."""
    if chip is None:
        return ImuScales()
    if chip.startswith("LSM6"):
        return ImuScales(0.488e-3 * GRAVITY_MPS2, radians(0.070), 0.0013)
    return ImuScales(age_s={"MPU-6050": 0.0033, "ICM-42688-P": 0.0042}.get(chip, 0.0044))


@dataclass(frozen=True)
class Calibration:
    """A corrected reading is its matrix times the raw one, less its offset."""

    accelerometer: Matrix = IDENTITY
    """The mounting, times one over each axis's gain."""
    mounting: Matrix = IDENTITY
    """Sensor to board."""
    accelerometer_offset_g: Vector = (0.0, 0.0, 0.0)
    gyroscope_offset_radps: Vector = (0.0, 0.0, 0.0)

    def to_words(self) -> list[int]:
        """As the board stores it."""
        entries = [entry for row in (*self.accelerometer, *self.mounting) for entry in row]
        offsets = (*self.accelerometer_offset_g, *self.gyroscope_offset_radps)
        return [round(entry * _MATRIX_ONE) for entry in entries] + [
            round(offset * _OFFSET_ONE) for offset in offsets
        ]

    @classmethod
    def from_words(cls, words: Sequence[int]) -> "Calibration":
        def vector(start: int, one: int) -> Vector:
            return (words[start] / one, words[start + 1] / one, words[start + 2] / one)

        def matrix(start: int) -> Matrix:
            first, second, third = (vector(start + row, _MATRIX_ONE) for row in (0, 3, 6))
            return (first, second, third)

        return cls(matrix(0), matrix(9), vector(18, _OFFSET_ONE), vector(21, _OFFSET_ONE))
