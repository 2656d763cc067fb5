"""Samples and commands on their way from the main program to the tick.

The tick can interrupt the main program but never the reverse, and a viper function runs
uninterrupted, so no lock is needed.
"""

import micropython
from micropython import const

from seatloop_fw import wire
from seatloop_fw.fixed import words
from seatloop_fw.layout import Layout, word
from seatloop_fw.signals import Signal

_REPEAT_WINDOW = const(32)  # a sample less than this far behind the newest is a duplicate


class Waiting(wire.WithEffects):
    """A queued sample of any kind. `WithEffects` is the longest, so every kind fits."""

    ARRIVAL_US = word()


class Inbox(Layout):
    CAPACITY = 64
    WRITTEN = word()
    READ = word()
    LAST_SEQUENCE = word()  # -1 before the first sample
    COMMAND_CODE = word()
    COMMAND_DUE = word()
    SILENT_TICKS = word()  # since any good frame
    DROPPED = word()
    ARRIVAL_US = word()  # of the sample just taken; -1 if it was scheduled
    LINK_TIMEOUT_TICKS = word()
    QUEUE = word(CAPACITY * Waiting.WORDS)


def new_inbox() -> ptr32:
    return words(Inbox.WORDS)


def empty(inbox: ptr32, link_timeout_ticks: int) -> None:
    for slot in range(Inbox.QUEUE):
        inbox[slot] = 0
    inbox[Inbox.LAST_SEQUENCE] = -1
    inbox[Inbox.LINK_TIMEOUT_TICKS] = link_timeout_ticks


def cancel_command(inbox: ptr32) -> None:
    inbox[Inbox.COMMAND_CODE] = 0


def post_command(inbox: ptr32, code: int, due: int, urgent: bool) -> bool:
    """Queue a command; False if one is waiting. An urgent command replaces a scheduled one."""
    if inbox[Inbox.COMMAND_CODE] and (inbox[Inbox.COMMAND_DUE] == wire.DUE_NOW or not urgent):
        return False
    cancel_command(inbox)
    inbox[Inbox.COMMAND_DUE] = due
    inbox[Inbox.COMMAND_CODE] = code
    return True


@micropython.viper
def post_sample(inbox: ptr32, fields: ptr32, arrival_us: int) -> object:
    written = inbox[Inbox.WRITTEN]
    behind = (inbox[Inbox.LAST_SEQUENCE] - fields[wire.Sample.SEQUENCE]) & wire.SEQUENCE_MASK
    repeated = 1 if inbox[Inbox.LAST_SEQUENCE] >= 0 and behind < _REPEAT_WINDOW else 0
    if repeated or (written - inbox[Inbox.READ]) & 0xFFFF == Inbox.CAPACITY:
        inbox[Inbox.DROPPED] = (inbox[Inbox.DROPPED] + 1) & 0x7FFFFF
        return None
    inbox[Inbox.LAST_SEQUENCE] = fields[wire.Sample.SEQUENCE]
    slot = Inbox.QUEUE + (written & (Inbox.CAPACITY - 1)) * Waiting.WORDS
    for index in range(wire.WithEffects.WORDS):
        inbox[slot + index] = fields[index]
    inbox[slot + Waiting.ARRIVAL_US] = arrival_us if fields[wire.Sample.DUE] == wire.DUE_NOW else -1
    inbox[Inbox.WRITTEN] = (written + 1) & 0xFFFF


@micropython.viper
def take(inbox: ptr32, signals: ptr32, sample: ptr32) -> int:
    """Give this tick the command and the sample that are due. Returns the tick's input flags."""
    tick = signals[Signal.TICK]
    inputs = 0
    if inbox[Inbox.SILENT_TICKS] < inbox[Inbox.LINK_TIMEOUT_TICKS]:
        inbox[Inbox.SILENT_TICKS] += 1
    else:
        inputs = wire.LINK_SILENT

    signals[Signal.COMMAND] = 0
    due = inbox[Inbox.COMMAND_DUE]
    if inbox[Inbox.COMMAND_CODE] and (
        due == wire.DUE_NOW or (tick - due) & wire.DUE_MASK <= wire.DUE_MASK >> 1
    ):
        signals[Signal.COMMAND] = inbox[Inbox.COMMAND_CODE]
        inbox[Inbox.COMMAND_CODE] = 0

    read = inbox[Inbox.READ]
    inbox[Inbox.ARRIVAL_US] = -1
    if read == inbox[Inbox.WRITTEN]:
        return inputs
    slot = Inbox.QUEUE + (read & (Inbox.CAPACITY - 1)) * Waiting.WORDS
    due = inbox[slot + wire.Sample.DUE]
    if due != wire.DUE_NOW and (tick - due) & wire.DUE_MASK > wire.DUE_MASK >> 1:
        return inputs
    for index in range(wire.WithEffects.WORDS):
        sample[index] = inbox[slot + index]
    inbox[Inbox.ARRIVAL_US] = inbox[slot + Waiting.ARRIVAL_US]
    inbox[Inbox.READ] = (read + 1) & 0xFFFF
    signals[Signal.SEQUENCE] = sample[wire.Sample.SEQUENCE]
    return inputs | wire.SAMPLE_TAKEN
