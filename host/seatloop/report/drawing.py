"""A rig drawn to scale, from above and from the side, with its dimensions."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import dist

import numpy as np

from seatloop.profile import Profile
from seatloop.profile.linkage import Crank
from seatloop.rig.payload import payload_of
from seatloop.system.envelope import Array

_SIZE, _BORDER = 400, 62


@dataclass(frozen=True)
class Stroke:
    """Its points are in the drawing's own units. A label goes beside their middle."""

    style: str
    points: list[list[float]]
    label: str = ""


def views_of(before: Profile, after: Profile) -> dict[str, list[Stroke]]:
    titles = {"From above: forward is right": [0, 1], "From the right side": [0, 2]}
    return {title: list(_view(before, after, axes)) for title, axes in titles.items()}


def _view(before: Profile, after: Profile, axes: list[int]) -> Iterator[Stroke]:
    old, new = _legs_mm(before)[..., axes], _legs_mm(after)[..., axes]
    payload, is_side = payload_of(after), axes[1] == 2
    center, head = np.subtract([payload.center_mm, payload.head_mm], after.rig.center_mm)[:, axes]
    everything = np.concatenate([*old, *new, [center, head, (0, 0)]])
    low, high = everything.min(axis=0), everything.max(axis=0)
    scale = (_SIZE - 2 * _BORDER) / (high - low).max() * np.array([1, -1])

    def stroke(style: str, points: object, label: str = "") -> Stroke:
        placed = _SIZE / 2 + (np.array(points) - (low + high) / 2) * scale
        return Stroke(style, placed.round(1).tolist(), label)

    def measured(axis: int, a: float, b: float, lane: int = 1) -> Stroke:
        """Below the rig, or to its left."""
        beside = low[1 - axis] - 22 * lane / scale[0]
        ends = [(at, beside) if axis == 0 else (beside, at) for at in (a, b)]
        return stroke("measure", ends, f"{abs(b - a):.0f}")

    for style, legs in (("before", old), ("after", new)):
        frame = np.vstack([legs[:, -1], (0, 0)]) if len(legs) == 2 else legs[:, -1]
        around = sorted(frame, key=lambda at: np.arctan2(*(at - frame.mean(axis=0))))
        yield stroke(style, [*around, around[0]])
        yield from (stroke(style, leg) for leg in legs)
    yield stroke("point", [(0, 0)] * 2, "pivot")
    joints, bases = new[:, -1], new[:, 0]
    if not is_side:
        yield measured(0, min(0, joints[:, 0].min()), max(0, joints[:, 0].max()))
        yield measured(1, joints[:, 1].min(), joints[:, 1].max())
        yield measured(0, min(0, bases[:, 0].min()), max(0, bases[:, 0].max()), 2)
        return
    yield stroke("point", [center] * 2, f"payload, at {center[0]:+.0f}")
    yield stroke("point", [head] * 2, "head")
    yield measured(1, bases[0, 1], joints[0, 1])
    yield measured(1, 0, head[1], 2)
    if isinstance(leg := after.rig.legs[0], Crank):
        yield stroke("label", new[0, :2], f"crank {leg.crank_mm:g}")
    yield stroke("label", new[0, 1:], f"{dist(*_legs_mm(after)[0, 1:]):.0f} long")


def _legs_mm(profile: Profile) -> Array:
    """Each leg's base, its crank's tip and its joint, from the pivot."""
    return np.array(
        [
            (
                at.base_mm,
                at.tip_mm(at.neutral) if isinstance(at, Crank) else at.base_mm,
                at.joint_mm,
            )
            for at in profile.rig.legs
        ]
    )
