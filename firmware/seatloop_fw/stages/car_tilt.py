"""Keeps the tilt true in a car, where acceleration lasts. docs/estimator.md has the model.

The tilt stage only turns gravity by the gyroscope. This one sums the readings over a window. During
the next window a Kalman filter works out the corrections, a piece on each tick.
"""

import micropython
from micropython import const

from seatloop_fw import wire
from seatloop_fw.fixed import clear, divide_q16, length, multiply, table, within, words
from seatloop_fw.inline import part
from seatloop_fw.layout import Layout, word
from seatloop_fw.signals import Signal
from seatloop_fw.stages.kalman import ONE_Q28, STATES, Kalman, couple, disturb, expect, learn, weigh
from seatloop_fw.stages.tilt import Slot as TiltSlot

_WINDOWS_HZ = const(10)

# The states. The filter's units are 8 g s for a speed, 1/2 for "up" and 1/32 rad/s for a bias.
_FORWARD = const(0)
_SIDEWAYS = const(1)
_UP_X = const(2)
_UP_Y = const(3)
_BIAS = const(4)
_Q20_PER_Q16 = table(2, 2, 32, 32, 512, 512, 512)
_FIRST_VARIANCE_PCT = table(100, 100, 100, 50, 40, 40, 40)
_DRIFT_VARIANCE_Q28 = table(151, 151, 97, 97, 247, 247, 247)


class Error(Layout):
    """How far the last window was from level, straight and steady driving."""

    PUSH_Q16 = word(2)  # within +-8 g
    RATES_Q16 = word(3)  # within +-1 rad/s
    VERTICAL_Q16 = word()
    SLIDE_Q16 = word()
    SLOPE_Q16 = word(2)


class Slot(Kalman):
    TICKS = word()
    SUMS_Q16 = word(Error.SLIDE_Q16)  # of the errors that come before that one
    FALLING_WINDOWS = word()
    CLIPPED = word()
    SPEEDS_Q24 = word(2)  # forward and to the left, within +-20 g s
    BIAS_Q26 = word(3)
    # What the last window left for the filter.
    ERRORS = word(Error.WORDS)
    WAS_CLIPPED = word()
    PIECE = word()
    SHARES_Q20 = word(9)  # one for each of the couplings
    WINDOW_TICKS = word()
    PIECES_A_TICK = word()


# An error in the second state of each pair passes into the first.
_COUPLINGS = table(
    _FORWARD, _UP_X,
    _SIDEWAYS, _UP_Y,
    _UP_Y, _BIAS,
    _UP_X, _BIAS + 1,
    _FORWARD, _SIDEWAYS,
    _SIDEWAYS, _FORWARD,
    _UP_X, _UP_Y,
    _UP_Y, _UP_X,
    _SIDEWAYS, _BIAS + 2,
)  # fmt: skip
_STEADY_SHARE_Q20 = const(6554)  # a window's length, between the filter's units

# A state, the error that measures it, and the least of that error's usual size. Then what adds to
# that size, in hundredths: the error itself, the yaw rate, the cornering and the surplus.
_HABITS = table(
    _SIDEWAYS, Error.SLIDE_Q16, 1638, 400, 35, 7, 0,
    _UP_X, Error.PUSH_Q16, 524, 400, 0, 15, 15_000,
    _UP_X, Error.SLOPE_Q16, 36045, 150, 0, 0, 0,
    _UP_Y, Error.SLOPE_Q16 + 1, 65536, 300, 0, 0, 0,
    _BIAS, Error.RATES_Q16, 131, 750, 85, 0, 0,
    _BIAS + 1, Error.RATES_Q16 + 1, 131, 750, 85, 0, 0,
    _BIAS + 2, Error.RATES_Q16 + 2, 3277, 750, 0, 0, 0,
)  # fmt: skip

# Beyond these it has lost track: no car moves so, or falls for so long.
_MAX_FORWARD_Q24 = const(20 << 24)
_MAX_BACKWARD_Q24 = const(4 << 24)  # and sideways
_FALLING_Q16 = const(-19661)
_MAX_FALLING_WINDOWS = const(30)

_FIRST_DISTURBANCE = const(9)
_FIRST_MEASUREMENT = const(_FIRST_DISTURBANCE + STATES)
_PIECES = const(_FIRST_MEASUREMENT + 7 * (2 + STATES))


def new_state(rate_hz: int) -> ptr32:
    state = words(Slot.WORDS)
    state[Slot.WINDOW_TICKS] = rate_hz // _WINDOWS_HZ
    state[Slot.PIECES_A_TICK] = _PIECES // (state[Slot.WINDOW_TICKS] - 1) + 1
    for index, sign in enumerate((-1, -1, -1, 1)):
        state[Slot.SHARES_Q20 + index] = sign * _STEADY_SHARE_Q20
    return state


@micropython.viper
def begin(state: ptr32, tilt: ptr32) -> object:
    """Know nothing, and suppose the car level."""
    clear(state, 0, Slot.PIECE)
    state[Slot.PIECE] = _PIECES
    state[Slot.SPEEDS_Q24] = 3 << 21  # a car that is moving is usually going forward
    for index in range(STATES):
        state[(STATES + 1) * index] = ONE_Q28 // 100 * ptr32(_FIRST_VARIANCE_PCT)[index]
    for axis in range(3):
        tilt[TiltSlot.GRAVITY_Q26 + axis] = 1 << 26 if axis == 2 else 0


@micropython.viper
def remove_bias(state: ptr32, signals: ptr32) -> object:
    for axis in range(3):
        signals[Signal.RATES_Q16 + axis] -= (state[Slot.BIAS_Q26 + axis] + 512) >> 10


@micropython.viper
def step(state: ptr32, signals: ptr32, tilt: ptr32) -> object:
    _resolve(signals, tilt)
    for axis in range(2):
        gravity_q16 = tilt[TiltSlot.DELAYED_UP_Q14 + axis] << 2
        state[Slot.SUMS_Q16 + axis] += signals[Signal.ACCELERATION_Q16 + axis] - gravity_q16
    for axis in range(3):
        state[Slot.SUMS_Q16 + Error.RATES_Q16 + axis] += signals[Signal.RATES_Q16 + axis]
    state[Slot.SUMS_Q16 + Error.VERTICAL_Q16] += signals[Signal.VERTICAL_Q16]
    state[Slot.CLIPPED] |= signals[Signal.MOTION] & wire.CLIPPED
    state[Slot.TICKS] += 1
    if state[Slot.TICKS] == state[Slot.WINDOW_TICKS]:
        _close_window(state)
        _correct(state, tilt)
        if _is_lost(state):
            begin(state, tilt)
        return None
    for _ in range(state[Slot.PIECES_A_TICK]):
        if state[Slot.PIECE] < _PIECES:
            _work(state, state[Slot.PIECE])
            state[Slot.PIECE] += 1


@micropython.viper
def _resolve(signals: ptr32, tilt: ptr32) -> object:
    """Turn the horizontal acceleration from the body's axes to the heading and its left."""
    x = tilt[TiltSlot.DELAYED_UP_Q14]
    secant_q14 = (1 << 14) + (x * x >> 15)
    y_q16 = tilt[TiltSlot.DELAYED_UP_Q14 + 1] * secant_q14 >> 12
    z_q16 = tilt[TiltSlot.DELAYED_UP_Q14 + 2] * secant_q14 >> 12
    slot = Signal.HORIZONTAL_Q16
    signals[slot] = int(multiply(signals[slot], secant_q14 << 2, 16))
    left = int(multiply(signals[slot + 1], z_q16, 16))
    signals[slot + 1] = left - int(multiply(signals[slot + 2], y_q16, 16))
    signals[slot + 2] = 0


@micropython.viper
def _close_window(state: ptr32) -> object:
    count = state[Slot.TICKS]
    for index in range(Error.SLIDE_Q16):
        state[Slot.ERRORS + index] = (state[Slot.SUMS_Q16 + index] + (count >> 1)) // count
        state[Slot.SUMS_Q16 + index] = 0
    state[Slot.WAS_CLIPPED] = state[Slot.CLIPPED]
    state[Slot.CLIPPED] = 0
    state[Slot.TICKS] = 0
    state[Slot.PIECE] = 0

    # A leapfrog step, so that the speed holds while the car turns.
    yaw_q20 = int(within((state[Slot.ERRORS + Error.RATES_Q16 + 2] << 4) // _WINDOWS_HZ, 1 << 19))
    half_gain = (state[Slot.ERRORS + Error.PUSH_Q16] << 7) // _WINDOWS_HZ
    left = state[Slot.SPEEDS_Q24 + 1]
    forward = state[Slot.SPEEDS_Q24] + half_gain + int(multiply(left, yaw_q20, 21))
    left += (state[Slot.ERRORS + Error.PUSH_Q16 + 1] << 8) // _WINDOWS_HZ
    left -= int(multiply(forward, yaw_q20, 20))
    state[Slot.SPEEDS_Q24] = forward + half_gain + int(multiply(left, yaw_q20, 21))
    state[Slot.SPEEDS_Q24 + 1] = left

    yaw_q20 = int(within(yaw_q20, 1 << 18))
    for slot in range(Slot.SHARES_Q20 + 4, Slot.SHARES_Q20 + 8, 2):
        state[slot] = yaw_q20
        state[slot + 1] = -yaw_q20


@micropython.viper
def _correct(state: ptr32, tilt: ptr32) -> object:
    """Apply what the filter made of the window before, and take that out of this one's errors."""
    scale_q16 = int(divide_q16(1 << 14, tilt[TiltSlot.NORM] | 1))
    for axis in range(3):
        slot = TiltSlot.GRAVITY_Q26 + axis
        tilt[slot] = int(multiply(tilt[slot], scale_q16, 16))
        change = (state[Slot.CORRECTION_Q28 + _BIAS + axis] + 64) >> 7
        state[Slot.BIAS_Q26 + axis] = int(within(state[Slot.BIAS_Q26 + axis] + change, 1 << 25))
        slot = Slot.ERRORS + Error.RATES_Q16 + axis
        state[slot] = int(within(state[slot] - ((change + 512) >> 10), 1 << 16))
    for axis in range(2):
        state[Slot.SPEEDS_Q24 + axis] += state[Slot.CORRECTION_Q28 + _FORWARD + axis] >> 1
        change = state[Slot.CORRECTION_Q28 + _UP_X + axis] >> 3
        tilt[TiltSlot.GRAVITY_Q26 + axis] += change
        state[Slot.ERRORS + Error.SLOPE_Q16 + axis] = -tilt[TiltSlot.GRAVITY_Q26 + axis] >> 10
        slot = Slot.ERRORS + Error.PUSH_Q16 + axis
        state[slot] = int(within(state[slot] - ((change + 512) >> 10), 8 << 16))
    state[Slot.ERRORS + Error.SLIDE_Q16] = -state[Slot.SPEEDS_Q24 + 1] >> 8
    state[Slot.SHARES_Q20 + 8] = (state[Slot.SPEEDS_Q24] >> 12) // _WINDOWS_HZ
    for index in range(STATES):
        state[Slot.CORRECTION_Q28 + index] = 0


@micropython.viper
def _is_lost(state: ptr32) -> bool:
    state[Slot.FALLING_WINDOWS] += 1
    if state[Slot.ERRORS + Error.VERTICAL_Q16] >= _FALLING_Q16:
        state[Slot.FALLING_WINDOWS] = 0
    forward = state[Slot.SPEEDS_Q24]
    left = state[Slot.SPEEDS_Q24 + 1]
    return (
        state[Slot.FALLING_WINDOWS] == _MAX_FALLING_WINDOWS
        or forward > _MAX_FORWARD_Q24
        or forward < -_MAX_BACKWARD_Q24
        or left ^ (left >> 31) > _MAX_BACKWARD_Q24
    )


@micropython.viper
def _work(state: ptr32, piece: int) -> object:
    yaw_q16 = state[Slot.ERRORS + Error.RATES_Q16 + 2]
    if piece < _FIRST_DISTURBANCE:
        pairs = ptr32(_COUPLINGS)
        couple(state, pairs[2 * piece], pairs[2 * piece + 1], state[Slot.SHARES_Q20 + piece])
    elif piece < _FIRST_MEASUREMENT:
        target = piece - _FIRST_DISTURBANCE
        variance = ptr32(_DRIFT_VARIANCE_Q28)[target]
        if target < _BIAS and state[Slot.WAS_CLIPPED]:
            variance += ONE_Q28 >> 4
        if target == _UP_X or target == _UP_Y:  # no gyroscope follows a turn exactly
            roll = state[Slot.ERRORS + Error.RATES_Q16]
            pitch = state[Slot.ERRORS + Error.RATES_Q16 + 1]
            tilting_q22 = ((roll ^ (roll >> 31)) + (pitch ^ (pitch >> 31))) * 16 // 5
            turning_q22 = yaw_q16 * 32 // 25
            variance += int(multiply(tilting_q22, tilting_q22, 16))
            variance += int(multiply(turning_q22, turning_q22, 16))
        disturb(state, target, variance)
    else:
        piece -= _FIRST_MEASUREMENT
        return _measure(state, piece, yaw_q16)


@part
def _measure(state: ptr32, piece: int, yaw_q16: int) -> object:
    phase = piece % (2 + STATES)
    if phase >= 2:
        learn(state, phase - 2)
        return None
    habits = ptr32(_HABITS)
    row = 7 * (piece // (2 + STATES))
    target = habits[row]
    error = state[Slot.ERRORS + habits[row + 1]]
    scale = ptr32(_Q20_PER_Q16)[target]
    if phase:
        weigh(state, target, error * scale)
        return None
    forward_q12 = state[Slot.ERRORS + Error.PUSH_Q16] >> 4
    left_q16 = state[Slot.ERRORS + Error.PUSH_Q16 + 1]
    others = (yaw_q16 ^ (yaw_q16 >> 31)) * habits[row + 4]
    others += (left_q16 ^ (left_q16 >> 31)) * habits[row + 5]
    # The force beyond 1 g, which a steady push has and a slope hasn't.
    surplus_q16 = state[Slot.ERRORS + Error.VERTICAL_Q16] + (forward_q12 * forward_q12 >> 9)
    if surplus_q16 > 0:
        others += int(within(surplus_q16, 1 << 15)) * habits[row + 6]
    spread = int(length(habits[row + 2], error * habits[row + 3] // 100, others // 100))
    expect(state, target, spread * scale)
