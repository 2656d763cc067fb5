"""Frames over the console. Only the main program uses it: a blocked write must not stop a tick."""

import json
from time import ticks_diff, ticks_us

import machine
import micropython
from micropython import const

from seatloop_fw import codec, wire
from seatloop_fw.codec import decode, end
from seatloop_fw.fixed import octets, words
from seatloop_fw.hal.console import read, write

_FRAME_BYTES = const(1024)
# An ESP32 that overfills its UART's FIFO sleeps, and runs no timer callback while it does.
_FIFO_BYTES = const(128)


class Link:
    def __init__(self) -> None:
        self.fields = words(wire.Chunk.WORDS)
        """The last frame received. None is longer than a chunk."""
        self.frame = octets(_FRAME_BYTES)
        self.writer = codec.new_writer()
        self.bad_frames = 0
        self.credit_bytes = 0
        """Flow control: bytes that may still be sent unasked. A heartbeat or sample resets it."""
        self._head = octets(1)
        self._body = octets(_FRAME_BYTES // 8)
        self._lengths = octets(256)
        self._widths = {}
        for kind, widths in wire.HOST_FRAMES.items():
            self._lengths[kind] = codec.body_bytes(widths)
            self._widths[kind] = codec.as_widths(widths)
        self._reply_widths = codec.as_widths(wire.Reply.WIDTHS)
        self._value_width = codec.as_widths([wire.REPLY_VALUE])
        self._character_width = codec.as_widths([7])
        self._values = words(wire.Reply.WORDS)
        self._byte_us = 0
        self._backlog_us = 0
        self._written_us = ticks_us()
        self._hunting = False

    def pace(self, bytes_per_second: int) -> None:
        """Limit the output to a UART's speed. 0 means a USB console, which needs no limit."""
        self._byte_us = bytes_per_second and 1_000_000 // bytes_per_second + 1

    @micropython.viper
    def receive(self) -> int:
        """Read one frame into `fields` and return its kind, or 0 if it is corrupt.

        This blocks for the whole frame. If it was cut short, the host's heartbeats unblock it.
        """
        head = self._head
        read(head, 1)
        kind = ptr8(head)[0]
        count = ptr8(self._lengths)[kind]
        if count:
            body = self._body
            read(body, count)
            if decode(self.fields, body, self._widths[kind], head, count):
                self._hunting = False
                return kind
        if not self._hunting:
            self._hunting = True
            self.bad_frames = (int(self.bad_frames) + 1) & 0x7FFFFF
        return 0

    def offer(self, frame: ptr8, writer: ptr32) -> bool:
        """Send a frame that the host didn't ask for, if that can be done without blocking."""
        if self.credit_bytes <= 0:
            return False
        count = end(frame, writer)
        if self._byte_us and not self._claim_wire(count):
            return False
        write(frame, count)
        self.credit_bytes -= count
        return True

    def _send(self) -> None:
        count = end(self.frame, self.writer)
        while self._byte_us and not self._claim_wire(count):
            machine.idle()
        write(self.frame, count)

    def _claim_wire(self, count: int) -> bool:
        now_us = ticks_us()
        elapsed_us = ticks_diff(now_us, self._written_us)
        self._backlog_us = max(0, self._backlog_us - elapsed_us) if elapsed_us >= 0 else 0
        self._written_us = now_us
        if self._backlog_us > max(0, _FIFO_BYTES - count) * self._byte_us:
            return False
        self._backlog_us += count * self._byte_us
        return True

    def reply(self, sequence: int, result: int, values: ptr32, count: int) -> None:
        self._values[wire.Reply.SEQUENCE] = sequence
        self._values[wire.Reply.RESULT] = result
        codec.begin(self.frame, self.writer, wire.REPLY_FRAME)
        codec.put(self.frame, self.writer, self._reply_widths, self._values, 0)
        for index in range(count):
            codec.put(self.frame, self.writer, self._value_width, values, index)
        self._send()

    def tell(self, facts: "dict[str, object]") -> None:
        """Send JSON. This allocates, so use it only while the rig is at rest."""
        codec.begin(self.frame, self.writer, wire.TEXT_FRAME)
        for character in json.dumps(facts)[: _FRAME_BYTES - 8]:
            self._values[0] = min(ord(character), 127)
            codec.put(self.frame, self.writer, self._character_width, self._values, 0)
        self._send()
