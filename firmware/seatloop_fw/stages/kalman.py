"""A Kalman filter's covariance arithmetic, in pieces that are each short enough for one tick.

Each state is counted in a unit of its own, which is the most that it can be uncertain by. So every
variance is at most 1 between steps, and under 2 within one.
"""

import micropython
from micropython import const

from seatloop_fw.fixed import length, multiply, root
from seatloop_fw.layout import Layout, word

STATES = const(7)
ONE_Q28 = const(1 << 28)


class Kalman(Layout):
    COVARIANCE_Q28 = word(STATES * STATES)  # first, so that an entry's index is its slot
    CORRECTION_Q28 = word(STATES)  # what the measurements so far would add to each state
    # Of the measurement in hand, whose expected error is the size S:
    SIZE_Q20 = word()  # from 2^11 to 2^29
    SCORE_Q20 = word()  # its error divided by S
    LINK_Q28 = word(STATES)  # each state's covariance with it, divided by S


@micropython.viper
def couple(state: ptr32, target: int, source: int, share_q20: int) -> object:
    """Follow a step that adds a share of one state to another."""
    row = STATES * target
    for other in range(STATES):
        state[row + other] += int(multiply(state[STATES * source + other], share_q20, 20))
    state[row + target] += int(multiply(state[row + source], share_q20, 20))
    for other in range(STATES):
        state[STATES * other + target] = state[row + other]


@micropython.viper
def disturb(state: ptr32, target: int, variance_q28: int) -> object:
    slot = (STATES + 1) * target
    state[slot] += variance_q28
    if state[slot] > ONE_Q28:  # scaling the state as a whole keeps its correlations
        couple(state, target, target, (ONE_Q28 - state[slot]) >> 9)


@micropython.viper
def expect(state: ptr32, target: int, spread_q20: int) -> object:
    """Begin a measurement of one state, whose own standard deviation is `spread_q20`."""
    variance = state[(STATES + 1) * target]
    coarse = int(root(variance, 1 << 9)) + 1
    deviation = (coarse << 6) + ((variance - coarse * coarse) << 5) // coarse
    # Doubled, so that no one measurement counts for much, and rounding errors die away.
    state[Kalman.SIZE_Q20] = int(length(spread_q20, 2 * deviation, 0))


@micropython.viper
def weigh(state: ptr32, target: int, error_q20: int) -> object:
    """Take the measurement's error, as it was before any of `CORRECTION_Q28`."""
    size = state[Kalman.SIZE_Q20]
    shift = 16
    while size >= 0x8000:
        size >>= 1
        shift += 1
    inverse = ((1 << 29) // size) << 7
    error_q20 -= state[Kalman.CORRECTION_Q28 + target] >> 8
    state[Kalman.SCORE_Q20] = int(multiply(error_q20, inverse, shift))
    for other in range(STATES):
        covariance = state[STATES * target + other]
        state[Kalman.LINK_Q28 + other] = int(multiply(covariance, inverse, shift))


@micropython.viper
def learn(state: ptr32, target: int) -> object:
    """Apply the measurement to one state. It is complete once each has had its turn."""
    link = state[Kalman.LINK_Q28 + target]
    state[Kalman.CORRECTION_Q28 + target] += int(multiply(link, state[Kalman.SCORE_Q20], 20))
    for other in range(target, STATES):
        slot = STATES * target + other
        state[slot] -= int(multiply(link, state[Kalman.LINK_Q28 + other], 28))
        state[STATES * other + target] = state[slot]
