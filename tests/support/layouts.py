import struct


def laid_out(size, *fields, over=b""):
    """Each field is an offset, a `struct` layout and its values. The rest is `over`, or zero."""
    packet = bytearray(over.ljust(size, b"\0"))
    for offset, layout, *values in fields:
        struct.pack_into("<" + layout, packet, offset, *values)
    return bytes(packet)
