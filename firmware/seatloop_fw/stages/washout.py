"""From the shaped cues to the platform's pose, by classical washout or with a direct tilt.

With critical damping, each of the classical filters is a chain of first-order ones: a high-pass,
two low-passes and the smoothing, any of which may be off. No free integrator is left, so nothing
drifts, and a coefficient can change in mid-run without moving the pose.
"""

import micropython
from micropython import const

from seatloop_fw import wire
from seatloop_fw.inline import clamp, part, rounded, times
from seatloop_fw.layout import word
from seatloop_fw.signals import Signal
from seatloop_fw.stages.tracker import Tracker, follow

_ROLL = const(3)
_ROLL_TILT = const(6)
_PITCH_TILT = const(7)
# The arcsine's series: 1/6, and 3/40 raised a little for the terms that are left out.
_ARCSINE_CUBED_Q16 = const(10_923)
_ARCSINE_FIFTH_Q16 = const(5100)


class Slot(Tracker):
    MEMORY_Q26 = word(32)  # a word for each filter, within +-4
    FILTERED_Q26 = word(8)
    TILT_Q26 = word(2)  # roll, pitch
    LAST_SINE_Q26 = word(2)
    EASE_LEFT = word()


@micropython.viper
def step(state: ptr32, signals: ptr32) -> object:
    _filter_cues(state, signals)
    is_eased = _ease(state, signals)
    _aim(state)
    _approach(state, is_eased)
    _blend(state, signals)


@part
def _filter_cues(state: ptr32, signals: ptr32) -> None:
    for channel in range(state[Slot.CHANNEL_COUNT]):
        cue = state[Slot.CHANNELS + channel]
        value = signals[Signal.CUE_Q26 + cue]
        first = channel << 2
        for index in range(first, first + 4):
            mantissa = state[Slot.FILTERS + (index << 1)]
            if not mantissa:
                state[Slot.MEMORY_Q26 + index] = value
                continue
            # The bilinear transform, in a form that keeps its precision at low corners.
            memory = state[Slot.MEMORY_Q26 + index]
            error = value - memory
            change = times(error, mantissa, 15)
            change = ((change >> state[Slot.FILTERS + (index << 1) + 1]) + 1) >> 1
            state[Slot.MEMORY_Q26 + index] = memory + change + change
            value = error - change if index == first else memory + change
        state[Slot.FILTERED_Q26 + cue] = value


@part
def _ease(state: ptr32, signals: ptr32) -> int:
    """Whether the tilt is slowed, as it is for a while after a crash, a gap or a retune."""
    if (
        signals[Signal.IN_IMPACT]
        | (signals[Signal.DECISIONS] & wire.JOLTED)
        | (signals[Signal.MOTION] & wire.BROKEN)
    ) or signals[Signal.COMMAND] == wire.TUNE:
        state[Slot.EASE_LEFT] = state[Slot.EASE_TICKS]
    is_eased = 1 if state[Slot.EASE_LEFT] else 0
    state[Slot.EASE_LEFT] -= is_eased
    return is_eased


@part
def _aim(state: ptr32) -> None:
    """Set the goals of roll and pitch: each tilt's angle, plus the rotation cue."""
    # Pitch goes first, because roll tilts through only the part of gravity that pitch leaves.
    square_q16 = 0
    for tilt in range(2):
        sine_q26 = state[Slot.FILTERED_Q26 + _PITCH_TILT - tilt]  # within +-0.27
        change = sine_q26 - state[Slot.LAST_SINE_Q26 + tilt]
        state[Slot.LAST_SINE_Q26 + tilt] = sine_q26
        if state[Slot.LEAD_TICKS]:
            sine = (sine_q26 >> 4) + ((change + 8) >> 4) * state[Slot.LEAD_TICKS]
            most = state[Slot.MOST_SINE_Q22 + 1 - tilt]
            sine_q26 = clamp(sine, most) << 4
        sine_q26 += ((sine_q26 >> 10) * (square_q16 + ((square_q16 * square_q16 * 3) >> 18))) >> 7
        sine = rounded(sine_q26, 10)
        square_q16 = rounded(sine * sine, 16)
        series_q16 = _ARCSINE_CUBED_Q16 + ((square_q16 * _ARCSINE_FIFTH_Q16) >> 16)
        series_q16 = (square_q16 * series_q16) >> 16
        axis = 1 - tilt
        goal = sine_q26 + ((sine * series_q16) >> 6) + state[Slot.FILTERED_Q26 + _ROLL + axis]
        state[Slot.GOAL_Q30 + axis] = goal << 4


@part
def _approach(state: ptr32, is_eased: int) -> None:
    """The tracker and the rate limit each keep the other's state, so either can take over."""
    limit = state[Slot.EASED_STEP_Q26] if is_eased else state[Slot.TILT_STEP_Q26]
    if state[Slot.CORNER]:
        follow(state, is_eased)
    for axis in range(2):
        rotation = state[Slot.FILTERED_Q26 + _ROLL + axis]
        if not state[Slot.CORNER]:
            angle = rotation + state[Slot.TILT_Q26 + axis]
            change = (state[Slot.GOAL_Q30 + axis] >> 4) - angle
            state[Slot.ANGLE_Q30 + axis] = (angle + clamp(change, limit)) << 4
            state[Slot.SPEED_Q34 + axis] = 0
        state[Slot.TILT_Q26 + axis] = (state[Slot.ANGLE_Q30 + axis] >> 4) - rotation


@part
def _blend(state: ptr32, signals: ptr32) -> None:
    """Scale the pose by the arming ramp, and by what fits the travel."""
    share_q17 = rounded(signals[Signal.BLEND_Q14] * signals[Signal.SCALE_Q14], 11)
    for axis in range(6):
        value = state[Slot.FILTERED_Q26 + axis]
        if axis == _ROLL or axis == _ROLL + 1:
            value += state[Slot.TILT_Q26 + axis - _ROLL]
        value >>= 1
        signals[Signal.POSE_Q22 + axis] = rounded(times(value, share_q17, 13), 7)
