"""A rig's geometry, in the form that the firmware's kinematics read."""

from math import atan, cos, degrees, dist, hypot, radians, sin, sqrt

from seatloop.board.words import lay_out, q
from seatloop.errors import ProfileError
from seatloop.profile import Profile
from seatloop.profile.cueing import Translation
from seatloop.profile.geometry import CrankRig, Rig
from seatloop.profile.linkage import Leg
from seatloop_fw import wire
from seatloop_fw.settings import Leg as LegWords
from seatloop_fw.settings import LegsSettings

_POST_REACH = 3.5  # in half strokes: beyond any target the limiter uses, even from the far end
_KINDS = {"post": wire.POST, "linear": wire.LINEAR, "crank": wire.CRANK}
_MAX_SWING = 15  # in rig units: the most that rotation times joint can be without overflow
_MAX_JOINT = 60
_MAX_NEUTRAL_DEG = 15
_MAX_NEUTRAL_SINE = 0.9


def leg_settings(profile: Profile) -> list[int]:
    rig = profile.rig
    _check_swing(profile)
    legs = [word for number, leg in enumerate(rig.legs, 1) for word in _leg(rig, leg, number)]
    angles = [q(degrees(2 * atan(step / 64)) / rig.travel, 14) for step in range(66)]
    values = {"leg_count": len(rig.legs), "leg_kind": _KINDS[rig.leg_kind]}
    return lay_out(LegsSettings, {**values, "legs": legs, "angle_q14": angles})


def _leg(rig: Rig, leg: Leg, number: int) -> list[int]:
    rod_mm = rig.rod_mm if isinstance(rig, CrankRig) else dist(leg.joint_mm, leg.base_mm)
    ratio = rig.unit_mm / rod_mm
    if ratio > 0.5:
        raise ProfileError(
            f"Leg {number} is {rod_mm:.0f} mm long, and must be at least {2 * rig.unit_mm:.0f} "
            "(twice the crank, or the whole stroke). Check the lengths in [rig]."
        )
    home = [(joint - base) / rod_mm for joint, base in zip(leg.joint_mm, leg.base_mm, strict=True)]
    heading = [cos(leg.heading_rad), sin(leg.heading_rad)]
    bias = neutral = 0.0
    if isinstance(rig, CrankRig):
        bias = (hypot(*home) ** 2 + ratio**2 - 1) / (2 * ratio)
        # Use the firmware's rounded numbers, so that the rounding cancels at neutral.
        home, heading = ([_as_held(part) for part in parts] for parts in (home, heading))
        run = home[0] * heading[0] + home[1] * heading[1]
        neutral = _neutral_deg(rig, number, home[2], run, _as_held(bias)) / rig.travel
    return lay_out(
        LegWords,
        {
            "joint_q11": [q(part / rig.unit_mm, 11) for part in leg.joint_mm],
            "home_q14": [q(part, 14) for part in home],
            "heading_q14": [q(part, 14) for part in heading],
            "ratio_q16": q(ratio, 16),
            "reach_q14": q(_POST_REACH if rig.leg_kind == "post" else min(6, 0.9 / ratio), 14),
            "bias_q14": q(bias, 14),
            "neutral_q14": q(neutral, 14),
        },
    )


def _as_held(value: float) -> float:
    return q(value, 14) / (1 << 14)


def _neutral_deg(rig: CrankRig, number: int, rise: float, run: float, bias: float) -> float:
    if rise < 0.3:
        raise ProfileError(
            f"The rig can't reach its neutral pose: joint {number} is {rise * rig.rod_mm:.0f} mm "
            f"above its shaft, and must be at least {0.3 * rig.rod_mm:.0f}. Check z in [rig]."
        )
    angle_deg = None
    if abs(bias) < _MAX_NEUTRAL_SINE * hypot(rise, run):
        angle_deg = degrees(2 * atan((bias - run) / (rise + sqrt(rise**2 + run**2 - bias**2))))
    if angle_deg is None or abs(angle_deg) > _MAX_NEUTRAL_DEG:
        level_mm = sqrt(rig.rod_mm**2 + 2 * rig.crank_mm * rig.rod_mm * (bias - run))
        need = (
            "be in line with its rod" if angle_deg is None else f"be {angle_deg:.0f} deg off level"
        )
        raise ProfileError(
            f"The rig can't reach its neutral pose: crank {number} would have to {need}, and the "
            f"limit is {_MAX_NEUTRAL_DEG} deg. rod_mm is {rig.rod_mm:g}, and a level crank needs "
            f"{level_mm:.1f}. Check the measurements in [rig]."
        )
    return angle_deg


def _check_swing(profile: Profile) -> None:
    rig = profile.rig
    # Yaw's high-pass can double its limit.
    angle_rad = sum(
        radians(axis.limit_deg) * (2 if name == "yaw" else 1)
        for name, axis in profile.cueing.axes().items()
        if not isinstance(axis, Translation)
    )
    arm = max(hypot(*leg.joint_mm) for leg in rig.legs) / rig.unit_mm
    if arm > _MAX_JOINT or arm * angle_rad > _MAX_SWING:
        raise ProfileError(
            f"The furthest joint is {arm * rig.unit_mm:.0f} mm from the centre of rotation, and "
            f"the most for this rig and these cueing limits is "
            f"{min(_MAX_JOINT, _MAX_SWING / (angle_rad or 1e-9)) * rig.unit_mm:.0f}. Check the "
            "lengths in [rig], or lower the limit_deg values in [cueing]."
        )
