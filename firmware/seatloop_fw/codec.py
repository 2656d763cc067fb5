"""The board's end of the framing.

A frame is an ASCII letter for its kind, then its fields and a CRC-16, packed seven bits to a byte
with the top bit set. So no byte can be Ctrl-C, or anything else that the REPL acts on.
"""

import micropython
from micropython import const

from seatloop_fw import wire
from seatloop_fw.fixed import octets, words
from seatloop_fw.layout import Layout, word

_CRC_BYTES = const(3)


class Writer(Layout):
    LENGTH = word()
    PENDING = word()  # the lowest `PENDING_BITS` bits are still to be written
    PENDING_BITS = word()
    CRC = word()  # of what has been written


def as_widths(widths: "list[int] | tuple[int, ...]") -> ptr8:
    """Field widths, with a zero to end them."""
    result = octets(len(widths) + 1)
    for index, width in enumerate(widths):
        result[index] = width
    return result


def body_bytes(widths: "tuple[int, ...]") -> int:
    """The length of a frame after its kind."""
    return (sum(width & ~wire.SIGNED for width in widths) + 6) // 7 + _CRC_BYTES


def _crc_table() -> ptr32:
    """CRC-16/CCITT with its bytes swapped, so that the loop shifts right and needs no mask."""
    table = words(256)
    for byte in range(256):
        x = byte ^ (byte >> 4)
        crc = ((x << 12) ^ (x << 5) ^ x) & 0xFFFF
        table[byte] = (crc >> 8) | ((crc & 0xFF) << 8)
    return table


_CRC_TABLE = _crc_table()


@micropython.viper
def crc16(crc: int, index: int, data: ptr8, end: int) -> int:
    """Continue a CRC over `data[index:end]`. Viper keeps the first three arguments in registers."""
    table = ptr32(_CRC_TABLE)
    crc = (crc >> 8) | ((crc & 0xFF) << 8)
    while index < end:
        crc = (crc >> 8) ^ table[(crc ^ data[index]) & 0xFF]
        index += 1
    return (crc >> 8) | ((crc & 0xFF) << 8)


@micropython.viper
def decode(fields: ptr32, body: ptr8, widths: ptr8, head: ptr8, count: int) -> bool:
    """Unpack the `count` bytes that followed `head`, if their CRC is right."""
    count -= _CRC_BYTES
    crc = int(crc16(crc16(0xFFFF, 0, head, 1), 0, body, count))
    if (
        body[count] != 0x80 | (crc >> 14)
        or body[count + 1] != 0x80 | ((crc >> 7) & 0x7F)
        or body[count + 2] != 0x80 | (crc & 0x7F)
    ):
        return False
    pending = 0
    pending_bits = 0
    position = 0
    field = 0
    while widths[field]:
        width = widths[field] & 31
        while pending_bits < width:
            pending = (pending << 7) | (body[position] & 0x7F)
            pending_bits += 7
            position += 1
        pending_bits -= width
        value = pending >> pending_bits
        pending -= value << pending_bits
        if widths[field] & wire.SIGNED and value >> (width - 1):
            value -= 1 << width
        fields[field] = value
        field += 1
    return True


def new_writer() -> ptr32:
    return words(Writer.WORDS)


@micropython.viper
def begin(frame: ptr8, writer: ptr32, kind: int) -> object:
    frame[0] = kind
    writer[Writer.LENGTH] = 1
    writer[Writer.PENDING] = 0
    writer[Writer.PENDING_BITS] = 0
    writer[Writer.CRC] = int(crc16(0xFFFF, 0, frame, 1))


@micropython.viper
def put(frame: ptr8, writer: ptr32, widths: ptr8, values: ptr32, start: int) -> object:
    """Append `values[start:]`, as many as there are widths."""
    length = writer[Writer.LENGTH]
    pending = writer[Writer.PENDING]
    pending_bits = writer[Writer.PENDING_BITS]
    field = 0
    width = widths[0] & 31
    while width:
        pending = ((pending & 0x3F) << width) | (values[start + field] & ((1 << width) - 1))
        pending_bits += width
        while pending_bits >= 7:
            pending_bits -= 7
            frame[length] = ((pending >> pending_bits) & 0x7F) | 0x80
            length += 1
        field += 1
        width = widths[field] & 31
    # The CRC is updated field by field. Computing it all at the end would delay a tick.
    writer[Writer.CRC] = int(crc16(writer[Writer.CRC], writer[Writer.LENGTH], frame, length))
    writer[Writer.LENGTH] = length
    writer[Writer.PENDING] = pending
    writer[Writer.PENDING_BITS] = pending_bits


@micropython.viper
def end(frame: ptr8, writer: ptr32) -> int:
    """Close the frame, and return its length. Doing so twice changes nothing."""
    length = writer[Writer.LENGTH]
    if writer[Writer.PENDING_BITS]:
        frame[length] = 0x80 | (
            ((writer[Writer.PENDING] & 0x3F) << (7 - writer[Writer.PENDING_BITS])) & 0x7F
        )
        length += 1
    crc = int(crc16(writer[Writer.CRC], writer[Writer.LENGTH], frame, length))
    frame[length] = 0x80 | (crc >> 14)
    frame[length + 1] = 0x80 | ((crc >> 7) & 0x7F)
    frame[length + 2] = 0x80 | (crc & 0x7F)
    frame[length + 3] = 10
    return length + 4
