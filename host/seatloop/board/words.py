"""Fixed-point numbers, and arrays of them in the firmware's layouts."""

from collections.abc import Mapping, Sequence

from seatloop_fw.layout import Layout

Words = Mapping[str, int | Sequence[int]]


def q(value: float, fraction_bits: int) -> int:
    return round(value * (1 << fraction_bits))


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
