"""How the platform moves for a small move of each actuator."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from seatloop.profile.geometry import Rig
from seatloop.reference.kinematics import Kinematics

Array = NDArray[Any]


def pose_slopes(rig: Rig) -> Array:
    """A row for each actuator: the pose, in millimetres and radians, for a position of 1."""
    kinematics, nudge = Kinematics(rig), 1e-5
    units = np.zeros((len(rig.legs), 6))
    for axis in rig.free_axes:
        surge, sway, heave, roll, pitch, yaw = (nudge * np.eye(6)[axis]).tolist()
        units[:, axis] = kinematics.solve((surge, sway, heave, roll, pitch, yaw))[0]
    return np.linalg.pinv(units / nudge).T * rig.travel
