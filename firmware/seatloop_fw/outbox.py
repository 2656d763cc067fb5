"""Each tick's record and the crash events, on their way from the tick to the host."""

import micropython
from micropython import const

from seatloop_fw import codec, wire
from seatloop_fw.fixed import octets, words
from seatloop_fw.link import Link
from seatloop_fw.stages import crash

_WRITTEN = const(0)
_READ = const(1)
_DROPPED = const(2)
_SLOTS = const(3)  # a power of two
_FIELD_COUNT = const(4)
_FIRST_SLOT = const(5)  # a slot is the tick's number, then its fields
# Signals
_TICK = const(30)

_TICK_MASK = const(0xFFFFFF)
_EVENT_BYTES = const(20)
_RING_WORDS = const(7680)

# Made once, because a heap that has been in use may have no gap this large.
_ring = words(_FIRST_SLOT + _RING_WORDS)


class Outbox:
    def __init__(self, board: "dict[str, int]", events: ptr32) -> None:
        fields, input_count = wire.record_layout(
            board["actuator_count"], board["wiring"] != wire.SERVO
        )
        self.sources = octets(2 * len(fields))
        for index, (signal, element, dropped_bits, _) in enumerate(fields):
            self.sources[2 * index] = wire.offset_of(wire.SIGNALS, signal) + element
            self.sources[2 * index + 1] = dropped_bits
        widths = [field[3] for field in fields]
        self._all_widths = codec.as_widths(widths)
        self._input_widths = codec.as_widths(widths[:input_count])
        self._header_widths = codec.widths_of(wire.REPORT)
        self._event_widths = codec.widths_of(wire.EVENT)
        self._header = words(2)
        self._events = events
        self._report_ticks = board["report_ticks"]
        self._output_mask = board["output_ticks"] - 1
        self._slot_words = len(fields) + 1
        self._report_bytes = 0
        self.ring = _ring
        self.ring[_SLOTS] = 256 if 256 * self._slot_words <= _RING_WORDS else 128
        self.ring[_FIELD_COUNT] = len(fields)
        self.empty()

    def empty(self) -> None:
        self.ring[_WRITTEN] = self.ring[_READ] = self.ring[_DROPPED] = 0

    def dropped_ticks(self) -> int:
        return self.ring[_DROPPED]

    def send_one(self, link: Link) -> bool:
        """Send one frame, if one is ready and the link can take it now."""
        ring = self.ring
        events = self._events
        # Counted first: an event must leave before the report of the tick that raised it.
        waiting = (ring[_WRITTEN] - ring[_READ]) & 0xFFFF
        if link.credit_bytes <= 0:
            return False
        if events[0] != events[1]:
            return self._send_event(link)
        if waiting < self._report_ticks or not link.has_room(self._report_bytes):
            return False
        self._pack_report(link, ring, self._header)
        self._report_bytes = link.send()
        link.credit_bytes -= self._report_bytes
        return True

    def _send_event(self, link: Link) -> bool:
        if not link.has_room(_EVENT_BYTES):
            return False
        read = self._events[crash.EVENTS_READ]
        slot = crash.FIRST_EVENT + read % crash.EVENT_SLOTS * crash.EVENT_WORDS
        codec.begin(link.frame, link.writer, wire.EVENT_FRAME)
        codec.put(link.frame, link.writer, self._event_widths, self._events, slot)
        self._events[crash.EVENTS_READ] = (read + 1) & 0xFFFF
        link.credit_bytes -= link.send()
        return True

    def _pack_report(self, link: Link, ring: ptr32, header: ptr32) -> None:
        count = _next_run(ring, header, self._report_ticks)
        codec.begin(link.frame, link.writer, wire.REPORT_FRAME)
        codec.put(link.frame, link.writer, self._header_widths, header, 0)
        while count:
            slot = _FIRST_SLOT + (ring[_READ] & (ring[_SLOTS] - 1)) * self._slot_words
            widths = self._input_widths if ring[slot] & self._output_mask else self._all_widths
            codec.put(link.frame, link.writer, widths, ring, slot + 1)
            ring[_READ] = (ring[_READ] + 1) & 0xFFFF
            count -= 1


@micropython.viper
def record(ring: ptr32, signals: ptr32, sources: ptr8) -> object:
    """Keep this tick for the host. A full ring drops it, and the host sees the gap."""
    written = ring[_WRITTEN]
    if (written - ring[_READ]) & 0xFFFF == ring[_SLOTS]:
        ring[_DROPPED] = (ring[_DROPPED] + 1) & 0x7FFFFF
        return None
    slot = _FIRST_SLOT + (written & (ring[_SLOTS] - 1)) * (ring[_FIELD_COUNT] + 1)
    ring[slot] = signals[_TICK]
    for pair in range(0, ring[_FIELD_COUNT] << 1, 2):
        slot += 1
        shift = sources[pair + 1]
        ring[slot] = (signals[sources[pair]] + ((1 << shift) >> 1)) >> shift
    ring[_WRITTEN] = (written + 1) & 0xFFFF


@micropython.viper
def _next_run(ring: ptr32, header: ptr32, most: int) -> int:
    """Put the first waiting tick in `header`, and how many follow it with no gap."""
    count = 0
    while count < most:
        slot = ((ring[_READ] + count) & (ring[_SLOTS] - 1)) * (ring[_FIELD_COUNT] + 1)
        tick = ring[_FIRST_SLOT + slot]
        if not count:
            header[0] = tick
        elif tick != (header[0] + count) & _TICK_MASK:
            break
        count += 1
    header[1] = count
    return count
