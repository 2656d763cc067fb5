"""Scales the car's motion to what the rig can do: gain, soft limit and crash softening.

A crash is felt as one jolt. Its first sample is held, then the cues are muted until there has been
no impact for the hold time, and then they fade back in.

The cues are surge, sway, heave, roll, pitch and yaw, then the sines of roll and pitch tilt.
"""

import micropython
from micropython import const

from seatloop_fw import wire
from seatloop_fw.fixed import ONE_Q16, multiply
from seatloop_fw.inline import clamp, magnitude, rounded, times
from seatloop_fw.layout import word
from seatloop_fw.settings import ShapingSettings
from seatloop_fw.signals import Signal

_MAX_INPUT_Q16 = const(16 << 16)


class Slot(ShapingSettings):
    JOLT_LEFT = word()
    HOLD_LEFT = word()
    RECOVER_LEFT = word()


@micropython.viper
def step(state: ptr32, signals: ptr32) -> object:
    if state[Slot.JOLT_LEFT]:
        state[Slot.JOLT_LEFT] -= 1
    elif state[Slot.HOLD_LEFT]:
        state[Slot.HOLD_LEFT] -= 1
    elif state[Slot.RECOVER_LEFT]:
        state[Slot.RECOVER_LEFT] -= 1
    # The crash detector runs after this stage, so the sample held is the one that triggered it.
    if signals[Signal.IN_IMPACT]:
        _soften(state)
    if not signals[Signal.MOTION] & wire.FRESH:
        return None

    holding_jolt = state[Slot.JOLT_LEFT]
    muted_q16 = (state[Slot.RECOVER_LEFT] << 16) // state[Slot.RECOVER_TICKS]
    if state[Slot.HOLD_LEFT] or muted_q16 > ONE_Q16:
        muted_q16 = ONE_Q16
    signals[Signal.MUTED_Q16] = muted_q16
    gate = state[Slot.GATE_Q16]
    for slot in range(Signal.FELT_Q16, Signal.FELT_Q16 + 3):
        felt = signals[slot]
        if felt > gate or felt < -gate:
            signals[Signal.DECISIONS] |= wire.JOLTED
            _soften(state)
    if holding_jolt:
        return None

    for cue in range(8):
        gain_q16 = state[Slot.GAIN_Q16 + cue]
        if not gain_q16:
            signals[Signal.CUE_Q26 + cue] = 0
            continue
        felt = signals[Signal.FELT_Q16 + (cue if cue < 6 else 7 - cue)]
        felt = clamp(felt, _MAX_INPUT_Q16)
        if cue < 3 or cue > 5:  # a force, and not a rate
            felt += rounded(felt * signals[Signal.CUE_BOOST_Q8], 8)
        wanted_q16 = int(multiply(felt, gain_q16, 16))
        # Linear to half the limit, then a parabola that meets the limit with no corner.
        size = magnitude(wanted_q16)
        past_knee = size - (ONE_Q16 >> 1)
        if past_knee >= ONE_Q16:
            size = ONE_Q16
        elif past_knee > 0:
            size -= (past_knee * (past_knee >> 1)) >> 16
        size -= ((size >> 1) * (muted_q16 >> 1)) >> 14
        limit = state[Slot.LIMIT_Q20 + cue]
        size = times(limit, size, 10)
        signals[Signal.CUE_Q26 + cue] = -size if wanted_q16 < 0 else size


@micropython.viper
def _soften(state: ptr32) -> object:
    if not state[Slot.HOLD_LEFT]:
        state[Slot.JOLT_LEFT] = state[Slot.JOLT_TICKS]
    state[Slot.HOLD_LEFT] = state[Slot.HOLD_TICKS]
    state[Slot.RECOVER_LEFT] = state[Slot.RECOVER_TICKS]
