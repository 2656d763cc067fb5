"""Each drive's target position in pulses: first during homing, then following the setpoint.

Home is at the low end. docs/step-dir.md has the rules, and the reason for each.
"""

import micropython
from micropython import const

from seatloop_fw import wire
from seatloop_fw.fixed import clear, copy, words
from seatloop_fw.kinds.rp2_step_dir.settings import StepSettings
from seatloop_fw.layout import word
from seatloop_fw.signals import Signal

_WAKING = const(0)
_CLEARING = const(1)
_SEEKING = const(2)
_BACKING_OFF = const(3)
_HOMED = const(4)
_FULL_SPEED_Q8 = const(256)
_HOME_Q22 = const(-(1 << 22))


class Slot(StepSettings):
    LAST_LINES = word(2)
    # The fields from here on are cleared whenever the outputs are off.
    PHASE = word()
    PHASE_TICKS = word()
    TRIP = word()
    FOUND = word()  # a bit for each axis
    TWISTED_TICKS = word()
    SEARCHED_Q8 = word(wire.MAX_ACTUATORS)
    FRACTION_Q12 = word(wire.MAX_ACTUATORS)
    NEUTRAL = word(wire.MAX_ACTUATORS)
    GOAL = word(wire.MAX_ACTUATORS)
    SENT = word(wire.MAX_ACTUATORS)


def new_state(settings: ptr32) -> ptr32:
    state = words(Slot.WORDS)
    copy(state, settings, 0, StepSettings.WORDS)
    return state


@micropython.viper
def listen(state: ptr32, signals: ptr32, lines: int) -> object:
    """Begin a tick. Status lines are debounced: a change counts once it has lasted three ticks."""
    newer = state[Slot.LAST_LINES]
    older = state[Slot.LAST_LINES + 1]
    state[Slot.LAST_LINES] = lines
    state[Slot.LAST_LINES + 1] = newer
    lines = (signals[Signal.LINES] | (lines & newer & older)) & (lines | newer | older)
    signals[Signal.LINES] = lines
    signals[Signal.TRIP] = state[Slot.TRIP]
    for index in range(state[Slot.COUNT]):
        signals[Signal.FOUND_Q22 + index] = _HOME_Q22
        if lines >> (wire.MAX_ACTUATORS + index) & 1 and state[Slot.PHASE] != _WAKING:
            signals[Signal.TRIP] = wire.DRIVE_ALARM | (index << 4)
    if state[Slot.PHASE] != _HOMED and signals[Signal.MODE] & wire.OUTPUTS_ENABLED:
        signals[Signal.INPUTS] |= wire.NOT_READY


@micropython.viper
def step(state: ptr32, signals: ptr32) -> object:
    """Set each axis's goal."""
    if not signals[Signal.DRIVING]:
        clear(state, Slot.PHASE, Slot.WORDS)
    elif state[Slot.PHASE] == _HOMED:
        for index in range(state[Slot.COUNT]):
            pulses = signals[Signal.POSITION_Q14 + index] * state[Slot.SPAN + index]
            state[Slot.GOAL + index] = state[Slot.NEUTRAL + index] + ((pulses + 0x2000) >> 14)
    else:
        _home(state, signals[Signal.LINES] & ((1 << wire.MAX_ACTUATORS) - 1))


@micropython.viper
def _home(state: ptr32, signalling: int) -> object:
    phase = state[Slot.PHASE]
    ticks = state[Slot.PHASE_TICKS] + 1
    is_done = 0
    if phase == _WAKING:
        is_done = 1 if ticks > state[Slot.WAKE_TICKS] else 0
    elif phase == _SEEKING:
        is_done = int(_seek(state, signalling))
    elif phase == _CLEARING and not signalling:
        is_done = 1
    elif ticks <= state[Slot.MARGIN_TICKS]:  # all axes rise together, so the frame doesn't twist
        for index in range(state[Slot.COUNT]):
            _creep(state, index, _FULL_SPEED_Q8)
    elif signalling:  # a home input is stuck or unplugged, so that leg never reached home
        _fail(state, signalling)
    else:
        is_done = 1
        for index in range(state[Slot.COUNT]):
            state[Slot.NEUTRAL + index] = state[Slot.GOAL + index] + state[Slot.SPAN + index]
    state[Slot.PHASE] = phase + is_done
    state[Slot.PHASE_TICKS] = 0 if is_done else ticks


@micropython.viper
def _seek(state: ptr32, signalling: int) -> int:
    """Lower the axes not yet home, at speeds that keep the frame flat. Returns 1 once all are."""
    state[Slot.FOUND] |= signalling
    seeking = ((1 << state[Slot.COUNT]) - 1) ^ state[Slot.FOUND]
    one_way = 0
    other_way = 0
    for index in range(state[Slot.COUNT]):
        twist = state[Slot.TWIST_Q8 + index] if seeking >> index & 1 else 0
        if twist > 0:
            one_way += twist
        else:
            other_way -= twist
    balance = one_way if one_way < other_way else other_way
    if one_way + other_way and not balance:  # moving the remaining axes can only twist the frame
        state[Slot.TWISTED_TICKS] += 1

    for index in range(state[Slot.COUNT]):
        if not seeking >> index & 1:
            continue
        twist = state[Slot.TWIST_Q8 + index]
        share_q8 = _FULL_SPEED_Q8
        if twist and balance:
            share_q8 = (balance << 8) // (one_way if twist > 0 else other_way)
        state[Slot.SEARCHED_Q8 + index] += share_q8
        if state[Slot.SEARCHED_Q8 + index] >> 8 > state[Slot.SEARCH_TICKS + index] or (
            twist and state[Slot.TWISTED_TICKS] > state[Slot.TWIST_TICKS]
        ):
            _fail(state, 1 << index)
            return 0
        _creep(state, index, -share_q8)
    return 0 if seeking else 1


@micropython.viper
def _creep(state: ptr32, index: int, share_q8: int) -> object:
    moved_q12 = state[Slot.FRACTION_Q12 + index] + (state[Slot.HOMING_Q12 + index] * share_q8 >> 8)
    state[Slot.GOAL + index] += moved_q12 >> 12
    state[Slot.FRACTION_Q12 + index] = moved_q12 & 0xFFF


@micropython.viper
def _fail(state: ptr32, axes: int) -> object:
    index = 0
    while not axes >> index & 1:
        index += 1
    state[Slot.TRIP] = wire.HOMING_FAILED | (index << 4)
