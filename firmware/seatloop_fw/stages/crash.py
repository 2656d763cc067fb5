"""The trimmed crash detector: one vehicle, one point, and a bounded queue of events.

docs/estimator.md has the rules. Distance is measured along the car's path.
"""

import micropython
from micropython import const

from seatloop_fw import wire
from seatloop_fw.fixed import divide_q16, follow, length, multiply
from seatloop_fw.layout import Layout, word
from seatloop_fw.settings import CrashSettings
from seatloop_fw.signals import Signal

_UNHARMED = const(0)
_PRE_IMPACT = const(1)
_IMPACT = const(2)
_MPS_Q24_PER_G_US_Q16 = const(10_782_526)
_MICROSECONDS_Q30 = const(1_073_742)  # 2^30 / 1000
_MAX_SUM = const(1 << 27)
_PUSH_Q16 = const(74_252)  # 0.8 km/h in 20 ms, which begins and ends an event under 49 CFR 563
_LEAD_US = const(50_000)
_FOLLOW_US = const(150_000)
_NO_PUSH = const(0)
_LEADING = const(1)  # with no damage yet
_FOLLOWING = const(2)


class Slot(CrashSettings):
    PRIMED = word()
    PHASE = word()
    CRASHING = word()
    PUSH = word()
    PUSH_LEFT_US = word()  # until it is taken for driving
    SINCE_DAMAGE_US = word()
    SINCE_IMPACT_US = word()
    DISTANCE_UM = word()
    CARRY_Q16 = word()  # derived damage too small to have been added yet
    FIRST_TICK = word()
    DAMAGE_Q4 = word()  # up to 2^28
    PEAK_Q16 = word()
    ANY_CLIPPED = word()
    DAMAGED_DELTA_V_Q12 = word()  # m/s, as of the last damage
    EVENT = word(wire.Event.WORDS)  # the figures of the last impact that was confirmed
    UNANNOUNCED = word()  # its end is yet to be queued, which clears this and the next
    VELOCITY_Q16 = word(4)  # the change since the push began, within +-2^27
    DRIVING_Q16 = word(4)  # the slow filter, before the push
    SLOW_Q19 = word(4)  # within +-512 g
    FAST_Q19 = word(4)  # horizontal, then vertical
    STEP_Q16 = word(4)  # from the fast filter to this sample
    SUDDEN_Q16 = word(3)  # from the slow filter to this sample


class Events(Layout):
    CAPACITY = 16
    WRITTEN = word()
    READ = word()
    DROPPED = word()
    QUEUE = word(CAPACITY * wire.Event.WORDS)


@micropython.viper
def step(state: ptr32, signals: ptr32, events: ptr32) -> object:
    motion = signals[Signal.MOTION]
    if motion & (wire.BROKEN | wire.FRESH):
        if state[Slot.PHASE] | state[Slot.CRASHING]:
            _end_what_is_over(state, signals, events)
        if motion & wire.BROKEN:
            state[Slot.PRIMED] = state[Slot.PUSH] = 0
        else:
            _assess(state, signals)
            _measure(state, signals, events)
    signals[Signal.IN_IMPACT] = state[Slot.PHASE] >> 1


@micropython.viper
def _end_what_is_over(state: ptr32, signals: ptr32, events: ptr32) -> object:
    interval_us = signals[Signal.INTERVAL_US]
    for slot in range(Slot.SINCE_DAMAGE_US, Slot.SINCE_IMPACT_US + 1):
        if state[slot] < _MAX_SUM:
            state[slot] += interval_us
    is_over = state[Slot.SINCE_DAMAGE_US] >= state[Slot.QUIET_US]
    has_stopped = False
    if signals[Signal.MOTION] & wire.BROKEN:
        is_over = has_stopped = True
    elif signals[Signal.MOTION] & wire.HAS_SPEED:
        speed_mmps = signals[Signal.SPEED_MMPS]
        has_stopped = speed_mmps < state[Slot.STILL_MMPS]
        is_over = is_over and has_stopped
        if state[Slot.PHASE]:
            interval_ms_q8 = int(multiply(interval_us, _MICROSECONDS_Q30, 22))
            state[Slot.DISTANCE_UM] += int(multiply(speed_mmps << 8, interval_ms_q8, 16))
            if state[Slot.DISTANCE_UM] > state[Slot.GROUP_DISTANCE_UM]:
                signals[Signal.DECISIONS] |= wire.MOVED_ON
                is_over = True
    if is_over:
        state[Slot.PHASE] = _UNHARMED
        state[Slot.CARRY_Q16] = 0
    is_timed_out = state[Slot.SINCE_IMPACT_US] >= state[Slot.CRASH_TIMEOUT_US]
    if state[Slot.CRASHING] and state[Slot.PHASE] != _IMPACT and (has_stopped or is_timed_out):
        if state[Slot.UNANNOUNCED]:
            _emit(state, signals, events, wire.IMPACT_ENDED)
        _emit(state, signals, events, wire.CRASH_ENDED)
        state[Slot.CRASHING] = 0


@micropython.viper
def _assess(state: ptr32, signals: ptr32) -> object:
    """Finds the sample's damage: the source's own, or what normal driving can't explain."""
    for axis in range(4):
        now_q16 = signals[Signal.HORIZONTAL_Q16 + axis]
        if not state[Slot.PRIMED]:
            state[Slot.FAST_Q19 + axis] = state[Slot.SLOW_Q19 + axis] = now_q16 << 3
        if state[Slot.PUSH] == _NO_PUSH:
            state[Slot.DRIVING_Q16 + axis] = state[Slot.SLOW_Q19 + axis] >> 3
            if state[Slot.PHASE] == _UNHARMED:
                state[Slot.VELOCITY_Q16 + axis] = 0
        state[Slot.STEP_Q16 + axis] = now_q16 - (state[Slot.FAST_Q19 + axis] >> 3)
    state[Slot.PRIMED] = 1
    interval_us = signals[Signal.INTERVAL_US]
    follow(
        state, Slot.FAST_Q19, signals, Signal.HORIZONTAL_Q16, 4, interval_us, state[Slot.FAST_US]
    )
    follow(
        state, Slot.SLOW_Q19, signals, Signal.HORIZONTAL_Q16, 3, interval_us, state[Slot.SLOW_US]
    )

    damage_q4 = signals[Signal.NEW_DAMAGE_Q4]
    if not signals[Signal.MOTION] & wire.HAS_DAMAGE:
        for axis in range(3):
            slow_q16 = state[Slot.SLOW_Q19 + axis] >> 3
            state[Slot.SUDDEN_Q16 + axis] = signals[Signal.HORIZONTAL_Q16 + axis] - slow_q16
        excess_q16 = int(_excess(state, Slot.SUDDEN_Q16, state[Slot.FLOOR_Q16]))
        if excess_q16 <= 0:
            return None
        mps_per_g_q24 = int(multiply(interval_us, _MPS_Q24_PER_G_US_Q16, 16))
        lost_mps_q16 = int(multiply(excess_q16, mps_per_g_q24, 24))
        carry_q16 = state[Slot.CARRY_Q16] + (lost_mps_q16 & 0xFFF) * state[Slot.DAMAGE_PER_MPS]
        state[Slot.CARRY_Q16] = carry_q16 & 0xFFF
        damage_q4 = (lost_mps_q16 >> 12) * state[Slot.DAMAGE_PER_MPS] + (carry_q16 >> 12)
    elif not damage_q4:
        return None
    _add_damage(state, signals, damage_q4)


@micropython.viper
def _add_damage(state: ptr32, signals: ptr32, damage_q4: int) -> object:
    signals[Signal.DECISIONS] |= wire.DAMAGED
    if state[Slot.PHASE] == _UNHARMED:
        state[Slot.PHASE] = _PRE_IMPACT
        state[Slot.FIRST_TICK] = signals[Signal.TICK]
        state[Slot.DAMAGE_Q4] = state[Slot.PEAK_Q16] = state[Slot.ANY_CLIPPED] = 0
    damage_q4 += state[Slot.DAMAGE_Q4]
    if damage_q4 > _MAX_SUM:
        damage_q4 = _MAX_SUM
    state[Slot.DAMAGE_Q4] = damage_q4
    state[Slot.SINCE_DAMAGE_US] = state[Slot.DISTANCE_UM] = 0
    size_q16 = int(_excess(signals, Signal.HORIZONTAL_Q16, 0))
    if size_q16 > state[Slot.PEAK_Q16]:
        state[Slot.PEAK_Q16] = size_q16
    if state[Slot.PHASE] == _IMPACT:
        return None

    # The smoothed acceleration moves by step * dt / (tau + dt), so its rate is step / (tau + dt).
    level = int(_excess(state, Slot.STEP_Q16, 0))
    vertical = int(multiply(state[Slot.STEP_Q16 + 3], state[Slot.VERTICAL_WEIGHT_Q15] << 1, 16))
    span_us = state[Slot.FAST_US] + signals[Signal.INTERVAL_US]
    per_second_q8 = int(divide_q16(1_000_000, span_us)) >> 8
    jerk_q8 = int(multiply(int(length(level, vertical, 0)), per_second_q8, 16))
    threshold_q8 = state[Slot.MIN_DAMAGE_Q8]
    if jerk_q8 < state[Slot.FULL_JERK_Q8]:
        share_q16 = int(divide_q16(jerk_q8, state[Slot.FULL_JERK_Q8]))
        most_q8 = state[Slot.MAX_DAMAGE_Q8]
        threshold_q8 = most_q8 - int(multiply(most_q8 - threshold_q8, share_q16, 16))
    if damage_q4 >= (threshold_q8 - (state[Slot.CARRY_Q16] >> 8) + 15) >> 4:
        signals[Signal.DECISIONS] |= wire.CONFIRMED
        state[Slot.PHASE] = _IMPACT


@micropython.viper
def _measure(state: ptr32, signals: ptr32, events: ptr32) -> object:
    """Sums the change of velocity over the push. An impact's end is announced once that is over."""
    damaged = signals[Signal.DECISIONS] & wire.DAMAGED
    confirmed = signals[Signal.DECISIONS] & wire.CONFIRMED
    push = int(_push(state, signals))
    is_over = state[Slot.PHASE] != _IMPACT and (push & state[Slot.PUSH]) != _FOLLOWING
    state[Slot.PUSH] = push
    if state[Slot.UNANNOUNCED] and (is_over or confirmed):
        _emit(state, signals, events, wire.IMPACT_ENDED)
    if not push | state[Slot.PHASE]:
        return None

    if signals[Signal.MOTION] & wire.CLIPPED:
        state[Slot.ANY_CLIPPED] = 1
    mps_per_g_q24 = int(multiply(signals[Signal.INTERVAL_US], _MPS_Q24_PER_G_US_Q16, 16))
    for axis in range(3):
        total = state[Slot.VELOCITY_Q16 + axis]
        total += int(multiply(signals[Signal.HORIZONTAL_Q16 + axis], mps_per_g_q24, 24))
        if total <= _MAX_SUM and total >= -_MAX_SUM:
            state[Slot.VELOCITY_Q16 + axis] = total
    if push == _FOLLOWING:
        delta_v_q16 = int(_excess(state, Slot.VELOCITY_Q16, 0))
        state[Slot.EVENT + wire.Event.DELTA_V_Q12] = (delta_v_q16 + 8) >> 4
    if state[Slot.PHASE] != _IMPACT:
        return None

    state[Slot.EVENT + wire.Event.FIRST_TICK] = state[Slot.FIRST_TICK]
    state[Slot.EVENT + wire.Event.DAMAGE] = (state[Slot.DAMAGE_Q4] + 8) >> 4
    state[Slot.EVENT + wire.Event.PEAK_Q12] = (state[Slot.PEAK_Q16] + 8) >> 4
    state[Slot.EVENT + wire.Event.CLIPPED] = state[Slot.ANY_CLIPPED]
    if damaged:
        state[Slot.DAMAGED_DELTA_V_Q12] = state[Slot.EVENT + wire.Event.DELTA_V_Q12]
        state[Slot.SINCE_IMPACT_US] = 0
    if confirmed:
        if not state[Slot.CRASHING]:
            _emit(state, signals, events, wire.CRASH_STARTED)
        _emit(state, signals, events, wire.IMPACT_STARTED)
        state[Slot.CRASHING] = state[Slot.UNANNOUNCED] = 1


@micropython.viper
def _push(state: ptr32, signals: ptr32) -> int:
    """A soft hit does damage only where it rises or falls steeply. Its push is the whole of it."""
    if signals[Signal.DECISIONS] & wire.DAMAGED:
        state[Slot.PUSH_LEFT_US] = _FOLLOW_US
        return _FOLLOWING
    excess_q16 = int(_excess(signals, Signal.HORIZONTAL_Q16, _PUSH_Q16))
    if excess_q16 <= 0 or excess_q16 <= int(_excess(state, Slot.DRIVING_Q16, 0)):
        return _NO_PUSH
    signals[Signal.DECISIONS] |= wire.PUSHED
    push = state[Slot.PUSH]
    left_us = (state[Slot.PUSH_LEFT_US] if push else _LEAD_US) - signals[Signal.INTERVAL_US]
    state[Slot.PUSH_LEFT_US] = left_us
    if left_us >= 0:
        return push or _LEADING
    if push == _FOLLOWING:  # what came after the last damage was driving
        state[Slot.EVENT + wire.Event.DELTA_V_Q12] = state[Slot.DAMAGED_DELTA_V_Q12]
    return _NO_PUSH


@micropython.viper
def _excess(values: ptr32, slot: int, floor: int) -> int:
    """By how much a vector is longer than `floor`. Zero or less if it isn't."""
    x = values[slot]
    y = values[slot + 1]
    z = values[slot + 2]
    if (x ^ (x >> 31)) + (y ^ (y >> 31)) + (z ^ (z >> 31)) < floor:
        return 0  # the usual case, which needs no square root
    return int(length(x, y, z)) - floor


@micropython.viper
def _emit(state: ptr32, signals: ptr32, events: ptr32, kind: int) -> object:
    if kind == wire.IMPACT_ENDED:
        for slot in range(Slot.UNANNOUNCED, Slot.VELOCITY_Q16 + 3):
            state[slot] = 0
    written = events[Events.WRITTEN]
    if (written - events[Events.READ]) & 0xFFFF == Events.CAPACITY:
        events[Events.DROPPED] = (events[Events.DROPPED] + 1) & 0xFFFF
        return None
    state[Slot.EVENT + wire.Event.KIND] = kind
    state[Slot.EVENT + wire.Event.TICK] = signals[Signal.TICK]
    slot = Events.QUEUE + (written & (Events.CAPACITY - 1)) * wire.Event.WORDS
    for index in range(wire.Event.WORDS):
        events[slot + index] = state[Slot.EVENT + index]
    events[Events.WRITTEN] = (written + 1) & 0xFFFF
