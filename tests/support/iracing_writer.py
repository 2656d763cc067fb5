"""Plays a copy of iRacing's map as the game would write it, but never in one piece."""

import struct

from support.recordings import recording

_SLOTS_AT, _BUFFERS = 48, 3


class Writer:
    def __init__(self, memory):
        """`memory` takes bytes at a slice, as an `mmap` does."""
        self.content = real_map()
        self.ticks = 0
        self._memory = memory
        self._record_bytes = struct.unpack_from("<i", self.content, 36)[0]
        slots = (struct.unpack_from("<2i", self.content, _SLOTS_AT + 16 * n) for n in range(3))
        self._slots = sorted((tick, offset, n) for n, (tick, offset) in enumerate(slots))
        memory[: len(self.content)] = self.content

    def tear(self):
        """Leaves the next buffer full of 35 g, under its old tick, as a write that has begun."""
        _, offset, _ = self._slots[self.ticks % _BUFFERS]
        rubbish = struct.pack("<f", 345.0) * (self._record_bytes // 4)
        self._memory[offset + 8 : offset + len(rubbish)] = rubbish[8:]

    def tick(self):
        """The newest real record again, a sixtieth of a second later."""
        _, offset, slot = self._slots[self.ticks % _BUFFERS]
        newest_tick, newest_at, _ = self._slots[-1]
        self.ticks += 1
        record = bytearray(self.content[newest_at : newest_at + self._record_bytes])
        # SessionTime is the first variable.
        struct.pack_into("<d", record, 0, struct.unpack_from("<d", record)[0] + self.ticks / 60)
        self._memory[offset : offset + len(record)] = bytes(record)
        at = _SLOTS_AT + 16 * slot
        self._memory[at : at + 4] = struct.pack("<i", newest_tick + self.ticks)


def real_map():
    return recording("more-games/iracing-live-map.bin").read_bytes()
