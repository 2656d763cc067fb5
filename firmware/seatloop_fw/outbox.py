"""Each tick's record and the crash events, on their way from the tick to the host."""

import micropython
from micropython import const

from seatloop_fw import wire
from seatloop_fw.codec import as_widths, begin, new_writer, put
from seatloop_fw.fixed import octets, words
from seatloop_fw.layout import Layout, word
from seatloop_fw.link import Link
from seatloop_fw.settings import BoardSettings, RecordSettings, Settings
from seatloop_fw.signals import Signal
from seatloop_fw.stages.crash import Events

NOTHING_WAITING = const(0)
MORE_WAITING = const(1)
FRAME_READY = const(2)

_FRAME_BYTES = const(576)  # eight of the longest records that go over USB


class Ring(Layout):
    WRITTEN = word()
    READ = word()
    DROPPED = word()
    SLOT_MASK = word()
    SLOT_WORDS = word()  # a slot is the tick's number, then its fields
    REPORT_TICKS = word()
    OUTPUT_MASK = word()
    PACKED = word()  # records in the frame so far
    NEXT_TICK = word()
    RECORDS = word(256 * 31)  # two motors that are fed forward still get 256 ticks


# Allocated once at import, because a fragmented heap may have no block this large.
_ring = words(Ring.WORDS)


class Outbox:
    def __init__(self, settings: ptr32, events: ptr32) -> None:
        count = settings[Settings.RECORD + RecordSettings.ENTRY_COUNT]
        self.sources, widths = octets(2 * count), []
        for index in range(count):
            entry = settings[Settings.RECORD + RecordSettings.ENTRIES + index]
            self.sources[2 * index], self.sources[2 * index + 1] = entry >> 16, entry >> 8 & 0xFF
            widths.append(entry & 0xFF)
        self._all_widths = as_widths(widths)
        self._input_widths = as_widths(
            widths[: settings[Settings.RECORD + RecordSettings.INPUT_COUNT]]
        )
        self._header_widths = as_widths(wire.Report.WIDTHS)
        self._event_widths = as_widths(wire.Event.WIDTHS)
        self._events = events
        self._frame = octets(_FRAME_BYTES)
        self._writer = new_writer()
        self.ring = _ring
        self.ring[Ring.SLOT_WORDS] = count + 1
        self.ring[Ring.SLOT_MASK] = 255 if 256 * (count + 1) <= Ring.WORDS - Ring.RECORDS else 127
        self.ring[Ring.REPORT_TICKS] = settings[BoardSettings.REPORT_TICKS]
        self.ring[Ring.OUTPUT_MASK] = settings[BoardSettings.OUTPUT_TICKS] - 1
        self.empty()

    def empty(self) -> None:
        self.ring[Ring.WRITTEN] = self.ring[Ring.READ] = self.ring[Ring.DROPPED] = self.ring[
            Ring.PACKED
        ] = 0

    def dropped_ticks(self) -> int:
        return self.ring[Ring.DROPPED]

    @micropython.viper
    def pack(self) -> int:
        """Add one record to the report. Only one, because no tick can start until this returns."""
        ring = ptr32(_ring)
        if ring[Ring.PACKED] == ring[Ring.REPORT_TICKS]:
            return FRAME_READY
        if ring[Ring.READ] == ring[Ring.WRITTEN]:
            return NOTHING_WAITING
        slot = Ring.RECORDS + (ring[Ring.READ] & ring[Ring.SLOT_MASK]) * ring[Ring.SLOT_WORDS]
        tick = ring[slot]
        frame = self._frame
        writer = self._writer
        if not ring[Ring.PACKED]:
            begin(frame, writer, wire.REPORT_FRAME)
            put(frame, writer, self._header_widths, ring, slot)
        elif tick != ring[Ring.NEXT_TICK]:
            ring[Ring.PACKED] = ring[Ring.REPORT_TICKS]  # a report's ticks must be consecutive
            return FRAME_READY
        widths = self._input_widths if tick & ring[Ring.OUTPUT_MASK] else self._all_widths
        put(frame, writer, widths, ring, slot + 1)
        ring[Ring.NEXT_TICK] = (tick + 1) & wire.TICK_MASK
        ring[Ring.READ] = (ring[Ring.READ] + 1) & 0xFFFF
        ring[Ring.PACKED] += 1
        if ring[Ring.PACKED] == ring[Ring.REPORT_TICKS]:
            return FRAME_READY
        return NOTHING_WAITING if ring[Ring.READ] == ring[Ring.WRITTEN] else MORE_WAITING

    @micropython.viper
    def rewind(self, tick: int) -> object:
        """Report again from this tick, if the ring still has it."""
        ring = ptr32(self.ring)
        back = (ring[Ring.NEXT_TICK] - tick) & wire.TICK_MASK
        read = (ring[Ring.READ] - back) & 0xFFFF
        slot = Ring.RECORDS + (read & ring[Ring.SLOT_MASK]) * ring[Ring.SLOT_WORDS]
        if back <= ring[Ring.SLOT_MASK] and ring[slot] == tick:
            ring[Ring.READ] = read
            ring[Ring.NEXT_TICK] = tick
            ring[Ring.PACKED] = 0

    def send(self, link: Link) -> bool:
        """Send the finished report, or an event that must go before it. False if it must wait."""
        if self._events[Events.WRITTEN] == self._events[Events.READ]:
            if not link.offer(self._frame, self._writer):
                return False
            self.ring[Ring.PACKED] = 0
            return True
        read = self._events[Events.READ]
        slot = Events.QUEUE + read % Events.CAPACITY * wire.Event.WORDS
        begin(link.frame, link.writer, wire.EVENT_FRAME)
        put(link.frame, link.writer, self._event_widths, self._events, slot)
        if not link.offer(link.frame, link.writer):
            return False
        self._events[Events.READ] = (read + 1) & 0xFFFF
        return True


@micropython.viper
def record(ring: ptr32, signals: ptr32, sources: ptr8) -> object:
    """Keep this tick for the host. A full ring drops it, and the host sees the gap."""
    written = ring[Ring.WRITTEN]
    if (written - ring[Ring.READ]) & 0xFFFF > ring[Ring.SLOT_MASK]:
        ring[Ring.DROPPED] = (ring[Ring.DROPPED] + 1) & 0x7FFFFF
        return None
    slot = Ring.RECORDS + (written & ring[Ring.SLOT_MASK]) * ring[Ring.SLOT_WORDS]
    ring[slot] = signals[Signal.TICK]
    pair = (ring[Ring.SLOT_WORDS] - 1) << 1
    while pair:
        shift = sources[pair - 1]
        if shift:
            ring[slot + (pair >> 1)] = ((signals[sources[pair - 2]] >> (shift - 1)) + 1) >> 1
        else:
            ring[slot + (pair >> 1)] = signals[sources[pair - 2]]
        pair -= 2
    ring[Ring.WRITTEN] = (written + 1) & 0xFFFF
