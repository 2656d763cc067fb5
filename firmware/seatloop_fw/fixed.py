"""Fixed-point arithmetic in 32-bit words.

Every argument and result stays within +-2^30, so crossing between viper functions never allocates.
"""

from array import array

import micropython


def words(count: int) -> ptr32:
    """Zeroed 32-bit words. To a viper function, any array is a pointer."""
    result: ptr32 = array("i", range(count))  # type: ignore[assignment]
    clear(result, 0, count)  # starting from zeroed bytes would need twice the memory
    return result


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
def multiply(a: int, b: int, shift: int) -> int:
    """a * b / 2^shift, rounded. Factors within +-2^29; a shift of 16 to 30."""
    a_high = a >> 15
    b_high = b >> 15
    a &= 0x7FFF
    b &= 0x7FFF
    middle = a_high * b + b_high * a + (a * b >> 15) + (1 << (shift - 16))
    return (a_high * b_high << (30 - shift)) + (middle >> (shift - 15))


@micropython.viper
def combine(a: int, a_weight_q15: int, b: int, b_weight_q15: int) -> int:
    """The rounded, weighted sum. Values within +-2^28; weights within +-1."""
    low = ((a & 0x3FFF) * a_weight_q15 + (b & 0x3FFF) * b_weight_q15) >> 14
    return ((a >> 14) * a_weight_q15 + (b >> 14) * b_weight_q15 + low + 1) >> 1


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
