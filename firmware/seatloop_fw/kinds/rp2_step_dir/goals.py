"""Each drive's goal in pulses, and whether the drives hold: from arming to after a stop.

docs/controllers.md has the rules, and the reason for each.
"""

import micropython
from micropython import const

from seatloop_fw import wire
from seatloop_fw.fixed import clear, multiply
from seatloop_fw.kinds.rp2_step_dir.homing import home
from seatloop_fw.kinds.rp2_step_dir.state import HOMED, LANDED, LOWERING, SEEKING, WAKING, Slot
from seatloop_fw.signals import Signal
from seatloop_fw.stages.safety import smoothstep_q14

_HOME_Q22 = const(-(1 << 22))
_ALL_AXES = const((1 << wire.MAX_ACTUATORS) - 1)
_LONGEST_FALL_S = const(3)


@micropython.viper
def listen(state: ptr32, signals: ptr32, lines: int) -> object:
    """Begin a tick. Status lines are debounced: a change counts once it has lasted three ticks."""
    newer = state[Slot.LAST_LINES]
    older = state[Slot.LAST_LINES + 1]
    state[Slot.LAST_LINES] = lines
    state[Slot.LAST_LINES + 1] = newer
    lines = (signals[Signal.LINES] | (lines & newer & older)) & (lines | newer | older)
    signals[Signal.LINES] = lines
    phase = state[Slot.PHASE]
    is_awake = 0 if phase == WAKING or phase == LOWERING else 1
    trip = state[Slot.TRIP]
    for index in range(state[Slot.COUNT]):
        signals[Signal.FOUND_Q22 + index] = _HOME_Q22
        if lines >> (wire.MAX_ACTUATORS + index) & 1 and not trip and is_awake:
            trip = wire.DRIVE_ALARM | (index << 4)
    signals[Signal.TRIP] = trip
    if phase == HOMED:  # a park waits until the legs have made sure of the bottom
        legs = state[Slot.LEGS]
        if signals[Signal.STATE] == wire.PARKING and state[Slot.BOTTOM_KNOWN] & legs == legs:
            signals[Signal.INPUTS] |= wire.NOT_READY
    elif phase != LANDED and signals[Signal.MODE] & wire.OUTPUTS_ENABLED:
        signals[Signal.INPUTS] |= wire.NOT_READY


@micropython.viper
def step(state: ptr32, signals: ptr32) -> object:
    phase = state[Slot.PHASE]
    if not signals[Signal.DRIVING] or phase == LOWERING:  # arming waits for the lowering to end
        if phase == LANDED and state[Slot.MAY_RELEASE]:
            state[Slot.IS_HOLDING] = 0
        elif state[Slot.FOLLOWING] and state[Slot.HOLDS]:
            _begin_lowering(state, signals[Signal.REASON])
        if state[Slot.PHASE] != LOWERING or not _lower(state, signals):
            _rest(state, signals[Signal.LINES] >> wire.MAX_ACTUATORS)
        return None

    signalling = signals[Signal.LINES] & _ALL_AXES
    following = state[Slot.FOLLOWING] if signals[Signal.ENGAGED] else 0
    for index in range(state[Slot.COUNT]):
        if following >> index & 1:
            pulses = signals[Signal.POSITION_Q14 + index] * state[Slot.SPAN + index]
            state[Slot.GOAL + index] = state[Slot.NEUTRAL + index] + ((pulses + 0x2000) >> 14)
    if phase != HOMED:
        state[Slot.IS_HOLDING] = 1
        if phase != LANDED:
            home(state, signalling)
    elif not following:
        state[Slot.MAY_RELEASE] = 1
        _begin_landing(state)
    elif not signalling & state[Slot.LEGS]:
        if state[Slot.STRAINED_TICKS]:
            state[Slot.STRAINED_TICKS] -= 1
    elif signals[Signal.PARKING_Q14]:  # on the way down, a leg has met its stop early, or a jam
        _begin_landing(state)
    elif state[Slot.STRAINED_TICKS] < state[Slot.RATE_HZ]:
        state[Slot.STRAINED_TICKS] += 1


@micropython.viper
def _begin_landing(state: ptr32) -> object:
    """Home the legs again, since one that has lost steps is not where its count says."""
    state[Slot.PHASE] = SEEKING
    state[Slot.IS_LANDING] = 1
    state[Slot.FOLLOWING] ^= state[Slot.LEGS]
    state[Slot.FOUND] ^= state[Slot.LEGS]
    state[Slot.TWISTED_TICKS] = 0
    for index in range(state[Slot.COUNT]):
        if state[Slot.LEGS] >> index & 1:
            state[Slot.SEARCHED_Q8 + index] = 0
            state[Slot.RISEN_Q1 + index] = 0
            state[Slot.CLEAR_TICKS + index] = 0


@micropython.viper
def _begin_lowering(state: ptr32, reason: int) -> object:
    state[Slot.PHASE] = LOWERING
    state[Slot.FOLLOWING] = 0
    state[Slot.PHASE_TICKS] = 0
    for index in range(state[Slot.COUNT]):
        low_end = state[Slot.NEUTRAL + index] - state[Slot.SPAN + index]
        state[Slot.HEIGHT + index] = state[Slot.GOAL + index] - low_end
    # A drive that strained before it tripped is jammed, and its leg won't fall.
    if not (
        state[Slot.FOLLOWS_DOWN]
        and not state[Slot.IS_LANDING]
        and reason & 15 == wire.DRIVE_ALARM
        and state[Slot.LEGS] >> (reason >> 4) & 1
        and 2 * state[Slot.STRAINED_TICKS] < state[Slot.RATE_HZ]
    ):
        state[Slot.FOLLOWED_TICKS] = -1


@micropython.viper
def _lower(state: ptr32, signals: ptr32) -> int:
    """Slacken the belts, and follow a fallen leg down. Returns 0 once nothing is left to move."""
    ticks = state[Slot.PHASE_TICKS] + 1
    state[Slot.PHASE_TICKS] = ticks
    followed = state[Slot.FOLLOWED_TICKS]
    if signals[Signal.COMMAND] == wire.STOP or signals[Signal.INPUTS] & wire.STOP_OPEN:
        followed = -1
    elif followed:
        followed += 1 if followed > 0 else 0
    elif not state[Slot.HOME_LEVEL] or signals[Signal.LINES] & state[Slot.LEGS]:
        followed = 1  # a switch shows that the leg has really fallen
    elif ticks > _LONGEST_FALL_S * state[Slot.RATE_HZ]:
        followed = -1
    state[Slot.FOLLOWED_TICKS] = followed

    is_moving = 0
    for index in range(state[Slot.COUNT]):
        done = followed if state[Slot.LEGS] >> index & 1 else ticks
        total = state[Slot.LOWERING_TICKS + index]
        if total and done >= 0 and done <= total:
            is_moving = 1
            left_q16 = int(smoothstep_q14(total - done, total)) << 2
            height = int(multiply(state[Slot.HEIGHT + index], left_q16, 16))
            state[Slot.GOAL + index] = (
                state[Slot.NEUTRAL + index] - state[Slot.SPAN + index] + height
            )
    return is_moving


@micropython.viper
def _rest(state: ptr32, not_ready: int) -> object:
    if state[Slot.PHASE] | state[Slot.PHASE_TICKS] and not state[Slot.HOLDS]:
        state[Slot.IS_HOLDING] = 0
    clear(state, Slot.PHASE, Slot.WORDS)
    for index in range(state[Slot.COUNT]):
        if not_ready >> index & 1 or not state[Slot.IS_HOLDING]:
            state[Slot.SENT + index] = 0
        state[Slot.GOAL + index] = state[Slot.SENT + index]
