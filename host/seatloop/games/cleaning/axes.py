"""Corrects a game's axes and signs, and finds the correction from three manoeuvres."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from math import isfinite
from statistics import fmean
from typing import cast

from seatloop.errors import InputError
from seatloop.games.motion import body_acceleration
from seatloop.games.settings import Axes, SignedAxis
from seatloop.rotations import Matrix, cross, dot, from_angles, rotate, to_angles, transpose
from seatloop.samples import GRAVITY_MPS2, TelemetrySample, Vector

_WEAKEST_MPS2 = 0.05 * GRAVITY_MPS2
_CLEAR_LEAD = 1.5


class Correction:
    """Relabels the body's axes and the world's alike, so that a level car stays level."""

    def __init__(self, axes: Axes) -> None:
        self._matrix: Matrix = (_unit(axes.forward), _unit(axes.left), _unit(axes.up))
        forward, left, up = self._matrix
        self._handedness = dot(cross(forward, left), up)

    def apply(self, sample: TelemetrySample) -> TelemetrySample:
        attitude = from_angles(sample.roll_rad, sample.pitch_rad, sample.yaw_rad)
        x, y, z = (rotate(self._matrix, rotate(attitude, axis)) for axis in self._matrix)
        roll, pitch, yaw = to_angles(transpose((x, y, z)))
        return replace(
            sample,
            velocity_mps=self._turn(sample.velocity_mps),
            acceleration_mps2=self._turn(sample.acceleration_mps2),
            position_m=self._turn(sample.position_m),
            # A mirror reverses the sense of a rotation.
            rates_radps=self._turn(sample.rates_radps, self._handedness),
            roll_rad=roll,
            pitch_rad=pitch,
            yaw_rad=yaw,
        )

    def _turn(self, vector: Vector | None, sign: float = 1.0) -> Vector | None:
        if vector is None:
            return None
        x, y, z = rotate(self._matrix, vector)
        return (sign * x, sign * y, sign * z)


def find_axes(
    speeding_up: Sequence[TelemetrySample],
    braking: Sequence[TelemetrySample],
    turning_left: Sequence[TelemetrySample],
    current: Axes | None = None,
) -> Axes:
    """The axes that make these manoeuvres read rightly. Raises InputError if they are unclear.

    `current` is the correction that the samples were decoded with. Driving on the level can't
    show which way is up, so that sign is kept.
    """
    push = _mean_acceleration(speeding_up, "speeding up")
    pull = _mean_acceleration(braking, "braking")
    turn = _mean_acceleration(turning_left, "turning left")
    # Differences cancel whatever is constant, such as gravity left in the signal.
    surge = [(a - b) / 2 for a, b in zip(push, pull, strict=True)]
    forward = _strongest(surge, "Speeding up and braking")
    if push[forward] * pull[forward] >= 0:
        raise InputError(
            "Speeding up and braking pushed the same way. Try again on level ground, and be "
            "moving well before you brake."
        )
    sway = [c - (a + b) / 2 for a, b, c in zip(push, pull, turn, strict=True)]
    sway[forward] = 0.0  # drivers seldom hold their speed in a turn
    left = _strongest(sway, "Turning left")
    current = current or Axes()
    labels = (current.forward, current.left, current.up)
    return Axes(
        forward=_signed(labels[forward], surge[forward]),
        left=_signed(labels[left], sway[left]),
        up=labels[3 - forward - left],
    )


def _mean_acceleration(samples: Sequence[TelemetrySample], manoeuvre: str) -> list[float]:
    readings = [
        reading
        for before, after in pairwise(samples)
        if (reading := body_acceleration(before, after)) and isfinite(sum(reading))
    ]
    if not readings:
        raise InputError(
            f"No driving was received while {manoeuvre}. Unpause the game and try again."
        )
    return [fmean(axis) for axis in zip(*readings, strict=True)]


def _strongest(acceleration: list[float], manoeuvre: str) -> int:
    _, (second, _), (first, axis) = sorted((abs(a), axis) for axis, a in enumerate(acceleration))
    if first < _WEAKEST_MPS2:
        raise InputError(
            f"{manoeuvre} gave {first / GRAVITY_MPS2:.2f} g, and at least "
            f"{_WEAKEST_MPS2 / GRAVITY_MPS2:.2f} g is needed. Try again, harder."
        )
    if first < _CLEAR_LEAD * second:
        raise InputError(
            f"{manoeuvre} showed on two axes alike ({first / GRAVITY_MPS2:.2f} g and "
            f"{second / GRAVITY_MPS2:.2f} g). Try again on level ground, one thing at a time."
        )
    return axis


def _signed(label: SignedAxis, reading: float) -> SignedAxis:
    positive = (label[0] == "+") == (reading > 0)
    return cast(SignedAxis, ("+" if positive else "-") + label[1])


def _unit(label: SignedAxis) -> Vector:
    x, y, z = (float(f"{label[0]}1") if name == label[1] else 0.0 for name in "xyz")
    return (x, y, z)
