"""Smooths a direct cue's roll and pitch, within a limit on the head's acceleration.

It is a critically damped follower, and time is counted in ticks. Its angles are ahead of its own
path by the lead. The lead is added as it changes, so a new setting can't step them.
"""

import micropython
from micropython import const

from seatloop_fw.inline import clamp, magnitude, part, times
from seatloop_fw.layout import word
from seatloop_fw.settings import WashoutSettings

_MAX_ANGLE_Q30 = const(1 << 29)


class Tracker(WashoutSettings):
    """Each pair is roll and pitch."""

    GOAL_Q30 = word(2)  # within +-0.5 rad
    ANGLE_Q30 = word(2)  # within +-1 rad
    SPEED_Q34 = word(2)
    CHANGE_Q34 = word(2)


@micropython.viper
def follow(state: ptr32, is_eased: int) -> object:
    lead_ticks = state[Tracker.TRACKER_LEAD_TICKS]
    size = _wish(state, is_eased, lead_ticks)
    _advance(state, size, lead_ticks)


@part
def _wish(state: ptr32, is_eased: int, lead_ticks: int) -> int:
    """Set each axis's change of speed, before its limit. Returns the size of the two together."""
    corner = state[Tracker.CORNER]
    shift = state[Tracker.CORNER + 1]
    reach = state[Tracker.REACH_Q30 + is_eased]
    major = 0
    minor = 0
    for axis in range(2):
        # A retune that lowers the limits would otherwise leave the rig coasting past its goal.
        speed = state[Tracker.SPEED_Q34 + axis]
        speed = clamp(speed, state[Tracker.MOST_SPEED_Q34])
        state[Tracker.SPEED_Q34 + axis] = speed
        error = state[Tracker.GOAL_Q30 + axis] - state[Tracker.ANGLE_Q30 + axis]
        error += (speed >> 4) * lead_ticks
        error = clamp(error, reach)
        # The wanted speed is half the corner times the error. Twice the corner closes the gap.
        gap = ((times(error, corner, 15) >> shift) << 3) - speed
        change = (((times(gap, corner, 15) << 2) >> shift) + 1) >> 1
        state[Tracker.CHANGE_Q34 + axis] = change
        minor = magnitude(change)
        if minor > major:
            change = major
            major = minor
            minor = change
    return major + 3 * (minor >> 3)  # an octagon, at most 3 % outside the circle


@part
def _advance(state: ptr32, size: int, lead_ticks: int) -> None:
    most = state[Tracker.MOST_CHANGE_Q34]
    for axis in range(2):
        change = state[Tracker.CHANGE_Q34 + axis]
        if size > most:
            shift = 0
            while size >> shift >> 15:
                shift += 2
            share_q15 = ((change >> shift) << 15) // (size >> shift)
            change = (times(most, share_q15, 14) + 1) >> 1
        before = state[Tracker.SPEED_Q34 + axis]
        speed = before + change
        state[Tracker.SPEED_Q34 + axis] = speed
        speed >>= 4
        angle = state[Tracker.ANGLE_Q30 + axis] + speed + (speed - (before >> 4)) * lead_ticks
        state[Tracker.ANGLE_Q30 + axis] = clamp(angle, _MAX_ANGLE_Q30)
