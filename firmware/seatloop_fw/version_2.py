"""Takes up the settings that a board was flashed with under an earlier layout of protocol 2.

Since then sections have only been added, or gained words at their ends, for which 0 means what it
did before.
"""

from seatloop_fw.settings import Settings

# The words of each section, by the layout's hash.
_SECTION_WORDS = {3446328: (18, 42, 25, 3, 3, 12, 10, 20, 74, 140, 20, 5, 0, 0, 109)}


def migrated(layout: int, old: "list[int]") -> "list[int] | None":
    """With no record of a tick, which only a host needs, and sends."""
    counts = _SECTION_WORDS.get(layout, ())
    if not counts or len(old) != sum(counts):
        return None
    new, taken = [0] * Settings.WORDS, 0
    for count, start in zip(counts, Settings.STARTS):
        if start != Settings.RECORD:
            new[start : start + count] = old[taken : taken + count]
        taken += count
    return new
