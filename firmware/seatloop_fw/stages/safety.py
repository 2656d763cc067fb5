"""The safety states, and the ramps between them. docs/safety.md says what they guarantee."""

import micropython

from seatloop_fw import wire
from seatloop_fw.fixed import ONE_Q14
from seatloop_fw.inline import part
from seatloop_fw.layout import word
from seatloop_fw.settings import SafetySettings
from seatloop_fw.signals import Signal


class Slot(SafetySettings):
    LIVE = word()
    CUE_TICKS = word()  # how far the motion has faded in
    ENGAGED_TICKS = word()  # progress of the arming ramp
    PARKED_TICKS = word()  # progress of the move to the park position
    SETTLED_TICKS = word()
    BLIND_TICKS = word()
    PRESS_LEFT = word()  # starts at 0, so a button that is down at boot does nothing


@micropython.viper
def step(state: ptr32, signals: ptr32) -> object:
    inputs = signals[Signal.INPUTS]
    mode = signals[Signal.MODE]
    now = signals[Signal.STATE]
    reason = signals[Signal.REASON]
    command = signals[Signal.COMMAND]
    _watch_source(state, signals, inputs, mode)
    command = _read_button(state, inputs, mode, now, command)
    now, reason = _clear_or_arm(now, reason, command)
    now, reason = _stop(state, signals, inputs, mode, now, reason, command)
    now = _ramp(state, signals, inputs, now, reason)
    _publish(state, signals, mode, now, reason)


@part
def _watch_source(state: ptr32, signals: ptr32, inputs: int, mode: int) -> None:
    if signals[Signal.MOTION] & wire.INTERRUPTED:
        state[Slot.LIVE] = 0
    elif signals[Signal.MOTION] & wire.FRESH:
        state[Slot.LIVE] = 1
    if inputs & wire.IMU_READ or mode & wire.SOURCE_MASK != wire.FROM_IMU:
        state[Slot.BLIND_TICKS] = 0
    elif state[Slot.BLIND_TICKS] < state[Slot.IMU_TIMEOUT_TICKS]:
        state[Slot.BLIND_TICKS] += 1


@part
def _read_button(state: ptr32, inputs: int, mode: int, now: int, command: int) -> int:
    """With no host, a press stands for the command that suits the state."""
    if not inputs & wire.BUTTON_DOWN:
        state[Slot.PRESS_LEFT] = state[Slot.BUTTON_TICKS]
    elif state[Slot.PRESS_LEFT]:
        state[Slot.PRESS_LEFT] -= 1
        if not state[Slot.PRESS_LEFT] and mode & wire.HOSTLESS:
            command = (
                wire.ARM if now == wire.DISARMED else wire.CLEAR if now == wire.FAULT else wire.PARK
            )
    return command


@part
def _clear_or_arm(now: int, reason: int, command: int) -> "tuple[int, int]":
    if now == wire.FAULT and command == wire.CLEAR:
        now = wire.DISARMED
        reason = wire.NO_REASON
    elif now == wire.DISARMED and command == wire.ARM:
        now = wire.ARMING
        reason = wire.NO_REASON
    return now, reason


@part
def _stop(
    state: ptr32, signals: ptr32, inputs: int, mode: int, now: int, reason: int, command: int
) -> "tuple[int, int]":
    """Some faults cut the outputs at once (`cut`). Others park the rig first (`reason`)."""
    cut = wire.HOST_STOP if command == wire.STOP and now != wire.FAULT else wire.NO_REASON
    if now != wire.DISARMED and now != wire.FAULT:
        if inputs & wire.STOP_OPEN and mode & wire.OUTPUTS_ENABLED:
            cut = wire.EMERGENCY_STOP
        elif signals[Signal.TRIP]:
            cut = signals[Signal.TRIP]
        elif inputs & wire.OVERLOADED:
            cut = wire.OVERRUN
        if reason <= wire.PARKED:
            if inputs & wire.LINK_SILENT and not mode & wire.HOSTLESS:
                reason = wire.LINK_LOST
            elif state[Slot.BLIND_TICKS] == state[Slot.IMU_TIMEOUT_TICKS]:
                reason = wire.IMU_LOST
            elif command == wire.PARK:
                reason = wire.PARKED
            if reason:
                now = wire.PARKING
    if cut:
        now = wire.FAULT
        reason = cut
    return now, reason


@part
def _ramp(state: ptr32, signals: ptr32, inputs: int, now: int, reason: int) -> int:
    """Advance the ramps, and return the state that they lead to."""
    if inputs & wire.NOT_READY and not state[Slot.ENGAGED_TICKS]:
        if now == wire.PARKING:  # the rig has not moved yet, so it needs no parking ramp
            now = wire.DISARMED if reason == wire.PARKED else wire.FAULT
        elif now == wire.ARMING and state[Slot.HOMES]:
            now = wire.HOMING
    elif now != wire.DISARMED and now != wire.FAULT:
        now = _fade(state, now)
        now = _park(state, signals, inputs, now, reason)
    return now


@part
def _fade(state: ptr32, now: int) -> int:
    """Engage the rig, and fade the motion in or out."""
    ramp_ticks = state[Slot.RAMP_TICKS]
    if now == wire.HOMING:
        now = wire.ARMING
    if state[Slot.ENGAGED_TICKS] < ramp_ticks:
        state[Slot.ENGAGED_TICKS] += 1
    if state[Slot.LIVE] and now != wire.PARKING:
        if state[Slot.CUE_TICKS] < ramp_ticks:
            state[Slot.CUE_TICKS] += 1
    elif state[Slot.CUE_TICKS]:
        state[Slot.CUE_TICKS] -= 1
    if state[Slot.ENGAGED_TICKS] == ramp_ticks and now != wire.PARKING:
        now = wire.RUNNING if state[Slot.LIVE] else wire.HOLDING
    return now


@part
def _park(state: ptr32, signals: ptr32, inputs: int, now: int, reason: int) -> int:
    """Once the motion has faded out, move to the park position, settle, and let go."""
    if (
        now == wire.PARKING
        and state[Slot.ENGAGED_TICKS] == state[Slot.RAMP_TICKS]
        and not state[Slot.CUE_TICKS]
    ):
        if state[Slot.PARKED_TICKS] < state[Slot.PARK_TICKS]:
            state[Slot.PARKED_TICKS] += 1
            share = smoothstep_q14(state[Slot.PARKED_TICKS], state[Slot.PARK_TICKS])
            signals[Signal.PARKING_Q14] = int(share)
        else:
            state[Slot.SETTLED_TICKS] += 1
            patience_ticks = state[Slot.LET_DOWN_TICKS] if inputs & wire.NOT_READY else 0
            if state[Slot.SETTLED_TICKS] >= state[Slot.SETTLE_TICKS] + patience_ticks:
                now = wire.DISARMED if reason == wire.PARKED else wire.FAULT
    return now


@part
def _publish(state: ptr32, signals: ptr32, mode: int, now: int, reason: int) -> None:
    driving = mode & wire.OUTPUTS_ENABLED
    if now == wire.DISARMED or now == wire.FAULT:
        driving = 0
        state[Slot.CUE_TICKS] = 0
        state[Slot.ENGAGED_TICKS] = 0
        state[Slot.PARKED_TICKS] = 0
        state[Slot.SETTLED_TICKS] = 0
        signals[Signal.PARKING_Q14] = 0
    signals[Signal.STATE] = now
    signals[Signal.REASON] = reason
    signals[Signal.DRIVING] = driving
    ramp_ticks = state[Slot.RAMP_TICKS]
    engaged_ticks = state[Slot.ENGAGED_TICKS]
    is_letting_down = state[Slot.SETTLED_TICKS] >= state[Slot.SETTLE_TICKS]
    signals[Signal.ENGAGED] = 0 if is_letting_down else engaged_ticks
    if state[Slot.CUE_TICKS] == ramp_ticks:
        signals[Signal.BLEND_Q14] = ONE_Q14
        signals[Signal.OFFSET_Q14] = 0
    else:
        signals[Signal.BLEND_Q14] = int(smoothstep_q14(state[Slot.CUE_TICKS], ramp_ticks))
        signals[Signal.OFFSET_Q14] = ONE_Q14 - int(smoothstep_q14(engaged_ticks, ramp_ticks))


@micropython.viper
def smoothstep_q14(done: int, total: int) -> int:
    """3u^2 - 2u^3, which starts and ends at rest."""
    share_q15 = ((done << 15) + (total >> 1)) // total
    square_q15 = (share_q15 * share_q15 + 0x4000) >> 15
    return (square_q15 * ((3 << 14) - share_q15) + 0x4000) >> 15
