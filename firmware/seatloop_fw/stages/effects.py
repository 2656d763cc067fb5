"""Road effects. The host works them out, and this smooths them and adds them to the pose."""

import micropython
from micropython import const

from seatloop_fw import wire
from seatloop_fw.fixed import ONE_Q16
from seatloop_fw.inline import rounded, times
from seatloop_fw.layout import word
from seatloop_fw.settings import EffectsSettings
from seatloop_fw.signals import Signal

_HEAVE = const(2)


class Slot(EffectsSettings):
    WANTED_Q22 = word(3)
    SMOOTHED_Q22 = word(3)


@micropython.viper
def step(state: ptr32, signals: ptr32, frame: ptr32) -> object:
    share_q16 = (signals[Signal.BLEND_Q14] * signals[Signal.SCALE_Q14]) >> 12
    for axis in range(3):
        if signals[Signal.MOTION] & wire.FRESH:
            level_q16 = ONE_Q16 - signals[Signal.MUTED_Q16]
            wanted_q30 = frame[wire.WithEffects.EFFECTS_Q14 + axis] * level_q16
            state[Slot.WANTED_Q22 + axis] = wanted_q30 >> 8
        value = state[Slot.SMOOTHED_Q22 + axis]
        error = state[Slot.WANTED_Q22 + axis] - value
        value += rounded(times(error, state[Slot.WEIGHT_Q16], 14), 2)
        state[Slot.SMOOTHED_Q22 + axis] = value
        signals[Signal.POSE_Q22 + _HEAVE + axis] += rounded(times(value, share_q16, 14), 2)
