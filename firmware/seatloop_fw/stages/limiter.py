"""Travel, speed and acceleration limits. Every position passes through here, whatever its source.

Each limit scales all of a group's actuators by the same factor, so a frame on four posts never
twists. The pose is also scaled down over a few ticks to fit the first group, and recovers slowly.
"""

import micropython
from micropython import const

from seatloop_fw import wire
from seatloop_fw.fixed import ONE_Q14, root
from seatloop_fw.inline import times
from seatloop_fw.layout import word
from seatloop_fw.settings import LimiterSettings
from seatloop_fw.signals import Signal

_ONE_Q22 = const(1 << 22)
_MAX_SHRINK_Q22 = const(15 << 18)
_AT_THE_END_Q14 = const(16302)  # 99.5 %: a scaled-down pose settles just inside the travel


class Slot(LimiterSettings):
    SHRINK_Q22 = word()  # one less the pose's scale
    WANTED_Q22 = word(wire.MAX_ACTUATORS)
    POSITION_Q22 = word(wire.MAX_ACTUATORS)
    STEP_Q26 = word(wire.MAX_ACTUATORS)  # the previous step, for the acceleration limit
    PARKED_Q14 = word(wire.MAX_ACTUATORS)  # the position at arming, clamped to the travel
    BEYOND_Q14 = word(wire.MAX_ACTUATORS)  # how far that position was outside the travel


@micropython.viper
def step(state: ptr32, signals: ptr32) -> object:
    if not signals[Signal.ENGAGED] or signals[Signal.MODE] & wire.SOURCE_MASK == wire.FROM_DUTY:
        _rest(state, signals)
        return None
    signals[Signal.LIMITS] = 0
    group = 0
    first = 0
    while first < state[Slot.ACTUATOR_COUNT]:
        _limit(state, signals, group, first)
        first = state[Slot.GROUP_ENDS + group]
        group += 1


@micropython.viper
def _limit(state: ptr32, signals: ptr32, group: int, first: int) -> object:
    end = state[Slot.GROUP_ENDS + group]
    source = signals[Signal.MODE] & wire.SOURCE_MASK
    largest = ONE_Q14
    load = signals[Signal.LOAD_Q14]
    for index in range(first, end):
        target = signals[Signal.TARGET_Q14 + index]
        if source == wire.FROM_AXES:
            target = (signals[Signal.AXES_Q14 + index] * signals[Signal.BLEND_Q14] + 0x2000) >> 14
        target += (state[Slot.PARKED_Q14 + index] * signals[Signal.OFFSET_Q14] + 0x2000) >> 14
        target += (state[Slot.PARK_Q14 + index] * signals[Signal.PARKING_Q14] + 0x2000) >> 14
        state[Slot.WANTED_Q22 + index] = target << 8
        if target < 0:
            target = -target
        if target > largest:
            largest = target
        if target > load:
            load = target

    if not group:
        # Correct a quarter of the overshoot per tick. A full correction rings near dead centre.
        scale = _ONE_Q22 - state[Slot.SHRINK_Q22]
        if load > 2 * ONE_Q14:
            load = 2 * ONE_Q14
        change = ((ONE_Q14 - load) * (scale >> 8)) >> 8
        if change > state[Slot.RECOVERY_Q22]:
            change = state[Slot.RECOVERY_Q22]
        shrink = state[Slot.SHRINK_Q22] - change
        if shrink < 0:
            shrink = 0
        elif shrink > _MAX_SHRINK_Q22:
            shrink = _MAX_SHRINK_Q22
        state[Slot.SHRINK_Q22] = shrink
        signals[Signal.SCALE_Q14] = (_ONE_Q22 - shrink + 128) >> 8
    limits = wire.TRAVEL_LIMITED if load > _AT_THE_END_Q14 else 0

    furthest = 0
    for index in range(first, end):
        wanted = state[Slot.WANTED_Q22 + index]
        if largest > ONE_Q14:
            wanted = ((wanted << 2) // ((largest + 3) >> 2)) << 10
        wanted += (state[Slot.BEYOND_Q14 + index] * signals[Signal.OFFSET_Q14]) >> 6
        change = wanted - state[Slot.POSITION_Q22 + index]
        state[Slot.WANTED_Q22 + index] = change
        if change < 0:
            change = -change
        if change > furthest:
            furthest = change

    max_step = state[Slot.MAX_STEP_Q22 + group]
    max_change = state[Slot.MAX_CHANGE_Q26 + group]
    braking_step = max_step
    if max_change:  # find the top speed that can stop at the target, at half the acceleration limit
        distance = (furthest >> 8) + 1 if furthest < 1 << 23 else 1 << 15
        square = times(max_change, distance, 4)
        braking_step = int(root(square, ONE_Q14 >> 4)) << 4
        if braking_step > furthest >> 2:  # or a 1-bit change of target would jolt the speed
            braking_step = (furthest + 3) >> 2
    if braking_step < max_step:
        max_step = braking_step
    elif furthest > max_step:
        limits |= wire.SPEED_LIMITED
    if furthest > max_step:
        shift = 0
        while furthest >> shift >= 1 << 18:
            shift += 1
        for index in range(first, end):
            change = state[Slot.WANTED_Q22 + index]
            size = -change if change < 0 else change
            size = ((((size >> shift) << 12) // (furthest >> shift)) * max_step) >> 12
            state[Slot.WANTED_Q22 + index] = -size if change < 0 else size
    if max_change:
        _ease(state, first, end, max_change)
    for index in range(first, end):
        position = state[Slot.POSITION_Q22 + index] + state[Slot.WANTED_Q22 + index]
        state[Slot.POSITION_Q22 + index] = position
        signals[Signal.FOUND_Q22 + index] = position
        signals[Signal.POSITION_Q14 + index] = (position + 128) >> 8
    signals[Signal.LIMITS] |= limits


@micropython.viper
def _ease(state: ptr32, first: int, end: int, max_change: int) -> object:
    """Apply the acceleration limit: keep each step within `max_change` of the previous step."""
    sharpest = 0
    for index in range(first, end):
        change = (state[Slot.WANTED_Q22 + index] << 4) - state[Slot.STEP_Q26 + index]
        change = -change if change < 0 else change
        if change > sharpest:
            sharpest = change
    shift = 0
    while sharpest >> shift >= 1 << 16:
        shift += 1
    for index in range(first, end):
        change = (state[Slot.WANTED_Q22 + index] << 4) - state[Slot.STEP_Q26 + index]
        if sharpest > max_change:
            share_q14 = ((change >> shift) << 14) // (sharpest >> shift)
            change = times(max_change, share_q14, 4) >> 10
        state[Slot.STEP_Q26 + index] += change
        stride = (state[Slot.STEP_Q26 + index] + 8) >> 4
        # Clamp the step, so that the actuator never coasts past the end of its travel.
        position = state[Slot.POSITION_Q22 + index]
        room = _ONE_Q22 - (position if stride > 0 else -position)
        room = room if room > 0 else 0
        state[Slot.WANTED_Q22 + index] = (
            room if stride > room else -room if stride < -room else stride
        )


@micropython.viper
def _rest(state: ptr32, signals: ptr32) -> object:
    for index in range(state[Slot.ACTUATOR_COUNT]):
        position = signals[Signal.FOUND_Q22 + index]
        state[Slot.POSITION_Q22 + index] = position
        state[Slot.STEP_Q26 + index] = 0
        stands = (position + 128) >> 8
        parked = ONE_Q14 if stands > ONE_Q14 else -ONE_Q14 if stands < -ONE_Q14 else stands
        state[Slot.PARKED_Q14 + index] = parked
        state[Slot.BEYOND_Q14 + index] = stands - parked
        signals[Signal.POSITION_Q14 + index] = stands
    state[Slot.SHRINK_Q22] = 0
    signals[Signal.SCALE_Q14] = ONE_Q14
    signals[Signal.LIMITS] = 0
