"""The safety states, and the ramps between them. docs/safety.md says what they guarantee."""

import micropython
from micropython import const

# Settings
_RAMP_TICKS = const(0)
_SETTLE_TICKS = const(1)
_IMU_TIMEOUT_TICKS = const(2)
_BUTTON_TICKS = const(3)
# State
_LIVE = const(4)
_CUE_TICKS = const(5)  # how far the motion has faded in
_ENGAGED_TICKS = const(6)  # how far the rig has come from where it stood
_SETTLED_TICKS = const(7)
_BLIND_TICKS = const(8)
_PRESS_LEFT = const(9)  # starts at 0, so a button that is down at boot does nothing
WORDS = const(10)
# Signals
_INPUTS = const(0)
_COMMAND = const(1)
_MODE = const(10)
_MOTION = const(11)
_STATE = const(21)
_REASON = const(22)
_DRIVING = const(23)
_BLEND_Q14 = const(24)
_OFFSET_Q14 = const(25)
_TRIP = const(29)
# Flags and ids
_IMU_READ = const(2)
_STOP_OPEN = const(4)
_LINK_SILENT = const(8)
_BUTTON_DOWN = const(16)
_OVERLOADED = const(32)
_INTERRUPTED = const(1)
_FRESH = const(256)
_FROM_IMU = const(3)
_SOURCE_MASK = const(7)
_OUTPUTS_ENABLED = const(8)
_HOSTLESS = const(16)
_ARM = const(2)
_PARK = const(3)
_STOP = const(4)
_CLEAR = const(5)
_DISARMED = const(0)
_ARMING = const(1)
_RUNNING = const(2)
_HOLDING = const(3)
_PARKING = const(4)
_FAULT = const(5)
_NO_REASON = const(0)
_PARKED = const(1)
_HOST_STOP = const(2)
_EMERGENCY_STOP = const(3)
_LINK_LOST = const(4)
_IMU_LOST = const(5)
_OVERRUN = const(6)

_ONE_Q14 = const(1 << 14)


@micropython.viper
def step(state: ptr32, signals: ptr32) -> object:
    inputs = signals[_INPUTS]
    mode = signals[_MODE]
    now = signals[_STATE]
    reason = signals[_REASON]
    command = signals[_COMMAND]

    if signals[_MOTION] & _INTERRUPTED:
        state[_LIVE] = 0
    elif signals[_MOTION] & _FRESH:
        state[_LIVE] = 1
    if inputs & _IMU_READ or mode & _SOURCE_MASK != _FROM_IMU:
        state[_BLIND_TICKS] = 0
    elif state[_BLIND_TICKS] < state[_IMU_TIMEOUT_TICKS]:
        state[_BLIND_TICKS] += 1

    if not inputs & _BUTTON_DOWN:
        state[_PRESS_LEFT] = state[_BUTTON_TICKS]
    elif state[_PRESS_LEFT]:
        state[_PRESS_LEFT] -= 1
        if not state[_PRESS_LEFT] and mode & _HOSTLESS:
            command = _ARM if now == _DISARMED else _CLEAR if now == _FAULT else _PARK

    if now == _FAULT and command == _CLEAR:
        now = _DISARMED
        reason = _NO_REASON
    elif now == _DISARMED and command == _ARM:
        now = _ARMING
        reason = _NO_REASON

    # What cuts the outputs at once, and what eases the rig to neutral first.
    cut = _HOST_STOP if command == _STOP and now != _FAULT else _NO_REASON
    if now != _DISARMED and now != _FAULT:
        if inputs & _STOP_OPEN and mode & _OUTPUTS_ENABLED:
            cut = _EMERGENCY_STOP
        elif signals[_TRIP]:
            cut = signals[_TRIP]
        elif inputs & _OVERLOADED:
            cut = _OVERRUN
        if reason <= _PARKED:
            if inputs & _LINK_SILENT and not mode & _HOSTLESS:
                reason = _LINK_LOST
            elif state[_BLIND_TICKS] == state[_IMU_TIMEOUT_TICKS]:
                reason = _IMU_LOST
            elif command == _PARK:
                reason = _PARKED
            if reason:
                now = _PARKING
    if cut:
        now = _FAULT
        reason = cut

    ramp_ticks = state[_RAMP_TICKS]
    cue_ticks = state[_CUE_TICKS]
    engaged_ticks = state[_ENGAGED_TICKS]
    if now != _DISARMED and now != _FAULT:
        if engaged_ticks < ramp_ticks:
            engaged_ticks += 1
        if state[_LIVE] and now != _PARKING:
            if cue_ticks < ramp_ticks:
                cue_ticks += 1
        elif cue_ticks:
            cue_ticks -= 1
        if engaged_ticks == ramp_ticks:
            if now != _PARKING:
                now = _RUNNING if state[_LIVE] else _HOLDING
            elif not cue_ticks:
                state[_SETTLED_TICKS] += 1
                if state[_SETTLED_TICKS] >= state[_SETTLE_TICKS]:
                    now = _DISARMED if reason == _PARKED else _FAULT

    driving = mode & _OUTPUTS_ENABLED
    if now == _DISARMED or now == _FAULT:
        driving = 0
        cue_ticks = 0
        engaged_ticks = 0
        state[_SETTLED_TICKS] = 0
    state[_CUE_TICKS] = cue_ticks
    state[_ENGAGED_TICKS] = engaged_ticks
    signals[_STATE] = now
    signals[_REASON] = reason
    signals[_DRIVING] = driving
    if cue_ticks == ramp_ticks:
        signals[_BLEND_Q14] = _ONE_Q14
        signals[_OFFSET_Q14] = 0
    else:
        signals[_BLEND_Q14] = int(_smoothstep_q14(cue_ticks, ramp_ticks))
        signals[_OFFSET_Q14] = _ONE_Q14 - int(_smoothstep_q14(engaged_ticks, ramp_ticks))


@micropython.viper
def _smoothstep_q14(done: int, total: int) -> int:
    """3u^2 - 2u^3, which starts and ends at rest."""
    share_q15 = ((done << 15) + (total >> 1)) // total
    square_q15 = (share_q15 * share_q15 + 0x4000) >> 15
    return (square_q15 * ((3 << 14) - share_q15) + 0x4000) >> 15
