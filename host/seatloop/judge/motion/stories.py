"""Fault hypotheses ("stories"): each way to miswire or jam a rig, as a matrix on the commands."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, product

import numpy as np

from seatloop.judge.motion.slopes import Array
from seatloop.profile import Profile

_IF_UNCALIBRATED = "If the IMU isn't flat with its x arrow forward, run `seatloop calibrate` first."
_SHARES = (0.45, 1.9, 3.2)  # each stands for those around it


@dataclass(frozen=True)
class Story:
    claim: str
    remedy: str
    mixing: Array
    """Commanded positions times this are the true ones."""
    scaled_leg: int | None = None
    """The actuator that moves the right way by the wrong amount, if that is the story."""


def stories_of(profile: Profile) -> list[Story]:
    """Every hypothesis for this rig. The first is that nothing is wrong."""
    count, actuators = profile.leg_count, profile.actuators
    sound = np.eye(count)
    stories = [
        Story("", "", sound),
        Story(
            "the IMU felt no actuator move",
            "Check their supply, and that its ground is joined to the board's. If they did move, "
            "fix the IMU to the moving part, or set imu.off_rig = true.",
            0 * sound,
        ),
    ]
    for index, alone in enumerate(map(np.diag, sound)):
        stories += [
            Story(
                f"actuator {index + 1} is jammed or dead",
                "Check its plug, its pin in [pins] and its rod, and that nothing blocks it.",
                sound - alone,
            ),
            Story(
                f"actuator {index + 1} is reversed",
                "In `seatloop jog`, press its number, r to reverse it, and s to save. "
                f"{_IF_UNCALIBRATED}",
                sound - 2 * alone,
            ),
        ]
    mirrored = actuators.mirrored or [False] * count
    for first, second in combinations(range(count), 2):
        mixing = sound.copy()
        # A plug moved between two mirrored actuators reverses them too.
        sign = 1 if mirrored[first] == mirrored[second] else -1
        mixing[[first, second]] = sign * sound[[second, first]]
        claim = f"actuators {first + 1} and {second + 1} are swapped"
        stories.append(
            Story(claim, f"Exchange their plugs, or reorder [pins]. {_IF_UNCALIBRATED}", mixing)
        )
    remedy = f"Find each one's direction with `seatloop jog`. {_IF_UNCALIBRATED}"
    stories.append(Story("every actuator is reversed", remedy, -sound))
    for index, share in product(range(count), _SHARES):
        claim = f"actuator {index + 1} moves far {'more' if share > 1 else 'less'} than it is told"
        remedy = f"Check its coupling, and its entry in actuators.{actuators.scale_key}."
        stories.append(Story(claim, remedy, sound + (share - 1) * np.diag(sound[index]), index))
    return stories


def whole_rig_story(profile: Profile, share: float) -> Story:
    return Story(
        f"the rig moves far {'more' if share > 1 else 'less'} than it is told",
        f"Check actuators.{profile.actuators.scale_key}, the measurements in [rig], and the "
        "actuators' supply.",
        share * np.eye(profile.leg_count),
    )


def tell(stories: Sequence[Story], share: float | None = None) -> str:
    """The diagnosis. It lists several stories if the motion so far can't tell them apart."""
    claims = list(dict.fromkeys(story.claim for story in stories))
    if share is not None:
        claims[0] += f" ({100 * share:.0f} % of its command)"
    text = ", or ".join(claims)
    remedy = "`seatloop doctor` moves one at a time, and tells which." if claims[1:] else ""
    return f"{text[0].upper()}{text[1:]}. {stories[0].remedy} {remedy}".rstrip()
