"""How far a rig's travel lets it go along each axis."""

from seatloop import rotations
from seatloop.profile.geometry import Rig

_MOST_RAD = 0.5
_HALVINGS = 24


def reach_of(rig: Rig) -> list[float]:
    """From neutral, either way and along one axis at a time, in millimetres and radians."""
    legs = rig.legs

    def fits(axis: int, size: float) -> bool:
        pose = [size * (index == axis) for index in range(6)]
        attitude = rotations.from_angles(*pose[3:])
        joints_mm = rotations.placed(attitude, pose, [leg.joint_mm for leg in legs])
        solved = (leg.position_for(joint) for leg, joint in zip(legs, joints_mm, strict=True))
        return all(abs(position) <= rig.travel and strain <= 1 for position, strain in solved)

    reach = [0.0] * 6
    for axis in rig.free_axes:
        step = _MOST_RAD if axis >= 3 else 4 * rig.unit_mm
        for _ in range(_HALVINGS):
            step /= 2
            if fits(axis, reach[axis] + step) and fits(axis, -reach[axis] - step):
                reach[axis] += step
    return reach
