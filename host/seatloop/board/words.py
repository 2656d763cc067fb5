"""Fixed-point numbers, and arrays of them in the firmware's layouts."""

from collections.abc import Mapping, Sequence
from math import frexp

from seatloop_fw.layout import Layout

Words = Mapping[str, int | Sequence[int]]


def q(value: float, fraction_bits: int) -> int:
    return round(value * (1 << fraction_bits))


def floating(value: float, fraction_bits: int) -> list[int]:
    """A 15-bit mantissa and a shift: `value` is mantissa / 2^(fraction_bits + shift)."""
    shift = min(30, max(0, 15 - fraction_bits - frexp(value)[1])) if value else 0
    return [min(q(value, fraction_bits + shift), 32767), shift]


def lay_out(layout: type[Layout], values: Words) -> list[int]:
    """Pack `values`, keyed by lower-case field name. A short list is padded with zeros."""
    words: list[int] = []
    for name, count in layout.FIELDS.items():
        value = values[name.lower()]
        entries = [int(value)] if isinstance(value, int) else list(value)
        if len(entries) > count:
            raise ValueError(f"{name} has {len(entries)} words and room for {count}")
        words += entries + [0] * (count - len(entries))
    return words
