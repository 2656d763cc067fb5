"""The board's end of the link, against the host's."""

from array import array

import pytest
from hypothesis import given
from hypothesis import strategies as st

from seatloop.board import framing
from seatloop.board.records import RecordReader
from seatloop.board.settings import compile_settings
from seatloop.profile import load_profile
from seatloop_fw.settings import BoardSettings
from seatloop_fw.signals import Signal
from support.firmware import console

from seatloop_fw import codec, inbox, wire  # isort: skip
from seatloop_fw.link import Link  # isort: skip
from seatloop_fw.outbox import FRAME_READY, Outbox, record  # isort: skip

HEARTBEAT = framing.encode(wire.HEARTBEAT_FRAME, [], [])
TICK, COMMAND = Signal.TICK, Signal.COMMAND


def new_link():
    console.clear()
    return Link()


def values_for(width):
    bits = width & ~wire.SIGNED
    low = -(1 << bits - 1) if width & wire.SIGNED else 0
    return st.integers(low, low + (1 << bits) - 1)


@st.composite
def host_frames(draw):
    kind = draw(st.sampled_from(sorted(wire.HOST_FRAMES)))
    widths = wire.HOST_FRAMES[kind]
    values = [draw(values_for(width)) for width in widths]
    return kind, values, framing.encode(kind, widths, values)


def received(link, data):
    """Every good frame but the heartbeats that follow, which complete any short read."""
    console.incoming += data + HEARTBEAT * 50
    found = []
    while len(console.incoming) > 100:
        if (kind := link.receive()) not in (0, wire.HEARTBEAT_FRAME):
            count = len(wire.HOST_FRAMES[kind])
            found.append((kind, list(link.fields[:count])))
    console.incoming.clear()
    return found


def from_board():
    payloads = list(framing.Deframer().feed(bytes(console.outgoing)))
    console.outgoing.clear()
    return payloads


def test_the_crc_gives_the_published_check_value():
    assert codec.crc16(0xFFFF, 0, b"123456789", 9) == 0x29B1


@given(host_frames())
def test_the_board_reads_what_the_host_wrote_and_the_repl_would_ignore_it(frame):
    kind, values, data = frame
    assert chr(data[0]).isupper() and min(data[1:]) >= 0x80
    assert received(new_link(), data) == ([] if kind == wire.HEARTBEAT_FRAME else [(kind, values)])


@given(host_frames(), st.data())
def test_a_damaged_frame_is_counted_once_and_the_link_finds_its_feet(frame, data):
    damaged = bytearray(frame[2])
    at = data.draw(st.integers(1, len(damaged) - 1))
    if data.draw(st.booleans()):
        damaged[at] ^= data.draw(st.integers(1, 255))
    else:
        del damaged[at:]
    link = new_link()
    command = framing.encode(wire.COMMAND_FRAME, [8, 15, 6, 24], [1, 2, 3, 4])
    found = received(link, bytes(damaged) + HEARTBEAT * 25 + command)
    assert (found, link.bad_frames) == ([(wire.COMMAND_FRAME, [1, 2, 3, 4])], 1)


@given(st.binary(max_size=400))
def test_noise_is_never_a_frame(noise):
    assert received(new_link(), noise) == []


@given(st.integers(0, 255), st.lists(values_for(wire.REPLY_VALUE), max_size=16))
def test_the_host_reads_what_the_board_wrote(sequence, values):
    new_link().reply(sequence, wire.BUSY, array("i", values), len(values))
    assert 3 not in console.outgoing
    (payload,) = from_board()
    fields = framing.Fields([8, 6] + [wire.REPLY_VALUE] * len(values))
    assert payload.take(fields) == [sequence, wire.BUSY, *values]


def test_text_goes_as_json():
    new_link().tell({"name": "MPU"})
    assert [payload.text() for payload in from_board()] == ['{"name": "MPU"}']


def test_writes_keep_to_the_speed_of_a_uart():
    link = new_link()
    link.pace(11_520)
    console.now_us = 2**30 - 20_000  # and the clock wraps on the way
    for _ in range(20):
        link.reply(0, 0, array("i", [0] * 16), 16)
    sent_s = (console.now_us - (2**30 - 20_000)) / 1e6
    assert (len(console.outgoing) - 128) / 11_520 <= sent_s <= len(console.outgoing) / 11_000


class TestTheInbox:
    @pytest.fixture(autouse=True)
    def _empty(self):
        self.box, self.sample = inbox.new_inbox(), array("i", [0] * wire.WithEffects.WORDS)
        self.signals = array("i", [0] * Signal.WORDS)
        inbox.empty(self.box, 1000)

    def post(self, sequence, due=wire.DUE_NOW):
        inbox.post_sample(self.box, array("i", [sequence, due] + [0] * (len(self.sample) - 2)), 0)

    def take(self, tick=0):
        self.signals[TICK] = tick
        taken = inbox.take(self.box, self.signals, self.sample) & wire.SAMPLE_TAKEN
        return self.sample[0] if taken else None

    def test_one_sample_is_taken_a_tick_in_order(self):
        for sequence in (1023, 0, 5):
            self.post(sequence)
        assert [self.take() for _ in range(4)] == [1023, 0, 5, None]

    def test_a_repeat_is_dropped(self):
        for sequence in (7, 8, 8, 7, 9):
            self.post(sequence)
        assert [self.take() for _ in range(4)] == [7, 8, 9, None]
        assert self.box[inbox.Inbox.DROPPED] == 2

    def test_a_full_queue_drops_the_newest(self):
        for sequence in range(66):
            self.post(sequence)
        assert [self.take() for _ in range(65)] == [*range(64), None]

    def test_a_sample_waits_for_its_tick_across_the_wrap(self):
        self.post(1, due=2)
        assert [self.take(tick) for tick in (wire.TICK_MASK, 1, 2)] == [None, None, 1]

    def test_only_a_command_for_later_gives_way_to_an_urgent_one(self):
        assert inbox.post_command(self.box, wire.ARM, 50, False)
        self.take(49)
        assert self.signals[COMMAND] == 0
        assert not inbox.post_command(self.box, wire.TUNE, wire.DUE_NOW, False)
        assert inbox.post_command(self.box, wire.STOP, wire.DUE_NOW, True)
        assert not inbox.post_command(self.box, wire.PARK, wire.DUE_NOW, True)
        self.take(50)
        assert self.signals[COMMAND] == wire.STOP

    def test_the_link_is_silent_after_its_timeout(self):
        flags = [inbox.take(self.box, self.signals, self.sample) for _ in range(1001)]
        assert flags == [0] * 1000 + [wire.LINK_SILENT]


class TestTheOutbox:
    @pytest.fixture(autouse=True)
    def _each_test(self):
        self.empty()

    def empty(self):
        board = array("i", compile_settings(load_profile("pico", "seat-mover")))
        board[BoardSettings.REPORT_TICKS], board[BoardSettings.OUTPUT_TICKS] = 3, 2
        self.events = array("i", [0] * 200)
        self.box, self.link = Outbox(board, self.events), new_link()
        self.link.credit_bytes = 10**6
        self.signals = array("i", [0] * Signal.WORDS)
        self.reader = RecordReader(load_profile("pico", "seat-mover"), 2)

    def keep(self, *ticks):
        for tick in ticks:
            self.signals[TICK] = tick & wire.TICK_MASK
            self.signals[Signal.LONG_Q16] = -32768
            record(self.box.ring, self.signals, self.box.sources)

    def drain(self):
        while (packed := self.box.pack()) and (packed != FRAME_READY or self.box.send(self.link)):
            pass
        return from_board()

    def ticks(self):
        return [record for payload in self.drain() for record in self.reader.report(payload)]

    def test_inputs_leave_on_every_tick_and_outputs_on_some(self):
        self.keep(*range(7))
        records = self.ticks()
        assert [record.tick for record in records] == list(range(6))
        assert [record.outputs and record.outputs.long_g for record in records] == [-0.5, None] * 3

    def test_the_host_counts_on_through_the_wrap_of_the_tick(self):
        self.reader.next_tick = first = wire.TICK_MASK - 3
        self.keep(*range(first, first + 9))
        assert [record.tick for record in self.ticks()] == list(range(first, first + 9))

    def test_a_full_ring_leaves_a_gap_that_the_host_sees(self):
        self.keep(*range(300))
        before = self.ticks()
        self.keep(300, 301, 302)
        assert [record.tick for record in before + self.ticks()] == [*range(256), 300, 301, 302]
        assert self.box.dropped_ticks() == 44

    def test_nothing_leaves_without_credit_or_room(self):
        self.link.credit_bytes = 1
        self.keep(*range(12))
        assert len(self.drain()) == 1
        self.link.credit_bytes = 10**6
        self.link.pace(11_520)
        assert len(self.drain()) == 1
        console.now_us += 20_000
        assert len(self.drain()) == 1

    def test_an_event_leaves_before_the_report_of_its_tick(self):
        self.events[0], self.events[3:10] = 1, array("i", [wire.IMPACT_ENDED, 1, 0, 9, 8192, 0, 1])
        self.keep(0, 1, 2)
        self.link.credit_bytes = 0
        assert not self.drain()
        self.link.credit_bytes = 1000
        event, report = self.drain()
        assert (self.reader.event(event).peak_g, report.kind) == (2, wire.REPORT_FRAME)


@pytest.mark.parametrize(("kept", "tick", "again"), [(9, 3, 6), (9, 9, 0), (300, 3, 0)])
def test_the_outbox_reports_again_from_a_tick_that_its_ring_still_has(kept, tick, again):
    box = TestTheOutbox()
    box.empty()
    for number in range(kept):
        box.keep(number)
        box.drain()
    box.box.rewind(tick)
    assert [record.tick for record in box.ticks()] == list(range(tick, tick + again))
