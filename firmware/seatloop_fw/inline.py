"""Short formulas that are too dear to call in a tick. The build writes each out where it is used.

Each is one `return`. An argument is written out wherever it appears, so pass names or array slots.
"""


def clamp(value: int, limit: int) -> int:
    return limit if value > limit else -limit if value < -limit else value


def magnitude(value: int) -> int:
    return -value if value < 0 else value


def times(wide: int, narrow: int, bits: int) -> int:
    """wide * narrow / 2^bits, rounded down. The result, and narrow * 2^bits, must fit 32 bits."""
    return (wide >> bits) * narrow + (((wide & ((1 << bits) - 1)) * narrow) >> bits)
