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
_NO_DAMAGE = const(-1)  # not 0, because a tiny damage rounds to 0 and must still count
_MPS_Q24_PER_G_US_Q16 = const(10_782_526)
_MICROSECONDS_Q30 = const(1_073_742)  # 2^30 / 1000
_MAX_SUM = const(1 << 27)


class Slot(CrashSettings):
    PRIMED = word()
    PHASE = word()
    CRASHING = word()
    SINCE_DAMAGE_US = word()
    SINCE_IMPACT_US = word()
    DISTANCE_UM = word()
    FIRST_TICK = word()
    DAMAGE_Q4 = word()  # up to 2^28
    PEAK_Q16 = word()
    DELTA_V_Q16 = word()  # m/s
    ANY_CLIPPED = word()
    VELOCITY_Q16 = word(3)  # the change since the first damage, within +-2^27
    SLOW_Q19 = word(3)  # within +-512 g
    FAST_Q19 = word(4)  # horizontal, then vertical
    STEP_Q16 = word(4)  # from the fast filter to this sample
    CARRY_Q16 = word()  # derived damage too small to have been added yet


class Events(Layout):
    CAPACITY = 16
    WRITTEN = word()
    READ = word()
    DROPPED = word()
    QUEUE = word(CAPACITY * wire.Event.WORDS)


@micropython.viper
def step(state: ptr32, signals: ptr32, events: ptr32) -> object:
    motion = signals[Signal.MOTION]
    if motion & wire.BROKEN:
        state[Slot.PRIMED] = 0
        _close_impact(state, signals, events)
        _close_crash(state, signals, events)
    elif motion & wire.FRESH:
        if state[Slot.PHASE] != _UNHARMED or state[Slot.CRASHING]:
            _end_what_is_over(state, signals, events)
        _take_sample(state, signals, events)
    signals[Signal.IN_IMPACT] = state[Slot.PHASE] >> 1


@micropython.viper
def _end_what_is_over(state: ptr32, signals: ptr32, events: ptr32) -> object:
    interval_us = signals[Signal.INTERVAL_US]
    has_speed = signals[Signal.MOTION] & wire.HAS_SPEED
    moving = 0
    if has_speed and signals[Signal.SPEED_MMPS] >= state[Slot.STILL_MMPS]:
        moving = 1
    if state[Slot.PHASE] != _UNHARMED:
        if state[Slot.SINCE_DAMAGE_US] < _MAX_SUM:
            state[Slot.SINCE_DAMAGE_US] += interval_us
        if has_speed:
            interval_ms_q8 = int(multiply(interval_us, _MICROSECONDS_Q30, 22))
            state[Slot.DISTANCE_UM] += int(
                multiply(signals[Signal.SPEED_MMPS] << 8, interval_ms_q8, 16)
            )
        if state[Slot.DISTANCE_UM] > state[Slot.GROUP_DISTANCE_UM]:
            signals[Signal.DECISIONS] |= wire.MOVED_ON
            _close_impact(state, signals, events)
        elif state[Slot.SINCE_DAMAGE_US] >= state[Slot.QUIET_US] and not moving:
            _close_impact(state, signals, events)
    if state[Slot.CRASHING]:
        if state[Slot.SINCE_IMPACT_US] < _MAX_SUM:
            state[Slot.SINCE_IMPACT_US] += interval_us
        if state[Slot.PHASE] != _IMPACT and (
            state[Slot.SINCE_IMPACT_US] >= state[Slot.CRASH_TIMEOUT_US]
            or (has_speed and not moving)
        ):
            _close_crash(state, signals, events)


@micropython.viper
def _take_sample(state: ptr32, signals: ptr32, events: ptr32) -> object:
    interval_us = signals[Signal.INTERVAL_US]
    if not state[Slot.PRIMED]:
        state[Slot.PRIMED] = 1
        follow(state, Slot.FAST_Q19, signals, Signal.HORIZONTAL_Q16, 4, 1, 0)
        follow(state, Slot.SLOW_Q19, signals, Signal.HORIZONTAL_Q16, 3, 1, 0)
    for axis in range(4):
        state[Slot.STEP_Q16 + axis] = signals[Signal.HORIZONTAL_Q16 + axis] - (
            state[Slot.FAST_Q19 + axis] >> 3
        )
    follow(
        state, Slot.FAST_Q19, signals, Signal.HORIZONTAL_Q16, 4, interval_us, state[Slot.FAST_US]
    )
    follow(
        state, Slot.SLOW_Q19, signals, Signal.HORIZONTAL_Q16, 3, interval_us, state[Slot.SLOW_US]
    )

    damage_q4 = signals[Signal.NEW_DAMAGE_Q4]
    if not signals[Signal.MOTION] & wire.HAS_DAMAGE:
        damage_q4 = int(_derived_damage(state, signals))
    elif not damage_q4:
        damage_q4 = _NO_DAMAGE
    if damage_q4 != _NO_DAMAGE:
        signals[Signal.DECISIONS] |= wire.DAMAGED
    elif state[Slot.PHASE] == _UNHARMED:
        return None

    if state[Slot.PHASE] == _UNHARMED:
        state[Slot.PHASE] = _PRE_IMPACT
        state[Slot.FIRST_TICK] = signals[Signal.TICK]
        for slot in range(Slot.DAMAGE_Q4, Slot.VELOCITY_Q16 + 3):
            state[slot] = 0
    if signals[Signal.MOTION] & wire.CLIPPED:
        state[Slot.ANY_CLIPPED] = 1
    mps_per_g_q24 = int(multiply(interval_us, _MPS_Q24_PER_G_US_Q16, 16))
    for axis in range(3):
        total = state[Slot.VELOCITY_Q16 + axis]
        total += int(multiply(signals[Signal.HORIZONTAL_Q16 + axis], mps_per_g_q24, 24))
        if total <= _MAX_SUM and total >= -_MAX_SUM:
            state[Slot.VELOCITY_Q16 + axis] = total
    if damage_q4 != _NO_DAMAGE:
        _add_damage(state, signals, events, damage_q4)


@micropython.viper
def _derived_damage(state: ptr32, signals: ptr32) -> int:
    """Estimate damage from the change of velocity that normal driving can't explain."""
    x = signals[Signal.HORIZONTAL_Q16] - (state[Slot.SLOW_Q19] >> 3)
    y = signals[Signal.HORIZONTAL_Q16 + 1] - (state[Slot.SLOW_Q19 + 1] >> 3)
    z = signals[Signal.HORIZONTAL_Q16 + 2] - (state[Slot.SLOW_Q19 + 2] >> 3)
    half_floor = state[Slot.FLOOR_Q16] >> 1
    if (
        (x ^ (x >> 31)) < half_floor
        and (y ^ (y >> 31)) < half_floor
        and (z ^ (z >> 31)) < half_floor
    ):
        return _NO_DAMAGE  # the usual case, which needs no square root
    excess_q16 = int(length(x, y, z)) - state[Slot.FLOOR_Q16]
    if excess_q16 <= 0:
        return _NO_DAMAGE
    mps_per_g_q24 = int(multiply(signals[Signal.INTERVAL_US], _MPS_Q24_PER_G_US_Q16, 16))
    lost_mps_q16 = int(multiply(excess_q16, mps_per_g_q24, 24))
    carry_q16 = state[Slot.CARRY_Q16] + (lost_mps_q16 & 0xFFF) * state[Slot.DAMAGE_PER_MPS]
    state[Slot.CARRY_Q16] = carry_q16 & 0xFFF
    return (lost_mps_q16 >> 12) * state[Slot.DAMAGE_PER_MPS] + (carry_q16 >> 12)


@micropython.viper
def _add_damage(state: ptr32, signals: ptr32, events: ptr32, damage_q4: int) -> object:
    damage_q4 += state[Slot.DAMAGE_Q4]
    if damage_q4 > _MAX_SUM:
        damage_q4 = _MAX_SUM
    state[Slot.DAMAGE_Q4] = damage_q4
    state[Slot.SINCE_DAMAGE_US] = 0
    state[Slot.DISTANCE_UM] = 0
    slot = Signal.HORIZONTAL_Q16
    size_q16 = int(length(signals[slot], signals[slot + 1], signals[slot + 2]))
    if size_q16 > state[Slot.PEAK_Q16]:
        state[Slot.PEAK_Q16] = size_q16
    slot = Slot.VELOCITY_Q16
    state[Slot.DELTA_V_Q16] = int(length(state[slot], state[slot + 1], state[slot + 2]))

    if state[Slot.PHASE] == _PRE_IMPACT:
        threshold_q8 = int(_threshold_q8(state, signals[Signal.INTERVAL_US]))
        if damage_q4 < (threshold_q8 - (state[Slot.CARRY_Q16] >> 8) + 15) >> 4:
            return None
        signals[Signal.DECISIONS] |= wire.CONFIRMED
        state[Slot.PHASE] = _IMPACT
        if not state[Slot.CRASHING]:
            state[Slot.CRASHING] = 1
            _emit(state, signals, events, wire.CRASH_STARTED)
        _emit(state, signals, events, wire.IMPACT_STARTED)
    state[Slot.SINCE_IMPACT_US] = 0


@micropython.viper
def _threshold_q8(state: ptr32, interval_us: int) -> int:
    # The smoothed acceleration moves by step * dt / (tau + dt), so its rate is step / (tau + dt).
    slot = Slot.STEP_Q16
    level = int(length(state[slot], state[slot + 1], state[slot + 2]))
    vertical = int(multiply(state[slot + 3], state[Slot.VERTICAL_WEIGHT_Q15] << 1, 16))
    per_second_q8 = int(divide_q16(1_000_000, state[Slot.FAST_US] + interval_us)) >> 8
    jerk_q8 = int(multiply(int(length(level, vertical, 0)), per_second_q8, 16))
    if jerk_q8 >= state[Slot.FULL_JERK_Q8]:
        return state[Slot.MIN_DAMAGE_Q8]
    share_q16 = int(divide_q16(jerk_q8, state[Slot.FULL_JERK_Q8]))
    span_q8 = state[Slot.MAX_DAMAGE_Q8] - state[Slot.MIN_DAMAGE_Q8]
    return state[Slot.MAX_DAMAGE_Q8] - int(multiply(span_q8, share_q16, 16))


@micropython.viper
def _close_impact(state: ptr32, signals: ptr32, events: ptr32) -> object:
    if state[Slot.PHASE] == _IMPACT:
        _emit(state, signals, events, wire.IMPACT_ENDED)
    state[Slot.PHASE] = _UNHARMED
    state[Slot.CARRY_Q16] = 0


@micropython.viper
def _close_crash(state: ptr32, signals: ptr32, events: ptr32) -> object:
    if state[Slot.CRASHING]:
        _emit(state, signals, events, wire.CRASH_ENDED)
    state[Slot.CRASHING] = 0


@micropython.viper
def _emit(state: ptr32, signals: ptr32, events: ptr32, kind: int) -> object:
    written = events[Events.WRITTEN]
    if (written - events[Events.READ]) & 0xFFFF == Events.CAPACITY:
        events[Events.DROPPED] = (events[Events.DROPPED] + 1) & 0xFFFF
        return None
    slot = Events.QUEUE + (written & (Events.CAPACITY - 1)) * wire.Event.WORDS
    events[slot + wire.Event.KIND] = kind
    events[slot + wire.Event.TICK] = signals[Signal.TICK]
    events[slot + wire.Event.FIRST_TICK] = state[Slot.FIRST_TICK]
    events[slot + wire.Event.DAMAGE] = (state[Slot.DAMAGE_Q4] + 8) >> 4
    events[slot + wire.Event.PEAK_Q12] = (state[Slot.PEAK_Q16] + 8) >> 4
    events[slot + wire.Event.DELTA_V_Q12] = (state[Slot.DELTA_V_Q16] + 8) >> 4
    events[slot + wire.Event.CLIPPED] = state[Slot.ANY_CLIPPED]
    events[Events.WRITTEN] = (written + 1) & 0xFFFF
