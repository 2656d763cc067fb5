"""The PID position loop for DC motors with potentiometer feedback, and its fault detection."""

import micropython
from micropython import const

from seatloop_fw import wire
from seatloop_fw.fixed import copy, multiply, words
from seatloop_fw.inline import clamp, magnitude, part, rounded, times
from seatloop_fw.kinds.motor.settings import MotorSettings
from seatloop_fw.layout import Layout, word
from seatloop_fw.signals import Signal

_MAX_POSITION_Q22 = const(wire.MAX_POSITION_Q14 << 8)
_MAX_ERROR_Q14 = const(1 << 13)
_MAX_SUM_Q26 = const(1 << 24)
_MAX_LEAD_Q15 = const(2 << 15)
_MAX_FEED_Q14 = const(2 << 14)
_SAGGED_Q14 = const(1 << 12)
_UNTIL_IT_MOVES = const(1 << 29)
_FULL_BRAKING_Q22 = const(1 << 19)  # a lead over `PACER_Q22`. At half of it, the duty is 0


class Motor(Layout):
    SUM_Q26 = word()
    SMOOTHED_Q18 = word()
    SETPOINT_Q24 = word()  # smoothed
    TRAIL_Q24 = word()  # how far that is behind the setpoint, smoothed again
    LAST_COUNTS = word()  # 0 while there is no good reading
    OUTSIDE_TICKS = word()
    PUSH = word()  # direction of the current push (sustained high duty), in counts: 1, -1 or 0
    PUSH_TICKS = word()
    PUSH_START = word()
    PUSH_WORST = word()
    PACER_Q22 = word()  # the measured position, slew-limited to the speed limit
    HAS_GAINED = word()  # whether the shaft has made progress in this push
    MARK_COUNTS = word()  # where the shaft was last seen to move
    SETTLING_TICKS = word()
    STEADY_Q13 = word()  # the duty, smoothed
    CALM_Q14 = word()  # and smoothed again, until a noisy pot no longer shows in it
    HOLDING_Q10 = word()  # the estimated duty that holds the static load
    FLAT_OUT_TICKS = word()  # ticks at or near the duty limit since the shaft last moved
    PUSH_EARLY = word()  # the position a quarter of the way through the stall timeout
    GRACE_TICKS = word()
    # While the rig is let down
    SINK_Q12 = word()  # the setpoint in counts, which trails the shaft; 0 until then
    SINK_START_Q12 = word()
    SINK_MARK_Q12 = word()  # where it was last seen to move
    SUPPORT_Q26 = word()  # the duty that replaces the integrator's
    ASSIST_Q26 = word()  # where that duty is heading
    STILL_FOR_TICKS = word()
    IS_IDLE = word()  # it has no support and hasn't moved, so noise mustn't shake it loose


class Slot(MotorSettings):
    LAGGING_TICKS = word()
    IS_DOWN = word()  # every motor has been let down, and has stood still since


def new_state(settings: ptr32) -> "tuple[ptr32, list[ptr32]]":
    """The loop's array, and one for each motor: a constant index takes a quarter of the code."""
    state = words(Slot.WORDS)
    copy(state, settings, 0, MotorSettings.WORDS)
    return state, [words(Motor.WORDS) for _ in range(state[Slot.COUNT])]


@micropython.viper
def locate(state: ptr32, signals: ptr32) -> object:
    for index in range(state[Slot.COUNT]):
        counts = signals[Signal.POT_COUNTS + index] - state[Slot.POT_CENTER + index]
        position = (counts * state[Slot.POT_SCALE_Q25 + index]) >> 3
        signals[Signal.FOUND_Q22 + index] = clamp(position, _MAX_POSITION_Q22)
    if (
        signals[Signal.STATE] == wire.PARKING
        and signals[Signal.DRIVING]
        and signals[Signal.MODE] & wire.SOURCE_MASK != wire.FROM_DUTY
        and not state[Slot.IS_DOWN]
    ):
        signals[Signal.INPUTS] |= wire.NOT_READY


@micropython.viper
def step(state: ptr32, signals: ptr32, motors) -> object:  # type: ignore[no-untyped-def]
    state[Slot.IS_DOWN] = signals[Signal.DRIVING]
    trip = 0
    lagging = 0
    for index in range(state[Slot.COUNT]):
        motor = ptr32(motors[index])
        counts = signals[Signal.POT_COUNTS + index]
        measured = (
            (counts - state[Slot.POT_CENTER + index]) * state[Slot.POT_SCALE_Q25 + index] + 1024
        ) >> 11
        measured = clamp(measured, wire.MAX_POSITION_Q14)
        signals[Signal.DUTY_Q10 + index] = 0
        signals[Signal.EFFORT_Q10 + index] = 0
        if not signals[Signal.DRIVING]:
            for slot in range(Motor.WORDS):
                motor[slot] = 0
            motor[Motor.SMOOTHED_Q18] = measured << 4
            motor[Motor.SETPOINT_Q24] = measured << 10
            motor[Motor.PACER_Q22] = measured << 8
            motor[Motor.MARK_COUNTS] = counts
            if measured > _SAGGED_Q14 or measured < -_SAGGED_Q14:
                motor[Motor.SETTLING_TICKS] = _UNTIL_IT_MOVES  # holding duty unknown
            continue

        reason = 0
        if counts < state[Slot.POT_LOW] or counts > state[Slot.POT_HIGH]:
            # One out-of-range reading only zeroes the duty. Several in a row mean a broken wire.
            motor[Motor.LAST_COUNTS] = 0
            motor[Motor.OUTSIDE_TICKS] += 1
            if motor[Motor.OUTSIDE_TICKS] >= state[Slot.POT_TICKS]:
                reason = wire.POT_RANGE
        else:
            jump = counts - motor[Motor.LAST_COUNTS] if motor[Motor.LAST_COUNTS] else 0
            motor[Motor.LAST_COUNTS] = counts
            motor[Motor.OUTSIDE_TICKS] = 0
            error = signals[Signal.POSITION_Q14 + index] - measured
            if jump > state[Slot.JUMP_COUNTS] or jump < -state[Slot.JUMP_COUNTS]:
                reason = wire.POT_JUMP
            elif signals[Signal.MODE] & wire.SOURCE_MASK == wire.FROM_DUTY:
                _probe(state, signals, index, measured)
            else:
                if error > state[Slot.FOLLOWING_Q14] or error < -state[Slot.FOLLOWING_Q14]:
                    lagging = index + 1
                if not signals[Signal.ENGAGED]:
                    error = int(_let_down(state, motor, index, counts))
                effort = _control(state, signals, motor, index, measured, error)
                reason = int(_watch(state, motor, counts, effort))
        if motor[Motor.STILL_FOR_TICKS] < state[Slot.STILL_TICKS]:
            state[Slot.IS_DOWN] = 0
        if reason and not trip:
            trip = reason | (index << 4)

    if lagging:
        signals[Signal.DECISIONS] |= wire.LAGGING
        state[Slot.LAGGING_TICKS] += 1
        if state[Slot.LAGGING_TICKS] >= state[Slot.FOLLOWING_TICKS] and not trip:
            trip = wire.FOLLOWING_ERROR | ((lagging - 1) << 4)
    else:
        state[Slot.LAGGING_TICKS] = 0
    signals[Signal.TRIP] = trip


@micropython.viper
def _let_down(state: ptr32, motor: ptr32, index: int, counts: int) -> int:
    """Give way to the load, as a damper would. Returns the position error.

    The setpoint trails the shaft at a low speed, while the duty that held the load fades. A shaft
    that has then clearly sunk is relieved of half its friction, or a light load would take minutes.
    """
    scale_q25 = state[Slot.POT_SCALE_Q25 + index]
    upward = -1 if scale_q25 < 0 else 1
    sink = motor[Motor.SINK_Q12]
    support = motor[Motor.SUPPORT_Q26]
    if not sink:
        sink = counts << 12
        motor[Motor.SINK_START_Q12] = sink
        support = upward * (motor[Motor.CALM_Q14] >> 4) << 16
    stride = state[Slot.SINK_STEP_Q12 + index]
    gap = (counts << 12) - sink
    sink += stride if gap > stride else -stride if gap < -stride else gap
    motor[Motor.SINK_Q12] = sink

    fade = state[Slot.FADE_Q26]
    gap = motor[Motor.ASSIST_Q26] - support
    motor[Motor.SUPPORT_Q26] = support + (fade if gap > fade else -fade if gap < -fade else gap)
    least = state[Slot.PROGRESS_COUNTS] << 10
    sunk = (sink - motor[Motor.SINK_START_Q12]) * upward
    is_near = 1 if sunk < least << 2 and sunk > -least << 2 else 0
    moved = sink - motor[Motor.SINK_MARK_Q12]
    motor[Motor.STILL_FOR_TICKS] += 1
    if not gap and not is_near:
        assist = state[Slot.MIN_DUTY_Q10] << 15
        motor[Motor.ASSIST_Q26] = assist if sunk > 0 else -assist
    if gap or moved >= least or moved <= -least:
        motor[Motor.SINK_MARK_Q12] = sink
        motor[Motor.STILL_FOR_TICKS] = 0
    motor[Motor.IS_IDLE] = 0 if support or motor[Motor.ASSIST_Q26] else is_near
    return int(multiply(sink - (counts << 12), scale_q25, 23))


@micropython.viper
def _control(
    state: ptr32, signals: ptr32, motor: ptr32, index: int, measured: int, error: int
) -> int:
    """Set one motor's duty. Returns its effort, positive where it should raise the pot's count."""
    error = clamp(error, _MAX_ERROR_Q14)
    lead_q18 = (measured << 4) - motor[Motor.SMOOTHED_Q18]
    effort = _feed_back(state, signals, motor, measured, error, lead_q18)
    duty, effort = _feed_forward(state, signals, motor, index, lead_q18, effort)
    duty, effort = _pace(state, motor, measured, duty, effort)
    return _drive(state, signals, index, duty, effort)


@part
def _feed_back(
    state: ptr32, signals: ptr32, motor: ptr32, measured: int, error: int, lead_q18: int
) -> int:
    """The PID's duty, with 11 fraction bits."""
    # The integrator leaks, so that a motor held by friction doesn't hunt.
    total = motor[Motor.SUM_Q26]
    total += rounded(error * state[Slot.INTEGRAL_Q20], 8) - total // state[Slot.LEAK_TICKS]
    total = clamp(total, _MAX_SUM_Q26)
    motor[Motor.SUM_Q26] = total
    friction = state[Slot.MIN_DUTY_Q10] << 1
    if not signals[Signal.ENGAGED]:
        total = motor[Motor.SUPPORT_Q26]
        friction = 0
    # The derivative acts on the measurement, so that a setpoint step gives no kick.
    motor[Motor.SMOOTHED_Q18] += rounded(rounded(lead_q18, 2) * state[Slot.SMOOTHING_Q12], 10)
    lead = rounded((measured << 4) - motor[Motor.SMOOTHED_Q18], 3)
    lead = (clamp(lead, _MAX_LEAD_Q15) * state[Slot.DERIVATIVE_Q8]) >> 1
    if error <= -state[Slot.DEAD_ZONE_Q14]:
        friction = -friction
    elif error < state[Slot.DEAD_ZONE_Q14]:
        friction = (error * friction) // state[Slot.DEAD_ZONE_Q14]
    return friction + ((error * state[Slot.PROPORTIONAL_Q8] + (total >> 4) - lead) >> 11)


@part
def _feed_forward(
    state: ptr32, signals: ptr32, motor: ptr32, index: int, lead_q18: int, effort: int
) -> "tuple[int, int]":
    """Add what the setpoint's motion needs. The duty and the effort come out with 10 bits."""
    duty = effort
    if state[Slot.IS_FED] and signals[Signal.ENGAGED]:
        # The setpoint's speed and acceleration are how far its two smoothings trail it.
        weight = state[Slot.SMOOTHING_Q12]
        trail = (signals[Signal.POSITION_Q14 + index] << 10) - motor[Motor.SETPOINT_Q24]
        motor[Motor.SETPOINT_Q24] += times(trail, weight, 12)
        surge = trail - motor[Motor.TRAIL_Q24]
        motor[Motor.TRAIL_Q24] += times(surge, weight, 12)
        gain = state[Slot.ACCELERATION_FEED]
        feed = times(surge, gain, 15) >> state[Slot.ACCELERATION_FEED + 1]
        gain = state[Slot.SPEED_FEED]
        feed += times(trail, gain, 15) >> state[Slot.SPEED_FEED + 1]
        feed = rounded(clamp(feed, _MAX_FEED_Q14), 3)
        # The feed counts as effort only as far as the shaft's own speed has answered it. So a jam
        # is judged as it would be with no feed, and a vibration that is too fine to see is no jam.
        answer = times(lead_q18, gain, 12) >> state[Slot.SPEED_FEED + 1]
        room = 0 if (answer ^ feed) < 0 else magnitude(feed)
        answer = clamp(answer, room)
        effort += answer
        # The rest gets only the duty that is left, or a vibration would drown what holds the load.
        feed -= answer
        room = (state[Slot.MAX_DUTY_Q10] << 1) - magnitude(effort)
        duty = effort + clamp(feed, room) if room > 0 else effort
    duty = rounded(duty, 1)
    effort = rounded(effort, 1)
    return duty, effort


@part
def _pace(state: ptr32, motor: ptr32, measured: int, duty: int, effort: int) -> "tuple[int, int]":
    """Cut the duty, and then brake, as the shaft gets ahead of a slew-limited copy of its position.

    The setpoint obeys the speed limit, but a shaft that is catching up could exceed it.
    """
    ahead = (measured << 8) - motor[Motor.PACER_Q22]
    stride = state[Slot.MAX_STEP_Q22]
    ahead = ahead - stride if ahead > stride else ahead + stride if ahead < -stride else 0
    motor[Motor.PACER_Q22] = (measured << 8) - ahead
    most = 0 if motor[Motor.IS_IDLE] else state[Slot.MAX_DUTY_Q10]
    ahead = (clamp(ahead, _FULL_BRAKING_Q22) * most) >> 18
    highest = most - ahead if ahead > 0 else most
    lowest = -most - ahead if ahead < 0 else -most
    duty = highest if duty > highest else lowest if duty < lowest else duty
    effort = highest if effort > highest else lowest if effort < lowest else effort
    return duty, effort


@part
def _drive(state: ptr32, signals: ptr32, index: int, duty: int, effort: int) -> int:
    polarity = state[Slot.POLARITY + index]
    upward = -polarity if state[Slot.POT_SCALE_Q25 + index] < 0 else polarity
    signals[Signal.DUTY_Q10 + index] = duty * upward
    effort *= upward
    signals[Signal.EFFORT_Q10 + index] = effort
    return effort * polarity


@micropython.viper
def _watch(state: ptr32, motor: ptr32, counts: int, duty: int) -> int:
    """Returns STALLED or WRONG_WAY if the shaft isn't responding to its duty, and otherwise 0."""
    push = _push(state, motor, counts, duty)
    return _time_push(state, motor, counts, push)


@part
def _push(state: ptr32, motor: ptr32, counts: int, duty: int) -> int:
    """The sign of the duty if it is near its limit or well above the holding duty. Otherwise 0."""
    motor[Motor.STEADY_Q13] += duty - (motor[Motor.STEADY_Q13] >> 3)
    steady = motor[Motor.STEADY_Q13] >> 3
    motor[Motor.CALM_Q14] += steady - (motor[Motor.CALM_Q14] >> 4)
    moved = counts - motor[Motor.MARK_COUNTS]
    if moved >= state[Slot.PROGRESS_COUNTS] or moved <= -state[Slot.PROGRESS_COUNTS]:
        motor[Motor.MARK_COUNTS] = counts
        motor[Motor.SETTLING_TICKS] = state[Slot.EFFORT_TICKS]
        motor[Motor.FLAT_OUT_TICKS] = 0
    # The holding duty is the duty at which the shaft came to rest, or any lower duty that has held
    # it still since.
    holding = motor[Motor.HOLDING_Q10]
    if motor[Motor.SETTLING_TICKS]:
        motor[Motor.SETTLING_TICKS] -= 1
        holding = steady
    elif steady * holding < holding * holding:
        holding = steady if steady * holding > 0 else 0
    motor[Motor.HOLDING_Q10] = holding

    way = -1 if duty < 0 else 1
    flat_out = state[Slot.MAX_DUTY_Q10] * 7
    if way * duty * 8 >= flat_out or way * steady * 8 >= flat_out:
        motor[Motor.FLAT_OUT_TICKS] += 1
    elif way * (duty - holding if way * holding > 0 else duty) < state[Slot.EFFORT_Q10]:
        way = 0
    return way


@part
def _time_push(state: ptr32, motor: ptr32, counts: int, push: int) -> int:
    if motor[Motor.FLAT_OUT_TICKS] >= 4 * state[Slot.EFFORT_TICKS]:
        return wire.STALLED  # catches a duty that reverses too often for the timeout below
    along = push * counts
    progress = along - motor[Motor.PUSH_WORST]
    is_same_push = 1 if push and push == motor[Motor.PUSH] else 0
    if not is_same_push or progress >= state[Slot.PROGRESS_COUNTS]:
        motor[Motor.HAS_GAINED] = is_same_push
        motor[Motor.PUSH] = push
        motor[Motor.PUSH_TICKS] = 0
        motor[Motor.GRACE_TICKS] = 0
        motor[Motor.PUSH_START] = along
        motor[Motor.PUSH_WORST] = along
        return 0
    # A reversing motor coasts the wrong way at first, so progress is measured from where it turns.
    # Any later dip is noise, and recovering from it must not count as progress.
    if progress < 0 and not motor[Motor.HAS_GAINED]:
        motor[Motor.PUSH_WORST] = along
    motor[Motor.PUSH_TICKS] += 1
    # Extend the timeout for a heavy shaft that is making some progress, or slowing to reverse.
    quarter = state[Slot.EFFORT_TICKS] >> 2
    if 2 * progress >= state[Slot.PROGRESS_COUNTS]:
        motor[Motor.GRACE_TICKS] = 3 * quarter
    if motor[Motor.PUSH_TICKS] == quarter:
        motor[Motor.PUSH_EARLY] = along
    elif motor[Motor.PUSH_TICKS] == 2 * quarter:
        lost = motor[Motor.PUSH_START] - motor[Motor.PUSH_EARLY]
        if lost >= state[Slot.PROGRESS_COUNTS] and 8 * (motor[Motor.PUSH_EARLY] - along) < 7 * lost:
            motor[Motor.GRACE_TICKS] = 3 * quarter
    if motor[Motor.PUSH_TICKS] < state[Slot.EFFORT_TICKS] + motor[Motor.GRACE_TICKS]:
        return 0
    lost = motor[Motor.PUSH_START] - along
    return wire.WRONG_WAY if lost >= 2 * state[Slot.PROGRESS_COUNTS] else wire.STALLED


@micropython.viper
def _probe(state: ptr32, signals: ptr32, index: int, measured: int) -> object:
    """Drive open loop at a low duty, to find a motor's direction. The duty is 0 outside travel."""
    share = (signals[Signal.AXES_Q14 + index] * signals[Signal.BLEND_Q14]) >> 14
    if share > 1 << 14:
        share = 1 << 14
    elif share < -(1 << 14):
        share = -(1 << 14)
    if measured < 1 << 14 and measured > -(1 << 14):
        signals[Signal.DUTY_Q10 + index] = (share * state[Slot.PROBE_DUTY_Q10] + 0x2000) >> 14
