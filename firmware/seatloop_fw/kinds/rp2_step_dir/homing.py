"""Finds each drive's low end. docs/controllers.md has the rules, and the reason for each."""

import micropython
from micropython import const

from seatloop_fw import wire
from seatloop_fw.kinds.rp2_step_dir.state import (
    BACKING_OFF,
    CLEARING,
    HOMED,
    LANDED,
    RETREATING,
    SEEKING,
    WAKING,
    Slot,
)

_FULL_SPEED_Q8 = const(256)
_MAY_TWIST = const(-(1 << 29))


@micropython.viper
def home(state: ptr32, signalling: int) -> object:
    """One tick of homing. `signalling` has a bit for each home signal."""
    phase = state[Slot.PHASE]
    ticks = state[Slot.PHASE_TICKS] + 1
    if phase == WAKING:
        if ticks > state[Slot.WAKE_TICKS]:
            phase = CLEARING
    elif phase == SEEKING:
        phase = int(_seek(state, signalling))
    elif phase == BACKING_OFF:
        phase = int(_back_off(state, signalling))
    elif phase == RETREATING:
        _retreat(state)
    elif not signalling:
        phase = SEEKING
    elif ticks <= state[Slot.MARGIN_TICKS]:  # all axes rise together, so the frame doesn't twist
        for index in range(state[Slot.COUNT]):
            _creep(state, index, _FULL_SPEED_Q8)
    else:  # a home input is stuck or unplugged
        state[Slot.TRIP] = int(_failure(signalling))
    state[Slot.PHASE_TICKS] = ticks if phase == state[Slot.PHASE] else 0
    state[Slot.PHASE] = phase


@micropython.viper
def _seek(state: ptr32, signalling: int) -> int:
    """Lower the axes that aren't home yet, and relieve those that are. Returns the next phase."""
    seeking = 0
    lost = 0
    twisting = 0
    for index in range(state[Slot.COUNT]):
        bit = 1 << index
        if state[Slot.FOUND] & bit:
            _relieve(state, index, signalling & bit)
            continue
        # Torque can't tell the top stop from the bottom one, but gravity can. A leg that finds its
        # stop at once lay on it, and one that goes further than its travel has left the bottom.
        depth = -state[Slot.GOAL + index]
        margin = int(_margin(state, index))
        if signalling & bit:
            state[Slot.FOUND] |= bit
            if 4 * depth < 3 * margin and 4 * depth > -3 * margin:
                state[Slot.BOTTOM_KNOWN] |= bit
            continue
        seeking |= bit
        if state[Slot.TWIST_Q8 + index]:
            twisting |= bit
        if state[Slot.SEARCHED_Q8 + index] >> 8 > state[Slot.SEARCH_TICKS + index] or (
            state[Slot.LEGS] & bit
            and not state[Slot.HOME_LEVEL] | state[Slot.HAS_HOMED]
            and depth > 2 * state[Slot.SPAN + index] + margin + (margin >> 1)
        ):
            lost |= bit

    relieved_ticks = 3 * state[Slot.RELIEF_TICKS]  # the other legs have risen, which twists it too
    if twisting and state[Slot.TWISTED_TICKS] + relieved_ticks > state[Slot.TWIST_TICKS]:
        if state[Slot.HAS_HOMED]:  # the legs are sound, so the frame was twisted to begin with
            return BACKING_OFF
        lost |= twisting
    if lost:
        state[Slot.FAILURE] = int(_failure(lost))
        return RETREATING
    _move_flat(state, seeking, -1)
    return SEEKING if seeking else BACKING_OFF


@micropython.viper
def _relieve(state: ptr32, index: int, is_signalling: int) -> object:
    """A servo pushes harder for as long as it is pressed on its stop, so it rises at once."""
    if state[Slot.CLEAR_TICKS + index] < state[Slot.RELIEF_TICKS]:
        state[Slot.CLEAR_TICKS + index] = (
            0 if is_signalling else state[Slot.CLEAR_TICKS + index] + 1
        )
        if not _rise(state, index, is_signalling) and is_signalling:
            state[Slot.TRIP] = int(_failure(is_signalling))


@micropython.viper
def _back_off(state: ptr32, signalling: int) -> int:
    """Raise the axes that are home to their low ends. Returns the next phase."""
    found = state[Slot.FOUND]
    state[Slot.STILL_TICKS] += 1
    for index in range(state[Slot.COUNT]):
        if found >> index & 1 and _rise(state, index, signalling >> index & 1):
            state[Slot.STILL_TICKS] = 0
    if state[Slot.STILL_TICKS] < state[Slot.RATE_HZ] >> 4:  # the drives smooth their commands
        return BACKING_OFF
    if signalling & found:  # that was a jam or a stuck input, and not home
        state[Slot.TRIP] = int(_failure(signalling & found))
        return BACKING_OFF
    if found != (1 << state[Slot.COUNT]) - 1:
        state[Slot.TWISTED_TICKS] = _MAY_TWIST
        return SEEKING
    if state[Slot.IS_LANDING]:
        return LANDED
    state[Slot.FOLLOWING] = found
    for index in range(state[Slot.COUNT]):
        state[Slot.NEUTRAL + index] = state[Slot.GOAL + index] + state[Slot.SPAN + index]
    state[Slot.HAS_HOMED] = 1
    state[Slot.BOTTOM_KNOWN] |= state[Slot.SURE_LEGS]
    return HOMED


@micropython.viper
def _retreat(state: ptr32) -> object:
    """After a failed first search, a leg may be high up or pressed on a stop. Take them back."""
    away = 0
    for index in range(state[Slot.COUNT]):
        if state[Slot.GOAL + index] < 0 and not state[Slot.HAS_HOMED]:
            away |= state[Slot.LEGS] & (1 << index)
    _move_flat(state, away, 1)
    if not away:
        state[Slot.TRIP] = state[Slot.FAILURE]


@micropython.viper
def _move_flat(state: ptr32, axes: int, way: int) -> object:
    """Move these axes up or down, at speeds that keep the frame flat."""
    one_way = 0
    other_way = 0
    for index in range(state[Slot.COUNT]):
        twist = state[Slot.TWIST_Q8 + index] if axes >> index & 1 else 0
        if twist > 0:
            one_way += twist
        else:
            other_way -= twist
    balance = one_way if one_way < other_way else other_way
    if one_way + other_way and not balance:  # moving these axes can only twist the frame
        state[Slot.TWISTED_TICKS] += 1

    for index in range(state[Slot.COUNT]):
        if axes >> index & 1:
            twist = state[Slot.TWIST_Q8 + index]
            share_q8 = _FULL_SPEED_Q8
            if twist and balance:
                share_q8 = (balance << 8) // (one_way if twist > 0 else other_way)
            state[Slot.SEARCHED_Q8 + index] += share_q8
            _creep(state, index, way * share_q8)


@micropython.viper
def _rise(state: ptr32, index: int, is_signalling: int) -> int:
    """Raise an axis from home towards its low end. Returns 0 once it is there.

    A torque signal comes late and ends late, so home is halfway between the two.
    """
    if state[Slot.RISEN_Q1 + index] >> 1 >= state[Slot.MARGIN_TICKS]:
        return 0
    state[Slot.RISEN_Q1 + index] += 1 if is_signalling and not state[Slot.HOME_LEVEL] else 2
    _creep(state, index, _FULL_SPEED_Q8)
    return 1


@micropython.viper
def _margin(state: ptr32, index: int) -> int:
    """The pulses from home to the low end."""
    return (state[Slot.MARGIN_TICKS] * (state[Slot.HOMING_Q12 + index] >> 2)) >> 10


@micropython.viper
def _creep(state: ptr32, index: int, share_q8: int) -> object:
    moved_q12 = state[Slot.FRACTION_Q12 + index] + (state[Slot.HOMING_Q12 + index] * share_q8 >> 8)
    state[Slot.GOAL + index] += moved_q12 >> 12
    state[Slot.FRACTION_Q12 + index] = moved_q12 & 0xFFF


@micropython.viper
def _failure(axes: int) -> int:
    """The trip that names the first of these axes."""
    index = 0
    while not axes >> index & 1:
        index += 1
    return wire.HOMING_FAILED | (index << 4)
