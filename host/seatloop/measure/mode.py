"""The motion that is measured: which actuators move, and how that turns the IMU."""

import numpy as np

from seatloop import rotations
from seatloop.errors import ProfileError
from seatloop.profile.geometry import Rig
from seatloop.reference.kinematics import Kinematics
from seatloop.system.envelope import Array

_GRID_STEPS = 40  # from neutral to an end
_NUDGE = 1e-6
_NEWTON_STEPS = 6
_MAX_MISFIT = 0.005  # of the travel; posts that stay upright can't quite follow a rigid frame
_MIN_REACH = 0.25
_MIN_LEVERAGE = 0.25  # of the leverage at neutral


class Mode:
    """One actuator moves and the rest hold still. Positions are in its unit, from neutral.

    One of four posts can't move alone without twisting the frame, so the post diagonally
    opposite goes the other way.
    """

    def __init__(self, rig: Rig, index: int) -> None:
        self.index = index
        self._rig = rig
        self._kinematics = Kinematics(rig)
        self.shares = self._shares(index)
        """How far each actuator moves for one unit of this motion."""

        up, down = self._walk(1), self._walk(-1)
        steps = min(len(up), len(down)) - 1
        if steps < _MIN_REACH * _GRID_STEPS:
            raise ProfileError(
                f"Actuator {index + 1} of the {rig.name} rig can't tilt it through even "
                f"{_MIN_REACH:.0%} of its travel while the others hold still, so the IMU can't "
                "measure it. Check the dimensions in [rig]."
            )
        self.reach = rig.travel * steps / _GRID_STEPS
        self._positions = np.linspace(-self.reach, self.reach, 2 * steps + 1)
        turns = np.array([*down[steps:0:-1], *up[: steps + 1]])
        self.axis: Array = turns[steps] / np.linalg.norm(turns[steps])
        """The axis that the rig rotates about at neutral, as the actuator rises."""
        leverage = turns @ self.axis
        middles = (leverage[1:] + leverage[:-1]) / 2
        self._angles_rad = np.append(0, np.cumsum(middles * np.diff(self._positions)))
        self._angles_rad -= self._angles_rad[steps]

    def angles_rad(self, positions: Array) -> Array:
        """What a gyroscope along `axis` has integrated since neutral."""
        return np.asarray(np.interp(positions, self._positions, self._angles_rad))

    def positions(self, angles_rad: Array) -> Array:
        inside = np.interp(angles_rad, self._angles_rad, self._positions)
        # Extrapolate past the table, so that a rig that moves too far doesn't appear to stop.
        slope = (self._positions[-1] - self._positions[0]) / np.ptp(self._angles_rad)
        return np.asarray(inside + (angles_rad - self.angles_rad(inside)) * slope)

    def _shares(self, index: int) -> Array:
        jacobian = self._jacobian(np.zeros(6))
        shares = np.eye(len(jacobian))[index]
        if len(jacobian) > len(self._rig.free_axes):
            twist = np.linalg.svd(jacobian.T)[2][-1]
            alike = twist * twist[index] * (1 - shares)
            partner = int(np.argmax(alike))
            shares[partner] = -twist[index] / twist[partner]
        return np.asarray(shares / np.abs(shares).max())

    def _walk(self, direction: int) -> list[Array]:
        """Body rates per unit of speed, at each grid step outward until the rig can't follow."""
        pose, free = np.zeros(6), list(self._rig.free_axes)
        turns: list[Array] = []
        for step in range(_GRID_STEPS + 1):
            wanted = self.shares * direction * self._rig.travel * step / _GRID_STEPS
            inverse = np.linalg.pinv(self._jacobian(pose))
            for _ in range(_NEWTON_STEPS):
                pose[free] += inverse @ (wanted - self._solve(pose))
            ahead = pose.copy()
            ahead[free] += np.linalg.pinv(self._jacobian(pose)) @ self.shares * _NUDGE
            before, after = (rotations.from_angles(*each[3:]) for each in (pose, ahead))
            turn = np.array(rotations.body_rates(before, after, _NUDGE))
            first = turns[0] if turns else turn
            is_lost = np.abs(wanted - self._solve(pose)).max() > _MAX_MISFIT * self._rig.travel
            if is_lost or turn @ first <= _MIN_LEVERAGE * (first @ first):
                break
            turns.append(turn)
        return turns

    def _solve(self, pose: Array) -> Array:
        return np.array(self._kinematics.solve(tuple(pose.tolist()))[0])

    def _jacobian(self, pose: Array) -> Array:
        here = self._solve(pose)
        nudges = np.eye(6)[list(self._rig.free_axes)] * _NUDGE
        return np.array([(self._solve(pose + nudge) - here) / _NUDGE for nudge in nudges]).T
