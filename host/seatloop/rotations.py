"""Rotation matrices, in the frame that `seatloop.samples` defines."""

from collections.abc import Sequence
from math import asin, atan2, cos, hypot, sin

from seatloop.samples import Vector

Matrix = tuple[Vector, Vector, Vector]

IDENTITY: Matrix = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))


def from_angles(roll_rad: float, pitch_rad: float, yaw_rad: float) -> Matrix:
    """The matrix that turns a body-frame vector into the world frame."""
    sin_roll, cos_roll = sin(roll_rad), cos(roll_rad)
    sin_pitch, cos_pitch = sin(pitch_rad), cos(pitch_rad)
    sin_yaw, cos_yaw = sin(yaw_rad), cos(yaw_rad)
    return (
        (
            cos_yaw * cos_pitch,
            cos_yaw * sin_pitch * sin_roll - sin_yaw * cos_roll,
            cos_yaw * sin_pitch * cos_roll + sin_yaw * sin_roll,
        ),
        (
            sin_yaw * cos_pitch,
            sin_yaw * sin_pitch * sin_roll + cos_yaw * cos_roll,
            sin_yaw * sin_pitch * cos_roll - cos_yaw * sin_roll,
        ),
        (-sin_pitch, cos_pitch * sin_roll, cos_pitch * cos_roll),
    )


def to_angles(matrix: Matrix) -> Vector:
    """Roll, pitch and yaw of a body-to-world matrix."""
    return (
        atan2(matrix[2][1], matrix[2][2]),
        -asin(max(-1.0, min(1.0, matrix[2][0]))),
        atan2(matrix[1][0], matrix[0][0]),
    )


def rotate(matrix: Matrix, vector: Vector) -> Vector:
    (a, b, c), (d, e, f), (g, h, i) = matrix
    x, y, z = vector
    return (a * x + b * y + c * z, d * x + e * y + f * z, g * x + h * y + i * z)


def placed(matrix: Matrix, offset: Sequence[float], points: Sequence[Vector]) -> list[Vector]:
    """Each point turned, and then moved by the first three of `offset`."""
    (a, b, c), (d, e, f), (g, h, i) = matrix
    u, v, w = offset[0], offset[1], offset[2]
    return [
        (a * x + b * y + c * z + u, d * x + e * y + f * z + v, g * x + h * y + i * z + w)
        for x, y, z in points
    ]


def transpose(matrix: Matrix) -> Matrix:
    (a, b, c), (d, e, f), (g, h, i) = matrix
    return ((a, d, g), (b, e, h), (c, f, i))


def product(first: Matrix, second: Matrix) -> Matrix:
    x, y, z = (rotate(first, column) for column in transpose(second))
    return transpose((x, y, z))


def added(a: Vector, b: Vector, times: float = 1.0) -> Vector:
    """`a` plus so many times `b`."""
    return (a[0] + times * b[0], a[1] + times * b[1], a[2] + times * b[2])


def scaled(vector: Vector, factor: float) -> Vector:
    return (factor * vector[0], factor * vector[1], factor * vector[2])


def unit(vector: Vector) -> Vector:
    return scaled(vector, 1 / hypot(*vector))


def between(start: Vector, end: Vector, share: float) -> Vector:
    return added(start, added(end, start, -1), share)


def across(vector: Vector, direction: Vector) -> Vector:
    """What is left of a vector without its part along a unit vector."""
    return added(vector, direction, -dot(vector, direction))


def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def cross(a: Vector, b: Vector) -> Vector:
    return (a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0])


def body_rates(before: Matrix, after: Matrix, interval_s: float) -> Vector:
    """The steady body rates that turn one attitude into the next. Angle wraps don't show."""
    inverse = transpose(before)
    x, y, z = (rotate(inverse, axis) for axis in transpose(after))
    axis = (y[2] - z[1], z[0] - x[2], x[1] - y[0])
    twice_sine = hypot(*axis)
    if twice_sine == 0:
        return (0.0, 0.0, 0.0)
    scale = atan2(twice_sine, x[0] + y[1] + z[2] - 1) / twice_sine / interval_s
    return (axis[0] * scale, axis[1] * scale, axis[2] * scale)
