"""An ESP32's whole flash image: a bootloader, a partition table and the application.

The layouts are those of ESP-IDF's "App Image Format" and "Partition Tables".
"""

import struct

_HEADER = struct.Struct("<xB21x?")  # segments, and whether a SHA-256 follows the checksum
_SEGMENT = struct.Struct("<4xI")  # its length
_PARTITION = struct.Struct("<3sxI24x")  # magic and type, address
_APPLICATION = b"\xaa\x50\x00"
_TABLE_ADDRESS, _TABLE_BYTES = 0x8000, 0xC00


def is_cut_short(content: bytes, address: int) -> bool:
    """Whether it ends before what its headers promise. `address` is where it goes in flash."""
    table_start = _TABLE_ADDRESS - address
    try:
        if not _HEADER.unpack_from(content)[0]:
            return False  # with no segments, it promises nothing
        entries = [
            _PARTITION.unpack_from(content, start)
            for start in range(table_start, table_start + _TABLE_BYTES, _PARTITION.size)
        ]
        starts = [start - address for kind, start in entries if kind == _APPLICATION]
        return _end_of(content, min(starts, default=0)) > len(content)
    except struct.error:
        return True


def _end_of(content: bytes, start: int) -> int:
    segment_count, has_hash = _HEADER.unpack_from(content, start)
    end: int = start + _HEADER.size
    for _ in range(segment_count):
        end += _SEGMENT.size + _SEGMENT.unpack_from(content, end)[0]
    return (end | 15) + 1 + (32 if has_hash else 0)  # the checksum ends a block of 16 bytes
