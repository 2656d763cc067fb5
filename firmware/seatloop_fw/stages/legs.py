"""Inverse kinematics: from the pose to each actuator's position, where +-1 is its travel.

Lengths are in the rig's unit (a crank's length, or half a stroke) and measured from the neutral
pose, which keeps every product within 32 bits. A leg's own vector is in lengths of its rod.
"""

import micropython
from micropython import const

from seatloop_fw.fixed import root

# Settings
_LEG_COUNT = const(0)
_LEG_KIND = const(1)
_LEGS = const(2)
_ANGLE_Q14 = const(74)  # a crank's position for each 1/64 of the tangent of half its angle
# State
_ROTATION_Q16 = const(140)  # 9 words: the rotation matrix less the identity
_SINE_Q16 = const(149)  # 3
_VERSINE_Q16 = const(152)  # 3: one less the cosine
_VECTOR_Q14 = const(155)  # 3
_ROOT = const(158)  # one for each leg, as the next tick's guess
WORDS = const(164)
# One leg
_JOINT_Q11 = const(0)  # from the centre of rotation
_HOME_Q14 = const(3)
_HEADING_Q14 = const(6)
_RATIO_Q16 = const(8)  # the unit over the rod
_REACH_Q14 = const(9)  # the furthest a joint is followed, on each axis
_BIAS_Q14 = const(10)
_NEUTRAL_Q14 = const(11)
_LEG_WORDS = const(12)
# Signals
_LOAD_Q14 = const(27)  # above 1, a crank is too near dead centre
_POSE_Q16 = const(58)
_TARGET_Q14 = const(70)
# Ids
_POST = const(0)
_LINEAR = const(1)

_ONE_Q14 = const(1 << 14)
_MAX_TERM_Q14 = const(22_000)  # so that two squares fit a word; far outside any workspace
_DEAD_CENTRE_Q14 = const(15_729)  # 0.96, which is 16 degrees short of it


@micropython.viper
def step(state: ptr32, signals: ptr32) -> object:
    for axis in range(3):
        angle = signals[_POSE_Q16 + 3 + axis]
        square = (angle * angle + 0x8000) >> 16
        series = (square * (10923 - ((square * 544) >> 16)) + 0x8000) >> 16
        state[_SINE_Q16 + axis] = angle - ((angle * series + 0x8000) >> 16)
        series = 32768 - ((square * (2731 - ((square * 91) >> 16))) >> 16)
        state[_VERSINE_Q16 + axis] = (square * series + 0x8000) >> 16

    # Rz(yaw) Ry(pitch) Rx(roll): write the last two out, then turn each column by the first.
    sin_roll = state[_SINE_Q16]
    sin_pitch = state[_SINE_Q16 + 1]
    vers_roll = state[_VERSINE_Q16]
    vers_pitch = state[_VERSINE_Q16 + 1]
    state[_ROTATION_Q16] = -vers_pitch
    state[_ROTATION_Q16 + 1] = (sin_pitch * sin_roll + 0x8000) >> 16
    state[_ROTATION_Q16 + 2] = sin_pitch - ((sin_pitch * vers_roll + 0x8000) >> 16)
    state[_ROTATION_Q16 + 3] = 0
    state[_ROTATION_Q16 + 4] = -vers_roll
    state[_ROTATION_Q16 + 5] = -sin_roll
    state[_ROTATION_Q16 + 6] = -sin_pitch
    state[_ROTATION_Q16 + 7] = sin_roll - ((sin_roll * vers_pitch + 0x8000) >> 16)
    state[_ROTATION_Q16 + 8] = ((vers_pitch * vers_roll + 0x8000) >> 16) - vers_pitch - vers_roll
    sin_yaw = state[_SINE_Q16 + 2]
    if sin_yaw:
        vers_yaw = state[_VERSINE_Q16 + 2]
        for slot in range(_ROTATION_Q16, _ROTATION_Q16 + 3):
            x = state[slot]
            y = state[slot + 3]
            state[slot] = x - ((vers_yaw * x + sin_yaw * y + 0x8000) >> 16)
            state[slot + 3] = y + ((sin_yaw * x - vers_yaw * y + 0x8000) >> 16)
        state[_ROTATION_Q16] -= vers_yaw
        state[_ROTATION_Q16 + 1] -= sin_yaw
        state[_ROTATION_Q16 + 3] += sin_yaw
        state[_ROTATION_Q16 + 4] -= vers_yaw

    signals[_LOAD_Q14] = 0
    for index in range(state[_LEG_COUNT]):
        leg = _LEGS + index * _LEG_WORDS
        x = state[leg + _JOINT_Q11]
        y = state[leg + _JOINT_Q11 + 1]
        z = state[leg + _JOINT_Q11 + 2]
        reach = state[leg + _REACH_Q14]
        ratio = state[leg + _RATIO_Q16]
        # Half the growth of the leg's squared length, over the unit and the rod.
        growth = state[leg + _BIAS_Q14]
        moved = 0
        for axis in range(3):
            row = _ROTATION_Q16 + 3 * axis
            moved = state[row] * x + state[row + 1] * y + state[row + 2] * z
            moved = ((moved >> 11) + signals[_POSE_Q16 + axis] + 2) >> 2
            if moved > reach:
                moved = reach
            elif moved < -reach:
                moved = -reach
            home = state[leg + _HOME_Q14 + axis]
            change = (moved * ratio + 0x4000) >> 15  # twice over, to keep a bit
            state[_VECTOR_Q14 + axis] = home + ((change + 1) >> 1)
            growth += ((moved >> 1) * (home + ((change + 2) >> 2)) + 0x1000) >> 13

        if state[_LEG_KIND] == _POST:
            signals[_TARGET_Q14 + index] = moved
            continue
        if state[_LEG_KIND] == _LINEAR:
            square = _ONE_Q14 + (((growth >> 2) * (ratio >> 1)) >> 12)
            rods = int(root((square if square < 0xFFFF else 0xFFFF) << 14, _ONE_Q14))
            signals[_TARGET_Q14 + index] = ((growth >> 1) << 13) // ((_ONE_Q14 + rods) >> 3)
            continue

        # Solve rise * sin(a) + run * cos(a) = growth for the tangent of half the crank's angle.
        rise = state[_VECTOR_Q14 + 2]
        run = state[_VECTOR_Q14] * state[leg + _HEADING_Q14]
        run = (run + state[_VECTOR_Q14 + 1] * state[leg + _HEADING_Q14 + 1] + 0x2000) >> 14
        if rise > _MAX_TERM_Q14:
            rise = _MAX_TERM_Q14
        elif rise < _ONE_Q14 >> 4:
            rise = _ONE_Q14 >> 4
        if run > _MAX_TERM_Q14:
            run = _MAX_TERM_Q14
        elif run < -_MAX_TERM_Q14:
            run = -_MAX_TERM_Q14
        square = rise * rise + run * run
        size = -growth if growth < 0 else growth
        if size > 2 * _MAX_TERM_Q14:
            size = 2 * _MAX_TERM_Q14
        if size * size > square - (square >> 3):
            most = (int(root(square, _ONE_Q14)) * _DEAD_CENTRE_Q14 + 0x2000) >> 14
            load = (size << 14) // most
            if load > signals[_LOAD_Q14]:
                signals[_LOAD_Q14] = load
            if size > most:
                size = most
                growth = -most if growth < 0 else most
        slack = int(root(square - size * size, state[_ROOT + index] | 1))
        state[_ROOT + index] = slack
        tangent = ((growth - run) << 14) // (rise + slack)
        size = -tangent if tangent < 0 else tangent
        if size > _ONE_Q14:
            size = _ONE_Q14
        slot = _ANGLE_Q14 + (size >> 8)
        size = state[slot] + (((state[slot + 1] - state[slot]) * (size & 255) + 128) >> 8)
        signals[_TARGET_Q14 + index] = (-size if tangent < 0 else size) - state[leg + _NEUTRAL_Q14]
