"""Migrates settings that were flashed under an earlier layout of protocol 2.

Later layouts have only added sections, or appended words to sections. In each new word, 0 selects
the old behaviour.
"""

from seatloop_fw.settings import Settings

# The length of each section in words, keyed by the layout's hash.
_SECTION_WORDS = {
    3446328: (18, 42, 25, 3, 3, 12, 10, 20, 74, 140, 20, 5, 0, 0, 109),
    11169551: (19, 42, 25, 3, 3, 12, 10, 20, 79, 140, 26, 6, 22, 1, 109),
}


def migrated(layout: int, old: "list[int]") -> "list[int] | None":
    """The settings in today's layout. The record section is empty, until a host sends its own."""
    counts = _SECTION_WORDS.get(layout, ())
    if not counts or len(old) != sum(counts):
        return None
    new, taken = [0] * Settings.WORDS, 0
    for count, start in zip(counts, Settings.STARTS):
        if start != Settings.RECORD:
            new[start : start + count] = old[taken : taken + count]
        taken += count
    return new
