"""The UDP datagrams in a pcap or pcapng file.

The containers are read here, and not by a library, to bound every length before it is read, to
keep what precedes a cut, and to follow a pcapng file that captured several interfaces at once.
"""

import struct
from collections.abc import Iterator
from struct import Struct, unpack_from
from typing import NamedTuple

from seatloop.errors import InputError
from seatloop.inputs.source import ByteReader, Source

MAX_RECORD_BYTES = 1 << 20

_PCAP_MAGICS = {
    b"\xd4\xc3\xb2\xa1": ("<", 1e-6),
    b"\xa1\xb2\xc3\xd4": (">", 1e-6),
    b"\x4d\x3c\xb2\xa1": ("<", 1e-9),
    b"\xa1\xb2\x3c\x4d": (">", 1e-9),
}
_SECTION_BLOCK = b"\x0a\x0d\x0d\x0a"
_LITTLE_ENDIAN_SECTION = b"\x4d\x3c\x2b\x1a"
_INTERFACE_BLOCK, _PACKET_BLOCK = 1, 6
_RESOLUTION_OPTION = 9

_ETHERNET = 1
_LINK_HEADER_BYTES = {
    0: 4,  # loopback, on Windows and macOS
    _ETHERNET: 14,
    12: 0,  # raw IP, under its several numbers
    14: 0,
    101: 0,
    228: 0,
    229: 0,
    108: 4,  # OpenBSD loopback
    113: 16,  # Linux cooked
    276: 20,  # Linux cooked, version 2
}
_VLAN_TAGS = (b"\x81\x00", b"\x88\xa8")
_UDP = 17
_UDP_HEADER = Struct(">3H2x")


class Datagram(NamedTuple):
    time_s: float
    sender: tuple[str, int]
    port: int
    payload: bytes


class _Frame(NamedTuple):
    time_s: float
    link_type: int
    content: bytes


def is_capture(head: bytes) -> bool:
    return head[:4] in _PCAP_MAGICS or head[:4] == _SECTION_BLOCK


def datagrams(source: Source) -> Iterator[Datagram]:
    frames = _pcapng_frames if source.head[:4] == _SECTION_BLOCK else _pcap_frames
    try:
        for frame in frames(ByteReader(source)):
            if datagram := _datagram(frame, source):
                yield datagram
    except EOFError:
        source.warn_of_cut()
    except (ValueError, IndexError, struct.error) as error:
        cause = error if isinstance(error, ValueError) else "a block is incomplete"
        raise InputError(
            f"{source.name} is damaged: {cause}. Open it in Wireshark and save it again."
        ) from error


def _take(reader: ByteReader, count: int) -> bytes:
    if not 0 <= count <= MAX_RECORD_BYTES:
        raise ValueError(f"a record claims {count:,} bytes, and the limit is {MAX_RECORD_BYTES:,}")
    content = reader.take(count)
    if len(content) < count:
        raise EOFError
    return content


def _records(reader: ByteReader, header_bytes: int) -> Iterator[bytes]:
    while header := reader.take(header_bytes):
        if len(header) < header_bytes:
            raise EOFError
        yield header


def _pcap_frames(reader: ByteReader) -> Iterator[_Frame]:
    header = _take(reader, 24)
    order, tick_s = _PCAP_MAGICS[header[:4]]
    link_type = unpack_from(order + "I", header, 20)[0] & 0xFFFF
    for record in _records(reader, 16):
        seconds, ticks, length = unpack_from(order + "3I", record)
        if seconds == length == 0:
            raise EOFError  # after a power cut, a file can end in zeros
        yield _Frame(seconds + ticks * tick_s, link_type, _take(reader, length))


def _pcapng_frames(reader: ByteReader) -> Iterator[_Frame]:
    order = "<"
    interfaces: list[tuple[int, float]] = []
    for header in _records(reader, 12):
        if header[:4] == _SECTION_BLOCK:
            order = "<" if header[8:] == _LITTLE_ENDIAN_SECTION else ">"
            interfaces = []
        block_type, length = unpack_from(order + "2I", header)
        if length == 0:
            raise EOFError
        body = header[8:] + _take(reader, length - 12)
        if block_type == _INTERFACE_BLOCK:
            interfaces.append((unpack_from(order + "H", body)[0], _tick_s(body[8:-4], order)))
        elif block_type == _PACKET_BLOCK:
            interface, high, low, captured = unpack_from(order + "4I", body)
            link_type, tick_s = interfaces[interface]
            yield _Frame((high << 32 | low) * tick_s, link_type, body[20 : 20 + captured])


def _tick_s(options: bytes, order: str) -> float:
    offset = 0
    while offset + 4 < len(options):
        code, length = unpack_from(order + "2H", options, offset)
        if code == _RESOLUTION_OPTION:
            power = options[offset + 4]
            return 2.0 ** -(power & 0x7F) if power & 0x80 else 10.0**-power
        offset += 4 + length + -length % 4
    return 1e-6


def _datagram(frame: _Frame, source: Source) -> Datagram | None:
    content = frame.content
    start = _LINK_HEADER_BYTES.get(frame.link_type)
    if start is None:
        source.warn(
            f"Packets of link type {frame.link_type} were skipped. "
            "Capture on an Ethernet, Wi-Fi or loopback interface, outside monitor mode."
        )
        return None
    while frame.link_type == _ETHERNET and content[start - 2 : start] in _VLAN_TAGS:
        start += 4
    packet = content[start:]
    if len(packet) < 28:
        return None
    if packet[0] >> 4 == 4 and packet[9] == _UDP:
        if packet[6] & 0x3F or packet[7]:
            source.warn("Fragmented packets were skipped.")
            return None
        host, udp = packet[12:16], packet[(packet[0] & 0x0F) * 4 :]
    elif packet[0] >> 4 == 6 and packet[6] == _UDP:
        host, udp = packet[8:24], packet[40:]
    else:
        return None
    if len(udp) < _UDP_HEADER.size:
        return None
    sender_port, port, length = _UDP_HEADER.unpack_from(udp)
    if length > len(udp):
        source.warn("Packets that the capture kept only in part were skipped. Raise its snaplen.")
        return None
    return Datagram(frame.time_s, (host.hex(), sender_port), port, udp[_UDP_HEADER.size : length])
