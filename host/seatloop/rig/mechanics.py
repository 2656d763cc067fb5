"""Rigid-body mechanics of a rig: its pose, its actuators' loads, and the motion on it.

Arrays have one row for each instant. Poses are in millimetres and radians, and positions in the
rig's units. Joints have no friction, and legs no mass.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from seatloop.errors import ProfileError
from seatloop.profile.geometry import CrankRig, Rig
from seatloop.rig.payload import Payload
from seatloop.samples import GRAVITY_MPS2, Vector
from seatloop.system.envelope import Array

ROW_HZ = 250
MARGIN = 4
"""A derivative spans this many rows, so that many rows at each end of an array have none.

A rate limit changes speed in one tick. A shorter span would report that corner, which no actuator
follows, as a huge acceleration.
"""

_UP = np.array([0.0, 0.0, 1.0])
_NEWTON_STEPS = 4


def inner(rows: Array) -> Array:
    return rows[MARGIN:-MARGIN]


def speed_of(rows: Array) -> Array:
    half = MARGIN // 2
    return (rows[MARGIN + half : -half] - rows[half : -MARGIN - half]) * (ROW_HZ / MARGIN)


def acceleration_of(rows: Array) -> Array:
    return (rows[2 * MARGIN :] - 2 * inner(rows) + rows[: -2 * MARGIN]) * (ROW_HZ / MARGIN) ** 2


def smoothed(rows: Array, *, as_acceleration: bool = False) -> Array:
    """Measured rows, averaged just as `speed_of` or `acceleration_of` averages a computed one."""
    weights = np.convolve([0.5, 0.5], np.full(MARGIN, 1 / MARGIN))
    weights = np.convolve(weights, weights) if as_acceleration else np.pad(weights, MARGIN // 2)
    return np.asarray(sliding_window_view(rows, len(weights), axis=0) @ weights)


def motion_of(poses: Array) -> Array:
    """At the pivot: the specific force less 1 g upward, then the rates in rad/s, in body axes."""
    x, y, z = acceleration_of(poses[:, :3]).T / 1000
    rolling, pitching, yawing = speed_of(poses[:, 3:]).T
    angles = inner(poses)[:, 3:].T
    (sin_roll, sin_pitch, sin_yaw), (cos_roll, cos_pitch, cos_yaw) = np.sin(angles), np.cos(angles)
    x, y, z = cos_yaw * x + sin_yaw * y, cos_yaw * y - sin_yaw * x, z + GRAVITY_MPS2
    x, z = cos_pitch * x - sin_pitch * z, cos_pitch * z + sin_pitch * x
    forces = x, cos_roll * y + sin_roll * z, cos_roll * z - sin_roll * y - GRAVITY_MPS2
    rates = (
        rolling - sin_pitch * yawing,
        cos_roll * pitching + sin_roll * cos_pitch * yawing,
        cos_roll * cos_pitch * yawing - sin_roll * pitching,
    )
    return np.array([*forces, *rates]).T


def carried_to(offset_m: Array | Vector, motion: Array) -> Array:
    """The same motion, as it is felt at a point `offset_m` away on the platform."""
    moved, rates = inner(motion).copy(order="K"), inner(motion)[:, 3:]
    if any(offset_m):
        moved[:, :3] += speed_of(motion[:, 3:]) @ np.cross(np.eye(3), offset_m)
        moved[:, :3] += rates * (rates @ offset_m)[:, None]
        moved[:, :3] -= np.outer(np.einsum("ra,ra->r", rates, rates), offset_m)
    return moved


class Mechanics:
    def __init__(self, rig: Rig, payload: Payload) -> None:
        self._rig, self._mass_kg = rig, payload.mass_kg
        self._free = list(rig.free_axes)
        self._joints_mm = np.array([leg.joint_mm for leg in rig.legs])
        self._bases_mm = np.array([leg.base_mm for leg in rig.legs])
        self._headings = np.array(
            [(np.cos(leg.heading_rad), np.sin(leg.heading_rad), 0) for leg in rig.legs]
        )
        self._center_m = np.subtract(payload.center_mm, rig.center_mm) / 1000
        # The sums of m x^2, m y^2 and m z^2 over the body.
        self._spread_kgm2 = sum(payload.inertia_kgm2) / 2 - np.array(payload.inertia_kgm2)
        self._neutral = np.array([leg.neutral for leg in rig.legs])

        _, gradients, _ = self._legs(np.zeros((1, 6)), np.zeros((1, len(rig.legs))))
        if np.linalg.matrix_rank(gradients[0], tol=1e-6) < len(self._free):
            raise ProfileError(
                f"The legs of {rig.name} can't hold it in every axis at its neutral pose, so no "
                "actuator is strong enough. Check where the profile puts its joints."
            )

    def poses_at(self, positions: Array, newton_steps: int | None = None) -> Array:
        """Forward kinematics."""
        poses = np.zeros((len(positions), 6))
        for _ in range(newton_steps or _NEWTON_STEPS):
            misfits_mm, gradients, _ = self._legs(poses, positions)
            poses[:, self._free] -= _solve(gradients, _times(gradients.swapaxes(1, 2), misfits_mm))
        return poses

    def loads(self, poses: Array, positions: Array) -> Array:
        """Each actuator's force in N, or torque in N m, positive when it lifts.

        Four posts share the load as they would if equally stiff, under a rigid frame.
        """
        attitudes = _attitudes(poses)
        force_n = self._mass_kg * _specific_force(poses, attitudes, self._center_m)
        body_axes = attitudes.swapaxes(1, 2)
        turning_nm = self._spread_kgm2 @ np.cross(inner(body_axes), acceleration_of(body_axes))
        moment_nm = np.cross(inner(attitudes) @ self._center_m, force_n) + turning_nm
        moments_nmm = 1000 * _times(_turning_axes(inner(poses), inner(attitudes)), moment_nm)
        needed = np.hstack([force_n, moments_nmm])[:, self._free]

        _, gradients, levers_m = self._legs(inner(poses), inner(positions))
        return _times(gradients, _solve(gradients, needed)) * levers_m

    def _legs(self, poses: Array, positions: Array) -> tuple[Array, Array, Array | float]:
        """Each leg's length error, gradient and lever.

        The gradient is the error's, along each free axis. The lever is the actuator's load per
        newton along the leg.
        """
        rig, attitudes = self._rig, _attitudes(poses)
        arms_mm = self._joints_mm @ attitudes.swapaxes(1, 2)
        spans_mm = poses[:, None, :3] + arms_mm - self._bases_mm
        if isinstance(rig, CrankRig):
            angles = np.radians(self._neutral + positions)[..., None]
            spans_mm -= rig.crank_mm * (np.cos(angles) * self._headings + np.sin(angles) * _UP)
        if rig.leg_kind == "post":
            lengths_mm, directions = spans_mm[..., 2], np.broadcast_to(_UP, spans_mm.shape)
        else:
            lengths_mm = np.linalg.norm(spans_mm, axis=2)
            directions = spans_mm / lengths_mm[..., None]

        turning = np.cross(arms_mm, directions) @ _turning_axes(poses, attitudes).swapaxes(1, 2)
        gradients = np.concatenate([directions, turning], axis=2)[..., self._free]
        if not isinstance(rig, CrankRig):
            return lengths_mm - self._neutral - positions, gradients, 1.0
        tangents = np.cos(angles) * _UP - np.sin(angles) * self._headings
        levers_m = rig.crank_mm / 1000 * np.sum(directions * tangents, axis=2)
        return lengths_mm - rig.rod_mm, gradients, levers_m


def _attitudes(poses: Array) -> Array:
    return _turn(poses[:, 5], 0, 1) @ _turn(poses[:, 4], 2, 0) @ _turn(poses[:, 3], 1, 2)


def _turn(angles_rad: Array, first: int, second: int) -> Array:
    """Matrices that turn the first axis toward the second."""
    matrices = np.tile(np.eye(3), (len(angles_rad), 1, 1))
    matrices[:, first, first] = matrices[:, second, second] = np.cos(angles_rad)
    matrices[:, second, first] = np.sin(angles_rad)
    matrices[:, first, second] = -np.sin(angles_rad)
    return matrices


def _turning_axes(poses: Array, attitudes: Array) -> Array:
    """The directions about which roll, pitch and yaw turn, one to a row."""
    pitch_axes = _turn(poses[:, 5], 0, 1)[..., 1]
    return np.stack([attitudes[..., 0], pitch_axes, np.broadcast_to(_UP, pitch_axes.shape)], axis=1)


def _specific_force(poses: Array, attitudes: Array, point_m: Array) -> Array:
    """At a point of the platform, in the ground's axes."""
    places_m = poses[:, :3] / 1000 + attitudes @ point_m
    return np.asarray(acceleration_of(places_m) + GRAVITY_MPS2 * _UP)


def _times(matrices: Array, vectors: Array) -> Array:
    return (matrices @ vectors[..., None])[..., 0]


def _solve(gradients: Array, right: Array) -> Array:
    """The normal equations, which also serve a rig that has more legs than axes."""
    normal = gradients.swapaxes(1, 2) @ gradients
    return np.asarray(np.linalg.solve(normal, right[..., None])[..., 0], dtype=float)
