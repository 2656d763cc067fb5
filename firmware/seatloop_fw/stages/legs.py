"""Inverse kinematics: from the pose to each actuator's position, where +-1 is its travel.

Lengths are in the rig's unit (a crank's length, or half a stroke) and measured from the neutral
pose, which keeps every product within 32 bits. A leg's own vector is in lengths of its rod.

A long arm or a short travel magnifies an angle's rounding error, but such a rig has small angles.
So the rotation has 16 to 22 fraction bits: on each tick, as many as the angles leave room for.
"""

import micropython
from micropython import const

from seatloop_fw import wire
from seatloop_fw.fixed import ONE_Q14, root
from seatloop_fw.inline import clamp, magnitude, part, rounded, times
from seatloop_fw.layout import word
from seatloop_fw.settings import Leg, LegsSettings
from seatloop_fw.signals import Signal

_MAX_ANGLES = const(7_800)  # for the angles' sum; twice this times the furthest joint fits 32 bits
_MAX_TERM_Q14 = const(22_000)  # so that two squares fit a word; far outside any workspace
_MAX_RUN_Q18 = const(22_000 << 4)
# The sine's and the versine's Taylor series. The 1/120 is trimmed for the terms that are left out.
_SIXTH_Q16 = const(10_923)
_HUNDRED_TWENTIETH_Q16 = const(544)
_HALF_Q16 = const(32_768)
_TWENTY_FOURTH_Q16 = const(2731)
_SEVEN_HUNDRED_TWENTIETH_Q16 = const(91)
_DEAD_CENTRE_Q14 = const(15_729)  # 0.96, which is 16 degrees short of dead centre


class Slot(LegsSettings):
    ROTATION = word(9)  # the rotation matrix less the identity
    SINE = word(3)
    VERSINE = word(3)  # one less the cosine
    VECTOR_Q15 = word(3)
    ROOT = word(wire.MAX_LEGS)  # each leg's last square root, as the next first guess


@micropython.viper
def step(state: ptr32, signals: ptr32) -> object:
    bits, half = _choose_bits(signals)
    _find_sines(state, signals, bits, half)
    _roll_and_pitch(state, bits, half)
    _yaw(state, bits, half)
    _solve_legs(state, signals, bits)


@part
def _choose_bits(signals: ptr32) -> "tuple[int, int]":
    """The rotation's fraction bits, and a half in them."""
    size = 0
    for slot in range(Signal.POSE_Q22 + 3, Signal.POSE_Q22 + 6):
        angle = signals[slot]
        size += (angle ^ (angle >> 31)) >> 6
    bits = 16
    while size < _MAX_ANGLES and bits < 22:
        size <<= 1
        bits += 1
    half = 1 << (bits - 1)
    return bits, half


@part
def _find_sines(state: ptr32, signals: ptr32, bits: int, half: int) -> None:
    for axis in range(3):
        angle = rounded(signals[Signal.POSE_Q22 + 3 + axis] << (bits - 16), 6)
        square = (angle * angle + half) >> bits
        size = square >> (bits - 16)
        series = rounded(size * (_SIXTH_Q16 - ((size * _HUNDRED_TWENTIETH_Q16) >> 16)), 16)
        state[Slot.SINE + axis] = angle - rounded(angle * series, 16)
        series = _TWENTY_FOURTH_Q16 - ((size * _SEVEN_HUNDRED_TWENTIETH_Q16) >> 16)
        series = _HALF_Q16 - ((size * series) >> 16)
        state[Slot.VERSINE + axis] = rounded(square * series, 16)


@part
def _roll_and_pitch(state: ptr32, bits: int, half: int) -> None:
    """Write out Ry(pitch) Rx(roll)."""
    sin_roll = state[Slot.SINE]
    sin_pitch = state[Slot.SINE + 1]
    vers_roll = state[Slot.VERSINE]
    vers_pitch = state[Slot.VERSINE + 1]
    state[Slot.ROTATION] = -vers_pitch
    state[Slot.ROTATION + 1] = (sin_pitch * sin_roll + half) >> bits
    state[Slot.ROTATION + 2] = sin_pitch - ((sin_pitch * vers_roll + half) >> bits)
    state[Slot.ROTATION + 3] = 0
    state[Slot.ROTATION + 4] = -vers_roll
    state[Slot.ROTATION + 5] = -sin_roll
    state[Slot.ROTATION + 6] = -sin_pitch
    state[Slot.ROTATION + 7] = sin_roll - ((sin_roll * vers_pitch + half) >> bits)
    state[Slot.ROTATION + 8] = ((vers_pitch * vers_roll + half) >> bits) - vers_pitch - vers_roll


@part
def _yaw(state: ptr32, bits: int, half: int) -> None:
    """Turn each column by Rz(yaw)."""
    sin_yaw = state[Slot.SINE + 2]
    if sin_yaw:
        vers_yaw = state[Slot.VERSINE + 2]
        for slot in range(Slot.ROTATION, Slot.ROTATION + 3):
            x = state[slot]
            y = state[slot + 3]
            state[slot] = x - ((vers_yaw * x + sin_yaw * y + half) >> bits)
            state[slot + 3] = y + ((sin_yaw * x - vers_yaw * y + half) >> bits)
        state[Slot.ROTATION] -= vers_yaw
        state[Slot.ROTATION + 1] -= sin_yaw
        state[Slot.ROTATION + 3] += sin_yaw
        state[Slot.ROTATION + 4] -= vers_yaw


@part
def _solve_legs(state: ptr32, signals: ptr32, bits: int) -> None:
    signals[Signal.LOAD_Q14] = 0
    for index in range(state[Slot.LEG_COUNT]):
        leg = Slot.LEGS + index * Leg.WORDS
        ratio = state[leg + Leg.RATIO_Q16]
        growth, moved = _move_joint(state, signals, bits, leg, ratio)
        _solve_leg(state, signals, index, leg, ratio, growth, moved)


@part
def _move_joint(state: ptr32, signals: ptr32, bits: int, leg: int, ratio: int) -> "tuple[int, int]":
    """Set the leg's vector. Returns its growth and the joint's rise, with 18 fraction bits.

    The growth is half the change in the leg's squared length, over the unit and the rod's length.
    """
    x = state[leg + Leg.JOINT_Q11]
    y = state[leg + Leg.JOINT_Q11 + 1]
    z = state[leg + Leg.JOINT_Q11 + 2]
    reach = state[leg + Leg.REACH_Q14] << 4
    growth = state[leg + Leg.BIAS_Q14] << 4
    moved = 0
    for axis in range(3):
        row = Slot.ROTATION + 3 * axis
        moved = state[row] * x + state[row + 1] * y + state[row + 2] * z
        moved = rounded((moved >> (bits - 11)) + signals[Signal.POSE_Q22 + axis], 4)
        moved = clamp(moved, reach)
        home = state[leg + Leg.HOME_Q14 + axis]
        change = rounded((moved >> 4) * ratio, 15)
        state[Slot.VECTOR_Q15 + axis] = home + home + change
        home += rounded(change, 2)
        growth += rounded(times(moved, home, 6), 8)
    return growth, moved


@part
def _solve_leg(
    state: ptr32, signals: ptr32, index: int, leg: int, ratio: int, growth: int, moved: int
) -> None:
    target = Signal.TARGET_Q14 + index
    if state[Slot.LEG_KIND] == wire.POST:
        signals[target] = rounded(moved, 4)
    elif state[Slot.LEG_KIND] == wire.LINEAR:
        square = ONE_Q14 + (((growth >> 6) * (ratio >> 1)) >> 12)
        rods = int(root((square if square < 0xFFFF else 0xFFFF) << 14, ONE_Q14))
        signals[target] = ((growth >> 5) << 13) // rounded(ONE_Q14 + rods, 3)
    else:
        # Solve rise * sin(a) + run * cos(a) = growth for the crank's angle.
        rise, run, square = _project(state, leg)
        within, square = _avoid_dead_centre(signals, growth, square)
        _turn_crank(state, signals, index, leg, target, rise, run, within, square)


@part
def _project(state: ptr32, leg: int) -> "tuple[int, int, int]":
    """The leg's vector in its crank's plane, and the square of its length there."""
    rise = rounded(state[Slot.VECTOR_Q15 + 2], 1)
    if rise > _MAX_TERM_Q14:
        rise = _MAX_TERM_Q14
    elif rise < ONE_Q14 >> 4:
        rise = ONE_Q14 >> 4
    run = state[Slot.VECTOR_Q15] * state[leg + Leg.HEADING_Q14]
    run = rounded(run + state[Slot.VECTOR_Q15 + 1] * state[leg + Leg.HEADING_Q14 + 1], 11)
    run = clamp(run, _MAX_RUN_Q18)
    size = rounded(run, 4)
    square = rise * rise + size * size
    return rise, run, square


@part
def _avoid_dead_centre(signals: ptr32, growth: int, square: int) -> "tuple[int, int]":
    """Report the load. Returns the growth that the crank can give, and `square` less its own."""
    within = growth
    size = rounded(magnitude(growth), 4)
    if size > 2 * _MAX_TERM_Q14:
        size = 2 * _MAX_TERM_Q14
    # Compute the load only near dead centre, to save a square root. A scaled-down pose recovers at
    # a rate set by the load, so in that case compute it from further away.
    if size * size > 7 * (square >> (3 if signals[Signal.SCALE_Q14] >> 14 else 5)):
        most = rounded(int(root(square, ONE_Q14)) * _DEAD_CENTRE_Q14, 14)
        load = (size << 14) // most
        if load > signals[Signal.LOAD_Q14]:
            signals[Signal.LOAD_Q14] = load
        if size > most:
            size = most
            within = (-most if growth < 0 else most) << 4
    square -= size * size
    return within, square


@part
def _turn_crank(
    state: ptr32,
    signals: ptr32,
    index: int,
    leg: int,
    target: int,
    rise: int,
    run: int,
    within: int,
    square: int,
) -> None:
    """Find the tangent of half the crank's angle, and look the angle up."""
    slot = Slot.ROOT + index
    slack = int(root(square, state[slot] | 1))
    state[slot] = slack
    slack += rise
    tangent = (((within - run) << 11) + (slack >> 1)) // slack
    size = magnitude(tangent)
    if size > 2 * ONE_Q14:
        size = 2 * ONE_Q14
    slot = Slot.ANGLE_Q14 + (size >> 9)
    below = state[slot]
    size = below + rounded((state[slot + 1] - below) * (size & 511), 9)
    signals[target] = (-size if tangent < 0 else size) - state[leg + Leg.NEUTRAL_Q14]
