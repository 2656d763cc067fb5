"""The fixed-point helpers against Python's exact arithmetic, with 32-bit overflow trapped."""

from array import array
from math import cos, hypot, isqrt, sin

import pytest
from hypothesis import assume, example, given
from hypothesis import strategies as st

import support.firmware  # noqa: F401
from seatloop_fw import fixed
from seatloop_fw.stages import from_telemetry


def within(bits):
    return st.integers(-(2**bits), 2**bits)


@given(within(29), within(29), st.integers(16, 30))
@example(2**29, -(2**29), 30)
def test_multiply(a, b, shift):
    assume(abs(a * b) >> shift < 2**29)
    assert abs(fixed.multiply(a, b, shift) - a * b / 2**shift) <= 1


@given(st.integers(0, 2**30 - 1), st.integers(1, 2**22))
def test_divide(a, b):
    assume(a // b < 2**14)
    assert fixed.divide_q16(a, b) == (a << 16) // b


@given(st.integers(-5, 2**30 - 1), st.integers(1, 2**15))
def test_root(square, guess):
    assert fixed.root(square, guess) == isqrt(max(0, square))


@given(within(28), within(28), within(28))
def test_length(x, y, z):
    assert fixed.length(x, y, z) == pytest.approx(hypot(x, y, z), rel=2e-4, abs=0.5)


@given(within(28), within(28), st.floats(-4, 4))
def test_turn(x, y, angle):
    values = array("i", [x, y])
    cosine, sine = round(32768 * cos(angle)), round(32768 * sin(angle))
    from_telemetry.turn(values, 0, 1, cosine, sine)
    exact = [(x * cosine + y * sine) / 32768, (y * cosine - x * sine) / 32768]
    assert list(values) == pytest.approx(exact, abs=1)


@given(within(25), within(25), st.integers(100, 10**6), st.integers(0, 2 * 10**6))
def test_follow(before, target, step_us, lag_us):
    state = array("i", [before << 3])
    fixed.follow(state, 0, array("i", [target]), 0, 1, step_us, lag_us)
    exact = before + (target - before) * step_us / (step_us + lag_us)
    assert state[0] / 8 == pytest.approx(exact, abs=0.5 + abs(target - before) / 2**19)


def test_the_trap_catches_what_a_board_would_wrap():
    with pytest.raises(OverflowError):
        fixed.multiply(2**29, 2**29, 16)
