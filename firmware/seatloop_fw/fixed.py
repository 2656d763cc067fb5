"""Fixed-point arithmetic in 32-bit words.

Every argument and result stays within +-2^30, MicroPython's small integers, so a call between viper
functions never allocates.
"""

from array import array

import micropython
from micropython import const

ONE_Q14 = const(1 << 14)
ONE_Q16 = const(1 << 16)


def words(count: int) -> ptr32:
    """Zeroed 32-bit words. A viper function sees the array as a pointer."""
    result: ptr32 = array("i", range(count))  # type: ignore[assignment]
    clear(result, 0, count)  # starting from zeroed bytes would need twice the memory
    return result


def table(*values: int) -> ptr32:
    return array("i", values)  # type: ignore[return-value]


def octets(count: int) -> ptr8:
    """Zeroed bytes."""
    return bytearray(count)  # type: ignore[return-value]


@micropython.viper
def copy(target: ptr32, source: ptr32, start: int, count: int) -> object:
    """Fill the front of `target` from `source[start:]`."""
    for index in range(count):
        target[index] = source[start + index]


@micropython.viper
def clear(target: ptr32, start: int, end: int) -> object:
    for index in range(start, end):
        target[index] = 0


@micropython.viper
def within(value: int, limit: int) -> int:
    if value > limit:
        return limit
    return value if value > -limit else -limit


@micropython.viper
def multiply(a: int, b: int, shift: int) -> int:
    """a * b / 2^shift, rounded. Factors within +-2^29; a shift of 16 to 30."""
    a_high = a >> 15
    b_high = b >> 15
    a &= 0x7FFF
    b &= 0x7FFF
    middle = a_high * b + b_high * a + (a * b >> 15) + (1 << (shift - 16))
    return (a_high * b_high << (30 - shift)) + (middle >> (shift - 15))


@micropython.viper
def follow(
    state: ptr32, slot: int, inputs: ptr32, first: int, count: int, step_us: int, lag_us: int
) -> object:
    """First-order smoothing, with weight step / (lag + step), of `count` inputs within +-2^25.

    The state has 3 more fraction bits than the inputs, so rounding doesn't stall a slow filter.
    """
    lag_us += step_us
    weight_high = (step_us << 10) // lag_us
    weight_low = (((step_us << 10) % lag_us) << 9) // lag_us
    for index in range(count):
        error = (inputs[first + index] << 3) - state[slot + index]
        high = error >> 10
        low = (error & 0x3FF) * weight_high + ((high * weight_low) << 1) + 512
        state[slot + index] += high * weight_high + (low >> 10)


@micropython.viper
def divide_q16(a: int, b: int) -> int:
    """a / b with 16 fraction bits, rounded down. a from 0; b from 1 to 2^22."""
    quotient = a // b
    for _ in range(2):
        a = (a % b) << 8
        quotient = (quotient << 8) + a // b
    return quotient


@micropython.viper
def root(square: int, guess: int) -> int:
    """The square root, rounded down. Any guess from 1 to 2^15 works, and a close one is quick."""
    if square <= 0:
        return 0
    # Newton's first step lands on or above the root, and each later one falls towards it.
    estimate = (guess + square // guess) >> 1
    while True:
        better = (estimate + square // estimate) >> 1
        if better >= estimate:
            return estimate
        estimate = better


@micropython.viper
def length(x: int, y: int, z: int) -> int:
    """The length of a vector within +-2^28, to 2 parts in 10,000."""
    if x < 0:
        x = -x
    if y < 0:
        y = -y
    if z < 0:
        z = -z
    shift = 0
    while (x | y | z) >> shift >= 0x4000:
        shift += 1
    half = (1 << shift) >> 1
    x = (x + half) >> shift
    y = (y + half) >> shift
    z = (z + half) >> shift
    square = x * x + y * y + z * z
    result = int(root(square, (x | y | z) + 1))
    if square - result * result > result:
        result += 1
    return result << shift
