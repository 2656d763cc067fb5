"""The host's codec. docs/firmware.md describes the frames."""

import re
from binascii import crc_hqx
from collections.abc import Iterable, Iterator, Sequence
from typing import cast

import numpy as np

from seatloop_fw import wire

MAX_FRAME_BYTES = 1024
_MAX_TEXT_BYTES = 2000

_FRAME = re.compile(rb"([A-Z])([\x80-\xff]{3,})\n")
_UNFINISHED = re.compile(rb"[A-Z][\x80-\xff]*\Z")
_SEPTET_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1)[:, 1:].astype(float)


def bit_count(widths: Iterable[int]) -> int:
    return sum(width & ~wire.SIGNED for width in widths)


def encode(kind: int, widths: Sequence[int], values: Sequence[int]) -> bytes:
    """Each value is cut to its width."""
    number = bits = 0
    for width, value in zip(widths, values, strict=True):
        width &= ~wire.SIGNED
        number = number << width | value & ((1 << width) - 1)
        bits += width
    padding = -bits % 7
    frame = bytes((kind,)) + _septets(number << padding, bits + padding)
    return frame + _septets(crc_hqx(frame, 0xFFFF), 21)


def _septets(number: int, bits: int) -> bytes:
    return bytes([number >> shift & 0x7F | 0x80 for shift in range(bits - 7, -1, -7)])


class Fields:
    """A layout that splits a run of bits into values."""

    def __init__(self, widths: Sequence[int]) -> None:
        self.bits, start = bit_count(widths), 0
        self.weights = np.zeros((self.bits, len(widths)))
        """What each bit adds to each value."""
        for field, width in enumerate(widths):
            size = width & ~wire.SIGNED
            self.weights[start : start + size, field] = 2 ** np.arange(size)[::-1]
            self.weights[start, field] *= -1 if width & wire.SIGNED else 1
            start += size


class Payload:
    """The bits of one good frame, read from the front."""

    def __init__(self, kind: int, body: bytes) -> None:
        self.kind = kind
        self.body = body
        self._bits = _SEPTET_BITS.take(np.frombuffer(body, np.uint8), axis=0).ravel()

    @property
    def bits_left(self) -> int:
        return len(self._bits)

    def take(self, fields: Fields) -> list[int]:
        """Raises ValueError if the frame is too short."""
        return self.take_several(fields, 1)[0]

    def take_several(self, fields: Fields, count: int) -> list[list[int]]:
        taken, self._bits = self._bits[: count * fields.bits], self._bits[count * fields.bits :]
        values = taken.reshape(count, fields.bits).dot(fields.weights)
        return cast(list[list[int]], values.astype(int).tolist())

    def text(self) -> str:
        return bytes(byte & 0x7F for byte in self.body).decode("ascii")


class Deframer:
    """Finds the board's frames in a stream that also has boot text, tracebacks and bad bytes."""

    def __init__(self) -> None:
        self.bad_frames = 0
        self._unfinished = b""
        self._text = b""

    @property
    def text(self) -> str:
        """The latest of what the board printed."""
        return bytes(byte for byte in self._text if 32 <= byte < 127 or byte == 10).decode()

    def last_lines(self) -> str:
        """The last lines that the board printed, joined into one."""
        return " / ".join(self.text.strip().splitlines()[-6:])[-400:]

    def feed(self, data: bytes) -> Iterator[Payload]:
        data = self._unfinished + data
        position = 0
        for match in _FRAME.finditer(data):
            self._pass_over(data[position : match.start()])
            position = match.end()
            checked, crc = match[0][:-4], match[0][-4:-1]
            if len(checked) <= MAX_FRAME_BYTES and _septets(crc_hqx(checked, 0xFFFF), 21) == crc:
                yield Payload(checked[0], checked[1:])
            else:
                self.bad_frames += 1
        unfinished = _UNFINISHED.search(data, max(position, len(data) - MAX_FRAME_BYTES))
        self._unfinished = unfinished[0] if unfinished else b""
        self._pass_over(data[position : len(data) - len(self._unfinished)])

    def _pass_over(self, data: bytes) -> None:
        if data:
            self._text = (self._text + data)[-_MAX_TEXT_BYTES:]
