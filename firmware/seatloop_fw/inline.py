"""Code that has a name, but is too dear to call in a tick. The build writes it out in place.

A formula is one `return`. An argument is written out wherever it appears, so pass names or slots.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    Function = TypeVar("Function")


def part(function: "Function") -> "Function":
    """Marks a piece of the viper function above it. docs/firmware.md has the rules."""
    return function


def clamp(value: int, limit: int) -> int:
    return limit if value > limit else -limit if value < -limit else value


def magnitude(value: int) -> int:
    return -value if value < 0 else value


def rounded(value: int, bits: int) -> int:
    """value / 2^bits, to the nearest."""
    return (value + (1 << (bits - 1))) >> bits


def times(wide: int, narrow: int, bits: int) -> int:
    """wide * narrow / 2^bits, rounded down. The result, and narrow * 2^bits, must fit 32 bits."""
    return (wide >> bits) * narrow + (((wide & ((1 << bits) - 1)) * narrow) >> bits)
