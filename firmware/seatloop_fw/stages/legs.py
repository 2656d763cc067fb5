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
    ROOT = word(wire.MAX_ACTUATORS)  # each leg's last square root, as the next first guess


@micropython.viper
def step(state: ptr32, signals: ptr32) -> object:
    size = 0
    for slot in range(Signal.POSE_Q22 + 3, Signal.POSE_Q22 + 6):
        angle = signals[slot]
        size += (angle ^ (angle >> 31)) >> 6
    bits = 16
    while size < _MAX_ANGLES and bits < 22:
        size <<= 1
        bits += 1
    half = 1 << (bits - 1)

    for axis in range(3):
        angle = ((signals[Signal.POSE_Q22 + 3 + axis] << (bits - 16)) + 32) >> 6
        square = (angle * angle + half) >> bits
        size = square >> (bits - 16)
        series = (size * (_SIXTH_Q16 - ((size * _HUNDRED_TWENTIETH_Q16) >> 16)) + 0x8000) >> 16
        state[Slot.SINE + axis] = angle - ((angle * series + 0x8000) >> 16)
        series = _TWENTY_FOURTH_Q16 - ((size * _SEVEN_HUNDRED_TWENTIETH_Q16) >> 16)
        series = _HALF_Q16 - ((size * series) >> 16)
        state[Slot.VERSINE + axis] = (square * series + 0x8000) >> 16

    # Rz(yaw) Ry(pitch) Rx(roll): write the last two out, then turn each column by the first.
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

    signals[Signal.LOAD_Q14] = 0
    for index in range(state[Slot.LEG_COUNT]):
        leg = Slot.LEGS + index * Leg.WORDS
        target = Signal.TARGET_Q14 + index
        x = state[leg + Leg.JOINT_Q11]
        y = state[leg + Leg.JOINT_Q11 + 1]
        z = state[leg + Leg.JOINT_Q11 + 2]
        reach = state[leg + Leg.REACH_Q14] << 4
        ratio = state[leg + Leg.RATIO_Q16]
        # `growth` is half the change in the leg's squared length, divided by the unit and by the
        # rod's length. It and the joint's displacement have 18 fraction bits.
        growth = state[leg + Leg.BIAS_Q14] << 4
        moved = 0
        for axis in range(3):
            row = Slot.ROTATION + 3 * axis
            moved = state[row] * x + state[row + 1] * y + state[row + 2] * z
            moved = ((moved >> (bits - 11)) + signals[Signal.POSE_Q22 + axis] + 8) >> 4
            if moved > reach:
                moved = reach
            elif moved < -reach:
                moved = -reach
            home = state[leg + Leg.HOME_Q14 + axis]
            change = ((moved >> 4) * ratio + 0x4000) >> 15
            state[Slot.VECTOR_Q15 + axis] = home + home + change
            home += (change + 2) >> 2
            growth += ((moved >> 6) * home + (((moved & 63) * home) >> 6) + 128) >> 8

        if state[Slot.LEG_KIND] == wire.POST:
            signals[target] = (moved + 8) >> 4
            continue
        if state[Slot.LEG_KIND] == wire.LINEAR:
            square = ONE_Q14 + (((growth >> 6) * (ratio >> 1)) >> 12)
            rods = int(root((square if square < 0xFFFF else 0xFFFF) << 14, ONE_Q14))
            signals[target] = ((growth >> 5) << 13) // ((ONE_Q14 + rods + 4) >> 3)
            continue

        # Solve rise * sin(a) + run * cos(a) = growth for the tangent of half the crank's angle.
        rise = (state[Slot.VECTOR_Q15 + 2] + 1) >> 1
        run = state[Slot.VECTOR_Q15] * state[leg + Leg.HEADING_Q14]
        run = (run + state[Slot.VECTOR_Q15 + 1] * state[leg + Leg.HEADING_Q14 + 1] + 0x400) >> 11
        if rise > _MAX_TERM_Q14:
            rise = _MAX_TERM_Q14
        elif rise < ONE_Q14 >> 4:
            rise = ONE_Q14 >> 4
        if run > _MAX_RUN_Q18:
            run = _MAX_RUN_Q18
        elif run < -_MAX_RUN_Q18:
            run = -_MAX_RUN_Q18
        size = (run + 8) >> 4
        square = rise * rise + size * size
        size = ((-growth if growth < 0 else growth) + 8) >> 4
        if size > 2 * _MAX_TERM_Q14:
            size = 2 * _MAX_TERM_Q14
        # Compute the load only near dead centre, to save a square root. A scaled-down pose recovers
        # at a rate set by the load, so in that case compute it from further away.
        if size * size > 7 * (square >> (3 if signals[Signal.SCALE_Q14] >> 14 else 5)):
            most = (int(root(square, ONE_Q14)) * _DEAD_CENTRE_Q14 + 0x2000) >> 14
            load = (size << 14) // most
            if load > signals[Signal.LOAD_Q14]:
                signals[Signal.LOAD_Q14] = load
            if size > most:
                size = most
                growth = (-most if growth < 0 else most) << 4
        slot = Slot.ROOT + index
        slack = int(root(square - size * size, state[slot] | 1))
        state[slot] = slack
        rise += slack
        tangent = (((growth - run) << 11) + (rise >> 1)) // rise
        size = -tangent if tangent < 0 else tangent
        if size > 2 * ONE_Q14:
            size = 2 * ONE_Q14
        slot = Slot.ANGLE_Q14 + (size >> 9)
        below = state[slot]
        size = below + (((state[slot + 1] - below) * (size & 511) + 256) >> 9)
        signals[target] = (-size if tangent < 0 else size) - state[leg + Leg.NEUTRAL_Q14]
